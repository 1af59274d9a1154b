//! Each field of the spec that concerns a Pod reaches it, and restarts it unless it can change in place.

use crate::{merged, parse};
use quorate_core::model::{DataPath, Names, Placement, PodDefaults, PodOrder, Stamp, TemplateHash};
use quorate_manifests::{read, render};
use serde_json::{Value, json};

const CONTAINER: &str = "/spec/containers/0";
const ARGUMENTS: &str = "/spec/containers/0/args";

pub struct Rendered {
    pub template_hash: TemplateHash,
    pub pod: Value,
}

/// For a spec that differs from the plainest one by this merge patch, in a namespace that demands nothing.
pub fn order(change: Value) -> PodOrder {
    let spec = parse(merged(json!({"version": "3.6.17"}), change));
    let wanted = read::wanted(&spec).unwrap();
    let (goal, mut template) = wanted.goal(&wanted.security);
    template.defaults = PodDefaults::new(&template, None, &Default::default());
    PodOrder {
        member: "demo-0".into(),
        owner: None,
        stamp: Stamp {
            cluster: "demo".into(),
            incarnation: "first".into(),
            labels: goal.labels,
            annotations: goal.annotations,
        },
        hash: goal.template,
        template,
        serving: true,
        host: Names::new("shop", "demo").host("demo-0"),
        data: DataPath { claim: "data-demo-0".into(), folder: "data".into() },
        placement: Placement::default(),
    }
}

impl Rendered {
    /// For a spec that differs from the plainest one by this merge patch.
    pub fn with(change: Value) -> Self {
        Self::placed(change, Placement::default())
    }

    fn placed(change: Value, placement: Placement) -> Self {
        let order = PodOrder { placement, ..order(change) };
        let pod = json!(render::pod(&Names::new("shop", "demo"), &order).unwrap());
        Self { template_hash: order.hash, pod }
    }

    fn shows(&self, pointer: &str, words: &str) -> bool {
        self.pod.pointer(pointer).is_some_and(|part| part.to_string().contains(words))
    }
}

/// A field, a value for it, a JSON pointer into the Pod, and words that only that value puts there.
type Case = (&'static str, Value, &'static str, &'static str);

fn restarting_fields() -> Vec<Case> {
    let on_linux = json!({"matchExpressions": [{"key": "kubernetes.io/os", "operator": "In", "values": ["linux"]}]});
    let affinity = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [on_linux]}});
    let spread = json!([{"maxSkew": 2, "topologyKey": "rack", "whenUnsatisfiable": "ScheduleAnyway"}]);
    let jwt = json!({"secretName": "token", "key": "key.pem", "options": "ttl=10m"});
    let plaintext = json!({"managed": {}, "allowPlaintext": true});
    vec![
        ("affinity.nodeAffinity", affinity, "/spec/affinity", "kubernetes.io/os"),
        ("auth.jwt", jwt, ARGUMENTS, "--auth-token=jwt,priv-key=/etc/etcd/jwt/key.pem,ttl=10m"),
        ("extraArgs", json!(["--max-txn-ops=256"]), ARGUMENTS, "--max-txn-ops=256"),
        ("image", json!("registry.example.com/etcd:own"), CONTAINER, r#""image":"registry.example.com/etcd:own""#),
        ("imagePullSecrets", json!([{"name": "login"}]), "/spec/imagePullSecrets", "login"),
        ("nodeSelector", json!({"kubernetes.io/os": "linux"}), "/spec/nodeSelector", "linux"),
        ("options.autoCompactionMode", json!("revision"), ARGUMENTS, "--auto-compaction-mode=revision"),
        ("options.autoCompactionRetention", json!("1000"), ARGUMENTS, "--auto-compaction-retention=1000"),
        ("options.quotaBackendBytes", json!("2G"), ARGUMENTS, "--quota-backend-bytes=2000000000"),
        ("options.snapshotCount", json!(777), ARGUMENTS, "--snapshot-count=777"),
        ("podTemplate.spec.schedulerName", json!("volcano"), "/spec/schedulerName", "volcano"),
        ("priorityClassName", json!("critical"), "/spec/priorityClassName", "critical"),
        ("resources.limits", json!({"memory": "1Gi"}), CONTAINER, r#""limits":{"memory":"1Gi"}"#),
        ("resources.requests", json!({"memory": "32Mi"}), CONTAINER, r#""requests":{"memory":"32Mi"}"#),
        ("securityContext.fsGroup", json!(7), "/spec/securityContext/fsGroup", "7"),
        ("securityContext.runAsGroup", json!(7), "/spec/securityContext/runAsGroup", "7"),
        ("securityContext.runAsUser", json!(7), "/spec/securityContext/runAsUser", "7"),
        ("storage.medium", json!("Memory"), "/spec/volumes/0/emptyDir/medium", "Memory"),
        ("storage.size", json!("2Gi"), ARGUMENTS, "--quota-backend-bytes=872415232"),
        ("tls.client", plaintext, ARGUMENTS, "=https://0.0.0.0:2379,http://0.0.0.0:2379"),
        ("tls.client.managed", json!({}), ARGUMENTS, "--client-cert-auth=true"),
        ("tls.client.serverSecretRef", json!({"name": "server"}), ARGUMENTS, "--cert-file="),
        ("tls.peer.auto", json!({}), ARGUMENTS, "--peer-auto-tls=true"),
        ("tls.peer.managed", json!({}), ARGUMENTS, "--peer-client-cert-auth=true"),
        ("tolerations", json!([{"key": "dedicated", "operator": "Exists"}]), "/spec/tolerations", "dedicated"),
        ("topologySpreadConstraints", spread, "/spec/topologySpreadConstraints", "rack"),
        ("version", json!("3.7.4"), CONTAINER, r#""image":"quay.io/coreos/etcd:v3.7.4""#),
    ]
}

/// Checks that the case reaches the Pod, and says whether it changes the template's hash.
fn restarts((field, value, pointer, words): Case) -> bool {
    let before = Rendered::with(json!({}));
    let after = Rendered::with(field.rsplit('.').fold(value, |value, key| json!({key: value})));
    assert!(!before.shows(pointer, words), "{field}: the default Pod has {words} too");
    assert!(after.shows(pointer, words), "{field}: {words} is not at {pointer} in {}", after.pod);
    after.template_hash != before.template_hash
}

#[test]
fn every_field_of_the_template_reaches_the_pod_and_changes_the_hash() {
    for case in restarting_fields() {
        let field = case.0;
        assert!(restarts(case), "{field}");
    }
}

#[test]
fn additional_metadata_reaches_the_pod_and_leaves_the_hash() {
    let label = ("additionalMetadata.labels", json!({"team": "storage"}), "/metadata/labels/team", "storage");
    let note = ("additionalMetadata.annotations", json!({"note": "hello"}), "/metadata/annotations/note", "hello");
    assert!(!restarts(label));
    assert!(!restarts(note));
}

#[test]
fn a_successor_is_steered_from_crowded_places_and_keeps_the_users_own_affinity() {
    let placement = || Placement {
        leaving: ["demo-7".into()].into(),
        crowded_zones: ["east".into()].into(),
        crowded_nodes: ["east-1".into(), "east-2".into()].into(),
    };
    let preferred = "/spec/affinity/nodeAffinity/preferredDuringSchedulingIgnoredDuringExecution";
    let successor = Rendered::placed(json!({}), placement());
    assert!(successor.shows(preferred, r#""values":["east"]"#));
    assert!(successor.shows(preferred, r#""values":["east-2"]"#));
    assert!(successor.shows("/spec/affinity/podAntiAffinity", "demo-7"));
    assert!(successor.shows("/spec/topologySpreadConstraints", "demo-7"));

    let fast = json!({"weight": 1, "preference": {"matchExpressions": [{"key": "ssd", "operator": "Exists"}]}});
    let own = json!({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [fast]}}});
    let successor = Rendered::placed(own, placement());
    assert!(successor.shows(preferred, "ssd") && successor.shows(preferred, "east"));
}
