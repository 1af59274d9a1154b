//! The cap on how many clusters roll at once.
//!
//! A cluster reserves a turn for each pass in which it has outdated members, and keeps it while it goes on restarting
//! them. One whose policy waits, or whose rollout has halted, soon gives its turn to another.
//!
//! Namespaces share the turns. A free one goes to the waiting namespace that has fewest, and a namespace that has more
//! than its share gives one up between two restarts.

use parking_lot::Mutex;
use quorate_core::model::Names;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// How long a turn is kept after a restart.
const KEPT_FOR: Duration = Duration::from_secs(120);
/// Where turns cannot be shared evenly, the odd one changes hands after this long.
const LONGEST_TURN: Duration = Duration::from_secs(600);

pub struct Turns {
    most: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    taken: BTreeMap<Names, Turn>,
    /// The clusters that wait, by namespace. A namespace goes to the back when it is given a turn.
    line: Vec<(String, BTreeSet<Names>)>,
}

struct Turn {
    since: Instant,
    last_restart: Option<Instant>,
}

/// Where a pass has left a cluster's rollout.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    Finished,
    /// The cluster is not Ready yet.
    Unfinished,
    /// Its policy would go on, and only the lack of a turn stops it.
    Queued,
}

impl Turns {
    pub fn new(most: usize) -> Self {
        Self { most, state: Mutex::default() }
    }

    /// Whether the cluster may restart a member. It is given a turn if one is free and no other namespace is due.
    pub fn reserve(&self, names: &Names) -> bool {
        let mut state = self.state.lock();
        if state.taken.contains_key(names) {
            return !state.must_give_way(names, self.most);
        }
        if state.taken.len() >= self.most || state.another_is_due(&names.namespace) {
            return false;
        }
        state.taken.insert(names.clone(), Turn { since: Instant::now(), last_restart: None });
        state.leave_line(names);
        // The sort is stable, so this only moves the cluster's namespace to the back.
        state.line.sort_by_key(|(namespace, _)| *namespace == names.namespace);
        true
    }

    /// Notes that the cluster has restarted a member. Repairs need no turn, and cannot prolong one that is owed.
    pub fn renew(&self, names: &Names) {
        let mut state = self.state.lock();
        let must_give_way = state.must_give_way(names, self.most);
        if let Some(turn) = state.taken.get_mut(names) {
            let is_first_restart = turn.last_restart.is_none();
            if is_first_restart || !must_give_way {
                turn.last_restart = Some(Instant::now());
            }
        }
    }

    /// Ends a pass. Gives the cluster to wake, if a turn is free for one that waits.
    pub fn release(&self, names: &Names, progress: Progress) -> Option<Names> {
        let mut state = self.state.lock();
        let last_restart = state.taken.get(names).and_then(|turn| turn.last_restart);
        let restarted_lately = last_restart.is_some_and(|time| time.elapsed() < KEPT_FOR);
        let keeps_turn = progress == Progress::Unfinished && restarted_lately;
        if !keeps_turn {
            state.taken.remove(names);
        }
        match progress {
            Progress::Queued => state.join_line(names),
            Progress::Finished | Progress::Unfinished => state.leave_line(names),
        }
        if state.taken.len() >= self.most {
            return None;
        }
        let (_, clusters) = state.next_in_line()?;
        clusters.first().cloned()
    }
}

impl State {
    fn held_by(&self, namespace: &str) -> usize {
        self.taken.keys().filter(|names| names.namespace == namespace).count()
    }

    /// The first of the waiting namespaces that have fewest turns.
    fn next_in_line(&self) -> Option<&(String, BTreeSet<Names>)> {
        self.line.iter().min_by_key(|(namespace, _)| self.held_by(namespace))
    }

    fn another_is_due(&self, namespace: &str) -> bool {
        let Some((next, _)) = self.next_in_line() else { return false };
        next != namespace && self.held_by(next) <= self.held_by(namespace)
    }

    /// Such a cluster still counts as rolling until it asks for its next restart, so that the cap holds.
    fn must_give_way(&self, names: &Names, most: usize) -> bool {
        if self.taken.len() < most {
            return false;
        }
        let (Some(turn), Some((next, _))) = (self.taken.get(names), self.next_in_line()) else { return false };
        let lead = self.held_by(&names.namespace).saturating_sub(self.held_by(next));
        lead > 1 || (lead == 1 && turn.since.elapsed() >= LONGEST_TURN)
    }

    fn join_line(&mut self, names: &Names) {
        match self.line.iter_mut().find(|(namespace, _)| *namespace == names.namespace) {
            Some((_, clusters)) => _ = clusters.insert(names.clone()),
            None => self.line.push((names.namespace.clone(), [names.clone()].into())),
        }
    }

    fn leave_line(&mut self, names: &Names) {
        self.line.retain_mut(|(_, clusters)| {
            clusters.remove(names);
            !clusters.is_empty()
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cluster(name: &str) -> Names {
        let (namespace, cluster) = name.split_once('/').unwrap();
        Names::new(namespace, cluster)
    }

    /// A pass of a cluster whose policy wants a restart. Gives whether it made one.
    fn restarts(turns: &Turns, name: &str) -> bool {
        let names = cluster(name);
        let has_turn = turns.reserve(&names);
        if has_turn {
            turns.renew(&names);
        }
        turns.release(&names, if has_turn { Progress::Unfinished } else { Progress::Queued });
        has_turn
    }

    #[test]
    fn a_namespace_has_every_turn_only_until_another_waits() {
        let turns = Turns::new(2);
        assert_eq!(["a/1", "a/2", "a/3", "b/1"].map(|name| restarts(&turns, name)), [true, true, false, false]);

        // The member that a/1 has restarted is not back yet, so its turn is not free.
        assert!(!turns.reserve(&cluster("a/1")));
        assert_eq!(turns.release(&cluster("a/1"), Progress::Unfinished), None);
        assert!(!restarts(&turns, "b/1"));

        assert_eq!(["a/1", "a/3", "b/1", "a/2"].map(|name| restarts(&turns, name)), [false, false, true, true]);
    }

    #[test]
    fn a_single_turn_goes_round_the_namespaces() {
        let turns = Turns::new(1);
        let arrivals = ["a/1", "a/2", "a/3", "b/1", "b/2"];
        assert_eq!(arrivals.map(|name| restarts(&turns, name)), [true, false, false, false, false]);
        for pair in ["a/1", "a/2", "b/1", "a/3", "b/2"].windows(2) {
            assert_eq!(turns.release(&cluster(pair[0]), Progress::Finished), Some(cluster(pair[1])));
            assert!(restarts(&turns, pair[1]));
        }
    }

    #[test]
    fn a_rollout_that_never_ends_gives_up_the_only_turn() {
        let turns = Turns::new(1);
        assert_eq!(["a/1", "b/1", "a/1"].map(|name| restarts(&turns, name)), [true, false, true]);
        turns.state.lock().taken.values_mut().for_each(|turn| turn.since -= LONGEST_TURN);
        assert_eq!(["a/1", "a/1", "b/1"].map(|name| restarts(&turns, name)), [false, false, true]);
    }

    #[test]
    fn a_cluster_that_no_longer_waits_holds_up_nobody() {
        let turns = Turns::new(1);
        assert_eq!(["a/1", "b/1", "c/1"].map(|name| restarts(&turns, name)), [true, false, false]);
        assert_eq!(turns.release(&cluster("a/1"), Progress::Finished), Some(cluster("b/1")));
        assert_eq!(turns.release(&cluster("b/1"), Progress::Finished), Some(cluster("c/1")));
        assert!(restarts(&turns, "c/1"));
    }
}
