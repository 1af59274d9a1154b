# A cluster that has replaced nobody has no aliases, however it is scaled.
cluster
edit replicas=5
settle
edit replicas=3
settle
show names
show settings
----
add a learner: 3 members are owned and 5 wanted
join demo-3
promote demo-3: it has caught up
add a learner: 4 members are owned and 5 wanted
join demo-4
promote demo-4: it has caught up
disown demo-4: 5 members are owned and 3 wanted
disown demo-3: 4 members are owned and 3 wanted
retire demo-3: it is disowned and enough healthy voters remain
retire demo-4: it is disowned and enough healthy voters remain
no aliases
Service demo, ClusterIP: 2379
Service demo-headless, ClusterIP: 2379 2380 2381
PodDisruptionBudget demo

# The Service is ready before the member leaves, and the alias before its Pod is deleted.
cluster
trace true
mark demo-1
settle
trace false
show names
----
disown demo-1: it must be replaced (requested)
create Service demo-aliases
update the ledger
configure how members start
add a learner: 2 members are owned and 3 wanted
configure how members start
update the memo on PersistentVolumeClaim data-demo-0
update the memo on PersistentVolumeClaim data-demo-1
update the memo on PersistentVolumeClaim data-demo-2
create EtcdMember demo-3
create the volume of demo-3
join demo-3
update the ledger
configure how members start
create Pod demo-3
update the ledger
configure how members start
update the memo on PersistentVolumeClaim data-demo-3
promote demo-3: it has caught up
update PodDisruptionBudget demo
update the ledger
configure how members start
let demo-3 serve clients
retire demo-1: it is disowned and enough healthy voters remain
update PodDisruptionBudget demo
keep the names demo-1
update the ledger
configure how members start
delete what remains of demo-1
release EtcdMember demo-1
update the ledger
configure how members start
IPv4 under demo-headless: demo-1, leading to: demo-0 demo-2 demo-3
IPv6 under demo-headless: demo-1, leading to: demo-0 demo-2 demo-3

# A client that lists demo-0 to demo-2 still reaches voters when none of those is left.
mark demo-0
settle
mark demo-2
settle
show names
----
disown demo-0: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
transfer leadership to demo-2: demo-0 is about to be retired
retire demo-0: it is disowned and enough healthy voters remain
disown demo-2: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-5
promote demo-5: it has caught up
transfer leadership to demo-3: demo-2 is about to be retired
retire demo-2: it is disowned and enough healthy voters remain
IPv4 under demo-headless: demo-0 demo-1 demo-2, leading to: demo-3 demo-4 demo-5
IPv6 under demo-headless: demo-0 demo-1 demo-2, leading to: demo-3 demo-4 demo-5

# The names follow the replica count.
edit replicas=4
settle
show names
edit replicas=2
settle
show names
----
add a learner: 3 members are owned and 4 wanted
join demo-6
promote demo-6: it has caught up
IPv4 under demo-headless: demo-0 demo-1 demo-2, leading to: demo-3 demo-4 demo-5 demo-6
IPv6 under demo-headless: demo-0 demo-1 demo-2, leading to: demo-3 demo-4 demo-5 demo-6
disown demo-6: 4 members are owned and 2 wanted
disown demo-5: 3 members are owned and 2 wanted
retire demo-5: it is disowned and enough healthy voters remain
retire demo-6: it is disowned and enough healthy voters remain
IPv4 under demo-headless: demo-0 demo-1, leading to: demo-3 demo-4
IPv6 under demo-headless: demo-0 demo-1, leading to: demo-3 demo-4

# A slice that is changed is put back, and one whose Service is deleted follows the new address.
trace true
tamper aliases
settle
delete service demo-aliases
settle
show names
----
keep the names demo-0, demo-1
create Service demo-aliases
keep the names demo-0, demo-1
IPv4 under demo-headless: demo-0 demo-1, leading to: demo-3 demo-4
IPv6 under demo-headless: demo-0 demo-1, leading to: demo-3 demo-4

# After a recovery they lead to the new incarnation.
cluster
mark demo-0
settle
lose majority
wait
approve
settle
show names
----
disown demo-0: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
transfer leadership to demo-1: demo-0 is about to be retired
retire demo-0: it is disowned and enough healthy voters remain
add a learner: 1 members are owned and 3 wanted
join demo-5
promote demo-5: it has caught up
add a learner: 2 members are owned and 3 wanted
join demo-6 failed: unhealthy cluster
join demo-6
promote demo-6: it has caught up
IPv4 under demo-headless: demo-0 demo-1 demo-2, leading to: demo-4 demo-5 demo-6
IPv6 under demo-headless: demo-0 demo-1 demo-2, leading to: demo-4 demo-5 demo-6

# An adopted cluster's names stay under its own headless Service, even those beyond the replica count.
adopt
settle
mark demo-2
settle
edit replicas=2
settle
show names
----
adopt Service demo
adopt Service demo-peers
adopt PersistentVolumeClaim store-demo-0
adopt Pod demo-0
adopt PersistentVolumeClaim store-demo-1
adopt Pod demo-1
adopt PersistentVolumeClaim store-demo-2
adopt Pod demo-2
disown demo-2: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
disown demo-3: 3 members are owned and 2 wanted
retire demo-3: it is disowned and enough healthy voters remain
IPv4 under demo-peers: demo-2, leading to: demo-0 demo-1
IPv6 under demo-peers: demo-2, leading to: demo-0 demo-1

# A node port that is taken is shown with its cause. Members are still replaced, and clients still find the voters.
cluster
edit service=taken-port
tamper service
mark demo-0
run 60
show
show services
show names
----
disown demo-0: it must be replaced (requested)
apply the spec's settings to Service demo failed: provided port is already allocated
add a learner: 2 members are owned and 3 wanted
apply the spec's settings to Service demo failed: provided port is already allocated
join demo-3
apply the spec's settings to Service demo failed: provided port is already allocated
promote demo-3: it has caught up
apply the spec's settings to Service demo failed: provided port is already allocated
transfer leadership to demo-1: demo-0 is about to be retired
apply the spec's settings to Service demo failed: provided port is already allocated
retire demo-0: it is disowned and enough healthy voters remain
apply the spec's settings to Service demo failed: provided port is already allocated
members: demo-1(leader) demo-2 demo-3
volumes: data-demo-1 data-demo-2 data-demo-3
status: ReadSucceeded, Network, stalled: Rejected
waiting: apply the spec's settings to Service demo: provided port is already allocated
services: demo demo-aliases demo-headless
clients reach: demo-1 demo-2 demo-3
evictions leave 2 of: demo-1 demo-2 demo-3
IPv4 under demo-headless: demo-0, leading to: demo-1 demo-2 demo-3
IPv6 under demo-headless: demo-0, leading to: demo-1 demo-2 demo-3

# Settings come and go with no restart.
cluster
trace true
edit service=node-port pdb=off network-policy=true
settle
show settings
edit service=none pdb=on pdb=3 network-policy=false
settle
show settings
show services
----
apply the spec's settings to Service demo
create Service demo-aliases
delete PodDisruptionBudget demo
write NetworkPolicy demo-members
Service demo, NodePort: 443
Service demo-aliases, ClusterIP: 2379
Service demo-headless, ClusterIP: 2379 2380 2381
NetworkPolicy demo-members
apply the spec's settings to Service demo
create PodDisruptionBudget demo
delete NetworkPolicy demo-members
Service demo, ClusterIP: 2379
Service demo-aliases, ClusterIP: 2379
Service demo-headless, ClusterIP: 2379 2380 2381
PodDisruptionBudget demo
services: demo demo-aliases demo-headless
clients reach: demo-0 demo-1 demo-2
evictions leave 3 of: demo-0 demo-1 demo-2

# An adoption does not wait for a budget that is turned off.
adopt pdb=off service=node-port network-policy=true
settle
show settings
----
adopt Service demo
adopt Service demo-peers
adopt PersistentVolumeClaim store-demo-0
adopt Pod demo-0
adopt PersistentVolumeClaim store-demo-1
adopt Pod demo-1
adopt PersistentVolumeClaim store-demo-2
adopt Pod demo-2
Service demo, NodePort: 443
Service demo-aliases, ClusterIP: 2379
Service demo-headless, ClusterIP: 2379 2380 2381
Service demo-peers, ClusterIP: 2379
NetworkPolicy demo-members
