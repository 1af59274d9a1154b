//! Why a cluster is not getting closer to its spec right now. Each of these reaches its status.

use super::{Action, Hold, Hook, Incarnation, WriteError};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Wait {
    #[error("the spec cannot be used: {0}")]
    InvalidSpec(String),
    #[error("spec.paused is true")]
    Paused,
    #[error("{0}")]
    RetainedVolumes(String),
    #[error("spec.bootstrap.reuseVolumes is \"{0}\", but no volume under this cluster's name has that incarnation")]
    NothingToReuse(Incarnation),
    #[error("{0}")]
    UnsafeVersion(String),
    #[error("the move to etcd 3.{minor} starts once {condition}")]
    VersionPending { minor: u32, condition: &'static str },
    #[error("the cluster stops once {0} has been replaced, since it would not come back")]
    StopPending(String),
    #[error("the adoption policy {policy} refuses {object}: {reason}")]
    NotAdopted { object: String, policy: String, reason: String },
    #[error("{0} is someone else's, and the cluster needs that name: delete it, or give it another")]
    NameTaken(String),
    #[error("the {hook} policy {policy} waits: {reason}")]
    PolicyWaits { hook: Hook, policy: String, reason: String },
    #[error("the {hook} policy {policy} is on hold: {problem}")]
    PolicyHeld { hook: Hook, policy: String, problem: String, refused: bool },
    #[error("{0}")]
    Held(Box<Hold>),
    #[error("{step}: {refusal}")]
    StepRefused { step: String, refusal: String },
    #[error("{step}: {error}")]
    StepFailed { step: String, error: WriteError },
    /// Clients may not find the cluster where the spec says that they will.
    #[error("{step}: {error}")]
    NetworkRejected { step: String, error: WriteError },
    #[error("the last step ({0}) has not been seen to finish")]
    Underway(Action),
    #[error("the requested step ({action}) waits until it is safe: {why}")]
    RequestPending { action: Action, why: String },
    /// Something that is due at a set time, or that takes time. It holds nothing up.
    #[error("{0}")]
    Timer(String),
    #[error("{member} joins once {condition}")]
    JoinPending { member: String, condition: &'static str },
    /// `cause` is the reason for the Stalled condition, if it takes a person.
    #[error("no member can join {message}")]
    CannotGrow { cause: Option<&'static str>, message: String },
    #[error("{message}")]
    MemberDown { cause: Option<&'static str>, message: String },
    #[error("{cause}. {advice}")]
    QuorumLost { cause: String, advice: String },
    #[error(
        "the operator cannot reach the members, though their Pods are Ready and so clients are served ({0}). Check the NetworkPolicies and firewalls between the operator and port 2379"
    )]
    Unreachable(String),
    #[error("the operator cannot log in to etcd ({error}). {advice}")]
    CannotLogIn { error: String, advice: &'static str },
    #[error(
        "etcd has raised a CORRUPT alarm for no member in particular, and refuses writes. Compare `etcdctl endpoint hashkv` on the members, replace the odd one out, and run `etcdctl alarm disarm`"
    )]
    Corrupt,
    #[error("spec.recovery: {0}")]
    BadRecovery(String),
    #[error("the data is being restored{}", has_not_started(.0))]
    Restoring(Option<String>),
    #[error("restoring the data failed, and is tried again: {0}")]
    RestoreFailed(String),
    #[error("the backup is being checked{}", has_not_started(.0))]
    CheckingBackup(Option<String>),
    #[error("nothing is started or stopped, since the restore would fail: {0}")]
    RestoreRefused(String),
    #[error("the rollback begins once the cluster as it is has been saved")]
    SafetySnapshot,
    #[error("{member} is left running while it streams the EtcdSnapshot {snapshot}")]
    Streaming { member: String, snapshot: String },
    #[error(
        "{0} restarts once the disruption budget allows an eviction, which takes the other members' Pods to be Ready"
    )]
    BudgetSpent(String),
    #[error("{0} is retired once the disruption budget has been raised")]
    BudgetTooLow(String),
    #[error("the full database is compacted once its history has been shipped, or else in a minute")]
    Unshipped,
    #[error("the source cannot be adopted: {0}")]
    SourceRefused(String),
    #[error("the source's objects are being taken over")]
    TakingOver,
    #[error(
        "{0}, which this cluster was adopted from, exists again: delete it with --cascade=orphan, and stop whatever creates it"
    )]
    SourceReappeared(String),
    #[error(
        "the cluster of this name was released to the StatefulSet {name}, so nothing is done. Delete this EtcdCluster, which deletes nothing else. After that, `quorate adopt statefulset/{name}` takes the cluster back. If the StatefulSet is gone for good, delete what it has left, the ConfigMap {config_map} last"
    )]
    Released { name: String, config_map: String },
    #[error(
        "the cluster is being released, so nothing is done. If that has stopped, run `quorate release {0} --apply`"
    )]
    Releasing(String),
    #[error("{0}")]
    BadCredentials(String),
    #[error("{0}")]
    CredentialsPending(String),
    #[error("the rollout waits for its turn, since other clusters are rolling")]
    Queued,
    #[error(
        "the full database is defragmented in half a minute, once etcd has deleted the log of the writes that filled it"
    )]
    LogPurge,
}

fn has_not_started(why: &Option<String>) -> String {
    why.as_ref().map(|why| format!(", and its Pod has not started: {why}")).unwrap_or_default()
}

impl Wait {
    pub fn hold(&self) -> Option<&Hold> {
        if let Self::Held(hold) = self { Some(hold) } else { None }
    }

    /// The reason for the Stalled condition, if this will not pass by itself.
    pub fn stall_reason(&self) -> Option<&'static str> {
        match self {
            Self::InvalidSpec(_) => Some("InvalidSpec"),
            Self::Paused => Some("Paused"),
            Self::RetainedVolumes(_) | Self::NothingToReuse(_) => Some("RetainedVolumes"),
            Self::UnsafeVersion(_) => Some("UnsafeVersionChange"),
            Self::NotAdopted { .. } => Some("AdoptionRefused"),
            Self::NameTaken(_) => Some("NameTaken"),
            Self::PolicyHeld { refused: true, .. } | Self::StepRefused { .. } => Some("GuardRefused"),
            Self::PolicyHeld { refused: false, .. } => Some("PolicyFailed"),
            Self::Held(hold) if hold.is_failure => Some("PolicyFailed"),
            Self::StepFailed { error: WriteError::Rejected(_), .. } | Self::NetworkRejected { .. } => Some("Rejected"),
            Self::QuorumLost { .. } | Self::BadRecovery(_) => Some("QuorumLost"),
            Self::Unreachable(_) => Some("Unreachable"),
            Self::CannotLogIn { .. } => Some("CannotLogIn"),
            Self::Corrupt => Some("Corrupt"),
            Self::CannotGrow { cause, .. } | Self::MemberDown { cause, .. } => *cause,
            Self::RestoreFailed(_) | Self::RestoreRefused(_) => Some("RestoreFailed"),
            Self::SourceRefused(_) => Some("SourceRefused"),
            Self::SourceReappeared(_) => Some("SourceReappeared"),
            Self::Released { .. } | Self::Releasing(_) => Some("Released"),
            Self::BadCredentials(_) => Some("BadCredentials"),
            Self::Held(_)
            | Self::StepFailed { .. }
            | Self::VersionPending { .. }
            | Self::StopPending(_)
            | Self::PolicyWaits { .. }
            | Self::Restoring(_)
            | Self::CheckingBackup(_)
            | Self::SafetySnapshot
            | Self::Streaming { .. }
            | Self::BudgetSpent(_)
            | Self::BudgetTooLow(_)
            | Self::Unshipped
            | Self::TakingOver
            | Self::CredentialsPending(_)
            | Self::Queued
            | Self::LogPurge
            | Self::Underway(_)
            | Self::RequestPending { .. }
            | Self::Timer(_)
            | Self::JoinPending { .. } => None,
        }
    }
}
