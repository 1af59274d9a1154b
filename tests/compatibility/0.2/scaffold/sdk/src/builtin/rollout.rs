//! Restarts outdated members one at a time: the broken first, the leader last and after it has handed over.

use super::window::Window;
use crate::rollout::{Action, Decision, Policy};
use crate::{Duration, Health, Member, Snapshot};
use serde::Deserialize;

/// The built-in rollout policy. It reads the same settings as `module: {builtin: {}}`.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Rollout {
    /// How long every member must have been healthy before the next one restarts.
    settle_time: Duration,
    /// When healthy members may restart. None means at any time.
    windows: Vec<Window>,
}

impl Default for Rollout {
    fn default() -> Self {
        Self { settle_time: Duration::seconds(5), windows: Vec::new() }
    }
}

impl Policy for Rollout {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let outdated = || snapshot.members.iter().filter(|member| member.outdated);
        let is_broken = |member: &&Member| member.health == Health::Unhealthy && member.restartable && !member.leader;
        if let Some(broken) = outdated().find(is_broken) {
            return Action::Restart(broken.name.clone()).because("it is outdated and already down");
        }
        let staying = outdated().filter(|member| member.is_owned() && member.replace.is_none());
        let Some(next) = staying.min_by_key(|member| member.leader) else {
            return Action::Wait.because("no member needs a restart");
        };
        if let Some(obstacle) = self.obstacle(snapshot, next) {
            return Action::Wait.because(format!("{} is outdated, but {obstacle}", next.name));
        }
        if !next.leader || snapshot.members.len() == 1 {
            return Action::Restart(next.name.clone()).because("it is outdated and all members are healthy");
        }
        let heirs = snapshot.owned().filter(|member| !member.is_due());
        match heirs.min_by_key(|heir| snapshot.is_on_cordoned_node(heir)) {
            Some(heir) => Action::TransferLeadership(heir.name.clone())
                .because(format!("the leader {} is the last outdated member", next.name)),
            None => Action::Wait.because(format!("no member is up to date to take over from {}", next.name)),
        }
    }
}

impl Rollout {
    /// Why no healthy member should restart now.
    fn obstacle(&self, snapshot: &Snapshot, next: &Member) -> Option<String> {
        if let Some(sick) = snapshot.members.iter().find(|member| !member.is_healthy()) {
            return Some(format!("{} is not healthy", sick.name));
        }
        let is_complete = snapshot.members.len() == snapshot.desired() && snapshot.joining().is_none();
        if !snapshot.cluster.membership_confirmed || !is_complete {
            return Some("membership is changing".into());
        }
        if !next.restartable {
            return Some("it might not come back".into());
        }
        let is_settling = |member: &&Member| snapshot.seconds_since(member.health_since) < self.settle_time.seconds;
        if let Some(recent) = snapshot.members.iter().find(is_settling) {
            return Some(format!("{} has only just become healthy", recent.name));
        }
        let is_open = self.windows.is_empty() || self.windows.iter().any(|window| window.contains(snapshot.now));
        if !is_open {
            return Some("no maintenance window is open".into());
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test;
    use crate::testing::*;

    fn answer(snapshot: Snapshot) -> Action {
        Rollout::default().decide(&snapshot).action
    }

    fn outdated(voters: u32) -> Snapshot {
        cluster(voters).with_all(Member::outdated)
    }

    #[test]
    fn restarts_followers_before_the_leader() {
        assert_eq!(answer(outdated(3)), Action::Restart("demo-1".into()));
    }

    #[test]
    fn restarts_the_broken_first_even_without_a_quorum() {
        assert_eq!(answer(outdated(3).with("demo-2", |member| member.down_for(1))), Action::Restart("demo-2".into()));
        assert_eq!(answer(outdated(3).unavailable()), Action::Restart("demo-0".into()));
    }

    #[test]
    fn hands_over_before_restarting_the_leader() {
        assert_eq!(answer(cluster(3).with("demo-0", Member::outdated)), Action::TransferLeadership("demo-1".into()));
        assert_eq!(answer(outdated(1)), Action::Restart("demo-0".into()));
    }

    #[test]
    fn hands_over_to_a_cordoned_node_only_if_there_is_no_other() {
        let snapshot = cluster(3).with("demo-0", Member::outdated).with_node_cordoned("demo-1");
        assert_eq!(answer(snapshot.clone()), Action::TransferLeadership("demo-2".into()));
        assert_eq!(answer(snapshot.with_node_cordoned("demo-2")), Action::TransferLeadership("demo-1".into()));
    }

    #[test]
    fn halts_when_a_restarted_member_fails() {
        assert_eq!(answer(outdated(5).with("demo-1", |_| member("demo-1").down_for(600))), Action::Wait);
    }

    #[test]
    fn restarts_the_healthy_only_inside_a_window() {
        let from = |start: &str| {
            let json = format!(r#"{{"windows": [{{"days": ["Mon"], "start": "{start}", "duration": "2h"}}]}}"#);
            settings::<Rollout>(&json).decide(&outdated(3)).action
        };
        assert_eq!(from("11:00"), Action::Restart("demo-1".into()));
        assert_eq!(from("13:00"), Action::Wait);
    }
}
