//! What an EtcdPolicy's status says, and what becomes of a cluster whose policy cannot load.

use crate::support::*;

/// Waits until the policy's Serving condition has this reason, and gives its status.
#[track_caller]
fn state_is(policy: &str, reason: &str) -> Value {
    found(&format!("the policy {policy} is {reason}"), || {
        let mut object = api::all("EtcdPolicy").get(policy);
        (api::condition(&object, "Serving")["reason"] == reason).then(|| object["status"].take())
    })
}

/// The `module` that `store_module` will give for this name.
fn not_yet_stored(space: &Space, name: &str) -> Value {
    json!({"configMap": {"namespace": space.name, "name": name}})
}

#[test]
fn a_policy_says_that_it_selects_nothing_is_superseded_or_fails() {
    let space = Space::new("catalog");
    let low = space.policy("rollout", "builtin", json!({}));
    assert_eq!(state_is(&low, "NoClusters")["clusters"], 0);

    let demo = space.demo(json!({"replicas": 1}));
    let cluster = format!("{}/demo", space.name);
    assert_eq!(state_is(&low, "Serving")["clusters"], 1);

    let module = space.store_module("hostile", &std::fs::read(compiled("hostile")).unwrap());
    let high =
        space.create_policy("rollout", json!({"module": module, "settings": {"attack": "panic"}, "priority": 1}));
    assert_eq!(state_is(&low, "Superseded")["superseded"], json!([{"by": high, "clusters": 1, "examples": [cluster]}]));

    operator::policy_is(&high, "Loaded");
    demo.edit(json!({"options": {"snapshotCount": 9}}));
    assert_eq!(state_is(&high, "Failing")["failing"]["example"], cluster);
    let table = run(&format!("kubectl get qpolicies {low} {high}"));
    ["STATE", "CLUSTERS", "Superseded", "Failing"].iter().for_each(|word| contains(&table, word));

    api::all("EtcdPolicy").delete(&high);
    state_is(&low, "Serving");
    space.of("EtcdCluster").delete("demo");
    state_is(&low, "NoClusters");
}

#[test]
fn a_required_policy_holds_its_hook_until_it_has_loaded() {
    let space = Space::new("required");
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.processes();
    let policy = space.create_policy("rollout", json!({"module": not_yet_stored(&space, "late"), "required": true}));
    contains(&operator::policy_is(&policy, "FetchFailed"), "It is required");

    demo.edit(json!({"options": {"snapshotCount": 9}}));
    contains(&demo.reaches("Stalled", "PolicyFailed"), "its module is not loaded");
    assert_eq!(state_is(&policy, "Failing")["clusters"], 1);
    assert_eq!(demo.processes(), pods);

    space.store_module("late", &std::fs::read(compiled("rollout")).unwrap());
    demo.ready();
    assert_ne!(demo.processes(), pods);
}

#[test]
fn a_gate_holds_until_it_has_loaded() {
    let space = Space::new("unloaded-gate");
    let settings = json!({"freezeAnnotation": "example.com/freeze"});
    let policy = space.create_policy("gate", json!({"module": not_yet_stored(&space, "late"), "settings": settings}));
    contains(&operator::policy_is(&policy, "FetchFailed"), "It holds changes to its clusters until it loads");
    // No gate is asked about founding a cluster.
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.processes();

    demo.edit(json!({"options": {"snapshotCount": 9}}));
    contains(&demo.reaches("Held", "GateFailed"), "its module is not loaded");
    contains(&text(&demo.serving("gate")["problem"]), "its module is not loaded: read ConfigMap");
    state_is(&policy, "Failing");
    assert_eq!(demo.processes(), pods);

    space.store_module("late", &std::fs::read(compiled("gate")).unwrap());
    until("the member has restarted", || demo.processes() != pods);
    demo.ready();
    state_is(&policy, "Serving");
}

#[test]
fn the_terms_of_a_gate_and_of_another_hook_cannot_be_mixed() {
    for (spec, words) in [
        (json!({"hook": "rollout", "holdsRepairs": true}), "only a gate can hold repairs"),
        (json!({"hook": "gate", "onFailure": "FallBack"}), "a gate that fails always holds"),
        (json!({"hook": "gate", "facts": ["weather"]}), "supported values: \"latency\""),
    ] {
        let object = json!({"spec": merged(json!({"module": {"builtin": {}}}), spec)});
        contains(&api::all("EtcdPolicy").try_create("mixed", object, "&dryRun=All").unwrap_err().message, words);
    }
}
