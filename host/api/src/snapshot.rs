//! EtcdSnapshot.

use crate::location::Location;
use k8s_openapi::api::core::v1::LocalObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which cluster to take a snapshot of, and where to store it. It cannot be changed.
#[derive(CustomResource, KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdSnapshot",
    shortname = "qsnapshot",
    shortname = "qsnapshots",
    category = "quorate",
    namespaced,
    doc = "One snapshot of an EtcdCluster. Deleting it leaves its file alone.",
    status = "EtcdSnapshotStatus",
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.clusterRef.name"),
    printcolumn(name = "Phase", type_ = "string", json_path = ".status.phase"),
    printcolumn(name = "Revision", type_ = "integer", json_path = ".status.artifact.revision"),
    printcolumn(name = "Bytes", type_ = "integer", json_path = ".status.artifact.sizeBytes"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp"),
    validation = Rule::new("size(self.metadata.name) <= 200").message("the name must be at most 200 characters")
)]
#[x_kube(validation = Rule::new("self == oldSelf").message("cannot be changed: create another EtcdSnapshot"))]
#[serde(rename_all = "camelCase")]
pub struct EtcdSnapshotSpec {
    /// The EtcdCluster, in this namespace.
    pub cluster_ref: LocalObjectReference,
    /// An archive, in which the file gets a name of its own. Default: the cluster's backup.destination.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub destination: Option<Location>,
}

/// How far the snapshot has got, and where its file is.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EtcdSnapshotStatus {
    /// Pending, then Started, and at last Complete or Failed.
    #[serde(default)]
    pub phase: Phase,
    /// The file, once it is stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub artifact: Option<Artifact>,
    /// Ready: the file is stored, whole and verified.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
}

#[derive(JsonSchema, Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    #[default]
    Pending,
    Started,
    Complete,
    Failed,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    /// Where the file is: s3://BUCKET/KEY, az://CONTAINER/KEY or pvc://CLAIM/PATH.
    pub uri: String,
    /// The file's size in bytes, as it is stored.
    pub size_bytes: i64,
    /// The checksum of the file as it is stored, as sha256:….
    pub checksum: String,
    /// The last etcd revision in the file.
    pub revision: i64,
    /// The incarnation of the cluster whose data it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incarnation: Option<String>,
    /// When it was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Time>,
}
