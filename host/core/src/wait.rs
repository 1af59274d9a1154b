//! Why a cluster is not getting closer to its spec right now. Each of these reaches its status.

use crate::decision::{Action, Hook};
use crate::guard::Refusal;
use crate::step::Setback;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Wait {
    #[error("the spec cannot be used: {0}")]
    InvalidSpec(String),
    #[error("spec.paused is true")]
    Paused,
    #[error(
        "{volume} was left by an earlier cluster of this name. To start from that cluster's data, set \
         spec.bootstrap.reuseVolumes to \"{incarnation}\". To start empty, delete its volumes"
    )]
    RetainedVolumes { volume: String, incarnation: String },
    #[error("spec.bootstrap.reuseVolumes is \"{0}\", but no volume under this cluster's name has that incarnation")]
    NothingToReuse(String),
    #[error("{0}")]
    UnsafeVersion(String),
    #[error("the move to etcd 3.{minor} starts once {condition}")]
    VersionPending { minor: u32, condition: &'static str },
    #[error("the cluster stops once {0} has been replaced, since its volume is being deleted")]
    StopPending(String),
    #[error("the adoption policy {policy} refuses {object}: {reason}")]
    NotAdopted { object: String, policy: String, reason: String },
    #[error("the {hook} policy {policy} waits: {reason}")]
    PolicyWaits { hook: Hook, policy: String, reason: String },
    #[error("the {hook} policy {policy} is on hold: {problem}")]
    PolicyHeld { hook: Hook, policy: String, problem: String, refused: bool },
    #[error("{step}: {refusal}")]
    UpkeepRefused { step: String, refusal: Refusal },
    #[error("{step}: {setback}")]
    StepFailed { step: String, setback: Setback },
    #[error("the last step ({0}) has not been seen to finish")]
    Underway(Action),
    #[error("{member} joins once {condition}")]
    JoinPending { member: String, condition: &'static str },
    #[error(
        "only {intact} of {voters} voters still have their data, which is no quorum. Bring the missing volumes back, \
         or restore a snapshot into a new cluster"
    )]
    DataLost { intact: usize, voters: usize },
}

impl Wait {
    /// The reason for the Stalled condition, if this will not pass by itself.
    pub fn stall_reason(&self) -> Option<&'static str> {
        match self {
            Self::InvalidSpec(_) => Some("InvalidSpec"),
            Self::Paused => Some("Paused"),
            Self::RetainedVolumes { .. } | Self::NothingToReuse(_) => Some("RetainedVolumes"),
            Self::UnsafeVersion(_) => Some("UnsafeVersionChange"),
            Self::NotAdopted { .. } => Some("AdoptionRefused"),
            Self::PolicyHeld { refused: true, .. } | Self::UpkeepRefused { .. } => Some("GuardRefused"),
            Self::PolicyHeld { refused: false, .. } => Some("PolicyFailed"),
            Self::StepFailed { setback: Setback::Rejected(_), .. } => Some("Rejected"),
            Self::DataLost { .. } => Some("DataLost"),
            Self::StepFailed { .. }
            | Self::VersionPending { .. }
            | Self::StopPending(_)
            | Self::PolicyWaits { .. }
            | Self::Underway(_)
            | Self::JoinPending { .. } => None,
        }
    }
}
