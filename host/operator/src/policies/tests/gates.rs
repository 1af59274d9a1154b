//! Which gates a cluster has, above all while one of them cannot load.

use super::operator::{Operator, assert_not_ready, question};
use crate::fake_api::FakeApi;
use crate::policies::Override;
use quorate_core::Pairs;
use quorate_core::model::Hook;
use serde_json::{Value, from_value, json};
use std::sync::Arc;

/// A gate that allows a cluster with no annotations, with these changes.
fn gate(changes: Value) -> Value {
    let mut spec = json!({"hook": "gate", "settings": {"freezeAnnotation": "example.com/freeze"}});
    json_patch::merge(&mut spec, &changes);
    spec
}

fn missing_module() -> Value {
    json!({"configMap": {"namespace": "system", "name": "missing"}})
}

/// As `NAME: ANSWER`.
fn answers(operator: &Operator, labels: Value) -> Vec<String> {
    let mut answers = Vec::new();
    for asked in operator.ask_gates(labels) {
        let answer = asked.answer.decision.map_or_else(|why| why, |decision| decision.action.to_string());
        answers.push(format!("{}: {answer}", asked.policy.name));
    }
    answers
}

const MISSING: &str = "its module is not loaded: read ConfigMap system/missing: Not Found";

#[tokio::test]
async fn every_enforcing_gate_applies_in_order_of_name_and_is_in_the_clusters_status() {
    let bytes = include_bytes!("../../../../../policies/compiled/freeze.wasm").into();
    let from_flag = Override { hook: Hook::Gate, name: "b.wasm".into(), bytes };
    let mut operator = Operator::on(FakeApi::default(), Arc::default(), None, &[from_flag]);
    operator.apply("c", gate(json!({"priority": 9, "holdsRepairs": true}))).await;
    operator.apply("a", gate(json!({}))).await;
    operator.apply("trial", gate(json!({"mode": "Shadow"}))).await;
    operator.apply("elsewhere", gate(json!({"clusterSelector": {"matchLabels": {"tier": "gold"}}}))).await;

    assert_eq!(answers(&operator, json!({})), ["a: allow", "b.wasm: allow", "c: allow"]);
    let assignment = operator.assign("default", json!({}));
    assert_eq!(Vec::from_iter(assignment.planner.gates.iter().map(|gate| gate.holds_repairs)), [false, false, true]);
    assert_eq!(assignment.shadow_gates.len(), 1);
    let listed = assignment.status(&[]).into_iter().filter(|serving| serving.hook == "gate");
    assert_eq!(Vec::from_iter(listed.map(|serving| serving.name)), ["a", "b.wasm", "c"]);
}

#[tokio::test]
async fn a_gate_holds_from_the_moment_that_it_is_cached_until_it_loads_or_is_deleted() {
    let mut operator = Operator::new();
    operator.store("freeze", gate(json!({"module": missing_module()})));
    assert_eq!(answers(&operator, json!({})), ["freeze: its module is not loaded: it is still loading"]);

    let status = operator.next_status("freeze").await;
    assert_not_ready(&status, "FetchFailed", "It holds changes to its clusters until it loads");
    assert_eq!(answers(&operator, json!({})), [format!("freeze: {MISSING}")]);
    assert_eq!(operator.assign("default", json!({})).status(&[]).pop().unwrap().problem.unwrap(), MISSING);

    operator.apply("freeze", gate(json!({}))).await;
    assert_eq!(answers(&operator, json!({})), ["freeze: allow"]);

    operator.delete("freeze");
    assert_eq!(answers(&operator, json!({})), [""; 0]);
}

#[tokio::test]
async fn a_gate_with_an_invalid_spec_holds_just_its_own_clusters() {
    let mut operator = Operator::new();
    let gold = json!({"tier": "gold"});
    let spec = gate(json!({"limits": {"memory": "1Gi"}, "clusterSelector": {"matchLabels": gold}}));

    assert_not_ready(&operator.apply("freeze", spec).await, "InvalidSpec", "until it loads");

    assert!(answers(&operator, gold)[0].contains("limits.memory must be"));
    assert_eq!(answers(&operator, json!({})), [""; 0]);
}

#[tokio::test]
async fn an_unreadable_selector_widens_a_gate_but_never_to_repairs_or_for_another_hook() {
    let mut operator = Operator::new();
    let gold = json!({"tier": "gold"});
    let selector = json!({"matchLabels": gold, "matchExpressions": [{"key": "team", "operator": "is"}]});

    let status = operator.apply("freeze", gate(json!({"clusterSelector": selector, "holdsRepairs": true}))).await;
    assert_not_ready(&status, "InvalidSpec", "it holds changes to every cluster that the rest of them select");
    assert!(answers(&operator, gold.clone())[0].contains("clusterSelector"));
    assert!(!operator.assign("default", gold.clone()).planner.gates[0].holds_repairs);
    assert_eq!(answers(&operator, json!({})), [""; 0]);

    let status = operator.apply("chooser", json!({"clusterSelector": selector, "required": true})).await;
    assert_not_ready(&status, "InvalidSpec", "so it is not in force");
    assert_eq!(operator.lineup("default", gold), ["builtin"]);
}

#[tokio::test]
async fn an_edit_that_does_not_load_holds_the_clusters_that_the_last_good_spec_did_not_enforce() {
    let mut operator = Operator::new();
    let gold = json!({"tier": "gold"});
    operator.apply("freeze", gate(json!({"clusterSelector": {"matchLabels": gold}}))).await;

    let status = operator.apply("freeze", gate(json!({"module": missing_module()}))).await;

    assert_not_ready(&status, "FetchFailed", "for any cluster that only the new spec selects");
    assert_eq!(answers(&operator, gold.clone()), ["freeze: allow"]);
    assert_eq!(answers(&operator, json!({})), [format!("freeze: {MISSING}")]);

    operator.apply("freeze", gate(json!({"mode": "Shadow"}))).await;
    operator.apply("freeze", gate(json!({"module": missing_module()}))).await;
    assert_eq!(answers(&operator, gold), [format!("freeze: {MISSING}")]);
}

#[tokio::test]
async fn no_policies_are_assigned_by_the_labels_of_a_namespace_that_is_not_cached() {
    let operator = Operator::new();
    let can_assign = || operator.catalog.can_assign(&operator.caches, "shop", &Pairs::new());
    operator.store("everywhere", gate(json!({})));
    assert!(can_assign());

    operator.store("production", gate(json!({"namespaceSelector": {"matchLabels": {"stage": "production"}}})));
    assert!(!can_assign());

    operator.caches.namespaces.insert(from_value(json!({"metadata": {"name": "shop"}})).unwrap());
    assert!(can_assign());
}

#[tokio::test]
async fn every_gate_fails_while_the_platforms_facts_cannot_be_used() {
    let mut operator = Operator::new();
    operator.apply("freeze", gate(json!({}))).await;
    let mut assignment = operator.assign("default", json!({}));

    assignment.fail_gates("the ConfigMap is too large");

    let asked = assignment.planner.gates[0].ask(&question()).unwrap();
    assert_eq!(asked.answer.decision.unwrap_err(), "the ConfigMap is too large");
    assert_eq!(assignment.status(&[]).pop().unwrap().problem.unwrap(), "the ConfigMap is too large");
}
