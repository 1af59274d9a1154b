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
