//! Describing an archive from its files alone.

use super::history::History;
use super::listing::{ListedFile, ListedIncarnation, ListedPoint, ListedSnapshot, ListedWindow, Listing};
use super::survey::{self, Survey};
use super::{loose, words};
use crate::Mounts;
use crate::chain::Moment;
use crate::format::SnapshotRecord;
use anyhow::Result;
use quorate_api::location::Location;

pub async fn list(archive: &Location, mounts: &Mounts) -> Result<Listing> {
    let survey = Survey::read(archive, mounts).await?;
    let mut listing = Listing { uri: archive.uri(), ..Listing::default() };
    for history in &survey.histories {
        listing.incarnations.push(incarnation(history));
        listing.problems.extend(history.snapshots.problems.iter().cloned());
        listing.problems.extend(gaps(history));
    }
    for loose in loose::read(&survey).await? {
        listing.files.push(ListedFile {
            uri: survey.store.uri(&loose.file.name),
            revision: loose.revision,
            time: words::to_the_second(loose.file.modified),
            size_bytes: loose.file.size,
        });
    }
    if survey.is_empty() {
        listing.problems.extend(survey::why_not_empty(archive, mounts).await?);
    }
    Ok(listing)
}

fn incarnation(history: &History) -> ListedIncarnation {
    let point = |moment: Moment| ListedPoint { revision: moment.revision, time: words::to_the_second(moment.time) };
    let snapshot = |record: &SnapshotRecord| ListedSnapshot {
        uri: history.snapshot(record).uri(),
        revision: record.revision,
        time: words::to_the_second(record.time),
        size_bytes: record.size_bytes,
        checksum: record.checksum.clone(),
        etcd_version: record.description.etcd_version.clone(),
        authentication: record.description.authentication,
    };
    ListedIncarnation {
        incarnation: history.incarnation().into(),
        cluster: history.origin.cluster.clone(),
        parent: history.origin.ancestors.first().cloned(),
        windows: history
            .spans()
            .iter()
            .map(|span| ListedWindow { from: point(span.from), to: point(span.to) })
            .collect(),
        snapshots: history.snapshots.whole.iter().map(snapshot).collect(),
    }
}

/// Nothing is missing between snapshots from before the log began, or after it ended.
fn gaps(history: &History) -> Vec<String> {
    let Some(first) = history.first_segment else { return Vec::new() };
    let Some(Moment { revision: last, .. }) = history.runs.end() else { return Vec::new() };
    let incarnation = history.incarnation();
    let spans = history.spans();
    if spans.is_empty() {
        return vec![format!("{incarnation} has a log but no snapshot to apply it to")];
    }
    let mut gaps = Vec::new();
    for (place, span) in spans.iter().enumerate() {
        let from = span.to.revision.saturating_add(1);
        let to = match spans.get(place + 1) {
            Some(next) if first.first <= from => next.from.revision - 1,
            Some(_) => continue,
            None => last,
        };
        if from <= to.min(last) {
            gaps.push(format!("the log of {incarnation} has a gap: revisions {from} to {to} cannot be restored"));
        }
    }
    gaps
}
