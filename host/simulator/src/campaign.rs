//! Running many seeded histories, and making the story of one that fails short enough to read.

pub use crate::generate::Mix;

use crate::generate::{History, Openings};
use crate::{Setup, Tally};
use std::fmt;
use std::mem::take;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// How many of the steps that follow one event a story tells.
const MOST_STEPS_TOLD: usize = 12;

#[derive(Default)]
pub struct Outcome {
    pub histories: u64,
    pub converged: u64,
    pub tally: Tally,
    /// That of the lowest seed that failed.
    pub failure: Option<Failure>,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub seed: u64,
    pub violation: String,
    /// The events, each followed by what the operator did, indented.
    pub story: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Seed {}, shortened:\n\n{}\n{}", self.seed, self.story, self.violation)
    }
}

/// Runs the seeds on every core until one fails. `done` is called after each history.
pub fn run(mix: Mix, seeds: Range<u64>, setup: impl Fn(u64) -> Setup + Sync, done: impl Fn() + Sync) -> Outcome {
    let next_seed = AtomicU64::new(seeds.start);
    // A failure brings the end forward to its own seed.
    let end = AtomicU64::new(seeds.end);
    let work = || {
        let mut share = Outcome::default();
        let mut openings = Openings::default();
        loop {
            let seed = next_seed.fetch_add(1, Relaxed);
            if seed >= end.load(Relaxed) {
                return share;
            }
            let simulation = History::generate(mix, seed, setup(seed), &mut openings).simulation;
            if simulation.has_failed() {
                end.fetch_min(seed, Relaxed);
            } else {
                share.converged += 1;
            }
            share.histories += 1;
            share.tally.add(&simulation.tally());
            done();
        }
    };
    let mut outcome = Outcome::default();
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(work)).collect();
        for worker in workers {
            let share = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.histories += share.histories;
            outcome.converged += share.converged;
            outcome.tally.add(&share.tally);
        }
    });
    let failed = end.into_inner();
    if seeds.contains(&failed) {
        outcome.failure = Some(shorten(mix, failed, &setup(failed)));
    }
    outcome
}

/// Drops each event that the failure can do without. The opening stays.
fn shorten(mix: Mix, seed: u64, setup: &Setup) -> Failure {
    let History { simulation, mut lines } = History::generate(mix, seed, setup.clone(), &mut Openings::default());
    let untold = Failure { seed, violation: simulation.violation().unwrap_or_default(), story: lines.join("\n") };
    let mut shortest = replay(seed, setup, &lines).unwrap_or(untold);
    let mut has_shrunk = true;
    while take(&mut has_shrunk) {
        for index in (1..lines.len()).rev() {
            let mut fewer = lines.clone();
            fewer.remove(index);
            if let Some(failure) = replay(seed, setup, &fewer) {
                lines = fewer;
                shortest = failure;
                has_shrunk = true;
            }
        }
    }
    shortest
}

/// The story of these lines, if they fail.
fn replay(seed: u64, setup: &Setup, lines: &[String]) -> Option<Failure> {
    let mut history = History::new(setup.clone());
    let mut story = String::new();
    for line in lines {
        if !history.attempt(line) {
            continue;
        }
        story += &format!("  {line}\n");
        let steps = take(&mut history.simulation.operator().log);
        let omitted = steps.len().saturating_sub(MOST_STEPS_TOLD);
        if omitted > 0 {
            story += &format!("      ({omitted} earlier steps)\n");
        }
        for step in &steps[omitted..] {
            story += &format!("      {step}\n");
        }
    }
    Some(Failure { seed, violation: history.simulation.violation()?, story })
}
