# GitOps makes the cluster again, empty. Its schedule keeps one snapshot of its own, and leaves the real ones alone.
cluster volumes=delete backup=1
delete cluster
wait
recreate
run 150
wait
show backups
----

# A backup tool makes the EtcdSnapshots again, without their status. None is taken again.
cluster
snapshot manual
run 30
recreate snapshots
wait
show backups
----

# The member stops as its snapshot begins, so another takes its place.
cluster
snapshot manual
run 1
cut demo-1
run 10
show backups
----

# A member that streams is not defragmented until it has finished.
cluster
slow agents
snapshot manual
run 2
fill
run 20
show
heal
wait
show
----

# Retention cuts the log no further than the oldest snapshot that it keeps, by count and by age.
cluster backup=2 continuous=true
run 400
wait
show backups
edit retain-for=240
run 400
wait
show backups
----

# The store is down for longer than etcd keeps its history. The gap is mended by a snapshot.
cluster backup=100 continuous=true
break store
run 320
show backups
heal
run 5
show backups
wait
show backups
----

# A full database is compacted once its history is shipped, or after a minute if it cannot be.
cluster backup=100 continuous=true
run 10
break store
run 2
fill
run 30
show
run 60
show
----

# One manifest starts empty the first time, and later brings back the end of the log. An archive that cannot be read is
# never taken to be empty.
cluster volumes=delete restore=archive backup=1 continuous=true
run 20
delete cluster
wait
break store
recreate
run 15
show
heal
wait
show
----

# A change of minor version waits for a snapshot, and not for ever.
cluster backup=100
edit version=3.7.4
run 1
show
wait
break store
edit version=3.6.17
run 590
show
run 90
show
----

# Nothing is stopped for a rollback that could not finish. Once it can, the old volumes stay.
cluster
snapshot manual
wait
break store
roll back to manual
run 15
show
heal
run 60
wait
show
show volumes
show backups
----

# Nor is a survivor stopped while the Pod that would restore its data is not admitted.
cluster
lose majority
wait
reject agents
approve
run 5
show
heal
wait
show
----
