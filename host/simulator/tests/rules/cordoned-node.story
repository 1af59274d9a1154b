# The leader leaves a cordoned node.
cluster
cordon demo-0
cordon demo-1
run 60
show
----
transfer leadership to demo-2: the leader's node is cordoned
members: demo-0 demo-1 demo-2(leader)
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec

# With nowhere better to go, it stays.
cordon demo-2
run 60
show
----
members: demo-0 demo-1 demo-2(leader)
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, MatchesSpec
