//! The cap on how many clusters roll at once.
//!
//! A cluster reserves a turn for each pass in which it has outdated members, and keeps it while it goes on restarting
//! them. One whose policy waits, or whose rollout has halted, soon gives its turn to another.

use parking_lot::Mutex;
use quorate_core::names::Names;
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

    pub fn reserve(&self, names: &Names) -> bool {
        let mut taken = self.taken.lock();
        let has_room = taken.contains_key(names) || taken.len() < self.most;
        if has_room {
            taken.entry(names.clone()).or_default();
        }
        has_room
    }

    pub fn renew(&self, names: &Names) {
        self.taken.lock().entry(names.clone()).and_modify(|last| *last = Some(Instant::now()));
    }

    /// Ends a pass. `unfinished` says that the cluster is not Ready yet.
    pub fn release(&self, names: &Names, unfinished: bool) {
        self.taken
            .lock()
            .retain(|holder, last| holder != names || unfinished && last.is_some_and(|it| it.elapsed() < KEPT_FOR));
    }
}
