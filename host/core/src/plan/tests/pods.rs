//! Sidecars, the defaults that follow a namespace, and the settings of claims.

use super::NOTHING;
use crate::model::*;
use crate::situation::Stop;
use crate::testing::{LIFETIME, NOW, chain, settled};
use serde_json::json;

const PROXY_IS_DOWN: &str = "its container proxy exited with code 1";
const RANGE: AssignedUser = AssignedUser { user: 1_000_650_000, fs_group: 1_000_650_000 };

/// The spec has become the goal, and only demo-1 runs it yet.
fn one_has_rolled() -> Observation {
    with_one_rolled(settled())
}

fn with_one_rolled(mut observed: Observation) -> Observation {
    let before = observed.clone();
    observed.wanted().template.pod = json!({"podTemplate": {}});
    observed.roll_out();
    observed.ledger_mut().templates.extend(before.ledger().templates.clone());
    for name in ["demo-0", "demo-2"] {
        *observed.recorded(name) = before.ledger().member(name).unwrap().clone();
        *observed.pod(name) = before.pods[name].clone();
    }
    observed
}

fn restartable(observed: &Observation) -> Vec<bool> {
    observed.plan().view.members.iter().map(|member| member.restartable).collect()
}

#[test]
fn a_failing_sidecar_is_named_and_its_member_stays_healthy() {
    let mut observed = settled();
    observed.pod("demo-1").unready_for = Some(PROXY_IS_DOWN.into());
    assert_eq!(observed.steps(), NOTHING);
    assert!(observed.plan().view.members.iter().all(|member| member.is_healthy() && member.replace.is_none()));
    let ready = observed.report(Ok(())).ready;
    assert_eq!((ready.holds, ready.reason), (false, "PodNotReady"));
    assert!(ready.message.starts_with("demo-1 is healthy") && ready.message.ends_with(PROXY_IS_DOWN));
}

#[test]
fn a_rollout_stops_at_the_first_pod_that_a_sidecar_keeps_from_serving() {
    let mut observed = one_has_rolled();
    assert_eq!(restartable(&observed), [true, true, true]);
    observed.pod("demo-1").unready_for = Some(PROXY_IS_DOWN.into());
    assert_eq!(restartable(&observed), [false, true, false]);
    assert_eq!(observed.report(Ok(())).ready.reason, "PodNotReady");
}

#[test]
fn a_rollout_that_would_cure_a_sidecar_goes_on() {
    let mut observed = one_has_rolled();
    observed.pod("demo-2").unready_for = Some(PROXY_IS_DOWN.into());
    assert_eq!(restartable(&observed), [true, true, true]);
}

#[test]
fn a_pod_that_the_budget_does_not_count_is_restarted_without_asking_it() {
    let mut observed = settled();
    observed.pods.values_mut().for_each(|pod| pod.unready_for = Some(PROXY_IS_DOWN.into()));
    let situation = observed.situation();
    assert_eq!(situation.way_to_stop(&situation.view(), "demo-1"), Stop::Delete);
}

#[test]
fn members_in_memory_are_not_replaced_by_ones_that_cannot_serve() {
    let mut observed = one_has_rolled();
    observed.ledger_mut().goal.storage.memory = true;
    observed.wanted().storage.memory = true;
    let to_replace = |observed: &Observation| {
        observed.situation().view().members.iter().filter(|member| member.replace.is_some()).count()
    };
    assert_eq!(to_replace(&observed), 2);
    observed.pod("demo-1").unready_for = Some(PROXY_IS_DOWN.into());
    assert_eq!(to_replace(&observed), 0);
}

#[test]
fn a_pod_that_never_starts_after_an_edit_is_no_reason_to_recover() {
    let mut observed = one_has_rolled();
    observed.recorded("demo-1").trusted = observed.recorded("demo-0").trusted.clone();
    observed.lose_quorum();
    observed.cluster.history.unavailable_since = Some(NOW - 600);
    let pod = observed.pod("demo-1");
    pod.phase = Phase::Starting;
    pod.object.created = NOW - 600;
    pod.detail = Some("CreateContainerConfigError: secret \"proxy\" not found".into());
    let waits = observed.plan().waits;
    assert!(!waits.iter().any(|wait| matches!(wait, Wait::QuorumLost { .. })), "{waits:?}");
    assert!(
        waits.iter().any(|wait| wait.to_string().ends_with("not found. If the last edit is the cause, take it back"))
    );
}

#[test]
fn the_sidecar_of_an_agent_that_has_ended_is_stopped_unless_the_pod_is_deleted_anyway() {
    let mut observed = settled();
    observed.schedule("@daily", 1);
    observed.cluster.spec.backup.as_mut().unwrap().verify = Some("@daily".into());
    let pod = observed.add_verify_pod(0, Progress::Failed("no backup".into()));
    let stop = Write::StopAgent(pod.clone());
    assert!(!observed.writes().contains(&stop));

    observed.verify_pod.as_mut().unwrap().lingers = true;
    assert!(observed.writes().contains(&stop));

    observed.cluster.spec.backup = None;
    assert_eq!(observed.writes(), [Write::DeleteAgent { pod, force: false }]);
}

fn next_defaults(observed: &Observation) -> PodDefaults {
    observed.situation().next_goal().unwrap().1.defaults
}

#[test]
fn a_new_cluster_takes_its_namespaces_user_and_keeps_it_through_edits() {
    let mut observed = settled();
    observed.surroundings.assigned_user = Some(RANGE);
    let mut unfounded = observed.clone();
    unfounded.cluster.ledger = None;
    let founding = next_defaults(&unfounded);
    assert_eq!(founding.assigned_user, Some(RANGE));

    observed.ledger_mut().templates.values_mut().for_each(|template| template.defaults = founding);
    assert_eq!(observed.steps(), NOTHING);
    observed.wanted().template.version.patch += 1;
    assert_eq!(next_defaults(&observed).assigned_user, Some(RANGE));
}

#[test]
fn a_cluster_that_runs_as_the_usual_user_goes_on_doing_so() {
    let mut observed = settled();
    observed.surroundings.assigned_user = Some(RANGE);
    assert_eq!(observed.steps(), NOTHING);
    assert_eq!(observed.plan().ledger.goal_template().unwrap().defaults.assigned_user, None);
    observed.wanted().template.version.patch += 1;
    assert_eq!(next_defaults(&observed).assigned_user, None);
}

#[test]
fn a_namespace_that_is_restored_with_another_range_restarts_nothing() {
    let mut observed = settled();
    observed.ledger_mut().templates.values_mut().for_each(|template| template.defaults.assigned_user = Some(RANGE));
    let other = AssignedUser { user: 1_000_990_000, fs_group: 1_000_990_000 };
    observed.surroundings.assigned_user = Some(other);
    let plan = observed.plan();
    assert_eq!(plan.ledger.goal_template().unwrap().defaults.assigned_user, Some(other));
    assert!(plan.view.members.iter().all(|member| !member.outdated));
}

#[test]
fn a_pod_with_no_user_promises_not_to_be_root_only_while_its_namespace_demands_it() {
    let mut observed = settled();
    observed.wanted().template.pod = json!({"user": {}});
    observed.roll_out();
    let promises = |observed: &Observation| observed.plan().ledger.goal_template().unwrap().defaults.non_root;
    assert!(!promises(&observed));
    let labels = &mut observed.surroundings.facts.namespace_labels;
    labels.insert("pod-security.kubernetes.io/enforce".into(), "restricted".into());
    assert!(promises(&observed));
}

#[test]
fn go_is_told_of_limits_from_the_next_rollout_on() {
    let mut observed = settled();
    observed.wanted().template.pod = json!({"resources": {"limits": {"cpu": "1"}}});
    observed.roll_out();
    observed.ledger_mut().templates.values_mut().for_each(|template| template.defaults.go_limits = false);
    assert_eq!(observed.steps(), NOTHING);
    assert!(!next_defaults(&observed).go_limits);
    observed.wanted().template.version.patch += 1;
    assert!(next_defaults(&observed).go_limits);
}

fn set_storage(observed: &mut Observation, change: impl Fn(&mut Storage)) {
    change(&mut observed.wanted().storage);
    change(&mut observed.ledger_mut().goal.storage);
}

/// Gives the names of the objects, which must be all that the plan writes to.
fn relabel(observed: &mut Observation) -> Vec<String> {
    let mut names = Vec::new();
    for write in observed.writes() {
        let Write::Relabel { object, patch } = write else { panic!("{write:?}") };
        patch.apply(observed.volumes.get_mut(&object.name).unwrap().object.metadata_mut());
        names.push(object.name);
    }
    names
}

#[test]
fn labels_and_annotations_come_and_go_on_existing_claims_alone() {
    let mut observed = settled();
    let before = observed.volume("demo-1").object.clone();
    set_storage(&mut observed, |storage| {
        storage.labels.insert("tier".into(), "gold".into());
        storage.annotations.insert("backup".into(), "never".into());
    });
    assert_eq!(relabel(&mut observed), ["data-demo-0", "data-demo-1", "data-demo-2"]);
    let claim = &observed.volume("demo-1").object;
    assert_eq!((claim.label("tier"), claim.annotation("backup")), (Some("gold"), Some("never")));
    assert_eq!(observed.steps(), NOTHING);

    set_storage(&mut observed, |storage| *storage = Storage { bytes: storage.bytes, ..Storage::default() });
    relabel(&mut observed);
    assert_eq!(observed.volume("demo-1").object, before);
}

#[test]
fn access_modes_reach_new_claims_and_leave_existing_ones() {
    let mut observed = settled();
    set_storage(&mut observed, |storage| storage.access_modes = vec![AccessMode::ReadWriteOncePod]);
    assert_eq!(observed.steps(), NOTHING);
    assert!(observed.report(Ok(())).ready.holds);

    set_storage(&mut observed, |storage| _ = storage.labels.insert("tier".into(), "gold".into()));
    observed.add_member(Role::Pending);
    observed.volumes.remove("data-demo-3");
    let created = observed.writes().into_iter().find(|write| write.kind() == WriteKind::CreateVolume);
    let Some(Write::CreateVolume { metadata, storage, .. }) = created else { panic!("no claim is made") };
    assert_eq!((&*metadata.labels["tier"], storage.access_modes), ("gold", vec![AccessMode::ReadWriteOncePod]));
}

#[test]
fn a_ledger_cannot_put_the_operators_keys_on_claims() {
    let mut observed = settled();
    observed.ledger_mut().goal.storage.annotations.insert(keys::BORROWED.into(), "true".into());
    assert!(observed.ledger().check(&observed.cluster.names).unwrap_err().contains(keys::BORROWED));
}

#[test]
fn no_sidecar_holds_the_rollout_that_keeps_a_certificate_from_expiring() {
    let mut observed = settled();
    observed.run_peers_with(chain(&["old"], "old"));
    let mut observed = with_one_rolled(observed);
    observed.pod("demo-1").unready_for = Some(PROXY_IS_DOWN.into());
    observed.installed().chains.insert(Side::Peer, chain(&["old", "new"], "old"));
    assert_eq!(restartable(&observed), [false, true, false]);
    observed.now += LIFETIME - 1;
    assert_eq!(restartable(&observed), [true, true, true]);
}
