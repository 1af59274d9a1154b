use super::Backup;
use super::keys::difference;
use super::plan::{Approval, recovery};
use super::rollback::{Approved, Stage};
use quorate_api::agent::Source;
use quorate_api::backup::Target;
use quorate_archive::restore::{Difference, KeyState, KeysReport};
use quorate_core::model::Restored;
use serde_json::{Value, from_value, json};

fn condition(kind: &str, status: &str, reason: &str, message: &str) -> Value {
    let time = "2026-03-01T09:30:00Z";
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": time})
}

#[test]
fn a_lost_quorum_takes_the_approval_that_is_offered_and_no_other_outage_takes_any() {
    let approval = |available, reason, message| {
        let conditions = [condition("Available", available, "", ""), condition("Stalled", "True", reason, message)];
        Approval::for_cluster(&from_value(json!({"conditions": conditions})).unwrap(), &"abc".into(), 77).ok()
    };
    let offer =
        "there is no quorum. If the others cannot come back, set spec.recovery to {approval: abc-12, fromMember: a}";
    assert_eq!(approval("True", "Paused", ""), Some(Approval::Rollback("abc-rollback77".into())));
    assert_eq!(approval("False", "QuorumLost", offer), Some(Approval::QuorumLost("abc-12".into())));
    assert_eq!(approval("False", "Unreachable", offer), None);
    assert_eq!(approval("False", "QuorumLost", "set spec.recovery to {approval: other-12, fromMember: a}"), None);
}

#[test]
fn the_recovery_is_pinned_to_what_the_plan_showed() {
    let location = json!({"pvc": {"claimName": "shelf", "subPath": "demo"}});
    let target = Target { time: Some("2026-03-01T09:30:00Z".into()), ..Target::default() };
    let archive = from_value(location.clone()).unwrap();
    let source = Source::Archive { archive, target, cluster: None, own: None, optional: false };
    let mut backup = Backup { source, snapshot: None };
    backup
        .pin_to(&Restored { revision: 42, lineage: vec!["abc".into(), "old".into()], ..Restored::default() })
        .unwrap();
    assert_eq!(
        json!(recovery(&backup, &Approval::Rollback("word".into())).unwrap()),
        json!({"approval": "word", "fromSnapshot": {"archive": location}, "target": {"revision": 42, "incarnation": "abc"}})
    );
}

#[test]
fn only_a_status_that_has_seen_the_approval_ends_the_wait() {
    let stage = |approval: &str, generation: i64, incarnation: &str, condition: &Value| {
        let cluster = json!({
            "metadata": {"name": "demo", "namespace": "default", "uid": "uid"},
            "spec": {"recovery": {"approval": approval}},
            "status": {"observedGeneration": generation, "incarnation": incarnation, "conditions": [condition]},
        });
        Approved { uid: "uid", generation: 5, approval: "word", old: &"old".into() }
            .stage(&from_value(cluster).unwrap())
    };
    let failed = condition("Stalled", "True", "RestoreFailed", "no such file");
    let ready = condition("Ready", "True", "MatchesSpec", "");
    assert!(matches!(stage("word", 4, "old", &failed), Stage::Underway(_)));
    assert!(matches!(stage("word", 5, "old", &ready), Stage::Underway(_)));
    assert_eq!(stage("word", 5, "old", &failed), Stage::Refused("no such file".into()));
    assert_eq!(stage("word", 6, "new", &ready), Stage::Done("new".into()));
    assert!(matches!(stage("other", 6, "old", &ready), Stage::Refused(why) if why.contains("changed spec.recovery")));
}

#[test]
fn the_difference_says_what_happens_to_each_key() {
    let report = KeysReport { missing: 3, newer: 1, ..KeysReport::default() };
    let key = |key: &str, state| Difference { key: key.into(), state, bytes_then: None, bytes_now: None };
    let differences = [key("/a\u{1b}[2J", KeyState::Missing), key("/b", KeyState::Newer)];
    let words = |delete_newer| {
        difference("/", &report, &differences, delete_newer).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert!(words(false).contains(r"/a\u{1b}[2J missing - - put back /b newer - - keep and 2 more"));
    assert!(words(true).contains("/b newer - - delete"));
}
