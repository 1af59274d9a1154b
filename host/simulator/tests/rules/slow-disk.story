# One member's disk is slow.
cluster
disk demo-0 takes 4
disk demo-1 takes 512
disk demo-2 takes 8
run 700
show
----
disown demo-1: its disk is slow: syncs take over 100ms
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
members: demo-0(leader) demo-2 demo-3
volumes: data-demo-0 data-demo-2 data-demo-3
status: ReadSucceeded, MatchesSpec

# If all are slow, a successor would be too.
cluster
disk demo-0 takes 512
disk demo-1 takes 512
disk demo-2 takes 512
run 700
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec
