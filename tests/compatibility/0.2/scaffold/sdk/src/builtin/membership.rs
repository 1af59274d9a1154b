//! Changes membership one member at a time, always through a learner.
//!
//! A dead voter goes before its successor is added, since etcd refuses a learner while one of three is down. A live
//! one goes after its successor is promoted, so that fault tolerance never drops.

use crate::membership::{Action, Decision, Policy};
use crate::{Health, Member, Role, Snapshot, quorum};
use serde::Deserialize;

/// The built-in membership policy. It reads the same settings as `module: {builtin: {}}`.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Membership {}

impl Policy for Membership {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let (voters, healthy) = (snapshot.voters().count(), snapshot.healthy_voters().count());
        let (owned, desired) = (snapshot.owned().count(), snapshot.desired());
        let spare = usize::from(snapshot.cluster.room_for_spare);
        if !snapshot.cluster.membership_confirmed || healthy < quorum(voters) {
            return Action::Wait.because("membership cannot change without a quorum");
        }
        if let Some(idle) = snapshot.disowned().find(|member| !member.is_voter() || member.health == Health::Unhealthy)
        {
            return retire(snapshot, idle, "it is disowned and casts no vote");
        }
        if let Some(leaving) = snapshot.disowned().min_by_key(|member| (member.is_healthy(), member.leader)) {
            let remaining = healthy - usize::from(leaving.is_healthy());
            if remaining >= (desired + spare).saturating_sub(1).max(quorum(voters - 1)) {
                return retire(snapshot, leaving, "it is disowned and enough healthy voters remain");
            }
        }
        match snapshot.joining() {
            Some(new) if new.role == Role::Learner && new.is_owned() && new.is_healthy() => {
                Action::Promote(new.name.clone()).because("it has caught up")
            }
            Some(new) => Action::Wait.because(format!("{} has yet to start and catch up", new.name)),
            None if owned < desired && healthy < voters && healthy < quorum(voters + 1) => {
                Action::Wait.because("too few voters are healthy to add another")
            }
            None if owned < desired && snapshot.members.len() < desired + spare => {
                Action::AddLearner.because(format!("{owned} members are owned and {desired} wanted"))
            }
            None if snapshot.members.len() > owned => Action::Wait.because("too few voters are healthy to retire one"),
            None => Action::Wait.because("membership is complete"),
        }
    }
}

fn retire(snapshot: &Snapshot, leaving: &Member, why: &str) -> Decision {
    if !leaving.leader {
        return Action::Retire(leaving.name.clone()).because(why);
    }
    let heirs = snapshot.healthy_voters().filter(|voter| voter.is_owned());
    match heirs.min_by_key(|heir| (heir.is_due(), snapshot.is_on_cordoned_node(heir))) {
        Some(heir) if !heir.is_due() || snapshot.cluster.disruptions_left > 0 => {
            Action::TransferLeadership(heir.name.clone()).because(format!("{} is about to be retired", leaving.name))
        }
        _ => Action::Wait.because(format!("nobody can take over from the leader {} yet", leaving.name)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test;
    use crate::testing::*;

    fn answer(snapshot: Snapshot) -> Action {
        Membership::default().decide(&snapshot).action
    }

    #[test]
    fn grows_through_one_learner_at_a_time() {
        let growing = cluster(3).replicas(5);
        assert_eq!(answer(growing.clone()), Action::AddLearner);
        assert_eq!(answer(growing.clone().with("demo-3", |new| new.learner().failing("lagging", 1))), Action::Wait);
        assert_eq!(answer(growing.with("demo-3", Member::learner)), Action::Promote("demo-3".into()));
    }

    #[test]
    fn retires_a_dead_voter_before_adding() {
        let snapshot = cluster(3).with("demo-1", |member| member.disowned().down_for(600));
        assert_eq!(answer(snapshot), Action::Retire("demo-1".into()));
    }

    #[test]
    fn retires_a_live_voter_after_its_successor_is_promoted() {
        let replacing = cluster(3).with("demo-1", Member::disowned);
        assert_eq!(answer(replacing.clone()), Action::AddLearner);
        assert_eq!(answer(replacing.with("demo-3", |new| new)), Action::Retire("demo-1".into()));
    }

    #[test]
    fn retires_first_when_there_is_no_room_for_a_spare() {
        let mut snapshot = cluster(3).with("demo-1", Member::disowned);
        snapshot.cluster.room_for_spare = false;
        assert_eq!(answer(snapshot), Action::Retire("demo-1".into()));
    }

    #[test]
    fn hands_over_before_retiring_the_leader() {
        let snapshot = cluster(2).replicas(1).with("demo-0", Member::disowned);
        assert_eq!(answer(snapshot), Action::TransferLeadership("demo-1".into()));
    }

    #[test]
    fn prefers_an_heir_whose_node_is_not_cordoned() {
        let snapshot = cluster(3).replicas(2).with("demo-0", Member::disowned).with_node_cordoned("demo-1");
        assert_eq!(answer(snapshot), Action::TransferLeadership("demo-2".into()));
    }

    #[test]
    fn adds_nobody_while_one_of_three_is_down() {
        assert_eq!(answer(cluster(3).replicas(5).with("demo-2", |member| member.down_for(1))), Action::Wait);
    }
}
