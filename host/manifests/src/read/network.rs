//! What an EndpointSlice of aliases and the NetworkPolicy say. Each is understood only if it would be rendered so.

use super::object;
use crate::render::network::{self as render, NAMESPACE_NAME, SERVICE_NAME};
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::{self as k8s, NetworkPolicyIngressRule, NetworkPolicySpec};
use quorate_core::model::{
    AliasSlice, Aliases, CLIENT_PORT, Callers, Ingress, Kind, METRICS_PORT, NetworkPolicy, keys,
};
use serde_json::{Value, json};

pub fn alias_slice(slice: &EndpointSlice) -> AliasSlice {
    AliasSlice { object: object(Kind::EndpointSlice, &slice.metadata), aliases: aliases(slice) }
}

fn aliases(slice: &EndpointSlice) -> Option<Aliases> {
    let endpoints = &slice.endpoints;
    let ports = slice.ports.as_ref()?;
    let aliases = Aliases {
        service: slice.metadata.labels.as_ref()?.get(SERVICE_NAME)?.clone(),
        port_name: ports.first()?.name.clone()?,
        hostnames: endpoints.iter().filter_map(|endpoint| endpoint.hostname.clone()).collect(),
        address: endpoints.first()?.addresses.first()?.parse().ok()?,
    };
    let is_as_rendered = *endpoints == render::alias_endpoints(&aliases) && *ports == render::alias_ports(&aliases);
    is_as_rendered.then_some(aliases)
}

pub fn network_policy(policy: &k8s::NetworkPolicy) -> NetworkPolicy {
    let ingress = policy.spec.as_ref().and_then(ingress);
    NetworkPolicy { object: object(Kind::NetworkPolicy, &policy.metadata), ingress }
}

fn ingress(spec: &NetworkPolicySpec) -> Option<Ingress> {
    let [_own_pods, operator, others @ ..] = spec.ingress.as_deref()? else { return None };
    let operator_namespace = operator.from.as_ref()?.first()?.namespace_selector.as_ref()?;
    let ingress = Ingress {
        cluster: spec.pod_selector.as_ref()?.match_labels.as_ref()?.get(keys::CLUSTER)?.clone(),
        operator_namespace: operator_namespace.match_labels.as_ref()?.get(NAMESPACE_NAME)?.clone(),
        callers: Callers { clients: callers(others, CLIENT_PORT), metrics: callers(others, METRICS_PORT) },
    };
    (render::policy_spec(&ingress).ok()? == *spec).then_some(ingress)
}

fn callers(rules: &[NetworkPolicyIngressRule], port: u16) -> Option<Vec<Value>> {
    let ports = Some(vec![render::port(port)]);
    match rules.iter().find(|rule| rule.ports == ports) {
        Some(rule) => Some(rule.from.as_ref()?.iter().map(|caller| json!(caller)).collect()),
        None => Some(Vec::new()),
    }
}
