//! The seconds that leases were granted for, which a watch does not carry.

use anyhow::{Context, Result};
use futures::{StreamExt, TryStreamExt};
use quorate_etcd::Connection;
use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

/// For a lease that is gone already. Its keys then outlive a restore by this long.
const UNKNOWN_TTL: i64 = 60;
const NO_LEASE: i64 = 0;
const QUESTIONS_AT_ONCE: usize = 32;
const MOST_LEASES: usize = 50_000;
/// A client may choose an ID, and so use one again with another TTL.
const LONGEST_MEMORY: Duration = Duration::from_secs(600);

pub struct Leases {
    ttls: HashMap<i64, i64>,
    since: Instant,
}

impl Leases {
    pub fn new() -> Self {
        Self { ttls: HashMap::new(), since: Instant::now() }
    }

    /// Afterwards it knows these, and may have forgotten any others.
    pub async fn learn(&mut self, connection: &Connection, ids: &BTreeSet<i64>) -> Result<()> {
        if self.ttls.len() > MOST_LEASES || self.since.elapsed() > LONGEST_MEMORY {
            *self = Self::new();
        }
        let unknown: Vec<i64> =
            ids.iter().copied().filter(|id| *id != NO_LEASE && !self.ttls.contains_key(id)).collect();
        let ask = |id| async move { connection.granted_ttl(id).await.map(|ttl| (id, ttl)) };
        let mut answers = futures::stream::iter(unknown).map(ask).buffer_unordered(QUESTIONS_AT_ONCE);
        while let Some((id, ttl)) = answers.try_next().await.context("ask etcd about a lease")? {
            self.ttls.insert(id, ttl.unwrap_or(UNKNOWN_TTL));
        }
        Ok(())
    }

    /// 0 for no lease.
    pub fn ttl(&self, id: i64) -> i64 {
        self.ttls.get(&id).copied().unwrap_or(0)
    }
}
