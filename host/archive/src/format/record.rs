//! What each file says of itself.

use super::{Codec, Millis};
use anyhow::{Result, ensure};
use quorate_api::agent::Origin;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;

/// The part of a record that snapshots and segments share.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    format: u32,
    #[serde(flatten)]
    pub origin: Origin,
    pub etcd_version: String,
    pub authentication: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SnapshotRecord {
    #[serde(flatten)]
    pub description: Description,
    /// The name of the snapshot, in the record's own folder.
    pub file: String,
    pub revision: u64,
    /// When its stream had begun. It holds nothing that was written later.
    pub time: Millis,
    /// It moves with each change to users and roles.
    pub auth_revision: u64,
    /// These two are of the file as it is stored.
    pub size_bytes: u64,
    pub checksum: String,
    /// Before compression and encryption.
    pub database_bytes: u64,
}

impl Description {
    pub fn new(origin: Origin, etcd_version: String, authentication: bool) -> Self {
        Self { format: FORMAT, origin, etcd_version, authentication }
    }
}

impl SnapshotRecord {
    pub const SUFFIX: &str = ".json";

    /// Where the record of the snapshot at this path is.
    pub fn path_beside(snapshot: &str) -> String {
        format!("{}{}", Codec::stem(snapshot), Self::SUFFIX)
    }

    pub fn parse(json: &[u8]) -> Result<Self> {
        let record: Self = parse(json)?;
        ensure!(!record.file.contains('/'), "it names a file in another folder");
        ensure!(i64::try_from(record.revision).is_ok(), "its revision is higher than any of etcd's");
        Ok(record)
    }
}

/// Reads the format first, so that a later release's record is not taken for a damaged one.
pub(super) fn parse<Record: DeserializeOwned>(json: &[u8]) -> Result<Record> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let Versioned { format } = serde_json::from_slice(json)?;
    ensure!(format == FORMAT, "it has format {format}, from a newer release than this one: upgrade Quorate");
    Ok(serde_json::from_slice(json)?)
}
