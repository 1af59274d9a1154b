//! Making one snapshot of an earlier one and the log, with no etcd running, so that no lease expires meanwhile.
//!
//! A restore marks all history as compacted. So of each key that the log touches only the live version is written, and
//! a day of rewrites takes no room.

use super::bolt::{Reader, Tree, Writer};
use super::database::{self, HISTORY, LEASES, Lease};
use super::spool::{Lasting, Spool};
use crate::format::KeyValue;
use anyhow::Result;
use prost::Message;
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::Path;

/// For a lease that had ended before the agent could ask for its TTL. etcd raises it to its own minimum.
const LEAST_TTL: i64 = 1;

/// The TTL of each lease that a key from the log has, or 0 if it is not known.
type Ttls = BTreeMap<i64, i64>;

pub fn apply(base: &Path, spool: &Spool, output: &Path) -> Result<()> {
    let base = database::open(base)?;
    let file = File::options().read(true).write(true).create_new(true).open(output)?;
    let mut writer = Writer::new(file, base.page_size())?;
    let mut ttls = Ttls::new();
    writer.bucket(HISTORY, 0, |tree| write_history(&base, spool, tree, &mut ttls))?;
    writer.bucket(LEASES, 0, |tree| write_leases(&base, &ttls, tree))?;
    for (name, bucket) in base.buckets() {
        if name != HISTORY && name != LEASES {
            writer.bucket(name, bucket.sequence, |tree| base.for_each(bucket, |key, value| tree.put(key, value)))?;
        }
    }
    append_hash(writer.finish()?)
}

fn write_history(base: &Reader<File>, spool: &Spool, tree: &mut Tree, ttls: &mut Ttls) -> Result<()> {
    base.for_each(database::history(base)?, |history_key, value| {
        if spool.touches(&KeyValue::decode(value)?.key) { Ok(()) } else { tree.put(history_key, value) }
    })?;
    spool.for_each_lasting(|Lasting { change, place, is_very_last }| {
        let history_key = database::history_key(change.revision(), place, change.deleted);
        if change.deleted {
            // etcd takes its revision from the last entry, so that one stays even if it is a deletion.
            let tombstone = KeyValue { key: change.entry.key, ..KeyValue::default() };
            return if is_very_last { tree.put(&history_key, &tombstone.encode_to_vec()) } else { Ok(()) };
        }
        if change.entry.lease != 0 {
            let ttl = ttls.entry(change.entry.lease).or_default();
            if change.lease_ttl > 0 {
                *ttl = change.lease_ttl;
            }
        }
        tree.put(&history_key, &change.entry.encode_to_vec())
    })
}

/// A key whose lease has no record would live for ever. A lease that no key has any more just expires.
fn write_leases(base: &Reader<File>, ttls: &Ttls, tree: &mut Tree) -> Result<()> {
    let mut leases = BTreeMap::new();
    if let Some(bucket) = base.buckets().get(LEASES) {
        base.for_each(bucket, |id, lease| {
            leases.insert(id.to_vec(), lease.to_vec());
            Ok(())
        })?;
    }
    for (&id, &ttl) in ttls {
        let key = id.to_be_bytes().to_vec();
        if ttl > 0 || !leases.contains_key(&key) {
            leases.insert(key, Lease { id, ttl: ttl.max(LEAST_TTL) }.encode_to_vec());
        }
    }
    leases.iter().try_for_each(|(id, lease)| tree.put(id, lease))
}

/// etcdutl checks it. The first pages are written last, so the file has to be read again.
fn append_hash(mut file: File) -> Result<()> {
    file.rewind()?;
    let mut hash = Sha256::new();
    let mut reader = BufReader::with_capacity(1 << 20, &file);
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hash.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(file.write_all(&hash.finalize())?)
}
