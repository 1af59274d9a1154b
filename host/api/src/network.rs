//! How an EtcdCluster is reached: its client Service and its NetworkPolicy.

use crate::metadata::{MOST_KEYS, keys_are_not_reserved};
use k8s_openapi::api::networking::v1::NetworkPolicyPeer;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The Service that applications use. It changes in place, with no restart. A setting that is not given here is left
/// as it is on the Service, and one that is taken out goes back to its default.
#[derive(KubeSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = keys_are_not_reserved(),
    validation = Rule::new("has(self.type) && self.type != 'ClusterIP' || \
            !has(self.externalTrafficPolicy) && (!has(self.ports) || self.ports.all(port, !has(port.nodePort)))")
        .message("nodePort and externalTrafficPolicy need type: NodePort or LoadBalancer"),
    validation = Rule::new("has(self.type) && self.type == 'LoadBalancer' || !has(self.loadBalancerClass) && \
            !has(self.loadBalancerSourceRanges) && !has(self.allocateLoadBalancerNodePorts)")
        .message("loadBalancerClass, loadBalancerSourceRanges and allocateLoadBalancerNodePorts need type: LoadBalancer"),
    validation = Rule::new("!has(self.ipFamilies) || size(self.ipFamilies) < 2 || \
            has(self.ipFamilyPolicy) && self.ipFamilyPolicy != 'SingleStack'")
        .message("two ipFamilies need ipFamilyPolicy: PreferDualStack or RequireDualStack"),
)]
pub struct ClientService {
    /// The Service's type. Default: ClusterIP, or the type that an adopted Service had.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_: Option<ServiceType>,
    /// Labels for this Service alone. They win over additionalMetadata.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MOST_KEYS))]
    pub labels: BTreeMap<String, String>,
    /// Annotations for this Service alone. They win over additionalMetadata.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(extend("maxProperties" = MOST_KEYS))]
    pub annotations: BTreeMap<String, String>,
    /// All of the Service's ports. Default: client, on 2379, or those that an adopted Service had.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 16), extend("x-kubernetes-list-type" = "map", "x-kubernetes-list-map-keys" = ["name"]))]
    #[x_kube(
        validation = Rule::new("self.all(one, self.exists_one(other, other.port == one.port))")
            .message("each port number can be given only once"),
        validation = Rule::new("size(self) == 0 || self.exists(port, has(port.targetPort) ? \
                string(port.targetPort) in ['2379', 'client'] : !(port.name in ['peer', 'metrics']))")
            .message("one port must lead to etcd's clients' port: add one named client, with no targetPort"),
    )]
    pub ports: Vec<ServicePort>,
    /// The addresses that may reach the load balancer, such as 192.0.2.0/24. Default: any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 256), inner(length(max = 43)))]
    pub load_balancer_source_ranges: Vec<String>,
    /// The class of the load balancer. Kubernetes lets it change only together with the type.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 317))]
    pub load_balancer_class: Option<String>,
    /// Whether a load balancer's ports get node ports too. Default: true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allocate_load_balancer_node_ports: Option<bool>,
    /// Whether traffic from outside goes to any member (Cluster), or only to one on the node that it reaches (Local).
    /// Default: Cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_traffic_policy: Option<TrafficPolicy>,
    /// Whether a Pod's traffic goes to any member (Cluster), or only to one on its own node (Local). Default: Cluster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub internal_traffic_policy: Option<TrafficPolicy>,
    /// Which members a client's traffic should prefer, such as PreferSameZone. Default: none is preferred.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 63))]
    pub traffic_distribution: Option<String>,
    /// With ClientIP, each client's connections go to the same member. Default: None.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_affinity: Option<SessionAffinity>,
    /// Whether the Service has an address in one IP family or in both. Default: SingleStack.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ip_family_policy: Option<IpFamilyPolicy>,
    /// The IP families of the Service's addresses. Kubernetes does not let the first change once the Service exists.
    /// Default: Kubernetes chooses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 2))]
    pub ip_families: Vec<IpFamily>,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ServiceType {
    #[serde(rename = "ClusterIP")]
    ClusterIp,
    NodePort,
    LoadBalancer,
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServicePort {
    /// The port's name, which no other may have. Default: client.
    #[serde(default = "client")]
    #[schemars(length(min = 1, max = 63))]
    pub name: String,
    /// The number that clients connect to. Default: 2379.
    #[serde(default = "client_port")]
    #[schemars(range(min = 1, max = 65535))]
    pub port: i32,
    /// The number or name of the Pods' port. Default: 2380 if the name is peer, 2381 if it is metrics, and otherwise
    /// 2379.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(extend("maxLength" = 15))]
    pub target_port: Option<IntOrString>,
    /// The port on each node, with type NodePort or LoadBalancer. Default: the one that it has, or any that is free.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 65535))]
    pub node_port: Option<i32>,
    /// The protocol that a service mesh or a load balancer should expect, such as grpc.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(min = 1, max = 317))]
    pub app_protocol: Option<String>,
}

fn client() -> String {
    "client".into()
}

fn client_port() -> i32 {
    2379
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum TrafficPolicy {
    Cluster,
    Local,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum SessionAffinity {
    None,
    #[serde(rename = "ClientIP")]
    ClientIp,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum IpFamilyPolicy {
    SingleStack,
    PreferDualStack,
    RequireDualStack,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum IpFamily {
    IPv4,
    IPv6,
}

/// Who may connect to the members.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
pub struct NetworkPolicy {
    /// Who else may reach the client port, as in a NetworkPolicy's `from`. An empty list is nobody. Default: anyone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub clients: Option<Vec<NetworkPolicyPeer>>,
    /// Who else may reach the metrics port, in the same way. Default: anyone.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 64))]
    pub metrics: Option<Vec<NetworkPolicyPeer>>,
}
