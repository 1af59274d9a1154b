//! Nothing in the spec is accepted and ignored.

use crate::support::*;
use std::collections::BTreeSet;

/// What a change must lead to.
enum Effect {
    /// The text at this pointer into the member's Pod holds these words.
    Pod(&'static str, &'static str),
    /// The same, for a field that hides the effect of another, and so is set in a later edit.
    Override(&'static str, &'static str),
    /// The same, without a restart.
    InPlace(&'static str, &'static str),
    /// The same, for the snapshot that policies and the guard work from.
    PolicyInput(&'static str, &'static str),
    /// The test of this name covers it.
    TestedBy(&'static str),
}

const ARGUMENTS: &str = "/spec/containers/0/args";

fn cases() -> Vec<(&'static str, Value, Effect)> {
    use Effect::*;
    let argument = |words| Pod(ARGUMENTS, words);
    let on_linux = json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]});
    let affinity =
        json!({"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_linux]}}});
    let spread = json!([{"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "ScheduleAnyway"}]);
    let one_thread = json!({"name": "etcd", "env": [{"name": "GOMAXPROCS", "value": "1"}]});
    let tested_by = |field, test| (field, Value::Null, TestedBy(test));
    vec![
        ("additionalMetadata.annotations", json!({"note": "hello"}), InPlace("/metadata/annotations/note", "hello")),
        ("additionalMetadata.labels", json!({"team": "storage"}), InPlace("/metadata/labels/team", "storage")),
        ("affinity", affinity, Pod("/spec/affinity", "kubernetes.io/os")),
        ("disruptions.perHour", json!(17), PolicyInput("/cluster/disruptionsLeft", "17")),
        ("extraArgs", json!(["--max-txn-ops=256"]), argument("--max-txn-ops=256")),
        ("imagePullSecrets", json!([{"name": "login"}]), Pod("/spec/imagePullSecrets", "login")),
        ("nodeSelector", json!({"kubernetes.io/os": "linux"}), Pod("/spec/nodeSelector", "linux")),
        ("options.autoCompactionRetention", json!("1000"), argument("--auto-compaction-retention=1000")),
        ("options.autoCompactionMode", json!("revision"), argument("--auto-compaction-mode=revision")),
        ("storage.size", json!("2Gi"), argument("--quota-backend-bytes=872415232")),
        ("options.quotaBackendBytes", json!("2G"), Override(ARGUMENTS, "--quota-backend-bytes=2000000000")),
        ("options.snapshotCount", json!(777), argument("--snapshot-count=777")),
        ("podTemplate", json!({"spec": {"containers": [one_thread]}}), Pod("/spec/containers/0/env", "GOMAXPROCS")),
        ("priorityClassName", json!("system-cluster-critical"), Pod("/spec/priorityClassName", "critical")),
        ("resources.limits", json!({"memory": "1Gi"}), Pod("/spec/containers/0/resources/limits", "1Gi")),
        ("resources.requests", json!({"memory": "32Mi"}), Pod("/spec/containers/0/resources/requests", "32Mi")),
        ("tolerations", json!([{"key": "dedicated", "operator": "Exists"}]), Pod("/spec/tolerations", "dedicated")),
        ("topologySpreadConstraints", spread, Pod("/spec/topologySpreadConstraints", "rack")),
        ("version", json!("3.7.4"), Pod("/spec/containers/0/image", "quay.io/coreos/etcd:v3.7.4")),
        ("image", json!("lab.local/etcd:v3.7.4"), Override("/spec/containers/0/image", "lab.local/etcd:v3.7.4")),
        ("replicas", json!(2), PolicyInput("/members/1/name", "demo-1")),
        ("disruptions.roomForSpare", json!(false), PolicyInput("/cluster/roomForSpare", "false")),
        ("securityContext", json!({"runAsUser": 65532, "runAsGroup": 7}), Pod("/spec/securityContext/runAsGroup", "7")),
        tested_by("auth.enabled", "a_password_alone_is_enough_to_grow_rotate_and_turn_off"),
        tested_by("auth.rootCredentialsSecretRef", "a_password_alone_is_enough_to_grow_rotate_and_turn_off"),
        tested_by("auth.passwordKey", "a_bitnami_release_is_adopted_and_its_hooked_pods_are_replaced"),
        tested_by("auth.jwt", "a_bitnami_release_is_adopted_and_its_hooked_pods_are_replaced"),
        tested_by("auth.allowedNamespaces", "users_get_just_their_keys_have_drift_put_back_and_are_revoked"),
        tested_by("intermediateVersions", "a_plan_tells_of_steps_holds_outages_and_refusals_and_changes_nothing"),
        tested_by("requests", "edits_of_security_and_requests_go_as_planned"),
        tested_by("agent", "snapshots_are_taken_one_at_a_time_and_past_a_frozen_member"),
        tested_by("backup", "a_schedule_keeps_so_many_and_touches_no_other_file"),
        tested_by("bootstrap.adopt", "a_plain_stateful_set_is_adopted_in_place"),
        tested_by("bootstrap.restore", "a_snapshot_in_several_parts_restores_once_to_three_members"),
        tested_by("recovery", "a_lost_quorum_is_recovered_only_on_approval_and_only_once"),
        tested_by("tls.client", "a_plaintext_cluster_moves_to_tls_and_keeps_its_quorum"),
        tested_by("tls.peer", "a_plaintext_cluster_moves_to_tls_and_keeps_its_quorum"),
        tested_by("bootstrap.reuseVolumes", "retained_volumes_are_used_again_only_by_a_cluster_that_asks_for_them"),
        tested_by("deletionPolicy", "deletion_takes_the_volumes_when_asked_even_with_etcd_down"),
        tested_by("service", "the_client_service_follows_the_spec_in_place"),
        tested_by("disruptions.budget", "the_budget_and_the_network_policy_follow_the_spec"),
        tested_by("networkPolicy", "the_budget_and_the_network_policy_follow_the_spec"),
        tested_by("paused", "a_paused_cluster_is_left_alone_and_its_status_stays_true"),
        tested_by("placement.rebalance", "a_crowded_cluster_says_so_and_is_rebalanced_when_asked"),
        tested_by("progressDeadlineSeconds", "a_failed_step_halts_the_rollout_and_reverting_recovers_it"),
        tested_by("storage.accessModes", "a_pod_template_is_merged_and_a_bad_one_harms_no_member"),
        tested_by("storage.annotations", "a_pod_template_is_merged_and_a_bad_one_harms_no_member"),
        tested_by("storage.labels", "a_pod_template_is_merged_and_a_bad_one_harms_no_member"),
        tested_by("storage.medium", "a_cluster_in_memory_replaces_the_members_that_it_would_restart"),
        tested_by("storage.storageClassName", "storage_that_cannot_grow_in_place_is_replaced"),
    ]
}

#[test]
fn every_field_of_the_schema_has_a_case() {
    fn leaves(schema: &Value, path: &str, covered: &BTreeSet<&str>) -> Vec<String> {
        match schema["properties"].as_object() {
            _ if covered.contains(path) => Vec::new(),
            Some(fields) => fields
                .iter()
                .flat_map(|(name, field)| leaves(field, format!("{path}.{name}").trim_start_matches('.'), covered))
                .collect(),
            None => vec![path.into()],
        }
    }
    let crd = api::all("CustomResourceDefinition").get("etcdclusters.etcd.quorate.dev");
    let spec = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
    assert_eq!(leaves(spec, "", &cases().iter().map(|(field, ..)| *field).collect()), [""; 0]);
    let tests = run(&format!("{} --list", std::env::current_exe().unwrap().display()));
    for (.., effect) in cases() {
        if let Effect::TestedBy(test) = effect {
            contains(&tests, &format!("::{test}: test"));
        }
    }
}

/// Fields that are set in one edit, and what each must then show.
#[derive(Default)]
struct Batch {
    spec: Value,
    /// The field, a pointer, and the words to find there.
    expected: Vec<(&'static str, &'static str, &'static str)>,
}

impl Batch {
    fn add(&mut self, field: &'static str, value: Value, pointer: &'static str, words: &'static str) {
        let edit = field.rsplit('.').fold(value, |value, key| json!({key: value}));
        json_patch::merge(&mut self.spec, &edit);
        self.expected.push((field, pointer, words));
    }

    #[track_caller]
    fn assert_shown_by(&self, object: &Value) {
        for (field, pointer, words) in &self.expected {
            let shown = object.pointer(pointer).map(Value::to_string).unwrap_or_default();
            assert!(shown.contains(words), "{field}: expected `{words}` at {pointer}, which is `{shown}`");
        }
    }
}

#[test]
fn every_mutable_field_reaches_the_running_cluster() {
    let mut in_place = Batch::default();
    let mut pod = Batch::default();
    let mut overrides = Batch::default();
    let mut snapshot = Batch::default();
    for (field, value, effect) in cases() {
        match effect {
            Effect::InPlace(pointer, words) => in_place.add(field, value, pointer, words),
            Effect::Pod(pointer, words) => pod.add(field, value, pointer, words),
            Effect::Override(pointer, words) => overrides.add(field, value, pointer, words),
            Effect::PolicyInput(pointer, words) => snapshot.add(field, value, pointer, words),
            Effect::TestedBy(_) => {}
        }
    }
    let space = Space::new("fields");
    space.roll_briskly();
    let demo = space.demo(json!({"replicas": 1, "storage": {"storageClassName": "expandable"}}));
    demo.client().put("key", "kept");

    for (batch, restarts) in [(in_place, false), (pod, true), (overrides, true)] {
        let before = demo.processes();
        demo.change(batch.spec.clone());
        batch.assert_shown_by(&space.of("Pod").get("demo-0"));
        assert_eq!(demo.processes() != before, restarts, "{}", batch.spec);
    }

    demo.change(snapshot.spec.clone());
    // A policy that is new to the cluster has its first answer recorded, with what it saw.
    let witness = space.policy("discovery", "builtin", json!({}));
    let record =
        found("the policy is asked", || demo.decisions().into_iter().find(|record| record.policy.name == witness));
    snapshot.assert_shown_by(&json!(record.input));

    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
    demo.change(json!({"additionalMetadata": null}));
    for kind in ["Pod", "Service", "PersistentVolumeClaim", "EtcdMember"] {
        assert!(demo.children(kind).iter().all(|child| child["metadata"]["labels"]["team"].is_null()), "{kind}");
    }
}
