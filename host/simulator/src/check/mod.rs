//! `quorate policy check`: one module's policies, beside the built-in ones, in histories that vary all that a policy
//! may branch on.
//!
//! A history fails if the policy fails or is refused, if it does [harm](Harm) that the built-in policy would not have
//! done in its place, or if it keeps the cluster from converging whatever the time and whatever it is told.

mod expectation;
mod grounds;
mod harm;
mod history;
mod keys;
mod release;
mod start;
mod stories;
mod variants;
mod watch;

pub use crate::told::Place;
pub use expectation::{Expectation, Unmeetable};
pub use harm::Harm;
pub use keys::Key;
pub use stories::{Story, Unplayable};
pub use watch::{Findings, LongestHold};

pub(crate) use release::Releases;
pub(crate) use watch::Watch;

use crate::campaign::{self, Failure};
use crate::generate::{History, Openings};
use crate::{Setup, Simulation, Tally};
use quorate_core::model::{Hook, View};
use quorate_core::plan::Planner;
use quorate_core::policy::{Gate, Lineup, Policy};
use quorate_core::record::Record;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use watch::Purpose;

/// Seconds for which certificates last, so that no hold outlasts one.
const CERTIFICATE_LIFETIME: u64 = 100 * 365 * 86_400;

/// What is checked, and on what terms.
#[derive(Clone)]
pub struct Check {
    /// The module's policy for each hook that it serves.
    pub candidates: BTreeMap<Hook, Arc<dyn Policy>>,
    pub builtins: Lineup,
    /// The labels, annotations and facts to vary.
    pub keys: Vec<Key>,
    /// Harm that is counted, and fails no history.
    pub allowed: BTreeSet<Harm>,
    /// A real cluster that each history starts as.
    pub start: Option<Arc<View>>,
}

#[derive(Default)]
pub struct Outcome {
    pub histories: u64,
    pub converged: u64,
    pub tally: Tally,
    pub findings: Findings,
    /// Of the built-in policies, in the same histories.
    pub baseline: Findings,
    pub failure: Option<Case>,
}

/// A history that failed.
pub struct Case {
    pub failure: Failure,
    /// Its events alone, as a story file has them.
    pub events: Vec<String>,
    /// The decision that is to blame, if one is.
    pub record: Option<Record>,
}

impl Check {
    /// Adds the keys that the module says it reads. One that it reads only when another is set takes a second round.
    pub fn find_keys(&mut self) {
        const ROUNDS: u64 = 3;
        const HISTORIES: u64 = 16;
        for round in 0..ROUNDS {
            let check = Arc::new(self.clone());
            let seeds = round * HISTORIES..(round + 1) * HISTORIES;
            let (reads, _) = campaign::each_seed(seeds, |seed, openings| {
                let history = history::play(&check, Purpose::FindKeys, seed, openings);
                (history.simulation.watch(|watch| watch.reads.clone()), false)
            });
            let known = self.keys.len();
            keys::add(&mut self.keys, reads.into_iter().flatten().collect());
            if self.keys.len() == known {
                return;
            }
        }
    }

    /// Runs the seeds on every core until one fails. `done` is called after each history.
    pub fn run(&self, seeds: Range<u64>, done: impl Fn() + Sync) -> Outcome {
        let check = Arc::new(self.clone());
        let builtin = Arc::new(self.baseline());
        let (outcomes, failed) = campaign::each_seed(seeds, |seed, openings| {
            let simulation = history::play(&check, Purpose::Judge, seed, openings).simulation;
            let baseline = match simulation.watch(Watch::known_baseline) {
                Some(findings) => findings,
                None => history::play(&builtin, Purpose::Compare, seed, openings).simulation.findings(),
            };
            done();
            (Outcome::of(&simulation, baseline), simulation.has_failed())
        });
        let mut total = Outcome::default();
        for outcome in outcomes {
            total.add(outcome);
        }
        total.failure = failed.map(|seed| shorten(&check, seed));
        total
    }

    /// The same, with the built-in policies in the candidates' place and no gate.
    fn baseline(&self) -> Self {
        let builtin = |hook: &Hook| Some((*hook, self.builtin(*hook)?.clone()));
        Self { candidates: self.candidates.keys().filter_map(builtin).collect(), ..self.clone() }
    }

    /// None for a gate.
    fn builtin(&self, hook: Hook) -> Option<&Arc<dyn Policy>> {
        self.builtins.get(&hook)?.first()
    }

    /// A world with no cluster yet, and an operator that has only the built-in policies.
    fn new_history(&self) -> History {
        let planner = Planner { policies: self.builtins.clone(), ..Planner::default() };
        let history = History::new(Setup { planner, relief: None });
        {
            let terms = &mut history.simulation.world_mut().manifest.terms;
            terms.lifetime = CERTIFICATE_LIFETIME;
            terms.ca_lifetime = 2 * CERTIFICATE_LIFETIME;
        }
        history
    }

    /// Puts the candidates in force, and has them watched.
    fn put_in_force(self: &Arc<Self>, simulation: &Simulation, purpose: Purpose) {
        let mut operator = simulation.operator();
        operator.watch = Some(Watch::new(self.clone(), purpose));
        operator.log.clear();
        operator.tally = Tally::default();
        let planner = &mut operator.setup.planner;
        for (hook, policy) in &self.candidates {
            if *hook == Hook::Gate {
                planner.gates.push(Gate { holds_repairs: true, ..Gate::new(policy.clone()) });
            } else {
                planner.policies.insert(*hook, vec![policy.clone()]);
            }
        }
    }
}

impl Outcome {
    /// Of one history.
    fn of(simulation: &Simulation, baseline: Findings) -> Self {
        let findings = simulation.findings();
        let converged = u64::from(!simulation.has_failed());
        Self { histories: 1, converged, tally: simulation.tally(), findings, baseline, failure: None }
    }

    pub fn add(&mut self, other: Self) {
        self.histories += other.histories;
        self.converged += other.converged;
        self.tally.add(&other.tally);
        self.findings.add(other.findings);
        self.baseline.add(other.baseline);
        self.failure = self.failure.take().or(other.failure);
    }
}

impl Case {
    fn new(failure: Failure, history: History) -> Self {
        let record = history.simulation.watch(|watch| watch.culprit.clone());
        Self { failure, events: history.lines, record }
    }
}

/// Drops each event that the failure can do without.
fn shorten(check: &Arc<Check>, seed: u64) -> Case {
    let mut openings = Openings::default();
    let whole = history::play(check, Purpose::Judge, seed, &mut openings);
    let mut replay = |purpose, lines: &[String]| {
        let (opening, events) = lines.split_first()?;
        let mut history = history::open(check, purpose, opening, &mut openings);
        let story = format!("  {opening}\n{}", campaign::tell(&mut history, events));
        let violation = history.simulation.violation()?;
        Some(Case::new(Failure { seed, violation, story }, history))
    };
    let lines = campaign::fewest_lines(whole.lines.clone(), |lines| replay(Purpose::Shorten, lines).is_some());
    // Shortening looks less hard for the end of a hold, so what it has found has to be confirmed.
    let told = replay(Purpose::Judge, &lines).or_else(|| replay(Purpose::Judge, &whole.lines));
    told.unwrap_or_else(|| {
        let violation = whole.simulation.violation().unwrap_or_default();
        Case::new(Failure { seed, violation, story: whole.lines.join("\n") }, whole)
    })
}
