use crate::model::*;
use crate::testing::{HOUR, RESTORABLE, agent_pod, archive, folder, settled};

fn restoring_from(source: RestoreSource) -> Observation {
    let mut observed = settled();
    observed.await_restore();
    observed.cluster.spec.restore = Some(source);
    observed
}

fn restored(observed: &Observation) -> Option<RestoreFrom> {
    observed.writes().into_iter().find_map(|write| match write {
        Write::StartAgent { task: AgentTask::Restore { from, .. }, .. } => Some(from),
        _ => None,
    })
}

#[test]
fn a_snapshot_is_restored_once_it_is_complete_and_with_its_checksum() {
    let mut observed = restoring_from(RestoreSource::Snapshot("nightly".into()));
    assert_eq!(restored(&observed), None);
    assert!(observed.report(Ok(())).stalled.message.contains("there is no EtcdSnapshot nightly"));

    observed.snapshot_to_restore = Some(settled().add_snapshot("nightly", 0, SnapshotPhase::Started).clone());
    assert_eq!(restored(&observed), None);

    observed.snapshot_to_restore = Some(settled().add_snapshot("nightly", 0, SnapshotPhase::Complete).clone());
    let Some(RestoreFrom::Backup(restoration)) = restored(&observed) else { panic!("{:?}", observed.steps()) };
    assert_eq!(
        restoration.backup,
        Backup::File { file: folder().join("nightly.db"), checksum: Some("sha256:00".into()) }
    );
}

#[test]
fn a_restore_that_was_slow_to_fail_says_so_before_it_is_tried_again() {
    let mut observed = restoring_from(RestoreSource::File(folder()));
    let pod = observed.add_restore_pod(600, Progress::Failed("the file is corrupt".into()));
    observed.restore_pod.as_mut().unwrap().exited = Some(observed.now);
    let is_deleted =
        |observed: &Observation| observed.writes().contains(&Write::DeleteAgent { pod: pod.clone(), force: false });
    assert!(!is_deleted(&observed));
    assert_eq!(observed.report(Ok(())).stalled.reason, "RestoreFailed");

    observed.now += 20;
    assert!(is_deleted(&observed));
}

#[test]
fn a_recovery_takes_its_own_source_and_never_the_bootstrap() {
    let mut observed = settled();
    observed.await_recovery();
    observed.cluster.spec.restore = Some(RestoreSource::File(folder().join("ancient.db")));
    assert_eq!(restored(&observed), None);

    let from = RecoverySource::Survivor("demo-0".into());
    observed.cluster.spec.recovery = Some(Recovery { approval: "older-1".into(), from: from.clone() });
    assert_eq!(restored(&observed), None);

    observed.cluster.spec.recovery = Some(Recovery { approval: "old-1".into(), from });
    let data = DataPath { claim: "data-demo-0".into(), folder: "demo-0.old".into() };
    assert_eq!(restored(&observed), Some(RestoreFrom::Survivor(data)));

    observed.ledger_mut().fenced.as_mut().unwrap().approval = Some("old-2".into());
    assert_eq!(restored(&observed), None);
    assert!(observed.report(Ok(())).stalled.message.contains("with the approval old-2"));
}

#[test]
fn a_restore_counts_only_for_the_cluster_and_incarnation_that_it_was_made_for() {
    let result = |progress: Progress, change: fn(&mut Observation)| {
        let mut observed = restoring_from(RestoreSource::File(folder()));
        observed.add_restore_pod(0, progress);
        change(&mut observed);
        observed.situation().restore_result()
    };
    let done = || Progress::Done(String::new());
    let waiting = || Progress::Waiting(String::new());
    let failure = |why: &str| Some(Err(why.to_owned()));
    assert_eq!(result(done(), |observed| observed.cluster.generation += 1), Some(Ok(Vec::new())));
    assert_eq!(result(done(), |observed| observed.cluster.object.uid = "another".into()), None);
    assert_eq!(
        result(done(), |observed| observed.ledger_mut().incarnation = "later".into()),
        failure("an earlier attempt is in the way")
    );
    assert_eq!(result(waiting(), |_| {}), None);
    assert_eq!(result(waiting(), |observed| observed.cluster.generation += 1), failure("the spec has changed"));
}

fn stored(observed: &Observation) -> Option<Box<Ledger>> {
    observed.writes().into_iter().find_map(|write| match write {
        Write::StoreLedger { ledger, .. } => Some(ledger),
        _ => None,
    })
}

#[test]
fn an_optional_archive_founds_the_cluster_as_its_check_says() {
    let founding = |check: Option<Progress>, age| {
        let mut observed = settled();
        observed.unfound();
        observed.cluster.spec.restore = Some(archive(true));
        check.map(|progress| observed.add_check_pod(age, progress));
        stored(&observed).map(|ledger| (ledger.restoring, ledger.members.len()))
    };
    assert_eq!(founding(None, 0), None);
    assert_eq!(founding(Some(Progress::Failed("access is denied".into())), 0), None);
    assert_eq!(founding(Some(Progress::Done(RESTORABLE.into())), 0), Some((true, 1)));
    assert_eq!(founding(Some(Progress::Done("null".into())), 0), Some((false, 3)));
    assert_eq!(founding(Some(Progress::Done("null".into())), HOUR), None);
}

#[test]
fn a_restored_cluster_descends_from_the_one_whose_data_it_has() {
    let mut observed = restoring_from(archive(false));
    observed.add_restore_pod(0, Progress::Done(RESTORABLE.into()));
    assert_eq!(stored(&observed).unwrap().ancestors, ["first".into()]);
}

#[test]
fn a_rollback_is_rehearsed_and_saved_and_admitted_before_anything_stops() {
    use WriteKind::*;
    let kinds = |observed: &Observation| observed.writes().iter().map(Write::kind).collect::<Vec<_>>();
    let mut observed = settled();
    observed.approve_rollback(60);
    assert!(observed.report(Ok(())).stalled.message.contains("give it a spec.backup"));
    observed.schedule("@yearly", 1);
    observed.add_scheduled("old", 2 * HOUR, SnapshotPhase::Complete).prune_pod =
        Some(agent_pod("prune", 0, Progress::Running));
    observed.add_scheduled("new", HOUR, SnapshotPhase::Complete);
    assert_eq!(kinds(&observed), []);
    observed.snapshots[0].prune_pod = None;
    assert_eq!(kinds(&observed), [StartRehearsal]);
    observed.add_check_pod(10, Progress::Done(RESTORABLE.into()));
    assert_eq!(kinds(&observed), [CreateSnapshot]);
    observed.add_safety_snapshot(5, SnapshotPhase::Failed).message = Some("the disk is full".into());
    assert_eq!(kinds(&observed), []);
    assert!(observed.report(Ok(())).stalled.message.contains("the disk is full"));
    observed.add_safety_snapshot(0, SnapshotPhase::Complete);
    assert_eq!(kinds(&observed), [TryPod, TryAgent, StoreLedger]);
}

#[test]
fn an_approval_to_roll_back_lapses_and_is_for_one_incarnation() {
    let mut observed = settled();
    observed.approve_rollback(2 * HOUR);
    assert!(observed.steps().is_empty());
    assert!(observed.report(Ok(())).warnings.iter().any(|warning| warning.message.contains("within two hours")));

    observed.approve_rollback(0);
    observed.ledger_mut().incarnation = "later".into();
    assert!(!observed.situation().is_rollback_approved());
}

#[test]
fn a_check_whose_node_is_lost_makes_way_for_another() {
    let mut observed = settled();
    observed.lose_quorum();
    observed.approve_recovery(RecoverySource::Backup(archive(false)));
    let check = observed.add_check_pod(10, Progress::Running);
    let node = Some(Node { name: "gone".into(), lost: true, ..Node::default() });
    let pod = Pod { object: check.clone(), node, ..observed.pod("demo-0").clone() };
    observed.pods.insert(check.name.clone(), pod);
    assert!(observed.writes().contains(&Write::DeleteAgent { pod: check, force: true }));
}
