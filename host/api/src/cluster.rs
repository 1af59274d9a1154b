//! The spec of an EtcdCluster.

use crate::Quantity;
use crate::backup::{Agent, Backup, Recovery, Restore};
use crate::budget::Budget;
use crate::cluster_status::EtcdClusterStatus;
use crate::metadata::{MOST_KEYS, keys_are_not_reserved};
use crate::network::{ClientService, NetworkPolicy};
use crate::pod_template::PodTemplate;
use crate::requests::Requests;
use crate::security::{Auth, Tls};
use k8s_openapi::api::core::v1::{Affinity, LocalObjectReference, Toleration, TopologySpreadConstraint};
use kube::core::Rule;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The flags that identify a member, keep it safe, or have a field of their own.
const RESERVED_FLAGS: &str = "name|data-dir|wal-dir|config-file|force-new-cluster[a-z-]*|strict-reconfig-check|\
    initial-(cluster|advertise)[a-z-]*|advertise-client-urls|listen-[a-z-]*|discovery[a-z-]*|\
    (peer-)?(auto-tls|cert-file|key-file|trusted-ca-file|client-cert-auth)|peer-cert-allowed-[a-z]*|\
    quota-backend-bytes|auto-compaction-[a-z]*|snapshot-count";

/// A size may grow, or go back as far as the volumes really have. One that is no amount is refused by another rule.
const SIZE_KEEPS_THE_DATA: &str = "!isQuantity(string(self.spec.storage.size)) || \
    quantity(string(self.spec.storage.size)).compareTo(quantity(string(oldSelf.spec.storage.size))) >= 0 || \
    has(oldSelf.status) && has(oldSelf.status.volumeSize) && \
    quantity(string(self.spec.storage.size)).compareTo(quantity(string(oldSelf.status.volumeSize))) >= 0";

/// Refuses an edit only when the old spec and members that serve agree on the version that it leaves, so a wrong version
/// that is stored can always be put right. The operator judges every other edit, and a recovery's.
fn does_not_skip(from: &str, to: &str) -> Rule {
    let is_of = |version: &str, minor: &str| format!("{version}.matches('^v?{}[.]')", minor.replace('.', "[.]"));
    let skips = [
        is_of("oldSelf.spec.version", from),
        is_of("self.spec.version", to),
        "!has(self.spec.intermediateVersions) && !has(self.spec.recovery) && has(oldSelf.status)".into(),
        "has(oldSelf.status.readyMembers) && oldSelf.status.readyMembers > 0".into(),
        format!("has(oldSelf.status.version) && oldSelf.status.version.startsWith('{from}.')"),
    ];
    Rule::new(format!("!({})", skips.join(" && "))).field_path(".spec.version")
}

fn is_supported_version() -> Rule {
    Rule::new(r"self.matches('^v?3[.](5[.](1[1-9]|[2-9][0-9])|[67][.](0|[1-9][0-9]?))$')")
        .message("must be a full etcd version from 3.5.11 to 3.7, such as 3.6.17")
}

/// What the cluster should be. Every field can be changed while it runs, unless it says otherwise.
#[derive(CustomResource, KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdCluster",
    shortname = "etcd",
    shortname = "qcluster",
    shortname = "qclusters",
    category = "quorate",
    namespaced,
    doc = "An etcd cluster that Quorate runs.",
    status = "EtcdClusterStatus",
    scale(spec_replicas_path = ".spec.replicas", status_replicas_path = ".status.replicas", label_selector_path = ".status.selector"),
    printcolumn(name = "Version", type_ = "string", json_path = ".status.version"),
    printcolumn(name = "Replicas", type_ = "integer", json_path = ".spec.replicas"),
    printcolumn(name = "Healthy", type_ = "integer", json_path = ".status.readyMembers"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Stalled", type_ = "string", json_path = ".status.conditions[?(@.type==\"Stalled\")].status"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = Rule::new("size(self.metadata.name) <= 54 && self.metadata.name.matches('^[a-z][-a-z0-9]*$')")
        .message("the name must be at most 54 characters, start with a letter and have no dots, since Services are named after it"),
    validation = Rule::new(SIZE_KEEPS_THE_DATA).field_path(".spec.storage.size")
        .message("cannot shrink below status.volumeSize, which the volumes have, since the data may no longer fit"),
    validation = does_not_skip("3.5", "3.7")
        .message("the members run 3.5, and etcd cannot skip a minor version: roll out 3.6.11 or a later 3.6 first, or name it in intermediateVersions"),
    validation = does_not_skip("3.7", "3.5")
        .message("the members run 3.7, and etcd cannot skip a minor version: roll out 3.6 first, or name it in intermediateVersions"),
)]
#[x_kube(
    validation = Rule::new("self.replicas > 0 || self.storage.medium != 'Memory'")
        .message("replicas: 0 would lose the data of a cluster whose storage.medium is Memory: delete the cluster instead"),
    validation = Rule::new("self.storage.medium != 'Memory' || !has(self.recovery) && (!has(self.bootstrap) || !has(self.bootstrap.restore))")
        .message("data cannot be restored into a cluster whose storage.medium is Memory: use volumes"),
    validation = Rule::new("self.replicas != 1 || self.disruptions.roomForSpare")
        .message("a single member cannot be replaced without a spare: set disruptions.roomForSpare to true"),
    validation = Rule::new("!has(self.image) || !has(self.intermediateVersions) || self.intermediateVersions.all(stop, has(stop.image))")
        .message("the cluster has an image of its own: give each of intermediateVersions an image too"),
)]
#[serde(rename_all = "camelCase")]
pub struct EtcdClusterSpec {
    /// The number of members. An odd number is best. 0 stops every Pod, and keeps the membership and the volumes.
    /// Default: 3.
    #[serde(default = "three")]
    #[schemars(range(min = 0, max = 15))]
    pub replicas: i32,
    /// The etcd version, from 3.5.11 to 3.7, such as 3.6.17. It can move by one minor version at a time, in either
    /// direction.
    #[schemars(length(max = 16))]
    #[x_kube(validation = is_supported_version())]
    pub version: String,
    /// Versions to roll out on the way, one after the other, where etcd cannot go straight to `version`. Those that
    /// are not needed are passed over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 8))]
    pub intermediate_versions: Vec<IntermediateVersion>,
    /// The image, which must hold that version at /usr/local/bin/etcd. Default: quay.io/coreos/etcd:v<version>.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^\S+$"))]
    pub image: Option<String>,
    /// Secrets in this namespace to pull images with, for the members' Pods and the agent's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    #[serde(default)]
    pub storage: Storage,
    /// The requests and limits of etcd's container. Default: requests of 100m CPU and 128Mi memory, and no limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    #[serde(default)]
    pub options: Options,
    /// More etcd flags, each as --name=value. Those that lost their experimental- prefix may be spelt either way.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64), inner(length(max = 1024)))]
    #[x_kube(
        validation = Rule::new("self.all(flag, flag.matches('^--[a-z][a-z0-9-]*(=.*)?$'))")
            .message("each flag must be one item, written as --name=value"),
        validation = Rule::new(format!("self.all(flag, !flag.matches('^--({RESERVED_FLAGS})(=|$)'))"))
            .message("flags for identity, URLs, TLS and membership are the operator's, and those for quota, compaction and snapshot count go in spec.options"),
    )]
    pub extra_args: Vec<String>,
    #[serde(default)]
    pub additional_metadata: AdditionalMetadata,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub placement: Option<Placement>,
    /// The affinity of the members' Pods. Default: members prefer different nodes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Affinity>,
    /// How the members' Pods are spread. Default: members prefer different zones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
    /// The taints that the members' Pods and the agent's tolerate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// The labels that a node must have to run the members' Pods and the agent's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub node_selector: BTreeMap<String, String>,
    /// The PriorityClass of the members' Pods and the agent's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
    /// Who etcd and the agent run as. They must be able to read the data that is there. Default: user, group and
    /// fsGroup 65532, or those that OpenShift assigns to the namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub security_context: Option<User>,
    /// Merged into each member's Pod, with lists merged by name. etcd's container is named etcd. Changing it restarts
    /// the members one by one. Fields that keep members safe are refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod_template: Option<PodTemplate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tls: Option<Tls>,
    #[serde(default)]
    pub auth: Auth,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service: Option<ClientService>,
    /// Makes a NetworkPolicy that says who may connect to the members. Other members, the agent and the operator always
    /// may. Default: there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub network_policy: Option<NetworkPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<Backup>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Recovery>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<Requests>,
    #[serde(default)]
    pub disruptions: Disruptions,
    /// Seconds without progress after which a cluster that is not Ready is reported as Stalled. Default: 600.
    #[serde(default = "ten_minutes")]
    #[schemars(range(min = 1))]
    pub progress_deadline_seconds: i32,
    /// Stops every change, even the re-creation of a Pod. Status stays true, and deletion still works. Default: false.
    #[serde(default)]
    pub paused: bool,
    #[serde(default)]
    pub deletion_policy: DeletionPolicy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bootstrap: Option<Bootstrap>,
}

impl EtcdClusterSpec {
    pub fn adopts(&self) -> Option<&AdoptionSource> {
        self.bootstrap.as_ref()?.adopt.as_ref()
    }
}

/// A version that the members run on the way to another.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
pub struct IntermediateVersion {
    /// A full etcd version, such as 3.6.17.
    #[schemars(length(max = 16))]
    #[x_kube(validation = is_supported_version())]
    pub version: String,
    /// The image that holds that version. It is required if the cluster has an image of its own.
    /// Default: quay.io/coreos/etcd:v<version>.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024), pattern(r"^\S+$"))]
    pub image: Option<String>,
}

/// Who etcd runs as.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct User {
    /// The user's ID. Default: the image's user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_as_user: Option<i64>,
    /// The ID of the primary group. Default: the container runtime's choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_as_group: Option<i64>,
    /// The ID of the group that is given the volume's files. Default: their owner is left as it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fs_group: Option<i64>,
}

fn three() -> i32 {
    3
}

fn ten_minutes() -> i32 {
    600
}

/// Where each member keeps its data.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("self.medium != 'Memory' || !has(self.storageClassName)")
    .message("a cluster in Memory has no volumes: remove storageClassName"))]
#[x_kube(
    validation = Rule::new("!has(self.accessModes) || !('ReadOnlyMany' in self.accessModes)").field_path(".accessModes")
        .message("etcd must write to its volume: remove ReadOnlyMany"),
    validation = Rule::new("!has(self.accessModes) || size(self.accessModes) == 1 || !('ReadWriteOncePod' in self.accessModes)")
        .field_path(".accessModes").message("Kubernetes allows no other mode beside ReadWriteOncePod: give it alone"),
    validation = keys_are_not_reserved(),
)]
pub struct Storage {
    /// The size of each member's volume. Volumes grow in place if their class allows, and otherwise by replacing the
    /// members one by one. It can go back no further than status.volumeSize. Default: 1Gi.
    #[x_kube(
        validation = Rule::new("!isQuantity(string(self)) || quantity(string(self)).compareTo(quantity('64Mi')) >= 0")
            .message("must be at least 64Mi. Write the unit too, as in 10Gi"),
    )]
    #[serde(default = "one_gibibyte")]
    pub size: Quantity,
    /// Empty for a volume, or Memory for data that goes with its Pod. It cannot be changed. Default: a volume.
    #[x_kube(validation = Rule::new("self == oldSelf").message("cannot be changed: create a new cluster"))]
    #[serde(default)]
    pub medium: Medium,
    /// The StorageClass of the claims. Changing it replaces the members one by one. Default: the default class.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub storage_class_name: Option<String>,
    /// The access modes of claims that are made from now on, since Kubernetes cannot change those of a claim.
    /// ReadOnlyMany is refused. Default: ReadWriteOnce.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 4))]
    pub access_modes: Vec<AccessMode>,
    /// Labels for the claims. They change in place, with no restart.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MOST_KEYS))]
    pub labels: BTreeMap<String, String>,
    /// Annotations for the claims. They change in place, with no restart.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MOST_KEYS))]
    pub annotations: BTreeMap<String, String>,
}

// ReadOnlyMany is listed so that its refusal can say why.
#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AccessMode {
    ReadWriteOnce,
    ReadWriteOncePod,
    ReadWriteMany,
    ReadOnlyMany,
}

fn one_gibibyte() -> Quantity {
    "1Gi".into()
}

impl Default for Storage {
    fn default() -> Self {
        Self {
            size: one_gibibyte(),
            medium: Medium::Volume,
            storage_class_name: None,
            access_modes: Vec::new(),
            labels: BTreeMap::new(),
            annotations: BTreeMap::new(),
        }
    }
}

#[derive(JsonSchema, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Medium {
    #[default]
    #[serde(rename = "")]
    Volume,
    Memory,
}

/// What a container asks for, and may use.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
pub struct Resources {
    /// The amount of each resource that is set aside for the container, such as cpu: 100m.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub requests: BTreeMap<String, Quantity>,
    /// The most of each resource that the container may use, such as memory: 1Gi.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub limits: BTreeMap<String, Quantity>,
}

/// etcd's most used settings. Changing one restarts the members one by one.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("!has(self.autoCompactionMode) || self.autoCompactionMode != 'revision' || \
        has(self.autoCompactionRetention) && self.autoCompactionRetention.matches('^[0-9]+$')")
    .message("in revision mode, autoCompactionRetention must be a number of revisions, such as \"10000\""))]
pub struct Options {
    /// The database's size limit, in bytes or as an amount such as 2Gi. Default: what fits the volume twice over beside
    /// the log, up to 8Gi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quota_backend_bytes: Option<Quantity>,
    /// Whether autoCompactionRetention is a time (periodic) or a number of revisions (revision). Default: periodic.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub auto_compaction_mode: Option<CompactionMode>,
    /// How much history is kept: a duration such as 1h30m, or a number of hours or revisions. "0" turns compaction off.
    /// Default: 5m.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 32), pattern(r"^([0-9]{1,9}|([0-9]{1,6}(ms|s|m|h))+)$"))]
    pub auto_compaction_retention: Option<String>,
    /// How many raft entries are written between etcd's own raft snapshots, which are no backups. Default: as many as
    /// suit the volume's size, up to 10000.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub snapshot_count: Option<i64>,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CompactionMode {
    Periodic,
    Revision,
}

/// Labels and annotations for every object of the cluster. They change in place, with no restart.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[x_kube(validation = keys_are_not_reserved())]
pub struct AdditionalMetadata {
    /// Labels to add. Keys under etcd.quorate.dev/ are refused.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MOST_KEYS))]
    pub labels: BTreeMap<String, String>,
    /// Annotations to add. Keys under etcd.quorate.dev/ are refused.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MOST_KEYS))]
    pub annotations: BTreeMap<String, String>,
}

/// Whether running members are moved to keep them apart.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Placement {
    /// Replaces a member when a less crowded zone or node could take its successor. Each move counts in
    /// disruptions.perHour. Default: false.
    pub rebalance: bool,
}

/// Limits on disruption that hold whatever a policy decides.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Disruptions {
    /// How many restarts, replacements and leader changes that no edit or request asked for are allowed in an hour.
    /// Replacing members that are down has an allowance of its own, of the same size, so 0 turns healing off.
    /// Default: 6.
    #[schemars(range(min = 0, max = 100))]
    pub per_hour: i32,
    /// Whether one member more than replicas may run during a replacement. With false, the old member goes first.
    /// Default: true.
    pub room_for_spare: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
}

impl Default for Disruptions {
    fn default() -> Self {
        Self { per_hour: 6, room_for_spare: true, budget: None }
    }
}

/// Whether deleting the cluster keeps its volumes (Retain) or deletes them (Delete). Default: Retain.
#[derive(JsonSchema, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum DeletionPolicy {
    #[default]
    Retain,
    Delete,
}

/// Where a new cluster's data comes from. It has no effect once the cluster has members. Default: it starts empty.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("!has(self.restore) || !has(self.adopt)").message("give restore or adopt, not both"))]
pub struct Bootstrap {
    /// Starts from the retained volumes of an earlier cluster of this name: give their etcd.quorate.dev/incarnation.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub reuse_volumes: Option<String>,
    /// Starts from a backup.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restore: Option<Restore>,
    /// Takes over a running cluster in place. `quorate adopt` writes this, with the rest of the spec to match.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adopt: Option<AdoptionSource>,
}

/// The object that runs a cluster which is to be taken over.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AdoptionSource {
    pub kind: SourceKind,
    /// The name of the object to take over. It is in the EtcdCluster's namespace, and must have the same name.
    #[schemars(pattern(r"^[a-z0-9.-]{1,63}$"))]
    pub name: String,
}

/// The kind of the object to take over: a StatefulSet (Bitnami's too), or the EtcdCluster of one of two other
/// operators.
#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SourceKind {
    StatefulSet,
    #[serde(rename = "EtcdCluster.etcd.aenix.io")]
    Legacy,
    #[serde(rename = "EtcdCluster.etcd-operator.cozystack.io")]
    Cozystack,
}

impl SourceKind {
    /// Its API version and kind.
    pub fn resource(self) -> (&'static str, &'static str) {
        match self {
            Self::StatefulSet => ("apps/v1", "StatefulSet"),
            Self::Legacy => ("etcd.aenix.io/v1alpha1", "EtcdCluster"),
            Self::Cozystack => ("etcd-operator.cozystack.io/v1alpha2", "EtcdCluster"),
        }
    }
}
