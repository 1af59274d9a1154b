//! What a Pod's status says about the etcd in it.

use crate::CONTAINER;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};
use quorate_core::model::{self, Kind, Node, Phase};

/// What etcd logs as it exits, when it has no data and was told of no peer to get it from.
const NO_DATA: &str = "cannot fetch cluster info from peer urls";
/// And when it has data that it cannot use.
const BAD_DATA: [&str; 7] = [
    "failed to open database",
    "invalid database",
    "failed to recover v3 backend",
    "crc mismatch",
    "failed to read WAL",
    "Was the raft log corrupted",
    "go.etcd.io/bbolt",
];

/// `node` looks a node up by name.
pub fn pod(pod: &Pod, node: impl FnOnce(&str) -> Node) -> model::Pod {
    let status = pod.status.as_ref();
    model::Pod {
        object: super::object(Kind::Pod, &pod.metadata),
        ready: status.is_some_and(|status| has_condition(status, "Ready", "True")),
        phase: status.map_or(Phase::Starting, phase),
        detail: None,
        forced: pod.metadata.deletion_grace_period_seconds == Some(0),
        node: pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref()).map(node),
        usage: super::quota::usage(pod),
    }
}

fn has_condition(status: &PodStatus, kind: &str, value: &str) -> bool {
    status.conditions.iter().flatten().any(|condition| condition.type_ == kind && condition.status == value)
}

fn phase(status: &PodStatus) -> Phase {
    if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
        return Phase::Finished;
    }
    if has_condition(status, "PodScheduled", "False") {
        return Phase::Unschedulable;
    }
    let containers = status.container_statuses.as_deref().unwrap_or_default();
    // An adopted Pod may call it something else.
    let etcd = containers.iter().find(|container| container.name == CONTAINER).or(containers.first());
    etcd.map_or(Phase::Starting, container_phase)
}

fn container_phase(container: &ContainerStatus) -> Phase {
    let state = container.state.as_ref();
    if state.is_some_and(|state| state.running.is_some()) {
        return Phase::Running;
    }
    let waits_for = state.and_then(|state| state.waiting.as_ref()?.reason.as_deref());
    if waits_for.is_some_and(|reason| reason.contains("Image")) {
        return Phase::ImagePull;
    }
    let this_exit = state.and_then(|state| state.terminated.as_ref());
    let last_exit = container.last_state.as_ref().and_then(|state| state.terminated.as_ref());
    let Some(exit) = this_exit.or(last_exit) else { return Phase::Starting };
    let log = exit.message.as_deref().unwrap_or_default();
    if log.contains(NO_DATA) {
        Phase::DataLost
    } else if BAD_DATA.iter().any(|sign| log.contains(sign)) {
        Phase::Corrupt
    } else {
        Phase::CrashLoop
    }
}
