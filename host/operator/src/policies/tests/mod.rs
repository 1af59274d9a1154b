//! What an EtcdPolicy's author sees: its status, and which policy then serves a cluster.

mod cached;
mod gates;
mod operator;
mod proofs;
mod registry;
mod serving;
mod signed;
#[path = "../../../../../tests/shipping/tools.rs"]
mod tools;
mod trusted;

use super::loader::Loader;
use super::spec::Spec;
use operator::{HOOK, Operator, assert_not_ready};
use quorate_core::model::{Hook, Input};
use quorate_sandbox::{Builtins, Limits, digest};
use serde_json::{Value, from_value, json};

/// What a cluster's status says is wrong with the hook.
fn problem(operator: &Operator) -> Option<String> {
    let status = operator.assign("default", json!({})).status(&[]);
    status.into_iter().find(|serving| serving.hook == HOOK.as_str()).unwrap().problem
}

#[tokio::test]
async fn a_policy_loads_and_serves_with_its_settings() {
    let mut operator = Operator::new();
    let mut module = operator.config_map("module", Builtins::bytes(HOOK));
    let digest = digest(Builtins::bytes(HOOK));
    module["digest"] = json!(digest);
    let settings = json!({"unhealthyAfter": "30m"});

    let status = operator.apply("patient", json!({"module": module, "settings": settings})).await;

    let ready = &status.conditions[0];
    assert_eq!((ready.status.as_str(), ready.reason.as_str(), ready.observed_generation), ("True", "Loaded", Some(1)));
    assert_eq!(status.digest, Some(digest));
    assert_eq!(operator.serving().identity().name, "patient");
    assert_eq!(operator.serving().identity().settings, settings);
    assert!(operator.metrics.encode().unwrap().contains(r#"quorate_policy_ready{policy="patient"} 1"#));
}

#[tokio::test]
async fn a_spec_that_does_not_load_leaves_the_whole_of_the_last_good_one_in_force() {
    let mut operator = Operator::new();
    let good = operator.apply("patient", json!({"settings": {"unhealthyAfter": "30m"}})).await;
    let identity = operator.serving().identity().clone();
    let bad_specs = [
        ("InvalidModule", json!({"module": operator.config_map("text", b"not a module")})),
        ("WrongHook", json!({"module": operator.config_map("rollout", Builtins::bytes(Hook::Rollout))})),
        ("InvalidSettings", json!({"settings": {"unhealthyAfter": "soon"}})),
        ("WrongDigest", json!({"module": {"builtin": {}, "digest": digest(b"another module")}})),
        ("FetchFailed", json!({"module": {"configMap": {"namespace": "system", "name": "missing"}}})),
        ("ModuleTooLarge", json!({"limits": {"moduleSize": "1Ki"}})),
        ("InvalidSpec", json!({"limits": {"memory": "1Gi"}})),
    ];
    for (reason, mut spec) in bad_specs {
        // If any of it took effect, the policy would no longer select the cluster.
        spec["clusterSelector"] = json!({"matchLabels": {"tier": "none"}});
        let status = operator.apply("patient", spec).await;

        assert_not_ready(&status, reason, "The last good module is still serving");
        assert_eq!(status.digest, good.digest);
        assert_eq!(*operator.serving().identity(), identity);
        assert!(operator.metrics.encode().unwrap().contains(r#"quorate_policy_ready{policy="patient"} 0"#));
    }
}

#[tokio::test]
async fn a_policy_that_has_never_loaded_is_not_in_force_and_its_clusters_say_so() {
    let mut operator = Operator::new();
    let module = operator.config_map("text", b"not a module");

    let status = operator.apply("broken", json!({"module": module})).await;

    assert_not_ready(&status, "InvalidModule", "It has never loaded, so it is not in force");
    assert_eq!(operator.serving().identity().name, "builtin");
    assert!(problem(&operator).unwrap().starts_with("broken selects this cluster but has never loaded: this is not"));

    operator.apply("higher", json!({"priority": 1})).await;
    assert_eq!(problem(&operator), None);
}

#[tokio::test]
async fn a_policy_that_served_before_a_restart_fails_until_it_loads_again() {
    let mut operator = Operator::new();
    let module = operator.config_map("module", Builtins::bytes(HOOK));
    operator.apply("freeze", json!({"module": module})).await;
    let failure = |operator: &Operator| {
        operator.serving().decide(&Input::new(quorate_core::model::example::view())).decision.unwrap_err()
    };

    let mut operator = operator.restart("freeze");
    operator.config_map("module", b"not a module");
    operator.sync();
    assert_eq!(failure(&operator), "its module is not loaded: it is still loading");

    let status = operator.next_status("freeze").await;
    assert_not_ready(&status, "InvalidModule", "it counts as failing until it loads");
    assert_eq!(operator.lineup("default", json!({})), ["freeze"]);
    assert!(failure(&operator).starts_with("its module is not loaded: this is not WebAssembly"));

    let status = operator.apply("freeze", json!({})).await;
    assert_eq!(Some(&operator.serving().identity().digest), status.digest.as_ref());
}

#[tokio::test]
async fn a_required_policy_fails_until_it_has_loaded_and_meanwhile_does_not_fall_back() {
    let mut operator = Operator::new();
    let missing = json!({"configMap": {"namespace": "system", "name": "missing"}});

    let status = operator.apply("freeze", json!({"module": missing, "required": true, "onFailure": "FallBack"})).await;

    assert_not_ready(&status, "FetchFailed", "It is required, so for its clusters it counts as failing until it loads");
    assert_eq!(operator.lineup("default", json!({})), ["freeze"]);
    let answer = operator.serving().decide(&Input::new(quorate_core::model::example::view()));
    assert!(answer.decision.unwrap_err().starts_with("its module is not loaded: read ConfigMap system/missing"));

    operator.apply("freeze", json!({"required": true, "onFailure": "FallBack"})).await;
    assert_eq!(operator.lineup("default", json!({})), ["freeze", "builtin"]);
}

#[tokio::test]
async fn latency_is_wanted_only_where_a_policy_that_asks_for_it_selects() {
    let mut operator = Operator::new();
    let slow = json!({"disks": "slow"});
    operator.apply("plain", json!({})).await;
    let asking = json!({"mode": "Shadow", "facts": ["latency"], "clusterSelector": {"matchLabels": slow}});
    operator.apply("trial", asking).await;

    let wants = |labels| operator.catalog.wants_latency(&operator.caches, "default", &from_value(labels).unwrap());
    assert_eq!([wants(slow), wants(json!({}))], [true, false]);
}

#[tokio::test]
async fn a_deleted_policy_does_not_come_back_when_its_load_ends_late() {
    let mut operator = Operator::new();
    operator.apply("gone", json!({})).await;
    let mut late = Loader::new(operator.environment(), &operator.caches.policies.get("", "gone").unwrap());

    operator.delete("gone");
    operator.sync();
    assert!(late.load().await.is_ok());

    assert_eq!(operator.serving().identity().name, "builtin");
    assert!(!operator.metrics.encode().unwrap().contains("gone"));
}

#[tokio::test]
async fn an_earlier_spec_does_not_come_back_when_its_load_ends_late() {
    let mut operator = Operator::new();
    operator.apply("patient", json!({"settings": {"unhealthyAfter": "10m"}})).await;
    let mut late = Loader::new(operator.environment(), &operator.caches.policies.get("", "patient").unwrap());

    operator.apply("patient", json!({"settings": {"unhealthyAfter": "30m"}})).await;
    assert!(late.load().await.is_ok());

    assert_eq!(operator.serving().identity().settings, json!({"unhealthyAfter": "30m"}));
}

#[tokio::test]
async fn a_new_policy_inherits_nothing_from_a_deleted_one_of_the_same_name() {
    let mut operator = Operator::new();
    operator.apply("reused", json!({})).await;
    let mut late = Loader::new(operator.environment(), &operator.caches.policies.get("", "reused").unwrap());

    operator.delete("reused");
    let status = operator.apply("reused", json!({"settings": {"unhealthyAfter": "soon"}})).await;
    assert!(late.load().await.is_ok());

    assert_not_ready(&status, "InvalidSettings", "It has never loaded, so it is not in force");
    assert_eq!(operator.serving().identity().name, "builtin");
}

#[tokio::test]
async fn the_highest_priority_that_selects_a_cluster_serves_it_and_then_the_first_by_name() {
    let mut operator = Operator::new();
    let production = json!({"metadata": {"name": "shop", "labels": {"stage": "production"}}});
    operator.caches.namespaces.insert(from_value(production).unwrap());
    let gold = json!({"tier": "gold"});
    let in_production = json!({"matchLabels": {"stage": "production"}});

    operator.apply("b-all", json!({})).await;
    operator.apply("a-all", json!({})).await;
    operator.apply("gold", json!({"priority": 1, "clusterSelector": {"matchLabels": gold}})).await;
    let both = json!({"priority": 2, "clusterSelector": {"matchLabels": gold}, "namespaceSelector": in_production});
    operator.apply("gold-production", both).await;

    assert_eq!(operator.lineup("default", json!({})), ["a-all"]);
    assert_eq!(operator.lineup("shop", json!({})), ["a-all"]);
    assert_eq!(operator.lineup("default", gold.clone()), ["gold"]);
    assert_eq!(operator.lineup("shop", gold), ["gold-production"]);
}

#[tokio::test]
async fn a_shadow_policy_never_serves_and_falling_back_is_opt_in() {
    let mut operator = Operator::new();
    let status = operator.apply("trial", json!({"mode": "Shadow", "priority": 9})).await;
    assert!(status.shadow.is_some());
    assert_eq!(operator.assign("default", json!({})).shadows.len(), 1);
    assert_eq!(operator.lineup("default", json!({})), ["builtin"]);

    operator.apply("trial", json!({})).await;
    assert_eq!(operator.lineup("default", json!({})), ["trial"]);

    operator.apply("trial", json!({"onFailure": "FallBack"})).await;
    assert_eq!(operator.lineup("default", json!({})), ["trial", "builtin"]);
}

#[tokio::test]
async fn a_module_runs_within_the_limits_of_its_spec() {
    let mut operator = Operator::new();
    let status = operator.apply("starved", json!({"limits": {"fuel": 1}})).await;
    assert_not_ready(&status, "InvalidSettings", "It has never loaded, so it is not in force");
    assert!(status.conditions[0].message.contains("fuel"), "{}", status.conditions[0].message);
}

#[test]
fn limits_have_defaults_and_ceilings() {
    let parse = |limits: Value| {
        let spec = json!({"hook": "rollout", "module": {"builtin": {}}, "limits": limits});
        let limits = Spec::parse(&from_value(json!({"metadata": {}, "spec": spec})).unwrap())?.limits;
        Ok::<_, String>((limits.fuel, limits.memory, limits.module_bytes))
    };
    let most = Limits::MOST;
    assert_eq!(parse(json!({})), Ok((50_000_000, 64 << 20, 32 << 20)));
    assert_eq!(parse(json!({"fuel": 7, "memory": "1Mi", "moduleSize": "2Ki"})), Ok((7, 1 << 20, 2 << 10)));
    assert_eq!(
        parse(json!({"fuel": i64::MAX, "memory": "256Mi", "moduleSize": "64Mi"})),
        Ok((most.fuel, most.memory, most.module_bytes))
    );
    assert_eq!(parse(json!({"memory": "257Mi"})), Err("limits.memory must be a size of at most 256Mi".into()));
    assert_eq!(parse(json!({"moduleSize": "65Mi"})), Err("limits.moduleSize must be a size of at most 64Mi".into()));
}
