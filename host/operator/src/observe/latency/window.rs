//! Recent latency, as the difference between two scrapes of one process.

use super::scrape::{Bucket, Histogram, Scrape};
use quorate_core::model::facts::Latency;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

pub const LENGTH: Duration = Duration::from_secs(300);
/// With fewer, the 99th percentile would be the slowest one.
const FEWEST_SYNCS: u64 = 100;
/// etcd notes only about four a minute for each peer, and each is already an average.
const FEWEST_ROUND_TRIPS: u64 = 4;
const MICROSECONDS: f64 = 1e6;

#[derive(Default)]
pub struct Window {
    /// The oldest first.
    scrapes: VecDeque<(Instant, Scrape)>,
}

impl Window {
    /// Gives the latency between the oldest scrape that is still recent and this one.
    pub fn add(&mut self, now: Instant, scrape: Scrape) -> Latency {
        if self.scrapes.back().is_some_and(|(_, last)| last.process_start != scrape.process_start) {
            self.scrapes.clear();
        }
        self.scrapes.retain(|(time, _)| now.duration_since(*time) <= LENGTH);
        let latency = self.scrapes.front().map(|(_, oldest)| between(oldest, &scrape));
        self.scrapes.push_back((now, scrape));
        latency.unwrap_or_default()
    }
}

fn between(old: &Scrape, new: &Scrape) -> Latency {
    let empty = Histogram::default();
    let mut round_trips = Vec::new();
    for (id, peer) in &new.peers {
        let before = old.peers.get(id).unwrap_or(&empty);
        // For a peer that it has never reached, etcd notes round trips that took no time.
        let was_reached = peer.total_seconds > before.total_seconds;
        if was_reached {
            round_trips.extend(percentile_99(before, peer, FEWEST_ROUND_TRIPS));
        }
    }
    Latency {
        fsync: percentile_99(&old.fsync, &new.fsync, FEWEST_SYNCS),
        commit: percentile_99(&old.commit, &new.commit, FEWEST_SYNCS),
        peer: round_trips.into_iter().min(),
    }
}

/// The upper bound of its bucket, in microseconds. None also if a count has fallen.
fn percentile_99(old: &Histogram, new: &Histogram, fewest: u64) -> Option<u64> {
    let mut recent = new.buckets.clone();
    for (bucket, before) in recent.iter_mut().zip(&old.buckets) {
        bucket.count = bucket.count.checked_sub(before.count)?;
    }
    let [finite @ .., Bucket { count: total, .. }] = recent.as_slice() else { return None };
    if *total < fewest {
        return None;
    }
    let all_but_the_slowest = total - total / 100;
    let seconds = match finite.iter().find(|bucket| bucket.count >= all_but_the_slowest) {
        Some(bucket) => bucket.seconds,
        // Each of etcd's bounds is twice the one before, so this is the next that it would have.
        None => finite.last()?.seconds * 2.0,
    };
    Some((seconds * MICROSECONDS).round() as u64)
}
