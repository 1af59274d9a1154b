# A predecessor's Pod is neither adopted nor dialled, and the founders wait for each other.
create replicas=3
plant pod demo-1 leftover
run 30
show
----
members:
volumes: data-demo-0 data-demo-1 data-demo-2
status: NoQuorum, AdoptionRefused, stalled: AdoptionRefused
waiting: the adoption policy builtin refuses Pod demo-1: it was left by an earlier cluster of this name (incarnation earlier)

unplant
settle
----

# A predecessor's volume stops a new cluster from being founded at all.
create replicas=3
plant volume demo-7 leftover
run 30
show
----
members:
volumes: data-demo-7
status: NoQuorum, SpecPending, stalled: RetainedVolumes
waiting: PersistentVolumeClaim data-demo-7 was left by an earlier cluster of this name. To start from that cluster's data, set spec.bootstrap.reuseVolumes to "earlier". To start empty, delete its volumes, which have the label etcd.quorate.dev/cluster=demo

# A volume with no owner keeps a new member out of etcd until it is gone.
cluster replicas=3
plant volume demo-3 unowned
edit replicas=4
run 30
show
----
add a learner: 3 members are owned and 4 wanted
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3
status: ReadSucceeded, AdoptionRefused, stalled: AdoptionRefused
waiting: the adoption policy builtin refuses PersistentVolumeClaim data-demo-3: nothing shows that it was made for this cluster
waiting: the membership policy builtin waits: demo-3 has yet to start and catch up
waiting: demo-3 joins once its objects are in place

unplant
settle
----
join demo-3
promote demo-3: it has caught up

# After a restore with new UIDs, no owners and no status, everything is adopted on proof. No member is replaced.
cluster replicas=3
restore 1
run 15
settle
show
----
adopt EtcdMember demo-1
adopt EtcdMember demo-2
adopt PersistentVolumeClaim data-demo-0
adopt PersistentVolumeClaim data-demo-1
adopt PersistentVolumeClaim data-demo-2
adopt Pod demo-2
members: demo-0 demo-1(leader) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec
