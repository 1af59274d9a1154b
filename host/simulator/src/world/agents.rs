//! EtcdSnapshots, and the agent's Pods that move backups.

use super::archive::File;
use super::{Data, Disk, World, member_of_claim};
use crate::oracle;
use quorate_core::Timestamp;
use quorate_core::model::{
    AgentOrder, AgentPod, AgentTask, Artifact, Bump, DataSource, Kind, Location, LogCut, MEMBER_FAILED, Metadata,
    OTHER_REVISION, PEER_PORT, PodOrder, Progress, RestoreFrom, Restored, Shipping, Snapshot, SnapshotPhase,
    WriteError, url,
};
use quorate_core::plan::SnapshotStatus;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

/// Seconds for which an agent runs, and for which it does on a large database.
const RUNNING_TIME: u64 = 2;
const SLOW_RUNNING_TIME: u64 = 40;

#[derive(Clone, Debug, Default)]
pub struct Agents {
    /// What each that has not ended is to do, and since when it has run.
    jobs: BTreeMap<String, (AgentTask, Option<Timestamp>)>,
    /// What the shipper would tell.
    pub shipping: Option<Shipping>,
    pub are_slow: bool,
    /// The API server takes none of their Pods, as under a quota.
    pub are_rejected: bool,
}

/// The agent's report, or why it failed.
type Ending = Result<String, String>;

impl Agents {
    /// The members that are streaming a snapshot.
    pub fn streams(&self) -> impl Iterator<Item = &str> {
        self.jobs.values().filter_map(|job| match job {
            (AgentTask::Save { member, .. }, Some(_)) => Some(member.as_str()),
            _ => None,
        })
    }

    pub(super) fn admit(&self) -> Result<(), WriteError> {
        if self.are_rejected { Err(WriteError::Rejected("exceeded quota".into())) } else { Ok(()) }
    }
}

impl World {
    pub(super) fn create_snapshot(
        &mut self,
        name: &str,
        metadata: &Metadata,
        destination: Option<Location>,
    ) -> Result<(), WriteError> {
        let snapshot = Snapshot {
            object: self.create(Kind::Snapshot, name, metadata)?,
            destination,
            phase: SnapshotPhase::Pending,
            artifact: None,
            message: None,
            is_recorded: false,
            save_pods: Vec::new(),
            prune_pod: None,
        };
        self.api.snapshots.insert(name.into(), snapshot);
        Ok(())
    }

    /// It is conditional on the version that was observed.
    pub(super) fn store_snapshot_status(&mut self, observed: &Snapshot, status: &SnapshotStatus) {
        let Some(snapshot) = self.api.snapshots.get_mut(&status.name) else { return };
        let is_news = snapshot.phase != status.phase || snapshot.message.as_ref() != Some(&status.message);
        if snapshot.object.version == observed.object.version && is_news {
            snapshot.phase = status.phase;
            snapshot.message = Some(status.message.clone());
            self.touch(Kind::Snapshot, &status.name);
        }
    }

    pub(super) fn record_snapshot(&mut self, name: &str, artifact: &Artifact, destination: &Location) {
        if let Some(snapshot) = self.api.snapshots.get_mut(name) {
            snapshot.artifact = Some(artifact.clone());
            snapshot.destination = Some(destination.clone());
            snapshot.is_recorded = true;
        }
        self.touch(Kind::Snapshot, name);
    }

    /// As a backup tool does: with their labels and annotations, new UIDs and no status.
    pub(super) fn recreate_snapshots(&mut self) {
        for (name, old) in std::mem::take(&mut self.api.snapshots) {
            let object = self.new_object(Kind::Snapshot, &name, Metadata::clone(&old.object.metadata));
            let snapshot = Snapshot { object, phase: SnapshotPhase::Pending, message: None, ..old };
            self.api.snapshots.insert(name, snapshot);
        }
    }

    pub(super) fn start_agent(&mut self, order: &AgentOrder, task: &AgentTask) -> Result<(), WriteError> {
        self.agents.admit()?;
        let object = self.create(Kind::Pod, &order.name, &order.metadata)?;
        let progress = Progress::Waiting("it is not scheduled".into());
        self.api.agents.insert(order.name.clone(), AgentPod { object, progress, exited: None, lingers: false });
        self.agents.jobs.insert(order.name.clone(), (task.clone(), None));
        Ok(())
    }

    /// A task that is still under way is cut short.
    pub(super) fn stop_agent(&mut self, name: &str) {
        if self.agents.jobs.remove(name).is_some() {
            self.set_progress(name, Progress::Failed("it was stopped".into()));
        }
        if let Some(agent) = self.api.agents.get_mut(name) {
            agent.lingers = false;
        }
        self.touch(Kind::Pod, name);
    }

    pub(super) fn remove_agent(&mut self, name: &str) {
        self.api.agents.remove(name);
        if let Some((AgentTask::Ship { .. }, _)) = self.agents.jobs.remove(name) {
            self.agents.shipping = None;
        }
    }

    pub(super) fn run_agents(&mut self) {
        let running_time = if self.agents.are_slow { SLOW_RUNNING_TIME } else { RUNNING_TIME };
        for (name, (task, started)) in self.agents.jobs.clone() {
            let Some(started) = started else {
                if self.schedule_agent(&task) {
                    self.agents.jobs.insert(name.clone(), (task, Some(self.now)));
                    self.set_progress(&name, Progress::Running);
                }
                continue;
            };
            let ending = match &task {
                AgentTask::Ship { source, .. } => {
                    self.ship(source, started);
                    continue;
                }
                _ if self.now < started + running_time => continue,
                AgentTask::Save { member, source, destination, name } => self.save(member, source, destination, name),
                AgentTask::Prune { destination, path, size, log } => {
                    self.prune(&destination.join(path), *size, log.as_ref())
                }
                AgentTask::Check(restoration) | AgentTask::Rehearse(restoration) => {
                    self.store.read(&restoration.backup).map(|found| json!(found.map(|(_, report)| report)).to_string())
                }
                AgentTask::Restore { founder, from, bump } => self.restore(founder, from, bump),
            };
            self.agents.jobs.remove(&name);
            self.set_progress(&name, ending.map_or_else(Progress::Failed, Progress::Done));
        }
    }

    /// A restore needs the founder's volume, and the survivor's node if it has one.
    fn schedule_agent(&mut self, task: &AgentTask) -> bool {
        let AgentTask::Restore { founder, from, .. } = task else { return true };
        let survivor = match from {
            RestoreFrom::Survivor(path) => self.machines.get(member_of_claim(&path.claim)),
            RestoreFrom::Backup(_) => None,
        };
        !survivor.is_some_and(|machine| machine.is_silent()) && self.bind(&founder.member)
    }

    fn set_progress(&mut self, name: &str, progress: Progress) {
        if let Some(agent) = self.api.agents.get_mut(name) {
            let has_ended = matches!(progress, Progress::Done(_) | Progress::Failed(_));
            agent.exited = if has_ended { Some(self.now) } else { None };
            // A mesh has put a sidecar into the one Pod that stays for long.
            agent.lingers = has_ended && name.ends_with("-verify");
            agent.progress = progress;
        }
        self.touch(Kind::Pod, name);
    }

    fn save(&mut self, member: &str, source: &DataSource, destination: &Location, name: &str) -> Ending {
        self.store.reach()?;
        let data = self.stream(member, source).map_err(|why| format!("{MEMBER_FAILED}{why}"))?;
        let file = File { data, incarnation: source.incarnation.clone(), ancestors: source.ancestors.clone() };
        let others: BTreeSet<_> = self.store.files.values().map(|other| other.incarnation.clone()).collect();
        let uri = destination.join(&format!("{}/snapshots/{name}.db", file.incarnation)).uri();
        let file = self.store.files.entry(uri.clone()).or_insert(file);
        let artifact = Artifact {
            uri,
            size_bytes: file.size().cast_signed(),
            checksum: file.checksum(),
            revision: file.data.revision.cast_signed(),
            incarnation: Some(file.incarnation.clone()),
            time: Some(self.now),
            others: others.into_iter().filter(|other| *other != file.incarnation).collect(),
        };
        Ok(json!(artifact).to_string())
    }

    fn stream(&self, member: &str, source: &DataSource) -> Result<Data, &'static str> {
        self.dial(member, &self.api.credentials)?;
        let data = self.machines[member].sound_disk().ok_or("the stream broke off")?.data;
        if data.cluster == source.cluster_id { Ok(data) } else { Err("it is in another cluster") }
    }

    fn prune(&mut self, file: &Location, size: u64, log: Option<&LogCut>) -> Ending {
        self.store.reach()?;
        if self.store.files.get(&file.uri()).is_some_and(|file| file.size() == size) {
            self.store.files.remove(&file.uri());
        }
        if let Some(log) = log {
            self.store.cut(&log.incarnation, log.through);
        }
        Ok(String::new())
    }

    /// Restored data is a new etcd cluster, whose one member is the founder.
    fn restore(&mut self, founder: &PodOrder, from: &RestoreFrom, bump: &Bump) -> Ending {
        let (data, report) = self.read_data(from)?;
        let report = json!(report).to_string();
        if bump.assumes.as_ref().is_some_and(|revisions| !revisions.contains(&data.revision)) {
            return Err(format!("{OTHER_REVISION}{}", data.revision));
        }
        // The agent leaves data that is in place already.
        if self.machine(&founder.member).disk.as_ref().is_some_and(|disk| disk.folder == founder.data.folder) {
            return Ok(report);
        }
        if let Err(violation) = oracle::judge_restored_data(self, &founder.member, data, bump.by) {
            self.violate(violation);
        }
        self.etcd = self.etcd.successor();
        self.etcd.root_password = data.root_password;
        self.etcd.auth_store = data.auth_store;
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
        self.recovery.rollback = None;
        Ok(report)
    }

    fn read_data(&self, from: &RestoreFrom) -> Result<(Data, Option<Restored>), String> {
        match from {
            RestoreFrom::Backup(restoration) => {
                let found = self.store.read(&restoration.backup)?;
                Ok(found.map(|(data, report)| (data, Some(report))).ok_or("the archive is empty")?)
            }
            RestoreFrom::Survivor(path) => {
                let disk = self.machines.get(member_of_claim(&path.claim)).and_then(|machine| machine.sound_disk());
                let disk = disk.filter(|disk| disk.folder == path.folder).ok_or("the survivor has no data")?;
                Ok((disk.data, None))
            }
        }
    }
}
