//! Many restores from one archive, and archives that outlast their clusters.

use crate::support::*;
use crate::together::backups::{ends, revision, shelf, take};

#[test]
fn forty_revisions_are_restored_exactly() {
    crate::together::continuous::restores_exactly(40);
}

#[track_caller]
fn delete_with_volumes(demo: &Cluster) {
    demo.space.of("EtcdCluster").delete("demo");
    until("it is gone with its volumes", || {
        let kinds = ["EtcdMember", "PersistentVolumeClaim", "Service", "ConfigMap", "PodDisruptionBudget"];
        demo.object().is_null() && kinds.iter().all(|kind| demo.children(kind).is_empty())
    });
}

/// Writes some keys, and gives the highest revision that the cluster has served.
fn serve_thirty_writes(demo: &Cluster) -> i64 {
    let mut client = demo.client();
    for number in 0..30 {
        client.put(&format!("key/{number}"), "value");
    }
    revision(demo)
}

/// Deletes the cluster with its volumes, so that nothing remembers what it served, and restores it.
#[track_caller]
fn restore_above(demo: &Cluster, source: Value, served: i64) {
    delete_with_volumes(demo);
    demo.space.demo(json!({"replicas": 1, "deletionPolicy": "Delete", "bootstrap": {"restore": {"source": source}}}));
    let restored = revision(demo);
    assert!(restored > served, "the revision went back from {served} to {restored}");
}

#[test]
fn a_restored_cluster_starts_above_every_revision_that_was_served_before() {
    let space = Space::new("revisions");
    let demo = space.demo(json!({"replicas": 1, "deletionPolicy": "Delete"}));
    let (location, _) = shelf(&space);
    take(&space, "first", location.clone());
    let uri = text(&ends(&space, "first", "Complete")["artifact"]["uri"]);
    restore_above(&demo, json!({"snapshotRef": {"name": "first"}}), serve_thirty_writes(&demo));

    take(&space, "of-the-restored", location.clone());
    ends(&space, "of-the-restored", "Complete");
    let first_by_its_file = merged(location, json!({"pvc": {"subPath": uri.strip_prefix("pvc://shelf/").unwrap()}}));
    restore_above(&demo, first_by_its_file, serve_thirty_writes(&demo));
    restore_above(&demo, json!({"snapshotRef": {"name": "of-the-restored"}}), serve_thirty_writes(&demo));
}

#[test]
fn a_cluster_that_is_made_again_empty_keeps_the_earlier_backups_and_says_so() {
    let space = Space::new("emptied");
    let (location, folder) = shelf(&space);
    let backup = json!({"schedule": "@yearly", "retention": 1, "destination": location});
    let spec = json!({"replicas": 1, "deletionPolicy": "Delete"});
    let demo = space.demo(spec.clone());
    demo.client().put("key", "real");
    demo.edit(json!({"backup": backup}));
    demo.reaches("BackedUp", "OnSchedule");
    let real = demo.incarnation();
    let real_snapshot = text(&demo.status()["lastBackup"]["snapshot"]);
    let real_files = archive::files(format!("{folder}/{real}"));
    assert_eq!(real_files.len(), 2, "a snapshot and its record");
    delete_with_volumes(&demo);

    // Retention is seen to run before the earlier files are looked for.
    let often = merged(backup, json!({"schedule": "*/10 * * * * *"}));
    space.demo(merged(spec, json!({"backup": often})));
    let own = found("there is a backup", || demo.status()["lastBackup"]["snapshot"].as_str().map(String::from));
    assert_ne!(own, real_snapshot);
    until("it has been retired", || space.of("EtcdSnapshot").get(&own).is_null());
    contains(&demo.warning("EarlierBackups").unwrap(), "never pruned");
    let empty = demo.incarnation();
    space.of("EtcdCluster").delete("demo");
    assert_eq!(archive::files(format!("{folder}/{real}")), real_files);
    assert_eq!(space.of("EtcdSnapshot").get(&real_snapshot)["status"]["phase"], "Complete");

    let restore = json!({"source": {"archive": location}, "optional": true});
    let copy = space.create("copy", json!({"replicas": 1, "bootstrap": {"restore": restore}}));
    let question = copy.refuses_to_restore();
    ["set target.incarnation", &real, &empty].iter().for_each(|words| contains(&question, words));
    copy.change(json!({"bootstrap": {"restore": {"target": {"incarnation": real}}}}));
    assert_eq!(copy.client().get("key").as_deref(), Some("real"));
}
