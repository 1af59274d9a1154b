# GitOps makes the cluster again, empty. Its schedule keeps one snapshot of its own, and leaves the real ones alone.
cluster volumes=delete backup=1
delete cluster
wait
recreate
run 150
wait
show backups
----
demo-20240101-120000: Complete, the file is stored, and its hash is verified
demo-20240101-120200: Complete, the file is stored, and its hash is verified
files: 2, agents: 0
warning: EtcdSnapshot demo-20240101-120000 is of an earlier cluster of this name, whose data this cluster does not have. Such backups are never pruned. `quorate backup list` shows them, and `quorate restore` brings them back
backed up: OnSchedule

# A backup tool makes the EtcdSnapshots again, without their status. None is taken again.
cluster
snapshot manual
run 30
recreate snapshots
wait
show backups
----
manual: Complete, the file is stored, and its hash is verified
files: 1, agents: 0

# The member stops as its snapshot begins, so another takes its place.
cluster
snapshot manual
run 1
cut demo-1
run 10
show backups
----
manual: Complete, the file is stored, and its hash is verified
files: 1, agents: 2

# A member that streams is not defragmented until it has finished.
cluster
slow agents
fill
run 25
snapshot manual
run 25
show
heal
wait
show
----
compact: the database is full
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, Alarm
waiting: demo-1 is left running while it streams the EtcdSnapshot manual
defragment demo-1: it has space to free
defragment demo-2: it has space to free
transfer leadership to demo-1: demo-0 is defragmented next
defragment demo-0: it has space to free
disarm the alarm of demo-0: every member has room again
members: demo-0 demo-1(leader) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# Retention cuts the log no further than the oldest snapshot that it keeps, by count and by age.
cluster backup=2 continuous=true
run 400
wait
show backups
edit retain-for=240
run 400
wait
show backups
----
demo-20240101-120500: Complete, the file is stored, and its hash is verified
demo-20240101-120600: Complete, the file is stored, and its hash is verified
files: 2, agents: 1
log of incarnation: 1 runs, and 2 snapshots lead to its end
backed up: OnSchedule
demo-20240101-120900: Complete, the file is stored, and its hash is verified
demo-20240101-121000: Complete, the file is stored, and its hash is verified
demo-20240101-121100: Complete, the file is stored, and its hash is verified
demo-20240101-121200: Complete, the file is stored, and its hash is verified
demo-20240101-121300: Complete, the file is stored, and its hash is verified
files: 5, agents: 1
log of incarnation: 1 runs, and 5 snapshots lead to its end
backed up: OnSchedule

# The store is down for longer than etcd keeps its history. The gap is mended by a snapshot.
cluster backup=100 continuous=true
break store
run 320
show backups
heal
run 5
show backups
wait
show backups
----
demo-20240101-120000: Complete, the file is stored, and its hash is verified
demo-20240101-120300: Failed, the store does not answer
demo-20240101-120400: Failed, the store does not answer
demo-20240101-120500: Failed, the store does not answer
files: 1, agents: 2
log of incarnation: 1 runs, and 1 snapshots lead to its end
backed up: Overdue
demo-20240101-120000: Complete, the file is stored, and its hash is verified
demo-20240101-120300: Failed, the store does not answer
demo-20240101-120400: Failed, the store does not answer
demo-20240101-120500: Failed, the store does not answer
demo-20240101-120533: Complete, the file is stored, and its hash is verified
files: 2, agents: 2
log of incarnation: 2 runs, and 1 snapshots lead to its end
backed up: OnSchedule
demo-20240101-120000: Complete, the file is stored, and its hash is verified
demo-20240101-120300: Failed, the store does not answer
demo-20240101-120400: Failed, the store does not answer
demo-20240101-120500: Failed, the store does not answer
demo-20240101-120533: Complete, the file is stored, and its hash is verified
files: 2, agents: 2
log of incarnation: 2 runs, and 1 snapshots lead to its end
backed up: OnSchedule

# A full database is compacted once its history is shipped, or after a minute if it cannot be.
cluster backup=100 continuous=true
run 10
break store
run 2
fill
run 30
show
run 60
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, Alarm
waiting: the full database is compacted once its history has been shipped, or else in a minute
compact: the database is full
defragment demo-1: it has space to free
defragment demo-2: it has space to free
transfer leadership to demo-1: demo-0 is defragmented next
defragment demo-0: it has space to free
disarm the alarm of demo-0: every member has room again
members: demo-0 demo-1(leader) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# One manifest starts empty the first time, and later brings back the end of the log. An archive that cannot be read is
# never taken to be empty.
cluster volumes=delete restore=archive backup=1 continuous=true
run 20
delete cluster
wait
break store
recreate
run 15
show
heal
wait
show
----
members:
volumes:
status: NoQuorum, SpecPending, stalled: RestoreFailed
waiting: nothing is started or stopped, since the restore would fail: the store does not answer
add a learner: 1 members are owned and 3 wanted
join demo-1
promote demo-1: it has caught up
add a learner: 2 members are owned and 3 wanted
join demo-2 failed: unhealthy cluster
join demo-2
promote demo-2: it has caught up
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# A change of minor version waits for a snapshot, and not for ever.
cluster backup=100
edit version=3.7.4
run 1
show
wait
break store
edit version=3.6.17
run 590
show
run 90
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending
waiting: the move to etcd 3.7 starts once a snapshot has been taken, or has failed for ten minutes
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
members: demo-0 demo-1(leader) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending
waiting: the move to etcd 3.6 starts once a snapshot has been taken, or has failed for ten minutes
restart demo-0: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-0: the leader demo-1 is the last outdated member
restart demo-1: it is outdated and all members are healthy
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# Nothing is stopped for a rollback that could not finish. Once it can, the old volumes stay.
cluster
snapshot manual
wait
break store
roll back to manual
run 15
show
heal
run 60
wait
show
show volumes
show backups
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, Restoring, stalled: RestoreFailed
waiting: nothing is started or stopped, since the restore would fail: the store does not answer
add a learner: 1 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
add a learner: 2 members are owned and 3 wanted
join demo-5 failed: unhealthy cluster
join demo-5
promote demo-5: it has caught up
members: demo-3(leader) demo-4 demo-5
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec
data-demo-0: 1Gi, superseded by incarnation2
data-demo-1: 1Gi, superseded by incarnation2
data-demo-2: 1Gi, superseded by incarnation2
data-demo-3: 1Gi
data-demo-4: 1Gi
data-demo-5: 1Gi
demo-before-rollback-1704110414: Complete, the file is stored, and its hash is verified
manual: Complete, the file is stored, and its hash is verified
files: 2, agents: 0

# Nor is a survivor stopped while the Pod that would restore its data is not admitted.
cluster
lose majority
wait
reject agents
approve
run 5
show
heal
wait
show
----
recover from the lost quorum failed: exceeded quota
members: demo-0 demo-1(down) demo-2(down)
volumes: data-demo-0 data-demo-1 data-demo-2
status: NoQuorum, MemberUnhealthy, stalled: Rejected
waiting: recover from the lost quorum: exceeded quota
add a learner: 1 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
add a learner: 2 members are owned and 3 wanted
join demo-5 failed: unhealthy cluster
join demo-5
promote demo-5: it has caught up
members: demo-3(leader) demo-4 demo-5
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec
