# Every disk fills at once. That is named, and mended with nothing lost.
cluster class=expandable
fill disks
run 90
show
----
members: demo-0(down) demo-1(down) demo-2(down)
volumes: data-demo-0 data-demo-1 data-demo-2
status: NoQuorum, MemberUnhealthy, stalled: DiskFull
waiting: demo-0 is down (disk-full). Raise storage.size: the volume then grows, and the member starts again with all its data
waiting: demo-1 is down (disk-full). Raise storage.size: the volume then grows, and the member starts again with all its data
waiting: demo-2 is down (disk-full). Raise storage.size: the volume then grows, and the member starts again with all its data

follow
settle
show volumes
show quota
----
(the user follows the advice: edit size=2)
restart demo-0: it is outdated and already down
restart demo-1: it is outdated and already down
restart demo-2: it is outdated and already down
data-demo-0: 2Gi
data-demo-1: 2Gi
data-demo-2: 2Gi
demo-0 has the quota for 2Gi
demo-1 has the quota for 2Gi
demo-2 has the quota for 2Gi

# The quota rises only once the volumes have grown, and a size that they never reach can be taken back.
cluster class=stuck
edit size=20000
run 60
show quota
----
demo-0 has the quota for 1Gi
demo-1 has the quota for 1Gi
demo-2 has the quota for 1Gi

edit size-back=1
settle
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# Successors that could never get so large a volume are given up when the size is taken back.
cluster
edit size=20000 class=missing
run 60
edit size-back=1 class=local
settle
show volumes
----
disown demo-2: it must be replaced (storage)
add a learner: 2 members are owned and 3 wanted
join demo-3
disown demo-3: it is dead (unschedulable)
retire demo-3: it is disowned and casts no vote
add a learner: 2 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
disown demo-1: it must be replaced (storage)
add a learner: 2 members are owned and 3 wanted
join demo-5 failed: unhealthy cluster
join demo-5
promote demo-5: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
disown demo-0: it must be replaced (storage)
add a learner: 2 members are owned and 3 wanted
join demo-6 failed: unhealthy cluster
join demo-6
promote demo-6: it has caught up
transfer leadership to demo-4: demo-0 is about to be retired
retire demo-0: it is disowned and enough healthy voters remain
data-demo-4: 1Gi
data-demo-5: 1Gi
data-demo-6: 1Gi

# A database that has just filled stays full until etcd has deleted its log, or the next writes could fill the volume.
cluster
fill
run 20
show
----
compact: the database is full
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, Alarm
waiting: the full database is defragmented in half a minute, once etcd has deleted the log of the writes that filled it

settle
----
defragment demo-1: it has space to free
defragment demo-2: it has space to free
transfer leadership to demo-1: demo-0 is defragmented next
defragment demo-0: it has space to free
disarm the alarm of demo-0: every member has room again
