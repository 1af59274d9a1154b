//! Databases that look after themselves.

use crate::support::*;

fn small() -> Value {
    json!({"options": {"quotaBackendBytes": "16Mi", "autoCompactionRetention": "0"}})
}

fn write_until_full(client: &mut Client, key: impl Fn() -> String) {
    let value = "x".repeat(500_000);
    assert!((0..500).any(|_| client.try_put(&key(), &value).is_err_and(|why| why.contains("database space exceeded"))));
}

#[test]
fn a_database_full_of_old_revisions_takes_writes_again_unaided() {
    let space = Space::new("nospace");
    let demo = space.demo(small());
    let pods = demo.processes();
    let mut client = demo.client();
    client.put("key", "kept");
    write_until_full(&mut client, || "churn".into());
    demo.client().put("after", "the alarm");
    demo.ready();
    assert_eq!((demo.client().get("key").as_deref(), demo.processes()), (Some("kept"), pods));
    ["Compacted", "Defragmented: defragment demo-0", "Disarmed"]
        .iter()
        .for_each(|step| until(step, || space.events().contains(step)));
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

#[test]
fn a_member_with_a_corruption_alarm_is_replaced() {
    let space = Space::new("alarm");
    let demo = space.demo(json!({}));
    demo.client().put("key", "kept");
    let leader = demo.leader();
    demo.client().raise_corruption(u64::from_str_radix(&text(&leader["memberID"]), 16).unwrap());
    until("it is replaced", || !demo.members().contains(&text(&leader["name"])) && demo.holds("Ready"));
    demo.client().put("after", "the alarm");
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
}
