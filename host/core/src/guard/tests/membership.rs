//! The cases about who joins, leads and leaves, and how often.

use super::case::*;
use crate::model::*;

pub fn nobody_is_joining() -> Vec<Case> {
    let while_there_is = |name, role| {
        decision(name, Action::AddLearner, |view| {
            view.cluster.replicas = 5;
            view.members[2].role = role;
        })
    };
    vec![
        while_there_is("a learner is added beside a learner", Role::Learner),
        while_there_is("a learner is added beside a pending member", Role::Pending),
    ]
}

pub fn learner_has_caught_up() -> Vec<Case> {
    vec![decision("a lagging learner is promoted", on(Action::Promote, 2), |view| {
        view.members[2].role = Role::Learner;
        view.members[2].health = Health::Unknown;
    })]
}

pub fn heir_is_healthy() -> Vec<Case> {
    vec![decision("leadership goes to a voter that may be down", on(Action::TransferLeadership, 1), |view| {
        view.members[1].health = Health::Unknown;
    })]
}

pub fn leader_hands_over_first() -> Vec<Case> {
    vec![
        decision("the leader is restarted", on(Action::Restart, 0), |_| {}),
        decision("the leader is defragmented", on(Action::Defragment, 0), |_| {}),
        decision("the leader is retired", on(Action::Retire, 0), |view| {
            view.cluster.replicas = 2;
            view.members[0].ownership = Ownership::Disowned;
        }),
        acting("a step restarts the leader, with no policy asked", on(Action::Restart, 0), |observed| {
            vec![begin_restart(observed, "demo-0"), Write::Evict(observed.pod("demo-0").object.clone())]
        }),
    ]
}

pub fn too_few_are_owned() -> Vec<Case> {
    vec![decision("a fourth member is added to three replicas", Action::AddLearner, |_| {})]
}

pub fn members_within_cap() -> Vec<Case> {
    vec![
        decision("a second spare is added", Action::AddLearner, |view| {
            view.cluster.replicas = 2;
            view.members[1].ownership = Ownership::Disowned;
            view.members[2].ownership = Ownership::Disowned;
        }),
        decision("a spare is added where there is no room for one", Action::AddLearner, |view| {
            view.cluster.room_for_spare = false;
            view.members[2].ownership = Ownership::Disowned;
        }),
    ]
}

pub fn retired_is_disowned() -> Vec<Case> {
    vec![decision("an owned voter is retired", on(Action::Retire, 2), |view| view.cluster.replicas = 2)]
}

pub fn enough_voters_remain() -> Vec<Case> {
    vec![
        decision("a healthy voter is retired before its replacement votes", on(Action::Retire, 2), |view| {
            view.members[2].ownership = Ownership::Disowned;
        }),
        decision("with no room for a spare, retiring leaves it two short", on(Action::Retire, 2), |view| {
            view.cluster.replicas = 4;
            view.cluster.room_for_spare = false;
            view.members[2].ownership = Ownership::Disowned;
        }),
    ]
}

pub fn allowance_is_left() -> Vec<Case> {
    let spent = |name, action| decision(name, action, |view| view.cluster.disruptions_left = 0);
    vec![
        spent("a voter that is up to date is restarted", on(Action::Restart, 1)),
        spent("a voter that is needed is disowned", on(Action::Disown, 1)),
        spent("a voter that is compact is defragmented", on(Action::Defragment, 1)),
        spent("leadership moves for no reason", on(Action::TransferLeadership, 1)),
        decision("the repairs are spent, and a voter that is down is disowned", on(Action::Disown, 1), |view| {
            view.facts.insert(facts::REPAIRS_LEFT.into(), "0".into());
            view.members[1].health = Health::Unhealthy;
            view.members[1].problem = Some(Problem::NodeLost);
        }),
        decision("leadership moves to a voter that must restart too", on(Action::TransferLeadership, 1), |view| {
            view.cluster.disruptions_left = 0;
            view.members[0].outdated = true;
            view.members[1].outdated = true;
        }),
    ]
}
