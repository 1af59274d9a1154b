//! Running many seeded histories, and making the story of one that fails short enough to read.

pub use crate::generate::Mix;

use crate::generate::{History, Openings};
use crate::{Setup, Simulation, Tally};
use std::fmt;
use std::mem::take;
use std::ops::Range;
use std::panic::resume_unwind;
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

/// Runs the seeds on every core until one fails.
pub fn run(mix: Mix, seeds: Range<u64>, setup: impl Fn(u64) -> Setup + Sync) -> Outcome {
    let (histories, failed) = each_seed(seeds, |seed, openings| {
        let simulation = History::generate(mix, seed, setup(seed), openings).simulation;
        ((simulation.tally(), simulation.has_failed()), simulation.has_failed())
    });
    let mut outcome = Outcome::default();
    for (tally, has_failed) in histories {
        outcome.histories += 1;
        outcome.converged += u64::from(!has_failed);
        outcome.tally.add(&tally);
    }
    outcome.failure = failed.map(|seed| shorten(mix, seed, &setup(seed)));
    outcome
}

/// Plays seeds on every core, until `play` says that one has failed. Gives the lowest that did, and the results up to it.
pub(crate) fn each_seed<T: Send>(
    seeds: Range<u64>,
    play: impl Fn(u64, &mut Openings) -> (T, bool) + Sync,
) -> (Vec<T>, Option<u64>) {
    let next_seed = AtomicU64::new(seeds.start);
    // A failure brings the end forward to its own seed.
    let end = AtomicU64::new(seeds.end);
    let work = || {
        let mut results = Vec::new();
        let mut openings = Openings::default();
        loop {
            let seed = next_seed.fetch_add(1, Relaxed);
            if !(seeds.start..end.load(Relaxed)).contains(&seed) {
                return results;
            }
            let (result, has_failed) = play(seed, &mut openings);
            if has_failed {
                end.fetch_min(seed, Relaxed);
            }
            results.push((seed, result));
        }
    };
    let results = on_every_core(work).into_iter().flatten();
    let end = end.into_inner();
    let results = results.filter(|(seed, _)| *seed <= end).map(|(_, result)| result);
    let failed = if seeds.contains(&end) { Some(end) } else { None };
    (results.collect(), failed)
}

/// Runs it once on each, and gives the results.
pub(crate) fn on_every_core<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(&work)).collect();
        workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

fn shorten(mix: Mix, seed: u64, setup: &Setup) -> Failure {
    let History { simulation, lines } = History::generate(mix, seed, setup.clone(), &mut Openings::default());
    let untold = Failure { seed, violation: simulation.violation().unwrap_or_default(), story: lines.join("\n") };
    let replay = |lines: &[String]| {
        let mut history = History::new(setup.clone());
        let story = tell(&mut history, lines);
        Some(Failure { seed, violation: history.simulation.violation()?, story })
    };
    replay(&fewest_lines(lines, |lines| replay(lines).is_some())).unwrap_or(untold)
}

/// Drops each event that a failure can do without, in ever shorter runs. The opening stays.
pub(crate) fn fewest_lines(mut lines: Vec<String>, mut fails: impl FnMut(&[String]) -> bool) -> Vec<String> {
    let mut run = (lines.len() / 2).max(1);
    loop {
        let before = lines.len();
        let mut end = lines.len();
        while end > 1 {
            let start = end.saturating_sub(run).max(1);
            let fewer = [&lines[..start], &lines[end..]].concat();
            if fails(&fewer) {
                lines = fewer;
            }
            end = start;
        }
        if run == 1 && lines.len() == before {
            return lines;
        }
        run = (run / 2).max(1);
    }
}

/// Plays those of the lines that can be played, and gives their story.
pub(crate) fn tell(history: &mut History, lines: &[String]) -> String {
    let mut story = String::new();
    for line in lines {
        if history.attempt(line) {
            story += &paragraph(line, &history.simulation);
        }
    }
    story
}

/// An event that has just been played, and under it what the operator did.
pub(crate) fn paragraph(line: &str, simulation: &Simulation) -> String {
    let mut paragraph = format!("  {line}\n");
    let steps = take(&mut simulation.operator().log);
    let omitted = steps.len().saturating_sub(MOST_STEPS_TOLD);
    if omitted > 0 {
        paragraph += &format!("      ({omitted} earlier steps)\n");
    }
    for step in &steps[omitted..] {
        paragraph += &format!("      {step}\n");
    }
    paragraph
}
