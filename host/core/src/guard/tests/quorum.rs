//! The cases that would cost the quorum, or that act without one.

use super::case::*;
use crate::model::*;
use crate::testing::{NEW_PASSWORD, id};

/// A decision that would be allowed if etcd had confirmed the membership.
fn unconfirmed(name: &'static str, action: Action, change: impl FnOnce(&mut View)) -> Case {
    decision(name, action, |view| {
        view.cluster.membership_confirmed = false;
        change(view);
    })
}

/// The same for a write.
fn unconfirmed_write(name: &'static str, build: impl FnOnce(&mut Observation) -> Write) -> Case {
    write(name, |observed| {
        observed.membership = None;
        build(observed)
    })
}

pub fn majority_is_healthy() -> Vec<Case> {
    vec![
        decision("leadership moves while two of three are down", on(Action::TransferLeadership, 1), |view| {
            view.members[0].health = Health::Unhealthy;
            view.members[2].health = Health::Unknown;
        }),
        unconfirmed("a learner is added", Action::AddLearner, |view| view.cluster.replicas = 4),
        unconfirmed("a member joins", on(Action::Join, 2), |view| view.members[2].role = Role::Pending),
        unconfirmed("a learner is promoted", on(Action::Promote, 2), |view| view.members[2].role = Role::Learner),
        unconfirmed("a learner is retired", on(Action::Retire, 2), |view| {
            view.members[2].role = Role::Learner;
            view.members[2].ownership = Ownership::Disowned;
        }),
        unconfirmed("a voter is restarted", on(Action::Restart, 1), |_| {}),
        unconfirmed("a voter is defragmented", on(Action::Defragment, 1), |_| {}),
        unconfirmed("history is compacted", Action::Compact, |view| view.members[1].alarms.push(Alarm::NoSpace)),
        unconfirmed("an alarm is disarmed", on(Action::Disarm, 1), |view| view.members[1].alarms.push(Alarm::NoSpace)),
        unconfirmed_write("a peer URL is changed", |observed| {
            let peer_url = observed.ledger().peer_url(&observed.cluster.names, "demo-1");
            ask(Request::UpdatePeer { id: id(1), peer_url })
        }),
        unconfirmed_write("a downgrade is enabled", |observed| {
            observed.wanted().template.version.minor = 5;
            ask(Request::EnableDowngrade { minor: 5 })
        }),
        unconfirmed_write("a downgrade is cancelled", |observed| {
            observed.all_report(|probe| probe.downgrading_to = Some(5));
            ask(Request::CancelDowngrade)
        }),
        unconfirmed_write("a password is set", |observed| {
            observed.installed().passwords.next = Some(NEW_PASSWORD);
            authenticate(AuthRequest::Enable(NEW_PASSWORD))
        }),
    ]
}

pub fn majority_remains() -> Vec<Case> {
    vec![
        decision("a voter is restarted while another is down", on(Action::Restart, 1), |view| {
            view.members[2].health = Health::Unhealthy;
        }),
        decision("a voter is defragmented while another may be down", on(Action::Defragment, 1), |view| {
            view.members[2].health = Health::Unknown;
        }),
        decision("a voter is retired while another is down", on(Action::Retire, 1), |view| {
            view.cluster.replicas = 1;
            view.members[1].ownership = Ownership::Disowned;
            view.members[2].health = Health::Unhealthy;
        }),
        decision("one of two voters is restarted for no edit", on(Action::Restart, 1), |view| {
            view.cluster.replicas = 2;
            view.members.pop();
        }),
        decision("one of two voters is defragmented though there is room", on(Action::Defragment, 1), |view| {
            view.cluster.replicas = 2;
            view.members.pop();
        }),
        decision("one of two voters is rolled while a third is to come", on(Action::Restart, 1), |view| {
            view.members.pop();
            view.members[1].outdated = true;
        }),
    ]
}

pub fn no_disowning_in_outage() -> Vec<Case> {
    vec![unconfirmed("a voter is disowned", on(Action::Disown, 1), |_| {})]
}

pub fn stopped_is_not_needed() -> Vec<Case> {
    vec![
        write("a voter's Pod is deleted with no restart", |observed| Write::delete(&observed.pod("demo-1").object)),
        write("a voter's EtcdMember is deleted", |observed| Write::delete(observed.member("demo-1"))),
        write("an EtcdMember is deleted because its Pod has finished", |observed| {
            observed.pod("demo-1").phase = Phase::Finished;
            Write::delete(observed.member("demo-1"))
        }),
        write("a founder's running Pod is deleted", |observed| {
            observed.ledger_mut().formed = false;
            Write::delete(&observed.pod("demo-1").object)
        }),
    ]
}

pub fn budget_keeps_majority() -> Vec<Case> {
    vec![
        write("a new budget keeps one of three", |observed| Write::CreateBudget {
            name: "demo".into(),
            metadata: Metadata::default(),
            selector: observed.budget().selector.clone(),
            min_available: 1,
        }),
        write("the budget is lowered to one of three", |observed| update_budget(observed.budget(), 1)),
        write("the budget counts learners", |observed| {
            observed.budget().selector.remove(keys::ROLE);
            update_budget(observed.budget(), 2)
        }),
    ]
}

pub fn restart_shares_the_budget() -> Vec<Case> {
    vec![acting("a restart deletes a Pod that a drain counts on", on(Action::Restart, 1), |observed| {
        vec![begin_restart(observed, "demo-1"), Write::delete(&observed.pod("demo-1").object)]
    })]
}
