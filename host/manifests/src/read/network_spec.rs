//! Parsing `spec.service`, `spec.networkPolicy` and `spec.disruptions.budget`.

use k8s_openapi::api::networking::v1::NetworkPolicyPeer;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::network::{ClientService, NetworkPolicy, ServicePort};
use quorate_core::model::{
    BudgetSpec, CLIENT_PORT, Callers, Field, Fields, METRICS_PORT, NetworkSpec, PEER_PORT, Settings,
};
use serde_json::{Value, json};

pub(super) fn network(spec: &EtcdClusterSpec) -> NetworkSpec {
    NetworkSpec {
        service: spec.service.as_ref().map(service).unwrap_or_default(),
        callers: spec.network_policy.as_ref().map(callers),
    }
}

pub(super) fn budget(spec: &EtcdClusterSpec) -> BudgetSpec {
    let Some(budget) = &spec.disruptions.budget else { return BudgetSpec::default() };
    BudgetSpec {
        is_off: !budget.enabled,
        min_available: budget.min_available.and_then(|count| count.try_into().ok()),
        max_unavailable: budget.max_unavailable.and_then(|count| count.try_into().ok()),
        settings: Settings { fields: fields(json!(budget)), ..Settings::default() },
    }
}

fn service(service: &ClientService) -> Settings {
    let mut fields = fields(json!(service));
    fields.entry(Field::Ports).and_modify(|ports| *ports = service.ports.iter().map(port).collect());
    Settings { labels: service.labels.clone(), annotations: service.annotations.clone(), fields }
}

/// The spec spells these as Kubernetes does.
pub(super) fn fields(mut spec: Value) -> Fields {
    Field::ALL.iter().filter_map(|field| Some((*field, spec.get_mut(field.as_str())?.take()))).collect()
}

/// A key that is null must be absent from the Service's port, and one that is left out may have any value.
fn port(port: &ServicePort) -> Value {
    // By number where it can be, since the Pods of an adopted cluster may name their ports otherwise.
    let target = match &port.target_port {
        None => json!(number_of(&port.name).unwrap_or(CLIENT_PORT)),
        Some(IntOrString::Int(number)) => json!(number),
        Some(IntOrString::String(name)) => number_of(name).map_or_else(|| json!(name), |number| json!(number)),
    };
    let mut wanted = json!({
        "name": port.name,
        "protocol": "TCP",
        "port": port.port,
        "targetPort": target,
        "appProtocol": port.app_protocol,
    });
    if let Some(node_port) = port.node_port {
        wanted["nodePort"] = node_port.into();
    }
    wanted
}

fn number_of(port_name: &str) -> Option<u16> {
    match port_name {
        "client" => Some(CLIENT_PORT),
        "peer" => Some(PEER_PORT),
        "metrics" => Some(METRICS_PORT),
        _ => None,
    }
}

fn callers(policy: &NetworkPolicy) -> Callers {
    let stored = |callers: &Vec<NetworkPolicyPeer>| callers.iter().map(|caller| as_stored(json!(caller))).collect();
    Callers { clients: policy.clients.as_ref().map(stored), metrics: policy.metrics.as_ref().map(stored) }
}

/// The API server drops empty lists and empty `matchLabels`. With them, the policy would never seem to be right.
fn as_stored(value: Value) -> Value {
    match value {
        Value::Object(mut fields) => {
            fields.retain(|key, field| *field != json!([]) && !(key == "matchLabels" && *field == json!({})));
            fields.into_iter().map(|(key, field)| (key, as_stored(field))).collect()
        }
        Value::Array(items) => items.into_iter().map(as_stored).collect(),
        other => other,
    }
}
