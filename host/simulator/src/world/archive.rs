//! The store: each incarnation's snapshots, and the revisions that its log holds.

use super::Data;
use quorate_core::model::{self, Backup, Incarnation, Location, Restored, Snapshot};
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

#[derive(Clone, Debug, Default)]
pub struct Archive {
    /// By URI.
    pub files: BTreeMap<String, File>,
    /// The unbroken runs of revisions, in order.
    pub logs: BTreeMap<Incarnation, Vec<RangeInclusive<u64>>>,
    /// Every request to it fails.
    pub is_down: bool,
}

#[derive(Clone, Debug)]
pub struct File {
    pub data: Data,
    pub incarnation: Incarnation,
    pub ancestors: Vec<Incarnation>,
}

pub(super) fn backup_folder() -> Location {
    Location { store: model::Store::volume("shelf"), path: "backups".into() }
}

impl File {
    pub(super) fn size(&self) -> u64 {
        self.data.index
    }

    pub fn checksum(&self) -> String {
        format!("{}-{}", self.data.cluster, self.data.index)
    }

    /// With so many revisions applied to it.
    fn restored(&self, uri: &str, applied: u64) -> (Data, Restored) {
        let data = Data { index: self.data.index + applied, revision: self.data.revision + applied, ..self.data };
        let lineage = [&self.incarnation].into_iter().chain(&self.ancestors).cloned().collect();
        (data, Restored { revision: data.revision, time: None, snapshot: uri.into(), applied, lineage })
    }
}

impl Archive {
    /// The file that the snapshot names.
    pub fn file_of(&self, snapshot: &Snapshot) -> Option<&File> {
        self.files.get(&snapshot.artifact.as_ref()?.uri)
    }

    pub(super) fn reach(&self) -> Result<(), String> {
        if self.is_down { Err("the store does not answer".into()) } else { Ok(()) }
    }

    pub fn newest_file(&self, incarnation: &Incarnation) -> Option<(&String, &File)> {
        let files = self.files.iter().filter(|(_, file)| file.incarnation == *incarnation);
        files.max_by_key(|(_, file)| file.data.revision)
    }

    pub fn end_of_log(&self, incarnation: &Incarnation) -> Option<u64> {
        Some(*self.logs.get(incarnation)?.last()?.end())
    }

    /// The last revision that the log leads to from a file.
    pub fn end_of_chain(&self, file: &File) -> u64 {
        let revision = file.data.revision;
        let mut runs = self.logs.get(&file.incarnation).into_iter().flatten();
        runs.find(|run| run.contains(&(revision + 1))).map_or(revision, |run| *run.end())
    }

    pub(super) fn append(&mut self, incarnation: &Incarnation, revisions: RangeInclusive<u64>) {
        let runs = self.logs.entry(incarnation.clone()).or_default();
        match runs.last_mut() {
            Some(last) if last.end() + 1 >= *revisions.start() => *last = *last.start()..=*revisions.end(),
            Some(_) | None => runs.push(revisions),
        }
    }

    pub(super) fn cut(&mut self, incarnation: &Incarnation, through: u64) {
        let Some(runs) = self.logs.get_mut(incarnation) else { return };
        runs.retain(|run| *run.end() > through);
        if let Some(first) = runs.first_mut() {
            *first = (through + 1).max(*first.start())..=*first.end();
        }
    }

    /// None for an optional archive that is empty. The model's users ask only for the latest.
    pub(super) fn read(&self, backup: &Backup) -> Result<Option<(Data, Restored)>, String> {
        self.reach()?;
        match backup {
            Backup::File { file, checksum } => {
                let stored = self.files.get(&file.uri()).ok_or("there is no such file")?;
                if checksum.as_ref().is_some_and(|checksum| *checksum != stored.checksum()) {
                    return Err("the file's checksum is wrong".into());
                }
                Ok(Some(stored.restored(&file.uri(), 0)))
            }
            Backup::Archive { optional: true, .. } if self.files.is_empty() => Ok(None),
            Backup::Archive { target, own, .. } => self.latest(target.incarnation.as_ref().or(own.as_ref())).map(Some),
        }
    }

    pub(super) fn latest(&self, of: Option<&Incarnation>) -> Result<(Data, Restored), String> {
        let incarnation = match of {
            Some(incarnation) => incarnation,
            None => self.only_tip()?,
        };
        let (uri, file) = self.newest_file(incarnation).ok_or("the archive has no snapshot")?;
        let end = self.end_of_chain(file);
        if self.end_of_log(incarnation) > Some(end) {
            return Err("the log has a gap: name a revision".into());
        }
        Ok(file.restored(uri, end - file.data.revision))
    }

    fn only_tip(&self) -> Result<&Incarnation, String> {
        let is_superseded = |file: &&File| self.files.values().any(|other| other.ancestors.contains(&file.incarnation));
        let mut tips = self.files.values().filter(|file| !is_superseded(file)).map(|file| &file.incarnation);
        let tip = tips.next().ok_or("the archive has no snapshot")?;
        if tips.all(|other| other == tip) { Ok(tip) } else { Err("the archive holds unrelated incarnations".into()) }
    }
}
