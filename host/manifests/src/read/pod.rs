//! What a Pod's status says about the etcd in it.

use super::{containers, last_words};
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
    let etcd = etcd_status(pod);
    let (phase, detail) = status.map_or((Phase::Starting, None), |status| diagnose(status, etcd, has_no_peers));
    let last_exit = etcd.and_then(|etcd| etcd.last_state.as_ref()?.terminated.as_ref());
    let is_ready = status.is_some_and(|status| condition(status, "Ready", "True").is_some());
    let only_etcd_is_ready = !is_ready && phase == Phase::Running && etcd.is_some_and(|etcd| etcd.ready);
    let unready_for = if only_etcd_is_ready { status.and_then(why_unready) } else { None };
    model::Pod {
        object,
        ready: is_ready || unready_for.is_some(),
        unready_for: unready_for.map(|why| printable(&why, DETAIL_LIMIT)),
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

/// None if nothing in the Pod is to blame, as when its node has gone silent.
fn why_unready(status: &PodStatus) -> Option<String> {
    let has_done_its_work = |container: &&ContainerStatus| {
        let is_init = status.init_container_statuses.iter().flatten().any(|init| init.name == container.name);
        let exit = container.state.as_ref().and_then(|state| state.terminated.as_ref());
        is_init && exit.is_some_and(|exit| exit.exit_code == 0)
    };
    if let Some(sidecar) = containers::statuses(status).find(|other| !other.ready && !has_done_its_work(other)) {
        return Some(containers::trouble(sidecar));
    }
    let unready = condition(status, "Ready", "False")?;
    if unready.reason.as_deref() == Some("ReadinessGatesNotReady") { unready.message.clone() } else { None }
}

fn diagnose(status: &PodStatus, etcd: Option<&ContainerStatus>, has_no_peers: bool) -> (Phase, Option<String>) {
    if matches!(status.phase.as_deref(), Some("Succeeded" | "Failed")) {
        return (Phase::Finished, None);
    }
    if let Some(unscheduled) = condition(status, "PodScheduled", "False") {
        return (Phase::Unschedulable, unscheduled.message.clone());
    }
    let awaits_init = etcd.is_some_and(|etcd| containers::waits_for(etcd) == Some("PodInitializing"));
    if awaits_init && let Some(blocking) = containers::blocking_init_container(status) {
        return diagnose_init_container(blocking);
    }
    etcd.map_or((Phase::Starting, None), |etcd| diagnose_container(etcd, has_no_peers))
}

/// Whatever its log says, it says nothing about etcd's data.
fn diagnose_init_container(container: &ContainerStatus) -> (Phase, Option<String>) {
    let phase = if containers::waits_for(container).is_some_and(|reason| reason.contains("Image")) {
        Phase::ImagePull
    } else if containers::has_failed(container) {
        Phase::CrashLoop
    } else {
        Phase::Starting
    };
    (phase, Some(containers::trouble(container)))
}

/// The scheduler's message lists why each node will not do. A lost node is tainted, so taints do not count.
fn blames_only_the_volume(message: &str) -> bool {
    const OF_THE_VOLUME: [&str; 3] =
        ["volume node affinity conflict", "PersistentVolume's node affinity", "[VolumeBinding]"];
    const OF_THE_POD: [&str; 4] = ["Insufficient", "Pod's node affinity", "affinity rules", "topology spread"];
    let says = |words: &&str| message.contains(words);
    OF_THE_VOLUME.iter().any(says) && !OF_THE_POD.iter().any(says)
}

fn etcd_status(pod: &Pod) -> Option<&ContainerStatus> {
    let in_spec = pod.spec.as_ref().and_then(containers::etcd_container);
    let name = in_spec.map_or(CONTAINER, |container| &container.name);
    pod.status.as_ref()?.container_statuses.as_ref()?.iter().find(|container| container.name == name)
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
