//! Deleting a snapshot, and the log that only it needed. A run that is cut short can be repeated.

use crate::Mounts;
use crate::format::{self, SegmentName, SnapshotRecord};
use crate::store::Store;
use anyhow::Result;
use futures::TryStreamExt;
use quorate_api::agent::LogCut;
use quorate_api::location::Location;

const DELETIONS_AT_ONCE: usize = 16;

pub async fn prune(destination: &Location, path: &str, size: u64, log: Option<LogCut>, mounts: &Mounts) -> Result<()> {
    let store = Store::open(destination, mounts)?;
    delete_snapshot(&store, path, size).await?;
    if let Some(cut) = log {
        cut_log(&store, &cut).await?;
    }
    Ok(())
}

/// The record goes first, so that none is ever left to promise a file that is gone.
async fn delete_snapshot(store: &Store, path: &str, size: u64) -> Result<()> {
    let found = store.size(path).await?;
    let is_anothers = found.is_some_and(|found| found != size);
    if is_anothers {
        return Ok(());
    }
    // A file of release 0.1 is at the top and has no record. What is named like one there is not ours.
    let has_record = path.contains('/');
    if has_record {
        store.delete(&SnapshotRecord::path_beside(path)).await?;
    }
    if found.is_some() {
        store.delete(path).await?;
    }
    Ok(())
}

async fn cut_log(store: &Store, cut: &LogCut) -> Result<()> {
    let folder = &format::log_folder(&cut.incarnation);
    let files = store.list(folder)?;
    let deletions = files.try_for_each_concurrent(DELETIONS_AT_ONCE, |file| async move {
        if SegmentName::parse(&file.name).is_some_and(|segment| segment.last <= cut.through) {
            store.delete(&format!("{folder}/{}", file.name)).await?;
        }
        Ok(())
    });
    deletions.await
}
