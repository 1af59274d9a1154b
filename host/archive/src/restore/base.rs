//! Choosing the snapshot that a restore starts from: the last before its goal, or if that is damaged an earlier one.

use super::database::Facts;
use super::history;
use super::plan::{Goal, Plan};
use super::snapshot::Snapshot;
use crate::chain::Moment;
use crate::format::{Identities, Millis, SnapshotRecord};
use anyhow::{Result, anyhow, bail};
use quorate_core::model::Restored;
use std::path::Path;
use std::sync::Arc;

/// Each try may fetch a whole snapshot, and what spoils this many is hardly the files.
const MOST_TRIES: usize = 5;

pub struct Base {
    snapshot: Snapshot,
    pub facts: Facts,
}

impl Base {
    /// With `into`, the snapshot is fetched into that file. Without, it is only inspected.
    pub async fn find(plan: &Plan, identities: &Arc<Identities>, into: Option<&Path>) -> Result<Self> {
        let goal = match plan {
            Plan::File(snapshot) => return Self::open(snapshot.clone(), identities, into).await,
            Plan::Archive(goal) => goal,
        };
        let history = &goal.history;
        let mut usable = history.clone();
        let mut failure = None;
        let newest =
            history.records().filter(|record| goal.is_reached_from(record)).max_by_key(|record| Moment::of(record));
        let candidates = history.snapshots.whole.iter().rev().filter(|record| goal.is_reached_from(record));
        // An earlier EtcdCluster's may be of a history that was lost when volumes were put back.
        let uid = newest.map(|newest| &newest.description.origin.uid);
        let candidates = candidates.filter(|record| Some(&record.description.origin.uid) == uid);
        let candidates: Vec<&SnapshotRecord> = candidates.take(MOST_TRIES).collect();
        for record in candidates {
            // The log does not carry users and roles, so a snapshot with other ones would give other data.
            if let Some(newest) = newest.filter(|newest| users(newest) != users(record)) {
                let uri = history.snapshot(newest).uri();
                bail!(
                    "{:#}. The snapshot before it has other users and roles: to restore with those, remove that \
                     damaged or missing snapshot and its record from the archive",
                    failure.unwrap_or_else(|| anyhow!("the snapshot {uri} is missing"))
                );
            }
            let snapshot = history.snapshot(record);
            let why = match Self::open(snapshot, identities, into).await {
                Ok(base) if goal.follows_from(base.facts.revision) => return Ok(base),
                Ok(Self { snapshot, facts }) => {
                    anyhow!(
                        "{} is at revision {}, and its record says {}",
                        snapshot.uri(),
                        facts.revision,
                        record.revision
                    )
                }
                Err(why) if super::is_volume_full(&why) => return Err(why),
                Err(why) => why,
            };
            failure.get_or_insert(why);
            usable.snapshots.whole.retain(|other| other != record);
        }
        let failure = failure.unwrap_or_else(|| anyhow!("no snapshot leads to it"));
        bail!("revision {} cannot be restored: {failure:#}. {}", goal.revision, history::alternatives(&[&usable]))
    }

    async fn open(snapshot: Snapshot, identities: &Arc<Identities>, into: Option<&Path>) -> Result<Self> {
        let facts = match into {
            Some(file) => snapshot.fetch(identities, file).await?,
            None => snapshot.inspect(identities).await?,
        };
        Ok(Self { snapshot, facts })
    }

    /// What comes of bringing it to a revision, which was written at `time` if that is known.
    pub fn restored(&self, revision: u64, time: Option<Millis>) -> Restored {
        let record = self.snapshot.record.as_ref();
        let applied = revision - self.facts.revision;
        let time = if applied == 0 { record.map(|record| record.time) } else { time };
        Restored {
            revision,
            time: time.map(|time| time.div_ceil(1000)),
            snapshot: self.snapshot.uri(),
            applied,
            lineage: record.map(|record| history::lineage(&record.description.origin)).unwrap_or_default(),
        }
    }
}

impl Goal {
    fn is_reached_from(&self, record: &SnapshotRecord) -> bool {
        self.follows_from(record.revision) && record.time <= self.taken_by
    }

    fn follows_from(&self, revision: u64) -> bool {
        let reach = self.history.runs.reach(revision).map_or(revision, |(last, _)| last);
        (revision..=reach).contains(&self.revision)
    }
}

fn users(record: &SnapshotRecord) -> (bool, u64) {
    (record.description.authentication, record.auth_revision)
}
