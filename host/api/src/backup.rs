//! The parts of an EtcdCluster that back it up and restore it.

use crate::cluster::Resources;
use crate::location::{Location, Pvc, S3};
use k8s_openapi::api::core::v1::LocalObjectReference;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::ops::Not;

/// Takes EtcdSnapshots on a schedule, and deletes the old ones with their files.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backup {
    /// In cron's syntax and in UTC, such as "0 */6 * * *" or @daily.
    #[schemars(length(min = 1, max = 128))]
    pub schedule: String,
    /// The archive. Give each cluster a folder of its own.
    pub destination: Location,
    /// How many of the schedule's complete snapshots to keep, at least.
    #[serde(default = "seven")]
    #[schemars(range(min = 1, max = 1000))]
    pub retention: i32,
    /// Also keeps all that it takes to go back this far, such as 720h.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 2, max = 32), pattern(r"^([0-9]{1,6}h)?([0-9]{1,6}m)?([0-9]{1,6}s)?$"))]
    pub retain_for: Option<String>,
    /// Also ships every change to the archive, so that any moment between the snapshots can be restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continuous: Option<Continuous>,
    /// Restores the latest backup into scratch space on a schedule, and reports that in the BackupVerified condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify: Option<Verify>,
}

fn seven() -> i32 {
    7
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Continuous {
    /// How long changes are gathered before they are stored, and so about how much a disaster can lose.
    #[serde(default = "two")]
    #[schemars(range(min = 1, max = 60))]
    pub interval_seconds: i32,
}

fn two() -> i32 {
    2
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Verify {
    /// In cron's syntax and in UTC.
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
    /// Default: requests of 10m CPU and 64Mi memory, and limits if the members have them. To restore, the members'.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Merged into each Pod, with lists merged by name. The container `agent` stands for all of the agent's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(schema_with = "crate::policy::any_object")]
    pub pod_template: Option<serde_json::Value>,
}

#[derive(KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("has(self.source.archive) || !has(self.target) && !(has(self.optional) && self.optional)")
    .message("target and optional need source.archive, since a file holds one moment"))]
pub struct Restore {
    pub source: RestoreSource,
    /// Default: the latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
    /// Starts empty if the archive holds nothing at all. One that cannot be read is never taken to be empty.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub optional: bool,
}

/// An archive, an EtcdSnapshot, or any file from `etcdctl snapshot save`, which s3.key or pvc.subPath names.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot_ref: Option<LocalObjectReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub s3: Option<S3>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pvc: Option<Pvc>,
}

/// A moment in an archive. `quorate backup list` shows those that there are.
#[derive(KubeSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[x_kube(validation = Rule::new("!has(self.revision) || !has(self.time)").message("give revision or time, not both"))]
pub struct Target {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1))]
    pub revision: Option<i64>,
    /// Such as 2026-03-01T09:30:00Z. Nothing that was written later is restored.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64), extend("format" = "date-time"))]
    pub time: Option<String>,
    /// Whose data, where the archive holds that of unrelated clusters.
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
    /// The survivor whose data to keep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_member: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from_snapshot: Option<RestoreSource>,
    /// Default: the latest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<Target>,
}

/// What continuous backup has stored. While the cluster is written to, it is brought up to date twice a minute.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContinuousStatus {
    /// Any moment from `from` to `to` can be restored.
    pub from: Point,
    pub to: Point,
    /// How long the oldest write that is not stored yet has waited.
    pub lag_seconds: i64,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub revision: i64,
    pub time: Time,
}
