//! EtcdPolicy: a module that serves one hook for the clusters that it selects.

use crate::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector, Time};
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The module, the hook that it serves, and the clusters that it serves it for.
#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdPolicy",
    plural = "etcdpolicies",
    shortname = "qpolicy",
    shortname = "qpolicies",
    category = "quorate",
    doc = "A WebAssembly policy for one of Quorate's hooks. It is cluster-scoped, so that tenants cannot load code.",
    status = "EtcdPolicyStatus",
    printcolumn(name = "Hook", type_ = "string", json_path = ".spec.hook"),
    printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "State", type_ = "string", json_path = ".status.conditions[?(@.type==\"Serving\")].reason"),
    printcolumn(name = "Clusters", type_ = "integer", json_path = ".status.clusters"),
    printcolumn(name = "Differences", type_ = "integer", json_path = ".status.shadow.differences"),
    printcolumn(name = "Digest", type_ = "string", json_path = ".status.digest", priority = 1),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = Rule::new("self.metadata.name != 'builtin'").message("the name builtin is reserved: choose another"),
    validation = Rule::new("self.spec.hook == 'gate' || !has(self.spec.holdsRepairs) || !self.spec.holdsRepairs")
        .message("only a gate can hold repairs: remove holdsRepairs, or use hook: gate"),
    validation = Rule::new("self.spec.hook != 'gate' || !has(self.spec.onFailure) || self.spec.onFailure != 'FallBack'")
        .message("a gate that fails always holds, and has nothing to fall back on: remove onFailure"),
)]
#[serde(rename_all = "camelCase")]
pub struct EtcdPolicySpec {
    /// The question that the module answers. One policy serves each hook of a cluster, but any number can be its gates.
    #[schemars(extend("enum" = ["adoption", "discovery", "disowning", "membership", "rollout", "maintenance", "gate"]))]
    pub hook: String,
    pub module: Module,
    /// Any object. It is passed to the module, which checks it before it serves.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub settings: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub mode: Mode,
    /// Selects EtcdClusters by their labels. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_selector: Option<LabelSelector>,
    /// Selects EtcdClusters by their namespace's labels as well. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,
    /// Of several enforcing policies that select a cluster for one hook, the highest serves, and then the first by
    /// name. Gates have no order: every one that selects a cluster is asked. Default: 0.
    #[serde(default)]
    pub priority: i32,
    #[serde(default)]
    pub on_failure: OnFailure,
    #[serde(default)]
    pub limits: Limits,
    /// Has a gate asked about repairs too, such as replacing a member that is down, so that it can hold them.
    /// Default: false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub holds_repairs: bool,
    /// Facts that are gathered only for the clusters of a policy that asks for them. The only one is latency.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16))]
    pub facts: Vec<OptionalFacts>,
    /// Until the module has loaded, its hook does nothing, instead of being left to another policy. A gate is always
    /// required. Default: false.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
}

/// latency is each member's disk and peer latency, from etcd's metrics.
#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum OptionalFacts {
    Latency,
}

pub(crate) fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// Where the module comes from. Give exactly one of configMap, oci, file and builtin.
#[derive(KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("[has(self.configMap), has(self.oci), has(self.file), has(self.builtin)].exists_one(it, it)")
    .message("give exactly one of configMap, oci, file and builtin"))]
pub struct Module {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_map: Option<ConfigMapSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oci: Option<OciSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<FileSource>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<BuiltinSource>,
    /// Refuses any module but the one with this digest, as `quorate policy inspect` prints it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^sha256:[0-9a-f]{64}$"))]
    pub digest: Option<String>,
}

/// A ConfigMap's binary data. A change to it is picked up at once.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfigMapSource {
    /// The ConfigMap's namespace.
    #[schemars(pattern(r"^[a-z0-9-]{1,63}$"))]
    pub namespace: String,
    /// The ConfigMap's name.
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub name: String,
    /// The key that holds the module. Default: policy.wasm.
    #[serde(default = "default_key")]
    pub key: String,
}

fn default_key() -> String {
    "policy.wasm".into()
}

/// An artifact in a registry, as `quorate policy push` writes it.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OciSource {
    /// The artifact's reference, with a digest or a tag. A tag is resolved once, and the result is kept in
    /// status.resolved.
    pub reference: String,
    /// The name of a kubernetes.io/dockerconfigjson Secret in the operator's namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub pull_secret: Option<String>,
    /// Certificates in PEM to trust for this registry, besides the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_bundle: Option<String>,
    /// Uses HTTP instead of HTTPS. Default: false.
    #[serde(default, rename = "plainHTTP")]
    pub plain_http: bool,
}

/// A file in the operator's container. A change to it is picked up within seconds.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileSource {
    /// The file's absolute path.
    #[schemars(pattern(r"^/"))]
    pub path: String,
}

/// The built-in module for this hook, for giving it other settings. Write it as {}.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuiltinSource {}

/// Enforce acts on the module's decisions. Shadow only compares them with those of the policy in force.
/// Default: Enforce.
#[derive(JsonSchema, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Enforce,
    Shadow,
}

/// When the module fails or its answer is refused, Hold does nothing for that hook, and FallBack asks the built-in
/// policy. Discovery always falls back, and a gate never does. Default: Hold.
#[derive(JsonSchema, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum OnFailure {
    #[default]
    Hold,
    FallBack,
}

/// What the module may use. The defaults fit a Python or JavaScript policy.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Limits {
    /// About how many WebAssembly instructions one call may take. Default: 50000000.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub fuel: Option<i64>,
    /// The memory that one call may use, up to 256Mi. Default: 64Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
    /// How large the module may be, up to 64Mi. Default: 32Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module_size: Option<Quantity>,
}

/// Whether the module has loaded, and how it fares.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EtcdPolicyStatus {
    /// Ready: the spec as it stands has been loaded. While it is False, the last good one stays in force.
    /// Serving: it is at work on some cluster, and failing on none. The reason is Serving or Shadowing, or else
    /// Failing, Superseded, NoClusters or NotLoaded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// The digest of the last module that was loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Resolved>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowStatus>,
    /// How many clusters it serves or shadows, including those on which it is failing.
    #[serde(default)]
    pub clusters: i64,
    /// Where it selects a cluster and another policy serves the hook. The five that take most clusters are listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub superseded: Vec<Superseded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing: Option<Failing>,
    /// Where several operators each run some of the clusters, what each has counted. The fields above are the sums.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shards: Vec<ShardStatus>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Superseded {
    /// The EtcdPolicy that serves in its place.
    pub by: String,
    /// On how many clusters it does so.
    pub clusters: i64,
    /// Up to three of those clusters, as namespace/name.
    #[serde(default)]
    pub examples: Vec<String>,
}

/// The clusters on which its last answer was a failure or was refused, or for which it has no module.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failing {
    /// How many such clusters there are.
    pub clusters: i64,
    /// One of them, as namespace/name.
    pub example: String,
    /// What went wrong there.
    pub message: String,
}

#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ShardStatus {
    /// The operator's --watch-namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// The operator's --cluster-selector.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_selector: Option<String>,
    /// How many of that operator's clusters the policy serves or shadows.
    pub clusters: i64,
    /// Where it selects one of that operator's clusters, and another policy serves the hook.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub superseded: Vec<Superseded>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failing: Option<Failing>,
}

/// What an OCI reference stood for when it first loaded.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolved {
    /// The reference, as the spec gave it.
    pub reference: String,
    /// The digest of the manifest that the registry gave for it.
    pub manifest_digest: String,
}

/// How a shadow policy compares, since it was loaded. A pair of answers that only repeats is counted once.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShadowStatus {
    /// How often it has answered as the policy in force did.
    pub agreements: i64,
    /// How often it has answered otherwise.
    pub differences: i64,
    /// The latest differences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Difference>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    /// When the two were asked.
    pub time: Time,
    /// The cluster that they were asked about.
    pub cluster: String,
    /// The answer of the policy in force.
    pub enforced: String,
    /// This policy's answer, or why it failed.
    pub shadow: String,
}
