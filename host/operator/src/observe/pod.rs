//! What a Pod's status says about the etcd in it.

use crate::cache::Caches;
use crate::render::CONTAINER;
use k8s_openapi::api::core::v1::{ContainerStatus, Pod, PodStatus};
use kube::ResourceExt;
use quorate_api::keys;
use quorate_core::observation::{self, Kind, Phase};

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

pub fn observe(caches: &Caches, pod: &Pod) -> observation::Pod {
    let blank = PodStatus::default();
    let status = pod.status.as_ref().unwrap_or(&blank);
    observation::Pod {
        object: super::object(Kind::Pod, &pod.metadata),
        revision: pod.annotations().get(keys::REVISION).cloned().unwrap_or_default(),
        serving: pod.labels().get(keys::ROLE).is_some_and(|role| role == keys::VOTER),
        ready: has_condition(status, "Ready", "True"),
        phase: phase(status),
        forced: pod.metadata.deletion_grace_period_seconds == Some(0),
        node: pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref()).map(|name| super::node(caches, name)),
    }
}

fn has_condition(status: &PodStatus, kind: &str, value: &str) -> bool {
    status.conditions.iter().flatten().any(|condition| condition.type_ == kind && condition.status == value)
}

fn phase(status: &PodStatus) -> Phase {
    // An adopted Pod may call it something else.
    let containers = || status.container_statuses.iter().flatten();
    match containers().find(|container| container.name == CONTAINER).or(containers().next()) {
        _ if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) => Phase::Finished,
        _ if has_condition(status, "PodScheduled", "False") => Phase::Unschedulable,
        Some(container) => container_phase(container),
        None => Phase::Starting,
    }
}

fn container_phase(container: &ContainerStatus) -> Phase {
    let state = container.state.clone().unwrap_or_default();
    let waiting_for_image = state.waiting.and_then(|it| it.reason).is_some_and(|reason| reason.contains("Image"));
    let exit = state.terminated.or_else(|| container.last_state.clone()?.terminated);
    match exit.map(|exit| exit.message.unwrap_or_default()) {
        _ if state.running.is_some() => Phase::Running,
        _ if waiting_for_image => Phase::ImagePull,
        Some(log) if log.contains(NO_DATA) => Phase::DataLost,
        Some(log) if BAD_DATA.iter().any(|sign| log.contains(sign)) => Phase::Corrupt,
        Some(_) => Phase::CrashLoop,
        None => Phase::Starting,
    }
}
