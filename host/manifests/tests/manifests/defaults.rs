//! What the operator chooses for Pods: Go's limits, their probes, and who they run as in a namespace that has rules about that.

use crate::agents::{self, rehearse, save};
use crate::fields::{Rendered, order};
use crate::parse;
use quorate_core::Pairs;
use quorate_core::model::{AgentOrder, AssignedUser, Metadata, Names, PodDefaults, Spec};
use quorate_manifests::{read, render};
use serde_json::{Value, json};

/// Those of a container's variables that are Go's.
fn go_variables(container: &Value) -> Value {
    let mut variables = container["env"].as_array().cloned().unwrap_or_default();
    variables.retain(|variable| variable["name"].as_str().unwrap().starts_with("GO"));
    variables.iter().map(|variable| format!("{}={}", variable["name"], variable["value"]).replace('"', "")).collect()
}

#[test]
fn gos_limits_follow_the_containers() {
    let limits = |limits: Value| json!({"resources": {"limits": limits}});
    let in_memory =
        json!({"storage": {"medium": "Memory", "size": "384Mi"}, "resources": {"limits": {"memory": "1Gi"}}});
    let small_database = json!({"options": {"quotaBackendBytes": "1Gi"}, "resources": {"limits": {"memory": "8Gi"}}});
    let in_template = json!({"name": "etcd", "resources": {"limits": {"cpu": 2.5}}});
    for (spec, expected) in [
        (json!({}), json!([])),
        (json!({"resources": {"requests": {"cpu": 2, "memory": "1Gi"}}}), json!([])),
        (limits(json!({"cpu": "200m"})), json!(["GOMAXPROCS=1"])),
        (limits(json!({"cpu": 2, "memory": "1Gi"})), json!(["GOMAXPROCS=2", "GOMEMLIMIT=768MiB"])),
        (limits(json!({"memory": "10Gi"})), json!(["GOMEMLIMIT=9216MiB"])),
        (limits(json!({"cpu": 0, "memory": 0})), json!([])),
        (small_database, json!(["GOMEMLIMIT=7168MiB"])),
        (in_memory, json!(["GOMEMLIMIT=640MiB"])),
        (json!({"podTemplate": {"spec": {"containers": [in_template]}}}), json!(["GOMAXPROCS=3"])),
    ] {
        assert_eq!(go_variables(&Rendered::with(spec.clone()).pod["spec"]["containers"][0]), expected, "{spec}");
    }
    let rehearsal = agents::pod(limits(json!({"memory": "1Gi"})), &rehearse()).unwrap();
    assert_eq!(go_variables(&rehearsal["spec"]["initContainers"][1]), json!(["GOMEMLIMIT=768MiB"]));
}

#[test]
fn etcd_has_half_an_hour_to_load_whatever_the_probes_timings() {
    let patience = |etcd: Value| {
        let spec = json!({"podTemplate": {"spec": {"containers": [crate::merged(json!({"name": "etcd"}), etcd)]}}});
        let etcd = &Rendered::with(spec).pod["spec"]["containers"][0];
        json!([etcd["startupProbe"]["failureThreshold"], etcd["livenessProbe"]["initialDelaySeconds"]])
    };
    assert_eq!(patience(json!({})), json!([null, 1800]));
    assert_eq!(patience(json!({"startupProbe": {"periodSeconds": 1}})), json!([1800, null]));
    assert_eq!(patience(json!({"livenessProbe": {"initialDelaySeconds": 5}})), json!([1800, 5]));
}

/// The securityContext of a member's Pod, which must be that of the agent's too.
fn security(spec: Value, annotations: Value, level: &str) -> Value {
    let names = Names::new("shop", "demo");
    let labels = Pairs::from([("pod-security.kubernetes.io/enforce".into(), level.into())]);
    let mut order = order(spec);
    order.template.defaults = PodDefaults::new(&order.template, read::assigned_user(&parse(annotations)), &labels);
    assert_eq!(order.template.hash(), order.hash);
    let mut of_member = json!(render::pod(&names, &order).unwrap())["spec"]["securityContext"].take();
    let spec = Spec::unreadable(String::new());
    let agent = AgentOrder::new("pod".into(), Metadata::default(), "quorate".into(), order.template, &spec);
    for task in [save(), rehearse()] {
        assert_eq!(json!(render::agent_pod(&names, &agent, &task).unwrap())["spec"]["securityContext"], of_member);
    }
    json_patch::merge(&mut of_member, &json!({"seccompProfile": null, "fsGroupChangePolicy": null}));
    of_member
}

#[test]
fn pods_run_as_their_namespace_allows() {
    let range = || json!({"openshift.io/sa.scc.uid-range": "1000650000/10000"});
    let all = |id: u32| json!({"runAsUser": id, "runAsGroup": id, "fsGroup": id, "runAsNonRoot": true});
    let user = |context: Value| json!({"securityContext": context});
    assert_eq!(security(json!({}), json!({}), "restricted"), all(65532));
    assert_eq!(security(json!({}), range(), "restricted"), all(1_000_650_000));
    assert_eq!(security(user(json!({})), range(), "restricted"), json!({"runAsNonRoot": true}));
    assert_eq!(security(user(json!({})), range(), "privileged"), json!({}));
    assert_eq!(
        security(user(json!({"runAsUser": 7})), range(), "restricted"),
        json!({"runAsUser": 7, "runAsNonRoot": true})
    );
    assert_eq!(
        security(user(json!({"runAsUser": 0})), range(), "baseline"),
        json!({"runAsUser": 0, "runAsNonRoot": false})
    );
}

#[test]
fn a_range_is_read_as_openshift_writes_it() {
    let read = |users: &str, groups: &str| {
        let annotations =
            json!({"openshift.io/sa.scc.uid-range": users, "openshift.io/sa.scc.supplemental-groups": groups});
        read::assigned_user(&parse(annotations))
    };
    assert_eq!(read("5000/100", "7000/10,9000/10"), Some(AssignedUser { user: 5000, fs_group: 7000 }));
    assert_eq!(read("5000-5999", ""), Some(AssignedUser { user: 5000, fs_group: 5000 }));
    for unusable in ["", "many", "0/100", "-5/10", "4000000000/10"] {
        assert_eq!(read(unusable, "7000/10"), None, "{unusable}");
    }
}

#[test]
fn a_namespaces_refusal_is_followed_by_what_to_set() {
    for (refusal, advice) in [
        ("unable to validate against any security context constraint: [runAsUser: Invalid value]", "or to {} if it"),
        ("violates PodSecurity \"restricted:latest\": runAsNonRoot != true", "runAsNonRoot to true"),
        ("failed quota: q: must specify limits.cpu for: etcd", "Set them in spec.resources"),
    ] {
        let advised = read::with_advice(refusal.into());
        assert!(advised.starts_with(refusal) && advised.contains(advice), "{advised}");
    }
    assert_eq!(read::with_advice("no such class".into()), "no such class");
}
