//! A rollout policy that honours a change freeze, and otherwise rolls as the built-in policy does.
//!
//! ```sh
//! kubectl annotate etcdcluster demo example.com/freeze="year-end close"
//! ```

#[macro_use]
extern crate quorate_policy;

use quorate_policy::rollout::{Action, Decision, Policy};
use quorate_policy::{Health, Snapshot};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ChangeFreeze {
    /// The annotation that freezes a cluster. Its value says why.
    annotation: String,
}

impl Default for ChangeFreeze {
    fn default() -> Self {
        Self { annotation: "example.com/freeze".into() }
    }
}

export!(rollout: ChangeFreeze);

impl Policy for ChangeFreeze {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let due = || snapshot.members.iter().filter(|member| member.outdated);
        // A freeze protects what works. It should not keep a fix from a member that is down.
        if let Some(broken) = due().find(|m| m.health == Health::Unhealthy && m.restartable && !m.leader) {
            return Action::Restart(broken.name.clone()).because("it is outdated and already down");
        }
        let Some(next) = due().filter(|m| m.is_owned() && m.replace.is_none()).min_by_key(|m| m.leader) else {
            return Action::Wait.because("no member needs a restart");
        };
        if let Some(why) = snapshot.cluster.annotation(&self.annotation) {
            return Action::Wait.because(format!("changes are frozen: {why}"));
        }
        let steady = snapshot.healthy_voters().filter(|voter| snapshot.seconds_since(voter.health_since) >= 5).count();
        if steady != snapshot.members.len() || steady != snapshot.desired() || !next.restartable {
            return Action::Wait.because("the cluster has not settled");
        }
        match snapshot.owned().find(|member| !member.is_due()) {
            _ if !next.leader || steady == 1 => Action::Restart(next.name.clone()).because("it is outdated"),
            Some(heir) => Action::TransferLeadership(heir.name.clone()).because("the leader restarts next"),
            None => Action::Wait.because("no member is up to date to take over from the leader"),
        }
    }

    fn validate(&self) -> Result<(), String> {
        if self.annotation.is_empty() { Err("`annotation` must not be empty".into()) } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_policy::Member;
    use quorate_policy::testing::*;

    fn frozen() -> Snapshot {
        cluster(3).with_all(Member::outdated).annotated("example.com/freeze", "year-end close")
    }

    #[test]
    fn rolls_a_cluster_that_is_not_frozen() {
        let decision = ChangeFreeze::default().decide(&cluster(3).with_all(Member::outdated));
        assert_eq!(decision.action, Action::Restart("demo-1".into()));
    }

    #[test]
    fn holds_a_frozen_cluster_and_says_why() {
        let decision = ChangeFreeze::default().decide(&frozen());
        assert_eq!(decision, Action::Wait.because("changes are frozen: year-end close"));
    }

    #[test]
    fn still_repairs_during_a_freeze() {
        let decision = ChangeFreeze::default().decide(&frozen().with("demo-2", |member| member.down_for(60)));
        assert_eq!(decision.action, Action::Restart("demo-2".into()));
    }
}
