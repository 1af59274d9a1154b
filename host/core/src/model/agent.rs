//! The Pods in which the agent moves backups, and what each is to do.

use super::{
    Bump, DataPath, EtcdId, Incarnation, Location, Metadata, Object, PodOrder, SecretKey, Spec, Target, Template, Uid,
    Version,
};
use crate::Timestamp;

/// Seconds that an agent's Pod may take to start.
pub const AGENT_STARTS_WITHIN: u64 = 600;

/// What all of the agent's Pods are rendered from.
#[derive(Clone, Debug, PartialEq)]
pub struct AgentOrder {
    pub name: String,
    pub metadata: Metadata,
    pub image: String,
    /// That of the members, whose user and nodes it shares.
    pub template: Template,
    /// `spec.agent`.
    pub settings: Option<serde_json::Value>,
    /// The root password that the spec asks for, which restored data is checked against.
    pub password: Option<SecretKey>,
    /// It needs a volume that the shipper has mounted, and that perhaps only one node can mount.
    pub beside_shipper: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AgentTask {
    /// Streams a member's data into the archive, under this name.
    Save { member: String, source: DataSource, destination: Location, name: String },
    /// Follows the change log, and ships it to the archive until it is stopped.
    Ship { source: DataSource, destination: Location, interval: u64 },
    /// Deletes a file in the archive, unless its size shows that it is another, and then the start of the log.
    Prune { destination: Location, path: String, size: u64, log: Option<LogCut> },
    /// Finds out whether a restore could work, without fetching the data.
    Check(Restoration),
    /// Makes the whole restore, into scratch space.
    Rehearse(Restoration),
    /// Puts restored data on the founder's volume.
    Restore { founder: Box<PodOrder>, from: RestoreFrom, bump: Bump },
}

/// The etcd that an agent reads, and whose data that is.
#[derive(Clone, Debug, PartialEq)]
pub struct DataSource {
    /// HOST:PORT.
    pub address: String,
    pub server_name: Option<String>,
    pub cluster_id: EtcdId,
    pub incarnation: Incarnation,
    /// The EtcdCluster's.
    pub uid: Uid,
    pub ancestors: Vec<Incarnation>,
}

/// The segments of an incarnation's log that hold nothing after a revision.
#[derive(Clone, Debug, PartialEq)]
pub struct LogCut {
    pub incarnation: Incarnation,
    pub through: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RestoreFrom {
    Backup(Restoration),
    Survivor(DataPath),
}

/// A backup, and what it has to suit.
#[derive(Clone, Debug, PartialEq)]
pub struct Restoration {
    pub backup: Backup,
    pub version: Version,
    pub volume_bytes: Option<u64>,
    /// The operator will have no certificate to log in with.
    pub needs_password: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Backup {
    File {
        file: Location,
        checksum: Option<String>,
    },
    /// `own` is the incarnation whose data the cluster has had until now.
    Archive {
        archive: Location,
        target: Target,
        own: Option<Incarnation>,
        optional: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct AgentPod {
    pub object: Object,
    pub progress: Progress,
    /// When the last of its own containers exited.
    pub exited: Option<Timestamp>,
    /// Its task has ended, and a sidecar that someone else added runs on.
    pub lingers: bool,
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

impl AgentOrder {
    pub fn new(name: String, metadata: Metadata, image: String, template: Template, spec: &Spec) -> Self {
        let password = spec.credentials.as_ref().and_then(|credentials| credentials.password.clone());
        Self { name, metadata, image, template, settings: spec.agent.clone(), password, beside_shipper: false }
    }
}

impl AgentTask {
    /// The bucket or volume that it works on.
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Save { destination, .. } | Self::Ship { destination, .. } | Self::Prune { destination, .. } => {
                Some(destination)
            }
            Self::Check(restoration)
            | Self::Rehearse(restoration)
            | Self::Restore { from: RestoreFrom::Backup(restoration), .. } => Some(restoration.backup.location()),
            Self::Restore { from: RestoreFrom::Survivor(_), .. } => None,
        }
    }
}

impl Backup {
    pub fn location(&self) -> &Location {
        match self {
            Self::File { file, .. } => file,
            Self::Archive { archive, .. } => archive,
        }
    }
}

impl AgentPod {
    /// The pause before another attempt counts from here, so that a slow failure too stays in status for that long.
    pub fn idle_since(&self) -> Timestamp {
        self.exited.unwrap_or(self.object.created)
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.progress, Progress::Done(_) | Progress::Failed(_))
    }
}
