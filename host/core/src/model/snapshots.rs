//! EtcdSnapshots, their files, and the Pods in which the agent moves them.

use super::{Artifact, Object, keys};
use crate::Timestamp;

/// A file or a folder.
#[derive(Clone, Debug, PartialEq)]
pub struct Location {
    pub store: Store,
    pub path: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Store {
    Bucket(Box<Bucket>),
    Volume { claim: String },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bucket {
    pub endpoint: String,
    pub name: String,
    pub credentials_secret: String,
    pub region: Option<String>,
    pub force_path_style: bool,
}

/// An EtcdSnapshot.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub object: Object,
    /// A folder.
    pub destination: Location,
    /// These three are from its status.
    pub phase: SnapshotPhase,
    pub artifact: Option<Artifact>,
    pub message: Option<String>,
    pub save_pod: Option<AgentPod>,
    pub prune_pod: Option<AgentPod>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SnapshotPhase {
    Pending,
    Started,
    Complete,
    Failed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AgentPod {
    pub object: Object,
    pub progress: Progress,
    /// When the last of its containers exited.
    pub exited: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Progress {
    /// Why it has not started.
    Waiting(String),
    Running,
    /// With the agent's report.
    Done(String),
    Failed(String),
}

impl AgentPod {
    /// The pause before another attempt counts from here, so that a slow failure too stays in status for that long.
    pub fn idle_since(&self) -> Timestamp {
        self.exited.unwrap_or(self.object.created)
    }
}

impl Location {
    /// The location of a file in this folder.
    pub fn join(&self, name: &str) -> Self {
        let folder = self.path.trim_matches('/');
        let path = if folder.is_empty() { name.into() } else { format!("{folder}/{name}") };
        Self { store: self.store.clone(), path }
    }
}

/// Every name here follows from the EtcdSnapshot's UID, so a repeated step collides with itself and does nothing.
impl Snapshot {
    pub fn save_pod_name(&self) -> String {
        self.unique_name("-save")
    }

    pub fn prune_pod_name(&self) -> String {
        self.unique_name("-prune")
    }

    /// A backup tool gives the object a new UID, so once the file is stored its name is taken from status.
    pub fn file(&self) -> Location {
        match self.artifact.as_ref().and_then(|artifact| artifact.uri.rsplit('/').next()) {
            Some(stored) => self.destination.join(stored),
            None => self.destination.join(&self.unique_name(".db")),
        }
    }

    fn unique_name(&self, suffix: &str) -> String {
        format!("{}-{:.8}{suffix}", self.object.name, self.object.uid)
    }

    /// Whether `spec.backup` made it, so that its retention covers it.
    pub fn is_scheduled(&self) -> bool {
        self.object.label(keys::SCHEDULED).is_some()
    }

    pub fn is_complete(&self) -> bool {
        self.phase == SnapshotPhase::Complete
    }

    pub fn is_over(&self) -> bool {
        matches!(self.phase, SnapshotPhase::Complete | SnapshotPhase::Failed)
    }

    /// Sorts the oldest first.
    pub fn age_order(&self) -> (crate::Timestamp, &str) {
        (self.object.created, &self.object.name)
    }
}
