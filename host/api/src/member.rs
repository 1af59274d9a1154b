//! EtcdMember: the handle on one member, made by the operator.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kube::{CustomResource, KubeSchema};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    #[schemars(length(min = 1, max = 54))]
    pub cluster_name: String,
    /// The claim that holds its data, unless that is in memory.
    #[schemars(length(max = 253))]
    pub claim_name: String,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EtcdMemberStatus {
    /// Its etcd ID, in hexadecimal.
    #[serde(rename = "memberID", skip_serializing_if = "Option::is_none")]
    pub member_id: Option<String>,
    /// pending, learner, voter or removed.
    pub role: String,
    /// owned, disowned or foreign.
    pub ownership: String,
    pub leader: bool,
    /// healthy, unhealthy or unknown.
    pub health: String,
    pub health_since: Time,
    /// Why it is not healthy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Its Pod was made from an older spec.
    pub outdated: bool,
    /// The etcd version that last ran on its data.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alarms: Vec<String>,
}
