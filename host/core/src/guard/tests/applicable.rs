//! The decisions that make no sense for the member or object that they name.

use super::case::*;
use crate::model::*;
use crate::testing::REVISION;

pub fn member_exists() -> Vec<Case> {
    vec![
        decision("an unknown member is restarted", on(Action::Restart, 9), |_| {}),
        decision("discovery names an unknown member", Action::Dial(vec!["demo-9".into()]), |_| {}),
    ]
}

pub fn role_fits() -> Vec<Case> {
    let with_role = |name, action, role| decision(name, on(action, 2), |view| view.members[2].role = role);
    vec![
        with_role("a removed member is disowned", Action::Disown, Role::Removed),
        with_role("a voter joins", Action::Join, Role::Voter),
        with_role("a voter is promoted", Action::Promote, Role::Voter),
        with_role("a learner gets leadership", Action::TransferLeadership, Role::Learner),
        with_role("a pending member is restarted", Action::Restart, Role::Pending),
        with_role("a learner is defragmented", Action::Defragment, Role::Learner),
        decision("a removed member is retired", on(Action::Retire, 2), |view| {
            view.members[2].role = Role::Removed;
            view.members[2].ownership = Ownership::Disowned;
        }),
        decision("a policy disarms a removed member's alarm", on(Action::Disarm, 2), |view| {
            view.members[2].role = Role::Removed;
            view.members[2].alarms.push(Alarm::NoSpace);
        }),
    ]
}

pub fn object_is_in_question() -> Vec<Case> {
    vec![decision("nothing is adopted", Action::Adopt, |_| {})]
}

pub fn not_already_own() -> Vec<Case> {
    vec![adoption("a member adopts its own volume", Action::Adopt, |claim| {
        claim.candidate.owner = Some(claim.claimant.clone());
    })]
}

pub fn not_already_disowned() -> Vec<Case> {
    vec![decision("a member is disowned twice", on(Action::Disown, 2), |view| {
        view.members[2].ownership = Ownership::Disowned;
    })]
}

pub fn leader_exists() -> Vec<Case> {
    vec![decision("leadership moves during an election", on(Action::TransferLeadership, 1), |view| {
        view.members[0].leader = false;
    })]
}

pub fn heir_is_not_leader() -> Vec<Case> {
    vec![decision("the leader gets leadership", on(Action::TransferLeadership, 0), |_| {})]
}

pub fn defragmented_is_healthy() -> Vec<Case> {
    vec![decision("a voter that is down is defragmented", on(Action::Defragment, 1), |view| {
        view.members[1].health = Health::Unhealthy;
    })]
}

pub fn history_remains() -> Vec<Case> {
    vec![decision("the same revision is compacted twice", Action::Compact, |view| {
        view.members[1].alarms.push(Alarm::NoSpace);
        view.cluster.compacted_revision = Some(REVISION);
    })]
}

pub fn alarm_is_raised() -> Vec<Case> {
    vec![decision("a policy disarms an alarm for corruption", on(Action::Disarm, 1), |view| {
        view.members[1].alarms.push(Alarm::Corrupt);
    })]
}
