//! Steps, and the single requests that they are made of.

use crate::Pairs;
use crate::decision::{Action, Reference};
use crate::ledger::{DataPath, Ledger, Remnant, Template};
use crate::observation::{Boot, Memo, Object};
use crate::snapshot::EtcdId;

/// Writes to make in order, stopping at the first that fails. Stopping after any of them is safe.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// Such as "promote demo-3".
    pub summary: String,
    /// The action that it carries out, unless it is upkeep.
    pub action: Option<Action>,
    pub writes: Vec<Write>,
}

/// One request to Kubernetes or etcd.
#[derive(Clone, Debug, PartialEq)]
pub enum Write {
    /// Stores the ledger and the finalizer on the EtcdCluster, unless that has changed since it was observed.
    Ledger(Box<Ledger>),
    /// Drops the operator's finalizer from the EtcdCluster.
    ReleaseCluster,
    /// Drops the operator's finalizer from an EtcdMember.
    ReleaseMember(Object),
    /// Creates the ConfigMap, or replaces the content of this one.
    Configure {
        boot: Boot,
        existing: Option<Object>,
    },
    CreateMember {
        name: String,
        owned: bool,
    },
    CreateVolume {
        member: Reference,
    },
    /// Asks the API server whether it would take this Pod, in place of any that has its name.
    TryPod(Box<PodOrder>),
    CreatePod(Box<PodOrder>),
    /// Starts the Pod that restores data onto the volume of this member.
    CreateSeeder(Box<PodOrder>),
    DeleteSeeder(Object),
    /// Deletes what is left of a source, and none of its dependents.
    DeleteRemnant(Remnant),
    /// Makes this the object's owner and marks the object as this incarnation's.
    Adopt {
        object: Object,
        owner: Reference,
        borrowed: bool,
    },
    /// Drops the object's controller reference, and no other.
    Disown(Object),
    /// Puts a Pod behind the client Service.
    Serve(Object),
    GrowVolume {
        volume: Object,
        bytes: u64,
    },
    Memorise {
        volume: Object,
        memo: Memo,
    },
    Delete {
        object: Object,
        force: bool,
    },
    /// A request to the member `via`, and to no other.
    Etcd {
        via: String,
        request: Request,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    AddLearner { peer_url: String },
    Promote(EtcdId),
    Remove(EtcdId),
    MoveLeader(EtcdId),
    EnableDowngrade { minor: u32 },
    CancelDowngrade,
    UpdatePeer { id: EtcdId, peer_url: String },
    Defragment,
    Compact { revision: u64 },
    Disarm { id: EtcdId, alarm: String },
}

/// All that a member's Pod is rendered from.
#[derive(Clone, Debug, PartialEq)]
pub struct PodOrder {
    pub member: String,
    /// None in a dry run for a member that does not exist yet.
    pub owner: Option<Reference>,
    pub incarnation: String,
    pub revision: String,
    pub template: Template,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub serving: bool,
    /// Its name in DNS.
    pub host: String,
    pub data: DataPath,
}

/// Why a write did not succeed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Setback {
    /// The world has moved on since it was observed. Not a fault: observe again.
    #[error("it was overtaken by another change")]
    Overtaken,
    /// The API server will not take this as it is.
    #[error("{0}")]
    Rejected(String),
    /// Anything else. The write may or may not have happened.
    #[error("{0}")]
    Failed(String),
}

impl Step {
    pub(crate) fn new(summary: impl Into<String>, writes: impl IntoIterator<Item = Write>) -> Self {
        Self { summary: summary.into(), action: None, writes: writes.into_iter().collect() }
    }
}

impl Write {
    pub(crate) fn ledger(ledger: Ledger) -> Self {
        Self::Ledger(Box::new(ledger))
    }

    pub(crate) fn delete(object: &Object) -> Self {
        Self::Delete { object: object.clone(), force: false }
    }

    /// The existing object that it changes.
    pub fn target(&self) -> Option<&Object> {
        match self {
            Self::Configure { existing, .. } => existing.as_ref(),
            Self::ReleaseMember(object)
            | Self::Adopt { object, .. }
            | Self::Disown(object)
            | Self::Serve(object)
            | Self::GrowVolume { volume: object, .. }
            | Self::Memorise { volume: object, .. }
            | Self::Delete { object, .. } => Some(object),
            _ => None,
        }
    }
}
