# An edit on Christmas Eve, after hours, waits out the holidays and the weekends.
cluster
skip to 2026-12-24T16:30:00Z
edit version=3.7.4
run 700
show
skip to 2026-12-28T10:00:00Z
run 30
skip to 2027-01-04T07:59:00Z
run 50
show versions
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending, held
waiting: the gate office-hours holds the edit of version until 2027-01-04T08:00:00Z: no window is open, or the date is excepted
versions: demo-0=3.6.17 demo-1=3.6.17 demo-2=3.6.17

# It goes ahead at nine in Berlin.
settle
show versions
----
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
versions: demo-0=3.7.4 demo-1=3.7.4 demo-2=3.7.4

# In summer that is an hour earlier by UTC. A rollout that is under way at five stops after its step.
cluster
skip to 2027-07-05T14:59:56Z
edit version=3.7.4
run 60
show versions
show
----
restart demo-1: it is outdated and all members are healthy
versions: demo-0=3.6.17 demo-1=3.7.4 demo-2=3.6.17
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, RollingOut, held
waiting: the gate office-hours holds restarting demo-2 until 2027-07-06T07:00:00Z: no window is open, or the date is excepted
