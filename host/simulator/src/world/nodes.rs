//! Nodes that members share, the scheduler's choice among them, and drains.
//!
//! Until a story names some, each member has a node to itself. Faults strike a member's machine either way.

use super::World;
use quorate_core::model::{Kind, Node, Object, Request, Write, WriteError};
use std::collections::{BTreeMap, BTreeSet};

const ZONES: u8 = 3;

#[derive(Clone, Debug, Default)]
pub struct Nodes {
    pub shared: BTreeMap<String, Node>,
    /// Those of the members' own nodes, in turn, if a story has named them. None is a node with no zone.
    pub zones: Vec<Option<String>>,
    /// They look like any other, and have no room.
    full: BTreeSet<String>,
    /// Someone keeps trying to evict their Pods, as `kubectl drain` does.
    pub draining: BTreeSet<String>,
    /// A node, and at which restart or retirement from now its drain gets in first.
    racing: Option<(String, usize)>,
}

impl World {
    /// None means that the words are no event about nodes, or name none that exists.
    pub fn change_nodes(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["nodes", names] => self.add_nodes(names)?,
            ["zones", names] => self.set_zones(names),
            ["crowd", name] => _ = self.nodes.full.insert(self.nodes.shared.get(name)?.name.clone()),
            ["drain", name] => {
                self.set_cordon(name, true)?;
                self.nodes.draining.insert(name.into());
            }
            ["drain", name, "at", "step", number] => self.nodes.racing = Some((name.into(), number.parse().ok()?)),
            ["uncordon", name] => {
                self.nodes.racing = None;
                self.set_cordon(name, false)?;
                self.nodes.draining.remove(name);
            }
            _ => return None,
        }
        self.change();
        Some(())
    }

    /// As in `east1,east2,west1`. A node's zone is its name less the number.
    pub(super) fn add_nodes(&mut self, names: &str) -> Option<()> {
        for name in names.split(',') {
            let zone = name.strip_suffix(|letter: char| letter.is_ascii_digit())?;
            self.nodes
                .shared
                .insert(name.into(), Node { name: name.into(), zone: Some(zone.into()), ..Node::default() });
        }
        Some(())
    }

    fn set_zones(&mut self, names: &str) {
        self.nodes.zones = names.split(',').map(|name| (name != "-").then(|| name.into())).collect();
        let of_pods = self.api.pods.values_mut().filter_map(|pod| pod.node.as_mut());
        let of_volumes = self.api.volumes.values_mut().filter_map(|volume| volume.node.as_mut());
        for node in of_pods.chain(of_volumes).filter(|node| !self.nodes.shared.contains_key(&node.name)) {
            node.zone = self.nodes.own(&node.name).zone;
        }
    }

    fn set_cordon(&mut self, name: &str, cordoned: bool) -> Option<()> {
        self.nodes.shared.get_mut(name)?.cordoned = cordoned;
        let of_pods = self.api.pods.values_mut().filter_map(|pod| pod.node.as_mut());
        let of_volumes = self.api.volumes.values_mut().filter_map(|volume| volume.node.as_mut());
        for node in of_pods.chain(of_volumes).filter(|node| node.name == name) {
            node.cordoned = cordoned;
        }
        Some(())
    }

    /// Where the member's Pod runs or would. None if no node will take it.
    ///
    /// Like the real scheduler it goes by what the Pod prefers, and then by the Pods that it is told to count.
    pub(super) fn schedule(&self, member: &str) -> Option<Node> {
        if self.nodes.shared.is_empty() {
            return Some(self.nodes.own(member));
        }
        if let Some(bound) = self.api.pods.get(member).and_then(|pod| pod.node.clone()) {
            return Some(bound);
        }
        let of_volume = self.volume_of(member).and_then(|volume| volume.node.as_ref());
        let fits = |node: &&Node| match of_volume {
            Some(only) => node.name == only.name,
            None => !self.nodes.full.contains(&node.name),
        };
        let placement = &self.machines.get(member)?.placement;
        let counted = self.api.pods.iter().filter(|(name, _)| !placement.leaving.contains(*name));
        let taken: Vec<_> = counted.filter_map(|(_, pod)| pod.node.as_ref()).collect();
        let rank = |node: &&Node| {
            let is_in_crowded_zone = node.zone.as_ref().is_some_and(|zone| placement.crowded_zones.contains(zone));
            let in_zone = taken.iter().filter(|other| other.zone == node.zone).count();
            let on_node = taken.iter().filter(|other| other.name == node.name).count();
            (is_in_crowded_zone, placement.crowded_nodes.contains(&node.name), in_zone, on_node)
        };
        self.nodes.shared.values().filter(|node| !node.cordoned).filter(fits).min_by_key(rank).cloned()
    }

    /// Lets a drain in just ahead of a write that takes a member away.
    pub fn race(&mut self, write: &Write) {
        let stops_a_pod =
            matches!(write, Write::Evict(_) | Write::Delete { object: Object { kind: Kind::Pod, .. }, force: false });
        let retires = matches!(write, Write::Etcd { request: Request::Remove(_), .. });
        if !stops_a_pod && !retires {
            return;
        }
        match self.nodes.racing.take() {
            Some((node, step)) if step > 1 => self.nodes.racing = Some((node, step - 1)),
            Some((node, _)) => {
                self.change_nodes(&["drain", &node]);
                self.run_drains();
            }
            None => {}
        }
    }

    pub(super) fn run_drains(&mut self) {
        for node in self.nodes.draining.clone() {
            let pods = self.pods_on(&node);
            if pods.is_empty() {
                self.nodes.draining.remove(&node);
            }
            for pod in pods {
                // It tries again.
                let _refused = self.evict(&pod);
            }
        }
    }

    pub fn pods_on(&self, node: &str) -> Vec<String> {
        let pods = self.api.pods.values().filter(|pod| pod.node.as_ref().is_some_and(|on| on.name == node));
        pods.map(|pod| pod.object.name.clone()).collect()
    }

    /// As the API server does it: a Pod that is not Ready may go while the budget is met.
    pub(super) fn evict(&mut self, name: &str) -> Result<(), WriteError> {
        let Some(pod) = self.staying_pod(name) else { return Ok(()) };
        if self.api.budget_covers(pod) {
            let covered = self.api.pods.values().filter(|other| self.api.budget_covers(other));
            let others_ready =
                covered.filter(|other| other.ready && !other.object.deleting && other.object.name != name);
            let min_available = self.api.budget.as_ref().and_then(|budget| budget.min_available).unwrap_or(0);
            if others_ready.count() < min_available {
                return Err(WriteError::Failed("the disruption budget does not allow it".into()));
            }
        }
        self.delete(Kind::Pod, name);
        Ok(())
    }
}

impl Nodes {
    fn own(&self, member: &str) -> Node {
        let number = member.rsplit('-').next().and_then(|number| number.parse::<usize>().ok()).unwrap_or(0);
        let zone = match number.checked_rem(self.zones.len()) {
            Some(turn) => self.zones[turn].clone(),
            None => member.bytes().last().map(|digit| format!("zone-{}", digit % ZONES)),
        };
        Node { name: member.into(), zone, ..Node::default() }
    }
}
