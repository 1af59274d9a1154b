//! The cap on how many clusters roll at once.
//!
//! A cluster reserves a turn for each pass in which it has outdated members, and keeps it while it goes on restarting
//! them. One whose policy waits, or whose rollout has halted, soon gives its turn to another.

use parking_lot::Mutex;
use quorate_core::model::Names;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

const KEPT_FOR: Duration = Duration::from_secs(120);

pub struct Turns {
    most: usize,
    /// When each cluster that has a turn last restarted a member.
    taken: Mutex<BTreeMap<Names, Option<Instant>>>,
}

impl Turns {
    pub fn new(most: usize) -> Self {
        Self { most, taken: Mutex::default() }
    }

    /// Whether the cluster has a turn, which it is given if one is free.
    pub fn reserve(&self, names: &Names) -> bool {
        let mut taken = self.taken.lock();
        if taken.contains_key(names) {
            return true;
        }
        if taken.len() >= self.most {
            return false;
        }
        taken.insert(names.clone(), None);
        true
    }

    /// Notes that the cluster has restarted a member.
    pub fn renew(&self, names: &Names) {
        if let Some(last_restart) = self.taken.lock().get_mut(names) {
            *last_restart = Some(Instant::now());
        }
    }

    /// Ends a pass. `unfinished` says that the cluster is not Ready yet.
    pub fn release(&self, names: &Names, unfinished: bool) {
        let mut taken = self.taken.lock();
        let last_restart = taken.get(names).copied().flatten();
        let restarted_lately = last_restart.is_some_and(|time| time.elapsed() < KEPT_FOR);
        let keeps_turn = unfinished && restarted_lately;
        if !keeps_turn {
            taken.remove(names);
        }
    }
}
