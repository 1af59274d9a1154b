# A successor takes the place of the member that leaves, though that one still runs.
cluster nodes=a1,b1,c1
mark demo-2
settle
show nodes
----
disown demo-2: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
a1: demo-0
b1: demo-1
c1: demo-3
spread: true, Spread: no node or zone holds a majority of the voters

# An empty node does not tempt it into a zone that has a member.
nodes a2
mark demo-1
settle
show nodes
----
disown demo-1: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
a1: demo-0
a2:
b1: demo-4
c1: demo-3
spread: true, Spread: no node or zone holds a majority of the voters

# A cluster that had only one node is as spread as it can be.
cluster nodes=a1
show nodes
----
a1: demo-0 demo-1 demo-2
spread: true, NoBetterPlace: the node a1 holds 3 of 3 voters, and no layout would avoid that

# More nodes make that a fault, and nothing moves until someone asks.
nodes a2,a3
run 30
show nodes
----
a1: demo-0 demo-1 demo-2
a2:
a3:
spread: false, NodeHoldsMajority: the node a1 holds 3 of 3 voters, so losing it loses the quorum. Set spec.placement.rebalance to true, or replace one of those members

edit rebalance=true
settle
run 100
show nodes
----
disown demo-2: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
disown demo-1: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-4 failed: unhealthy cluster
join demo-4
promote demo-4: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
a1: demo-0
a2: demo-3
a3: demo-4
spread: true, NoBetterPlace: the zone a holds 3 of 3 voters, and no layout would avoid that

# Two zones cannot keep a majority out of both. Three can.
edit rebalance=false
nodes b1
run 100
show nodes
nodes c1
run 100
show nodes
----
a1: demo-0
a2: demo-3
a3: demo-4
b1:
spread: true, NoBetterPlace: the zone a holds 3 of 3 voters, and no layout would avoid that
a1: demo-0
a2: demo-3
a3: demo-4
b1:
c1:
spread: false, ZoneHoldsMajority: the zone a holds 3 of 3 voters, so losing it loses the quorum. Set spec.placement.rebalance to true, or replace one of those members

edit rebalance=true
settle
run 100
show nodes
----
disown demo-4: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-5
promote demo-5: it has caught up
retire demo-4: it is disowned and enough healthy voters remain
disown demo-3: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-6 failed: unhealthy cluster
join demo-6
promote demo-6: it has caught up
retire demo-3: it is disowned and enough healthy voters remain
a1: demo-0
a2:
a3:
b1: demo-5
c1: demo-6
spread: true, Spread: no node or zone holds a majority of the voters

# A node that only looks better is tried once, and not again until another appears.
cluster nodes=a1,b1 rebalance=true
nodes c1
crowd c1
run 9000
show nodes
----
disown demo-2: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
a1: demo-0 demo-3
b1: demo-1
c1:
spread: false, NodeHoldsMajority: the node a1 holds 2 of 3 voters, so losing it loses the quorum. A member was moved, and the scheduler found it no better place. Make room, and then replace one of those members

nodes c2
run 3000
show nodes
----
disown demo-3: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
retire demo-3: it is disowned and enough healthy voters remain
a1: demo-0
b1: demo-1
c1:
c2: demo-4
spread: true, Spread: no node or zone holds a majority of the voters

# A gate can hold a move, and the cluster stays Ready.
cluster nodes=a1,b1 rebalance=true
annotate example.com/freeze=audit
nodes c1
run 100
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec, held
waiting: the gate freeze holds disowning demo-2: changes are frozen: audit (annotation example.com/freeze)

# Moves come out of the hour's allowance.
cluster nodes=a1 rebalance=true budget=1
nodes b1,c1
run 600
show nodes
----
disown demo-2: it must be replaced (rebalance)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
a1: demo-0 demo-1
b1: demo-3
c1:
spread: false, NodeHoldsMajority: the node a1 holds 2 of 3 voters, so losing it loses the quorum. A member is moved once all are healthy, if the hour's disruptions and the gates allow

# A smaller cluster gives up a member of the fullest node.
cluster nodes=a1 replicas=3
nodes a2
edit replicas=4
settle
edit replicas=3
settle
show nodes
----
add a learner: 3 members are owned and 4 wanted
join demo-3
promote demo-3: it has caught up
disown demo-2: 4 members are owned and 3 wanted
retire demo-2: it is disowned and enough healthy voters remain
a1: demo-0 demo-1
a2: demo-3
spread: true, NoBetterPlace: the node a1 holds 2 of 3 voters, and no layout would avoid that
