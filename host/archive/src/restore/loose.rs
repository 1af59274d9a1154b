//! Snapshots at the top of an archive, with no record: those of release 0.1, and any that were put there by hand.

use super::snapshot::Snapshot;
use super::survey::Survey;
use super::words;
use crate::store::Listed;
use anyhow::{Result, bail};
use futures::{StreamExt, TryStreamExt};
use std::collections::BTreeSet;

const READS_AT_ONCE: usize = 8;
pub const NAME_THE_FILE: &str = "name the file in source.s3 or source.pvc";

pub struct LooseFile {
    pub file: Listed,
    /// None if it cannot be read.
    pub revision: Option<u64>,
}

/// The oldest first.
pub async fn read(survey: &Survey) -> Result<Vec<LooseFile>> {
    let mut reads = Vec::new();
    for file in survey.files.clone() {
        let snapshot = Snapshot::without_record(&survey.store, &file.name);
        reads.push(async move { snapshot.revision(file.size).await.map(|revision| LooseFile { file, revision }) });
    }
    let mut files: Vec<LooseFile> = futures::stream::iter(reads).buffered(READS_AT_ONCE).try_collect().await?;
    files.sort_by_key(|loose| (loose.file.modified, loose.revision, loose.file.name.clone()));
    Ok(files)
}

/// Nothing says whose these files are, so the newest is taken only if all signs agree that it is the latest.
pub fn latest(files: &[LooseFile]) -> Result<&LooseFile> {
    let Some(newest) = files.last() else { bail!("the archive holds no snapshot") };
    let doubt = if are_of_several_clusters(files.iter()) {
        "their names are those of several clusters"
    } else if newest.revision.is_none() {
        "the newest cannot be read"
    } else if files.iter().any(|other| other.revision > newest.revision) {
        "the newest does not have the highest revision"
    } else {
        return Ok(newest);
    };
    bail!("the archive's snapshots have no records, and {doubt}: {NAME_THE_FILE}. {}", describe(files))
}

pub fn at_revision(files: &[LooseFile], revision: u64) -> Result<Option<&LooseFile>> {
    let mut matches = files.iter().filter(|loose| loose.revision == Some(revision));
    if are_of_several_clusters(matches.clone()) {
        bail!("snapshots of several clusters are at revision {revision}: {NAME_THE_FILE}. {}", describe(files));
    }
    Ok(matches.next_back())
}

pub fn describe(files: &[LooseFile]) -> String {
    let describe = |loose: &LooseFile| match loose.revision {
        Some(revision) => format!("{} (revision {revision})", loose.file.name),
        None => format!("{} (unreadable)", loose.file.name),
    };
    format!("The files, from the newest: {}", words::some_of(files.iter().rev().map(describe)))
}

fn are_of_several_clusters<'a>(files: impl Iterator<Item = &'a LooseFile>) -> bool {
    files.filter_map(|loose| cluster_in(&loose.file.name)).collect::<BTreeSet<_>>().len() > 1
}

/// A schedule's files are named CLUSTER-YYYYMMDD-HHMMSS-UID8.db.
fn cluster_in(name: &str) -> Option<&str> {
    let parts: Vec<&str> = name.strip_suffix(".db")?.rsplitn(4, '-').collect();
    let [uid, time, date, cluster] = parts[..] else { return None };
    let has_digits = |text: &str, count| text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit());
    (uid.len() == 8 && has_digits(time, 6) && has_digits(date, 8)).then_some(cluster)
}
