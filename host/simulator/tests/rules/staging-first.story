# Production waits for staging.
cluster
other staging/demo runs 3.6.17
edit version=3.7.4
run 30
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending, held
waiting: the gate staging-first holds the edit of version: staging/demo has not yet run 3.7.4 for 1day

# And then for a day.
other staging/demo runs 3.7.4
run 30
show
skip to 2024-01-02T11:59:00Z
run 30
show versions
settle
show versions
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending, held
waiting: the gate staging-first holds the edit of version until 2024-01-02T12:00:39Z: staging/demo has not yet run 3.7.4 for 1day
versions: demo-0=3.6.17 demo-1=3.6.17 demo-2=3.6.17
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
versions: demo-0=3.7.4 demo-1=3.7.4 demo-2=3.7.4
