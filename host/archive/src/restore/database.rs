//! What etcd keeps in its database, and where.

use super::bolt::{Bucket, ReadAt, Reader};
use anyhow::{Context, Result};
use prost::Message;
use quorate_core::model::Version;
use std::{fs::File, path::Path};

/// Each change to a key, under its [`history_key`].
pub const HISTORY: &[u8] = b"key";
/// Each [`Lease`], under its ID in big-endian.
pub const LEASES: &[u8] = b"lease";
const META: &[u8] = b"meta";

const TOMBSTONE: u8 = b't';
const REVISION_BYTES: usize = 17;

#[derive(Clone, PartialEq, Message)]
pub struct Lease {
    #[prost(int64, tag = "1")]
    pub id: i64,
    #[prost(int64, tag = "2")]
    pub ttl: i64,
}

#[derive(Clone, PartialEq, Message)]
struct User {
    #[prost(bytes = "vec", tag = "2")]
    password_hash: Vec<u8>,
}

/// What a restore has to know of a snapshot. It has no `Debug`, so that the hash cannot end up in a log.
#[derive(Default)]
pub struct Facts {
    pub revision: u64,
    pub version: Option<Version>,
    pub authentication: bool,
    /// None if it is not known, and empty if root has no password.
    pub root_hash: Option<Vec<u8>>,
    pub bytes: u64,
}

impl Facts {
    pub fn read(database: &Reader<impl ReadAt>, bytes: u64) -> Result<Self> {
        let mut revision = last_written(database)?;
        // If the last change was a deletion, compaction may have taken it.
        for mark in ["finishedCompactRev", "scheduledCompactRev"] {
            if let Some(compacted) = database.get(META, mark.as_bytes())? {
                revision = revision.max(revision_in(&compacted)?);
            }
        }
        // The two differ only while a change of version is under way. etcd 3.5 has no storage version.
        let versions = [database.get(META, b"storageVersion")?, database.get(b"cluster", b"clusterVersion")?];
        let version = versions.iter().flatten().filter_map(|text| str::from_utf8(text).ok()?.parse().ok()).max();
        let authentication = database.get(b"auth", b"authEnabled")?.is_some_and(|switch| switch == [1]);
        let root = User::decode(&database.get(b"authUsers", b"root")?.unwrap_or_default()[..])?;
        Ok(Self { revision, version, authentication, root_hash: Some(root.password_hash), bytes })
    }
}

pub fn open(path: &Path) -> Result<Reader<File>> {
    let file = File::open(path).with_context(|| format!("open {}", path.display()))?;
    let size = file.metadata()?.len();
    Reader::open(file, size)
}

pub fn history(database: &Reader<impl ReadAt>) -> Result<&Bucket> {
    database.buckets().get(HISTORY).context("it has no keys bucket")
}

/// The revision of the last key in the file, which is the one that etcdutl raises.
pub fn last_written(database: &Reader<impl ReadAt>) -> Result<u64> {
    match database.last_key(history(database)?)? {
        Some(last) => revision_in(&last),
        None => Ok(1),
    }
}

/// `place` is that of the change within its revision.
pub fn history_key(revision: u64, place: u64, deleted: bool) -> Vec<u8> {
    let mark: &[u8] = if deleted { &[TOMBSTONE] } else { &[] };
    [&revision.to_be_bytes()[..], b"_", &place.to_be_bytes(), mark].concat()
}

pub fn is_tombstone(history_key: &[u8]) -> bool {
    history_key.get(REVISION_BYTES) == Some(&TOMBSTONE)
}

fn revision_in(history_key: &[u8]) -> Result<u64> {
    let revision = history_key.first_chunk().and_then(|bytes| u64::try_from(i64::from_be_bytes(*bytes)).ok());
    revision.context("it has a revision that is no number")
}
