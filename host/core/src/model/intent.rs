//! The disruptive step that is in flight.

use super::{Action, Uid};
use crate::Timestamp;
use serde::{Deserialize, Serialize};

/// Seconds from the start of an observation for which a step that rests on it may be taken.
pub const SHELF_LIFE: u64 = 10;
/// Seconds after which a request to Kubernetes is given up.
pub const REQUEST_DEADLINE: u64 = 10;

/// A disruptive step that was recorded before it was taken, and has not been seen to finish.
///
/// Until it finishes or lapses no other is taken, by any operator. Its request may still be on its way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct Intent {
    pub change: Change,
    pub at: Timestamp,
}

/// An action, with what it takes to tell that it has finished.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Disown(String),
    Join(String),
    Promote(String),
    Retire(String),
    TransferLeadership { from: String, to: String },
    Restart { member: String, pod: Uid },
    Defragment { member: String, size_before: u64 },
}

impl Intent {
    /// Seconds for which etcd distrusts a new peer link.
    pub const LINK_IS_NEW_FOR: u64 = 5;
    /// Seconds for which the step is tried again.
    pub const RETRY_FOR: u64 = 2 * Self::LINK_IS_NEW_FOR;
    /// Seconds within which etcd gives up on a request.
    const ETCD_TIMEOUT: u64 = 10;
    /// Seconds after which no request can be in flight.
    pub const LAPSES_AFTER: u64 = Self::RETRY_FOR + SHELF_LIFE + Self::ETCD_TIMEOUT;

    pub fn action(&self) -> Action {
        match self.change.clone() {
            Change::Disown(member) => Action::Disown(member),
            Change::Join(member) => Action::Join(member),
            Change::Promote(member) => Action::Promote(member),
            Change::Retire(member) => Action::Retire(member),
            Change::TransferLeadership { to, .. } => Action::TransferLeadership(to),
            Change::Restart { member, .. } => Action::Restart(member),
            Change::Defragment { member, .. } => Action::Defragment(member),
        }
    }
}

/// An intent as a ledger holds it.
#[derive(Serialize, Deserialize)]
struct Stored {
    action: Action,
    at: Timestamp,
    /// What the action does away with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ending: Option<String>,
}

impl From<Intent> for Stored {
    fn from(intent: Intent) -> Self {
        let action = intent.action();
        let ending = match intent.change {
            Change::Disown(_) | Change::Join(_) | Change::Promote(_) | Change::Retire(_) => None,
            Change::TransferLeadership { from, .. } => Some(from),
            Change::Restart { pod, .. } => Some(pod.into()),
            Change::Defragment { size_before, .. } => Some(size_before.to_string()),
        };
        Self { action, at: intent.at, ending }
    }
}

impl TryFrom<Stored> for Intent {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let ending = stored.ending.unwrap_or_default();
        let change = match stored.action {
            Action::Disown(member) => Change::Disown(member),
            Action::Join(member) => Change::Join(member),
            Action::Promote(member) => Change::Promote(member),
            Action::Retire(member) => Change::Retire(member),
            Action::TransferLeadership(to) => Change::TransferLeadership { from: ending, to },
            Action::Restart(member) => Change::Restart { member, pod: ending.into() },
            Action::Defragment(member) => Change::Defragment { member, size_before: ending.parse().unwrap_or(0) },
            Action::Wait
            | Action::Keep
            | Action::Adopt
            | Action::Refuse
            | Action::Dial(_)
            | Action::AddLearner
            | Action::Compact
            | Action::Disarm(_)
            | Action::Allow
            | Action::Hold => return Err(format!("`{}` is never an intent", stored.action)),
        };
        Ok(Self { change, at: stored.at })
    }
}

#[cfg(test)]
mod tests {
    use super::Intent;
    use serde_json::json;

    #[test]
    fn every_released_intent_is_stored_again_as_it_was_read() {
        let endings = [("transfer-leadership", "demo-0"), ("restart", "uid-7"), ("defragment", "20480")];
        let mut stored = Vec::new();
        for action in ["disown", "join", "promote", "retire"] {
            stored.push(json!({"action": {"type": action, "target": "demo-1"}, "at": 9}));
        }
        for (action, ending) in endings {
            stored.push(json!({"action": {"type": action, "target": "demo-1"}, "at": 9, "ending": ending}));
        }
        for json in stored {
            let intent: Intent = serde_json::from_value(json.clone()).unwrap();
            assert_eq!(json!(intent), json);
        }
    }
}
