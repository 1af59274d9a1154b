use super::NOTHING;
use crate::model::SnapshotPhase::{Complete, Failed, Pending, Started};
use crate::model::*;
use crate::testing::{HOUR, NOW, artifact, folder, settled};

/// The Pod, the member and the destination of each save that is begun.
fn saves(observed: &Observation) -> Vec<(String, String, Location)> {
    let save = |write| match write {
        Write::StartAgent { agent, task: AgentTask::Save { member, destination, .. } } => {
            Some((agent.name, member, destination))
        }
        _ => None,
    };
    observed.writes().into_iter().filter_map(save).collect()
}

#[test]
fn a_snapshot_is_taken_from_a_follower_even_in_a_pause() {
    let mut observed = settled();
    observed.cluster.spec.paused = true;
    observed.add_snapshot("manual", 0, Pending);
    assert_eq!(saves(&observed)[0].1, "demo-1");
    assert_eq!(observed.report(Ok(())).snapshots[0].phase, Started);
    assert_eq!(observed.report(Err(WriteError::Rejected("quota".into()))).snapshots[0].phase, Pending);
}

#[test]
fn a_snapshot_with_no_destination_takes_the_clusters() {
    let mut observed = settled();
    observed.cluster.spec.paused = true;
    observed.add_snapshot("manual", 0, Pending).destination = None;
    assert!(observed.report(Ok(())).snapshots[0].message.contains("no spec.backup"));
    observed.schedule("@daily", 1);
    assert_eq!(saves(&observed)[0].2, folder());
}

#[test]
fn eighty_snapshots_are_taken_one_at_a_time_and_the_schedules_first() {
    let mut observed = settled();
    for number in 0..80 {
        observed.add_snapshot(&format!("manual-{number}"), HOUR, Pending);
    }
    let scheduled = observed.add_scheduled("nightly", 0, Pending).save_pod_name(1);
    assert_eq!(saves(&observed), [(scheduled, "demo-1".into(), folder())]);

    observed.snapshots[80].add_attempt("demo-1", Progress::Running);
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn a_save_that_its_member_fails_is_tried_on_the_others() {
    let mut observed = settled();
    observed.add_snapshot("manual", 0, Pending);
    let mut tried = Vec::new();
    while let Some((_, member, _)) = saves(&observed).pop() {
        observed.snapshots[0].add_attempt(&member, Progress::Failed(format!("{MEMBER_FAILED}it stalled")));
        observed.snapshots[0].phase = Started;
        assert!(observed.report(Ok(())).snapshots[0].message.contains("it stalled"));
        tried.push(member);
    }
    assert_eq!(tried, ["demo-1", "demo-2", "demo-0"]);
    assert_eq!(observed.report(Ok(())).snapshots[0].phase, Failed);
}

#[test]
fn a_finished_agent_keeps_its_name_taken_while_a_second_might_be_created() {
    let deletions = |age: u64| {
        let mut observed = settled();
        observed.add_snapshot("manual", age, Complete).add_attempt("demo-1", Progress::Done(String::new()));
        observed.steps().len()
    };
    assert_eq!((deletions(20), deletions(21)), (0, 1));
}

#[test]
fn a_snapshot_ends_as_its_agent_does() {
    let status = |progress: Option<Progress>| {
        let mut observed = settled();
        let snapshot = observed.add_snapshot("manual", HOUR, Started);
        progress.map(|progress| snapshot.add_attempt("demo-1", progress));
        assert_eq!(observed.steps(), NOTHING);
        let status = observed.report(Ok(())).snapshots.remove(0);
        (status.phase, status.reason)
    };
    assert_eq!(status(Some(Progress::Done("noise".into()))), (Failed, "AgentFailed"));
    assert_eq!(status(Some(Progress::Failed("access is denied".into()))), (Failed, "AgentFailed"));
    assert_eq!(status(Some(Progress::Waiting("no node".into()))), (Failed, "AgentFailed"));
    assert_eq!(status(Some(Progress::Running)), (Started, "AgentRunning"));
    assert_eq!(status(None), (Failed, "AgentLost"));
}

#[test]
fn a_file_is_recorded_before_its_snapshot_is_complete() {
    let mut observed = settled();
    let report = serde_json::json!(artifact("manual", NOW)).to_string();
    observed.add_snapshot("manual", 0, Started).add_attempt("demo-1", Progress::Done(report));
    let snapshot = observed.snapshots[0].object.clone();
    let record = Write::RecordSnapshot { snapshot, artifact: artifact("manual", NOW), destination: folder() };
    assert_eq!(observed.writes(), [record]);
    assert_eq!(observed.report(Ok(())).snapshots[0].phase, Started);
}

#[test]
fn a_snapshot_that_is_made_again_without_its_status_has_the_same_file() {
    let mut observed = settled();
    observed.add_snapshot("manual", HOUR, Complete).phase = Pending;
    assert_eq!(observed.steps(), NOTHING);
    let status = observed.report(Ok(())).snapshots.remove(0);
    assert_eq!((status.phase, status.artifact), (Complete, Some(artifact("manual", NOW - HOUR))));
}

#[test]
fn a_snapshot_of_the_first_release_is_recorded_as_the_incarnations_that_ran_then() {
    let owner = |change: fn(&mut Observation)| {
        let mut observed = settled();
        observed.ledger_mut().born = Some(NOW);
        let snapshot = observed.add_snapshot("old", HOUR, Complete);
        snapshot.is_recorded = false;
        snapshot.artifact_mut().incarnation = None;
        change(&mut observed);
        observed.writes().into_iter().find_map(|write| match write {
            Write::RecordSnapshot { artifact, .. } => Some(artifact.incarnation),
            _ => None,
        })
    };
    assert_eq!(owner(|_| {}), Some(Some("this".into())));
    assert_eq!(owner(|observed| observed.ledger_mut().born = Some(NOW - 2 * HOUR)), Some(None));
    assert_eq!(
        owner(|observed| observed.ledger_mut().members.iter_mut().for_each(|new| new.created = NOW)),
        Some(None)
    );
}
