//! EtcdMember: the handle on one member, made by the operator.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which cluster the member belongs to. The operator writes it, and it cannot be changed.
#[derive(CustomResource, KubeSchema, Clone, Debug, Serialize, Deserialize)]
#[kube(
    group = "etcd.quorate.dev",
    version = "v1alpha1",
    kind = "EtcdMember",
    shortname = "qmember",
    shortname = "qmembers",
    category = "quorate",
    namespaced,
    doc = "One member of an EtcdCluster. Annotate it with etcd.quorate.dev/replace to have it replaced. Deleting it changes nothing.",
    status = "EtcdMemberStatus",
    printcolumn(name = "Cluster", type_ = "string", json_path = ".spec.clusterName"),
    printcolumn(name = "Role", type_ = "string", json_path = ".status.role"),
    printcolumn(name = "Leader", type_ = "boolean", json_path = ".status.leader"),
    printcolumn(name = "Health", type_ = "string", json_path = ".status.health"),
    printcolumn(name = "Version", type_ = "string", json_path = ".status.version"),
    printcolumn(name = "Node", type_ = "string", json_path = ".status.node"),
    printcolumn(name = "Age", type_ = "date", json_path = ".metadata.creationTimestamp")
)]
#[x_kube(validation = Rule::new("self == oldSelf").message("cannot be changed: edit the EtcdCluster"))]
#[serde(rename_all = "camelCase")]
pub struct EtcdMemberSpec {
    /// The name of the EtcdCluster, in this namespace.
    #[schemars(length(min = 1, max = 54))]
    pub cluster_name: String,
    /// The PersistentVolumeClaim that holds its data, unless that is in memory.
    #[schemars(length(max = 253))]
    pub claim_name: String,
}

/// What the operator last saw of the member.
#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EtcdMemberStatus {
    /// Its etcd ID, in hexadecimal.
    #[serde(rename = "memberID", skip_serializing_if = "Option::is_none")]
    pub member_id: Option<String>,
    /// Its place in etcd's membership: pending (not added yet), learner, voter or removed.
    pub role: String,
    /// owned (it counts as a replica), disowned (it runs until it is retired) or foreign (someone else added it to
    /// etcd).
    pub ownership: String,
    /// Whether it is the leader.
    pub leader: bool,
    /// Whether it is healthy, unhealthy or unknown.
    pub health: String,
    /// When its health last changed.
    pub health_since: Time,
    /// Why it is not healthy, such as data-lost, crash-loop or no-quorum.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Whether its Pod was made from an older spec.
    pub outdated: bool,
    /// The etcd version that last ran on its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The node that its Pod is on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    /// The alarms that etcd has raised for it, such as NOSPACE or CORRUPT.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<String>,
}
