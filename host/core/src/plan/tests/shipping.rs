use crate::model::SnapshotPhase::Complete;
use crate::model::*;
use crate::testing::{HOUR, NOW, RESTORABLE, agent_pod, settled};

const NOTHING: [WriteKind; 0] = [];

fn kinds(observed: &Observation) -> Vec<WriteKind> {
    observed.writes().iter().map(Write::kind).collect()
}

/// With the shipper that the planner asks for, and this slot's snapshot.
fn shipping(report: Shipping) -> Observation {
    let mut observed = settled();
    observed.ship(Shipping { shipped: Some(1), ..report });
    observed.cluster.spec.backup.as_mut().unwrap().cron = "@yearly".into();
    observed.add_scheduled("first", HOUR, Complete);
    let Some(Write::StartAgent { agent, .. }) = observed.writes().pop() else { panic!("{:?}", observed.steps()) };
    let mut pod = agent_pod(&agent.name, NOW, Progress::Running);
    *pod.object.metadata_mut() = agent.metadata;
    observed.shipper_pod = Some(pod);
    observed
}

#[test]
fn a_shipper_is_replaced_only_for_one_that_the_api_server_takes() {
    let mut observed = shipping(Shipping::default());
    assert_eq!(kinds(&observed), NOTHING);
    observed.cluster.spec.agent = Some(serde_json::json!({"resources": {}}));
    assert_eq!(kinds(&observed), [WriteKind::TryAgent, WriteKind::DeleteAgent]);
}

#[test]
fn a_shipper_stays_through_an_outage_and_goes_when_it_is_turned_off() {
    let mut observed = shipping(Shipping::default());
    observed.lose_quorum();
    assert!(!kinds(&observed).contains(&WriteKind::DeleteAgent));
    observed.cluster.spec.backup = None;
    assert!(kinds(&observed).contains(&WriteKind::DeleteAgent));
}

#[test]
fn a_gap_is_shown_and_mended_by_one_snapshot() {
    let need = SnapshotNeed { cause: NeedCause::Gap { after: 7 }, since: NOW - 100 };
    let mut observed = shipping(Shipping { needs_snapshot: Some(need), ..Shipping::default() });
    assert_eq!(observed.report(Ok(())).backups.unwrap().backed_up.reason, "LogGap");
    let [Write::CreateSnapshot { metadata, .. }] = &observed.writes()[..] else { panic!("{:?}", observed.steps()) };
    assert_eq!(metadata.labels[keys::SCHEDULED], "mend");

    observed.add_scheduled("mend", 90, Complete).object.set_label(keys::SCHEDULED, "mend");
    assert_eq!(kinds(&observed), NOTHING);
}

#[test]
fn status_says_why_the_log_is_not_shipped() {
    let backed_up = |lag_millis, problem: Option<&str>| {
        let observed = shipping(Shipping { lag_millis, problem: problem.map(String::from), ..Shipping::default() });
        let condition = observed.report(Ok(())).backups.unwrap().backed_up;
        (condition.reason, condition.message.contains("denied"))
    };
    assert_eq!(backed_up(3_000, Some("denied")), ("OnSchedule", false));
    assert_eq!(backed_up(20_000, Some("denied")), ("NotShipping", true));
    assert_eq!(backed_up(90_000, None), ("LogBehind", false));
}

#[test]
fn a_verification_is_reported_and_made_again_at_its_next_slot() {
    let verified = |age, progress| {
        let mut observed = settled();
        observed.schedule("@yearly", 1).verify = Some("@hourly".into());
        observed.add_scheduled("first", HOUR, Complete);
        assert_eq!(kinds(&observed), [WriteKind::StartRehearsal]);
        observed.add_verify_pod(age, progress);
        let reason = match observed.report(Ok(())).backups.unwrap().verified {
            crate::report::Verified::Now(condition) => condition.reason,
            _ => "as before",
        };
        (reason, kinds(&observed))
    };
    assert_eq!(verified(0, Progress::Running), ("as before", vec![]));
    assert_eq!(verified(0, Progress::Failed("it is corrupt".into())), ("RestoreFailed", vec![]));
    assert_eq!(verified(2 * HOUR, Progress::Done(RESTORABLE.into())), ("Restored", vec![WriteKind::DeleteAgent]));
}
