# The legacy operator comes back. It replaces the ConfigMap with one that says `new`, takes the Services, and deletes
# the budget. Meanwhile one member loses its Pod, and another its data. Neither starts with permission to form.
adopt replicas=3 label=old
settle
edit version=3.7.4
settle
source returns
delete pod demo-0
wipe demo-1
run 3
source returns
run 30
show
----
adopt Service demo
adopt Service demo-peers
adopt PersistentVolumeClaim store-demo-0
adopt Pod demo-0
adopt PersistentVolumeClaim store-demo-1
adopt Pod demo-1
adopt PersistentVolumeClaim store-demo-2
adopt Pod demo-2
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
adopt Service demo
adopt Service demo-peers
adopt Service demo
adopt Service demo-peers
disown demo-1: it is dead (data-lost)
retire demo-1: it is disowned and casts no vote
add a learner: 2 members are owned and 3 wanted
join demo-3 failed: unhealthy cluster
join demo-3
promote demo-3: it has caught up
members: demo-0 demo-2(leader) demo-3
volumes: data-demo-3 store-demo-0 store-demo-2
status: ReadSucceeded, MatchesSpec, stalled: SourceReappeared
waiting: EtcdCluster demo of etcd.aenix.io/v1alpha1, which this cluster was adopted from, exists again: delete it with --cascade=orphan, and stop whatever creates it
waiting: StatefulSet demo of apps/v1, which this cluster was adopted from, exists again: delete it with --cascade=orphan, and stop whatever creates it

source goes
settle
show
show services
----
members: demo-0 demo-2(leader) demo-3
volumes: data-demo-3 store-demo-0 store-demo-2
status: ReadSucceeded, MatchesSpec
services: demo demo-aliases demo-headless demo-peers
clients reach: demo-0 demo-2 demo-3
evictions leave 2 of: demo-0 demo-2 demo-3

# Its resource asks for a budget, so it replaces the cluster's. That is not what the user is told of.
adopt replicas=3 label=old
settle
source returns with budget
run 30
show
----
adopt Service demo
adopt Service demo-peers
adopt PersistentVolumeClaim store-demo-0
adopt Pod demo-0
adopt PersistentVolumeClaim store-demo-1
adopt Pod demo-1
adopt PersistentVolumeClaim store-demo-2
adopt Pod demo-2
adopt Service demo
adopt Service demo-peers
adopt PodDisruptionBudget demo
members: demo-0(leader) demo-1 demo-2
volumes: store-demo-0 store-demo-1 store-demo-2
status: ReadSucceeded, MatchesSpec, stalled: SourceReappeared
waiting: EtcdCluster demo of etcd.aenix.io/v1alpha1, which this cluster was adopted from, exists again: delete it with --cascade=orphan, and stop whatever creates it
waiting: StatefulSet demo of apps/v1, which this cluster was adopted from, exists again: delete it with --cascade=orphan, and stop whatever creates it

# It has the last word on every object, and then its resource is deleted as the message says.
source returns with budget
source goes
delete pod demo-2
settle
show
show services
----
adopt Service demo
adopt Service demo-peers
adopt PodDisruptionBudget demo
members: demo-0(leader) demo-1 demo-2
volumes: store-demo-0 store-demo-1 store-demo-2
status: ReadSucceeded, MatchesSpec
services: demo demo-headless demo-peers
clients reach: demo-0 demo-1 demo-2
evictions leave 2 of: demo-0 demo-1 demo-2
