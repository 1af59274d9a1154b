//! Putting the keys under a prefix back into a running cluster, as a backup has them.

mod compare;
mod past;
mod put_back;

use super::{blocking, prepare};
use crate::Mounts;
use crate::connect::connect;
use anyhow::{Context, Result, ensure};
use past::Past;
use quorate_api::agent::{Etcd, Restoration, SNAPSHOT, Source};
use quorate_core::model::Restored;
use serde::{Deserialize, Serialize};

const MOST_SHOWN: usize = 10_000;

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
    mut show: impl FnMut(&Difference),
) -> Result<KeysReport> {
    ensure!(!request.prefix.is_empty(), "the prefix is empty: name the keys to put back, or roll the cluster back");
    // Rebuilding may take long, so a cluster that cannot be reached is reported first.
    connect(etcd, mounts).await?;
    let scratch = tempfile::tempdir_in(&mounts.scratch).context("write to the scratch volume")?;
    let folder = scratch.path().join("restore");
    let restoration = Restoration { source: source.clone(), version: None, volume_bytes: None, needs_password: false };
    let restored = prepare(&folder, Some(&restoration), None, mounts).await?.context("the archive holds no backup")?;
    let prefix = request.prefix.clone();
    let past = blocking(move || Past::read(&folder.join(SNAPSHOT), prefix.as_bytes())).await?;

    let (connection, _) = connect(etcd, mounts).await?;
    let (same, differing) = compare::compare(&past, &connection, request.prefix.as_bytes()).await?;
    differing.iter().take(MOST_SHOWN).for_each(|key| show(&key.difference()));
    let count = |state| differing.iter().filter(|key| key.state() == state).count() as u64;
    let missing = count(KeyState::Missing);
    let changed = count(KeyState::Changed);
    let newer = count(KeyState::Newer);
    let mut report = KeysReport { restored, same, missing, changed, newer, written: 0, overtaken: 0 };
    if request.apply {
        let wanted = differing.into_iter().filter(|key| request.delete_newer || key.state() != KeyState::Newer);
        let outcome = put_back::put_back(wanted.collect(), &past, &connection, &mut report).await;
        outcome.with_context(|| format!("stopped after writing {} keys (it is safe to run again)", report.written))?;
    }
    Ok(report)
}
