//! The Services and the PodDisruptionBudget.

use super::metadata;
use crate::{METRICS_PORT, Stamp};
use k8s_openapi::api::core::v1::{Service, ServicePort, ServiceSpec};
use k8s_openapi::api::policy::v1::{PodDisruptionBudget, PodDisruptionBudgetSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::{CLIENT_PORT, Names, PEER_PORT};
use serde::Deserialize;
use serde_json::{Value, json};

/// The cluster IP of a headless Service.
const HEADLESS: &str = "None";

/// An object that the operator keeps in part as it made it.
pub struct Maintained<K> {
    /// What to create if it is missing.
    pub manifest: K,
    /// The part of its spec that is put back if it changes. It is a merge patch, so null means absent.
    pub enforced: Value,
}

/// In the order of their names. Fails only if an inherited Service in the ledger has been tampered with.
pub fn services(names: &Names, ledger: &Ledger, cluster: &Reference) -> serde_json::Result<Vec<Maintained<Service>>> {
    let stamp = Stamp::new(names, ledger);
    let mut services = Vec::new();
    for name in ledger.services(names) {
        let inherited = ledger.source.as_ref().and_then(|source| source.services.get(&name));
        let mut spec = match inherited {
            Some(stored) => ServiceSpec::deserialize(stored)?,
            None if name == names.cluster => for_clients(),
            None => for_members(),
        };
        if is_headless(&spec) {
            spec.selector = Some(stamp.selector());
            // A member must be found by name before it can become ready.
            spec.publish_not_ready_addresses = Some(true);
        } else {
            spec.selector = Some(stamp.voters());
        }
        let enforced = enforced_part(&spec);
        let metadata = metadata::of_child(&stamp, &name, Some(cluster));
        services.push(Maintained { manifest: Service { metadata, spec: Some(spec), status: None }, enforced });
    }
    Ok(services)
}

fn for_clients() -> ServiceSpec {
    ServiceSpec { ports: Some(vec![port("client", CLIENT_PORT)]), ..Default::default() }
}

fn for_members() -> ServiceSpec {
    ServiceSpec {
        cluster_ip: Some(HEADLESS.into()),
        ports: Some(vec![port("client", CLIENT_PORT), port("peer", PEER_PORT), port("metrics", METRICS_PORT)]),
        ..Default::default()
    }
}

fn port(name: &str, number: u16) -> ServicePort {
    ServicePort {
        name: Some(name.into()),
        port: number.into(),
        target_port: Some(IntOrString::Int(number.into())),
        ..Default::default()
    }
}

fn is_headless(spec: &ServiceSpec) -> bool {
    spec.cluster_ip.as_deref() == Some(HEADLESS)
}

/// A Service's type, address and node ports are the user's to change.
fn enforced_part(spec: &ServiceSpec) -> Value {
    let essentials = |port: &ServicePort| json!({"name": port.name, "port": port.port, "targetPort": port.target_port});
    let ports: Vec<Value> = spec.ports.iter().flatten().map(essentials).collect();
    let mut enforced = json!({"selector": spec.selector, "ports": ports});
    if is_headless(spec) {
        enforced["clusterIP"] = HEADLESS.into();
        enforced["publishNotReadyAddresses"] = true.into();
    }
    enforced
}

pub fn budget(
    names: &Names,
    ledger: &Ledger,
    cluster: &Reference,
    min_available: usize,
) -> Maintained<PodDisruptionBudget> {
    let stamp = Stamp::new(names, ledger);
    let manifest = PodDisruptionBudget {
        metadata: metadata::of_child(&stamp, &names.cluster, Some(cluster)),
        spec: Some(PodDisruptionBudgetSpec {
            min_available: Some(IntOrString::Int(min_available.try_into().unwrap_or(i32::MAX))),
            selector: Some(LabelSelector { match_labels: Some(stamp.voters()), match_expressions: None }),
            ..Default::default()
        }),
        status: None,
    };
    let enforced = json!({
        "minAvailable": min_available,
        "maxUnavailable": null,
        "selector": {"matchLabels": stamp.voters(), "matchExpressions": null},
    });
    Maintained { manifest, enforced }
}
