//! The steps that do more than their action says, or do it in the wrong order.

use super::case::*;
use crate::model::*;
use crate::testing::{REVISION, id};

pub fn reads_are_live() -> Vec<Case> {
    vec![write("a step rests on a cache", |observed| {
        observed.reads = Reads::Cached;
        Write::CreatePod(observed.pod_order("demo-1"))
    })]
}

fn handover() -> Change {
    Change::TransferLeadership { from: "demo-0".into(), to: "demo-1".into() }
}

pub fn no_other_intent() -> Vec<Case> {
    vec![acting("leadership moves while a restart is in flight", on(Action::TransferLeadership, 1), |observed| {
        begin_restart(observed, "demo-2");
        vec![store(observed, |ledger| ledger.intent = intent(handover())), ask(Request::MoveLeader(id(1)))]
    })]
}

pub fn intent_is_recorded_first() -> Vec<Case> {
    let action = || on(Action::TransferLeadership, 1);
    let request = || ask(Request::MoveLeader(id(1)));
    vec![
        acting("a request is never recorded", action(), |_| vec![request()]),
        acting("a request is recorded afterwards", action(), |observed| {
            vec![request(), store(observed, |ledger| ledger.intent = intent(handover()))]
        }),
        acting("another request is recorded", action(), |observed| {
            vec![store(observed, |ledger| ledger.intent = intent(Change::Retire("demo-1".into()))), request()]
        }),
    ]
}

/// A step of one write, for a change that the ledger records.
fn recorded(name: &'static str, change: Change, build: impl FnOnce(&mut Observation) -> Write) -> Case {
    let intent = intent(change).unwrap();
    acting(name, intent.action(), |observed| {
        observed.ledger_mut().intent = Some(intent);
        vec![build(observed)]
    })
}

pub fn writes_match_action() -> Vec<Case> {
    let mut cases = wrong_objects();
    cases.extend(wrong_requests());
    cases
}

fn wrong_objects() -> Vec<Case> {
    vec![
        acting("a restart deletes another member's Pod", on(Action::Restart, 1), |observed| {
            vec![begin_restart(observed, "demo-1"), Write::delete(&observed.pod("demo-2").object)]
        }),
        acting("a restart evicts another member's Pod", on(Action::Restart, 1), |observed| {
            vec![begin_restart(observed, "demo-1"), Write::Evict(observed.pod("demo-2").object.clone())]
        }),
        acting("a restart deletes the EtcdMember", on(Action::Restart, 1), |observed| {
            vec![begin_restart(observed, "demo-1"), Write::delete(observed.member("demo-1"))]
        }),
        acting("a restart deletes the Pod by force", on(Action::Restart, 1), |observed| {
            observed.budget = None;
            let object = observed.pod("demo-1").object.clone();
            vec![begin_restart(observed, "demo-1"), Write::Delete { object, force: true }]
        }),
        recorded("another member is disowned", Change::Disown("demo-1".into()), |observed| {
            Write::Disown(observed.member("demo-2").clone())
        }),
        acting("another volume is adopted", Action::Adopt, |observed| {
            vec![adopt(&observed.volumes["data-demo-2"].object, &observed.members["demo-1"])]
        })
        .about(orphaned_volume()),
        acting("the volume goes to another member", Action::Adopt, |observed| {
            vec![adopt(&observed.volumes["data-demo-1"].object, &observed.members["demo-2"])]
        })
        .about(orphaned_volume()),
    ]
}

fn wrong_requests() -> Vec<Case> {
    let defragment = Change::Defragment { member: "demo-1".into(), size_before: 0 };
    let fill = |observed: &mut Observation| observed.all_report(|probe| probe.alarms.push((id(1), Alarm::NoSpace)));
    vec![
        recorded("another URL joins", Change::Join("demo-3".into()), |observed| {
            observed.add_member(Role::Pending);
            ask(Request::AddLearner { peer_url: "http://elsewhere:2380".into() })
        }),
        recorded("another member is promoted", Change::Promote("demo-3".into()), |observed| {
            observed.add_member(Role::Learner);
            ask(Request::Promote(id(9)))
        }),
        recorded("another member is removed", Change::Retire("demo-3".into()), |observed| {
            observed.add_member(Role::Voter);
            observed.disown("demo-3");
            ask(Request::Remove(id(2)))
        }),
        recorded("another member gets leadership", handover(), |_| ask(Request::MoveLeader(id(2)))),
        recorded("another member is defragmented", defragment, |_| ask(Request::Defragment)),
        acting("another revision is compacted", Action::Compact, |observed| {
            fill(observed);
            vec![ask(Request::Compact { revision: REVISION + 1 })]
        }),
        acting("another alarm is disarmed", on(Action::Disarm, 1), |observed| {
            fill(observed);
            vec![ask(Request::Disarm { id: id(1), alarm: Alarm::Corrupt })]
        }),
    ]
}

pub fn deed_has_action() -> Vec<Case> {
    let request = |name, request| write(name, |_| ask(request));
    vec![
        write("upkeep adopts a Pod", |observed| adopt(&observed.pods["demo-1"].object, &observed.members["demo-1"])),
        write("upkeep evicts a Pod", |observed| Write::Evict(observed.pod("demo-1").object.clone())),
        request("upkeep adds a learner", Request::AddLearner { peer_url: "http://elsewhere:2380".into() }),
        request("upkeep promotes", Request::Promote(id(1))),
        request("upkeep removes a member", Request::Remove(id(1))),
        request("upkeep moves leadership", Request::MoveLeader(id(1))),
        request("upkeep defragments", Request::Defragment),
        request("upkeep compacts", Request::Compact { revision: REVISION }),
    ]
}

pub fn ledger_matches_step() -> Vec<Case> {
    let upkeep = |name, change: fn(&mut Ledger)| write(name, |observed| store(observed, change));
    vec![
        upkeep("upkeep changes the goal", |ledger| ledger.goal.replicas = 0),
        upkeep("upkeep drops a member", |ledger| ledger.members.truncate(2)),
        upkeep("upkeep adds a member", |ledger| ledger.enrol(3, Member::new("demo-3".into(), Role::Pending, 0))),
        upkeep("upkeep forgets a member's ID", |ledger| ledger.members[1].id = None),
        upkeep("upkeep forgets that a member has run", |ledger| ledger.members[1].started = false),
        upkeep("upkeep moves a member's data", |ledger| {
            let data = ledger.data_path("demo-2");
            ledger.members[1].origin = Some(Origin { host: "elsewhere".into(), data, hooked_pod: None });
        }),
        upkeep("upkeep changes a member's template", |ledger| ledger.members[1].template = add_newer_template(ledger)),
        upkeep("upkeep disowns a member", |ledger| ledger.members[1].disowned = true),
        upkeep("upkeep calls a voter removed", |ledger| ledger.members[1].role = Role::Removed),
        acting("a restart changes another member's template", on(Action::Restart, 1), |observed| {
            let dry_run = begin_restart(observed, "demo-1");
            vec![dry_run, store(observed, |ledger| ledger.members[2].template = add_newer_template(ledger))]
        }),
    ]
}

fn add_newer_template(ledger: &mut Ledger) -> TemplateHash {
    let template = Template { version: Version { minor: 6, patch: 99 }, ..ledger.goal_template().unwrap().clone() };
    ledger.templates.insert(template.hash(), template.clone());
    template.hash()
}

pub fn dry_run_comes_first() -> Vec<Case> {
    let new_goal = |ledger: &mut Ledger| ledger.goal.template = add_newer_template(ledger);
    vec![
        step("a cluster is founded untried", Cause::Goal, |observed| {
            let founding = store(observed, |_| {});
            observed.cluster.ledger = None;
            vec![founding]
        }),
        write("a recovery begins untried", |observed| {
            observed.lose_quorum();
            observed.approve_recovery(RecoverySource::Survivor("demo-0".into()));
            store(observed, |ledger| ledger.incarnation = "next".into())
        }),
        step("a template becomes the goal untried", Cause::Goal, |observed| vec![store(observed, new_goal)]),
        step("the old template is tried for the new", Cause::Goal, |observed| {
            vec![observed.situation().try_pod("demo-0"), store(observed, new_goal)]
        }),
        acting("a Pod is deleted before its successor is tried", on(Action::Restart, 1), |observed| {
            vec![Write::Evict(observed.pod("demo-1").object.clone()), begin_restart(observed, "demo-1")]
        }),
        acting("a learner is recorded on another template than was tried", Action::AddLearner, |observed| {
            observed.ledger_mut().goal.replicas = 4;
            let add = |ledger: &mut Ledger| {
                ledger.enrol(3, Member::new("demo-3".into(), Role::Pending, 0));
                ledger.members[3].template = add_newer_template(ledger);
            };
            vec![observed.situation().try_pod("demo-3"), store(observed, add)]
        }),
        acting("a learner is recorded untried", Action::AddLearner, |observed| {
            observed.ledger_mut().goal.replicas = 4;
            vec![store(observed, |ledger| ledger.enrol(3, Member::new("demo-3".into(), Role::Pending, 0)))]
        }),
    ]
}
