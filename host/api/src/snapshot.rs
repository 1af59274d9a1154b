//! EtcdSnapshot, and the parts of an EtcdCluster's spec that take and restore snapshots.

use k8s_openapi::api::core::v1::LocalObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(CustomResource, KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdSnapshot",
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
    pub cluster_ref: LocalObjectReference,
    /// Its key or subPath is a folder, in which the file gets a name of its own.
    pub destination: Location,
}

#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("has(self.s3) != has(self.pvc)").message("give exactly one of s3 and pvc"))]
pub struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvc: Option<Pvc>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct S3 {
    /// Such as https://s3.eu-west-1.amazonaws.com.
    #[schemars(length(max = 512), pattern(r"^https?://[^/@\s]+/?$"))]
    pub endpoint: String,
    #[schemars(length(min = 1, max = 255))]
    pub bucket: String,
    #[serde(default)]
    #[schemars(length(max = 700))]
    pub key: String,
    /// A Secret with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. If it has ca.crt, that is trusted too.
    pub credentials_secret_ref: LocalObjectReference,
    /// Default: us-east-1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<String>,
    /// Puts the bucket in the path rather than in the host name, as most self-hosted stores need.
    #[serde(default)]
    pub force_path_style: bool,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pvc {
    #[schemars(length(min = 1, max = 253))]
    pub claim_name: String,
    #[serde(default)]
    #[schemars(length(max = 700))]
    pub sub_path: String,
}

#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EtcdSnapshotStatus {
    #[serde(default)]
    pub phase: Phase,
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
    /// s3://BUCKET/KEY or pvc://CLAIM/PATH.
    pub uri: String,
    pub size_bytes: i64,
    /// sha256:… of the whole file.
    pub checksum: String,
    /// The last revision in the file.
    pub revision: i64,
}

/// Takes EtcdSnapshots on a schedule, and deletes the old ones with their files.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Backup {
    /// In cron's syntax and in UTC, such as "0 */6 * * *" or @daily.
    #[schemars(length(min = 1, max = 128))]
    pub schedule: String,
    pub destination: Location,
    /// How many complete snapshots to keep.
    #[serde(default = "seven")]
    #[schemars(range(min = 1, max = 1000))]
    pub retention: i32,
}

fn seven() -> i32 {
    7
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Restore {
    pub source: RestoreSource,
}

/// An EtcdSnapshot, or any file from `etcdctl snapshot save`. Here key and subPath name the file itself.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("[has(self.s3), has(self.pvc), has(self.snapshotRef)].exists_one(it, it)")
        .message("give exactly one of snapshotRef, s3 and pvc"),
    validation = Rule::new("(!has(self.s3) || self.s3.key != '') && (!has(self.pvc) || self.pvc.subPath != '')")
        .message("name the snapshot's file in s3.key or pvc.subPath"),
)]
pub struct RestoreSource {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_ref: Option<LocalObjectReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvc: Option<Pvc>,
}

/// Starts the cluster again after it has lost its quorum for good. Writes that the source lacks are lost.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new("has(self.fromMember) != has(self.fromSnapshot)").message("give exactly one of fromMember and fromSnapshot"))]
pub struct Recovery {
    /// The word that the Stalled condition gives. It holds for that one outage, and works once.
    pub approval: String,
    /// The survivor whose data to keep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_member: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_snapshot: Option<RestoreSource>,
}

impl Location {
    pub fn path(&self) -> &str {
        let path = self.s3.as_ref().map(|s3| &s3.key).or(self.pvc.as_ref().map(|pvc| &pvc.sub_path));
        path.map_or("", |path| path.trim_matches('/'))
    }

    /// The location of a file in this folder.
    pub fn join(&self, name: &str) -> Self {
        let path = format!("{}/{name}", self.path()).trim_start_matches('/').to_owned();
        Self {
            s3: self.s3.clone().map(|s3| S3 { key: path.clone(), ..s3 }),
            pvc: self.pvc.clone().map(|pvc| Pvc { sub_path: path, ..pvc }),
        }
    }

    pub fn uri(&self) -> String {
        let s3 = self.s3.as_ref().map(|s3| format!("s3://{}", s3.bucket));
        let root = s3.or(self.pvc.as_ref().map(|pvc| format!("pvc://{}", pvc.claim_name)));
        format!("{}/{}", root.unwrap_or_default(), self.path())
    }
}
