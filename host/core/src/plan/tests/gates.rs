use crate::model::facts::Latency;
use crate::model::*;
use crate::plan::{Discovery, Plan, Planner};
use crate::policy::{Gate, Policy};
use crate::report::Report;
use crate::testing::{Fixed, HOUR, NOW, chain, settled};
use serde_json::json;
use std::sync::Arc;

/// With a gate that always holds, and for one hook a policy that always chooses this.
fn plan(observed: &Observation, choice: Option<(Hook, Action)>, holds_repairs: bool) -> Plan {
    let policy = |action| Arc::new(Fixed(Arc::default(), action)) as Arc<dyn Policy>;
    let policies = choice.map(|(hook, action)| (hook, vec![policy(action)])).into_iter().collect();
    let gates = vec![Gate { holds_repairs, ..Gate::new(policy(Action::Hold)) }];
    Planner { policies, gates, ..Planner::default() }.plan(observed, Discovery::default())
}

fn question(observed: &Observation, choice: Option<(Hook, Action)>) -> ProposedChange {
    plan(observed, choice, true).questions.remove(0).change.unwrap()
}

fn disown_demo_1() -> Option<(Hook, Action)> {
    Some((Hook::Disowning, Action::Disown("demo-1".into())))
}

#[test]
fn a_cluster_at_rest_asks_no_gate() {
    for hook in [Hook::Disowning, Hook::Membership, Hook::Rollout, Hook::Maintenance] {
        let plan = plan(&settled(), Some((hook, Action::Wait)), true);
        let asked: Vec<_> = plan.consultations.iter().map(|asked| asked.hook).collect();
        assert_eq!(asked, [hook]);
    }
}

#[test]
fn an_edit_names_its_fields_and_tells_no_value_that_could_be_confidential() {
    let mut observed = settled();
    let wanted = observed.wanted();
    wanted.replicas = 5;
    wanted.template.version.patch = 18;
    wanted.template.pod = json!({"flags": {"token": "hunter2"}, "user": {}, "image": "etcd:mine"});
    wanted.annotations.insert("note".into(), "hunter2".into());
    let expected = json!([
        {"name": "additionalMetadata"},
        {"name": "flags"},
        {"name": "image", "after": "etcd:mine"},
        {"name": "replicas", "before": "3", "after": "5"},
        {"name": "securityContext"},
        {"name": "version", "before": "3.6.17", "after": "3.6.18"},
    ]);
    assert_eq!(json!(question(&observed, None).fields), expected);
    assert!(plan(&observed, None, false).approved().is_empty());
}

#[test]
fn an_edit_of_the_pod_template_or_of_claims_is_held_under_its_own_name() {
    let mut observed = settled();
    let wanted = observed.wanted();
    wanted.template.pod = json!({"podTemplate": {"metadata": {"annotations": {"token": "hunter2"}}}});
    wanted.storage.access_modes = vec![AccessMode::ReadWriteOncePod];
    wanted.storage.labels.insert("tier".into(), "gold".into());
    wanted.storage.annotations.insert("note".into(), "hunter2".into());
    let names = ["podTemplate", "storage.accessModes", "storage.annotations", "storage.labels"];
    assert_eq!(json!(question(&observed, None).fields), json!(names.map(|name| json!({"name": name}))));
    assert!(plan(&observed, None, false).approved().is_empty());
}

#[test]
fn an_edit_keeps_its_id_and_age_until_the_spec_changes_again() {
    let mut observed = settled();
    observed.wanted().replicas = 5;
    let first = plan(&observed, None, false).edit.unwrap();
    observed.cluster.history.edit = Some((first.id.clone(), first.since));
    observed.now += HOUR;
    assert_eq!(plan(&observed, None, false).edit.as_ref(), Some(&first));

    observed.cluster.generation += 1;
    let second = plan(&observed, None, false).edit.unwrap();
    assert_ne!(second.id, first.id);
    assert_eq!(second.since, NOW + HOUR);
}

#[test]
fn a_disowning_has_the_cause_that_its_member_gives_it() {
    let cause = |change: fn(&mut Observation)| {
        let mut observed = settled();
        change(&mut observed);
        question(&observed, disown_demo_1()).cause
    };
    assert_eq!(cause(|_| {}), ChangeCause::Policy);
    assert_eq!(cause(|observed| observed.crash("demo-1")), ChangeCause::Repair);
    assert_eq!(cause(|observed| observed.add_member(Role::Voter)), ChangeCause::Spec);
    let mark = |observed: &mut Observation| {
        observed.member("demo-1").metadata_mut().annotations.insert(keys::REPLACE.into(), "true".into());
    };
    assert_eq!(cause(mark), ChangeCause::Request);
    // Or deleting a Pod would be a way round every gate.
    assert_eq!(cause(|observed| observed.pod("demo-1").object.deleting = true), ChangeCause::Policy);
}

#[test]
fn a_repair_is_held_only_by_a_gate_that_opts_in() {
    let mut observed = settled();
    observed.crash("demo-1");
    let steps = |holds_repairs| plan(&observed, disown_demo_1(), holds_repairs).approved().len();
    assert_eq!((steps(false), steps(true)), (1, 0));
}

#[test]
fn facts_have_the_keys_that_the_manual_gives() {
    let mut observed = settled();
    observed.add_snapshot("old", 2 * HOUR, SnapshotPhase::Complete);
    observed.add_snapshot("new", HOUR, SnapshotPhase::Complete).artifact_mut().revision = 7;
    observed.add_snapshot("failed", 1, SnapshotPhase::Failed);
    observed.add_snapshot("another's", 1, SnapshotPhase::Complete).artifact_mut().incarnation = Some("other".into());
    let window = Window { from: Point { revision: 1, time: 100 }, to: Point { revision: 9, time: 200 } };
    observed.ship(Shipping { shipped: Some(9), lag_millis: 1500, window: Some(window), ..Shipping::default() });
    let taints = vec!["a=b:NoSchedule".into(), "c:NoExecute".into()];
    observed.pod("demo-1").node = Some(Node { cordoned: true, taints, ..Node::default() });
    let gathered = &mut observed.surroundings.facts;
    gathered.zones = vec!["a".into(), "b".into()];
    gathered.namespace_labels.insert("team".into(), "payments".into());
    gathered.platform.insert("incident".into(), "none".into());
    gathered.latency.insert("demo-2".into(), Latency { fsync: Some(4000), commit: None, peer: Some(800) });
    observed.wanted().replicas = 5;

    let plan = plan(&observed, None, false);
    let expected = json!({
        "allowance.repairs": "6",
        "backup.revision": "7",
        "backup.snapshot": "new",
        "backup.time": (NOW - HOUR).to_string(),
        "backup.window.from": "100",
        "backup.window.to": (NOW - 2).to_string(),
        "edit.field.replicas.after": "5",
        "edit.field.replicas.before": "3",
        "edit.fields": "replicas",
        "edit.id": plan.edit.unwrap().id,
        "edit.since": NOW.to_string(),
        "member.demo-1.node.cordoned": "true",
        "member.demo-1.node.ready": "true",
        "member.demo-1.node.taints": "a=b:NoSchedule,c:NoExecute",
        "member.demo-2.latency.fsync": "4000",
        "member.demo-2.latency.peer": "800",
        "namespace.label.team": "payments",
        "platform.incident": "none",
        "zones": "a,b",
    });
    assert_eq!(json!(plan.view.facts), expected);
}

#[test]
fn a_change_of_ca_is_not_covered_by_the_id_of_the_last_edit() {
    let mut observed = settled();
    observed.wanted().replicas = 5;
    let mut id_with = |trust: &[&str]| {
        observed.installed().chains.insert(Side::Peer, chain(trust, "old"));
        plan(&observed, None, false).edit.unwrap().id
    };
    assert_ne!(id_with(&["old"]), id_with(&["old", "new"]));
}

#[test]
fn a_newcomer_follows_the_others_once_nobody_runs_its_older_version() {
    let mut observed = settled();
    let older = observed.ledger().goal_template().unwrap().clone();
    observed.wanted().template.version.minor += 1;
    observed.roll_out();
    observed.add_member(Role::Pending);
    observed.ledger_mut().templates.insert(older.hash(), older.clone());
    observed.recorded("demo-3").template = older.hash();
    let template = |observed: &Observation| plan(observed, None, false).ledger.members[3].template.clone();
    assert_eq!(template(&observed), observed.ledger().goal.template);

    observed.pods.remove("demo-0");
    observed.recorded("demo-0").template = older.hash();
    assert_eq!(template(&observed), older.hash());
}

#[test]
fn routine_care_that_is_held_does_not_stop_the_deadline() {
    let mut observed = settled();
    observed.volume("demo-1").capacity = Some(1);
    observed.cluster.history.unready_since = Some(NOW - HOUR);
    let plan = plan(&observed, Some((Hook::Maintenance, Action::Defragment("demo-2".into()))), false);
    let report = Report::new(&observed, &plan, &[]);
    assert_eq!((report.held.reason, report.stalled.reason), ("Held", "NoProgress"));
}
