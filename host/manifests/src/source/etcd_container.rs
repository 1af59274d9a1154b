//! What carries over of etcd's own container: the pull policy, the environment and the probes' timings.
//!
//! The next Pod runs etcd's own image with the operator's probes, so nothing that was meant for a script is kept.

use super::plain_secrets::spells_out_secret;
use super::process::Process;
use crate::CONTAINER;
use crate::release::PEERS_TO_JOIN;
use crate::render::{SECONDS_OF_SILENCE, SECONDS_TO_LOAD};
use k8s_openapi::api::core::v1::{Container, EnvVar, Probe, VolumeMount};
use quorate_api::pod_template::{FLAG_PREFIX, NOT_A_FLAG};
use std::collections::BTreeSet;
use std::path::Path;

/// The variables of scripts and of etcdctl, by how their names start.
const NOT_FOR_ETCD: [&str; 5] = ["BITNAMI_", "ALLOW_NONE_AUTHENTICATION", "MY_POD_", "MY_STS_NAME", "ETCDCTL_"];
/// Kubernetes' defaults for a probe.
const DEFAULT_PERIOD: i32 = 10;
const DEFAULT_TIMEOUT: i32 = 1;
const DEFAULT_FAILURES: i32 = 3;

/// `declared` is the container in the source's template. None if there is nothing to carry over.
pub fn carry(process: &Process, declared: &Container, losses: &mut BTreeSet<String>) -> Option<Container> {
    let empty = Container { name: CONTAINER.into(), ..Container::default() };
    let container = Container {
        image_pull_policy: pull_policy(process, declared, losses),
        env: environment(process, declared, losses),
        startup_probe: patient_probe("startup", declared.startup_probe.as_ref(), SECONDS_TO_LOAD, losses),
        liveness_probe: patient_probe("liveness", declared.liveness_probe.as_ref(), SECONDS_OF_SILENCE, losses),
        readiness_probe: declared.readiness_probe.as_ref().map(|probe| readiness_probe(probe, losses)),
        ..empty.clone()
    };
    for mount in declared.volume_mounts.iter().flatten().filter(|mount| is_lost(process, mount)) {
        losses.insert(format!("the files in {}", mount.mount_path));
    }
    list_inherited_variables(process, declared, losses);
    if container == empty { None } else { Some(container) }
}

fn pull_policy(process: &Process, declared: &Container, losses: &mut BTreeSet<String>) -> Option<String> {
    match declared.image_pull_policy.as_deref()? {
        "IfNotPresent" => None,
        "Never" if !process.runs_etcds_own_image() => {
            losses.insert("the pull policy Never, since the image changes".into());
            None
        }
        policy => Some(policy.into()),
    }
}

fn environment(process: &Process, declared: &Container, losses: &mut BTreeSet<String>) -> Option<Vec<EnvVar>> {
    let mut kept: Vec<EnvVar> = Vec::new();
    // A variable can refer only to earlier ones, so those that are referred to are met later this way.
    for variable in declared.env.iter().flatten().rev() {
        let name = &variable.name;
        let value = variable.value.as_deref().unwrap_or_default();
        let is_referred_to = kept.iter().any(|later| refers_to(later, name));
        let is_flag = name.starts_with(FLAG_PREFIX) && name != NOT_A_FLAG;
        let is_for_script = NOT_FOR_ETCD.iter().any(|prefix| name.starts_with(prefix));
        let names_the_pod = variable.value_from.as_ref().is_some_and(|source| source.field_ref.is_some());
        let is_part_of_flag = name == PEERS_TO_JOIN;
        let is_unused_pod_field = names_the_pod && !is_referred_to;
        if is_flag || is_part_of_flag || is_unused_pod_field {
            continue;
        }
        let names_a_mounted_file = process.locate(value).is_some();
        let refers_to_a_flag = value.contains(&format!("$({FLAG_PREFIX}"));
        if is_for_script && !is_referred_to {
            losses.insert(format!("the variable {name}, which etcd does not read"));
        } else if spells_out_secret(variable, process.setting("root-password")) {
            losses.insert(format!("the variable {name}, which may hold a password in plain text"));
        } else if names_a_mounted_file || refers_to_a_flag {
            losses.insert(format!("the variable {name}, which refers to what the next Pod does not have"));
        } else {
            kept.push(variable.clone());
        }
    }
    kept.reverse();
    if kept.is_empty() { None } else { Some(kept) }
}

fn refers_to(variable: &EnvVar, other: &str) -> bool {
    variable.value.as_ref().is_some_and(|value| value.contains(&format!("$({other})")))
}

/// Those of a ConfigMap that are flags have been read as settings.
fn list_inherited_variables(process: &Process, declared: &Container, losses: &mut BTreeSet<String>) {
    for source in declared.env_from.iter().flatten() {
        if let Some(secret) = &source.secret_ref {
            losses.insert(format!("the variables from the Secret {}", secret.name));
        }
        let data = source.config_map_ref.as_ref().and_then(|map| process.config_map(&map.name));
        for name in data.iter().flat_map(|data| data.keys()).filter(|name| !name.starts_with(FLAG_PREFIX)) {
            losses.insert(format!("the variable {name}, which comes from a ConfigMap"));
        }
    }
}

/// Scratch space is no loss, and nor is a mount that a setting leads to: that is carried over, or listed itself.
fn is_lost(process: &Process, mount: &VolumeMount) -> bool {
    let volume = process.spec.volumes.iter().flatten().find(|volume| volume.name == mount.name);
    let is_scratch = volume.is_some_and(|volume| volume.empty_dir.is_some());
    let mut paths = process.flags.values().chain(process.variables.values()).flat_map(|value| value.split([',', '=']));
    !is_scratch && !paths.any(|path| Path::new(path).starts_with(&mount.mount_path))
}

/// A probe that gives up sooner than the operator's would kill a member that loads or defragments a large database.
fn patient_probe(kind: &str, probe: Option<&Probe>, least: i32, losses: &mut BTreeSet<String>) -> Option<Probe> {
    let probe = probe?;
    let period = probe.period_seconds.unwrap_or(DEFAULT_PERIOD);
    let patience = i64::from(period) * i64::from(probe.failure_threshold.unwrap_or(DEFAULT_FAILURES));
    if patience < i64::from(least) {
        losses.insert(format!("the {kind} probe's timings, which would restart a busy member after {patience}s"));
        return None;
    }
    Some(timings(probe))
}

/// A rollout goes by etcd's health. With a delay it could restart one member while the last is still out of the Service.
fn readiness_probe(probe: &Probe, losses: &mut BTreeSet<String>) -> Probe {
    if probe.initial_delay_seconds.is_some_and(|delay| delay > 0) {
        losses.insert("the readiness probe's initial delay, which would keep a healthy member from clients".into());
    }
    Probe { initial_delay_seconds: None, ..timings(probe) }
}

fn timings(probe: &Probe) -> Probe {
    Probe {
        initial_delay_seconds: probe.initial_delay_seconds,
        period_seconds: probe.period_seconds,
        timeout_seconds: probe.timeout_seconds.filter(|seconds| *seconds != DEFAULT_TIMEOUT),
        success_threshold: probe.success_threshold.filter(|successes| *successes > 1),
        failure_threshold: probe.failure_threshold,
        ..Probe::default()
    }
}
