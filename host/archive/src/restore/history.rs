//! What an archive holds of one incarnation, and so what its latest revision is.

use super::log::Stored;
use super::snapshot::{HEAD_BYTES, Snapshot};
use super::words;
use crate::chain::{Moment, Runs, Snapshots, Span};
use crate::format::{self, Codec, Millis, SegmentName, SegmentReader, SnapshotRecord};
use crate::store::Store;
use anyhow::{Result, bail};
use futures::TryStreamExt;
use quorate_api::agent::Origin;
use quorate_core::model::Incarnation;

const MOST_IN_LINEAGE: usize = 8;
/// Some stores give a file's time only to the second.
const STORE_PRECISION: Millis = 1000;

#[derive(Clone)]
pub struct History {
    pub store: Store,
    /// Its cluster is empty if no file says which it is.
    pub origin: Origin,
    pub snapshots: Snapshots,
    pub runs: Runs,
    pub first_segment: Option<SegmentName>,
}

impl History {
    /// None if the folder holds nothing of an incarnation's.
    pub async fn read(store: &Store, incarnation: &str) -> Result<Option<Self>> {
        let snapshots = Snapshots::read(store, incarnation).await?;
        let mut runs = Runs::default();
        let mut first: Option<Stored> = None;
        let mut files = store.list(&format::log_folder(incarnation))?;
        while let Some(file) = files.try_next().await? {
            let Some(segment) = SegmentName::parse(&file.name) else { continue };
            runs.add(segment);
            if first.is_none_or(|first| segment < first.name) {
                first = Some(Stored { name: segment, size: file.size });
            }
        }
        let record = snapshots.lost.last().or(snapshots.whole.last());
        let origin = match (record, first) {
            (Some(record), _) => Some(record.description.origin.clone()),
            (None, Some(segment)) => origin_in_segment(store, incarnation, segment).await?,
            (None, None) if snapshots.strays.is_empty() => return Ok(None),
            (None, None) => None,
        };
        let origin = origin.unwrap_or(Origin { incarnation: incarnation.into(), ..Origin::default() });
        Ok(Some(Self { store: store.clone(), origin, snapshots, runs, first_segment: first.map(|first| first.name) }))
    }

    pub fn incarnation(&self) -> &str {
        &self.origin.incarnation
    }

    pub fn spans(&self) -> Vec<Span> {
        self.runs.spans(&self.snapshots.whole)
    }

    /// The time of its first snapshot, or if it has none, of its log.
    pub fn begun(&self) -> Option<Millis> {
        self.records().map(|record| record.time).min().or(self.first_segment.map(|segment| segment.time))
    }

    /// The last that any record or segment tells of, whether or not it can be restored.
    pub fn last(&self) -> Option<Moment> {
        self.records().map(Moment::of).chain(self.runs.end()).max()
    }

    /// Including those whose file is missing.
    pub fn records(&self) -> impl Iterator<Item = &SnapshotRecord> {
        self.snapshots.whole.iter().chain(&self.snapshots.lost)
    }

    pub fn snapshot(&self, record: &SnapshotRecord) -> Snapshot {
        Snapshot { record: Some(record.clone()), ..Snapshot::without_record(&self.store, &self.path(&record.file)) }
    }

    /// Refuses if there is any sign of a later revision than can be restored, so that no loss goes unnoticed.
    pub async fn latest(&self) -> Result<Moment> {
        let incarnation = self.incarnation();
        let Some(Span { to: end, .. }) = self.spans().pop() else {
            let problem = self.snapshots.problems.first().map(|problem| format!(" ({problem})")).unwrap_or_default();
            let has = if self.first_segment.is_some() { "has a log but" } else { "has" };
            let instead = match self.origin.ancestors.first() {
                Some(parent) => format!("for the data that it began with, set target.incarnation to {parent}"),
                None => "`quorate backup list` shows what else there is".into(),
            };
            bail!("the incarnation {incarnation} {has} no snapshot that can be restored{problem}: {instead}");
        };
        if let Some(sign) = self.sign_of_more(end).await? {
            bail!(
                "the latest data of the incarnation {incarnation} cannot be restored: {sign}. The last revision that \
                 can is {}: to accept the loss, set target.revision to {}",
                words::moment(end),
                end.revision
            );
        }
        Ok(end)
    }

    /// Says which file suggests that there was data after `end`, if any does.
    async fn sign_of_more(&self, end: Moment) -> Result<Option<String>> {
        let uri = |name: &str| self.store.uri(&self.path(name));
        if let Some(lost) = self.snapshots.lost.iter().find(|record| record.revision > end.revision) {
            return Ok(Some(format!("the snapshot {}, of revision {}, is missing", uri(&lost.file), lost.revision)));
        }
        for stray in &self.snapshots.strays {
            // Copying an archive only ever makes its files' times later.
            let was_stored_earlier = stray.file.modified.saturating_add(STORE_PRECISION) <= end.time;
            let revision = match stray.revision {
                Some(revision) => Some(revision),
                None if was_stored_earlier => continue,
                None => self.revision_of_stray(&stray.file.name).await?,
            };
            let holds = match revision {
                Some(revision) if revision <= end.revision => continue,
                Some(revision) => format!("is of revision {revision}"),
                None => "may be of a later revision".into(),
            };
            return Ok(Some(format!("{} {holds}, and {}", uri(&stray.file.name), stray.why)));
        }
        if let Some(Moment { revision: last, .. }) = self.runs.end()
            && last > end.revision
        {
            return Ok(Some(format!("its log goes on to revision {last}, but lacks revision {}", end.revision + 1)));
        }
        Ok(None)
    }

    /// A record that cannot be read and its snapshot are both strays, with the same stem.
    async fn revision_of_stray(&self, name: &str) -> Result<Option<u64>> {
        let stem = name.strip_suffix(SnapshotRecord::SUFFIX).unwrap_or(Codec::stem(name));
        let named = |name: String| self.snapshots.strays.iter().find(|stray| stray.file.name == name);
        if let Some(plain) = named(format!("{stem}.db")) {
            return Snapshot::without_record(&self.store, &self.path(&plain.file.name)).revision(plain.file.size).await;
        }
        Ok(named(format!("{stem}{}", SnapshotRecord::SUFFIX)).and_then(|record| record.revision))
    }

    fn path(&self, snapshot_name: &str) -> String {
        format!("{}/{snapshot_name}", format::snapshots_folder(self.incarnation()))
    }
}

/// None if the segment is damaged, or is another incarnation's.
async fn origin_in_segment(store: &Store, incarnation: &str, segment: Stored) -> Result<Option<Origin>> {
    if segment.size == 0 {
        return Ok(None);
    }
    let head = store.get_range(&segment.name.path(incarnation), 0..segment.size.min(HEAD_BYTES)).await?;
    Ok(SegmentReader::origin(&head).ok().filter(|origin| origin.incarnation == incarnation))
}

/// An incarnation, and then its nearest ancestors.
pub fn lineage(origin: &Origin) -> Vec<Incarnation> {
    let all = std::iter::once(&origin.incarnation).chain(&origin.ancestors);
    all.take(MOST_IN_LINEAGE).map(|incarnation| incarnation.as_str().into()).collect()
}

/// The end of a refusal: what these incarnations can restore, the newest first.
pub fn alternatives(line: &[&History]) -> String {
    let mut windows = Vec::new();
    for history in line {
        let owner = if line.len() > 1 { format!(" of {}", history.incarnation()) } else { String::new() };
        for Span { from, to } in history.spans().into_iter().rev() {
            let rest = if from == to { String::new() } else { format!(" to {}", words::moment(to)) };
            windows.push(format!("{}{rest}{owner}", words::moment(from)));
        }
    }
    if windows.is_empty() {
        return "No other revision of it can be restored".into();
    }
    format!("Set target.revision or target.time within these: {}", words::some_of(windows))
}
