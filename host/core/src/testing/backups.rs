//! EtcdSnapshots and the agent's Pods.

use super::object;
use crate::Timestamp;
use crate::model::*;

/// What the agent reports of a backup that can be restored.
pub const RESTORABLE: &str = r#"{"revision": 7, "time": null, "snapshot": "a.db", "applied": 0, "lineage": ["first"]}"#;

pub fn folder() -> Location {
    Location { store: Store::volume("shelf"), path: "demo".into() }
}

pub fn archive(optional: bool) -> RestoreSource {
    RestoreSource::Archive { archive: folder(), target: Target::default(), optional }
}

/// Of a cluster that makes a revision a second.
pub fn artifact(name: &str, time: Timestamp) -> Artifact {
    Artifact {
        uri: format!("pvc://shelf/demo/{name}.db"),
        size_bytes: 4096,
        checksum: "sha256:00".into(),
        revision: time.cast_signed(),
        incarnation: Some("this".into()),
        time: Some(time),
        others: Vec::new(),
    }
}

pub fn agent_pod(name: &str, created: Timestamp, progress: Progress) -> AgentPod {
    AgentPod {
        object: Object { created, ..object(Kind::Pod, name, Metadata::default()) },
        progress,
        exited: None,
        lingers: false,
    }
}

impl Snapshot {
    pub fn artifact_mut(&mut self) -> &mut Artifact {
        self.artifact.as_mut().unwrap()
    }

    pub fn add_attempt(&mut self, member: &str, progress: Progress) -> Object {
        let mut pod = agent_pod(&self.save_pod_name(self.save_pods.len() + 1), self.object.created, progress);
        pod.object.metadata_mut().annotations.insert(keys::SAVING_FROM.into(), member.into());
        self.save_pods.push(pod.clone());
        pod.object
    }
}

impl Observation {
    pub fn schedule(&mut self, cron: &str, retention: usize) -> &mut Schedule {
        let destination = folder();
        let schedule =
            Schedule { cron: cron.into(), destination, retention, retain_for: 0, continuous: None, verify: None };
        self.cluster.spec.backup.insert(schedule)
    }

    /// One that a person asked for, so many seconds ago.
    pub fn add_snapshot(&mut self, name: &str, age: u64, phase: SnapshotPhase) -> &mut Snapshot {
        let created = self.now - age;
        let is_complete = phase == SnapshotPhase::Complete;
        self.snapshots.push(Snapshot {
            object: Object { created, ..object(Kind::Snapshot, name, Metadata::default()) },
            destination: Some(folder()),
            phase,
            message: None,
            artifact: is_complete.then(|| artifact(name, created)),
            is_recorded: is_complete,
            save_pods: Vec::new(),
            prune_pod: None,
        });
        self.snapshots.last_mut().unwrap()
    }

    /// One that the schedule made for a slot.
    pub fn add_scheduled(&mut self, name: &str, age: u64, phase: SnapshotPhase) -> &mut Snapshot {
        let snapshot = self.add_snapshot(name, age, phase);
        snapshot.object.set_label(keys::SCHEDULED, Trigger::Slot.as_str());
        snapshot.object.set_label(keys::INCARNATION, "this");
        snapshot
    }

    /// Turns continuous backup on, with a shipper that says this.
    pub fn ship(&mut self, shipping: Shipping) {
        self.schedule("@daily", 1).continuous = Some(2);
        self.shipping = Some(Ok(Shipping { incarnation: "this".into(), ..shipping }));
    }

    pub fn approve_rollback(&mut self, age: u64) {
        let approval = Recovery::approval_to_roll_back(&"this".into(), self.now - age);
        self.cluster.spec.recovery = Some(Recovery { approval, from: RecoverySource::Backup(archive(false)) });
    }

    pub fn add_safety_snapshot(&mut self, age: u64, phase: SnapshotPhase) -> &mut Snapshot {
        let snapshot = self.add_snapshot(&self.situation().safety_snapshot_name().unwrap(), age, phase);
        snapshot.object.set_label(keys::INCARNATION, "this");
        snapshot
    }

    /// As it is before it is founded.
    pub fn unfound(&mut self) {
        let cluster = Cluster { ledger: None, ..self.cluster.clone() };
        *self = Self { surroundings: self.surroundings.clone(), ..Self::new(self.now, self.reads, cluster) };
    }

    pub fn add_check_pod(&mut self, age: u64, progress: Progress) -> Object {
        let pod = self.marked_pod(&self.cluster.names.check_pod(), keys::TASK, age, progress);
        self.check_pod.insert(pod).object.clone()
    }

    pub fn add_verify_pod(&mut self, age: u64, progress: Progress) -> Object {
        let pod = self.marked_pod(&self.cluster.names.verify_pod(), keys::TASK, age, progress);
        self.verify_pod.insert(pod).object.clone()
    }

    pub fn add_restore_pod(&mut self, age: u64, progress: Progress) -> Object {
        let pod = self.marked_pod(&self.cluster.names.restore_pod(), keys::RESTORING, age, progress);
        self.restore_pod.insert(pod).object.clone()
    }

    fn marked_pod(&self, name: &str, annotation: &str, age: u64, progress: Progress) -> AgentPod {
        let mut pod = agent_pod(name, self.now - age, progress);
        let metadata = pod.object.metadata_mut();
        metadata.controller = Some(self.cluster.reference());
        metadata.annotations.insert(annotation.into(), self.situation().restore_mark());
        pod
    }
}
