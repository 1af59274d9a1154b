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
        let has_quorum = snapshot.healthy_voters().count() >= quorum(snapshot.voters().count());
        if !snapshot.cluster.membership_confirmed || !has_quorum {
            return Action::Wait.because("membership cannot change without a quorum");
        }
        let casts_no_vote = |member: &&Member| !member.is_voter() || member.health == Health::Unhealthy;
        if let Some(idle) = snapshot.disowned().find(casts_no_vote) {
            return retire(snapshot, idle, "it is disowned and casts no vote");
        }
        if let Some(leaving) = snapshot.disowned().min_by_key(|member| (member.is_healthy(), member.leader))
            && can_do_without(snapshot, leaving)
        {
            return retire(snapshot, leaving, "it is disowned and enough healthy voters remain");
        }
        match snapshot.joining() {
            Some(joining) => promote(joining),
            None => add_learner(snapshot),
        }
    }
}

/// How many members may exist at once, during a replacement.
fn most_members(snapshot: &Snapshot) -> usize {
    snapshot.desired() + usize::from(snapshot.cluster.room_for_spare)
}

/// Where there is room for a spare, its successor must be a healthy voter first.
fn can_do_without(snapshot: &Snapshot, voter: &Member) -> bool {
    let voters_left = snapshot.voters().count() - 1;
    let healthy_left = snapshot.healthy_voters().count() - usize::from(voter.is_healthy());
    let keeps_its_size = healthy_left + 1 >= most_members(snapshot);
    keeps_its_size && healthy_left >= quorum(voters_left)
}

fn promote(joining: &Member) -> Decision {
    if joining.role == Role::Learner && joining.is_owned() && joining.is_healthy() {
        return Action::Promote(joining.name.clone()).because("it has caught up");
    }
    Action::Wait.because(format!("{} has yet to start and catch up", joining.name))
}

fn add_learner(snapshot: &Snapshot) -> Decision {
    let voters = snapshot.voters().count();
    let healthy = snapshot.healthy_voters().count();
    let owned = snapshot.owned().count();
    let desired = snapshot.desired();
    let needs_a_member = owned < desired;
    let is_safe_to_add = healthy == voters || healthy >= quorum(voters + 1);
    let has_room = snapshot.members.len() < most_members(snapshot);
    if needs_a_member && !is_safe_to_add {
        Action::Wait.because("too few voters are healthy to add another")
    } else if needs_a_member && has_room {
        Action::AddLearner.because(format!("{owned} members are owned and {desired} wanted"))
    } else if snapshot.members.len() > owned {
        Action::Wait.because("too few voters are healthy to retire one")
    } else {
        Action::Wait.because("membership is complete")
    }
}

/// A leader hands over first. Doing so to a member that will itself have to counts against the hour's disruptions.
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
