//! A member's Pod.

use super::{PEERS_SUFFIX, STATE_KEY, Security, Stamp, flags};
use k8s_openapi::api::core::v1::{Affinity, LocalObjectReference, Toleration, TopologySpreadConstraint};
use quorate_api::cluster::{EtcdClusterSpec, Resources, User};
use quorate_api::{Quantity, keys};
use quorate_core::Pairs;
use quorate_core::ledger::{DataPath, Storage};
use quorate_core::names::{CLIENT_PORT, Names, PEER_PORT, service_of};
use quorate_core::step::PodOrder;
use quorate_core::version::Version;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

pub const CONTAINER: &str = "etcd";
pub const METRICS_PORT: u16 = 2381;
pub const MOUNT: &str = "/var/lib/etcd";
const USER: i64 = 65532;

/// What the user asked of each Pod, in one spelling and with no default filled in.
///
/// It is stored in the ledger, and its hash decides what restarts. So a new field must be left out when it is unset.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodTemplate {
    #[serde(skip_serializing_if = "Option::is_none")]
    image: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    image_pull_secrets: Vec<LocalObjectReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    resources: Option<Resources>,
    /// Those of `options` and `extraArgs`, by name.
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    flags: Pairs,
    /// The volume's size, where the quota follows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    volume_bytes: Option<u64>,
    /// The size of the memory that stands in for a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    memory_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) affinity: Option<Affinity>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    topology_spread_constraints: Vec<TopologySpreadConstraint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tolerations: Vec<Toleration>,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    node_selector: Pairs,
    #[serde(skip_serializing_if = "Option::is_none")]
    priority_class_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<User>,
    #[serde(skip_serializing_if = "Security::is_plain")]
    security: Security,
}

impl PodTemplate {
    pub fn new(spec: &EtcdClusterSpec, storage: &Storage, security: Security) -> Result<Self, String> {
        let canonical = |amounts: &BTreeMap<String, Quantity>| {
            let amounts = amounts.iter().map(|(name, it)| Ok((name.clone(), Quantity::from_millis(it.millis()?))));
            amounts.collect::<Result<_, String>>().map_err(|why| format!("resources: {why}"))
        };
        let resources =
            |it: &Resources| Ok(Resources { requests: canonical(&it.requests)?, limits: canonical(&it.limits)? });
        Ok(Self {
            image: spec.image.clone(),
            image_pull_secrets: spec.image_pull_secrets.clone(),
            resources: spec.resources.as_ref().map(resources).transpose().map_err(|why: String| why)?,
            flags: flags::asked_for(spec)?,
            volume_bytes: spec.options.quota_backend_bytes.is_none().then_some(storage.bytes),
            memory_bytes: storage.memory.then_some(storage.bytes),
            affinity: spec.affinity.clone(),
            topology_spread_constraints: spec.topology_spread_constraints.clone(),
            tolerations: spec.tolerations.clone(),
            node_selector: spec.node_selector.clone(),
            priority_class_name: spec.priority_class_name.clone(),
            user: spec.security_context.clone(),
            security,
        })
    }

    /// etcd reads a quota of 0 as its default of 2 GiB.
    pub fn quota(&self) -> u64 {
        let asked = self.flags.get(flags::QUOTA).and_then(|bytes| bytes.parse().ok());
        asked.or(self.volume_bytes.map(flags::quota_for)).filter(|bytes| *bytes > 0).unwrap_or(2 << 30)
    }

    pub(super) fn image(&self, version: Version) -> String {
        self.image.clone().unwrap_or_else(|| format!("quay.io/coreos/etcd:v{version}"))
    }

    pub(super) fn resources(&self) -> Value {
        self.resources.as_ref().map_or_else(|| json!({"requests": {"cpu": "100m", "memory": "128Mi"}}), |it| json!(it))
    }

    /// Sets where a Pod may run, and as whom.
    pub(super) fn place(&self, spec: &mut Value) {
        let user = self.user.clone().unwrap_or(User {
            run_as_user: Some(USER),
            run_as_group: Some(USER),
            fs_group: Some(USER),
        });
        json_patch::merge(spec, &json!({"securityContext": user}));
        json_patch::merge(
            spec,
            &json!({
                "automountServiceAccountToken": false,
                // A Service named etcd would otherwise inject ETCD_* variables, which etcd reads as flags.
                "enableServiceLinks": false,
                "securityContext": {
                    "runAsNonRoot": user.run_as_user.is_some_and(|id| id != 0),
                    "fsGroupChangePolicy": "OnRootMismatch",
                    "seccompProfile": {"type": "RuntimeDefault"},
                },
                "tolerations": self.tolerations,
                "nodeSelector": self.node_selector,
                "priorityClassName": self.priority_class_name,
                "imagePullSecrets": self.image_pull_secrets,
            }),
        );
    }
}

pub(super) fn data_dir(data: &DataPath) -> String {
    format!("{MOUNT}/{}", data.folder).trim_end_matches('/').into()
}

pub(super) fn container_security() -> Value {
    json!({"allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true, "capabilities": {"drop": ["ALL"]}})
}

/// Fails only if the ledger's template has been tampered with.
pub fn pod(names: &Names, order: &PodOrder) -> serde_json::Result<Value> {
    let (member, template) = (&order.member, PodTemplate::deserialize(&order.template.pod)?);
    let stamp =
        Stamp { names, incarnation: &order.incarnation, labels: &order.labels, annotations: &order.annotations };
    let mut metadata = stamp.metadata(member, Some(member), order.owner.as_ref());
    metadata["annotations"][keys::REVISION] = json!(order.revision);
    if !template.security.is_plain() {
        metadata["annotations"][keys::SECURITY] = json!(template.security).to_string().into();
    }
    if order.serving {
        metadata["labels"][keys::ROLE] = keys::VOTER.into();
    }
    let siblings = json!({"matchLabels": stamp.selector()});
    let other_nodes = json!({"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [
        {"weight": 100, "podAffinityTerm": {"topologyKey": "kubernetes.io/hostname", "labelSelector": siblings}},
    ]}});
    let other_zones = json!([
        {"maxSkew": 1, "topologyKey": crate::cache::ZONE, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": siblings},
    ]);
    let spread = &template.topology_spread_constraints;
    let volume = match template.memory_bytes {
        Some(bytes) => {
            json!({"name": "data", "emptyDir": {"medium": "Memory", "sizeLimit": Quantity::from_units(bytes)}})
        }
        None => json!({"name": "data", "persistentVolumeClaim": {"claimName": order.data.claim}}),
    };
    let (mut volumes, mut mounts) = template.security.volumes(names, order);
    volumes.insert(0, volume);
    mounts.insert(0, json!({"name": "data", "mountPath": MOUNT}));
    let mut spec = json!({
        "hostname": member,
        "subdomain": service_of(&order.host),
        "containers": [container(names, order, &template, mounts)],
        "volumes": volumes,
        "affinity": template.affinity.as_ref().map_or(other_nodes, |affinity| json!(affinity)),
        "topologySpreadConstraints": if spread.is_empty() { other_zones } else { json!(spread) },
    });
    template.place(&mut spec);
    Ok(json!({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}))
}

fn container(names: &Names, order: &PodOrder, template: &PodTemplate, mounts: Vec<Value>) -> Value {
    let (member, version) = (&order.member, order.template.version);
    let identity = [
        format!("--name={member}"),
        format!("--data-dir={}", data_dir(&order.data)),
        format!("--initial-cluster-token={}", order.incarnation),
        format!("--listen-metrics-urls=http://0.0.0.0:{METRICS_PORT}"),
    ];
    // Arguments are fixed for a Pod's life. These must change while it lives, and are read again at each start.
    let from_config = |name: &str, key: &str| json!({"name": name, "valueFrom": {"configMapKeyRef": {"name": names.config_map(), "key": key}}});
    let probe = |path: &str, period: u32, failures: u32| {
        let get = json!({"path": path, "port": METRICS_PORT});
        json!({"httpGet": get, "periodSeconds": period, "failureThreshold": failures, "timeoutSeconds": 3})
    };
    let port = |name: &str, port: u16| json!({"name": name, "containerPort": port});
    let arguments = identity.into_iter().chain(template.security.arguments(order));
    let arguments: Value = arguments.chain(flags::render(&template.flags, template.volume_bytes, version)).collect();
    json!({
        "name": CONTAINER,
        "image": template.image(version),
        "command": ["/usr/local/bin/etcd"],
        "args": arguments,
        "env": [from_config(STATE_KEY, STATE_KEY), from_config("ETCD_INITIAL_CLUSTER", &format!("{member}{PEERS_SUFFIX}"))],
        "ports": [port("client", CLIENT_PORT), port("peer", PEER_PORT), port("metrics", METRICS_PORT)],
        "resources": template.resources(),
        "volumeMounts": mounts,
        // Liveness ignores quorum and alarms, which no restart can cure, and sits out a long defragmentation.
        "startupProbe": probe("/livez", 1, 1800),
        "livenessProbe": probe("/livez", 10, 12),
        "readinessProbe": probe("/readyz", 1, 4),
        // Lets the client Service drop the member before it stops answering.
        "lifecycle": {"preStop": {"sleep": {"seconds": 2}}},
        // The end of the log is how the operator tells a blank or corrupt volume from any other crash.
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "securityContext": container_security(),
    })
}
