# An exported ledger is put back after a recovery. Nothing changes.
cluster
save ledger
lose majority
wait
approve
settle
show volumes
----
add a learner: 1 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
add a learner: 2 members are owned and 3 wanted
join demo-5 failed: unhealthy cluster
join demo-5
promote demo-5: it has caught up
data-demo-0: 1Gi, superseded by incarnation2
data-demo-1: 1Gi, superseded by incarnation2
data-demo-2: 1Gi, superseded by incarnation2
data-demo-3: 1Gi
data-demo-4: 1Gi
data-demo-5: 1Gi

put-back ledger
settle
show
----
members: demo-3(leader) demo-4 demo-5
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec

# Even with the copy gone: the volumes say which incarnation is the later.
delete config
put-back ledger
settle
show
----
members: demo-3(leader) demo-4 demo-5
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec

# The cluster is deleted and created again. The advice names the newest data.
delete cluster
wait
recreate
run 2
show
----
members: demo-3(down) demo-4(down) demo-5(down)
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: NoQuorum, SpecPending, stalled: RetainedVolumes
waiting: PersistentVolumeClaim data-demo-3 was left by an earlier cluster of this name. To start from that cluster's data, set spec.bootstrap.reuseVolumes to "incarnation2". To start empty, delete its volumes, which have the label etcd.quorate.dev/cluster=demo. The incarnation incarnation is superseded by incarnation2, and is never started

# Neither the exported ledger nor an earlier manifest starts the old data.
put-back ledger
edit reuse=incarnation
run 20
show
----
members: demo-3(down) demo-4(down) demo-5(down)
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: NoQuorum, SpecPending, stalled: RetainedVolumes
waiting: PersistentVolumeClaim data-demo-3 was left by an earlier cluster of this name. To start from that cluster's data, set spec.bootstrap.reuseVolumes to "incarnation2". To start empty, delete its volumes, which have the label etcd.quorate.dev/cluster=demo. The incarnation incarnation is superseded by incarnation2, and is never started

follow
settle
show
----
(the user follows the advice: edit reuse=incarnation2)
adopt PersistentVolumeClaim data-demo-3
adopt PersistentVolumeClaim data-demo-4
adopt PersistentVolumeClaim data-demo-5
members: demo-3 demo-4(leader) demo-5
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec

# One replica is replaced, and the ledger from before that is put back, with the copy and without.
cluster replicas=1
save ledger
mark demo-0
settle
----
disown demo-0: it must be replaced (requested)
add a learner: 0 members are owned and 1 wanted
join demo-1
promote demo-1: it has caught up
transfer leadership to demo-1: demo-0 is about to be retired
retire demo-0 failed: unhealthy cluster
retire demo-0

put-back ledger
run 70
delete config
put-back ledger
run 70
show
----
members: demo-1(leader)
volumes: data-demo-1
status: ReadSucceeded, MatchesSpec

# A ledger from before the cluster formed gives no leave to form again.
create
run 1
save ledger
settle
wipe demo-0
delete config
put-back ledger
settle
show
----
disown demo-0: it is dead (data-lost)
retire demo-0: it is disowned and casts no vote
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
members: demo-1 demo-2(leader) demo-3
volumes: data-demo-1 data-demo-2 data-demo-3
status: ReadSucceeded, MatchesSpec

# Claims that are copied to another namespace never start as they are.
cluster
copy claims
edit reuse=incarnation
run 20
show
----
members:
volumes: data-demo-0 data-demo-1 data-demo-2
status: NoQuorum, SpecPending, stalled: RetainedVolumes
waiting: the data on the volumes of this name is a copy of the cluster default/demo, and is never started as it is. To make an independent cluster from it, set spec.recovery to {approval: incarnation-6da9fa80f53a, fromMember: demo-0}. To start empty, delete its volumes, which have the label etcd.quorate.dev/cluster=demo

follow
settle
show
----
(the user follows the advice: approve)
add a learner: 1 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
add a learner: 2 members are owned and 3 wanted
join demo-5 failed: unhealthy cluster
join demo-5
promote demo-5: it has caught up
members: demo-3(leader) demo-4 demo-5
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec

# Pods that a backup tool starts on such copies are stopped.
cluster
copy everything 1
run 20
show objects
----
EtcdMember demo-0
EtcdMember demo-1
EtcdMember demo-2
PersistentVolumeClaim data-demo-0
PersistentVolumeClaim data-demo-1
PersistentVolumeClaim data-demo-2
ConfigMap demo-cluster-state
Service demo
Service demo-headless
PodDisruptionBudget demo

# Restoring one snapshot twice does not take the revision back, even with the cluster deleted in between.
cluster replicas=1 volumes=delete
snapshot first
wait
delete cluster
wait
recreate restore=first
settle
snapshot second
run 30
delete cluster
wait
recreate restore=second
settle
delete cluster
wait
recreate restore=first
settle
show
----
members: demo-0(leader)
volumes: data-demo-0
status: ReadSucceeded, MatchesSpec

# `kubectl replace` drops the ledger, and corrects the class of a cluster that has not formed.
create class=missing
run 10
delete ledger
edit class=local
settle
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# The same, with the copy gone too.
create class=missing
run 10
delete config
delete ledger
edit class=local
settle
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# `kubectl replace` brings a flag that crashes etcd. A second Pod that is deleted comes back as it was.
cluster
delete ledger
edit flaw=broken
run 30
delete pod demo-2
run 30
show
----
restart demo-1: it is outdated and all members are healthy
members: demo-0 demo-1(down) demo-2(leader)
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MemberUnhealthy
waiting: the rollout policy builtin waits: demo-0 is outdated, but demo-1 is not healthy
waiting: demo-1 is down (crash-loop). If the last edit is the cause, take it back

# With no copy, a ledger is put back in which demo-3 has yet to join. It has since come and gone, and stays gone.
cluster
mark demo-1
propose disown demo-1
propose add-learner
save ledger
settle
mark demo-3
settle
delete config
put-back ledger
settle
show
----
disown demo-1: as proposed
add a learner: as proposed
join demo-3
promote demo-3: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
disown demo-3: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-4
promote demo-4: it has caught up
retire demo-3: it is disowned and enough healthy voters remain
members: demo-0(leader) demo-2 demo-4
volumes: data-demo-0 data-demo-2 data-demo-4
status: ReadSucceeded, MatchesSpec

# With no copy, a ledger is put back from the middle of a recovery that has long been over.
cluster replicas=5
lose majority
wait
approve
run 2
save ledger
wait
delete config
put-back ledger
recover
show
----
add a learner: 1 members are owned and 5 wanted
join demo-6
promote demo-6: it has caught up
add a learner: 2 members are owned and 5 wanted
join demo-7 failed: unhealthy cluster
join demo-7
promote demo-7: it has caught up
add a learner: 3 members are owned and 5 wanted
join demo-8 failed: unhealthy cluster
join demo-8
promote demo-8: it has caught up
add a learner: 4 members are owned and 5 wanted
join demo-9
promote demo-9: it has caught up
members: demo-5(leader) demo-6 demo-7 demo-8 demo-9
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4 data-demo-5 data-demo-6 data-demo-7 data-demo-8 data-demo-9
status: ReadSucceeded, MatchesSpec
