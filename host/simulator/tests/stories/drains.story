# The budget never lets the only member be evicted, so it moves.
cluster nodes=a1,b1 replicas=1
drain a1
drained
settle
show nodes
----
disown demo-0: it must be replaced (cordoned)
add a learner: 0 members are owned and 1 wanted
join demo-1
promote demo-1: it has caught up
transfer leadership to demo-1: demo-0 is about to be retired
retire demo-0 failed: unhealthy cluster
retire demo-0
a1 (cordoned):
b1: demo-1
spread: true, NoBetterPlace: the node b1 holds 1 of 1 voters, and no layout would avoid that

# With nowhere to go it stays, and is not restarted into an outage either.
drain b1
edit flags=1
run 100
show nodes
----
a1 (cordoned):
b1 (cordoned): demo-1
spread: true, NoBetterPlace: the node b1 holds 1 of 1 voters, and no layout would avoid that
warning: the disruption budget keeps b1 from being drained, because of demo-1. No other node can take a successor: add one, or uncordon it

uncordon a1
drained
settle
show nodes
----
disown demo-1: it must be replaced (cordoned)
add a learner: 0 members are owned and 1 wanted
join demo-2
promote demo-2: it has caught up
transfer leadership to demo-2: demo-1 is about to be retired
retire demo-1 failed: unhealthy cluster
retire demo-1
a1: demo-2
b1 (cordoned):
spread: true, NoBetterPlace: the node a1 holds 1 of 1 voters, and no layout would avoid that

# Of two members, neither can be spared. They move one after the other.
cluster nodes=a1 replicas=2
nodes b1,c1
drain a1
drained
settle
show nodes
----
disown demo-1: it must be replaced (cordoned)
add a learner: 1 members are owned and 2 wanted
join demo-2
promote demo-2: it has caught up
retire demo-1 failed: unhealthy cluster
retire demo-1
disown demo-0: it must be replaced (cordoned)
add a learner: 1 members are owned and 2 wanted
join demo-3
promote demo-3: it has caught up
transfer leadership to demo-2: demo-0 is about to be retired
retire demo-0 failed: unhealthy cluster
retire demo-0
a1 (cordoned):
b1: demo-2
c1: demo-3
spread: true, Spread: no node or zone holds a majority of the voters

# One of three is simply evicted, and comes back with its node.
cluster nodes=a1,b1,c1
drain b1
drained
run 30
uncordon b1
settle
show nodes
----
a1: demo-0
b1: demo-1
c1: demo-2
spread: true, Spread: no node or zone holds a majority of the voters

# Two of three on one node: the first is tied to it by its volume, and would keep the second there.
cluster nodes=a1,b1
drain a1
drained
uncordon a1
settle
show nodes
----
disown demo-0: it is dead (unschedulable)
retire demo-0: it is disowned and casts no vote
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
a1: demo-2
b1: demo-1 demo-3
spread: true, NoBetterPlace: the node b1 holds 2 of 3 voters, and no layout would avoid that

# A drain takes one member just as the operator has decided to restart another. The restart is refused.
cluster nodes=a1,b1,c1
edit flags=1
drain c1 at step 1
run 15
show
----
restart demo-1 failed: the disruption budget does not allow it
members: demo-0(leader) demo-1 demo-2(down)
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MemberUnhealthy
waiting: the last step (restart demo-1) has not been seen to finish

uncordon c1
settle
show
----
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
members: demo-0 demo-1(leader) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# An eviction does not turn a retirement that a gate holds into a repair.
cluster nodes=a1,a2,b1 rebalance=true
nodes c1
run 1
annotate example.com/freeze=audit
run 30
drain a2
run 90
show
----
disown demo-2: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
members: demo-0(leader) demo-1 demo-2(down) demo-3
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3
status: ReadSucceeded, MemberUnhealthy, held
waiting: the gate freeze holds retiring demo-2: changes are frozen: audit (annotation example.com/freeze)

# With no room for a spare, a cordon must not cost a sound member its data.
cluster nodes=a1,b1,c1 replicas=2 spare=false
drain a1
run 60
show nodes
----
a1 (cordoned): demo-0
b1: demo-1
c1:
spread: true, Spread: no node or zone holds a majority of the voters
warning: the disruption budget keeps a1 from being drained, because of demo-0. Moving it needs spec.disruptions.roomForSpare
