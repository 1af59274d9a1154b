//! What a Pod's status says about the agent's task in it.

use k8s_openapi::api::core::v1::{ContainerState, ContainerStateTerminated, Pod, PodStatus};
use quorate_core::model::{AgentPod, Kind, Progress};

pub fn agent_pod(pod: &Pod) -> AgentPod {
    let blank = PodStatus::default();
    let status = pod.status.as_ref().unwrap_or(&blank);
    let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let states: Vec<&ContainerState> = containers.filter_map(|container| container.state.as_ref()).collect();
    let exit_times = states.iter().filter_map(|state| state.terminated.as_ref()?.finished_at.as_ref());
    AgentPod {
        object: super::object(Kind::Pod, &pod.metadata),
        progress: progress(status, &states),
        exited: exit_times.map(super::object::timestamp).max(),
    }
}

fn progress(status: &PodStatus, states: &[&ContainerState]) -> Progress {
    let mut exits = states.iter().filter_map(|state| state.terminated.as_ref());
    let has_started = states.iter().any(|state| state.waiting.is_none());
    match status.phase.as_deref() {
        Some("Succeeded") => Progress::Done(exits.next_back().map(report).unwrap_or_default()),
        Some("Failed") => {
            let first_failure = exits.find(|exit| exit.exit_code != 0).map(report);
            Progress::Failed(status.message.clone().or(first_failure).unwrap_or_default())
        }
        _ if has_started => Progress::Running,
        _ => Progress::Waiting(why_waiting(status, states).into()),
    }
}

/// A message that is the end of a log has its cause on the last line.
fn report(exit: &ContainerStateTerminated) -> String {
    let last_line = exit.message.as_deref().and_then(|message| message.trim().lines().last());
    last_line.or(exit.reason.as_deref()).unwrap_or_default().into()
}

fn why_waiting<'a>(status: &'a PodStatus, states: &[&'a ContainerState]) -> &'a str {
    let scheduling = status.conditions.iter().flatten().find(|condition| condition.type_ == "PodScheduled");
    let from_scheduler = scheduling.and_then(|condition| condition.message.as_deref());
    let from_kubelet = states.iter().find_map(|state| state.waiting.as_ref()?.message.as_deref());
    from_scheduler.or(from_kubelet).unwrap_or("if that lasts, check that its Secret or volume exists")
}
