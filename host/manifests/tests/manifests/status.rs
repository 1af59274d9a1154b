//! What Pods' statuses are taken to mean.

use crate::parse;
use k8s_openapi::api::core::v1::Pod;
use quorate_core::model::{Phase, Progress, keys};
use quorate_manifests::read;
use serde_json::{Value, json};

fn pod(status: Value) -> Pod {
    parse(json!({"status": status}))
}

fn exited(code: i32, log: &str) -> Value {
    json!({"terminated": {"exitCode": code, "reason": "Error", "message": log}})
}

fn waiting(reason: &str) -> Value {
    json!({"waiting": {"reason": reason}})
}

#[test]
fn each_phase_is_told_from_the_status() {
    let etcd =
        |now: Value, last: Value| json!({"containerStatuses": [{"name": "etcd", "state": now, "lastState": last}]});
    let backing_off = |log: &str| etcd(waiting("CrashLoopBackOff"), exited(1, log));
    let running = json!({"running": {}});
    let sidecar_first = json!([{"name": "sidecar", "state": running}, {"name": "etcd", "state": exited(1, "")}]);
    for (status, phase) in [
        (Value::Null, Phase::Starting),
        (etcd(waiting("ContainerCreating"), json!({})), Phase::Starting),
        (json!({"conditions": [{"type": "PodScheduled", "status": "False"}]}), Phase::Unschedulable),
        (etcd(waiting("ImagePullBackOff"), exited(1, "crc mismatch")), Phase::ImagePull),
        (etcd(running.clone(), exited(1, "crc mismatch")), Phase::Running),
        (json!({"containerStatuses": sidecar_first}), Phase::CrashLoop),
        (backing_off(""), Phase::CrashLoop),
        (etcd(exited(1, "out of memory"), exited(1, "crc mismatch")), Phase::CrashLoop),
        (backing_off("panic: failed to open database"), Phase::Corrupt),
        (json!({"phase": "Failed", "containerStatuses": [{"name": "etcd", "state": running}]}), Phase::Finished),
        (json!({"phase": "Succeeded"}), Phase::Finished),
    ] {
        assert_eq!(read::pod(&pod(status.clone()), |name| read::node(name, None)).phase, phase, "{status}");
    }
}

#[test]
fn a_pod_gives_its_template_role_readiness_and_node() {
    let metadata = json!({
        "annotations": {keys::TEMPLATE: "hash"},
        "labels": {keys::ROLE: keys::VOTER},
        "deletionGracePeriodSeconds": 0,
    });
    let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
    let busy = parse(json!({"metadata": metadata, "spec": {"nodeName": "one"}, "status": status}));
    let busy = read::pod(&busy, |name| read::node(name, None));
    assert_eq!(busy.template(), Some("hash".into()));
    assert_eq!([busy.is_serving(), busy.ready, busy.forced], [true; 3]);
    assert_eq!(busy.node.unwrap().name, "one");

    let blank = read::pod(&Pod::default(), |name| read::node(name, None));
    assert_eq!((blank.is_serving(), blank.ready, blank.forced, blank.node), (false, false, false, None));
}

#[test]
fn an_agents_progress_is_told_from_the_status() {
    let steps = |phase: &str, first: Value, second: Value| {
        let init = json!([{"name": "prepare", "state": first}, {"name": "restore", "state": first}]);
        json!({"phase": phase, "initContainerStatuses": init, "containerStatuses": [{"name": "finish", "state": second}]})
    };
    let later = || waiting("PodInitializing");
    let unscheduled = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "no node"}]});
    let killed = json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
    for (status, progress) in [
        (Value::Null, Progress::Waiting("if that lasts, check that its Secret or volume exists".into())),
        (unscheduled, Progress::Waiting("no node".into())),
        (steps("Pending", json!({"waiting": {"message": "no image"}}), later()), Progress::Waiting("no image".into())),
        (steps("Pending", json!({"running": {}}), later()), Progress::Running),
        (steps("Succeeded", exited(0, "first"), exited(0, "report")), Progress::Done("report".into())),
        (steps("Failed", exited(0, "fine"), exited(1, "log\ncause\n")), Progress::Failed("cause".into())),
        (steps("Failed", killed, later()), Progress::Failed("OOMKilled".into())),
        (json!({"phase": "Failed", "message": "evicted"}), Progress::Failed("evicted".into())),
    ] {
        assert_eq!(read::agent_pod(&pod(status.clone())).progress, progress, "{status}");
    }
}

#[test]
fn an_agent_has_exited_when_its_last_container_did() {
    let at = |name: &str, second: u8| {
        let exit = json!({"exitCode": 0, "finishedAt": format!("1970-01-01T00:00:{second:02}Z")});
        json!({"name": name, "state": {"terminated": exit}})
    };
    let status = json!({
        "initContainerStatuses": [at("prepare", 5), at("restore", 7)],
        "containerStatuses": [at("finish", 9), at("proxy", 30)],
    });
    assert_eq!(read::agent_pod(&pod(status)).exited, Some(9));
    assert_eq!(read::agent_pod(&pod(Value::Null)).exited, None);
}
