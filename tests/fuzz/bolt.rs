//! bbolt, the format of a snapshot: as a restore reads it, and as a backup finds its revision in the stream.

use crate::harness::{Binary, MIB, Target};
use crate::mutate::{self, a_few, number, one_in, overwrite, pick};
use anyhow::{Context, Result};
use fastrand::Rng;
use quorate_archive::backup::RevisionFinder;
use quorate_archive::restore::bolt::{ReadAt, Reader, Writer};
use quorate_archive::restore::database::{Facts, history_key};
use std::cell::Cell;
use std::io::{Read, Seek};

/// The smallest, so that a few keys make a tree of three levels.
const SMALL_PAGE: usize = 512;
/// The size of a page's header, and of each of the elements that follow it.
const ROW: usize = 16;
const META_CHECKSUM_AT: usize = 72;
const BRANCH: u8 = 1;
/// The page after the two meta pages and the freelist.
const FIRST_LEAF: usize = 3;

struct Database {
    bytes: Vec<u8>,
    page_size: usize,
}

/// Like a file, it makes room for a read before it knows whether there is that much.
struct Counted<'a> {
    bytes: &'a [u8],
    read: &'a Cell<usize>,
}

impl ReadAt for Counted<'_> {
    fn read_at(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let mut buffer = vec![0; length as usize];
        self.read.set(self.read.get() + buffer.len());
        self.bytes.get(offset as usize..).context("past the end")?.read_exact(&mut buffer)?;
        Ok(buffer)
    }
}

#[test]
fn databases() {
    let seeds = seeds();
    let target = Target { test: "bolt::databases", cases: 10_000, memory: 4 * MIB, work: 16 * MIB };
    target.fuzz(|dice| damaged(dice, &seeds), |Binary(bytes)| read_all(bytes).is_ok());
}

#[test]
fn streams() {
    let seeds = seeds();
    let find_revision = |bytes: &[u8], chunk: usize| {
        let mut finder = RevisionFinder::new(0);
        bytes.chunks(chunk).try_for_each(|chunk| finder.add(chunk)).and_then(|()| finder.finish()).ok()
    };
    let parse = |Binary(bytes): &Binary| {
        let revision = find_revision(bytes, 32 << 10);
        assert_eq!(find_revision(bytes, 333), revision, "it depends on how the stream is cut");
        revision.is_some()
    };
    let target = Target { test: "bolt::streams", cases: 5000, memory: 4 * MIB, work: 16 * MIB };
    target.fuzz(|dice| damaged(dice, &seeds), parse);
}

/// Each of these two takes several changes that fit together, which only a long run comes upon.
#[test]
fn entries_that_share_their_bytes_are_refused() {
    let Database { mut bytes, .. } = written(4, |revision| if revision == 4 { 6000 } else { 40 });
    for element in 1..4 {
        overwrite(&mut bytes, FIRST_LEAF * SMALL_PAGE + element * ROW + 12, &5000_u32.to_le_bytes());
    }
    assert_eq!(read_all(&bytes).unwrap_err().to_string(), "the entries of one of its pages overlap");
}

#[test]
fn a_long_page_that_is_reached_many_times_is_refused() {
    let Database { mut bytes, .. } = written(120, |_| 40);
    let no_entries_and_20_more_pages = [0, 0, 20, 0, 0, 0];
    overwrite(&mut bytes, FIRST_LEAF * SMALL_PAGE + 10, &no_entries_and_20_more_pages);
    let branch = bytes.chunks_mut(SMALL_PAGE).find(|page| page[8] == BRANCH).unwrap();
    for element in 1..=usize::from(branch[10]) {
        overwrite(branch, element * ROW + 8, &(FIRST_LEAF as u64).to_le_bytes());
    }
    assert_eq!(read_all(&bytes).unwrap_err().to_string(), "its tree leads to one page twice");
}

/// A restore writes out all that it is given, so no bucket may seem larger than the file.
fn read_all(bytes: &[u8]) -> Result<()> {
    let read = Cell::new(0);
    let size = bytes.len();
    let database = Reader::open(Counted { bytes, read: &read }, size as u64)?;
    let facts = Facts::read(&database, size as u64);
    for bucket in database.buckets().values() {
        let mut given = 0;
        read.set(0);
        let walked = database.for_each(bucket, |key, value| {
            given += key.len() + value.len();
            Ok(())
        });
        assert!(given <= size, "one bucket gave {given} bytes, from a file of {size}");
        assert!(read.get() <= 2 * size, "one bucket took {} bytes of reading, in a file of {size}", read.get());
        walked?;
    }
    facts.map(drop)
}

/// One from etcd, whose buckets are inline, one with a deep tree, and one with values that take many pages.
fn seeds() -> Vec<Database> {
    let from_etcd = include_bytes!("../../host/cli/tests/backups/revision-2.db").to_vec();
    vec![
        Database { bytes: from_etcd, page_size: 4096 },
        written(120, |_| 40),
        written(9, |revision| revision % 4 * 700),
    ]
}

fn written(revisions: usize, value_bytes: fn(usize) -> usize) -> Database {
    let mut writer = Writer::new(tempfile::tempfile().unwrap(), SMALL_PAGE as u64).unwrap();
    let history = writer.bucket(b"key", 0, |tree| {
        (1..=revisions).try_for_each(|at| tree.put(&history_key(at as u64, 0, false), &vec![7; value_bytes(at)]))
    });
    history.unwrap();
    writer.bucket(b"authUsers", 0, |tree| tree.put(b"root", b"\x12\x04hash")).unwrap();
    writer.bucket(b"lease", 0, |_| Ok(())).unwrap();
    writer.bucket(b"meta", 0, |tree| tree.put(b"storageVersion", b"3.6.0")).unwrap();
    let mut file = writer.finish().unwrap();
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    Database { bytes, page_size: SMALL_PAGE }
}

/// Most changes are to a field of a page's header or of an element, where they change the shape of the tree.
fn damaged(dice: &mut Rng, seeds: &[Database]) -> Binary {
    let Database { bytes, page_size } = pick(dice, seeds);
    let pages = bytes.len() / page_size;
    let mut bytes = bytes.clone();
    for _ in a_few(dice) {
        let rows = *pick(dice, &[1, 5, 32]);
        let field = dice.usize(..pages) * page_size + dice.usize(..rows) * ROW + *pick(dice, &[0, 4, 8, 8, 10, 12, 12]);
        let value = match dice.u8(..3) {
            0 => dice.u64(..pages as u64),
            1 => dice.u64(..(pages * page_size / 2) as u64),
            _ => number(dice),
        };
        let value = &value.to_le_bytes()[..*pick(dice, &[2, 4, 4, 8])];
        match dice.u8(..8) {
            0 => mutate::bytes(dice, &mut bytes),
            // As when many elements lead to one page, or to the same bytes.
            1 | 2 => (0..dice.usize(2..24)).for_each(|row| overwrite(&mut bytes, field + row * ROW, value)),
            _ => overwrite(&mut bytes, field, value),
        }
    }
    if !one_in(dice, 10) {
        bytes.chunks_exact_mut(*page_size).take(2).for_each(mend_checksum);
    }
    Binary(bytes)
}

/// FNV-1a.
fn mend_checksum(meta: &mut [u8]) {
    let step = |hash: u64, byte: &u8| (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3);
    let checksum = meta[ROW..META_CHECKSUM_AT].iter().fold(0xcbf2_9ce4_8422_2325, step);
    overwrite(meta, META_CHECKSUM_AT, &checksum.to_le_bytes());
}
