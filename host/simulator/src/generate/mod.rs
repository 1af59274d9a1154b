//! Making a history from a seed. Each event is chosen with an eye on the world that the last one left.

mod everything;
pub mod membership;
mod openings;
mod survivable;

pub use openings::Openings;

use crate::{Setup, Simulation};
use fastrand::Rng;

/// Which events a campaign's histories are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mix {
    /// Faults and edits that policies have a say in.
    Membership,
    /// Those, amid each of the [scenarios](crate::scenario).
    Everything,
}

/// A simulation with the lines that it has played.
pub struct History {
    pub simulation: Simulation,
    pub lines: Vec<String>,
}

impl History {
    pub fn new(setup: Setup) -> Self {
        Self { simulation: Simulation::new(setup), lines: Vec::new() }
    }

    pub fn generate(mix: Mix, seed: u64, setup: Setup, openings: &mut Openings) -> Self {
        let mut history = Self::new(setup);
        let mut dice = Rng::with_seed(seed);
        match mix {
            Mix::Membership => membership::play(&mut history, &mut dice, openings),
            Mix::Everything => everything::play(&mut history, &mut dice, seed, openings),
        }
        history.attempt("recover");
        history
    }

    pub fn open(&mut self, line: String, openings: &mut Openings) {
        openings.play(&mut self.simulation, &line);
        self.lines.push(line);
    }

    /// Plays the line, unless it is too late or no operator could survive it. Gives whether it did.
    pub fn attempt(&mut self, line: &str) -> bool {
        if self.simulation.has_failed() || !survivable::is_survivable(line, &self.simulation) {
            return false;
        }
        // An event that names nothing may still have had an effect, so it stays in the story.
        self.simulation.play(line);
        self.lines.push(line.into());
        true
    }

    /// An event, which may be several lines, and then perhaps some time.
    pub fn attempt_and_pause(&mut self, event: &str, dice: &mut Rng) {
        let pause = pause(dice);
        for line in event.lines().chain(pause.as_deref()) {
            self.attempt(line);
        }
    }
}

fn pause(dice: &mut Rng) -> Option<String> {
    match dice.u8(..20) {
        0..5 => None,
        5 => Some(format!("sleep {}", dice.u8(1..60))),
        6..15 => Some(format!("run {}", dice.u8(1..8))),
        15..19 => Some(format!("run {}", dice.u8(8..45))),
        _ => Some("run 400".into()),
    }
}

pub fn pick<T: Copy>(dice: &mut Rng, options: &[T]) -> T {
    options[dice.usize(..options.len())]
}

pub fn one_in(dice: &mut Rng, cases: u8) -> bool {
    dice.u8(..cases) == 0
}
