//! The breadth-first search from one start.

use super::fingerprint::fingerprint;
use super::{Bounds, Failure, Outcome, moves};
use crate::generate::History;
use crate::{Setup, story};
use std::collections::HashMap;
use std::mem::take;

struct State {
    history: History,
    spent: Spent,
}

/// How much of the bounds a history has used.
#[derive(Clone, Copy, Default)]
struct Spent {
    moves: usize,
    faults: usize,
    crashes: usize,
}

struct Search<'a> {
    bounds: Bounds,
    setup: &'a Setup,
    /// By fingerprint, what it took each time to get there.
    seen: HashMap<u64, Vec<Spent>>,
    /// The states that are one move further than those being explored.
    next: Vec<State>,
    outcome: Outcome,
}

/// Stops at the first violation, to which no shorter history leads.
pub(super) fn explore(start: &str, bounds: Bounds, setup: &Setup) -> Outcome {
    let mut history = History::new(setup.clone());
    for line in start.lines() {
        assert!(history.simulation.play(line).is_some(), "cannot play `{line}` of {start:?}");
        history.lines.push(line.into());
    }
    let mut search = Search { bounds, setup, seen: HashMap::new(), next: Vec::new(), outcome: Outcome::default() };
    if let Err(failure) = search.run(State { history, spent: Spent::default() }) {
        search.outcome.failures.push(failure);
    }
    search.outcome
}

impl Search<'_> {
    fn run(&mut self, start: State) -> Result<(), Failure> {
        self.reach(start)?;
        while !self.next.is_empty() {
            for state in take(&mut self.next) {
                self.try_policies(&state)?;
                self.try_faults(&state)?;
            }
        }
        Ok(())
    }

    fn try_policies(&mut self, state: &State) -> Result<(), Failure> {
        let spent = Spent { moves: state.spent.moves + 1, ..state.spent };
        let is_last_move = self.ends_with(spent);
        // A crash in the last move could only leave out writes that are judged without it.
        let may_crash = spent.crashes < self.bounds.crashes && !is_last_move;
        for line in moves::answers(&state.history.simulation).into_iter().chain(moves::waits(is_last_move)) {
            let writes = self.make_move(state, &[&line], spent)?;
            if !may_crash {
                continue;
            }
            for write in 0..writes {
                let crash = format!("crash at {write} for 0");
                self.make_move(state, &[&crash, &line], Spent { crashes: spent.crashes + 1, ..spent })?;
            }
        }
        Ok(())
    }

    fn try_faults(&mut self, state: &State) -> Result<(), Failure> {
        let spent = Spent { moves: state.spent.moves + 1, ..state.spent };
        // The operator would never get to see what the last move did.
        if self.ends_with(spent) {
            return Ok(());
        }
        let world = state.history.simulation.world();
        if moves::can_heal(&world) {
            self.make_move(state, &["heal"], spent)?;
        }
        if spent.faults < self.bounds.faults {
            for fault in moves::faults(&world) {
                self.make_move(state, &[&fault], Spent { faults: spent.faults + 1, ..spent })?;
            }
        }
        Ok(())
    }

    /// Plays the lines on a copy, unless no operator could survive them. Gives how many writes the operator tried.
    fn make_move(&mut self, from: &State, lines: &[&str], spent: Spent) -> Result<u64, Failure> {
        let mut history = fork(&from.history);
        if !lines.iter().all(|line| history.attempt(line)) {
            return Ok(0);
        }
        self.outcome.transitions += 1;
        let writes = history.simulation.operator().attempts - from.history.simulation.operator().attempts;
        self.reach(State { history, spent })?;
        Ok(writes)
    }

    /// Judges a state, and keeps it for later if it is new and there are moves left.
    fn reach(&mut self, state: State) -> Result<(), Failure> {
        self.judge(&state.history, state.spent)?;
        if self.ends_with(state.spent) || !self.is_new(&state) {
            return Ok(());
        }
        self.outcome.states += 1;
        if self.bounds.must_recover {
            let mut recovered = fork(&state.history);
            recovered.attempt("recover");
            self.judge(&recovered, state.spent)?;
        }
        if state.spent.moves < self.bounds.depth {
            state.history.simulation.operator().log.clear();
            self.next.push(state);
        }
        Ok(())
    }

    /// Whether nothing follows a history that has spent this much.
    fn ends_with(&self, spent: Spent) -> bool {
        spent.moves == self.bounds.depth && !self.bounds.must_recover
    }

    /// A state that has been seen is as good as new if more faults or crashes are left this time.
    fn is_new(&mut self, State { history, spent }: &State) -> bool {
        let visits = self.seen.entry(fingerprint(&history.simulation)).or_default();
        if visits.iter().any(|earlier| earlier.faults <= spent.faults && earlier.crashes <= spent.crashes) {
            return false;
        }
        visits.push(*spent);
        true
    }

    fn judge(&self, history: &History, spent: Spent) -> Result<(), Failure> {
        let Some(violation) = history.simulation.violation() else { return Ok(()) };
        Err(Failure { moves: spent.moves, violation, story: story::retell(&history.lines.join("\n"), self.setup) })
    }
}

fn fork(history: &History) -> History {
    History { simulation: history.simulation.fork(), lines: history.lines.clone() }
}
