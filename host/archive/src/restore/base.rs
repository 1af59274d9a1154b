//! Choosing the snapshot that a restore starts from: the last before its goal, or if that is damaged an earlier one.

use super::database::Facts;
use super::history;
use super::plan::{Goal, Plan};
use super::snapshot::Snapshot;
use crate::chain::Moment;
use crate::format::{self, Identities, Millis, SnapshotRecord};
use anyhow::{Result, anyhow, bail, ensure};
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
        let newest = goal.newest_record();
        let mut usable = history.clone();
        let mut first_failure = None;
        for record in goal.candidates() {
            // The log does not carry users and roles, so a snapshot with other ones would give other data.
            if let Some(newest) = newest
                && !have_same_users(newest, record)
            {
                let uri = history.snapshot(newest).uri();
                let why = first_failure.unwrap_or_else(|| anyhow!("the snapshot {uri} is missing"));
                bail!(
                    "{why:#}. The snapshot before it has other users and roles: to restore with those, remove that \
                     damaged or missing snapshot and its record from the archive"
                );
            }
            match Self::open_for(goal, record, identities, into).await {
                Ok(base) => return Ok(base),
                Err(why) if super::is_volume_full(&why) => return Err(why),
                Err(why) => {
                    first_failure.get_or_insert(why);
                    usable.snapshots.whole.retain(|other| other != record);
                }
            }
        }
        let why = first_failure.unwrap_or_else(|| anyhow!("no snapshot leads to it"));
        bail!("revision {} cannot be restored: {why:#}. {}", goal.revision, history::alternatives(&[&usable]))
    }

    /// The log must lead on from the file's own revision, whatever its record says.
    async fn open_for(
        goal: &Goal,
        record: &SnapshotRecord,
        identities: &Arc<Identities>,
        into: Option<&Path>,
    ) -> Result<Self> {
        let base = Self::open(goal.history.snapshot(record), identities, into).await?;
        let revision = base.facts.revision;
        ensure!(
            goal.follows_from(revision),
            "{} is at revision {revision}, and its record says {}",
            base.snapshot.uri(),
            record.revision
        );
        Ok(base)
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
            time: time.map(format::seconds),
            snapshot: self.snapshot.uri(),
            applied,
            lineage: record.map(|record| history::lineage(&record.description.origin)).unwrap_or_default(),
        }
    }
}

impl Goal {
    /// The record of the snapshot that would serve best, even if its file is missing.
    fn newest_record(&self) -> Option<&SnapshotRecord> {
        self.history.records().filter(|record| self.is_reached_from(record)).max_by_key(|record| Moment::of(record))
    }

    /// The snapshots to try, the newest first.
    fn candidates(&self) -> Vec<&SnapshotRecord> {
        let Some(newest) = self.newest_record() else { return Vec::new() };
        // An earlier EtcdCluster's may be of a history that was lost when volumes were put back.
        let has_same_uid = |record: &SnapshotRecord| record.description.origin.uid == newest.description.origin.uid;
        let newest_first = self.history.snapshots.whole.iter().rev();
        newest_first.filter(|record| self.is_reached_from(record) && has_same_uid(record)).take(MOST_TRIES).collect()
    }

    fn is_reached_from(&self, record: &SnapshotRecord) -> bool {
        self.follows_from(record.revision) && record.time <= self.taken_by
    }

    fn follows_from(&self, revision: u64) -> bool {
        (revision..=self.history.runs.reach(revision)).contains(&self.revision)
    }
}

fn have_same_users(one: &SnapshotRecord, other: &SnapshotRecord) -> bool {
    one.description.authentication == other.description.authentication && one.auth_revision == other.auth_revision
}
