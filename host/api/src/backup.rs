//! The parts of an EtcdCluster that back it up and restore it.

use crate::cluster::Resources;
use crate::location::{Location, Pvc, S3};
use k8s_openapi::api::core::v1::LocalObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Not;

/// Takes EtcdSnapshots on a schedule, and deletes the old ones with their files. Default: there are no backups.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    /// When to take a snapshot, in cron's syntax and in UTC, such as "0 */6 * * *" or @daily.
    #[schemars(length(min = 1, max = 128))]
    pub schedule: String,
    /// The archive: a folder in a bucket or on a volume. Give each cluster a folder of its own.
    pub destination: Location,
    /// How many of the schedule's complete snapshots to keep, at least. Default: 7.
    #[serde(default = "seven")]
    #[schemars(range(min = 1, max = 1000))]
    pub retention: i32,
    /// Also keeps all that it takes to go back this far. It is a duration in h, m and s, such as 720h.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 2, max = 32), pattern(r"^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$"))]
    pub retain_for: Option<String>,
    /// Also ships every change to the archive, so that any moment between the snapshots can be restored. {} turns it
    /// on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continuous: Option<Continuous>,
    /// Restores the latest backup into scratch space on a schedule, and reports that in the BackupVerified condition.
    /// {} turns it on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<Verify>,
}

fn seven() -> i32 {
    7
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Continuous {
    /// For how many seconds changes are gathered before they are stored, and so about how much a disaster can lose.
    /// Default: 2.
    #[serde(default = "two")]
    #[schemars(range(min = 1, max = 60))]
    pub interval_seconds: i32,
}

fn two() -> i32 {
    2
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Verify {
    /// When to try a restore, in cron's syntax and in UTC. Default: @weekly.
    #[serde(default = "weekly")]
    #[schemars(length(min = 1, max = 128))]
    pub schedule: String,
}

fn weekly() -> String {
    "@weekly".into()
}

/// Settings for the Pods that save, ship, check and restore backups.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Agent {
    /// The requests and limits of the agent's containers. Default: requests of 10m CPU and 64Mi memory, with limits of
    /// 500m and 256Mi where the members have limits. A Pod that restores gets the members' resources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// A Pod's metadata and spec, which are merged into each of the agent's Pods, with lists merged by name. The
    /// container `agent` stands for all of the agent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "crate::policy::any_object")]
    pub pod_template: Option<serde_json::Value>,
}

#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("has(self.source.archive) || !has(self.target) && !(has(self.optional) && self.optional)")
    .message("target and optional need source.archive, since a file holds one moment"))]
pub struct Restore {
    pub source: RestoreSource,
    /// The moment in source.archive to restore. Default: the latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// Starts empty if source.archive holds nothing at all. One that cannot be read is never taken to be empty.
    /// Default: false.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub optional: bool,
}

/// The backup to restore. Give exactly one of archive, snapshotRef, s3 and pvc.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("[has(self.s3), has(self.pvc), has(self.snapshotRef), has(self.archive)].exists_one(it, it)")
        .message("give exactly one of archive, snapshotRef, s3 and pvc"),
    validation = Rule::new("(!has(self.s3) || self.s3.key != '') && (!has(self.pvc) || self.pvc.subPath != '')")
        .message("name the snapshot's file in s3.key or pvc.subPath"),
)]
pub struct RestoreSource {
    /// The destination that a cluster was backed up to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub archive: Option<Location>,
    /// An EtcdSnapshot in this namespace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_ref: Option<LocalObjectReference>,
    /// One snapshot in a bucket, which `key` names. Any file from `etcdctl snapshot save` will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,
    /// One snapshot on a volume, which `subPath` names. Any file from `etcdctl snapshot save` will do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvc: Option<Pvc>,
}

/// A moment in an archive. `quorate backup list` shows those that there are.
#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("!has(self.revision) || !has(self.time)").message("give revision or time, not both"))]
pub struct Target {
    /// The etcd revision to restore. It is the last that the data will have. Give this or time.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub revision: Option<i64>,
    /// The time to restore, such as 2026-03-01T09:30:00Z. Nothing that was written later is restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub time: Option<String>,
    /// Whose data to restore, where the archive holds that of unrelated clusters. `quorate backup list` shows the
    /// incarnations.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(pattern(r"^[a-z0-9]{1,63}$"))]
    pub incarnation: Option<String>,
}

/// Starts the cluster again from other data: after it has lost its quorum for good, or to roll it back. Writes that the
/// source lacks are lost.
#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("has(self.fromMember) != has(self.fromSnapshot)").message("give exactly one of fromMember and fromSnapshot"),
    validation = Rule::new("!has(self.target) || has(self.fromSnapshot) && has(self.fromSnapshot.archive)")
        .message("target needs fromSnapshot.archive, since a file or a member holds one moment"),
)]
pub struct Recovery {
    /// The word that the Stalled condition or `quorate restore` gives. It holds for that one occasion, and works once.
    pub approval: String,
    /// The name of the surviving member whose data to keep. Give this or fromSnapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_member: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_snapshot: Option<RestoreSource>,
    /// The moment in fromSnapshot.archive to restore. Default: the latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
}

/// The latest stretch of history in which any moment can be restored. While the cluster is written to, it is brought up
/// to date twice a minute.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContinuousStatus {
    /// The first moment of that stretch.
    pub from: Point,
    /// The last moment of that stretch.
    pub to: Point,
    /// For how many seconds the oldest write that is not stored yet has waited.
    pub lag_seconds: i64,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The etcd revision.
    pub revision: i64,
    /// A time by which that revision had been written.
    pub time: Time,
}
