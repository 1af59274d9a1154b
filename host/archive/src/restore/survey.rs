//! What is in an archive's folder, and whether it is truly empty.

use super::history::History;
use crate::Mounts;
use crate::format::{Codec, SegmentName, SnapshotRecord};
use crate::store::{Listed, Store};
use anyhow::Result;
use futures::TryStreamExt;
use quorate_api::location::Location;
use std::collections::VecDeque;

const INCARNATION_FOLDERS: [&str; 2] = ["snapshots", "log"];
const MOST_FOLDERS_SEARCHED: usize = 500;
const MOST_RECORD_BYTES: u64 = 64 << 10;

pub struct Survey {
    pub store: Store,
    /// The oldest first.
    pub histories: Vec<History>,
    /// The snapshots at the top, which have no records.
    pub files: Vec<Listed>,
}

impl Survey {
    pub async fn read(archive: &Location, mounts: &Mounts) -> Result<Self> {
        let store = Store::open(archive, mounts)?;
        let (folders, mut files) = store.list_top().await?;
        files.retain(|file| Codec::is_snapshot(&file.name));
        let mut histories = Vec::new();
        for folder in folders {
            histories.extend(History::read(&store, &folder).await?);
        }
        histories.sort_by_key(|history| (history.begun(), history.incarnation().to_owned()));
        Ok(Self { store, histories, files })
    }

    pub fn is_empty(&self) -> bool {
        self.histories.is_empty() && self.files.is_empty()
    }

    pub fn history(&self, incarnation: &str) -> Option<&History> {
        self.histories.iter().find(|history| history.incarnation() == incarnation)
    }
}

/// For a location in which a survey has found nothing: why it may yet be the wrong folder rather than an empty archive.
pub async fn why_not_empty(location: &Location, mounts: &Mounts) -> Result<Option<String>> {
    let uri = location.uri();
    let mut queue = VecDeque::from([location.clone()]);
    for _ in 0..MOST_FOLDERS_SEARCHED {
        let Some(here) = queue.pop_front() else { return Ok(None) };
        let is_top = here == *location;
        let store = Store::open(&here, mounts)?;
        let (folders, files) = store.list_top().await?;
        if is_incarnation(&store, &folders).await? {
            let archive = here.at(here.path().rsplit_once('/').map_or("", |(parent, _)| parent)).uri();
            let what = if is_top { "is the folder of one incarnation" } else { "has archives in its subfolders" };
            return Ok(Some(format!("{uri} {what}: name the archive itself, such as {archive}")));
        }
        if let Some(file) = find_backup(&store, files).await? {
            let file = store.uri(&file);
            return Ok(Some(if is_top {
                format!("{uri} is not an archive but a part of one, since it holds {file}: name the archive itself")
            } else {
                format!("{uri} has archives in its subfolders, with files such as {file}: name the archive itself")
            }));
        }
        let inside = |folder: &String| here.at(format!("{}/{folder}", here.path()).trim_start_matches('/'));
        queue.extend(folders.iter().map(inside));
    }
    Ok(Some(format!("{uri} has too many subfolders to be sure that none is an archive: give it a folder of its own")))
}

async fn is_incarnation(store: &Store, folders: &[String]) -> Result<bool> {
    for folder in folders {
        if !INCARNATION_FOLDERS.contains(&folder.as_str()) {
            continue;
        }
        let mut files = store.list(folder)?;
        while let Some(file) = files.try_next().await? {
            if is_data(&file.name) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

async fn find_backup(store: &Store, files: Vec<Listed>) -> Result<Option<String>> {
    for Listed { name, size, .. } in files {
        let may_be_record = name.ends_with(SnapshotRecord::SUFFIX) && size <= MOST_RECORD_BYTES;
        if is_data(&name) || (may_be_record && SnapshotRecord::parse(&store.get(&name).await?).is_ok()) {
            return Ok(Some(name));
        }
    }
    Ok(None)
}

fn is_data(name: &str) -> bool {
    Codec::is_snapshot(name) || SegmentName::parse(name).is_some()
}
