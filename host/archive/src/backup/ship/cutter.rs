//! Cutting a watch's changes into segments of whole revisions, with none repeated and none left out.

use crate::format::{Change, Codec, Description, SegmentName, SegmentWriter, TooLarge};
use anyhow::Result;
use bytes::Bytes;
use std::collections::VecDeque;

/// Before compression. A segment ends with the revision that takes it past this.
const FULL_SEGMENT_BYTES: usize = 4 << 20;

#[derive(Clone)]
pub enum Piece {
    Segment(SegmentName, Bytes),
    /// The log goes on after this revision, and lacks those before it.
    SkipTo(u64),
}

#[derive(Debug, thiserror::Error)]
#[error("etcd's watch left out the revisions between {after} and {before}")]
pub struct Hole {
    after: u64,
    before: u64,
}

pub struct Cutter {
    pub description: Description,
    codec: Codec,
    /// Finished, and waiting to be stored.
    pub pieces: VecDeque<Piece>,
    /// The last revision that went into a piece.
    cut: u64,
    writer: Option<SegmentWriter>,
    /// The last revision that went into the writer.
    last: u64,
    /// More of `last` may come. The writer then holds nothing else, since what it has taken cannot be taken back.
    is_partial: bool,
}

impl Cutter {
    pub fn new(after: u64, description: Description, codec: Codec) -> Self {
        Self { description, codec, pieces: VecDeque::new(), cut: after, writer: None, last: after, is_partial: false }
    }

    /// The last whole revision.
    pub fn received(&self) -> u64 {
        if self.is_partial { self.cut } else { self.last }
    }

    /// Takes one response of a watch. If that is a fragment, `unfinished` is its last revision.
    pub fn add(&mut self, changes: impl Iterator<Item = Result<Change>>, unfinished: Option<u64>) -> Result<()> {
        let added = self.push_all(changes, unfinished);
        if let Err(error) = &added
            && !self.came_between_revisions(error)
        {
            self.discard();
        }
        added
    }

    /// Whether the writer has taken nothing of the revision that failed, so that what it holds can be kept.
    fn came_between_revisions(&self, error: &anyhow::Error) -> bool {
        let too_large = error.downcast_ref::<TooLarge>();
        error.is::<Hole>() || too_large.is_some_and(|change| change.revision > self.last)
    }

    /// Finishes a segment, unless a revision is still arriving.
    pub fn flush(&mut self) {
        if !self.is_partial && self.finish_segment().is_err() {
            // The next change then shows a hole, and these revisions are fetched again.
            self.discard();
        }
    }

    /// Forgets a revision of which a watch brought only the start.
    pub fn end_watch(&mut self) {
        if self.is_partial {
            self.discard();
        }
    }

    pub fn skip_to(&mut self, revision: u64) {
        self.end_watch();
        self.flush();
        self.pieces.push_back(Piece::SkipTo(revision));
        self.cut = revision;
        self.last = revision;
    }

    fn push_all(&mut self, changes: impl Iterator<Item = Result<Change>>, unfinished: Option<u64>) -> Result<()> {
        let mut takes_more_of_last = self.is_partial;
        for change in changes {
            let change = change?;
            let revision = change.revision();
            let is_repeat = revision < self.last || (revision == self.last && !takes_more_of_last);
            if is_repeat {
                continue;
            }
            if revision == self.last + 1 {
                // So the one before it is whole, whatever becomes of this one.
                self.is_partial = false;
            }
            change.check_size()?;
            if revision > self.last {
                self.begin_revision(revision, unfinished == Some(revision))?;
                takes_more_of_last = true;
            }
            let writer = match &mut self.writer {
                Some(writer) => writer,
                None => self.writer.insert(SegmentWriter::new(self.description.clone(), &self.codec)?),
            };
            writer.push(&change)?;
        }
        if unfinished.is_none() {
            self.is_partial = false;
        }
        Ok(())
    }

    fn begin_revision(&mut self, revision: u64, is_partial: bool) -> Result<()> {
        if revision != self.last + 1 {
            return Err(Hole { after: self.last, before: revision }.into());
        }
        let is_full = self.writer.as_ref().is_some_and(|writer| writer.raw_bytes() >= FULL_SEGMENT_BYTES);
        if is_full || is_partial {
            self.finish_segment()?;
        }
        self.last = revision;
        self.is_partial = is_partial;
        Ok(())
    }

    fn finish_segment(&mut self) -> Result<()> {
        if let Some(writer) = self.writer.take()
            && let Some(segment) = writer.finish()?
        {
            self.cut = segment.name.last;
            self.pieces.push_back(Piece::Segment(segment.name, segment.bytes.into_boxed_slice().into()));
        }
        Ok(())
    }

    fn discard(&mut self) {
        self.writer = None;
        self.last = self.cut;
        self.is_partial = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{Identities, KeyValue, SegmentReader};
    use quorate_api::{agent::Origin, location::Location};

    fn cutter(after: u64) -> Cutter {
        let description = Description::new(Origin::default(), "3.6.0".into(), false);
        Cutter::new(after, description, Codec::for_segments(&Location::default()).unwrap())
    }

    fn changes(revisions: &[u64]) -> impl Iterator<Item = Result<Change>> {
        let entry = |mod_revision| KeyValue { mod_revision, ..KeyValue::default() };
        revisions.iter().map(move |revision| Ok(Change { entry: entry(*revision), ..Change::default() }))
    }

    /// The revision of each change in each segment.
    fn segments(mut cutter: Cutter) -> Vec<Vec<u64>> {
        cutter.flush();
        let read = |piece: &Piece| {
            let Piece::Segment(name, bytes) = piece else { return None };
            let mut reader = SegmentReader::open(*name, bytes, "", &Identities::default()).unwrap();
            Some(std::iter::from_fn(|| reader.read().unwrap()).map(|change| change.revision()).collect())
        };
        cutter.pieces.iter().filter_map(read).collect()
    }

    #[test]
    fn repeats_are_skipped() {
        let mut cutter = cutter(4);
        cutter.add(changes(&[4, 4]), Some(4)).unwrap();
        cutter.add(changes(&[4, 5, 5]), None).unwrap();
        cutter.add(changes(&[5, 5, 6, 5, 7]), None).unwrap();
        assert_eq!(segments(cutter), [[5, 5, 6, 7]]);
    }

    #[test]
    fn a_hole_is_refused_and_what_came_before_it_is_kept() {
        let mut cutter = cutter(4);
        assert!(cutter.add(changes(&[5, 7]), None).unwrap_err().is::<Hole>());
        cutter.end_watch();
        assert_eq!(cutter.received(), 5);
        assert_eq!(segments(cutter), [[5]]);
    }

    #[test]
    fn the_revision_before_one_that_is_too_large_is_kept() {
        let mut cutter = cutter(4);
        cutter.add(changes(&[5]), Some(5)).unwrap();
        let entry = KeyValue { mod_revision: 6, value: vec![0; 129 << 20], ..KeyValue::default() };
        let too_large = [Ok(Change { entry, ..Change::default() })].into_iter();
        assert!(cutter.add(too_large, None).unwrap_err().is::<TooLarge>());
        cutter.skip_to(6);
        assert_eq!(segments(cutter), [[5]]);
    }

    #[test]
    fn no_segment_ends_within_a_revision() {
        let mut cutter = cutter(4);
        cutter.add(changes(&[5, 6]), Some(6)).unwrap();
        cutter.flush();
        cutter.add(changes(&[6]), Some(6)).unwrap();
        assert_eq!(cutter.received(), 5);
        cutter.add(changes(&[6]), None).unwrap();
        assert_eq!(segments(cutter), [vec![5], vec![6, 6, 6]]);
    }

    #[test]
    fn a_revision_that_is_cut_off_is_taken_again_from_its_start() {
        let mut cutter = cutter(4);
        cutter.add(changes(&[5, 6, 6]), Some(6)).unwrap();
        cutter.end_watch();
        cutter.add(changes(&[5, 6, 6, 6, 7]), None).unwrap();
        assert_eq!(segments(cutter), [vec![5], vec![6, 6, 6, 7]]);
    }
}
