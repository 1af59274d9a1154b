//! The Services and the PodDisruptionBudget.

use super::{CLIENT_PORT, Fields, Ledger, METRICS_PORT, Names, Object, PEER_PORT, Source, Stamp};
use crate::Pairs;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::net::IpAddr;

#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub object: Object,
    pub routing: Routing,
    /// Its cluster IPs, one of each family.
    pub addresses: Vec<IpAddr>,
    pub fields: Fields,
}

/// The part of a Service's spec that is put back if it changes.
#[derive(Clone, Debug, PartialEq)]
pub struct Routing {
    pub selector: Pairs,
    /// It has no address of its own, and publishes its Pods' before they are ready.
    pub headless: bool,
    /// None are wanted where the spec gives them.
    pub ports: Vec<Port>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    pub name: Option<String>,
    pub port: i32,
    pub target_port: Option<TargetPort>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    pub fields: Fields,
}

impl Routing {
    /// How the Service of this name should route.
    pub fn wanted(names: &Names, ledger: &Ledger, service: &str) -> Self {
        let inherited = ledger.source.as_ref().and_then(|source| source.services.get(service));
        let headless = match inherited {
            Some(spec) => is_headless(spec),
            None => service != names.cluster && service != names.aliases_service(),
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

impl Port {
    pub fn leads_to_clients(&self) -> bool {
        match &self.target_port {
            None => self.port == i32::from(CLIENT_PORT),
            Some(TargetPort::Number(number)) => *number == i32::from(CLIENT_PORT),
            Some(TargetPort::Name(name)) => name == "client",
        }
    }
}

impl Ledger {
    /// The Service that `spec.service` is about.
    pub fn client_service<'a>(&'a self, names: &'a Names) -> &'a str {
        self.source.as_ref().map_or(&names.cluster, |source| source.client_service(&names.cluster))
    }
}

impl Source {
    /// Some sources give the cluster's name to their headless Service, and some let the user choose another.
    pub fn client_service<'a>(&'a self, cluster: &'a str) -> &'a str {
        let is_for_clients =
            |spec: &Value| !is_headless(spec) && inherited_ports(spec).iter().any(Port::leads_to_clients);
        let candidates = self.services.iter().filter(|(_, spec)| is_for_clients(spec)).map(|(name, _)| name.as_str());
        candidates.min_by_key(|name| Self::rank_for_clients(cluster, name)).unwrap_or(cluster)
    }

    /// Of the Services that have an address and lead to the client port, the one with the least is the clients'.
    pub fn rank_for_clients(cluster: &str, service: &str) -> impl Ord + use<> {
        (service != cluster, service.strip_prefix(cluster) != Some("-client"), service.to_owned())
    }
}

fn is_headless(spec: &Value) -> bool {
    spec["clusterIP"] == "None"
}

fn port(name: &str, number: u16) -> Port {
    Port { name: Some(name.into()), port: number.into(), target_port: Some(TargetPort::Number(number.into())) }
}

fn inherited_ports(spec: &Value) -> Vec<Port> {
    Vec::deserialize(&spec["ports"]).unwrap_or_default()
}
