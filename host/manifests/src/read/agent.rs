//! What a Pod's status says about the agent's task in it.
//!
//! Only the agent's own containers count. A webhook may have added others, which may fail, or never end.

use super::containers::{self, is_running};
use crate::render::{AGENT_CONTAINER, RESTORE_STEPS};
use k8s_openapi::api::core::v1::{ContainerState, ContainerStateTerminated, ContainerStatus, Pod, PodStatus};
use quorate_core::model::{AgentPod, Kind, Progress, keys};

/// The deadline that has the kubelet stop a Pod's containers at once, and keep the Pod.
pub const STOP_AT_ONCE: i64 = 1;
/// A process that a signal has ended exits with this plus the signal's number.
const SIGNALLED: i32 = 128;

pub fn agent_pod(pod: &Pod) -> AgentPod {
    let blank = PodStatus::default();
    let status = pod.status.as_ref().unwrap_or(&blank);
    let object = super::object(Kind::Pod, &pod.metadata);
    let steps = own_containers(status);
    let is_restarted = object.label(keys::COMPONENT) == Some(keys::SHIPPER);
    let progress = progress(status, &steps, is_restarted);
    let has_ended = matches!(progress, Progress::Done(_) | Progress::Failed(_));
    let is_stopping = pod.spec.as_ref().is_some_and(|spec| spec.active_deadline_seconds == Some(STOP_AT_ONCE));
    // The kubelet itself stops native sidecars, which are among the init containers.
    let others_run = status.container_statuses.iter().flatten().any(is_running);
    let exit_times = steps.iter().filter_map(|step| exit(step)?.finished_at.as_ref());
    AgentPod {
        object,
        progress,
        exited: exit_times.map(super::object::timestamp).max(),
        lingers: has_ended && others_run && !is_over(status) && !is_stopping,
    }
}

/// In the order in which they run.
fn own_containers(status: &PodStatus) -> Vec<&ContainerStatus> {
    let named = |name: &&str| containers::statuses(status).find(|container| container.name == *name);
    let steps: Option<Vec<_>> = RESTORE_STEPS.iter().map(named).collect();
    steps.unwrap_or_else(|| named(&AGENT_CONTAINER).into_iter().collect())
}

fn is_over(status: &PodStatus) -> bool {
    matches!(status.phase.as_deref(), Some("Succeeded" | "Failed"))
}

fn state(container: &ContainerStatus) -> Option<&ContainerState> {
    container.state.as_ref()
}

fn exit(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    state(container)?.terminated.as_ref()
}

fn progress(status: &PodStatus, steps: &[&ContainerStatus], is_restarted: bool) -> Progress {
    let exits_are_final = is_over(status) || !is_restarted;
    if exits_are_final {
        if let Some(failure) = steps.iter().filter_map(|step| exit(step)).find(|exit| exit.exit_code != 0) {
            // The Pod's message then says who sent the signal, as for an eviction or a deadline.
            let of_pod = if failure.exit_code >= SIGNALLED { status.message.clone() } else { None };
            return Progress::Failed(of_pod.unwrap_or_else(|| report(failure)));
        }
        if let Some(success) = steps.last().and_then(|last| exit(last)) {
            return Progress::Done(report(success));
        }
    }
    if is_over(status) {
        let of_another = containers::statuses(status).find(|other| containers::has_failed(other));
        return Progress::Failed(status.message.clone().or(of_another.map(containers::trouble)).unwrap_or_default());
    }
    let has_started = steps.iter().filter_map(|step| state(step)).any(|state| state.waiting.is_none());
    if has_started { Progress::Running } else { Progress::Waiting(why_waiting(status, steps)) }
}

/// A message that is the end of a log has its cause on the last line.
fn report(exit: &ContainerStateTerminated) -> String {
    let last_line = exit.message.as_deref().and_then(|message| message.trim().lines().last());
    last_line.or(exit.reason.as_deref()).unwrap_or_default().into()
}

fn why_waiting(status: &PodStatus, steps: &[&ContainerStatus]) -> String {
    let scheduling = status.conditions.iter().flatten().find(|condition| condition.type_ == "PodScheduled");
    let from_scheduler = scheduling.and_then(|condition| condition.message.clone());
    let from_kubelet = steps.iter().find_map(|step| state(step)?.waiting.as_ref()?.message.clone());
    let is_another = |blocking: &&ContainerStatus| steps.iter().all(|step| step.name != blocking.name);
    let of_another = containers::blocking_init_container(status).filter(is_another).map(containers::trouble);
    let cause = from_scheduler.or(from_kubelet).or(of_another);
    cause.unwrap_or_else(|| "if that lasts, check that its Secret or volume exists".into())
}
