//! The nodes by zone, kept decoded as they come and go, so that no pass has to read every node.

use super::store::Change;
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use parking_lot::RwLock;
use quorate_core::model;
use quorate_manifests::ZONE;
use quorate_manifests::read::{self, NodeRequirements};
use std::collections::BTreeMap;

/// More than a cluster can have members, so that a zone's empty nodes are never all left out.
const ENOUGH_PLACES_IN_A_ZONE: usize = 17;
/// What stands for the zone of a node that has none.
const NO_ZONE: &str = "";

#[derive(Default)]
pub struct Topology {
    /// By zone, and then by name.
    nodes: RwLock<BTreeMap<String, BTreeMap<String, Node>>>,
}

impl Topology {
    /// Sorted.
    pub fn zones(&self) -> Vec<String> {
        self.nodes.read().keys().filter(|zone| *zone != NO_ZONE).cloned().collect()
    }

    /// The Ready nodes that a member may be put on: enough of each zone's, and all of those that are being drained.
    pub fn places(&self, requirements: &NodeRequirements) -> Vec<model::Node> {
        let mut places = Vec::new();
        for nodes in self.nodes.read().values() {
            let mut open = 0;
            for (name, node) in nodes {
                let may_be_draining = node.spec.as_ref().is_some_and(|spec| spec.taints.is_some());
                if (open >= ENOUGH_PLACES_IN_A_ZONE && !may_be_draining) || !requirements.admit(node) {
                    continue;
                }
                let place = read::node(name, Some(node));
                if place.is_draining() {
                    places.push(place);
                } else if !place.lost && open < ENOUGH_PLACES_IN_A_ZONE {
                    open += 1;
                    places.push(place);
                }
            }
        }
        places
    }

    /// It must hear of every change to the cache of nodes.
    pub(super) fn note(&self, change: Change<Node>) {
        let mut zones = self.nodes.write();
        if let Some(old) = &change.old
            && let Some(nodes) = zones.get_mut(zone_of(old))
        {
            nodes.remove(&old.name_any());
            if nodes.is_empty() {
                zones.remove(zone_of(old));
            }
        }
        if let Some(new) = change.new {
            zones.entry(zone_of(&new).into()).or_default().insert(new.name_any(), new);
        }
    }
}

fn zone_of(node: &Node) -> &str {
    node.labels().get(ZONE).map_or(NO_ZONE, String::as_str)
}

#[cfg(test)]
mod tests {
    use super::super::store::Cache;
    use super::*;
    use serde_json::{from_value, json};

    fn node(name: &str, zone: &str) -> Node {
        let ready = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        from_value(json!({"metadata": {"name": name, "labels": {ZONE: zone, "disk": "ssd"}}, "status": ready})).unwrap()
    }

    #[test]
    fn a_zone_lasts_as_long_as_it_has_a_node() {
        let nodes = Cache::default();
        let topology = Topology::default();
        for (name, zone) in [("a", "west"), ("b", "west"), ("b", "west"), ("c", "east"), ("d", "")] {
            topology.note(nodes.insert(node(name, zone)));
        }
        assert_eq!(topology.zones(), ["east", "west"]);

        topology.note(nodes.remove(&node("a", "west")));
        topology.note(nodes.insert(node("c", "north")));
        assert_eq!(topology.zones(), ["north", "west"]);

        topology.note(nodes.remove(&node("b", "west")));
        assert_eq!(topology.zones(), ["north"]);
    }

    #[test]
    fn places_are_ready_and_have_the_labels_and_a_large_zone_hides_no_other() {
        let nodes = Cache::default();
        let topology = Topology::default();
        for number in 0..100 {
            topology.note(nodes.insert(node(&format!("east-{number}"), "east")));
        }
        topology.note(nodes.insert(node("good", "west")));
        topology.note(nodes.insert(Node { status: None, ..node("lost", "west") }));
        let mut slow = node("slow", "west");
        slow.labels_mut().remove("disk");
        topology.note(nodes.insert(slow));

        let template = model::Template { pod: json!({"nodeSelector": {"disk": "ssd"}}), ..Default::default() };
        let places = topology.places(&NodeRequirements::of(&template).unwrap());
        let names: Vec<_> = places.iter().map(|place| place.name.as_str()).collect();
        assert_eq!(names[ENOUGH_PLACES_IN_A_ZONE..], ["good"]);
    }
}
