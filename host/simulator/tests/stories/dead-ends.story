# After every node has rebooted, the finished Pods come back without needing a quorum.
cluster replicas=3
finish demo-0
finish demo-1
finish demo-2
settle
show
----
members: demo-0 demo-1 demo-2(leader)
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# A node is lost for good during a rollout. The repair does not wait for the rollout.
cluster replicas=3
edit flags=1
run 3
lose demo-1
settle
show
----
restart demo-1: it is outdated and all members are healthy
disown demo-1: it is dead (node-lost)
retire demo-1: it is disowned and casts no vote
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-2: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
members: demo-0 demo-2(leader) demo-3
volumes: data-demo-0 data-demo-2 data-demo-3
status: ReadSucceeded, MatchesSpec

# A storage class that does not exist is corrected before the cluster has formed.
create replicas=3 class=missing
run 30
edit class=local
settle
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# So is a spec that crashes etcd.
create replicas=3 flaw=broken
run 30
edit flaw=none
settle
----
restart demo-0: it is outdated and already down
restart demo-1: it is outdated and already down
restart demo-2: it is outdated and already down

# Asking for TLS does not hold back the edit that lets the founders start.
create replicas=3
edit flaw=broken
run 2
edit tls=true
recover
----
restart demo-0: it is outdated and already down
restart demo-1: it is outdated and already down
restart demo-2: it is outdated and already down
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-0: the leader demo-1 is the last outdated member
restart demo-1: it is outdated and all members are healthy
