# A database full of old revisions is compacted, defragmented with the leader last, and disarmed.
cluster replicas=3
fill
settle
----
compact: the database is full
defragment demo-1: it has space to free
defragment demo-2: it has space to free
transfer leadership to demo-1: demo-0 is defragmented next
defragment demo-0: it has space to free
disarm the alarm of demo-0: every member has room again

# Nothing is defragmented while a member is down.
cluster replicas=3
stop demo-2
bloat
run 60
----

# Peers learn to dial with TLS in one rollout, and listen with it in the next. Each URL follows its member's restart.
cluster replicas=3
edit tls=true
settle
----
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-0: the leader demo-1 is the last outdated member
restart demo-1: it is outdated and all members are healthy
