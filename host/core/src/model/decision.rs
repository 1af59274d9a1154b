//! The questions that policies are asked, and their answers.

use super::{Incarnation, Reference, View};
use crate::Pairs;
use crate::text::{POLICY_TEXT_LIMIT, printable};
use crate::words::words;
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

words!(
    /// A question that a policy answers.
    Hook {
        Adoption = "adoption",
        Discovery = "discovery",
        Disowning = "disowning",
        Membership = "membership",
        Rollout = "rollout",
        Maintenance = "maintenance",
    }
);

/// Everything that a policy is told, besides its settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Input {
    #[serde(flatten)]
    pub view: Arc<View>,
    /// For discovery: the joining member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
    /// For adoption: the object in question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claim: Option<Claim>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Claim {
    pub claimant: Reference,
    pub candidate: Candidate,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Candidate {
    pub kind: String,
    pub name: String,
    pub labels: Pairs,
    pub owner: Option<Reference>,
    pub owner_exists: bool,
    pub incarnation: Option<Incarnation>,
    pub member: Option<String>,
    pub from_source: bool,
}

/// The actions of all hooks. The WIT types keep each hook to its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "type", content = "target", rename_all = "kebab-case")]
pub enum Action {
    Wait,
    Keep,
    Adopt,
    Refuse,
    Dial(Vec<String>),
    Disown(String),
    AddLearner,
    /// The second half of [`Self::AddLearner`], which only the host proposes: tell etcd about the pending member.
    Join(String),
    Promote(String),
    Retire(String),
    TransferLeadership(String),
    Restart(String),
    Defragment(String),
    Compact,
    Disarm(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub action: Action,
    pub reason: String,
}

impl Decision {
    /// Takes a policy's answer in, so that none of its text is unsafe to show.
    pub fn from_policy(mut action: Action, reason: &str) -> Self {
        const LONGEST_NAME: usize = 80;
        const MOST_NAMES: usize = 16;
        let clean = |name: &mut String| *name = printable(name, LONGEST_NAME);
        match &mut action {
            Action::Wait | Action::Keep | Action::Adopt | Action::Refuse | Action::AddLearner | Action::Compact => {}
            Action::Dial(names) => {
                names.truncate(MOST_NAMES);
                names.iter_mut().for_each(clean);
            }
            Action::Disown(name)
            | Action::Join(name)
            | Action::Promote(name)
            | Action::Retire(name)
            | Action::TransferLeadership(name)
            | Action::Defragment(name)
            | Action::Disarm(name)
            | Action::Restart(name) => clean(name),
        }
        Self { action, reason: printable(reason, POLICY_TEXT_LIMIT) }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Wait => write!(f, "wait"),
            Self::Keep => write!(f, "keep"),
            Self::Adopt => write!(f, "adopt"),
            Self::Refuse => write!(f, "refuse"),
            Self::Dial(names) if names.is_empty() => write!(f, "dial nobody"),
            Self::Dial(names) => write!(f, "dial {}", names.join(", ")),
            Self::Disown(name) => write!(f, "disown {name}"),
            Self::AddLearner => write!(f, "add a learner"),
            Self::Join(name) => write!(f, "join {name}"),
            Self::Promote(name) => write!(f, "promote {name}"),
            Self::Retire(name) => write!(f, "retire {name}"),
            Self::TransferLeadership(name) => write!(f, "transfer leadership to {name}"),
            Self::Restart(name) => write!(f, "restart {name}"),
            Self::Defragment(name) => write!(f, "defragment {name}"),
            Self::Compact => write!(f, "compact"),
            Self::Disarm(name) => write!(f, "disarm the alarm of {name}"),
        }
    }
}

impl Input {
    /// With no subject and no claim.
    pub fn new(view: impl Into<Arc<View>>) -> Self {
        Self { view: view.into(), subject: None, claim: None }
    }

    /// An action in words, with the object that it is about where the action does not name one.
    pub fn describe(&self, action: &Action) -> String {
        match &self.claim {
            Some(Claim { candidate, .. }) => format!("{action} {} {}", candidate.kind, candidate.name),
            None => action.to_string(),
        }
    }
}
