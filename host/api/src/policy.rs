//! EtcdPolicy: a module that serves one hook for the clusters that it selects.

use crate::Quantity;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, LabelSelector, Time};
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(CustomResource, KubeSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdPolicy",
    plural = "etcdpolicies",
    category = "quorate",
    doc = "A WebAssembly policy for one of Quorate's hooks. It is cluster-scoped, so that tenants cannot load code.",
    status = "EtcdPolicyStatus",
    printcolumn(name = "Hook", type_ = "string", json_path = ".spec.hook"),
    printcolumn(name = "Mode", type_ = "string", json_path = ".spec.mode"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Differences", type_ = "integer", json_path = ".status.shadow.differences"),
    printcolumn(name = "Digest", type_ = "string", json_path = ".status.digest", priority = 1),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = Rule::new("self.metadata.name != 'builtin'").message("the name builtin is reserved: choose another"),
)]
#[serde(rename_all = "camelCase")]
pub struct EtcdPolicySpec {
    /// The question that it answers.
    #[schemars(extend("enum" = ["adoption", "discovery", "disowning", "membership", "rollout", "maintenance"]))]
    pub hook: String,
    pub module: Module,
    /// Passed to the module, which checks them before it serves.
    #[serde(default, skip_serializing_if = "serde_json::Map::is_empty")]
    #[schemars(schema_with = "any_object")]
    pub settings: serde_json::Map<String, serde_json::Value>,
    #[serde(default)]
    pub mode: Mode,
    /// Selects EtcdClusters by their labels. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cluster_selector: Option<LabelSelector>,
    /// Selects them by their namespace's labels as well. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace_selector: Option<LabelSelector>,
    /// Of several enforcing policies that select a cluster for one hook, the highest serves, and then the first by name.
    #[serde(default)]
    pub priority: i32,
    #[serde(default)]
    pub on_failure: OnFailure,
    #[serde(default)]
    pub limits: Limits,
}

pub(crate) fn any_object(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({"type": "object", "x-kubernetes-preserve-unknown-fields": true})
}

/// Where the module comes from.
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
    #[schemars(pattern(r"^[a-z0-9-]{1,63}$"))]
    pub namespace: String,
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub name: String,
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
    /// With a digest or a tag. A tag is resolved once, and the result is kept in status.
    pub reference: String,
    /// The name of a kubernetes.io/dockerconfigjson Secret in the operator's namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub pull_secret: Option<String>,
    /// Certificates in PEM to trust for this registry, besides the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ca_bundle: Option<String>,
    /// Uses HTTP instead of HTTPS.
    #[serde(default, rename = "plainHTTP")]
    pub plain_http: bool,
}

/// A file in the operator's container. A change to it is picked up within seconds.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileSource {
    #[schemars(pattern(r"^/"))]
    pub path: String,
}

/// The built-in module, for giving it other settings.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BuiltinSource {}

/// Enforce acts on its decisions. Shadow only compares them with those of the policy in force.
#[derive(JsonSchema, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Mode {
    #[default]
    Enforce,
    Shadow,
}

/// When it fails or is refused, Hold does nothing for that hook, and FallBack asks the built-in policy.
/// Discovery always falls back.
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
    /// About the number of instructions in one call. Default: 50 million.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub fuel: Option<i64>,
    /// Per call, up to 256Mi. Default: 64Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<Quantity>,
    /// Up to 64Mi. Default: 32Mi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module_size: Option<Quantity>,
}

#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EtcdPolicyStatus {
    /// Ready: the spec as it stands has been loaded. While it is False, the last good one stays in force.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// That of the last module that was loaded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Resolved>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadow: Option<ShadowStatus>,
}

/// What an OCI reference stood for when it first loaded.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resolved {
    pub reference: String,
    pub manifest_digest: String,
}

/// How a shadow policy compares, since it was loaded. A pair of answers that only repeats is counted once.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ShadowStatus {
    pub agreements: i64,
    pub differences: i64,
    /// The latest differences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<Difference>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub time: Time,
    pub cluster: String,
    pub enforced: String,
    pub shadow: String,
}
