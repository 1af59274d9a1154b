//! A Pod is judged by its own container, whatever else has been put into it.

use crate::parse;
use quorate_core::model::{AgentPod, Phase, Pod, Progress, keys};
use quorate_manifests::read;
use serde_json::{Value, json};

fn running(name: &str, ready: bool) -> Value {
    json!({"name": name, "ready": ready, "state": {"running": {}}})
}

fn waiting(name: &str, reason: &str) -> Value {
    json!({"name": name, "state": {"waiting": {"reason": reason}}})
}

fn exited(name: &str, code: i32, message: &str) -> Value {
    json!({"name": name, "ready": code == 0, "state": {"terminated": {"exitCode": code, "message": message}}})
}

/// With a log that would mean corruption if it were etcd's.
fn crashing(name: &str) -> Value {
    let mut container = waiting(name, "CrashLoopBackOff");
    container["lastState"] = json!({"terminated": {"exitCode": 2, "message": "panic: failed to open database"}});
    container
}

fn status(phase: &str, init: &[Value], containers: &[Value]) -> Value {
    let unready = json!({"type": "Ready", "status": "False"});
    json!({"phase": phase, "initContainerStatuses": init, "containerStatuses": containers, "conditions": [unready]})
}

fn member(pod: Value) -> Pod {
    read::pod(&parse(pod), |name| read::node(name, None))
}

fn agent(status: Value) -> AgentPod {
    read::agent_pod(&parse(json!({"status": status})))
}

#[test]
fn a_member_beside_a_failing_sidecar_is_ready_and_the_sidecar_is_named() {
    let etcd = || running("etcd", true);
    let mut gated = status("Running", &[], &[etcd()]);
    gated["conditions"][0]["reason"] = json!("ReadinessGatesNotReady");
    gated["conditions"][0]["message"] = json!("gate lb is not True");
    for (status, why) in [
        (status("Running", &[], &[crashing("a"), etcd()]), "its container a exited with code 2"),
        (status("Running", &[], &[running("a", false), etcd()]), "its container a is not ready"),
        (
            status("Pending", &[], &[waiting("a", "ErrImagePull"), etcd()]),
            "its container a cannot start (ErrImagePull)",
        ),
        (status("Running", &[exited("a", 0, ""), crashing("b")], &[etcd()]), "its container b exited with code 2"),
        (gated, "gate lb is not True"),
    ] {
        let pod = member(json!({"status": status}));
        assert_eq!((pod.phase, pod.ready, pod.last_exit), (Phase::Running, true, None), "{why}");
        assert_eq!(pod.unready_for.as_deref(), Some(why));
    }
}

#[test]
fn no_sidecar_is_blamed_for_etcd_or_for_a_silent_node() {
    let etcd_fails = status("Running", &[], &[crashing("a"), running("etcd", false)]);
    let node_is_silent = status("Running", &[], &[running("a", true), running("etcd", true)]);
    for status in [etcd_fails, node_is_silent] {
        let pod = member(json!({"status": status}));
        assert_eq!((pod.ready, pod.unready_for), (false, None));
    }
}

#[test]
fn an_init_container_that_holds_etcd_up_is_named_and_says_nothing_of_the_data() {
    let later = || waiting("c", "PodInitializing");
    for (init, phase, detail) in [
        ([exited("a", 0, ""), running("b", false), later()], Phase::Starting, "its container b is not ready"),
        ([running("a", false), crashing("b"), later()], Phase::CrashLoop, "its container b exited with code 2"),
        (
            [running("a", true), waiting("b", "ErrImagePull"), later()],
            Phase::ImagePull,
            "its container b cannot start (ErrImagePull)",
        ),
    ] {
        let pod = member(json!({"status": status("Pending", &init, &[waiting("etcd", "PodInitializing")])}));
        assert_eq!((pod.phase, pod.detail.as_deref()), (phase, Some(detail)));
    }
}

#[test]
fn an_adopted_pods_etcd_is_found_behind_a_sidecar_under_another_name() {
    let proxy = json!({"name": "a", "ports": [{"containerPort": 2379}]});
    for store in [
        json!({"name": "store", "ports": [{"containerPort": 2380}]}),
        json!({"name": "store", "command": ["sh", "-c", "etcd --data-dir /data"]}),
        json!({"name": "store", "env": [{"name": "ETCD_DATA_DIR", "value": "/data"}]}),
    ] {
        let status = status("Running", &[], &[crashing("a"), running("store", true)]);
        let pod = member(json!({"spec": {"containers": [proxy, store]}, "status": status}));
        assert_eq!((pod.phase, pod.ready), (Phase::Running, true), "{store}");
    }
}

#[test]
fn an_agent_has_ended_when_its_own_container_has() {
    let proxy = || running("proxy", true);
    let injected = || exited("iptables", 0, "rules");
    let steps = || [injected(), exited("prepare", 0, "one"), exited("restore", 0, "two"), running("native", true)];
    let done = || Progress::Done("report".into());
    let cause = || Progress::Failed("cause".into());
    let mut past_deadline = status("Failed", &[], &[exited("agent", 1, "cause"), exited("proxy", 137, "")]);
    past_deadline["message"] = json!("it was active for too long");
    let mut evicted = status("Failed", &[], &[exited("agent", 137, "last line")]);
    evicted["message"] = json!("evicted");
    let not_yet = || waiting("agent", "PodInitializing");
    for (status, progress, lingers) in [
        (status("Running", &[injected()], &[exited("agent", 0, "report"), proxy()]), done(), true),
        (status("Running", &[], &[exited("agent", 1, "cause"), proxy()]), cause(), true),
        (status("Running", &steps(), &[exited("finish", 0, "report"), running("agent", true)]), done(), true),
        (status("Running", &steps(), &[exited("finish", 0, "report")]), done(), false),
        (status("Succeeded", &[], &[exited("agent", 0, "report"), exited("proxy", 0, "bye")]), done(), false),
        (status("Failed", &[], &[exited("agent", 0, "report"), exited("proxy", 1, "bye")]), done(), false),
        (past_deadline, cause(), false),
        (evicted, Progress::Failed("evicted".into()), false),
        (status("Running", &[], &[running("agent", true), exited("proxy", 1, "")]), Progress::Running, false),
        (status("Pending", &steps(), &[waiting("finish", "PodInitializing")]), Progress::Running, false),
        (
            status("Pending", &[running("vault", false)], &[not_yet()]),
            Progress::Waiting("its container vault is not ready".into()),
            false,
        ),
        (
            status("Failed", &[exited("vault", 3, "a token")], &[not_yet()]),
            Progress::Failed("its container vault exited with code 3".into()),
            false,
        ),
    ] {
        let pod = agent(status.clone());
        assert_eq!((pod.progress, pod.lingers), (progress, lingers), "{status}");
    }
}

#[test]
fn a_sidecar_is_stopped_only_once() {
    let status = status("Running", &[], &[exited("agent", 0, ""), running("proxy", true)]);
    let mut pod = json!({"spec": {"activeDeadlineSeconds": 3600}, "status": status});
    assert!(read::agent_pod(&parse(pod.clone())).lingers);
    json_patch::merge(&mut pod, &quorate_manifests::render::stop_patch());
    assert!(!read::agent_pod(&parse(pod)).lingers);
}

#[test]
fn the_shipper_has_not_ended_while_the_kubelet_would_start_it_again() {
    let status = status("Running", &[], &[exited("agent", 1, "cause"), running("proxy", true)]);
    let pod = json!({"metadata": {"labels": {keys::COMPONENT: keys::SHIPPER}}, "status": status});
    assert_eq!(read::agent_pod(&parse(pod)).progress, Progress::Running);
}
