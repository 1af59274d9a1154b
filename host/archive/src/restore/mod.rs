//! Reading from the archive. A restore gives the data that was asked for, or a refusal that names the cause and what can
//! be restored instead. It never gives other data.
//!
//! 1. `plan` settles whose data is meant and which revision, from records and the names of segments.
//! 2. `base` finds a sound snapshot to start from, and `suitability` says whether the cluster could run on it.
//! 3. `spool` fetches the log from there on, and `apply` makes a new snapshot of the two.
//!
//! [`check`] stops after step 2, and fetches no snapshot. [`prepare`] and [`finish`] are the steps before and after
//! `etcdutl snapshot restore`, whose image has no shell.

mod apply;
mod base;
pub mod bolt;
pub mod database;
mod descent;
mod history;
mod keys;
mod list;
mod listing;
mod log;
mod loose;
mod plan;
mod snapshot;
mod spool;
mod suitability;
mod survey;
mod time;
mod words;

pub use keys::{Difference, KeyState, KeysReport, KeysRequest, restore_keys};
pub use list::list;
pub use listing::*;

use crate::Mounts;
use crate::format::{Identities, Millis};
use anyhow::{Context, Result, ensure};
use base::Base;
use log::Log;
use plan::{Goal, Plan};
use quorate_api::agent::{Expectation, RESTORED, Restoration, SNAPSHOT};
use quorate_core::model::{OTHER_REVISION, Restored};
use spool::Spool;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

/// In the folder of a restore: the snapshot that the log is applied to, and what `prepare` leaves for `finish`.
const BASE: &str = "base.db";
const REPORT: &str = "restored.json";

const WRITE_VOLUME: &str = "write to the member's volume";

/// None for an optional archive that holds nothing. The revision is 0 for a compressed or encrypted file with no record.
pub async fn check(restoration: &Restoration, mounts: &Mounts) -> Result<Option<Restored>> {
    let identities = Arc::new(Identities::read(&mounts.identity)?);
    let Some(plan) = Plan::make(&restoration.source, &identities, mounts).await? else { return Ok(None) };
    let base = Base::find(&plan, &identities, None).await?;
    suitability::check(&base.facts, restoration, mounts)?;
    match plan {
        Plan::Archive(Goal { history, revision, time, .. }) if revision > base.facts.revision => {
            let log = Log::list(&history, revision - 1, revision).await?;
            log.try_identity(&history, revision, &identities).await?;
            Ok(Some(base.restored(revision, time)))
        }
        Plan::Archive(_) | Plan::File(_) => Ok(Some(base.restored(base.facts.revision, None))),
    }
}

/// Leaves `snapshot.db` in the folder. None if there is no restoration, or its optional archive holds nothing.
///
/// etcdutl refuses a folder that a failed run has left behind, so the folder is emptied first.
pub async fn prepare(
    folder: &Path,
    restoration: Option<&Restoration>,
    expect: Option<&Expectation>,
    mounts: &Mounts,
) -> Result<Option<Restored>> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder).context(WRITE_VOLUME)?;
    let mut restored = None;
    if let Some(restoration) = restoration {
        restored = rebuild(folder, restoration, mounts).await.map_err(|error| abandon(folder, error))?;
        if restored.is_none() {
            return Ok(None);
        }
    }
    if let Some(Expectation { database, revisions }) = expect {
        let revision = database::open(database).and_then(|database| database::last_written(&database));
        let revision = revision.context("read the data to restore")?;
        // The operator reads the revision from the error, and tries again with it.
        ensure!(revisions.contains(&revision), "{OTHER_REVISION}{revision}");
    }
    if let Some(restored) = &restored {
        fs::write(folder.join(REPORT), serde_json::to_vec(restored)?).context(WRITE_VOLUME)?;
    }
    Ok(restored)
}

/// Gives what `prepare` gave.
pub fn finish(folder: &Path, data: &Path) -> Result<Option<Restored>> {
    let report = folder.join(REPORT);
    let restored = if report.exists() { Some(serde_json::from_slice(&fs::read(report)?)?) } else { None };
    if !data.exists() {
        fs::rename(folder.join(RESTORED), data).context("move the restored data into place")?;
        fs::File::open(data.join(".."))?.sync_all()?;
    }
    fs::remove_dir_all(folder)?;
    Ok(restored)
}

async fn rebuild(folder: &Path, restoration: &Restoration, mounts: &Mounts) -> Result<Option<Restored>> {
    let identities = Arc::new(Identities::read(&mounts.identity)?);
    let Some(plan) = Plan::make(&restoration.source, &identities, mounts).await? else { return Ok(None) };
    let base = Base::find(&plan, &identities, Some(&folder.join(BASE))).await?;
    suitability::check(&base.facts, restoration, mounts)?;
    match plan {
        Plan::Archive(goal) if goal.revision > base.facts.revision => {
            let revision = goal.revision;
            let time = apply_log(folder, base.facts.revision, goal, identities).await?;
            suitability::check_room(folder.join(SNAPSHOT).metadata()?.len(), restoration)?;
            Ok(Some(base.restored(revision, Some(time))))
        }
        Plan::Archive(_) | Plan::File(_) => {
            fs::rename(folder.join(BASE), folder.join(SNAPSHOT))?;
            Ok(Some(base.restored(base.facts.revision, None)))
        }
    }
}

/// Gives the time of the last revision. It leaves nothing but the new snapshot, since etcdutl needs room for a copy.
async fn apply_log(folder: &Path, after: u64, goal: Goal, identities: Arc<Identities>) -> Result<Millis> {
    let log = Log::list(&goal.history, after, goal.revision).await?;
    let folder = folder.to_owned();
    blocking(move || {
        let mut spool = Spool::new(&goal.history, &identities, &folder)?;
        spool.fill(log, after, goal.revision)?;
        apply::apply(&folder.join(BASE), &spool, &folder.join(SNAPSHOT)).context("apply the log to the snapshot")?;
        fs::remove_file(folder.join(BASE))?;
        Ok(spool.time)
    })
    .await
}

/// Removes what a refused restore has written, so that nothing can take it for the data.
fn abandon(folder: &Path, error: anyhow::Error) -> anyhow::Error {
    for name in [BASE, SNAPSHOT] {
        _ = fs::remove_file(folder.join(name));
    }
    if is_volume_full(&error) { error.context("the volume is too small: raise storage.size") } else { error }
}

fn is_volume_full(error: &anyhow::Error) -> bool {
    let mut causes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>());
    causes.any(|cause| matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded))
}

/// Runs work that reads files or waits for the store on a thread of its own.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}
