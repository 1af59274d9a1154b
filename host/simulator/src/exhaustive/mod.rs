//! The exhaustive check: every history of a few moves from a starting state, over the real pass, judged by the oracles.
//!
//! `moves` lists what can happen next, and `search` tries all of it, breadth first. `fingerprint` says when two
//! histories have led to the same state, so that only one of them is taken further.

mod fingerprint;
mod moves;
mod search;

use crate::Setup;
use crate::campaign::on_every_core;
use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The story that leads to each starting state. Those with most to explore come first, so that no core is left
/// with one of them at the end.
pub const STARTS: &[&str] = &[
    // Scaling down, and settled.
    "cluster replicas=5\nedit replicas=3\nanswer wait",
    "cluster replicas=5",
    // A replacement has been promoted, and a learner is catching up.
    "cluster replicas=3\nmark demo-1\nrun 3\nidle 10\nanswer promote demo-3",
    "cluster replicas=3\nedit replicas=5\nrun 3",
    // One member into a rollout, into one that crashes etcd, and into a downgrade.
    "cluster replicas=3\nedit flags=1\nrun 2",
    "cluster replicas=3\nedit flaw=broken\nrun 8",
    "cluster replicas=3\nedit version=3.5.36\nrun 2",
    // NOSPACE, a leader that is to be replaced, and a member down.
    "cluster replicas=3\nfill",
    "cluster replicas=3\nmark demo-0",
    "cluster replicas=3\nstop demo-2",
    // Settled.
    "cluster replicas=3 spare=false",
    "cluster replicas=3 medium=memory",
    "cluster replicas=3",
    // No voter to spare.
    "cluster replicas=2\nedit flags=1\nanswer wait",
    "cluster replicas=2",
    "cluster replicas=1",
];

/// How far a search goes.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// The most moves in a history. A move is an answer, a wait, a fault, or the end of the faults.
    pub depth: usize,
    /// How many of those may be faults.
    pub faults: usize,
    /// In how many of them the operator may crash.
    pub crashes: usize,
    /// Whether the cluster must also converge from every state, once the faults end and its own policies are back.
    pub must_recover: bool,
}

#[derive(Default)]
pub struct Outcome {
    /// The different states from which the search went on. Those in which histories end are judged, but not counted.
    pub states: u64,
    /// The moves that were made and judged.
    pub transitions: u64,
    /// For each start from which something goes wrong, a shortest way there. The shortest of all is first.
    pub failures: Vec<Failure>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Failure {
    pub moves: usize,
    pub violation: String,
    /// A paragraph for a story file.
    pub story: String,
}

/// Searches from each start, on every core.
pub fn run(starts: &[&str], bounds: Bounds, setup: &Setup) -> Outcome {
    let next_start = AtomicUsize::new(0);
    let work = || {
        let mut share = Outcome::default();
        while let Some(start) = starts.get(next_start.fetch_add(1, Relaxed)) {
            share.add(search::explore(start, bounds, setup));
        }
        share
    };
    let mut outcome = Outcome::default();
    for share in on_every_core(work) {
        outcome.add(share);
    }
    outcome.failures.sort();
    outcome
}

impl Outcome {
    fn add(&mut self, other: Self) {
        self.states += other.states;
        self.transitions += other.transitions;
        self.failures.extend(other.failures);
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "depth {}, faults {}, crashes {}", self.depth, self.faults, self.crashes)?;
        if self.must_recover { write!(f, ", and then recovery") } else { Ok(()) }
    }
}
