//! The Services and the disruption budget.

use super::{Stamp, pod::METRICS_PORT};
use quorate_core::ledger::Ledger;
use quorate_core::names::{CLIENT_PORT, PEER_PORT};
use quorate_core::observation::{Cluster, Kind};
use serde_json::{Value, json};

pub struct Fitting {
    pub kind: Kind,
    /// What to create if it is missing.
    pub manifest: Value,
    /// The part of its spec that is put back if it changes.
    pub enforced: Value,
}

pub fn fittings(cluster: &Cluster, ledger: &Ledger, min_available: usize) -> Vec<Fitting> {
    let (names, stamp) = (&cluster.names, Stamp::new(&cluster.names, ledger));
    let fitting = |kind: Kind, version: &str, name: &str, rest: &Value, enforced: Value| {
        let mut spec = enforced.clone();
        json_patch::merge(&mut spec, rest);
        let metadata = stamp.metadata(name, None, Some(&cluster.reference()));
        Fitting {
            kind,
            manifest: json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}),
            enforced,
        }
    };
    let port = |name: &str, port: u16| json!({"name": name, "port": port, "targetPort": port});
    let service = |name: &String| {
        let inherited = ledger.source.as_ref().and_then(|source| source.services.get(name));
        let is_headless = inherited.map_or(*name != names.cluster, |spec| spec["clusterIP"] == "None");
        let mut enforced = match is_headless {
            // A member must be found by name before it can become ready.
            true => json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": stamp.selector()}),
            false => json!({"selector": stamp.voters()}),
        };
        let standard = [port("client", CLIENT_PORT), port("peer", PEER_PORT), port("metrics", METRICS_PORT)];
        let essentials = |it: &Value| json!({"name": it["name"], "port": it["port"], "targetPort": it["targetPort"]});
        enforced["ports"] = match inherited {
            Some(spec) => spec["ports"].as_array().into_iter().flatten().map(essentials).collect(),
            None => standard[..if is_headless { 3 } else { 1 }].into(),
        };
        fitting(Kind::Service, "v1", name, inherited.unwrap_or(&json!({})), enforced)
    };
    let selector = json!({"matchLabels": stamp.voters(), "matchExpressions": null});
    let budget = json!({"minAvailable": min_available, "maxUnavailable": null, "selector": selector});
    ledger
        .services(names)
        .iter()
        .map(service)
        .chain([fitting(Kind::Budget, "policy/v1", &names.cluster, &json!({}), budget)])
        .collect()
}
