//! Volumes that fill, or might.

use crate::support::*;
use std::ops::Range;

pub const MEGABYTE: usize = 1_000_000;

/// Rewrites one key with a megabyte for each number, and compacts so that only the log grows.
fn rewrite(demo: &Cluster, numbers: Range<u32>) {
    let value = "x".repeat(MEGABYTE);
    let mut client = demo.client();
    for number in numbers {
        client.put("large", &value);
        if number % 20 == 19 {
            demo.etcdctl(&format!("compact --physical {number}")).exited(0);
        }
    }
}

fn log_files(disk: &str) -> usize {
    run(&format!("find {disk} -name *.wal")).lines().count()
}

/// Gives what status says once the members have died of it.
pub fn fill_every_volume(demo: &Cluster) -> String {
    for member in demo.members() {
        let filled = try_run(&format!("dd if=/dev/zero of={}/ballast bs=1M count=384", demo.disk(&member)));
        contains(&filled.err, "No space left on device");
    }
    // The log is allocated ahead, so etcd notices only when its database grows.
    let value = "x".repeat(MEGABYTE);
    until("writes fail", || demo.client().try_put("large", &value).is_err());
    demo.reaches("Stalled", "DiskFull")
}

#[test]
fn a_small_volume_takes_more_writes_than_its_log_could_hold() {
    let space = Space::new("log");
    let demo = space.demo(json!({"replicas": 1, "storage": {"size": "384Mi"}}));
    let processes = demo.processes();
    let disk = demo.disk("demo-0");
    rewrite(&demo, 0..200);
    until("etcd has deleted the start of its log", || log_files(&disk) <= 2);
    rewrite(&demo, 200..340);
    assert_eq!(demo.processes(), processes);
}

#[test]
fn members_whose_volumes_are_full_come_back_when_they_grow() {
    let space = Space::new("full");
    let demo = space.demo(json!({"storage": {"size": "384Mi", "storageClassName": "expandable"}}));
    let members = demo.members();
    demo.client().put("key", "kept");
    let message = fill_every_volume(&demo);
    assert!(!message.contains("approval"), "{message}");

    demo.change(json!({"storage": {"size": "1Gi"}}));
    assert_eq!((demo.members(), demo.client().get("key").as_deref()), (members, Some("kept")));
}

#[test]
fn a_quota_that_the_volume_cannot_hold_is_warned_of() {
    let space = Space::new("overbooked");
    let spec = json!({"replicas": 1, "storage": {"size": "1Gi"}, "options": {"quotaBackendBytes": "8Gi"}});
    let demo = space.create("demo", spec);
    until("status warns of it", || {
        items(&demo.status()["warnings"]).iter().any(|warning| warning["reason"] == "QuotaExceedsVolume")
    });
}
