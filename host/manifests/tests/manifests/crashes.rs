//! Why a Pod does not run. Each file in `logs` is what the kubelet would keep of a real etcd's output.

use crate::parse;
use quorate_core::model::{Phase, keys};
use quorate_manifests::read;
use serde_json::{Value, json};

fn log(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/manifests/logs/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn diagnosis(labels: Value, status: Value) -> (Phase, String) {
    let pod = parse(json!({"metadata": {"labels": labels}, "status": status}));
    let pod = read::pod(&pod, |name| read::node(name, None));
    (pod.phase, pod.detail.unwrap_or_default())
}

fn in_state(state: Value) -> Value {
    json!({"containerStatuses": [{"name": "etcd", "state": state}]})
}

fn exited(log: &str) -> Value {
    in_state(json!({"terminated": {"exitCode": 1, "reason": "Error", "message": log}}))
}

fn of_voter(status: Value) -> (Phase, String) {
    diagnosis(json!({keys::ROLE: keys::VOTER}), status)
}

#[test]
fn a_crash_is_named_in_etcds_words() {
    let no_space = "write t/d/member/snap/db: no space left on device";
    let timeouts = "--election-timeout[1000ms] should be at least as 5 times as --heartbeat-interval[900ms]";
    let downgrade = "invalid downgrade; server version is lower than determined cluster version";
    for (name, phase, detail) in [
        ("full-3.5", Phase::DiskFull, format!("failed to commit tx: {no_space}").as_str()),
        ("full-3.7", Phase::DiskFull, &format!("failed to commit tx: {no_space}")),
        ("full-at-first-start-3.6", Phase::DiskFull, &format!("failed to open database: {no_space}")),
        ("too-small-3.7", Phase::DiskFull, "panic: failed to create WAL"),
        ("unknown-flag-3.7", Phase::RefusedFlag, "flag provided but not defined: -quota-backend-byte"),
        ("bad-value-3.5", Phase::RefusedFlag, r#"invalid value "x" for flag -snapshot-count: parse error"#),
        ("bad-timeouts-3.6", Phase::RefusedFlag, &format!("failed to verify flags: {timeouts}")),
        ("bad-retention-3.6", Phase::RefusedFlag, r#"error parsing CompactionRetention: time: invalid duration "x""#),
        ("newer-data-3.5", Phase::WrongVersion, downgrade),
        ("newer-data-3.6", Phase::WrongVersion, r#"version "3.7.0" is not supported"#),
        ("newer-cluster-3.6", Phase::WrongVersion, "incompatible with current running cluster"),
        ("corrupt-3.6", Phase::Corrupt, "failed to open database: invalid database"),
    ] {
        assert_eq!(of_voter(exited(&log(name))), (phase, detail.into()), "{name}");
    }
}

#[test]
fn a_log_that_has_lost_its_members_id_is_corrupt() {
    assert_eq!(of_voter(exited("panic: cannot use none as id")).0, Phase::Corrupt);
}

#[test]
fn a_cause_that_is_cut_off_is_told_from_its_stack_trace() {
    let log = log("newer-data-3.5");
    let trace = &log[log.find("stacktrace").unwrap()..];
    assert_eq!(of_voter(exited(trace)), (Phase::WrongVersion, "it exited with code 1".into()));
}

#[test]
fn data_is_lost_only_when_there_was_no_peer_to_ask() {
    assert_eq!(of_voter(exited(&log("no-data-3.6"))).0, Phase::DataLost);
    assert_eq!(of_voter(exited(&log("no-answer-3.5"))).0, Phase::CrashLoop);
    // With names of a usual length, nothing is left of the line about the peer.
    let log = log("no-answer-3.6");
    let (phase, detail) = diagnosis(json!({}), exited(&log[200..]));
    assert_eq!(phase, Phase::CrashLoop);
    assert!(detail.starts_with("cannot fetch cluster info"), "{detail}");
}

#[test]
fn a_clients_key_is_neither_shown_nor_believed() {
    let slow = json!({"level": "warn", "msg": "apply request took too long", "request": "key:\"crc mismatch\""});
    let slow = slow.to_string();
    for log in [&slow, &slow[5..]] {
        assert_eq!(of_voter(exited(log)), (Phase::CrashLoop, "it exited with code 1".into()));
    }
}

#[test]
fn the_scheduler_and_the_kubelet_are_quoted() {
    let unscheduled = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "0/3 nodes"}]});
    let waiting = |reason: &str| in_state(json!({"waiting": {"reason": reason, "message": "not\nfound"}}));
    let killed = in_state(json!({"terminated": {"exitCode": 137, "reason": "OOMKilled", "message": "crc mismatch"}}));
    for (status, phase, detail) in [
        (unscheduled, Phase::Unschedulable, "0/3 nodes"),
        (waiting("ErrImagePull"), Phase::ImagePull, r"ErrImagePull: not\nfound"),
        (waiting("CreateContainerConfigError"), Phase::Starting, r"CreateContainerConfigError: not\nfound"),
        (killed, Phase::CrashLoop, "OOMKilled: it ran out of memory"),
        (in_state(json!({"running": {}})), Phase::Running, ""),
    ] {
        assert_eq!(of_voter(status), (phase, detail.into()));
    }
    assert_eq!(of_voter(exited(&format!("panic: {}", "x".repeat(999)))).1.chars().count(), 300);
}

#[test]
fn a_volume_is_blamed_for_an_unschedulable_pod_only_if_nothing_else_is() {
    let is_blamed = |message: &str| {
        let status = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]});
        read::pod(&parse(json!({"status": status})), |name| read::node(name, None)).is_kept_out_by_volume
    };
    let elsewhere = "2 node(s) didn't match PersistentVolume's node affinity";
    assert!(is_blamed(&format!("1 node(s) had untolerated taint, {elsewhere}")));
    assert!(!is_blamed(&format!("1 Insufficient cpu, {elsewhere}")));
    assert!(!is_blamed("3 node(s) didn't match Pod's node affinity/selector"));
}
