//! The status of an EtcdCluster. It holds only what stays the same while the cluster is at rest.

use crate::Quantity;
use crate::backup::ContinuousStatus;
use crate::member::EtcdMemberStatus;
use crate::requests::RequestStatus;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What the operator last saw of the cluster.
#[derive(JsonSchema, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EtcdClusterStatus {
    /// The metadata.generation that this status is about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_generation: Option<i64>,
    /// Initialized (it has formed), Available (a linearizable read just succeeded), Ready (it matches the whole spec),
    /// Stalled (it makes no progress, and why), Held (a gate says no) and Spread (no node or zone holds a majority of
    /// the voters that need not). With spec.backup, also BackedUp, and with its `verify`, BackupVerified.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["type"]))]
    pub conditions: Vec<Condition>,
    /// How many members count as replicas.
    #[serde(default)]
    pub replicas: i32,
    /// How many voters are healthy.
    #[serde(default)]
    pub ready_members: i32,
    /// The label selector of the cluster's Pods, for the scale subresource.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub selector: Option<String>,
    /// The oldest etcd version that a member runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// Since when every member has run that version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version_since: Option<Time>,
    /// etcd's ID of the cluster, in hexadecimal.
    #[serde(rename = "clusterID", skip_serializing_if = "Option::is_none")]
    pub cluster_id: Option<String>,
    /// The random ID that every object of this cluster carries. It tells the cluster from an earlier one of its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incarnation: Option<String>,
    /// Each member, including those that are joining or leaving.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Member>,
    /// How far the members have got, while they are being rolled, replaced or scaled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub progress: Option<Progress>,
    /// How each of spec.requests stands.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<RequestStatus>,
    /// What stands between the cluster and its spec, and what is due at a set time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waiting_for: Vec<String>,
    /// The edit that has yet to reach every member.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_edit: Option<PendingEdit>,
    /// Each gate that says no, and to what.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub holds: Vec<Hold>,
    /// Risks, and parts of the spec that have no effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// The size that the smallest of the members' volumes really has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume_size: Option<Quantity>,
    /// The policy that serves each hook, and each gate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub policies: Vec<ServingPolicy>,
    /// When each certificate in use expires.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub certificates: Vec<Certificate>,
    /// The latest scheduled snapshot that is complete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_backup: Option<LastBackup>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continuous_backup: Option<ContinuousStatus>,
    /// The image of the Pods that move backups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent_image: Option<String>,
    /// The namespace and name of the Lease of the operator that runs this cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// The name of the member, of its Pod and of its EtcdMember.
    pub name: String,
    #[serde(flatten)]
    pub status: EtcdMemberStatus,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// What is being done: upgrading, downgrading, updating, restarting, replacing or scaling.
    pub activity: String,
    /// How many members are as they should be.
    pub done: i32,
    /// How many members that is out of.
    pub total: i32,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingEdit {
    /// The edit's ID, as gates see it.
    pub id: String,
    /// When the operator first saw the edit.
    pub since: Time,
    /// The fields of the spec that differ from what runs.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<String>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// The name of the EtcdPolicy.
    pub gate: String,
    /// What it holds, such as "restarting demo-1".
    pub change: String,
    /// The ID by which a person can approve that change.
    #[serde(rename = "changeID")]
    pub change_id: String,
    /// Why the gate says no.
    pub reason: String,
    /// When the gate expects to allow it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
    /// Whether the gate holds because it failed, or has not loaded.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    /// One word for the kind of warning, such as EvenSize.
    pub reason: String,
    /// The cause, and what to do.
    pub message: String,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ServingPolicy {
    /// The hook that it serves, such as rollout or gate.
    pub hook: String,
    /// The name of the EtcdPolicy or of the module's file, or builtin.
    pub name: String,
    /// The digest of its module, as sha256:….
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub digest: String,
    /// Why it failed or was refused, or why another that selects this cluster is not in force.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Certificate {
    /// Which certificate it is: peer, server, operator, application, or a CA: peer-ca, server-ca or client-ca.
    pub name: String,
    /// When it expires.
    pub not_after: Time,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastBackup {
    /// The EtcdSnapshot's name.
    pub snapshot: String,
    /// When it was taken.
    pub time: Time,
}

impl EtcdClusterStatus {
    pub fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == kind)
    }

    /// False too for a condition that is unknown or absent.
    pub fn is_true(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(|condition| condition.status == "True")
    }
}
