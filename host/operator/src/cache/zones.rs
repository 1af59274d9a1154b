//! The zones that have a node, counted as nodes come and go, so that no pass has to read every node.

use super::store::Change;
use k8s_openapi::api::core::v1::Node;
use kube::ResourceExt;
use parking_lot::RwLock;
use quorate_manifests::ZONE;
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Zones {
    nodes_in: RwLock<BTreeMap<String, usize>>,
}

impl Zones {
    /// Sorted.
    pub fn names(&self) -> Vec<String> {
        self.nodes_in.read().keys().cloned().collect()
    }

    /// It must hear of every change to the cache of nodes.
    pub(super) fn count(&self, change: &Change<Node>) {
        let mut nodes_in = self.nodes_in.write();
        if let Some(zone) = change.new.as_ref().and_then(zone_of) {
            *nodes_in.entry(zone.clone()).or_default() += 1;
        }
        if let Some(zone) = change.old.as_ref().and_then(zone_of)
            && let Some(nodes) = nodes_in.get_mut(zone)
        {
            *nodes -= 1;
            if *nodes == 0 {
                nodes_in.remove(zone);
            }
        }
    }
}

fn zone_of(node: &Node) -> Option<&String> {
    node.labels().get(ZONE).filter(|zone| !zone.is_empty())
}

#[cfg(test)]
mod tests {
    use super::super::store::Cache;
    use super::*;
    use serde_json::{from_value, json};

    fn node(name: &str, zone: &str) -> Node {
        from_value(json!({"metadata": {"name": name, "labels": {ZONE: zone}}})).unwrap()
    }

    #[test]
    fn a_zone_lasts_as_long_as_it_has_a_node() {
        let nodes = Cache::default();
        let zones = Zones::default();
        for (name, zone) in [("a", "west"), ("b", "west"), ("b", "west"), ("c", "east"), ("d", "")] {
            zones.count(&nodes.insert(node(name, zone)));
        }
        assert_eq!(zones.names(), ["east", "west"]);

        zones.count(&nodes.remove(&node("a", "west")));
        zones.count(&nodes.insert(node("c", "north")));
        assert_eq!(zones.names(), ["north", "west"]);

        zones.count(&nodes.remove(&node("b", "west")));
        assert_eq!(zones.names(), ["north"]);
    }
}
