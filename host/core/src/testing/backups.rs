//! EtcdSnapshots and the agent's Pods.

use super::object;
use crate::Timestamp;
use crate::model::*;

pub fn folder() -> Location {
    Location { store: Store::Volume { claim: "shelf".into() }, path: "demo".into() }
}

pub fn artifact(name: &str) -> Artifact {
    Artifact { uri: format!("pvc://shelf/demo/{name}.db"), size_bytes: 4096, checksum: "sha256:00".into(), revision: 7 }
}

pub fn agent_pod(name: &str, created: Timestamp, progress: Progress) -> AgentPod {
    AgentPod { object: Object { created, ..object(Kind::Pod, name, Metadata::default()) }, progress, exited: None }
}

impl Observation {
    pub fn schedule(&mut self, cron: &str, retention: usize) {
        self.cluster.spec.backup = Some(Schedule { cron: cron.into(), destination: folder(), retention });
    }

    /// One that a person asked for, so many seconds ago.
    pub fn add_snapshot(&mut self, name: &str, age: u64, phase: SnapshotPhase) -> &mut Snapshot {
        self.snapshots.push(Snapshot {
            object: Object { created: self.now - age, ..object(Kind::Snapshot, name, Metadata::default()) },
            destination: folder(),
            phase,
            artifact: if phase == SnapshotPhase::Complete { Some(artifact(name)) } else { None },
            message: None,
            save_pod: None,
            prune_pod: None,
        });
        self.snapshots.last_mut().unwrap()
    }

    /// One that the schedule made.
    pub fn add_scheduled(&mut self, name: &str, age: u64, phase: SnapshotPhase) -> &mut Snapshot {
        let snapshot = self.add_snapshot(name, age, phase);
        snapshot.object.set_label(keys::SCHEDULED, "true");
        snapshot
    }

    pub fn add_restore_pod(&mut self, age: u64, progress: Progress) -> Object {
        let mut pod = agent_pod(&self.cluster.names.restore_pod(), self.now - age, progress);
        let metadata = pod.object.metadata_mut();
        metadata.controller = Some(self.cluster.reference());
        metadata.annotations.insert(keys::RESTORING.into(), self.situation().restore_mark());
        self.restore_pod.insert(pod).object.clone()
    }
}
