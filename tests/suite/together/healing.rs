//! Members whose data is gone or bad.

use crate::support::*;

/// Does something to every file of a member's data, and has etcd start again on the result.
pub fn damage(demo: &Cluster, member: &str, change: &str) {
    run(&format!("find {} -type f -exec {change} {{}} +", demo.disk(member)));
    demo.crash(member);
}

#[test]
fn a_member_with_a_wiped_volume_never_serves_and_is_replaced() {
    let space = Space::new("wiped");
    let demo = space.demo(json!({"tls": {"client": {"managed": {}}, "peer": {"managed": {}}}}));
    let writer = demo.writer();
    damage(&demo, "demo-0", "rm");
    demo.ready_with(&[1, 2, 3]);
    writer.finish();
    demo.answers_as(&[0, 1, 2]);
    // The name follows its Service to a new address.
    let services = space.of("Service");
    let old = services.uid("demo-aliases");
    services.delete("demo-aliases");
    let slices = api::custom("discovery.k8s.io/v1", "EndpointSlice", Some(&space.name));
    until("the alias has a new owner", || {
        let slice = slices.list("endpointslice.kubernetes.io/managed-by=etcd.quorate.dev").pop().unwrap_or_default();
        slice["metadata"]["ownerReferences"][0]["uid"].as_str().is_some_and(|owner| owner != old)
    });
    demo.answers_as(&[0]);
    contains(&demo.answers(), "disowning disown demo-0: it is dead (data-lost)");
}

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
