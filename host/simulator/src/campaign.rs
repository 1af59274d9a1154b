//! Running many seeded histories, and making the story of one that fails short enough to read.

use crate::generate;
use crate::operator::{Cast, Simulation, Tally};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Seed {}, shortened:\n\n{}\n{}", self.seed, self.story, self.violation)
    }
}

/// Runs the seeds on every core until one fails. `done` is called after each history.
pub fn run(seeds: Range<u64>, cast: impl Fn(u64) -> Cast + Sync, done: impl Fn() + Sync) -> Outcome {
    let (next, first_failure) = (AtomicU64::new(seeds.start), AtomicU64::new(u64::MAX));
    let work = || {
        let (mut histories, mut converged, mut tally) = (0, 0, Tally::default());
        loop {
            let seed = next.fetch_add(1, Relaxed);
            if seed >= seeds.end.min(first_failure.load(Relaxed)) {
                return (histories, converged, tally);
            }
            let (simulation, _) = improvise(seed, cast(seed));
            if simulation.violation().is_some() {
                first_failure.fetch_min(seed, Relaxed);
            } else {
                converged += 1;
            }
            histories += 1;
            tally.add(&simulation.tally);
            done();
        }
    };
    let mut outcome = Outcome { histories: 0, converged: 0, tally: Tally::default(), failure: None };
    std::thread::scope(|scope| {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        for worker in (0..cores).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            let (histories, converged, tally) = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            outcome.histories += histories;
            outcome.converged += converged;
            outcome.tally.add(&tally);
        }
    });
    let failed = Some(first_failure.into_inner()).filter(|seed| seeds.contains(seed));
    Outcome { failure: failed.map(|seed| shorten(seed, &cast(seed))), ..outcome }
}

fn improvise(seed: u64, cast: Cast) -> (Simulation, Vec<String>) {
    let mut dice = fastrand::Rng::with_seed(seed);
    let mut simulation = Simulation::new(cast);
    let mut lines = Vec::new();
    let mut play = |simulation: &mut Simulation, line: String| {
        if attempt(simulation, &line) {
            lines.push(line);
        }
    };
    play(&mut simulation, generate::opening(&mut dice));
    for _ in 0..dice.u8(3..12) {
        let event = generate::event(&mut dice, &simulation);
        for line in event.lines().map(String::from).chain(generate::pause(&mut dice)) {
            play(&mut simulation, line);
        }
    }
    play(&mut simulation, "recover".into());
    (simulation, lines)
}

fn attempt(simulation: &mut Simulation, line: &str) -> bool {
    let playable = simulation.violation().is_none() && generate::is_survivable(line, simulation);
    // An event that names nothing may still have had an effect, so it stays in the story.
    playable.then(|| simulation.play(line)).is_some()
}

/// Drops each event that the failure can do without.
fn shorten(seed: u64, cast: &Cast) -> Failure {
    let replay = |lines: &[String]| {
        let mut simulation = Simulation::new(cast.clone());
        let mut story = String::new();
        for line in lines {
            if attempt(&mut simulation, line) {
                story += &format!("  {line}\n");
                let omitted = simulation.log.len().saturating_sub(12);
                story.extend((omitted > 0).then(|| format!("      ({omitted} earlier steps)\n")));
                story.extend(simulation.log.drain(..).skip(omitted).map(|step| format!("      {step}\n")));
            }
        }
        simulation.violation().map(|violation| Failure { seed, violation: violation.into(), story })
    };
    let (simulation, mut lines) = improvise(seed, cast.clone());
    let violation = simulation.violation().unwrap_or_default().into();
    let mut shortest = replay(&lines).unwrap_or(Failure { seed, violation, story: lines.join("\n") });
    let mut length = usize::MAX;
    while lines.len() < length {
        length = lines.len();
        for index in (1..length).rev() {
            let fewer = [&lines[..index], &lines[index + 1..]].concat();
            if let Some(failure) = replay(&fewer) {
                (lines, shortest) = (fewer, failure);
            }
        }
    }
    shortest
}
