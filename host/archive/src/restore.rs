//! The steps before and after `etcdutl snapshot restore`, whose image has no shell.
//!
//! etcdutl refuses a folder that a failed run has left behind, so it works in one that is emptied first.

use crate::bolt;
use crate::checker::Checker;
use crate::store::File;
use anyhow::{Context, Result, ensure};
use futures::TryStreamExt;
use object_store::ObjectStoreExt;
use quorate_api::agent::{Expectation, RESTORED, SNAPSHOT};
use quorate_api::snapshot::Location;
use quorate_core::model::OTHER_REVISION;
use std::{fs, io::Write, path::Path};

pub async fn prepare(folder: &Path, location: Option<Location>, expected: Option<String>) -> Result<()> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir(folder).context("write to the member's volume")?;
    let Some(location) = location else { return Ok(()) };
    let file = File::open(&location)?;
    let mut chunks = file.store.get(&file.path).await.map_err(|error| file.failure("read", error))?.into_stream();
    let mut copy = fs::File::create(folder.join(SNAPSHOT))?;
    let mut checker = Checker::default();
    while let Some(chunk) = chunks.try_next().await.map_err(|error| file.failure("read", error))? {
        checker.add(&chunk);
        copy.write_all(&chunk).context("write to the member's volume")?;
    }
    let checksum = checker.finish().with_context(|| format!("check {}", file.uri))?;
    let is_expected = expected.is_none_or(|expected| expected == checksum);
    ensure!(is_expected, "{} is not the file that the EtcdSnapshot saved", file.uri);
    Ok(())
}

/// The operator reads the revision from the error, and tries again with it.
pub async fn check_revision(Expectation { database, revisions }: Expectation) -> Result<()> {
    let revision = bolt::last_written(&File::local(&database)?).await.context("read the data to restore")?;
    ensure!(revisions.contains(&revision), "{OTHER_REVISION}{revision}");
    Ok(())
}

pub fn finish(folder: &Path, data: &Path) -> Result<()> {
    if !data.exists() {
        fs::rename(folder.join(RESTORED), data).context("move the restored data into place")?;
        fs::File::open(data.join(".."))?.sync_all()?;
    }
    Ok(fs::remove_dir_all(folder)?)
}
