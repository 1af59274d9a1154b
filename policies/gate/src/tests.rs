//! Tests of the rules together and of their settings, and what each rule's own tests share.

pub use crate::settings::Gate;
pub use quorate_policy::Snapshot;
pub use quorate_policy::gate::{Action, Change, Decision, Policy};
pub use quorate_policy::testing::*;

pub const HOUR: u64 = 3600;

const EVERY_RULE: &str = r#"{
    "windows": [{"start": "14:00", "end": "16:00"}], "except": ["2026-12-25"], "freezeAnnotation": "freeze",
    "backupWithin": "1h", "approval": {}, "after": {"namespaces": ["staging"], "for": "24h"}
}"#;

#[track_caller]
pub fn decide(json: &str, snapshot: &Snapshot, change: &Change) -> Decision {
    let gate: Gate = settings(json);
    assert_eq!(gate.validate(), Ok(()));
    gate.decide(snapshot, change)
}

#[test]
fn the_reason_names_every_rule_that_holds() {
    let snapshot = cluster(3).annotated("freeze", "audit").with_other_cluster("staging/a", "3.7.4", 99 * HOUR);
    let reason = "changes are frozen: audit (annotation freeze); no window is open, or the date is excepted; \
        there is no backup from the last 1h: create an EtcdSnapshot; \
        it needs approval: kubectl -n default annotate --overwrite qcluster demo etcd.quorate.dev/approve=edit-1";
    assert_eq!(decide(EVERY_RULE, &snapshot, &changes::upgrade("3.7.4")), Action::Hold.because(reason));
}

#[test]
fn a_long_reason_loses_detail_but_no_rule_and_not_the_id() {
    let id = "f".repeat(100);
    let change = Change { id: id.clone(), edit: Some(id.clone()), ..changes::upgrade("3.7.4") };
    for length in 1..=63 {
        let mut snapshot = cluster(3).annotated("freeze", &"why\u{202e}".repeat(length));
        snapshot.cluster.namespace = "n".repeat(length);
        let reason = decide(EVERY_RULE, &snapshot, &change).reason;
        assert!(reason.chars().count() <= 300 && !reason.contains('\u{202e}') && reason.ends_with(&id), "{reason}");
        assert_eq!(reason.split("; ").count(), 5, "{reason}");
    }
}

#[test]
fn a_hold_ends_at_the_first_opening_after_the_other_rules_allow() {
    let settings = r#"{"windows": [{"start": "11:00", "end": "13:00"}], "freezeAnnotation": "freeze",
                       "after": {"namespaces": ["staging"], "for": "24h"}}"#;
    let until = |snapshot| decide(settings, &snapshot, &changes::upgrade("3.7.4")).until;
    let snapshot = cluster(3).with_other_cluster("staging/a", "3.7.4", 20 * HOUR);
    assert_eq!(until(snapshot.clone()), Some(NOW + 23 * HOUR));
    assert_eq!(until(snapshot.annotated("freeze", "audit")), None);
}

#[test]
fn allows_a_change_that_its_rules_do_not_apply_to() {
    let settings = r#"{"backupWithin": "1h", "only": {"fields": ["version"]}}"#;
    assert_eq!(decide(settings, &cluster(3), &changes::scale(3, 5)).action, Action::Allow);
    assert_eq!(decide(settings, &cluster(3), &changes::upgrade("3.7.4")).action, Action::Hold);
}

#[test]
fn bad_settings_are_refused_with_their_key_and_the_fix() {
    let no_rule = "there is no rule: give windows, except, freezeAnnotation, backupWithin, approval or after";
    let cases = [
        ("{}", no_rule),
        (r#"{"approval": false, "windows": [], "timeZone": "UTC"}"#, no_rule),
        (r#"{"window": []}"#, "window: unknown field `window`, expected one of `windows`"),
        (r#"{"backupWithin": null}"#, "backupWithin: invalid type: null"),
        (r#"{"backupWithin": "soon"}"#, "backupWithin: `soon` is not a duration such as"),
        (r#"{"backupWithin": "0s"}"#, "backupWithin: no backup can be that recent"),
        (r#"{"freezeAnnotation": "freeze=true"}"#, "freezeAnnotation: `freeze=true` is not an annotation's key"),
        (r#"{"approval": "yes"}"#, r#"approval: invalid type: string "yes", expected true, {}"#),
        (r#"{"approval": {"facts": "a"}}"#, "approval.facts: unknown field `facts`"),
        (r#"{"approval": {"fact": "a/b"}}"#, "approval.fact: `a/b` is not a ConfigMap's key"),
        (r#"{"approval": {"fact": "a", "annotation": "b"}}"#, "approval: give annotation or fact"),
        (r#"{"except": ["2026-02-30"]}"#, "except[0]: `2026-02-30` is not a date"),
        (r#"{"except": ["26-12-25"]}"#, "except[0]: `26-12-25` is not a date"),
        (r#"{"except": ["2026-12-31..2026-01-02"]}"#, "except[0]: `2026-12-31..2026-01-02` ends before it starts"),
        (r#"{"except": ["2026-12-25"], "timeZone": "Berlin"}"#, "timeZone: `Berlin` is not an IANA time zone"),
        (r#"{"windows": [{"start": "9:00", "timeZone": "CEST"}]}"#, "windows[0].timeZone: `CEST` is not"),
        (r#"{"windows": [{"start": "25:00"}]}"#, "windows[0].start: `25:00` is not a time of day"),
        (r#"{"windows": [{"start": "24:00", "end": "01:00"}]}"#, "windows[0].start: write 00:00"),
        (r#"{"windows": [{"start": "09:00"}]}"#, "windows[0].end: give a time"),
        (r#"{"windows": [{"start": "09:00", "end": "09:00"}]}"#, "windows[0].end: it is the same as start"),
        (r#"{"windows": [{"start": "09:00", "end": "10:00", "duration": "1h"}]}"#, "windows[0].end: give end or"),
        (r#"{"windows": [{"start": "09:00", "duration": "8d"}]}"#, "windows[0].duration: give a time from"),
        (
            r#"{"windows": [{"days": ["Monday"]}]}"#,
            "windows[0].days[0]: unknown variant `Monday`, expected one of `Mon`",
        ),
        (r#"{"after": {"for": "1h"}}"#, "after: missing field `namespaces`"),
        (r#"{"after": {"namespaces": [], "for": "1h"}}"#, "after.namespaces: name the namespaces"),
        (r#"{"after": {"namespaces": ["a:b"], "for": "1h"}}"#, "after.namespaces: `a:b` is not"),
        (
            r#"{"after": {"namespaces": ["a"], "for": "1h", "matchLabels": {"b": "c,d"}}}"#,
            "after.matchLabels: `b: c,d`",
        ),
        (r#"{"after": {"namespaces": ["a"], "for": "1h"}, "only": {"fields": ["image"]}}"#, "only: it leaves out"),
        (r#"{"approval": true, "only": {"kinds": ["disowning"]}}"#, "only.kinds[0]: `disowning` is not one of edit"),
        (r#"{"approval": true, "only": {"causes": ["user"]}}"#, "only.causes[0]: `user` is not one of spec"),
        (r#"{"approval": true, "only": {"fields": ["verison"]}}"#, "only.fields: `verison` is not one of"),
        (r#"{"approval": true, "only": {"fields": ["options"]}}"#, "only.fields: write flags for `options`"),
        (r#"{"approval": true, "only": {"kinds": ["edit"], "causes": ["policy"]}}"#, "only.causes: add spec"),
        (r#"{"approval": true, "only": {"kinds": ["defragment"], "fields": ["tls"]}}"#, "only.fields: defragmenting"),
    ];
    for (json, expected) in cases {
        let error = try_settings::<Gate>(json).and_then(|gate| gate.validate()).unwrap_err();
        assert!(error.starts_with(expected) && !error.contains(" at line "), "{json}: {error}");
        assert!(error.chars().count() <= 300, "{error}");
    }
}
