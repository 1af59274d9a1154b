//! How the members are spread over nodes and zones, and where a new one would be best.

use super::Situation;
use crate::model::{Member, Node, Observation, Placement};
use crate::quorum;
use std::collections::{BTreeMap, BTreeSet};

/// What can fail as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Domain {
    Node,
    Zone,
}

/// A node or zone that holds most of the voters.
pub(crate) struct Majority<'a> {
    pub domain: Domain,
    pub name: &'a str,
    pub voters: usize,
    /// There are places enough for none to hold a majority.
    pub is_avoidable: bool,
}

/// The nodes of the voters that stay, one entry for each voter that has a node.
pub(crate) struct Layout<'a> {
    pub nodes: Vec<&'a Node>,
}

impl Domain {
    fn of(self, node: &Node) -> Option<&str> {
        match self {
            Self::Node => Some(&node.name),
            Self::Zone => node.zone.as_deref(),
        }
    }
}

impl<'a> Layout<'a> {
    /// How many voters each node or zone holds.
    pub fn counts(&self, domain: Domain) -> BTreeMap<&'a str, usize> {
        let mut counts = BTreeMap::new();
        for name in self.nodes.iter().filter_map(|node| domain.of(node)) {
            *counts.entry(name).or_default() += 1;
        }
        counts
    }

    /// How many voters are in the node's zone, and how many on the node. Less is better, and the zone matters more.
    pub fn crowding_at(&self, place: &Node) -> (usize, usize) {
        let in_zone = self.nodes.iter().filter(|node| node.zone == place.zone).count();
        let on_node = self.nodes.iter().filter(|node| node.name == place.name).count();
        (in_zone, on_node)
    }

    /// As it would be with one voter fewer on this node.
    pub fn without(&self, left: &Node) -> Self {
        let mut nodes = self.nodes.clone();
        if let Some(position) = nodes.iter().position(|node| node.name == left.name) {
            nodes.remove(position);
        }
        Self { nodes }
    }

    fn is_shared(&self, domain: Domain) -> bool {
        self.counts(domain).values().any(|voters| *voters > 1)
    }
}

impl Observation {
    /// Whether it matters where else members could run. For a cluster that is at rest and spread out, it does not.
    pub fn needs_places(&self) -> bool {
        let Some(ledger) = &self.cluster.ledger else { return false };
        let layout = Situation { observed: self, ledger }.layout();
        let one_needs_a_place = ledger.members.iter().any(|member| !member.started || member.disowned);
        let has_other_zones = self.surroundings.facts.zones.len() > 1;
        one_needs_a_place
            || layout.nodes.iter().any(|node| node.is_draining())
            || layout.is_shared(Domain::Node)
            || (has_other_zones && layout.is_shared(Domain::Zone))
    }
}

impl<'a> Situation<'a> {
    pub fn staying_voters(self) -> impl Iterator<Item = &'a Member> {
        self.ledger.voters().filter(|voter| !voter.disowned)
    }

    pub fn layout(self) -> Layout<'a> {
        Layout { nodes: self.staying_voters().filter_map(|voter| self.node(voter)).collect() }
    }

    /// The nodes that a new member may be given, and could stay on.
    pub fn open_places(self) -> impl Iterator<Item = &'a Node> {
        self.observed.surroundings.places.iter().filter(|place| !place.is_draining())
    }

    /// The one that most needs mending.
    pub fn majority(self) -> Option<Majority<'a>> {
        let layout = self.layout();
        let majorities =
            [Domain::Zone, Domain::Node].into_iter().filter_map(|domain| self.majority_in(&layout, domain));
        majorities.max_by_key(|majority| majority.is_avoidable)
    }

    fn majority_in(self, layout: &Layout<'a>, domain: Domain) -> Option<Majority<'a>> {
        let all = self.staying_voters().count();
        let counts = layout.counts(domain);
        let (&name, &voters) = counts.iter().find(|(_, voters)| **voters >= quorum(all))?;
        let mut usable: BTreeSet<&str> = self.open_places().filter_map(|place| domain.of(place)).collect();
        usable.extend(counts.keys());
        let most_in_one_at_best = all.div_ceil(usable.len());
        Some(Majority { domain, name, voters, is_avoidable: most_in_one_at_best < quorum(all) })
    }

    /// Nothing for a member that has run, since its volume has a place already.
    pub fn placement_for(self, member: &str) -> Placement {
        if self.ledger.member(member).is_some_and(|recorded| recorded.started) {
            return Placement::default();
        }
        let leaving = self.ledger.members.iter().filter(|other| other.disowned && other.name != member);
        let mut placement =
            Placement { leaving: leaving.map(|other| other.name.clone()).collect(), ..Placement::default() };
        let layout = self.layout();
        let Some((least_in_zone, least_on_node)) = self.open_places().map(|place| layout.crowding_at(place)).min()
        else {
            return placement;
        };
        for node in self.ledger.members.iter().filter_map(|other| self.node(other)) {
            let (in_zone, on_node) = layout.crowding_at(node);
            if in_zone > least_in_zone {
                placement.crowded_zones.extend(node.zone.clone());
            }
            if on_node > least_on_node || node.is_draining() {
                placement.crowded_nodes.insert(node.name.clone());
            }
        }
        placement
    }
}
