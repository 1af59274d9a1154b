//! EtcdUser.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The cluster that the user is in, what it may do there, and how it logs in.
#[derive(CustomResource, KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdUser",
    shortname = "quser",
    shortname = "qusers",
    category = "quorate",
    namespaced,
    doc = "A user of an EtcdCluster, with a Secret for its application. Deleting it revokes the user, and keeps its keys.",
    status = "EtcdUserStatus",
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.clusterRef.name"),
    printcolumn(name = "Secret", type_ = "string", json_path = ".status.secretName"),
    printcolumn(name = "Credentials", type_ = "string", json_path = ".status.credentials"),
    printcolumn(name = "Ready", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].status"),
    printcolumn(name = "Reason", type_ = "string", json_path = ".status.conditions[?(@.type==\"Ready\")].reason"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = Rule::new("size(self.metadata.name) <= 63").message("the name must be at most 63 characters"),
    validation = Rule::new("!(self.metadata.name in ['root', 'server'])")
        .message("root is the operator's user, and server is the name in the members' certificate: choose another name"),
)]
#[serde(rename_all = "camelCase")]
pub struct EtcdUserSpec {
    /// The EtcdCluster that the user is in.
    pub cluster_ref: ClusterRef,
    /// What the user may do. With none, it can log in and nothing more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 64))]
    pub permissions: Vec<Permission>,
    /// The Secret to make in this namespace, with endpoints, username, ca.crt, and password or tls.crt and tls.key.
    /// Default: <name>-etcd.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[a-z0-9.-]{1,253}$"))]
    pub secret_name: Option<String>,
    /// How it proves who it is. With ExternalCertificate, you bring one whose common name is status.username. Default:
    /// what the Secret has already, or else Certificate under managed mutual TLS, and Password under any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,
    /// Raise this number to have a new password or certificate now. Default: 0.
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub generation: i32,
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct ClusterRef {
    /// The EtcdCluster's name.
    #[schemars(pattern(r"^[a-z0-9.-]{1,63}$"))]
    pub name: String,
    /// The EtcdCluster's namespace. A cluster in another than the EtcdUser's must list that in its
    /// auth.allowedNamespaces. Default: the EtcdUser's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[a-z0-9-]{1,63}$"))]
    pub namespace: Option<String>,
}

#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("has(self.prefix) != has(self.key)").message("give exactly one of prefix and key"))]
pub struct Permission {
    /// Every key that starts with this. "/app" covers "/apple" too, so end it with a slash. "" is every key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub prefix: Option<String>,
    /// This key alone. Give this or prefix.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 1024))]
    pub key: Option<String>,
    /// What the user may do with those keys.
    pub access: Access,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Credentials {
    Password,
    Certificate,
    ExternalCertificate,
}

/// Whether the user can log in, and with what.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EtcdUserStatus {
    /// The metadata.generation that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Ready: etcd has the user with just these permissions and enforces them, and the Secret lets it in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// Its name in etcd: the EtcdUser's, or from another namespace, <namespace>_<name>.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub username: Option<String>,
    /// The name of the Secret for its application.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret_name: Option<String>,
    /// How it proves who it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credentials: Option<Credentials>,
    /// When the certificate in the Secret expires. It is renewed well before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_after: Option<Time>,
}
