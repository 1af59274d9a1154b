//! EtcdSnapshots, the store of their files, and the agent's Pods that save, prune and restore those.

use super::{Data, Disk, World, member_of_claim};
use crate::oracle;
use quorate_core::Timestamp;
use quorate_core::model::{
    self, AgentOrder, AgentPod, Bump, Endpoint, Kind, Location, Metadata, OTHER_REVISION, PEER_PORT, PodOrder,
    Progress, RestoreFrom, Snapshot, SnapshotPhase, WriteError, url,
};
use quorate_core::plan::SnapshotStatus;
use serde_json::json;
use std::collections::BTreeMap;

/// Seconds for which an agent runs.
const RUNNING_TIME: u64 = 2;

#[derive(Clone, Debug, Default)]
pub struct Store {
    /// By path.
    pub files: BTreeMap<String, File>,
    /// Every request to it fails.
    pub is_down: bool,
    /// What each agent that has not ended is to do, and when it is done if it has started.
    jobs: BTreeMap<String, (Task, Option<Timestamp>)>,
}

#[derive(Clone, Copy, Debug)]
pub struct File {
    pub data: Data,
}

#[derive(Clone, Debug)]
pub(super) enum Task {
    Save { member: Endpoint, file: String },
    Prune { file: String, size: u64 },
    Restore { founder: Box<PodOrder>, from: RestoreFrom, bump: Bump },
}

/// The agent's report, or why it failed.
type Ending = Result<String, String>;

pub(super) fn backup_folder() -> Location {
    Location { store: model::Store::Volume { claim: "shelf".into() }, path: "backups".into() }
}

impl File {
    fn size(self) -> u64 {
        self.data.index
    }

    pub fn checksum(self) -> String {
        format!("{}-{}", self.data.cluster, self.data.index)
    }
}

impl Store {
    /// The file that the snapshot's status names.
    pub fn file_of(&self, snapshot: &Snapshot) -> Option<File> {
        self.files.get(&snapshot.artifact.as_ref()?.uri).copied()
    }

    fn reach(&self) -> Result<(), String> {
        if self.is_down { Err("the store does not answer".into()) } else { Ok(()) }
    }
}

impl World {
    pub(super) fn create_snapshot(
        &mut self,
        name: &str,
        metadata: &Metadata,
        destination: Location,
    ) -> Result<(), WriteError> {
        let snapshot = Snapshot {
            object: self.create(Kind::Snapshot, name, metadata)?,
            destination,
            phase: SnapshotPhase::Pending,
            artifact: None,
            message: None,
            save_pod: None,
            prune_pod: None,
        };
        self.api.snapshots.insert(name.into(), snapshot);
        Ok(())
    }

    /// It is conditional on the version that was observed.
    pub fn store_snapshot_status(&mut self, observed: &Snapshot, status: &SnapshotStatus) {
        let Some(snapshot) = self.api.snapshots.get_mut(&status.name) else { return };
        let is_news = snapshot.phase != status.phase || snapshot.message.as_ref() != Some(&status.message);
        if snapshot.object.version == observed.object.version && is_news {
            snapshot.phase = status.phase;
            snapshot.message = Some(status.message.clone());
            snapshot.artifact = status.artifact.clone();
            self.touch(Kind::Snapshot, &status.name);
        }
    }

    pub(super) fn start_agent(&mut self, order: &AgentOrder, task: Task) -> Result<(), WriteError> {
        let object = self.create(Kind::Pod, &order.name, &order.metadata)?;
        let progress = Progress::Waiting("it is not scheduled".into());
        self.api.agents.insert(order.name.clone(), AgentPod { object, progress, exited: None });
        self.store.jobs.insert(order.name.clone(), (task, None));
        Ok(())
    }

    pub(super) fn remove_agent(&mut self, name: &str) {
        self.api.agents.remove(name);
        self.store.jobs.remove(name);
    }

    pub(super) fn run_agents(&mut self) {
        for (name, (task, done_at)) in self.store.jobs.clone() {
            if done_at.is_none() && self.schedule_agent(&task) {
                self.store.jobs.insert(name.clone(), (task, Some(self.now + RUNNING_TIME)));
                self.set_progress(&name, Progress::Running);
            } else if done_at == Some(self.now) {
                self.store.jobs.remove(&name);
                let ending = match &task {
                    Task::Save { member, file } => self.save(member, file),
                    Task::Prune { file, size } => self.prune(file, *size),
                    Task::Restore { founder, from, bump } => self.restore(founder, from, bump),
                };
                self.set_progress(&name, ending.map_or_else(Progress::Failed, Progress::Done));
            }
        }
    }

    /// A restore needs the founder's volume, and the survivor's node if it has one.
    fn schedule_agent(&mut self, task: &Task) -> bool {
        let Task::Restore { founder, from, .. } = task else { return true };
        let survivor = match from {
            RestoreFrom::Survivor(path) => self.machines.get(member_of_claim(&path.claim)),
            RestoreFrom::File { .. } => None,
        };
        !survivor.is_some_and(|machine| machine.is_silent()) && self.bind(&founder.member)
    }

    fn set_progress(&mut self, name: &str, progress: Progress) {
        if let Some(agent) = self.api.agents.get_mut(name) {
            agent.exited = matches!(progress, Progress::Done(_) | Progress::Failed(_)).then_some(self.now);
            agent.progress = progress;
        }
        self.touch(Kind::Pod, name);
    }

    fn save(&mut self, endpoint: &Endpoint, path: &str) -> Ending {
        self.store.reach()?;
        let member = self.machines.keys().find(|name| self.endpoint(name) == *endpoint).ok_or("no route to host")?;
        self.dial(member, &self.api.credentials)?;
        let file = File { data: self.machines[member].sound_disk().ok_or("the stream broke off")?.data };
        self.store.files.insert(path.into(), file);
        let report =
            json!({"uri": path, "sizeBytes": file.size(), "checksum": file.checksum(), "revision": file.data.revision});
        Ok(report.to_string())
    }

    fn prune(&mut self, path: &str, size: u64) -> Ending {
        self.store.reach()?;
        if self.store.files.get(path).is_some_and(|file| file.size() == size) {
            self.store.files.remove(path);
        }
        Ok(String::new())
    }

    /// Restored data is a new etcd cluster, whose one member is the founder.
    fn restore(&mut self, founder: &PodOrder, from: &RestoreFrom, bump: &Bump) -> Ending {
        let data = self.read_data(from)?;
        if bump.assumes.as_ref().is_some_and(|revisions| !revisions.contains(&data.revision)) {
            return Err(format!("{OTHER_REVISION}{}", data.revision));
        }
        // The agent leaves data that is in place already.
        if self.machine(&founder.member).disk.as_ref().is_some_and(|disk| disk.folder == founder.data.folder) {
            return Ok(String::new());
        }
        if let Err(violation) = oracle::judge_restored_data(self, &founder.member, data, bump.by) {
            self.violate(violation);
        }
        self.etcd = self.etcd.successor();
        self.etcd.root_password = data.root_password;
        self.etcd.bumped = (data.revision + bump.by).saturating_sub(self.etcd.committed);
        self.etcd.raft.admit_founders([url(founder.template.peer_tls, &founder.host, PEER_PORT)]);
        let disk = Disk {
            id: self.etcd.raft.peers[0].id,
            folder: founder.data.folder.clone(),
            data: self.etcd.data_up_to(data.index),
            corrupt: false,
            bloated: false,
            fills: None,
        };
        self.machine(&founder.member).disk = Some(disk);
        self.recovery.is_needed = false;
        self.recovery.expected = None;
        self.recovery.approved = None;
        Ok(String::new())
    }

    fn read_data(&self, from: &RestoreFrom) -> Result<Data, String> {
        match from {
            RestoreFrom::File { file, checksum } => {
                self.store.reach()?;
                let stored = self.store.files.get(&file.path).ok_or("there is no such file")?;
                if checksum.as_ref().is_some_and(|checksum| *checksum != stored.checksum()) {
                    return Err("the file's checksum is wrong".into());
                }
                Ok(stored.data)
            }
            RestoreFrom::Survivor(path) => {
                let disk = self.machines.get(member_of_claim(&path.claim)).and_then(|machine| machine.sound_disk());
                let disk = disk.filter(|disk| disk.folder == path.folder).ok_or("the survivor has no data")?;
                Ok(disk.data)
            }
        }
    }
}
