use super::NOTHING;
use crate::model::SnapshotPhase::{Complete, Failed, Pending, Started};
use crate::model::*;
use crate::plan::slot;
use crate::testing::{DAY, HOUR, NOW, agent_pod, artifact, settled};

/// Two hours past its latest slot.
fn daily(retention: usize) -> Observation {
    let mut observed = settled();
    observed.now = slot("@daily", NOW).unwrap() + DAY + 2 * HOUR;
    observed.schedule("@daily", retention);
    observed
}

fn pruned(observed: &Observation) -> Vec<String> {
    let file = |write| if let Write::StartPrune { file, .. } = write { Some(file.path) } else { None };
    observed.writes().into_iter().filter_map(file).collect()
}

fn backed_up(observed: &Observation) -> &'static str {
    observed.report(Ok(())).backups.unwrap().backed_up.reason
}

#[test]
fn slots_are_in_utc() {
    let quarter_past_seven = 20_000 * DAY + 7 * HOUR + 900;
    assert_eq!(slot("0 */6 * * *", quarter_past_seven), Ok(20_000 * DAY + 6 * HOUR));
    assert_eq!(slot("15 7 * * *", quarter_past_seven), Ok(quarter_past_seven));
    assert!(slot("nightly", quarter_past_seven).unwrap_err().contains("is not a cron schedule"));
}

#[test]
fn a_slot_gets_one_snapshot_however_many_were_missed() {
    let mut observed = daily(7);
    observed.add_scheduled("old", 9 * DAY, Complete);
    assert_eq!(observed.steps(), ["create an EtcdSnapshot"]);
    observed.add_scheduled("new", HOUR, Failed);
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn no_snapshot_is_scheduled_while_one_is_being_taken() {
    let mut observed = daily(7);
    observed.add_scheduled("slow", DAY, Started).save_pod = Some(agent_pod("save", NOW, Progress::Running));
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn retention_counts_only_complete_scheduled_snapshots_and_prunes_the_oldest() {
    let mut observed = daily(2);
    observed.add_snapshot("manual", 9 * DAY, Complete);
    observed.add_scheduled("first", 3 * DAY, Complete);
    observed.add_scheduled("second", 2 * DAY, Complete);
    observed.add_scheduled("failed", HOUR, Failed);
    assert_eq!(pruned(&observed), NOTHING);
    observed.add_scheduled("third", DAY, Complete);
    assert_eq!(pruned(&observed), ["demo/first.db"]);
}

#[test]
fn snapshots_that_cannot_be_listed_are_left_alone_and_hold_up_no_repair() {
    let mut observed = daily(1);
    observed.add_scheduled("first", 2 * DAY, Complete);
    observed.add_scheduled("second", HOUR, Complete);
    observed.add_snapshot("manual", HOUR, Pending);
    observed.snapshots_problem = Some("forbidden".into());
    assert_eq!(observed.steps(), NOTHING);
    assert_eq!(backed_up(&observed), "ScheduleFailed");

    observed.pods.remove("demo-2");
    observed.probes.remove("demo-2");
    assert!(observed.writes().iter().any(|write| write.kind() == WriteKind::CreatePod));
}

#[test]
fn a_snapshot_is_deleted_only_after_its_file() {
    let steps = |progress| {
        let mut observed = daily(1);
        let pod = agent_pod("prune", observed.now, progress);
        observed.add_scheduled("old", DAY, Complete).prune_pod = Some(pod);
        observed.add_scheduled("new", HOUR, Complete);
        (observed.steps(), backed_up(&observed))
    };
    assert_eq!(steps(Progress::Running), (vec![], "OnSchedule"));
    assert_eq!(steps(Progress::Failed("denied".into())), (vec![], "ScheduleFailed"));
    assert_eq!(steps(Progress::Done(String::new())), (vec!["delete EtcdSnapshot old".into()], "OnSchedule"));
}

#[test]
fn three_failures_are_kept() {
    let mut observed = daily(1);
    for age in 1..=4 {
        observed.add_scheduled(&format!("failed-{age}"), age, Failed);
    }
    assert_eq!(observed.steps(), ["delete EtcdSnapshot failed-4"]);
}

#[test]
fn status_says_how_the_schedule_stands() {
    let mut observed = daily(7);
    assert_eq!(backed_up(&observed), "NoSnapshotYet");
    observed.add_scheduled("yesterday", DAY, Complete);
    assert_eq!(backed_up(&observed), "Overdue");
    observed.add_scheduled("today", HOUR, Complete);
    assert_eq!(backed_up(&observed), "OnSchedule");
    observed.schedule("nightly", 7);
    assert_eq!(backed_up(&observed), "InvalidSchedule");
}

#[test]
fn an_overdue_schedule_names_the_latest_fault_since_its_last_snapshot() {
    let cause = |attempts: &[(SnapshotPhase, &str)]| {
        let mut observed = daily(7);
        observed.add_scheduled("long-ago", 9 * DAY, Failed).message = Some("since mended".into());
        observed.add_scheduled("good", 8 * DAY, Complete);
        for (place, (phase, message)) in (0..).zip(attempts) {
            observed.add_scheduled(&format!("attempt-{place}"), (7 - place) * DAY, *phase).message =
                Some(message.to_string());
        }
        let message = observed.report(Ok(())).backups.unwrap().backed_up.message;
        message.strip_prefix("a scheduled snapshot is overdue: ").unwrap().to_owned()
    };
    assert_eq!(cause(&[]), "none has been begun");
    assert_eq!(cause(&[(Started, "saving")]), "saving");
    assert_eq!(cause(&[(Failed, "no bucket"), (Failed, "denied"), (Started, "saving")]), "denied");
    assert_eq!(cause(&[(Failed, "denied"), (Pending, "no member is healthy")]), "no member is healthy");
}

#[test]
fn a_snapshot_is_taken_from_a_follower_even_in_a_pause() {
    let mut observed = settled();
    observed.cluster.spec.paused = true;
    observed.add_snapshot("manual", 0, Pending);
    let [Write::StartSave { member, .. }] = &observed.writes()[..] else { panic!("{:?}", observed.steps()) };
    assert_eq!(*member, observed.endpoints["demo-1"]);
    assert_eq!(observed.report(Ok(())).snapshots[0].phase, Started);
    assert_eq!(observed.report(Err(WriteError::Rejected("quota".into()))).snapshots[0].phase, Pending);
}

#[test]
fn a_finished_agent_keeps_its_name_taken_while_a_second_might_be_created() {
    let steps = |age: u64| {
        let mut observed = settled();
        let pod = agent_pod("save", NOW - age, Progress::Done(String::new()));
        observed.add_snapshot("manual", age, Complete).save_pod = Some(pod);
        observed.steps()
    };
    assert_eq!(steps(20), NOTHING);
    assert_eq!(steps(21), ["delete Pod save"]);
}

#[test]
fn a_snapshot_ends_as_its_agent_does() {
    let status = |progress: Option<Progress>| {
        let mut observed = settled();
        observed.add_snapshot("manual", HOUR, Started).save_pod =
            progress.map(|progress| agent_pod("save", NOW - HOUR, progress));
        assert_eq!(observed.steps(), NOTHING);
        let status = observed.report(Ok(())).snapshots.remove(0);
        (status.phase, status.reason, status.artifact)
    };
    let report = r#"{"uri": "pvc://shelf/demo/manual.db", "sizeBytes": 4096, "checksum": "sha256:00", "revision": 7}"#;
    assert_eq!(status(Some(Progress::Done(report.into()))), (Complete, "SnapshotStored", Some(artifact("manual"))));
    assert_eq!(status(Some(Progress::Done("noise".into()))), (Failed, "AgentFailed", None));
    assert_eq!(status(Some(Progress::Waiting("no node".into()))), (Failed, "AgentFailed", None));
    assert_eq!(status(Some(Progress::Running)), (Started, "AgentRunning", None));
    assert_eq!(status(None), (Failed, "AgentLost", None));
}
