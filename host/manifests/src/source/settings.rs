//! The spec that describes a source as it runs.
//!
//! It is JSON, because a user reads and keeps it: the spec's own type would write every default out.

use super::inventory::Inventory;
use super::process::Process;
use super::{credentials, flags};
use crate::read::storage_bytes;
use anyhow::Result;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kube::ResourceExt;
use quorate_api::Quantity;
use quorate_api::cluster::User;
use quorate_core::Pairs;
use serde_json::{Value, json};

/// The labels that tell one Pod of a StatefulSet from another.
const PER_POD: [&str; 3] =
    ["controller-revision-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"];

/// All but the version, which etcd itself is asked for. The first member stands for all.
pub fn describe(inventory: &Inventory, processes: &[Process]) -> Result<Value> {
    let process = &processes[0];
    let volumes = inventory.volumes_of(processes)?;
    let resources = process.container.resources.clone().unwrap_or_default();
    let mut annotations = process.pod.annotations().clone();
    annotations.retain(|key, _| is_carried_annotation(key));
    let with_nulls = json!({
        "replicas": processes.len(),
        "version": "",
        "storage": {"size": smallest_size(&volumes), "storageClassName": shared_class(&volumes)},
        "resources": {"requests": resources.requests, "limits": resources.limits},
        "additionalMetadata": {"labels": shared_labels(inventory, process), "annotations": annotations},
        "securityContext": user(process),
        "tls": credentials::tls(&inventory.source, process)?,
        "auth": credentials::auth(&inventory.source, process)?,
        "affinity": process.spec.affinity,
        "nodeSelector": process.spec.node_selector,
        "tolerations": process.spec.tolerations,
        "topologySpreadConstraints": process.spec.topology_spread_constraints,
        "priorityClassName": process.spec.priority_class_name,
        "imagePullSecrets": process.spec.image_pull_secrets,
        "options": flags::options(process),
        "extraArgs": flags::extra_args(process),
    });
    // Merging leaves out each field that is null.
    let mut spec = json!({});
    json_patch::merge(&mut spec, &with_nulls);
    Ok(spec)
}

pub fn is_carried_annotation(key: &str) -> bool {
    key.starts_with("prometheus.io/")
}

fn smallest_size(volumes: &[&PersistentVolumeClaim]) -> Option<Quantity> {
    let sizes = volumes.iter().filter_map(|volume| storage_bytes(volume.status.as_ref()?.capacity.as_ref()?));
    sizes.min().map(Quantity::from_units)
}

fn shared_class(volumes: &[&PersistentVolumeClaim]) -> Option<String> {
    let mut classes = volumes.iter().map(|volume| volume.spec.as_ref()?.storage_class_name.clone());
    let first = classes.next()?;
    if classes.all(|class| class == first) { first } else { None }
}

/// Selectors of Services, network policies and monitors go by the labels that all members share.
fn shared_labels(inventory: &Inventory, process: &Process) -> Pairs {
    let mut labels = process.pod.labels().clone();
    labels.retain(|key, _| !PER_POD.contains(&key.as_str()));
    labels.retain(|key, value| inventory.pods.iter().all(|pod| pod.labels().get(key) == Some(&*value)));
    labels
}

/// Whoever owns the data. Where the Pod names nobody, that is its image's user.
fn user(process: &Process) -> User {
    let of_pod = process.spec.security_context.clone().unwrap_or_default();
    let of_container = process.container.security_context.clone().unwrap_or_default();
    User {
        run_as_user: of_container.run_as_user.or(of_pod.run_as_user),
        run_as_group: of_container.run_as_group.or(of_pod.run_as_group),
        fs_group: of_pod.fs_group,
    }
}
