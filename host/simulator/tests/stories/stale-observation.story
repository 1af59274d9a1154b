# A disowned member is shown as owned again in mid-replacement. It is disowned again, and nothing more is created.
cluster replicas=3
mark demo-1
run 2
reown demo-1
settle
show
----
disown demo-1: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-3
disown demo-1: 4 members are owned and 3 wanted
promote demo-3: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
members: demo-0(leader) demo-2 demo-3
volumes: data-demo-0 data-demo-2 data-demo-3
status: ReadSucceeded, MatchesSpec

# Scaling to 0 behind a stale cache keeps the last volume.
cluster replicas=1
stale 20
edit replicas=0
run 30
show
----
members: demo-0(down)
volumes: data-demo-0
status: NoQuorum, Stopped

edit replicas=1
settle
show
----
members: demo-0(leader)
volumes: data-demo-0
status: ReadSucceeded, MatchesSpec

# A frozen operator wakes to find that another has moved on. Its write misses.
cluster replicas=3
freeze after 5 for 9
edit flags=1
settle
----
(the operator freezes, and another takes over)
restart demo-1
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
