//! Databases that look after themselves.

use crate::support::*;

pub fn small() -> Value {
    json!({"options": {"quotaBackendBytes": "16Mi", "autoCompactionRetention": "0"}})
}

pub fn write_until_full(client: &mut Client, key: impl Fn() -> String) {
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
