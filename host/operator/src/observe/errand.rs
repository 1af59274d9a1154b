//! What a Pod's status says about the agent's task in it.

use k8s_openapi::api::core::v1::Pod;

pub enum Progress {
    /// Why it has not started.
    Waiting(String),
    Running,
    /// With the agent's report.
    Done(String),
    Failed(String),
}

pub fn progress(pod: &Pod) -> Progress {
    let status = pod.status.clone().unwrap_or_default();
    let containers = status.init_container_statuses.iter().chain(&status.container_statuses).flatten();
    let states: Vec<_> = containers.filter_map(|container| container.state.as_ref()).collect();
    // A message that is the end of a log has its cause on the last line.
    let mut endings = states.iter().filter_map(|state| state.terminated.as_ref()).map(|ending| {
        let last_line = ending.message.as_deref().and_then(|message| message.trim().lines().last());
        (ending.exit_code, last_line.or(ending.reason.as_deref()).unwrap_or_default().to_owned())
    });
    match status.phase.as_deref() {
        Some("Succeeded") => Progress::Done(endings.next_back().unwrap_or_default().1),
        Some("Failed") => Progress::Failed(
            status.message.clone().or(endings.find(|(code, _)| *code != 0).map(|(_, why)| why)).unwrap_or_default(),
        ),
        _ if states.iter().any(|state| state.waiting.is_none()) => Progress::Running,
        _ => {
            let unscheduled = status
                .conditions
                .iter()
                .flatten()
                .find(|it| it.type_ == "PodScheduled")
                .and_then(|it| it.message.clone());
            let stuck = states.iter().find_map(|state| state.waiting.as_ref()?.message.clone());
            Progress::Waiting(
                unscheduled.or(stuck).unwrap_or("if that lasts, check that its Secret or volume exists".into()),
            )
        }
    }
}

/// In seconds.
pub fn age(pod: &Pod) -> u64 {
    crate::clock::now()
        .saturating_sub(pod.metadata.creation_timestamp.as_ref().map_or(0, |time| crate::clock::seconds(time.0)))
}
