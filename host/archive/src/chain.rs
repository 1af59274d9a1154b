//! Which revisions of one incarnation can be restored: each snapshot's, and those that the log leads to from one.

use crate::format::{self, Millis, SegmentName, SnapshotRecord};
use crate::store::Store;
use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use quorate_core::model::{Point, Window};
use std::collections::{BTreeMap, BTreeSet};

const READS_AT_ONCE: usize = 16;

/// An incarnation's snapshots.
#[derive(Default)]
pub struct Snapshots {
    /// Those that have both a file and a record, the oldest first.
    pub whole: Vec<SnapshotRecord>,
    /// What is wrong with each record that is of no use.
    pub problems: Vec<String>,
}

/// The revisions that a log holds. It keeps only each unbroken run, so it stays small however many segments there are.
#[derive(Clone, Debug, Default)]
pub struct Runs(BTreeMap<u64, End>);

/// The last revision of a run, and its time.
type End = (u64, Millis);

impl Snapshots {
    pub async fn read(store: &Store, incarnation: &str) -> Result<Self> {
        let folder = format::snapshots_folder(incarnation);
        let names: BTreeSet<String> = store.list(&folder)?.map_ok(|file| file.name).try_collect().await?;
        let records = names.iter().filter(|name| name.ends_with(SnapshotRecord::SUFFIX));
        let paths: Vec<String> = records.map(|name| format!("{folder}/{name}")).collect();
        let read = |path: String| async move { store.get(&path).await.map(|json| (store.uri(&path), json)) };
        let mut records = futures::stream::iter(paths).map(read).buffered(READS_AT_ONCE);
        let mut snapshots = Self::default();
        while let Some((uri, json)) = records.try_next().await? {
            match SnapshotRecord::parse(&json) {
                Ok(record) if record.description.origin.incarnation != incarnation => {
                    snapshots.problems.push(format!("{uri} belongs to another incarnation"));
                }
                Ok(record) if names.contains(&record.file) => snapshots.whole.push(record),
                Ok(_) => snapshots.problems.push(format!("the snapshot that {uri} describes is missing")),
                Err(why) => snapshots.problems.push(format!("{uri} cannot be read: {why}")),
            }
        }
        snapshots.whole.sort_by_key(|record| (record.revision, record.time));
        Ok(snapshots)
    }
}

impl Runs {
    pub async fn read(store: &Store, incarnation: &str) -> Result<Self> {
        let mut runs = Self::default();
        let mut files = store.list(&format::log_folder(incarnation))?;
        while let Some(file) = files.try_next().await? {
            if let Some(segment) = SegmentName::parse(&file.name) {
                runs.add(segment);
            }
        }
        Ok(runs)
    }

    /// Segments may come in any order, and overlap.
    pub fn add(&mut self, segment: SegmentName) {
        let mut first = segment.first;
        let mut end = (segment.last, segment.time);
        while let Some((&other_first, &other_end)) = self.0.range(..=end.0 + 1).next_back()
            && other_end.0 + 1 >= first
        {
            self.0.remove(&other_first);
            first = first.min(other_first);
            end = end.max(other_end);
        }
        self.0.insert(first, end);
    }

    /// The last revision in the log, and its time.
    pub fn end(&self) -> Option<End> {
        self.0.values().next_back().copied()
    }

    /// How far the log leads on from a revision, if at all.
    pub fn reach(&self, revision: u64) -> Option<End> {
        let (_, end) = self.0.range(..=revision.saturating_add(1)).next_back()?;
        (end.0 > revision).then_some(*end)
    }

    /// The stretches in which every revision can be restored, the oldest first.
    pub fn windows(&self, oldest_first: &[SnapshotRecord]) -> Vec<Window> {
        let point = |(revision, time): End| Point { revision, time: time / 1000 };
        let mut windows: Vec<Window> = Vec::new();
        for snapshot in oldest_first {
            let from = (snapshot.revision, snapshot.time);
            let to = point(self.reach(snapshot.revision).unwrap_or(from));
            match windows.last_mut() {
                Some(open) if snapshot.revision <= open.to.revision => {
                    if (to.revision, to.time) > (open.to.revision, open.to.time) {
                        open.to = to;
                    }
                }
                Some(_) | None => windows.push(Window { from: point(from), to }),
            }
        }
        windows
    }
}
