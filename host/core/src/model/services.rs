//! The Services and the PodDisruptionBudget.

use super::{CLIENT_PORT, Ledger, METRICS_PORT, Names, Object, PEER_PORT, Stamp};
use crate::Pairs;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub object: Object,
    pub routing: Routing,
}

/// The part of a Service's spec that is put back if it changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Routing {
    pub selector: Pairs,
    /// It has no address of its own, and publishes its Pods' before they are ready.
    pub headless: bool,
    pub ports: Vec<Port>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    pub name: Option<String>,
    pub port: i32,
    pub target_port: Option<TargetPort>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum TargetPort {
    Number(i32),
    Name(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Budget {
    pub object: Object,
    /// None unless it is a plain number.
    pub min_available: Option<usize>,
    pub selector: Pairs,
    /// It also has `maxUnavailable`, or selects by expressions.
    pub has_other_terms: bool,
}

impl Routing {
    /// How the Service of this name should route.
    pub fn wanted(names: &Names, ledger: &Ledger, service: &str) -> Self {
        let inherited = ledger.source.as_ref().and_then(|source| source.services.get(service));
        let headless = match inherited {
            Some(spec) => spec["clusterIP"] == "None",
            None => service != names.cluster,
        };
        let ports = match inherited {
            Some(spec) => inherited_ports(spec),
            None if headless => {
                vec![port("client", CLIENT_PORT), port("peer", PEER_PORT), port("metrics", METRICS_PORT)]
            }
            None => vec![port("client", CLIENT_PORT)],
        };
        let stamp = Stamp::new(&names.cluster, ledger);
        // A member must be found by name before it can become a voter, or ready.
        let selector = if headless { stamp.members() } else { stamp.voters() };
        Self { selector, headless, ports }
    }

    /// Whether all that is wanted is there. Ports that others have added may stay.
    pub fn satisfies(&self, wanted: &Self) -> bool {
        let has_ports = wanted.ports.iter().all(|port| self.ports.contains(port));
        self.selector == wanted.selector && has_ports && (self.headless || !wanted.headless)
    }
}

fn port(name: &str, number: u16) -> Port {
    Port { name: Some(name.into()), port: number.into(), target_port: Some(TargetPort::Number(number.into())) }
}

fn inherited_ports(spec: &Value) -> Vec<Port> {
    Vec::deserialize(&spec["ports"]).unwrap_or_default()
}
