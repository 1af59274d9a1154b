# The only backup is a day old, so the upgrade waits.
cluster
snapshot yesterday
wait
skip to 2024-01-02T13:00:00Z
edit version=3.7.4
run 700
show versions
show
----
versions: demo-0=3.6.17 demo-1=3.6.17 demo-2=3.6.17
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending, held
waiting: the gate backup-first holds the edit of version: there is no backup from the last 1h: create an EtcdSnapshot

# It goes ahead once there is a fresh one.
snapshot today
settle
show versions
----
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
versions: demo-0=3.7.4 demo-1=3.7.4 demo-2=3.7.4

# Other edits need none.
cluster
edit replicas=5
settle
----
add a learner: 3 members are owned and 5 wanted
join demo-3
promote demo-3: it has caught up
add a learner: 4 members are owned and 5 wanted
join demo-4
promote demo-4: it has caught up
