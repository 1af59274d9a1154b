# Pruned member objects come back at once, and their volumes are still there at the next restart.
cluster replicas=3
delete member demo-1
run 1
delete pod demo-1
settle
show
----
adopt PersistentVolumeClaim data-demo-1
adopt Pod demo-1
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# Two of three Pods return as the same members on the same volumes.
cluster replicas=3
delete pod demo-0
delete pod demo-1
settle
show
----
members: demo-0 demo-1(leader) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# Claims that are deleted while in use are replaced one by one, before they can go.
cluster replicas=3
delete volume demo-0
delete volume demo-1
delete volume demo-2
settle
show
----
disown demo-2: it must be replaced (volume-deleted)
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
retire demo-2: it is disowned and enough healthy voters remain
disown demo-1: it must be replaced (volume-deleted)
add a learner: 2 members are owned and 3 wanted
join demo-4 failed: unhealthy cluster
join demo-4
promote demo-4: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
disown demo-0: it must be replaced (volume-deleted)
add a learner: 2 members are owned and 3 wanted
join demo-5 failed: unhealthy cluster
join demo-5
promote demo-5: it has caught up
transfer leadership to demo-3: demo-0 is about to be retired
retire demo-0: it is disowned and enough healthy voters remain
members: demo-3(leader) demo-4 demo-5
volumes: data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec

# Deleting the cluster keeps its volumes, even with etcd down.
cluster replicas=3
stop demo-0
stop demo-1
delete cluster
run 10
show
----
members: demo-0(down) demo-1(down) demo-2(down)
volumes: data-demo-0 data-demo-1 data-demo-2

# Unless it asks for them to go.
cluster replicas=3 volumes=delete
delete cluster
run 10
show
----
members: demo-0(down) demo-1(down) demo-2(down)
volumes:

# The backup holds a member that was being deleted, and comes back after the ledger has dropped it.
cluster replicas=5
edit replicas=2
run 1
restore 11
recover
----
disown demo-4: 5 members are owned and 2 wanted
disown demo-3: 4 members are owned and 2 wanted
disown demo-2: 3 members are owned and 2 wanted
retire demo-2: it is disowned and enough healthy voters remain
retire demo-3: it is disowned and enough healthy voters remain
retire demo-4: it is disowned and enough healthy voters remain
adopt EtcdMember demo-1
adopt ConfigMap demo-cluster-state
adopt PersistentVolumeClaim data-demo-4
adopt Pod demo-4
adopt EtcdMember demo-0
adopt PersistentVolumeClaim data-demo-1
adopt PersistentVolumeClaim data-demo-0

# The ledger is rebuilt under a spec that has changed since. Members are trusted on what they run, so an outage does
# not pass for the trial of a new spec, and a broken one goes no further than one member.
create replicas=5 spare=false
run 5
delete ledger
sleep 35
edit flags=1
run 6
edit replicas=4
edit flaw=broken
run 5
cut demo-0
run 41
----
restart demo-1: it is outdated and all members are healthy
disown demo-4: 5 members are owned and 4 wanted
retire demo-4: it is disowned and enough healthy voters remain
restart demo-1: it is outdated and all members are healthy

# The backup tool brings back a source's volume after its member has been removed. It goes, as any other would.
adopt replicas=3
settle
restore 50
edit replicas=1
settle
show objects
----
adopt Service demo
adopt Service demo-peers
adopt PersistentVolumeClaim store-demo-0
adopt Pod demo-0
adopt PersistentVolumeClaim store-demo-1
adopt Pod demo-1
adopt PersistentVolumeClaim store-demo-2
adopt Pod demo-2
adopt EtcdMember demo-2
adopt PersistentVolumeClaim store-demo-2
adopt EtcdMember demo-0
adopt EtcdMember demo-1
adopt PersistentVolumeClaim store-demo-1
adopt Pod demo-0
disown demo-0: 3 members are owned and 1 wanted
disown demo-1: 2 members are owned and 1 wanted
retire demo-0: it is disowned and casts no vote
retire demo-1 failed: unhealthy cluster
retire demo-1
EtcdMember demo-2
Pod demo-2
PersistentVolumeClaim store-demo-2
ConfigMap demo-cluster-state
Service demo
Service demo-aliases
Service demo-headless
Service demo-peers
PodDisruptionBudget demo
EndpointSlice demo-aliases-ipv4
EndpointSlice demo-aliases-ipv6

# A restored ConfigMap that was never adopted again has no owner to go with, so the operator deletes it.
cluster replicas=5 volumes=delete
restore 83
break adoption
wait
reown demo-3
delete cluster
recover
show objects
----
