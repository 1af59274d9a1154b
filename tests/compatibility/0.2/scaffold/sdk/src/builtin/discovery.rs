//! Asks only other healthy voters about a member, and the member itself only when there is no other.
//!
//! A learner rejects the question, so a joining member must not be on the list at all, not even last.

use crate::Snapshot;
use crate::discovery::{Action, Decision, Policy};
use serde::Deserialize;

/// The built-in discovery policy. It reads the same settings as `module: {builtin: {}}`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Discovery {}

impl Policy for Discovery {
    fn decide(&self, snapshot: &Snapshot, subject: Option<&str>) -> Decision {
        let voters = snapshot.healthy_voters().map(|voter| voter.name.clone());
        let (itself, others): (Vec<_>, Vec<_>) = voters.partition(|name| Some(name.as_str()) == subject);
        if !others.is_empty() {
            Action::Dial(others).because("they are healthy voters")
        } else if !itself.is_empty() {
            Action::Dial(itself).because("there is no other healthy voter to ask")
        } else {
            Action::Wait.because("no voter is healthy")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Member;
    use crate::test;
    use crate::testing::*;

    fn answer(snapshot: Snapshot, subject: &str) -> Action {
        Discovery::default().decide(&snapshot, Some(subject)).action
    }

    fn dial(names: &[&str]) -> Action {
        Action::Dial(names.iter().map(|name| name.to_string()).collect())
    }

    #[test]
    fn never_asks_a_learner() {
        assert_eq!(answer(cluster(1).with("demo-1", Member::learner), "demo-1"), dial(&["demo-0"]));
    }

    #[test]
    fn leaves_out_the_subject_and_the_sick() {
        let snapshot = cluster(3).with("demo-1", |member| member.down_for(1));
        assert_eq!(answer(snapshot, "demo-0"), dial(&["demo-2"]));
    }

    #[test]
    fn asks_the_only_member_about_itself() {
        assert_eq!(answer(cluster(1), "demo-0"), dial(&["demo-0"]));
    }

    #[test]
    fn waits_without_a_quorum() {
        assert_eq!(answer(cluster(3).unavailable(), "demo-0"), Action::Wait);
    }
}
