//! The questions that policies are asked, and their answers.

use super::{Incarnation, ProposedChange, Reference, View, facts};
use crate::text::{POLICY_TEXT_LIMIT, printable};
use crate::words::words;
use crate::{Pairs, Timestamp};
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
        Gate = "gate",
    }
);

impl Hook {
    /// The hooks that one policy serves at a time, and that have a built-in policy in force by default.
    pub const CHOOSERS: [Self; 6] =
        [Self::Adoption, Self::Discovery, Self::Disowning, Self::Membership, Self::Rollout, Self::Maintenance];
}

/// The end of the year 9999, after which no time can be written.
const LAST_TIME: Timestamp = 253_402_207_200;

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
    /// For a gate: the change in question.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ProposedChange>,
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
    Allow,
    Hold,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub action: Action,
    pub reason: String,
    /// When a gate expects its hold to end.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

impl Decision {
    pub fn new(action: Action, reason: impl Into<String>) -> Self {
        Self { action, reason: reason.into(), until: None }
    }

    /// With the time that a gate has given, if it is that of a hold and can be written.
    pub fn until(self, time: Option<Timestamp>) -> Self {
        let is_hold = self.action == Action::Hold;
        Self { until: time.filter(|time| is_hold && *time <= LAST_TIME), ..self }
    }

    /// Takes a policy's answer in, so that none of its text is unsafe to show.
    pub fn from_policy(mut action: Action, reason: &str) -> Self {
        const LONGEST_NAME: usize = 80;
        const MOST_NAMES: usize = 16;
        let clean = |name: &mut String| *name = printable(name, LONGEST_NAME);
        match &mut action {
            Action::Wait
            | Action::Keep
            | Action::Adopt
            | Action::Refuse
            | Action::AddLearner
            | Action::Compact
            | Action::Allow
            | Action::Hold => {}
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
        Self::new(action, printable(reason, POLICY_TEXT_LIMIT))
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
            Self::Allow => write!(f, "allow"),
            Self::Hold => write!(f, "hold"),
        }
    }
}

impl Input {
    /// With no subject, claim or change.
    pub fn new(view: impl Into<Arc<View>>) -> Self {
        Self { view: view.into(), subject: None, claim: None, change: None }
    }

    /// Whether the view is made up, to learn what the policy would do. Its answer is not carried out.
    pub fn is_hypothetical(&self) -> bool {
        self.view.facts.contains_key(facts::HYPOTHETICAL)
    }

    /// An action in words, with the object or change that it is about where the action does not name one.
    pub fn describe(&self, action: &Action) -> String {
        match (&self.claim, &self.change) {
            (Some(Claim { candidate, .. }), _) => format!("{action} {} {}", candidate.kind, candidate.name),
            (None, Some(change)) => format!("{action} {change}"),
            (None, None) => action.to_string(),
        }
    }
}
