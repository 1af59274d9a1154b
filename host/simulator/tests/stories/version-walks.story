# Two minor versions take two rollouts, each finished before the next.
cluster version=3.5.36
edit version=3.7.4 via=3.6.17
run 12
show progress
----
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
RollingOut: upgrading, 1 of 3: demo-2 is restarting

settle
show versions
----
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-0: the leader demo-1 is the last outdated member
restart demo-1: it is outdated and all members are healthy
versions: demo-0=3.7.4 demo-1=3.7.4 demo-2=3.7.4

# The same list serves on the way back.
edit version=3.5.36
settle
show versions
----
restart demo-1: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-1: the leader demo-0 is the last outdated member
restart demo-0: it is outdated and all members are healthy
restart demo-2: it is outdated and all members are healthy
transfer leadership to demo-0: the leader demo-1 is the last outdated member
restart demo-1: it is outdated and all members are healthy
versions: demo-0=3.5.36 demo-1=3.5.36 demo-2=3.5.36

# A patch that is too old to upgrade from is on the way too. Versions that are not needed are passed over.
cluster replicas=1 version=3.5.20
edit version=3.7.4 via=3.6.12,3.5.36,3.6.17
run 4
show versions
run 7
show versions
settle
show versions
----
restart demo-0: it is outdated and all members are healthy
versions: demo-0=3.5.36
versions: demo-0=3.5.36
restart demo-0: it is outdated and all members are healthy
versions: demo-0=3.7.4

# A way that does not lead all the way there is not begun.
cluster version=3.5.20
edit version=3.7.4 via=3.5.36
run 30
show
----
members: demo-0(leader) demo-1 demo-2
volumes: data-demo-0 data-demo-1 data-demo-2
status: ReadSucceeded, SpecPending, stalled: UnsafeVersionChange
waiting: etcd cannot go from 3.5.20 straight to 3.7.4: roll out 3.5.32 or a later 3.5, then 3.6.11 or a later 3.6 first, or list the way in spec.intermediateVersions

# An upgrade is asked for when a downgrade is enabled and no member has gone back yet. That cancels the downgrade, and
# etcd moves on, so a member that then started on the older version would crash.
cluster replicas=2
edit version=3.5.36
idle 3
edit version=3.7.4
settle
show versions
----
restart demo-1: it is outdated and all members are healthy
restart demo-0: it is outdated and all members are healthy
versions: demo-0=3.7.4 demo-1=3.7.4
