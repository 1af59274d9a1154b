//! More of the ways in which members and their databases fail.

use crate::support::*;
use crate::together::healing::damage;
use crate::together::maintenance::{small, write_until_full};

#[test]
fn a_member_with_a_corrupt_volume_is_replaced() {
    let space = Space::new("corrupt");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    damage(&demo, "demo-1", "shred --iterations 1 --size 64K");
    until("it is seen to be corrupt", || demo.member("demo-1")["problem"] == "corrupt");
    demo.lose_patience_with("demo-1");
    demo.ready_with(&[0, 2, 3]);
    writer.finish();
    // Not `(corrupt)`: each time that the kubelet starts it again, it is for a moment only unreachable.
    contains(&demo.answers(), "disowning disown demo-1: it is dead");
}

#[test]
fn nobody_is_replaced_during_an_outage_of_the_majority_or_after_recovering() {
    let space = Space::new("outage");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let quota = space.of("ResourceQuota");
    quota.create("no-pods", json!({"spec": {"hard": {"pods": 0}}}));
    until("the quota is in force", || quota.get("no-pods")["status"]["used"]["pods"] == "3");
    ["demo-0", "demo-1"].iter().for_each(|pod| space.of("Pod").delete(pod));
    demo.reaches("Available", "NoQuorum");
    let impatient = space.policy("disowning", "builtin", json!({"unhealthyAfter": "1s"}));
    throughout(12, "all are owned", || demo.status()["replicas"] == 3);
    api::all("EtcdPolicy").delete(&impatient);
    assert_eq!(demo.quorate("status").code, 1);
    quota.delete("no-pods");
    demo.ready_with(&[0, 1, 2]);
    writer.finish();
}

#[test]
fn a_database_full_of_live_data_says_so_and_does_not_loop() {
    let space = Space::new("live-data");
    let demo = space.demo(merged(small(), json!({"replicas": 1})));
    let pods = demo.processes();
    let mut client = demo.client();
    client.put("key", "kept");
    // The alarm can come early, for free pages, and is then rightly cleared. So this goes on writing.
    until("it says so", || {
        write_until_full(&mut client, || format!("live/{}", fastrand::u64(..)));
        demo.status()["waitingFor"].to_string().contains("the database is full of live data")
    });
    contains(&demo.reaches("Ready", "Alarm"), "NOSPACE");
    let steps =
        || demo.decisions().iter().filter(|record| record.outcome == quorate_core::record::Effect::Done).count();
    let before = steps();
    throughout(12, "reads go on", || demo.holds("Available"));
    assert_eq!((steps(), demo.processes()), (before, pods));
    demo.change(json!({"options": {"quotaBackendBytes": "64Mi"}}));
    demo.client().put("after", "the quota was raised");
}
