//! How a Service routes, and what a PodDisruptionBudget protects.

use super::network_spec::fields;
use super::object;
use crate::HEADLESS;
use k8s_openapi::api::core::v1::{self as k8s, ServicePort};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_core::model::{Budget, Kind, Port, Routing, Service, TargetPort};
use serde_json::json;

pub fn service(service: &k8s::Service) -> Service {
    let spec = service.spec.clone().unwrap_or_default();
    let addresses = spec.cluster_ips.iter().flatten().filter_map(|address| address.parse().ok()).collect();
    let fields = fields(json!(spec));
    let has_no_address = spec.cluster_ip.as_deref() == Some(HEADLESS);
    let routing = Routing {
        selector: spec.selector.unwrap_or_default(),
        headless: has_no_address && spec.publish_not_ready_addresses == Some(true),
        ports: spec.ports.into_iter().flatten().map(port).collect(),
    };
    Service { object: object(Kind::Service, &service.metadata), routing, addresses, fields }
}

fn port(port: ServicePort) -> Port {
    let target_port = port.target_port.map(|target| match target {
        IntOrString::Int(number) => TargetPort::Number(number),
        IntOrString::String(name) => TargetPort::Name(name),
    });
    Port { name: port.name, port: port.port, target_port }
}

pub fn budget(budget: &PodDisruptionBudget) -> Budget {
    let spec = budget.spec.clone().unwrap_or_default();
    let fields = fields(json!(spec));
    let selector = spec.selector.unwrap_or_default();
    let min_available = match spec.min_available {
        Some(IntOrString::Int(number)) => number.try_into().ok(),
        Some(IntOrString::String(_)) | None => None,
    };
    Budget {
        object: object(Kind::Budget, &budget.metadata),
        min_available,
        selector: selector.match_labels.unwrap_or_default(),
        has_other_terms: spec.max_unavailable.is_some() || selector.match_expressions.is_some(),
        fields,
    }
}
