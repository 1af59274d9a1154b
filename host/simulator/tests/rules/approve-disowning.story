# The edit needs no approval, and each disowning needs its own.
cluster replicas=5
edit replicas=3
run 30
show
----
members: demo-0(leader) demo-1 demo-2 demo-3 demo-4
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3 data-demo-4
status: ReadSucceeded, Scaling, held
waiting: the gate approve-disowning holds disowning demo-4: it needs approval: kubectl -n default annotate --overwrite qcluster demo etcd.quorate.dev/approve=disown-demo-4-bf31a0eeebce

approve change
run 30
show
----
disown demo-4: 5 members are owned and 3 wanted
retire demo-4: it is disowned and enough healthy voters remain
members: demo-0(leader) demo-1 demo-2 demo-3
volumes: data-demo-0 data-demo-1 data-demo-2 data-demo-3
status: ReadSucceeded, Scaling, held
waiting: the gate approve-disowning holds disowning demo-3: it needs approval: kubectl -n default annotate --overwrite qcluster demo etcd.quorate.dev/approve=disown-demo-3-6b5968809be2

approve change
settle
----
disown demo-3: 4 members are owned and 3 wanted
retire demo-3: it is disowned and enough healthy voters remain

# So does a replacement that someone asks for.
mark demo-1
run 30
show
approve change
settle
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, Replacing, held
waiting: the gate approve-disowning holds disowning demo-1: it needs approval: kubectl -n default annotate --overwrite qcluster demo etcd.quorate.dev/approve=disown-demo-1-8dac81cdc23a
disown demo-1: it must be replaced (requested)
add a learner: 2 members are owned and 3 wanted
join demo-5
promote demo-5: it has caught up
retire demo-1: it is disowned and enough healthy voters remain
