//! A local copy of the segments to apply, still compressed, and which change to each key is its last.

use super::WRITE_VOLUME;
use super::history::History;
use super::log::{Log, Stored};
use crate::format::{Change, Identities, Millis, SegmentReader};
use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use sha2::{Digest, Sha256};
use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::ops::RangeInclusive;
use std::path::Path;
use tokio::{runtime::Handle, task::JoinHandle};

const MOST_FETCHES: usize = 16;
const MOST_BYTES_FETCHING: u64 = 32 << 20;

/// Stands for a key, so that the memory needed does not depend on how long keys are.
type KeyHash = [u8; 16];

pub struct Spool<'a> {
    history: &'a History,
    identities: &'a Identities,
    /// It has no name, so it is gone once it is closed.
    file: File,
    /// Each segment in the file, and the revisions that are taken from it.
    parts: Vec<(Stored, RangeInclusive<u64>)>,
    /// Changes are numbered from 1, in the order in which they are applied.
    last_change: HashMap<KeyHash, u64>,
    changes: u64,
    /// When the last revision was written.
    pub time: Millis,
}

/// A change that no later one undoes.
pub struct Lasting {
    pub change: Change,
    /// Within its revision.
    pub place: u64,
    pub is_very_last: bool,
}

/// A segment that has proved sound.
struct Scanned {
    bytes: Bytes,
    /// The key of each change that is taken from it, and the time of the last.
    keys: Vec<KeyHash>,
    time: Millis,
}

/// A segment that has not.
struct Damage {
    last_revision: u64,
    why: anyhow::Error,
}

/// Segments on their way, in the order in which they are needed.
struct Fetches {
    waiting: VecDeque<Stored>,
    running: VecDeque<(Stored, JoinHandle<Result<Bytes>>)>,
}

impl<'a> Spool<'a> {
    pub fn new(history: &'a History, identities: &'a Identities, folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).context(WRITE_VOLUME)?;
        Ok(Self { history, identities, file, parts: Vec::new(), last_change: HashMap::new(), changes: 0, time: 0 })
    }

    /// Takes in every revision of a stretch, going around a damaged segment where others hold the same. It blocks.
    pub fn fill(&mut self, mut log: Log, after: u64, through: u64) -> Result<()> {
        let mut reached = after;
        let mut fetches = Fetches::new(log.route(reached, through));
        let mut damage: Option<Damage> = None;
        while reached < through {
            let Some((segment, bytes)) = fetches.next(self.history) else {
                let why = match damage {
                    Some(damage) if damage.last_revision > reached => damage.why,
                    Some(_) | None => anyhow!("the log lacks revision {}", reached + 1),
                };
                bail!(
                    "revision {through} cannot be restored: {why:#}. The last revision before it that can is \
                     {reached}: to accept the loss, set target.revision to {reached}"
                );
            };
            let revisions = reached + 1..=through.min(segment.name.last);
            match bytes.and_then(|bytes| self.scan(segment, bytes, &revisions)) {
                Ok(scanned) => {
                    reached = *revisions.end();
                    self.keep(segment, scanned, revisions)?;
                }
                Err(why) => {
                    let uri = self.history.store.uri(&segment.name.path(self.history.incarnation()));
                    let why = why.context(format!("the segment {uri} cannot be used"));
                    damage = Some(Damage { last_revision: segment.name.last, why });
                    log.remove(segment);
                    fetches = Fetches::new(log.route(reached, through));
                }
            }
        }
        Ok(())
    }

    fn keep(&mut self, segment: Stored, scanned: Scanned, revisions: RangeInclusive<u64>) -> Result<()> {
        self.file.write_all(&scanned.bytes).context(WRITE_VOLUME)?;
        for key in scanned.keys {
            self.changes += 1;
            self.last_change.insert(key, self.changes);
        }
        self.time = scanned.time;
        self.parts.push((Stored { size: scanned.bytes.len() as u64, ..segment }, revisions));
        Ok(())
    }

    pub fn touches(&self, key: &[u8]) -> bool {
        self.last_change.contains_key(&hash(key))
    }

    /// Visits the last change to each key, in order of revision.
    pub fn for_each_lasting(&self, mut visit: impl FnMut(Lasting) -> Result<()>) -> Result<()> {
        let mut file = BufReader::new(&self.file);
        file.rewind()?;
        let mut number = 0;
        let mut revision = 0;
        let mut place = 0;
        for (segment, revisions) in &self.parts {
            let mut bytes = vec![0; usize::try_from(segment.size)?];
            file.read_exact(&mut bytes)?;
            self.read(*segment, &bytes, revisions, |change| {
                number += 1;
                place = if change.revision() == revision { place + 1 } else { 0 };
                revision = change.revision();
                if self.last_change.get(&hash(&change.entry.key)) == Some(&number) {
                    visit(Lasting { change, place, is_very_last: number == self.changes })?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Nothing is kept until the whole segment has proved sound.
    fn scan(&self, segment: Stored, bytes: Bytes, revisions: &RangeInclusive<u64>) -> Result<Scanned> {
        let mut keys = Vec::new();
        let mut time = 0;
        self.read(segment, &bytes, revisions, |change| {
            keys.push(hash(&change.entry.key));
            time = change.latest;
            Ok(())
        })?;
        Ok(Scanned { bytes, keys, time })
    }

    fn read(
        &self,
        segment: Stored,
        bytes: &[u8],
        revisions: &RangeInclusive<u64>,
        mut visit: impl FnMut(Change) -> Result<()>,
    ) -> Result<()> {
        let mut changes = SegmentReader::open(segment.name, bytes, self.history.incarnation(), self.identities)?;
        while let Some(change) = changes.read()? {
            if revisions.contains(&change.revision()) {
                visit(change)?;
            }
        }
        Ok(())
    }
}

impl Fetches {
    fn new(route: VecDeque<Stored>) -> Self {
        Self { waiting: route, running: VecDeque::new() }
    }

    fn next(&mut self, history: &History) -> Option<(Stored, Result<Bytes>)> {
        let runtime = Handle::current();
        while self.running.len() < MOST_FETCHES
            && self.running.iter().map(|(segment, _)| segment.size).sum::<u64>() < MOST_BYTES_FETCHING
            && let Some(segment) = self.waiting.pop_front()
        {
            let store = history.store.clone();
            let path = segment.name.path(history.incarnation());
            self.running.push_back((segment, runtime.spawn(async move { store.get(&path).await })));
        }
        let (segment, fetch) = self.running.pop_front()?;
        Some((segment, runtime.block_on(fetch).unwrap_or_else(|error| Err(error.into()))))
    }
}

impl Drop for Fetches {
    fn drop(&mut self) {
        self.running.iter().for_each(|(_, fetch)| fetch.abort());
    }
}

fn hash(key: &[u8]) -> KeyHash {
    let mut start = KeyHash::default();
    start.copy_from_slice(&Sha256::digest(key)[..size_of::<KeyHash>()]);
    start
}
