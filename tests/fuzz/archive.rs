//! The segments of the change log, with their names, and the records of snapshots.

use crate::harness::{Binary, MIB, Target};
use crate::mutate::{self, a_few, number, one_in, pick, varint};
use anyhow::{Context, Result};
use fastrand::Rng;
use prost::Message;
use quorate_archive::format::{Change, Identities, KeyValue, SegmentName, SegmentReader, SnapshotRecord};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::fmt;

const INCARNATION: &str = "one";

/// The parts of a segment that can be damaged, from the inside out.
#[derive(Clone, Copy, PartialEq)]
enum Layer {
    Revision,
    Changes,
    Compression,
    Length,
    Head,
    Name,
}

struct Segment {
    name: String,
    bytes: Binary,
}

impl fmt::Display for Segment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}\n{}", self.name, self.bytes)
    }
}

#[test]
fn segments() {
    let zeros = compressed(&vec![0; MIB]);
    let target = Target { test: "archive::segments", cases: 4000, memory: 64 * MIB, work: 128 * MIB };
    target.fuzz(|dice| damaged(dice, &zeros), |segment| read_all(segment).is_ok());
}

#[test]
fn snapshot_records() {
    let records = [record(json!({
        "file": "nightly.db.zst", "revision": 42, "time": 1_704_110_400_000_u64, "authRevision": 1,
        "sizeBytes": 900, "checksum": "sha256:00", "databaseBytes": 20512,
    }))];
    let parse = |json: &String| {
        let record = SnapshotRecord::parse(json.as_bytes());
        record.map(|record| SnapshotRecord::path_beside(&record.file)).is_ok()
    };
    let target = Target { test: "archive::snapshot_records", cases: 3000, memory: 4 * MIB, work: 4 * MIB };
    target.fuzz(|dice| mutate::json_text(dice, &records, |_| ()), parse);
}

fn read_all(Segment { name, bytes: Binary(bytes) }: &Segment) -> Result<()> {
    let identities = Identities::default();
    _ = SegmentReader::origin(bytes);
    _ = SegmentReader::try_identity(bytes, &identities);
    let name = SegmentName::parse(name).context("it is no segment's name")?;
    let mut reader = SegmentReader::open(name, bytes, INCARNATION, &identities)?;
    while let Some(change) = reader.read()? {
        assert!((name.first..=name.last).contains(&change.revision()), "it gave revision {}", change.revision());
    }
    Ok(())
}

/// With what snapshots and segments share.
fn record(own_fields: Value) -> Value {
    let mut record = json!({
        "format": 1, "cluster": "shop/demo", "incarnation": INCARNATION, "uid": "uid", "ancestors": ["zero"],
        "etcdVersion": "3.6.17", "authentication": false,
    });
    json_patch::merge(&mut record, &own_fields);
    record
}

/// One layer is damaged, and those around it are then made to fit. `zeros` is a mebibyte of them, compressed.
fn damaged(dice: &mut Rng, zeros: &[u8]) -> Segment {
    let first = number(dice);
    let mut changes: Vec<_> = (0..dice.u64(1..8)).map(|place| change(first.wrapping_add(place / 2))).collect();
    let last = changes.last().unwrap().clone();
    let layers = [Layer::Revision, Layer::Changes, Layer::Compression, Layer::Length, Layer::Head, Layer::Name];
    let layer = layers[usize::from(dice.u8(..layers.len() as u8))];
    if layer == Layer::Revision {
        let place = dice.usize(..changes.len());
        changes[place].entry.mod_revision = number(dice);
    }
    let mut raw: Vec<_> = changes.iter().flat_map(Message::encode_length_delimited_to_vec).collect();
    if layer == Layer::Changes {
        a_few(dice).for_each(|_| mutate::bytes(dice, &mut raw));
    }
    let mut body = compressed(&raw);
    if layer == Layer::Compression {
        a_few(dice).for_each(|_| mutate::bytes(dice, &mut body));
    }
    if layer == Layer::Length && one_in(dice, 20) {
        // A few bytes that unpack to a change as long as it says that it is.
        let mebibytes = *pick(dice, &[1, 8, 256, 2048]);
        body.extend(compressed(&varint((mebibytes * MIB) as u64)));
        body.extend(zeros.repeat(mebibytes));
    }
    let heads = [record(json!({"encrypted": false}))];
    let head = if layer == Layer::Head { mutate::json_text(dice, &heads, |_| ()) } else { heads[0].to_string() };
    let bytes = [head.as_bytes(), b"\n", &body].concat();
    let checksum = hex::encode(&Sha256::digest(&bytes)[..16]);
    let mut name = format!("{first:020}-{:020}-{}-{checksum}.log", last.revision(), last.latest);
    if layer == Layer::Name {
        mutate::text(dice, &mut name);
    }
    Segment { name, bytes: Binary(bytes) }
}

fn change(revision: u64) -> Change {
    let entry = KeyValue { key: b"/a".into(), value: b"value".into(), mod_revision: revision, ..KeyValue::default() };
    Change { entry, deleted: false, lease_ttl: 60, earliest: 1000, latest: 2000 }
}

fn compressed(raw: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(raw, 1).unwrap()
}
