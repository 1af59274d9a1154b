# A dead voter blocks the restart of a live one, but not its own repair.
cluster replicas=3
stop demo-2
propose restart demo-1
propose restart demo-2
----
refused (quorum): 1 of 3 voters would remain
restart demo-2: as proposed

# A member that only the operator cannot reach may be voting, so it is not restarted as if it were down.
cluster replicas=3
hide demo-1
hide demo-2
propose restart demo-1
----
refused (quorum): no healthy majority of voters is confirmed

# The leader hands over first.
cluster replicas=3
propose restart demo-0
----
refused (leader-last): demo-0 must hand over leadership first

# Nothing is created until something is disowned, and only what is disowned is retired, once it has a successor.
cluster replicas=3
propose add-learner
propose retire demo-1
propose disown demo-1
propose retire demo-1
----
refused (member-cap): 3 of 3 members are already owned
refused (voter-floor): demo-1 still counts as a replica
disown demo-1: as proposed
refused (voter-floor): 2 healthy voters would remain, and the spec needs 3

# One member joins at a time, and is promoted only once it has caught up.
cluster replicas=3
edit replicas=5
run 3
propose add-learner
propose promote demo-3
propose dial demo-0 demo-3
----
add a learner: 3 members are owned and 5 wanted
join demo-3
refused (one-change): a member is still joining
refused (caught-up): demo-3 has not caught up
refused (voters-only): demo-3 is not a healthy voter, and cannot answer

# Disruptions that no edit asked for run out, and come back with time.
cluster replicas=3 budget=1
propose restart demo-1
settle
propose restart demo-2
run 3600
propose restart demo-2
----
restart demo-1: as proposed
refused (disruption-budget): the spec did not ask for this, and the hour's allowance of such disruptions is spent
restart demo-2: as proposed

# A member in memory would not survive a restart.
cluster replicas=3 medium=memory
propose restart demo-1
----
refused (data): demo-1 might not come back with its data

# A cluster of one is restarted for a change of spec, and for nothing else.
cluster replicas=1
propose restart demo-0
edit flags=1
settle
----
refused (quorum): 0 of 1 voters would remain
restart demo-0: it is outdated and all members are healthy

# An action must name a member that exists.
cluster replicas=3
propose retire demo-9
----
refused (applicable): there is no member demo-9

# History is discarded only when the database is full, and the alarm stays until there is room.
cluster replicas=3
propose compact
fill
propose disarm demo-0
----
refused (data): history is discarded only when the database is full
refused (data): not every voter is known to have room

# Defragmenting takes a member out of service, so it is judged as a restart is.
cluster replicas=3
bloat
propose defragment demo-0
stop demo-2
propose defragment demo-1
----
refused (leader-last): demo-0 must hand over leadership first
refused (quorum): 1 of 3 voters would remain
