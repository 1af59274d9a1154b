//! Clusters that have just formed, kept for the next history that opens the same way.
//!
//! Forming is a good part of each history's work, and has no chance in it.

use crate::Simulation;
use quorate_core::policy::Lineup;
use std::collections::BTreeMap;
use std::sync::Arc;

/// For one campaign, whose histories all have the same guard.
#[derive(Default)]
pub struct Openings {
    /// Those that the clusters formed under.
    policies: Lineup,
    by_line: BTreeMap<String, Simulation>,
}

impl Openings {
    /// Plays the first line of a new simulation.
    pub(super) fn play(&mut self, simulation: &mut Simulation, line: &str) {
        if !line.starts_with("cluster") {
            simulation.play(line);
            return;
        }
        let setup = simulation.operator().setup.clone();
        let policies = setup.relief.as_ref().unwrap_or(&setup.planner.policies);
        if !are_the_same(policies, &self.policies) {
            *self = Self { policies: policies.clone(), by_line: BTreeMap::new() };
        }
        if let Some(formed) = self.by_line.get(line) {
            *simulation = formed.fork();
            simulation.operator().setup = setup;
        } else {
            simulation.play(line);
            self.by_line.insert(line.into(), simulation.fork());
        }
    }
}

fn are_the_same(one: &Lineup, other: &Lineup) -> bool {
    let addresses = |lineup: &Lineup| -> Vec<_> {
        lineup.values().flatten().map(|policy| Arc::as_ptr(policy).cast::<()>()).collect()
    };
    addresses(one) == addresses(other)
}
