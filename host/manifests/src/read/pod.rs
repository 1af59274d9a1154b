//! What a Pod's status says about the etcd in it.

use super::last_words;
use crate::CONTAINER;
use k8s_openapi::api::core::v1::{
    ContainerStateTerminated, ContainerStateWaiting, ContainerStatus, Pod, PodCondition, PodStatus,
};
use quorate_core::model::{self, Kind, Node, Phase, keys};
use quorate_core::text::printable;

const DETAIL_LIMIT: usize = 300;
const OUT_OF_MEMORY: &str = "OOMKilled";
const BACKING_OFF: &str = "CrashLoopBackOff";

/// `node` looks a node up by name.
pub fn pod(pod: &Pod, node: impl FnOnce(&str) -> Node) -> model::Pod {
    let object = super::object(Kind::Pod, &pod.metadata);
    // A Pod gets this label only after its member's list of peers has been cut down to itself.
    let has_no_peers = object.label(keys::ROLE) == Some(keys::VOTER);
    let status = pod.status.as_ref();
    let (phase, detail) = status.map_or((Phase::Starting, None), |status| diagnose(status, has_no_peers));
    let last_exit = status.and_then(etcd_container).and_then(|etcd| etcd.last_state.as_ref()?.terminated.as_ref());
    model::Pod {
        object,
        ready: status.is_some_and(|status| condition(status, "Ready", "True").is_some()),
        phase,
        is_kept_out_by_volume: phase == Phase::Unschedulable && detail.as_deref().is_some_and(blames_only_the_volume),
        last_exit: last_exit.map(|exit| diagnose_exit(exit, has_no_peers).0),
        detail: detail.map(|detail| printable(&detail, DETAIL_LIMIT)),
        forced: pod.metadata.deletion_grace_period_seconds == Some(0),
        node: pod.spec.as_ref().and_then(|spec| spec.node_name.as_deref()).map(node),
        usage: super::quota::usage(pod),
    }
}

fn condition<'a>(status: &'a PodStatus, kind: &str, value: &str) -> Option<&'a PodCondition> {
    status.conditions.iter().flatten().find(|condition| condition.type_ == kind && condition.status == value)
}

fn diagnose(status: &PodStatus, has_no_peers: bool) -> (Phase, Option<String>) {
    if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
        return (Phase::Finished, None);
    }
    if let Some(unscheduled) = condition(status, "PodScheduled", "False") {
        return (Phase::Unschedulable, unscheduled.message.clone());
    }
    etcd_container(status).map_or((Phase::Starting, None), |etcd| diagnose_container(etcd, has_no_peers))
}

/// The scheduler's message lists why each node will not do. A lost node is tainted, so taints do not count.
fn blames_only_the_volume(message: &str) -> bool {
    const OF_THE_VOLUME: [&str; 3] =
        ["volume node affinity conflict", "PersistentVolume's node affinity", "[VolumeBinding]"];
    const OF_THE_POD: [&str; 4] = ["Insufficient", "Pod's node affinity", "affinity rules", "topology spread"];
    let says = |words: &&str| message.contains(words);
    OF_THE_VOLUME.iter().any(says) && !OF_THE_POD.iter().any(says)
}

fn etcd_container(status: &PodStatus) -> Option<&ContainerStatus> {
    let containers = status.container_statuses.as_deref().unwrap_or_default();
    // An adopted Pod may call it something else.
    containers.iter().find(|container| container.name == CONTAINER).or(containers.first())
}

fn diagnose_container(container: &ContainerStatus, has_no_peers: bool) -> (Phase, Option<String>) {
    let state = container.state.as_ref();
    if state.is_some_and(|state| state.running.is_some()) {
        return (Phase::Running, None);
    }
    let waiting = state.and_then(|state| state.waiting.as_ref());
    let waits_for = waiting.and_then(|waiting| waiting.reason.as_deref());
    if waits_for.is_some_and(|reason| reason.contains("Image")) {
        return (Phase::ImagePull, waiting.and_then(why_waiting));
    }
    let this_exit = state.and_then(|state| state.terminated.as_ref());
    let last_exit = container.last_state.as_ref().and_then(|state| state.terminated.as_ref());
    match this_exit.or(last_exit) {
        Some(exit) => diagnose_exit(exit, has_no_peers),
        None => (Phase::Starting, waiting.and_then(why_waiting)),
    }
}

fn why_waiting(waiting: &ContainerStateWaiting) -> Option<String> {
    let reason = waiting.reason.as_deref()?;
    match &waiting.message {
        // The message of a back-off holds its length, which grows.
        Some(message) if reason != BACKING_OFF => Some(format!("{reason}: {message}")),
        Some(_) | None => Some(reason.into()),
    }
}

fn diagnose_exit(exit: &ContainerStateTerminated, has_no_peers: bool) -> (Phase, Option<String>) {
    if exit.reason.as_deref() == Some(OUT_OF_MEMORY) {
        return (Phase::CrashLoop, Some(format!("{OUT_OF_MEMORY}: it ran out of memory")));
    }
    let log = exit.message.as_deref().unwrap_or_default();
    let cause = last_words::cause(log).unwrap_or_else(|| format!("it exited with code {}", exit.exit_code));
    (last_words::phase(log, has_no_peers), Some(cause))
}
