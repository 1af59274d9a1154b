//! Which revisions of one incarnation can be restored: each snapshot's, and those that the log leads to from one.

use crate::format::{self, Codec, Millis, SegmentName, SnapshotRecord};
use crate::store::{Listed, Store};
use anyhow::Result;
use futures::{StreamExt, TryStreamExt};
use quorate_core::model::{Point, Window};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

const READS_AT_ONCE: usize = 16;

/// An incarnation's snapshots.
#[derive(Clone, Default)]
pub struct Snapshots {
    /// Those that have both a file and a record, the oldest first.
    pub whole: Vec<SnapshotRecord>,
    /// What is wrong with each record that is of no use.
    pub problems: Vec<String>,
    /// Records whose file is missing.
    pub lost: Vec<SnapshotRecord>,
    pub strays: Vec<Stray>,
}

/// A record that cannot be read, or a snapshot that no record describes. Either is a sign of data.
#[derive(Clone)]
pub struct Stray {
    pub file: Listed,
    /// If that much of a record can be made out.
    pub revision: Option<u64>,
    pub why: String,
}

/// A revision, and a time by which it had been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    pub revision: u64,
    pub time: Millis,
}

/// A [`Window`], to the millisecond.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: Moment,
    pub to: Moment,
}

/// The revisions that a log holds. It keeps only each unbroken run, so it stays small however many segments there are.
#[derive(Clone, Debug, Default)]
pub struct Runs {
    /// Where each run ends, by its first revision.
    ends: BTreeMap<u64, Moment>,
}

impl Snapshots {
    pub async fn read(store: &Store, incarnation: &str) -> Result<Self> {
        let folder = format::snapshots_folder(incarnation);
        let files: BTreeMap<String, Listed> =
            store.list(&folder)?.map_ok(|file| (file.name.clone(), file)).try_collect().await?;
        let records: Vec<Listed> =
            files.values().filter(|file| file.name.ends_with(SnapshotRecord::SUFFIX)).cloned().collect();
        let read = |file: Listed| {
            let path = format!("{folder}/{}", file.name);
            async move { store.get(&path).await.map(|json| (file, store.uri(&path), json)) }
        };
        let mut records = futures::stream::iter(records).map(read).buffered(READS_AT_ONCE);
        let mut snapshots = Self::default();
        while let Some((file, uri, json)) = records.try_next().await? {
            match SnapshotRecord::parse(&json) {
                Ok(record) if record.description.origin.incarnation != incarnation => {
                    snapshots.add_useless_record(file, &uri, None, "belongs to another incarnation".into());
                }
                Ok(record) if files.contains_key(&record.file) => snapshots.whole.push(record),
                Ok(record) => {
                    snapshots.problems.push(format!("the snapshot that {uri} describes is missing"));
                    snapshots.lost.push(record);
                }
                Err(why) => {
                    let fields = serde_json::from_slice::<serde_json::Value>(&json).unwrap_or_default();
                    let revision = fields["revision"].as_u64();
                    snapshots.add_useless_record(file, &uri, revision, format!("cannot be read: {why}"));
                }
            }
        }
        for file in files.into_values().filter(|file| Codec::is_snapshot(&file.name)) {
            if !snapshots.whole.iter().any(|record| record.file == file.name) {
                let why = "has no record, so it can be restored only by name, in source.s3 or source.pvc".into();
                snapshots.strays.push(Stray { file, revision: None, why });
            }
        }
        snapshots.whole.sort_by_key(|record| (record.revision, record.time));
        Ok(snapshots)
    }

    fn add_useless_record(&mut self, file: Listed, uri: &str, revision: Option<u64>, why: String) {
        self.problems.push(format!("{uri} {why}"));
        self.strays.push(Stray { file, revision, why });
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
        let mut end = Moment { revision: segment.last, time: segment.time };
        // Each run that overlaps or touches the new one becomes part of it.
        while let Some((&other_first, &other_end)) = self.ends.range(..=end.revision + 1).next_back()
            && other_end.revision + 1 >= first
        {
            self.ends.remove(&other_first);
            first = first.min(other_first);
            end = end.max(other_end);
        }
        self.ends.insert(first, end);
    }

    /// The last revision in the log, and its time.
    pub fn end(&self) -> Option<Moment> {
        self.ends.values().next_back().copied()
    }

    /// The last revision that the log leads to from this one. That is the same if it leads nowhere.
    pub fn reach(&self, revision: u64) -> u64 {
        self.end_after(revision).map_or(revision, |end| end.revision)
    }

    /// The end of the run that holds the next revision.
    fn end_after(&self, revision: u64) -> Option<Moment> {
        let (_, end) = self.ends.range(..=revision.saturating_add(1)).next_back()?;
        if end.revision > revision { Some(*end) } else { None }
    }

    /// The stretches in which every revision can be restored, the oldest first.
    pub fn windows(&self, oldest_first: &[SnapshotRecord]) -> Vec<Window> {
        let point = |moment: Moment| Point { revision: moment.revision, time: format::seconds(moment.time) };
        self.spans(oldest_first).iter().map(|span| Window { from: point(span.from), to: point(span.to) }).collect()
    }

    pub fn spans(&self, oldest_first: &[SnapshotRecord]) -> Vec<Span> {
        let mut spans: Vec<Span> = Vec::new();
        for from in oldest_first.iter().map(Moment::of) {
            let mut to = self.end_after(from.revision).unwrap_or(from);
            // The log may have had a later revision before the snapshot's stream began.
            to.time = to.time.max(from.time);
            match spans.last_mut() {
                Some(open) if from.revision <= open.to.revision => open.to = open.to.max(to),
                Some(_) | None => spans.push(Span { from, to }),
            }
        }
        spans
    }
}

impl Moment {
    pub fn of(snapshot: &SnapshotRecord) -> Self {
        Self { revision: snapshot.revision, time: snapshot.time }
    }
}

impl Span {
    pub fn revisions(&self) -> RangeInclusive<u64> {
        self.from.revision..=self.to.revision
    }
}
