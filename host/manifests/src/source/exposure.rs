//! The `service` and the `disruptions.budget` that describe a source's.

use super::inventory::Inventory;
use super::pod_settings::without_empty_fields;
use super::process::Process;
use super::takeover::{budgets, numbered_ports, selects_just_members};
use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::ResourceExt;
use quorate_core::model::{CLIENT_PORT, Source};
use quorate_core::quorum;
use serde_json::{Value, json};

/// Annotations that the tools which applied or provisioned a Service have left on it, by what their keys contain.
const BOOKKEEPING: [&str; 7] =
    ["kubectl.kubernetes.io/", "helm.sh/", "argocd", "fluxcd", "neg-status", "ip-allocated-from-pool", "cattle.io/"];

/// Null for a plain ClusterIP Service on etcd's port. The ledger keeps every Service's type and ports in any case, but
/// not what keeps a load balancer private, should that have to be made again.
pub fn service(inventory: &Inventory, process: &Process) -> Value {
    let Some((service, spec)) = client_service(inventory, process) else { return Value::Null };
    let type_ = spec.type_.as_deref().filter(|type_| *type_ != "ClusterIP");
    let mut annotations = service.annotations().clone();
    annotations.retain(|key, _| !BOOKKEEPING.iter().any(|words| key.contains(words)));
    let external_traffic_policy = if type_.is_some() { unless(&spec.external_traffic_policy, "Cluster") } else { None };
    without_empty_fields(json!({
        "type": type_,
        "annotations": annotations,
        "ports": ports(service, process),
        "loadBalancerSourceRanges": spec.load_balancer_source_ranges,
        "loadBalancerClass": spec.load_balancer_class,
        "allocateLoadBalancerNodePorts": spec.allocate_load_balancer_node_ports.filter(|allocates| !allocates),
        "externalTrafficPolicy": external_traffic_policy,
        "internalTrafficPolicy": unless(&spec.internal_traffic_policy, "Cluster"),
        "trafficDistribution": spec.traffic_distribution,
        "sessionAffinity": unless(&spec.session_affinity, "None"),
        "ipFamilyPolicy": unless(&spec.ip_family_policy, "SingleStack"),
    }))
}

/// None for Kubernetes' default, which the spec need not repeat.
fn unless<'a>(value: &'a Option<String>, default: &str) -> Option<&'a str> {
    value.as_deref().filter(|value| *value != default)
}

/// The one that `spec.service` applies to.
fn client_service<'a>(inventory: &'a Inventory, process: &Process) -> Option<(&'a Service, &'a ServiceSpec)> {
    let name = &inventory.named.name;
    let mut candidates = Vec::new();
    for service in &inventory.services {
        let Some(spec) = &service.spec else { continue };
        let is_for_source = spec.selector.as_ref().is_some_and(|selector| selects_just_members(inventory, selector));
        let has_address = spec.cluster_ip.as_deref() != Some(crate::HEADLESS);
        let has_client_port = numbered_ports(service, process.container).iter().any(leads_to_clients);
        let is_anothers = inventory.foreign_controller(&service.metadata).is_some();
        if is_for_source && has_address && has_client_port && !is_anothers {
            candidates.push((service, spec));
        }
    }
    candidates.into_iter().min_by_key(|(service, _)| Source::rank_for_clients(name, &service.name_any()))
}

fn leads_to_clients(port: &ServicePort) -> bool {
    port.target_port.clone().unwrap_or(IntOrString::Int(port.port)) == IntOrString::Int(CLIENT_PORT.into())
}

/// None unless clients use another port than etcd's, or one on the nodes.
fn ports(service: &Service, process: &Process) -> Option<Vec<Value>> {
    let ports = numbered_ports(service, process.container);
    let for_clients = ports.iter().find(|port| leads_to_clients(port))?;
    let is_usual = for_clients.port == i32::from(CLIENT_PORT) && for_clients.node_port.is_none();
    // The spec cannot say that a port has no name, or another protocol.
    let can_be_said = ports.iter().all(|port| port.name.is_some() && unless(&port.protocol, "TCP").is_none());
    if is_usual || !can_be_said {
        return None;
    }
    let describe = |port: &ServicePort| {
        without_empty_fields(json!({
            "name": port.name,
            "port": port.port,
            "targetPort": port.target_port,
            "nodePort": port.node_port,
            "appProtocol": port.app_protocol,
        }))
    };
    Some(ports.iter().map(describe).collect())
}

/// Null unless the source's asks for more than a majority, or lets unready Pods go.
///
/// A source with no budget still gets one: that is most charts' default, and seldom anyone's choice.
pub fn budget(inventory: &Inventory) -> Value {
    let Some(spec) = budgets(inventory).find_map(|budget| budget.spec.as_ref()) else { return Value::Null };
    let members = inventory.pods.len();
    let majority = quorum(members);
    let can_be_spared = members - majority;
    let min_available = count(&spec.min_available).map(|least| least.min(members));
    without_empty_fields(json!({
        "minAvailable": min_available.filter(|least| *least > majority),
        "maxUnavailable": count(&spec.max_unavailable).filter(|most| *most < can_be_spared),
        "unhealthyPodEvictionPolicy": unless(&spec.unhealthy_pod_eviction_policy, "IfHealthyBudget"),
    }))
}

fn count(amount: &Option<IntOrString>) -> Option<usize> {
    match amount.as_ref()? {
        IntOrString::Int(number) => usize::try_from(*number).ok(),
        IntOrString::String(_) => None,
    }
}
