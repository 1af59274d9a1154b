//! When revisions were written. etcd records no time, so it is worked out from reads of the present revision.

use crate::format::Millis;
use std::collections::VecDeque;

/// Over an hour's worth. Beyond it every other one is dropped, which leaves times true but less exact.
const MOST_REVISIONS: usize = 4096;

/// The reads that saw one revision.
#[derive(Clone, Copy)]
struct Reads {
    revision: u64,
    first_ended: Millis,
    last_began: Millis,
}

/// A revision was written between these two.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    pub earliest: Millis,
    pub latest: Millis,
}

/// In the order of their revisions.
#[derive(Default)]
pub struct Timeline(VecDeque<Reads>);

impl Timeline {
    pub fn add(&mut self, revision: u64, began: Millis, ended: Millis) {
        match self.0.back_mut() {
            Some(last) if revision < last.revision => {}
            Some(last) if revision == last.revision => last.last_began = began,
            Some(_) | None => self.0.push_back(Reads { revision, first_ended: ended, last_began: began }),
        }
        if self.0.len() > MOST_REVISIONS {
            self.0 = self.0.iter().copied().step_by(2).collect();
        }
    }

    pub fn present(&self) -> Option<u64> {
        self.0.back().map(|reads| reads.revision)
    }

    /// The present revision, if a read has begun after this time.
    pub fn revision_after(&self, time: Millis) -> Option<u64> {
        self.0.back().filter(|reads| reads.last_began > time).map(|reads| reads.revision)
    }

    /// The last time at which nothing after this revision had been written.
    pub fn nothing_after(&self, revision: u64) -> Option<Millis> {
        let up_to = self.0.partition_point(|reads| reads.revision <= revision);
        Some(self.0.get(up_to.checked_sub(1)?)?.last_began)
    }

    pub fn bounds(&self, revision: u64, arrived: Millis) -> Bounds {
        let first_to_see = self.0.get(self.0.partition_point(|reads| reads.revision < revision));
        Bounds {
            earliest: self.nothing_after(revision.saturating_sub(1)).unwrap_or(0),
            latest: first_to_see.map_or(arrived, |reads| reads.first_ended.min(arrived)),
        }
    }

    /// Keeps only what bears on later revisions.
    pub fn forget_through(&mut self, revision: u64) {
        let up_to = self.0.partition_point(|reads| reads.revision <= revision);
        self.0.drain(..up_to.saturating_sub(1));
    }
}

impl Bounds {
    /// Times never go down from one revision to the next, even if the clock does.
    pub fn after(self, previous: Self) -> Self {
        let earliest = self.earliest.max(previous.earliest);
        Self { earliest, latest: self.latest.max(previous.latest).max(earliest) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_lies_between_the_reads_around_it() {
        let mut timeline = Timeline::default();
        for (revision, began) in [(5, 1000), (5, 2000), (9, 3000), (9, 4000)] {
            timeline.add(revision, began, began + 10);
        }
        assert_eq!(timeline.bounds(5, 9000), Bounds { earliest: 0, latest: 1010 });
        timeline.forget_through(6);
        assert_eq!(timeline.bounds(7, 2500), Bounds { earliest: 2000, latest: 2500 });
        assert_eq!(timeline.bounds(9, 9000), Bounds { earliest: 2000, latest: 3010 });
        assert_eq!(timeline.bounds(10, 9000), Bounds { earliest: 4000, latest: 9000 });
    }

    #[test]
    fn a_long_outage_makes_times_less_exact_but_never_wrong() {
        let mut timeline = Timeline::default();
        let written = |revision: u64| revision * 1000;
        for revision in 1..20_000 {
            timeline.add(revision, written(revision) + 1, written(revision) + 2);
        }
        assert!(timeline.0.len() <= MOST_REVISIONS);
        assert_eq!(timeline.present(), Some(19_999));
        for revision in 2..20_000 {
            let Bounds { earliest, latest } = timeline.bounds(revision, Millis::MAX);
            assert!(0 < earliest && earliest < written(revision) && written(revision) < latest);
        }
    }
}
