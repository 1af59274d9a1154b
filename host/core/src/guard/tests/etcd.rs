//! The cases about whom etcd is asked through, peer URLs and downgrades.

use super::case::*;
use crate::model::*;
use crate::testing::{NEW_PASSWORD, id};

pub fn dial_names_someone() -> Vec<Case> {
    vec![
        decision("discovery names nobody", Action::Dial(Vec::new()), |_| {}),
        decision("discovery waits though a voter is healthy", Action::Wait, |_| {}),
    ]
}

pub fn dials_healthy_voters() -> Vec<Case> {
    let dial = || Action::Dial(vec!["demo-0".into(), "demo-2".into()]);
    vec![
        decision("discovery names a learner", dial(), |view| view.members[2].role = Role::Learner),
        decision("discovery names a voter that is down", dial(), |view| view.members[2].health = Health::Unhealthy),
    ]
}

pub fn request_goes_to_voter() -> Vec<Case> {
    vec![
        write("a learner is asked to disarm an alarm", |observed| {
            observed.add_member(Role::Learner);
            Write::Etcd { via: "demo-3".into(), request: Request::Disarm { id: id(9), alarm: Alarm::NoSpace } }
        }),
        write("a learner is asked to set a password", |observed| {
            observed.add_member(Role::Learner);
            observed.installed().passwords.next = Some(NEW_PASSWORD);
            Write::EtcdAuth { via: "demo-3".into(), request: AuthRequest::Enable(NEW_PASSWORD) }
        }),
    ]
}

/// Gives the member with this number the URL that the ledger records.
fn readdress(observed: &Observation, number: u32) -> Write {
    let names = &observed.cluster.names;
    ask(Request::UpdatePeer { id: id(number), peer_url: observed.ledger().peer_url(names, &names.member(number)) })
}

pub fn readdressed_is_voter() -> Vec<Case> {
    vec![
        write("a learner's URL is changed", |observed| {
            observed.add_member(Role::Learner);
            readdress(observed, 3)
        }),
        write("a stranger's URL is changed", |observed| readdress(observed, 9)),
    ]
}

pub fn peer_url_is_as_recorded() -> Vec<Case> {
    vec![write("a voter that listens in plaintext gets an https URL", |observed| {
        let peer_url = url(true, &observed.cluster.names.host("demo-1"), PEER_PORT);
        ask(Request::UpdatePeer { id: id(1), peer_url })
    })]
}

pub fn old_listener_has_stopped() -> Vec<Case> {
    vec![write("a URL is changed while the old Pod runs", |observed| {
        observed.pod("demo-1").object.metadata_mut().annotations.insert(keys::TEMPLATE.into(), "older".into());
        readdress(observed, 1)
    })]
}

pub fn downgrade_is_asked_for() -> Vec<Case> {
    vec![write("a downgrade is enabled with no edit", |_| ask(Request::EnableDowngrade { minor: 5 }))]
}

pub fn downgrade_is_one_minor() -> Vec<Case> {
    vec![write("a downgrade skips a minor version", |observed| {
        observed.all_report(|probe| probe.version.minor = 7);
        observed.wanted().template.version.minor = 5;
        ask(Request::EnableDowngrade { minor: 5 })
    })]
}

pub fn cancel_is_asked_for() -> Vec<Case> {
    vec![write("the downgrade that the spec asks for is cancelled", |observed| {
        observed.all_report(|probe| probe.downgrading_to = Some(5));
        observed.wanted().template.version.minor = 5;
        ask(Request::CancelDowngrade)
    })]
}
