//! What an operator finds when it starts.

use crate::support::*;
use crate::together::sources::Registry;

#[test]
fn after_a_restart_a_policy_that_is_neither_fetched_nor_cached_holds_its_hook() {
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
    run("kubectl -n quorate delete configmaps -l etcd.quorate.dev/module-cache");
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
fn with_the_registry_down_a_policy_survives_a_new_operator_pod_and_rolls_back() {
    let space = Space::new("cached");
    let registry = Registry::start(5003);
    let demo = space.demo(json!({"replicas": 1}));
    let tagged = |tag: &str| format!("{}/policy:{tag}", registry.host);
    let [first, second] = ["v1", "v2"].map(tagged);
    registry.push("change-freeze", "v1");
    registry.push("rollout", "v2");
    let policy = space.create_policy("rollout", json!({"module": registry.source(&first)}));
    operator::policy_is(&policy, "Loaded");
    let loaded_digest = || api::all("EtcdPolicy").get(&policy)["status"]["digest"].clone();
    let first_digest = loaded_digest();
    let change_to = |reference: &str| {
        api::all("EtcdPolicy").patch(&policy, json!({"spec": {"module": {"oci": {"reference": reference}}}}));
        operator::policy_is(&policy, "Loaded")
    };
    change_to(&second);
    let second_digest = loaded_digest();
    assert_ne!(first_digest, second_digest);

    drop(registry);
    operator::restart();
    // An edit, so that status is known to be from the new operator.
    demo.change(json!({"progressDeadlineSeconds": 601}));
    assert_eq!(demo.serving("rollout"), json!({"hook": "rollout", "name": policy, "digest": second_digest}));

    contains(&change_to(&first), "It came from the operator's cache");
    until("the earlier module serves", || demo.serving("rollout")["digest"] == first_digest);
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
