use super::NOTHING;
use crate::model::SnapshotPhase::{Complete, Failed, Pending, Started};
use crate::model::*;
use crate::plan::slot;
use crate::testing::{DAY, HOUR, NOW, agent_pod, settled};

/// Two hours past its latest slot.
fn daily(retention: usize) -> Observation {
    let mut observed = settled();
    observed.now = slot("@daily", NOW).unwrap() + DAY + 2 * HOUR;
    observed.schedule("@daily", retention);
    observed
}

fn prunings(observed: &Observation) -> Vec<(String, Option<LogCut>)> {
    let pruning = |write| match write {
        Write::StartAgent { task: AgentTask::Prune { path, log, .. }, .. } => Some((path, log)),
        _ => None,
    };
    observed.writes().into_iter().filter_map(pruning).collect()
}

fn pruned(observed: &Observation) -> Vec<String> {
    prunings(observed).into_iter().map(|(path, _)| path).collect()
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
    observed.add_scheduled("new", HOUR, Complete);
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn no_snapshot_is_scheduled_while_one_is_being_taken() {
    let mut observed = daily(7);
    observed.add_scheduled("slow", DAY, Started).add_attempt("demo-1", Progress::Running);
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
    assert_eq!(pruned(&observed), ["first.db"]);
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
fn a_failed_slot_is_tried_again_after_a_pause_that_grows_and_its_cause_is_shown() {
    let is_tried = |ages: &[u64]| {
        let mut observed = daily(7);
        for age in ages {
            observed.add_scheduled(&format!("failed-{age}"), *age, Failed).message = Some("it stalled".into());
        }
        assert!(observed.report(Ok(())).backups.unwrap().backed_up.message.contains("it stalled"));
        !observed.steps().is_empty()
    };
    assert_eq!([is_tried(&[59]), is_tried(&[60])], [false, true]);
    assert_eq!([is_tried(&[299, 900]), is_tried(&[300, 900])], [false, true]);
}

#[test]
fn an_earlier_clusters_backups_stay_and_status_says_that_they_exist() {
    let mut observed = daily(1);
    observed.add_scheduled("real", HOUR, Complete).artifact_mut().incarnation = Some("earlier".into());
    assert_eq!(observed.steps(), ["create an EtcdSnapshot"]);
    assert_eq!(backed_up(&observed), "NoSnapshotYet");

    observed.add_scheduled("empty", 0, Complete);
    assert_eq!(observed.steps(), NOTHING);
    let warns = |observed: &Observation| {
        observed.report(Ok(())).warnings.iter().any(|warning| warning.reason == WarningReason::EarlierBackups)
    };
    assert!(warns(&observed));

    observed.snapshots.remove(0);
    assert!(!warns(&observed));
    observed.snapshots[0].artifact_mut().others = vec!["earlier".into()];
    assert!(warns(&observed));
    observed.ledger_mut().ancestors = vec!["earlier".into()];
    assert!(!warns(&observed));
}

#[test]
fn retention_by_age_keeps_the_snapshot_before_the_window_and_the_log_after_it() {
    let mut observed = daily(1);
    let schedule = observed.schedule("@daily", 1);
    schedule.retain_for = 2 * DAY;
    schedule.continuous = Some(2);
    observed.add_scheduled("first", 4 * DAY, Complete);
    observed.add_scheduled("third", DAY, Complete);
    observed.add_scheduled("today", HOUR, Complete);
    assert_eq!(prunings(&observed), []);

    let through = observed.add_scheduled("second", 3 * DAY, Complete).revision();
    assert_eq!(prunings(&observed), [("first.db".into(), Some(LogCut { incarnation: "this".into(), through }))]);
}

#[test]
fn extra_snapshots_push_no_slot_out_and_go_with_their_time() {
    let mut observed = daily(2);
    observed.add_scheduled("yesterday", DAY, Complete);
    observed.add_scheduled("today", HOUR, Complete);
    for (name, age) in [("gap", 60), ("users", 120), ("long-ago", 2 * DAY)] {
        assert_eq!(pruned(&observed), NOTHING);
        observed.add_scheduled(name, age, Complete).object.set_label(keys::SCHEDULED, "mend");
    }
    assert_eq!(pruned(&observed), ["long-ago.db"]);
}

#[test]
fn snapshots_of_volumes_that_were_put_back_are_the_newest_whatever_their_revision() {
    let mut observed = daily(1);
    observed.schedule("@daily", 1).continuous = Some(2);
    observed.add_scheduled("before", DAY, Complete);
    observed.add_scheduled("after", HOUR, Complete).artifact_mut().revision = 5;
    assert_eq!(prunings(&observed), [("before.db".into(), Some(LogCut { incarnation: "this".into(), through: 5 }))]);
}
