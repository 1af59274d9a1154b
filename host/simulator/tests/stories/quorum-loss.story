# The broken member restarts first, and the leader last.
cluster replicas=3
corrupt demo-2
edit flags=1
run 20
show
----
restart demo-2: it is outdated and already down
members: demo-0(leader) demo-1 demo-2(down)
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MemberUnhealthy
waiting: the rollout policy builtin waits: demo-1 is outdated, but demo-2 is not healthy

settle
----
disown demo-2: it is dead (corrupt)
retire demo-2: it is disowned and casts no vote
add a learner: 2 members are owned and 3 wanted
join demo-3
promote demo-3: it has caught up
restart demo-1: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy

# A spec that crashes etcd stops at the first member, which keeps its data. Reverting recovers it.
cluster replicas=3
edit flaw=broken
run 900
show
----
restart demo-1: it is outdated and all members are healthy
members: demo-0(leader) demo-1(down) demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MemberUnhealthy, stalled: NoProgress
waiting: the rollout policy builtin waits: demo-2 is outdated, but demo-1 is not healthy
waiting: demo-1 is down (crash-loop). If the last edit is the cause, take it back

edit flaw=none
settle
show
----
restart demo-1: it is outdated and already down
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# While a rollout is halted, a Pod that is deleted comes back as it was, not as the broken spec.
cluster replicas=3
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

# A spec that the API server rejects deletes nothing, creates nothing and holds up no repair.
cluster replicas=3
edit flaw=rejected replicas=5
delete pod demo-1
run 30
show
----
accept the spec failed: the Pod is invalid
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending, stalled: Rejected
waiting: accept the spec: the Pod is invalid
