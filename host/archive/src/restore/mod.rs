//! Reading from the archive.
#![allow(unused_variables)]

mod listing;

pub use listing::*;

use crate::Mounts;
use anyhow::Result;
use quorate_api::agent::{Etcd, Expectation, Restoration, Source};
use quorate_api::location::Location;
use quorate_core::model::Restored;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub async fn list(archive: &Location, mounts: &Mounts) -> Result<Listing> {
    todo!()
}

/// None for an optional archive that holds nothing.
pub async fn check(restoration: &Restoration, mounts: &Mounts) -> Result<Option<Restored>> {
    todo!()
}

/// Leaves `snapshot.db` in the folder. None if there is no restoration.
pub async fn prepare(
    folder: &Path,
    restoration: Option<&Restoration>,
    expect: Option<&Expectation>,
    mounts: &Mounts,
) -> Result<Option<Restored>> {
    todo!()
}

/// Gives what `prepare` gave.
pub fn finish(folder: &Path, data: &Path) -> Result<Option<Restored>> {
    todo!()
}

pub struct KeysRequest {
    pub prefix: String,
    pub apply: bool,
    /// Also deletes the keys that the backup lacks.
    pub delete_newer: bool,
}

/// A key that is not as the backup has it. Values are never shown, since they may be secrets.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Difference {
    /// With whatever is not printable text escaped.
    pub key: String,
    pub state: KeyState,
    /// The sizes of its value.
    pub bytes_then: Option<u64>,
    pub bytes_now: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum KeyState {
    Missing,
    Changed,
    /// The backup lacks it.
    Newer,
}

/// Counts of keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct KeysReport {
    pub restored: Restored,
    pub same: u64,
    pub missing: u64,
    pub changed: u64,
    pub newer: u64,
    /// Put or deleted.
    pub written: u64,
    /// Left alone, because someone wrote them between the comparison and the write.
    pub overtaken: u64,
}

/// `show` gets the first 10,000 differences.
pub async fn restore_keys(
    source: &Source,
    etcd: &Etcd,
    request: &KeysRequest,
    mounts: &Mounts,
    show: impl FnMut(&Difference),
) -> Result<KeysReport> {
    todo!()
}
