//! What an operator finds when it starts.

use crate::support::*;
use crate::together::sources::Registry;

#[test]
fn after_a_restart_a_policy_that_cannot_be_fetched_holds_its_hook() {
    let space = Space::new("unfetched");
    let registry = Registry::start(5002);
    let demo = space.demo(json!({"replicas": 1}));
    let policy =
        space.create_policy("rollout", json!({"module": registry.source(&registry.push("change-freeze", "v1"))}));
    until("it serves", || demo.serving("rollout")["name"] == policy);
    operator::policy_is(&policy, "Loaded");
    let pods = demo.processes();
    let stopped = operator::stop();
    drop(registry);
    demo.edit(json!({"options": {"snapshotCount": 9}}));
    drop(stopped);
    contains(
        &demo.reaches("Stalled", "PolicyFailed"),
        &format!("{policy} is on hold: failed: its module is not loaded"),
    );
    contains(&operator::policy_is(&policy, "FetchFailed"), "It served before the operator restarted");
    assert_eq!(demo.processes(), pods);
}

#[test]
fn an_object_that_cannot_be_decoded_harms_no_other() {
    let space = Space::new("undecodable");
    let crds = api::all("CustomResourceDefinition");
    let name = "etcdclusters.etcd.quorate.dev";
    let path = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/priorityClassName/type";
    let retype = |kind| crds.patch(name, json!([{"op": "replace", "path": path, "value": kind}]));
    retype("integer");
    let object = json!({"spec": Space::spec(json!({"priorityClassName": 7}))});
    until("the changed schema lets it in", || space.of("EtcdCluster").try_create("odd", object.clone(), "").is_ok());
    retype("string");
    operator::restart();
    space.demo(json!({"replicas": 1}));
    contains(
        &Cluster { space: &space, name: "odd".into() }.reaches("Stalled", "InvalidSpec"),
        "priorityClassName: invalid type",
    );
}

#[test]
fn a_policy_on_the_command_line_replaces_the_built_in_one() {
    let _stopped = operator::stop();
    let flags = ["adoption", "disowning"].map(|hook| format!("--policy {hook}={}", compiled("historic"))).join(" ");
    let _operator = operator::local(&flags);
    let space = Space::new("flag");
    let demo = space.demo(json!({"replicas": 2}));
    demo.edit(json!({"replicas": 1}));
    demo.ready_with(&[1]);
    contains(
        &demo.quorate("explain").exited(0),
        "disowning policy historic.wasm: disown demo-0: the oldest goes first",
    );
}
