//! The EndpointSlices of aliases, and the NetworkPolicy.

use super::metadata;
use k8s_openapi::api::discovery::v1::{Endpoint, EndpointConditions, EndpointPort, EndpointSlice};
use k8s_openapi::api::networking::v1::{
    NetworkPolicy, NetworkPolicyIngressRule, NetworkPolicyPeer, NetworkPolicyPort, NetworkPolicySpec,
};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_core::model::{Aliases, CLIENT_PORT, Family, Ingress, METRICS_PORT, Metadata, Object, keys};
use serde::Deserialize;
use serde_json::{Result, Value};

/// The label by which an EndpointSlice names its Service.
pub(crate) const SERVICE_NAME: &str = "kubernetes.io/service-name";
/// The label that every namespace has.
pub(crate) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
/// The label that the chart gives the operator's Pods.
const OPERATOR: (&str, &str) = ("app.kubernetes.io/name", "quorate");
const TCP: &str = "TCP";

/// `existing` is the one that it replaces.
pub fn alias_slice(name: &str, existing: Option<&Object>, metadata: &Metadata, aliases: &Aliases) -> EndpointSlice {
    let mut metadata = metadata::replacing(name, existing, metadata);
    metadata.labels.get_or_insert_default().insert(SERVICE_NAME.into(), aliases.service.clone());
    EndpointSlice {
        metadata,
        address_type: Family::of(aliases.address).to_string(),
        endpoints: alias_endpoints(aliases),
        ports: Some(alias_ports(aliases)),
    }
}

pub(crate) fn alias_endpoints(aliases: &Aliases) -> Vec<Endpoint> {
    let endpoint = |hostname: &String| Endpoint {
        addresses: vec![aliases.address.to_string()],
        hostname: Some(hostname.clone()),
        conditions: Some(EndpointConditions { ready: Some(true), ..Default::default() }),
        ..Default::default()
    };
    aliases.hostnames.iter().map(endpoint).collect()
}

pub(crate) fn alias_ports(aliases: &Aliases) -> Vec<EndpointPort> {
    let name = Some(aliases.port_name.clone());
    vec![EndpointPort { name, port: Some(CLIENT_PORT.into()), protocol: Some(TCP.into()), app_protocol: None }]
}

pub fn network_policy(
    name: &str,
    existing: Option<&Object>,
    metadata: &Metadata,
    ingress: &Ingress,
) -> Result<NetworkPolicy> {
    Ok(NetworkPolicy { metadata: metadata::replacing(name, existing, metadata), spec: Some(policy_spec(ingress)?) })
}

/// It goes by the cluster's name and not its incarnation, so a recovery never has to wait for it.
pub(crate) fn policy_spec(ingress: &Ingress) -> Result<NetworkPolicySpec> {
    let mut rules = vec![from_own_pods(&ingress.cluster), from_operator(&ingress.operator_namespace)];
    rules.extend(from_callers(ingress.callers.clients.as_deref(), CLIENT_PORT)?);
    rules.extend(from_callers(ingress.callers.metrics.as_deref(), METRICS_PORT)?);
    let is_member = LabelSelectorRequirement { key: keys::MEMBER.into(), operator: "Exists".into(), values: None };
    let members =
        LabelSelector { match_expressions: Some(vec![is_member]), ..labelled(keys::CLUSTER, &ingress.cluster) };
    Ok(NetworkPolicySpec {
        pod_selector: Some(members),
        policy_types: Some(vec!["Ingress".into()]),
        ingress: Some(rules),
        egress: None,
    })
}

/// Members and agents.
fn from_own_pods(cluster: &str) -> NetworkPolicyIngressRule {
    let values = Some(vec![cluster.into(), format!("{cluster}{}", keys::AGENT_SUFFIX)]);
    let is_own = LabelSelectorRequirement { key: keys::CLUSTER.into(), operator: "In".into(), values };
    let pods = LabelSelector { match_expressions: Some(vec![is_own]), match_labels: None };
    let from = vec![NetworkPolicyPeer { pod_selector: Some(pods), ..Default::default() }];
    NetworkPolicyIngressRule { from: Some(from), ports: None }
}

fn from_operator(namespace: &str) -> NetworkPolicyIngressRule {
    let operator = NetworkPolicyPeer {
        namespace_selector: Some(labelled(NAMESPACE_NAME, namespace)),
        pod_selector: Some(labelled(OPERATOR.0, OPERATOR.1)),
        ip_block: None,
    };
    NetworkPolicyIngressRule { from: Some(vec![operator]), ports: Some(vec![port(CLIENT_PORT), port(METRICS_PORT)]) }
}

/// A rule with an empty `from` would let anyone in, so for nobody there is no rule.
fn from_callers(callers: Option<&[Value]>, number: u16) -> Result<Option<NetworkPolicyIngressRule>> {
    let from = match callers {
        Some([]) => return Ok(None),
        Some(callers) => Some(callers.iter().map(NetworkPolicyPeer::deserialize).collect::<Result<_>>()?),
        None => None,
    };
    Ok(Some(NetworkPolicyIngressRule { from, ports: Some(vec![port(number)]) }))
}

pub(crate) fn port(number: u16) -> NetworkPolicyPort {
    NetworkPolicyPort { port: Some(IntOrString::Int(number.into())), protocol: Some(TCP.into()), end_port: None }
}

fn labelled(key: &str, value: &str) -> LabelSelector {
    LabelSelector { match_labels: Some([(key.into(), value.into())].into()), match_expressions: None }
}
