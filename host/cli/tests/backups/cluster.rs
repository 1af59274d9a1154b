//! What the commands write to Kubernetes, and in which order.

use crate::expect;
use crate::stand_in::{INCARNATION, StandIn};
use serde_json::{Value, json};

fn restored() -> Value {
    json!({"revision": 42, "time": 1_772_357_400, "snapshot": "pvc://shelf/a.db", "applied": 7, "lineage": [INCARNATION]})
}

fn with_a_check_that_passes() -> StandIn {
    let api = StandIn::new();
    api.state().results.push_back((restored(), String::new()));
    api
}

fn set_condition(cluster: &mut Value, kind: &str, status: &str, reason: &str, message: &str) {
    let conditions = cluster["status"]["conditions"].as_array_mut().unwrap();
    let condition = conditions.iter_mut().find(|condition| condition["type"] == kind).unwrap();
    json_patch::merge(condition, &json!({"status": status, "reason": reason, "message": message}));
}

fn begin_new_incarnation(cluster: &mut Value) {
    let ledger = &mut cluster["metadata"]["annotations"]["etcd.quorate.dev/ledger"];
    *ledger = json!(ledger.as_str().unwrap().replace(INCARNATION, "0123456789ab"));
    cluster["status"]["incarnation"] = json!("0123456789ab");
}

fn refuse(cluster: &mut Value) {
    set_condition(cluster, "Stalled", "True", "RestoreFailed", "there is no room");
}

#[test]
fn a_plan_changes_nothing() {
    let api = with_a_check_that_passes();
    let phrases = ["revision: 42", "every write after revision 42", "old volumes are kept", "-rollback", "Add --apply"];
    expect(&api.run("restore demo --time 10m"), 0, &phrases);
    assert_eq!(api.state().writes, ["POST pods", "DELETE pods"]);
}

#[test]
fn a_rollback_replaces_an_earlier_recovery_and_is_pinned() {
    let api = with_a_check_that_passes();
    api.state().cluster["spec"]["recovery"] = json!({"approval": "earlier-1", "fromMember": "demo-0"});
    api.state().operator = begin_new_incarnation;
    let result: Value =
        serde_json::from_str(&expect(&api.run("restore demo --time 10m --apply -o json"), 0, &[])).unwrap();
    assert_eq!(result["newIncarnation"], "0123456789ab");
    let recovery = api.state().cluster["spec"]["recovery"].clone();
    assert_eq!(recovery["target"], json!({"revision": 42, "incarnation": INCARNATION}));
    assert_eq!(recovery.get("fromMember"), None);
}

#[test]
fn a_refused_rollback_is_withdrawn_unless_it_has_begun() {
    let api = with_a_check_that_passes();
    api.state().operator = refuse;
    expect(&api.run("restore demo --apply"), 1, &["there is no room", "withdrawn"]);
    assert_eq!(api.state().cluster["spec"].get("recovery"), None);

    let api = with_a_check_that_passes();
    api.state().operator = |cluster| {
        begin_new_incarnation(cluster);
        set_condition(cluster, "Ready", "False", "Restoring", "");
        refuse(cluster);
    };
    expect(&api.run("restore demo --apply"), 1, &["there is no room", "goes on trying"]);
    assert!(api.state().cluster["spec"]["recovery"].is_object());
}

#[test]
fn a_cluster_that_cannot_do_it_is_refused_before_any_write() {
    for (edit, arguments, phrase) in [
        (json!({"paused": true}), "restore demo --apply", "is paused"),
        (json!({"paused": true}), "backup now demo", "is paused"),
        (json!({"storage": {"medium": "Memory"}}), "restore demo", "in Memory"),
        (json!({"backup": null}), "backup now demo", "has no spec.backup"),
        (json!({"backup": null}), "restore demo", "with --from"),
        (json!({"backup": null}), "restore demo --from pvc://shelf --prefix / --apply", "safety snapshot"),
    ] {
        let api = StandIn::new();
        json_patch::merge(&mut api.state().cluster["spec"], &edit);
        expect(&api.run(arguments), 1, &[phrase]);
        assert_eq!(api.state().writes, [""; 0]);
    }
}

fn with_a_missing_key(overtaken: u64) -> StandIn {
    let api = StandIn::new();
    let report = |written, overtaken| json!({"restored": restored(), "same": 0, "missing": 2, "changed": 0, "newer": 0, "written": written, "overtaken": overtaken});
    let log = format!("a note\n{}\n", json!({"key": "/app/a", "state": "missing", "bytesThen": 5}));
    api.state().results.extend([(report(0, 0), log.clone()), (report(2 - overtaken, overtaken), log)]);
    api
}

#[test]
fn keys_are_compared_then_saved_then_put_back() {
    let api = with_a_missing_key(0);
    expect(
        &api.run("restore demo --prefix /app/ --time 10m --apply"),
        0,
        &["/app/a missing 5 B - put back", "written: 2"],
    );
    let state = api.state();
    assert_eq!(state.writes, ["POST pods", "DELETE pods", "POST etcdsnapshots", "POST pods", "DELETE pods"]);
    let [compare, apply] = [0, 1].map(|place| &state.tasks[place]["restoreKeys"]);
    assert_eq!([&compare["apply"], &apply["apply"]], [false, true]);
    assert_eq!(apply["source"]["archive"]["target"], json!({"revision": 42, "incarnation": INCARNATION}));
    expect(&with_a_missing_key(1).run("restore demo --prefix /app/ --apply"), 1, &["someone wrote them meanwhile: 1"]);
}

#[test]
fn no_key_is_written_without_the_safety_snapshot() {
    let api = with_a_missing_key(0);
    api.state().snapshot_status = json!({"phase": "Failed"});
    expect(&api.run("restore demo --prefix /app/ --apply"), 1, &["no key has been changed"]);
    assert_eq!(api.state().tasks.len(), 1);
}

#[test]
fn an_etcd_snapshot_is_read_by_its_file_and_approved_by_its_name() {
    let api = with_a_check_that_passes();
    expect(&api.run("restore demo --snapshot taken --apply --no-wait"), 0, &["The rollback is approved"]);
    let state = api.state();
    let file = json!({"file": {"pvc": {"claimName": "shelf", "subPath": "demo/a.db"}}, "checksum": "sha256:0"});
    assert_eq!(state.tasks[0]["check"]["restoration"]["source"]["file"], file);
    assert_eq!(state.cluster["spec"]["recovery"]["fromSnapshot"], json!({"snapshotRef": {"name": "taken"}}));
    assert_eq!(state.cluster["spec"]["recovery"].get("target"), None);
}

#[test]
fn now_prints_the_file() {
    expect(&StandIn::new().run("backup now demo"), 0, &["file: pvc://shelf/demo/a.db revision: 50"]);
}

#[cfg(unix)]
#[test]
fn the_pod_is_deleted_at_ctrl_c() {
    use std::process::{Command, Stdio};
    let api = StandIn::new();
    let listing = api.command("backup list demo --timeout 60").stderr(Stdio::piped()).spawn().unwrap();
    api.pod_created.recv_timeout(std::time::Duration::from_secs(60)).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", listing.id())]).status().unwrap().success());
    expect(&listing.wait_with_output().unwrap(), 1, &["interrupted"]);
    assert_eq!(api.state().writes, ["POST pods", "DELETE pods"]);
}

#[test]
fn status_shows_the_backups_and_fails_on_a_schedule_that_never_runs() {
    let api = StandIn::new();
    let point = |revision| json!({"revision": revision, "time": "2026-03-01T09:30:00Z"});
    api.state().cluster["status"]["continuousBackup"] = json!({"from": point(2), "to": point(8), "lagSeconds": 1});
    expect(&api.run("status demo"), 0, &["BackedUp is True (OnSchedule)", "(revision 8) can be restored"]);
    set_condition(&mut api.state().cluster, "BackedUp", "False", "InvalidSchedule", "it is not cron");
    expect(&api.run("status demo"), 1, &["demo is Ready", "(InvalidSchedule): it is not cron"]);
}
