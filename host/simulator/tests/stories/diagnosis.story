# The operator cannot reach the members, and clients can.
cluster
hide all
run 90
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: Unreachable, MemberUnhealthy, stalled: Unreachable
waiting: the operator cannot reach the members, though their Pods are Ready and so clients are served (connection refused). Check the NetworkPolicies and firewalls between the operator and port 2379

# Authentication is turned on by hand.
cluster
lock-out
run 90
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: CannotLogIn, MemberUnhealthy, stalled: CannotLogIn
waiting: the operator cannot log in to etcd (authentication failed, invalid user ID or password). Its data has authentication on: name root's password in spec.auth

follow
settle
show password
----
(the user follows the advice: edit password=99)
password: 99 in etcd, 99 recorded, none next

# And off again, against the spec.
unlock
settle
show password
----
password: 99 in etcd, 99 recorded, none next

# A misspelt flag takes the only member down. The cure is to correct it.
cluster replicas=1
edit flaw=misspelt
run 90
show
----
restart demo-0: it is outdated and all members are healthy
members: demo-0(down)
volumes: data-demo-0
status: NoQuorum, MemberUnhealthy, stalled: RefusedFlag
waiting: demo-0 is down (crash-loop). Correct spec.extraArgs or spec.options

edit flaw=none
settle
----
restart demo-0: it is outdated and already down

# A cluster in memory loses its quorum.
cluster medium=memory
finish demo-1
finish demo-2
run 5
show
----
members: demo-0 demo-1(down) demo-2(down)
volumes:
status: NoQuorum, MemberUnhealthy, stalled: QuorumLost
waiting: only 1 of 3 voters still have their data, which is no quorum. Of those that answer, demo-0 has the most data (index 100008). Members in Memory cannot be recovered in place. Save what one still has with `etcdctl snapshot save`, then delete the EtcdCluster, and create it again without the operator's annotation: empty, or with volumes and spec.bootstrap.restore

# The node that a network disk was first used on is gone, and an edit fits no node. The rollout halts.
cluster
forget-node demo-1
edit flaw=unschedulable
run 400
show
----
restart demo-1: it is outdated and all members are healthy
members: demo-0(leader) demo-1(down) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MemberUnhealthy
waiting: the rollout policy builtin waits: demo-2 is outdated, but demo-1 is not healthy
waiting: demo-1 is down (unschedulable). If the last edit is the cause, take it back. If its disk went with the node gone, run `kubectl annotate qmember demo-1 etcd.quorate.dev/replace=true`

edit flaw=none
settle
show
----
restart demo-1: it is outdated and already down
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec
