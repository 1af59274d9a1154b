//! EtcdSnapshots, and their files.

use super::{AgentPod, Artifact, Location, Object, Progress, keys};
use crate::Timestamp;
use crate::words::words;

/// How often a snapshot is tried while the members are to blame.
pub const SAVE_ATTEMPTS: usize = 3;

/// An EtcdSnapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub object: Object,
    /// A folder. If the spec names none, it is the one that the file has been or is being saved to.
    pub destination: Option<Location>,
    /// These two are from its status.
    pub phase: SnapshotPhase,
    pub message: Option<String>,
    pub artifact: Option<Artifact>,
    /// The artifact is in an annotation too, which a backup tool keeps when it drops the status.
    pub is_recorded: bool,
    /// One for each attempt, in order.
    pub save_pods: Vec<AgentPod>,
    pub prune_pod: Option<AgentPod>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotPhase {
    Pending,
    Started,
    Complete,
    Failed,
}

words!(
    /// Why `spec.backup` has made a snapshot. Only those for a slot count towards its retention.
    Trigger { Slot = "true", Mend = "mend", Upgrade = "upgrade" }
);

/// Every name here follows from the EtcdSnapshot's UID, so a repeated step collides with itself and does nothing.
impl Snapshot {
    /// The first attempt is number 1.
    pub fn save_pod_name(&self, attempt: usize) -> String {
        match attempt {
            1 => format!("{}-save", self.unique_name()),
            _ => format!("{}-save-{attempt}", self.unique_name()),
        }
    }

    pub fn prune_pod_name(&self) -> String {
        format!("{}-prune", self.unique_name())
    }

    /// What its file is named after.
    pub fn unique_name(&self) -> String {
        format!("{}-{:.8}", self.object.name, self.object.uid)
    }

    /// The path of its file within its destination, once that is stored.
    pub fn stored_path(&self) -> Option<&str> {
        let folder = self.destination.as_ref()?.uri();
        self.artifact.as_ref()?.uri.strip_prefix(folder.trim_end_matches('/'))?.strip_prefix('/')
    }

    pub fn file(&self) -> Option<Location> {
        Some(self.destination.as_ref()?.join(self.stored_path()?))
    }

    /// None for one that a person has asked for, which no retention covers.
    pub fn trigger(&self) -> Option<Trigger> {
        self.object.label(keys::SCHEDULED)?.parse().ok()
    }

    pub fn is_scheduled(&self) -> bool {
        self.trigger().is_some()
    }

    pub fn is_complete(&self) -> bool {
        self.phase == SnapshotPhase::Complete
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, SnapshotPhase::Complete | SnapshotPhase::Failed)
    }

    /// Whether an agent has deleted its file.
    pub(crate) fn is_pruned(&self) -> bool {
        self.prune_pod.as_ref().is_some_and(|pod| matches!(pod.progress, Progress::Done(_)))
    }

    /// The Pod that is saving it, or is about to.
    pub fn live_save_pod(&self) -> Option<&AgentPod> {
        self.save_pods.last().filter(|pod| !self.is_over() && !pod.has_ended() && !pod.object.deleting)
    }

    /// A backup tool makes the object anew, so its own age counts only until its file says better.
    pub fn taken(&self) -> Timestamp {
        self.artifact.as_ref().and_then(|artifact| artifact.time).unwrap_or(self.object.created)
    }

    /// 0 until it is stored.
    pub fn revision(&self) -> u64 {
        self.artifact.as_ref().map_or(0, |artifact| artifact.revision.unsigned_abs())
    }

    /// Sorts the oldest first. Revisions alone would not, since they go back with volumes that a backup tool puts back.
    pub fn age_order(&self) -> (Timestamp, u64, &str) {
        (self.taken(), self.revision(), &self.object.name)
    }
}
