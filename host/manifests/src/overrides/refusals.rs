//! What a template may not do. Each error starts with the path of the field, and says what to do instead.

use super::Overrides;
use crate::render::{DATA_MOUNT, DATA_VOLUME, ETCD_PROGRAM, JWT_MOUNT, LIVENESS_PATH, READINESS_PATH, TLS_MOUNT};
use crate::{CONTAINER, pairs};
use k8s_openapi::api::core::v1::{Container, HTTPGetAction, PodSpec, Probe};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use quorate_api::pod_template::{
    FLAG_PREFIX, NOT_A_FLAG, REFUSED_IN_ETCD, REFUSED_IN_POD, RESERVED_VOLUMES, Refused, SOURCE_MAY_HOLD_FLAGS,
    VARIABLE_IS_A_FLAG, VOLUME_IS_RESERVED,
};
use quorate_core::model::{CLIENT_PORT, METRICS_PORT, PEER_PORT};
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Component, Path};

/// The operator keeps these on every object, and would put them back.
const KEPT_LABELS: [&str; 3] = ["app.kubernetes.io/name", "app.kubernetes.io/instance", "app.kubernetes.io/managed-by"];
const ETCD_PORTS: [(&str, u16); 3] = [("client", CLIENT_PORT), ("peer", PEER_PORT), ("metrics", METRICS_PORT)];
const ETCD_PATHS: [&str; 4] = [DATA_MOUNT, TLS_MOUNT, JWT_MOUNT, ETCD_PROGRAM];
/// Time to leave the client Service, and to hand leadership over. With none at all, a Pod's name and volume would be
/// free while its process still ran.
const SHORTEST_GRACE_SECONDS: i64 = 5;

type Checked = Result<(), String>;

/// The fields that are refused whatever their value, some of which are newer than the types that decode the rest.
pub fn check_fields(template: &Value) -> Checked {
    let spec = &template["spec"];
    within("spec", has_none_of(&REFUSED_IN_POD, spec))?;
    for (index, container) in spec["containers"].as_array().into_iter().flatten().enumerate() {
        if container["name"] == CONTAINER {
            within(&format!("spec.containers[{index}]"), has_none_of(&REFUSED_IN_ETCD, container))?;
        }
    }
    Ok(())
}

fn has_none_of(fields: &[Refused], object: &Value) -> Checked {
    match fields.iter().find(|refused| !object[refused.field].is_null()) {
        Some(refused) => Err(format!("{}: {}", refused.field, refused.reason)),
        None => Ok(()),
    }
}

fn within(path: &str, checked: Checked) -> Checked {
    checked.map_err(|why| format!("{path}.{why}"))
}

pub fn check(overrides: &Overrides) -> Checked {
    let labels = &overrides.metadata.labels;
    within("metadata", pairs::check(labels, &overrides.metadata.annotations))?;
    if let Some(key) = KEPT_LABELS.iter().find(|key| labels.contains_key(**key)) {
        return Err(format!("metadata.labels: the operator keeps {key} on every object: use spec.additionalMetadata"));
    }
    within("spec", check_pod(&overrides.spec))?;
    within("spec", check_containers(&overrides.spec))
}

fn check_pod(spec: &PodSpec) -> Checked {
    if spec.dns_policy.as_deref() == Some("Default") {
        return Err("dnsPolicy: members could not find each other with the node's resolver: use dnsConfig".into());
    }
    if spec.termination_grace_period_seconds.is_some_and(|seconds| seconds < SHORTEST_GRACE_SECONDS) {
        return Err(format!(
            "terminationGracePeriodSeconds: etcd needs time to stop in order: give at least {SHORTEST_GRACE_SECONDS}"
        ));
    }
    let mut names = BTreeSet::new();
    for (index, volume) in spec.volumes.iter().flatten().enumerate() {
        if RESERVED_VOLUMES.contains(&volume.name.as_str()) {
            return Err(format!("volumes[{index}].name: {VOLUME_IS_RESERVED}"));
        }
        if !names.insert(&volume.name) {
            return Err(format!("volumes[{index}].name: {} is listed twice: keep one", volume.name));
        }
    }
    Ok(())
}

fn check_containers(spec: &PodSpec) -> Checked {
    let mut names = BTreeSet::new();
    let init_containers = spec.init_containers.as_deref().unwrap_or_default();
    for (list, containers, is_init) in
        [("containers", spec.containers.as_slice(), false), ("initContainers", init_containers, true)]
    {
        for (index, container) in containers.iter().enumerate() {
            let checked = match container.name.as_str() {
                "" => Err(format!("name: it is missing. etcd's container is named {CONTAINER}")),
                name if !names.insert(name) => Err(format!("name: {name} is listed twice: keep one")),
                CONTAINER if is_init => Err("name: that is the name of etcd's container: choose another".into()),
                CONTAINER => check_etcd(container),
                _ if is_init && container.restart_policy.is_none() => check_image(container),
                _ => check_image(container).and(check_sidecar(container)),
            };
            within(&format!("{list}[{index}]"), checked)?;
        }
    }
    Ok(())
}

fn check_image(container: &Container) -> Checked {
    if container.image.is_some() {
        return Ok(());
    }
    Err(format!("image: {} needs one. To change etcd's own container, name it {CONTAINER}", container.name))
}

/// For a container that runs while etcd does.
fn check_sidecar(container: &Container) -> Checked {
    for (index, mount) in container.volume_mounts.iter().flatten().enumerate() {
        if mount.name == DATA_VOLUME && mount.read_only != Some(true) {
            return Err(format!("volumeMounts[{index}]: only etcd may write to its data while it runs: set readOnly"));
        }
    }
    for (index, port) in container.ports.iter().flatten().enumerate() {
        if ETCD_PORTS.iter().any(|(_, number)| port.container_port == i32::from(*number)) {
            return Err(format!("ports[{index}]: etcd listens on {}: choose another port", port.container_port));
        }
    }
    Ok(())
}

fn check_etcd(etcd: &Container) -> Checked {
    check_environment(etcd)?;
    check_mounts(etcd)?;
    check_ports(etcd)?;
    check_hooks(etcd)?;
    let needs_no_quorum = "a check that needs a quorum would restart every member during an outage";
    check_probe("startupProbe", etcd.startup_probe.as_ref(), LIVENESS_PATH, needs_no_quorum)?;
    check_probe("livenessProbe", etcd.liveness_probe.as_ref(), LIVENESS_PATH, needs_no_quorum)?;
    let needs_quorum = "the disruption budget and the operator take a ready member to be part of a quorum";
    check_probe("readinessProbe", etcd.readiness_probe.as_ref(), READINESS_PATH, needs_quorum)?;
    let security = etcd.security_context.as_ref();
    if security.is_some_and(|security| security.run_as_user.is_some() || security.run_as_group.is_some()) {
        return Err("securityContext: runAsUser and runAsGroup must be those of the Pods that restore the data too: \
                    use spec.securityContext"
            .into());
    }
    Ok(())
}

fn check_environment(etcd: &Container) -> Checked {
    for (index, variable) in etcd.env.iter().flatten().enumerate() {
        if variable.name.starts_with(FLAG_PREFIX) && variable.name != NOT_A_FLAG {
            return Err(format!("env[{index}]: {} {VARIABLE_IS_A_FLAG}", variable.name));
        }
    }
    for (index, source) in etcd.env_from.iter().flatten().enumerate() {
        let prefix = source.prefix.as_deref().unwrap_or_default();
        if prefix.starts_with(FLAG_PREFIX) || FLAG_PREFIX.starts_with(prefix) {
            return Err(format!("envFrom[{index}]: {SOURCE_MAY_HOLD_FLAGS}"));
        }
    }
    Ok(())
}

fn check_mounts(etcd: &Container) -> Checked {
    for (index, mount) in etcd.volume_mounts.iter().flatten().enumerate() {
        within(&format!("volumeMounts[{index}]"), check_path("mountPath", &mount.mount_path))?;
    }
    for (index, device) in etcd.volume_devices.iter().flatten().enumerate() {
        within(&format!("volumeDevices[{index}]"), check_path("devicePath", &device.device_path))?;
    }
    Ok(())
}

fn check_path(field: &str, text: &str) -> Checked {
    let path = Path::new(text);
    if !path.has_root() || path.components().any(|part| part == Component::ParentDir) {
        return Err(format!("{field}: give a path that starts with / and has no .. in it"));
    }
    match ETCD_PATHS.iter().find(|needed| path.starts_with(needed) || Path::new(needed).starts_with(path)) {
        Some(needed) => Err(format!("{field}: {text} overlaps {needed}, which etcd needs: choose another path")),
        None => Ok(()),
    }
}

fn check_ports(etcd: &Container) -> Checked {
    for (index, port) in etcd.ports.iter().flatten().enumerate() {
        for (name, number) in ETCD_PORTS {
            let has_its_number = port.container_port == i32::from(number);
            let is_renamed = has_its_number && port.name.as_ref().is_some_and(|given| given != name);
            let is_moved = !has_its_number && port.name.as_deref() == Some(name);
            let is_not_tcp = has_its_number && port.protocol.as_ref().is_some_and(|protocol| protocol != "TCP");
            if is_renamed || is_moved || is_not_tcp {
                return Err(format!("ports[{index}]: etcd's port {name} is TCP {number}: use spec.service for others"));
            }
        }
    }
    Ok(())
}

/// Charts use hooks to add and remove members, which is the operator's to do.
fn check_hooks(etcd: &Container) -> Checked {
    let Some(lifecycle) = &etcd.lifecycle else { return Ok(()) };
    for (name, hook) in [("postStart", &lifecycle.post_start), ("preStop", &lifecycle.pre_stop)] {
        let Some(hook) = hook else { continue };
        let only_sleeps = hook.exec.is_none() && hook.http_get.is_none() && hook.tcp_socket.is_none();
        if !only_sleeps {
            return Err(format!("lifecycle.{name}: a member must start and stop with no side effects: use only sleep"));
        }
    }
    Ok(())
}

/// It may repeat the operator's handler.
fn check_probe(field: &str, probe: Option<&Probe>, path: &str, reason: &str) -> Checked {
    let Some(probe) = probe else { return Ok(()) };
    let is_the_operators = |get: &HTTPGetAction| {
        let is_metrics_port = match &get.port {
            // That is what no port at all decodes to.
            IntOrString::Int(0) => true,
            IntOrString::Int(number) => *number == i32::from(METRICS_PORT),
            IntOrString::String(name) => name == "metrics",
        };
        let is_plain = get.host.is_none() && get.http_headers.is_none() && get.scheme.as_deref() != Some("HTTPS");
        is_metrics_port && is_plain && get.path.as_deref().is_none_or(|given| given == path)
    };
    let handlers = [
        ("exec", probe.exec.is_some()),
        ("grpc", probe.grpc.is_some()),
        ("tcpSocket", probe.tcp_socket.is_some()),
        ("httpGet", probe.http_get.as_ref().is_some_and(|get| !is_the_operators(get))),
    ];
    match handlers.into_iter().find(|(_, differs)| *differs) {
        Some((handler, _)) => Err(format!("{field}.{handler}: it must get {path}, since {reason}: give only timings")),
        None => Ok(()),
    }
}
