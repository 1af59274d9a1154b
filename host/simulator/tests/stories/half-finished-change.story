# The operator dies right after etcd has added the learner. The join is finished first.
cluster replicas=3
crash after 7
edit replicas=5
settle
----
add a learner: 3 members are owned and 5 wanted
(the operator crashes)
join demo-3
promote demo-3: it has caught up
add a learner: 4 members are owned and 5 wanted
join demo-4
promote demo-4: it has caught up

# The promotion commits and its reply is lost. Listing again shows a voter.
cluster replicas=3
edit replicas=4
run 5
lose-reply after 1
settle
----
add a learner: 3 members are owned and 4 wanted
join demo-3
promote demo-3 failed: the reply was lost

# Membership changes before the learner's first start. Its settings follow.
cluster replicas=4
edit replicas=5
run 1
wipe demo-2
settle
show
----
add a learner: 4 members are owned and 5 wanted
join demo-4
disown demo-2: it is dead (data-lost)
retire demo-2: it is disowned and casts no vote
promote demo-4: it has caught up
add a learner: 4 members are owned and 5 wanted
join demo-5
promote demo-5: it has caught up
members: demo-0(leader) demo-1 demo-3 demo-4 demo-5
volumes: data-demo-0 data-demo-1 data-demo-3 data-demo-4 data-demo-5
status: ReadSucceeded, MatchesSpec

# A join is rolled back when it is no longer wanted.
cluster replicas=3
edit replicas=4
run 1
edit replicas=3
run 2
show
----
add a learner: 3 members are owned and 4 wanted
join demo-3
disown demo-3: 4 members are owned and 3 wanted
retire demo-3: it is disowned and casts no vote
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# A disowning that is cut short after its first write is finished, and not decided again.
cluster replicas=4
edit replicas=3
crash after 3
settle
----
(the operator crashes)
disown demo-3
retire demo-3: it is disowned and enough healthy voters remain
