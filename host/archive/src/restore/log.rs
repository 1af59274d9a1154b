//! The segments that hold a stretch of revisions. They may overlap, since two agents may have shipped at once.

use super::history::History;
use super::snapshot::HEAD_BYTES;
use crate::format::{self, Identities, Millis, SegmentName, SegmentReader};
use anyhow::{Context, Result};
use futures::TryStreamExt;
use std::collections::VecDeque;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stored {
    pub name: SegmentName,
    pub size: u64,
}

/// In order. It keeps 48 bytes for each segment of the stretch, and nothing of the folder's others.
pub struct Log(Vec<Stored>);

impl Log {
    pub async fn list(history: &History, after: u64, through: u64) -> Result<Self> {
        let mut segments = Vec::new();
        if after < through {
            let mut files = history.store.list(&format::log_folder(history.incarnation()))?;
            while let Some(file) = files.try_next().await? {
                let name = SegmentName::parse(&file.name).filter(|name| name.last > after && name.first <= through);
                segments.extend(name.map(|name| Stored { name, size: file.size }));
            }
        }
        segments.sort_unstable();
        Ok(Self(segments))
    }

    /// The fewest segments that lead on from a revision, until they hold `through` or there is a gap.
    pub fn route(&self, after: u64, through: u64) -> VecDeque<Stored> {
        let mut route = VecDeque::new();
        let mut reached = after;
        let mut rest = &self.0[..];
        while reached < through {
            let (begun, later) = rest.split_at(rest.partition_point(|segment| segment.name.first <= reached + 1));
            match begun.iter().max_by_key(|segment| segment.name.last) {
                Some(&furthest) if furthest.name.last > reached => {
                    reached = furthest.name.last;
                    route.push_back(furthest);
                }
                Some(_) | None => break,
            }
            rest = later;
        }
        route
    }

    pub fn remove(&mut self, segment: Stored) {
        self.0.retain(|other| *other != segment);
    }

    /// Of those that had ended by a time, the one that goes furthest.
    pub fn take_last_by(&mut self, time: Millis) -> Option<Stored> {
        let ended = self.0.iter().filter(|segment| segment.name.time <= time);
        let last = *ended.max_by_key(|segment| segment.name.last)?;
        self.remove(last);
        Some(last)
    }

    pub fn take_covering(&mut self, revision: u64) -> Option<Stored> {
        let place = self.0.iter().position(|segment| (segment.name.first..=segment.name.last).contains(&revision))?;
        Some(self.0.remove(place))
    }

    /// Tries the identity on the first bytes of the segments with this revision, since the log may have been encrypted
    /// to another key than the snapshot before it. One that opens is enough.
    pub async fn try_identity(mut self, history: &History, revision: u64, identities: &Identities) -> Result<()> {
        let mut opened = Ok(());
        while let Some(segment) = self.take_covering(revision) {
            let path = segment.name.path(history.incarnation());
            let head = history.store.get_range(&path, 0..segment.size.min(HEAD_BYTES)).await;
            opened = head
                .and_then(|head| SegmentReader::try_identity(&head, identities))
                .with_context(|| format!("the segment {} cannot be used", history.store.uri(&path)));
            if opened.is_ok() {
                break;
            }
        }
        opened
    }
}
