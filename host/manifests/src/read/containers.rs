//! Telling etcd's container from the others in its Pod, and saying what is wrong with one of those.
//!
//! Another container's log may hold anything, so none of it is quoted.

use crate::CONTAINER;
use k8s_openapi::api::core::v1::{Container, ContainerStatus, PodSpec, PodStatus};
use quorate_core::model::{CLIENT_PORT, PEER_PORT};

/// An adopted Pod may call it something else, and may have a sidecar ahead of it.
pub fn etcd_container(spec: &PodSpec) -> Option<&Container> {
    let listens_on = |container: &Container, number: u16| {
        container.ports.iter().flatten().any(|port| port.container_port == i32::from(number))
    };
    let has_data_dir = |container: &Container| {
        let mut words = container.command.iter().chain(&container.args).flatten();
        let mut variables = container.env.iter().flatten();
        words.any(|word| word.contains("--data-dir")) || variables.any(|variable| variable.name == "ETCD_DATA_DIR")
    };
    let find = |test: &dyn Fn(&Container) -> bool| spec.containers.iter().find(|container| test(container));
    find(&|container| container.name == CONTAINER)
        .or_else(|| find(&|container| listens_on(container, PEER_PORT)))
        .or_else(|| find(&has_data_dir))
        .or_else(|| find(&|container| listens_on(container, CLIENT_PORT)))
        .or(spec.containers.first())
}

/// Init containers first, in the order in which they start.
pub(super) fn statuses(status: &PodStatus) -> impl Iterator<Item = &ContainerStatus> {
    status.init_container_statuses.iter().chain(&status.container_statuses).flatten()
}

/// The init container, or native sidecar, that the rest of the Pod is waiting for.
pub(super) fn blocking_init_container(status: &PodStatus) -> Option<&ContainerStatus> {
    // One that has succeeded is ready. A native sidecar need only have started, which any that runs with no startup
    // probe has, so an earlier one that runs is passed over if a later one has been tried.
    let unready: Vec<_> = status.init_container_statuses.iter().flatten().filter(|init| !init.ready).collect();
    unready.iter().find(|init| has_failed(init) || is_kept_from_starting(init)).or(unready.first()).copied()
}

fn is_kept_from_starting(container: &ContainerStatus) -> bool {
    waits_for(container).is_some_and(|reason| reason != "PodInitializing")
}

pub(super) fn waits_for(container: &ContainerStatus) -> Option<&str> {
    container.state.as_ref()?.waiting.as_ref()?.reason.as_deref()
}

pub(super) fn is_running(container: &ContainerStatus) -> bool {
    container.state.as_ref().is_some_and(|state| state.running.is_some())
}

/// Whether its latest process to have ended did so with an error.
pub(super) fn has_failed(container: &ContainerStatus) -> bool {
    last_exit_code(container).is_some_and(|code| code != 0)
}

fn last_exit_code(container: &ContainerStatus) -> Option<i32> {
    let mut states = container.state.iter().chain(&container.last_state);
    states.find_map(|state| state.terminated.as_ref()).map(|exit| exit.exit_code)
}

/// For a container that is not ready. The words stay the same while it keeps crashing.
pub(super) fn trouble(container: &ContainerStatus) -> String {
    let name = &container.name;
    let waits_for = waits_for(container).filter(|reason| !matches!(*reason, "CrashLoopBackOff" | "PodInitializing"));
    match (waits_for, last_exit_code(container)) {
        (Some(reason), _) => format!("its container {name} cannot start ({reason})"),
        (None, Some(code)) => format!("its container {name} exited with code {code}"),
        (None, None) => format!("its container {name} is not ready"),
    }
}
