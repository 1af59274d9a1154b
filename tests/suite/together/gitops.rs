//! The health checks for Argo CD and Flux, on statuses that take no Pod. `soak/gitops.rs` has the rest.

use crate::support::gitops::Health;
use crate::support::*;

#[test]
fn health_checks_tell_waiting_from_trouble() {
    let space = Space::new("health");
    let health = Health::new(&space);
    let clusters = space.of("EtcdCluster");
    let demo = Cluster { space: &space, name: "demo".into() };

    let unseen = clusters.create("demo", json!({"spec": Space::spec(json!({"paused": true}))}));
    health.is(&unseen, "Progressing", "InProgress");
    demo.reaches("Stalled", "Paused");
    health.is(&demo.object(), "Suspended", "InProgress");

    demo.change(json!({"paused": false, "replicas": 0}));
    health.is(&demo.object(), "Healthy", "Current");

    let stale = clusters.patch("demo", json!({"spec": {"extraArgs": ["--enable-v2"]}}));
    health.is(&stale, "Progressing", "InProgress");
    contains(&demo.reaches("Stalled", "InvalidSpec"), "no longer has --enable-v2");
    health.is(&demo.object(), "Degraded", "Failed");

    let policies = api::all("EtcdPolicy");
    let gate = space.policy("gate", "builtin", json!({"freezeAnnotation": "example.com/freeze"}));
    health.is(&policies.get(&gate), "Healthy", "Current");
    let stale = policies.patch(&gate, json!({"spec": {"settings": {"noSuchSetting": true}}}));
    health.is(&stale, "Progressing", "InProgress");
    operator::policy_is(&gate, "InvalidSettings");
    health.is(&policies.get(&gate), "Degraded", "Failed");
}
