//! The Services and the PodDisruptionBudget.

use super::metadata;
use crate::HEADLESS;
use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_core::Pairs;
use quorate_core::model::{Field, Fields, Metadata, Port, Routing, TargetPort};
use serde::Deserialize;
use serde_json::{Value, json};

/// `inherited` is the spec that it had as a source's. Fails only if that has been tampered with in the ledger.
pub fn service(
    name: &str,
    metadata: &Metadata,
    routing: &Routing,
    inherited: Option<&Value>,
) -> serde_json::Result<Service> {
    let mut spec = match inherited {
        Some(stored) => {
            // A takeover records no more than this. Other fields, such as externalIPs, reach beyond the namespace.
            let ServiceSpec { type_, cluster_ip, ports, .. } = ServiceSpec::deserialize(stored)?;
            ServiceSpec { type_, cluster_ip, ports, ..Default::default() }
        }
        None => ServiceSpec { ports: Some(ports(routing)), ..Default::default() },
    };
    spec.selector = Some(routing.selector.clone());
    if routing.headless {
        spec.cluster_ip = Some(HEADLESS.into());
        spec.publish_not_ready_addresses = Some(true);
    }
    Ok(Service { metadata: metadata::named(name, metadata), spec: Some(spec), status: None })
}

/// A new Service, with these fields in place of its own.
pub fn with_fields(mut service: Service, fields: &Fields) -> serde_json::Result<Service> {
    let mut spec = service.spec.take().unwrap_or_default();
    // Those that it inherited go with the type that it inherited.
    if fields.contains_key(&Field::Type) {
        spec.ports.iter_mut().flatten().for_each(|port| port.node_port = None);
    }
    let mut spec = json!(spec);
    for (field, value) in fields {
        spec[field.as_str()] = value.clone();
    }
    Ok(Service { spec: Some(ServiceSpec::deserialize(spec)?), ..service })
}

pub(super) fn ports(routing: &Routing) -> Vec<ServicePort> {
    routing.ports.iter().map(port).collect()
}

fn port(port: &Port) -> ServicePort {
    let target_port = port.target_port.clone().map(|target| match target {
        TargetPort::Number(number) => IntOrString::Int(number),
        TargetPort::Name(name) => IntOrString::String(name),
    });
    ServicePort { name: port.name.clone(), port: port.port, target_port, ..Default::default() }
}

pub fn budget(name: &str, metadata: &Metadata, selector: &Pairs, min_available: usize) -> PodDisruptionBudget {
    PodDisruptionBudget {
        metadata: metadata::named(name, metadata),
        spec: Some(PodDisruptionBudgetSpec {
            min_available: Some(IntOrString::Int(min_available.try_into().unwrap_or(i32::MAX))),
            selector: Some(LabelSelector { match_labels: Some(selector.clone()), match_expressions: None }),
            ..Default::default()
        }),
        status: None,
    }
}
