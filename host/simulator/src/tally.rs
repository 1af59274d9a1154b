//! Counting what happened in a history.

use quorate_core::model::{Action, WriteKind};
use quorate_core::policy::Consultation;
use quorate_sandbox::Builtins;
use std::collections::BTreeMap;

/// What the policies and the operator did.
#[derive(Clone, Debug, Default)]
pub struct Tally {
    pub decisions: u64,
    /// The actions that were carried out.
    pub steps: u64,
    /// By rule.
    pub refusals: BTreeMap<&'static str, u64>,
    pub failures: u64,
    /// The gates' answers.
    pub holds: u64,
    pub allows: u64,
    /// Of the policies that are not built in.
    pub peak_fuel: u64,
    pub peak_memory: u64,
    /// Those that succeeded.
    pub writes: BTreeMap<WriteKind, u64>,
    pub crashes: u64,
}

impl Tally {
    pub fn add(&mut self, other: &Self) {
        self.decisions += other.decisions;
        self.steps += other.steps;
        self.failures += other.failures;
        self.holds += other.holds;
        self.allows += other.allows;
        self.crashes += other.crashes;
        self.peak_fuel = self.peak_fuel.max(other.peak_fuel);
        self.peak_memory = self.peak_memory.max(other.peak_memory);
        for (rule, count) in &other.refusals {
            *self.refusals.entry(rule).or_default() += count;
        }
        for (kind, count) in &other.writes {
            *self.writes.entry(*kind).or_default() += count;
        }
    }

    pub(crate) fn count(&mut self, asked: &Consultation) {
        self.decisions += 1;
        if asked.policy.name != Builtins::NAME {
            self.peak_fuel = self.peak_fuel.max(asked.answer.fuel);
            self.peak_memory = self.peak_memory.max(asked.answer.memory);
        }
        if let Some(refusal) = &asked.refusal {
            *self.refusals.entry(refusal.rule.as_str()).or_default() += 1;
        }
        match &asked.answer.decision {
            Err(_) => self.failures += 1,
            Ok(decision) if decision.action == Action::Hold => self.holds += 1,
            Ok(decision) if decision.action == Action::Allow => self.allows += 1,
            Ok(_) => {}
        }
    }

    /// A line for each kind of write, with how many there were.
    pub fn table_of_writes(&self) -> String {
        let line = |kind: &WriteKind| format!("{kind:<22}{:>9}\n", self.writes.get(kind).unwrap_or(&0));
        WriteKind::ALL.iter().map(line).collect()
    }
}
