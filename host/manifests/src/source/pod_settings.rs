//! The `podTemplate` that keeps what a source's own template says.

use super::etcd_container;
use super::inventory::Inventory;
use super::plain_secrets::spells_out_secret;
use super::process::Process;
use super::settings::is_for_every_object;
use super::sidecars::{self, Sidecars};
use k8s_openapi::api::core::v1::{PodSecurityContext, PodSpec};
use kube::ResourceExt;
use quorate_core::Pairs;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Annotations that only make a StatefulSet roll, by how their keys start.
const ROLLOUT_TRIGGERS: [&str; 2] = ["checksum/", "kubectl.kubernetes.io/restartedAt"];
const TOKEN_MOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const DEFAULT_GRACE_PERIOD: i64 = 30;

pub struct PodSettings {
    /// Null if there is nothing to carry over.
    pub template: Value,
    pub losses: BTreeSet<String>,
    pub notes: Vec<String>,
}

/// A source that has no template, as cozystack's has not, has none of these settings.
pub fn carry(inventory: &Inventory, process: &Process) -> PodSettings {
    let source = inventory.stateful_set.as_ref().map(|set| set.template.clone()).unwrap_or_default();
    let declared = source.spec.unwrap_or_default();
    let mut sidecars = sidecars::carry(process, &declared);
    let mut losses = std::mem::take(&mut sidecars.losses);
    let notes = notes(process, &declared, &sidecars);

    let declared_etcd = declared.containers.iter().find(|container| container.name == process.container.name);
    let etcd = declared_etcd.and_then(|declared| etcd_container::carry(process, declared, &mut losses));
    let spec = PodSpec {
        automount_service_account_token: if needs_token(process, &sidecars) { Some(true) } else { None },
        containers: etcd.into_iter().chain(sidecars.containers).collect(),
        init_containers: Some(sidecars.init_containers),
        volumes: Some(sidecars.volumes),
        ..pod_fields(declared)
    };
    let declared_annotations = source.metadata.and_then(|metadata| metadata.annotations).unwrap_or_default();
    let metadata =
        without_empty_fields(json!({"annotations": annotations(process, declared_annotations, &mut losses)}));
    let template = without_empty_fields(json!({"metadata": metadata, "spec": without_empty_fields(json!(spec))}));
    PodSettings { template, losses, notes }
}

/// Those that differ from Kubernetes' defaults, and have no field of their own in the spec.
fn pod_fields(declared: PodSpec) -> PodSpec {
    let security = declared.security_context.unwrap_or_default();
    let security = PodSecurityContext {
        supplemental_groups: security.supplemental_groups.filter(|groups| !groups.is_empty()),
        sysctls: security.sysctls.filter(|sysctls| !sysctls.is_empty()),
        se_linux_options: security.se_linux_options.filter(|options| *options != Default::default()),
        ..PodSecurityContext::default()
    };
    PodSpec {
        service_account_name: declared.service_account_name.filter(|account| account != "default"),
        scheduler_name: declared.scheduler_name.filter(|scheduler| scheduler != "default-scheduler"),
        runtime_class_name: declared.runtime_class_name,
        dns_policy: declared.dns_policy.filter(|policy| policy == "None"),
        dns_config: declared.dns_config,
        host_aliases: declared.host_aliases,
        share_process_namespace: declared.share_process_namespace.filter(|shares| *shares),
        termination_grace_period_seconds: declared
            .termination_grace_period_seconds
            .filter(|seconds| *seconds > DEFAULT_GRACE_PERIOD),
        security_context: Some(security),
        ..PodSpec::default()
    }
}

/// etcd never needs the service account's token. A sidecar that has it now may.
fn needs_token(process: &Process, sidecars: &Sidecars) -> bool {
    let mut mounts = process.container.volume_mounts.iter().flatten();
    sidecars.all().next().is_some() && mounts.any(|mount| mount.mount_path == TOKEN_MOUNT)
}

/// Those of the template, which may ask a webhook for a sidecar.
fn annotations(process: &Process, declared: Pairs, losses: &mut BTreeSet<String>) -> Pairs {
    let mut kept = declared;
    kept.retain(|key, value| {
        let is_trigger = ROLLOUT_TRIGGERS.iter().any(|prefix| key.starts_with(prefix));
        let is_secret = spells_out_secret(value, process.setting("root-password")) || key.contains("password");
        !is_trigger && !is_secret && !is_for_every_object(key)
    });
    for key in process.pod.annotations().keys() {
        if !kept.contains_key(key) && !is_for_every_object(key) {
            losses.insert(format!("the Pod annotation {key}"));
        }
    }
    kept
}

fn notes(process: &Process, declared: &PodSpec, sidecars: &Sidecars) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(account) = declared.service_account_name.as_ref().filter(|account| *account != "default") {
        notes.push(format!("no Pod can be made without the ServiceAccount {account}: keep it"));
    }
    if sidecars.mount_data() {
        notes.push(
            "a sidecar will mount the data volume read-only, and new members keep their data in another folder".into(),
        );
    }
    let pod_names_user = declared.security_context.as_ref().is_some_and(|context| context.run_as_user.is_some());
    if let Some(user) = process.user().run_as_user
        && !pod_names_user
    {
        for container in sidecars.all() {
            if container.security_context.as_ref().is_none_or(|context| context.run_as_user.is_none()) {
                notes.push(format!("the container {} will run as etcd's user {user}, not its image's", container.name));
            }
        }
    }
    notes
}

/// Null if no field is left.
pub fn without_empty_fields(mut object: Value) -> Value {
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, field| ![Value::Null, json!([]), json!({})].contains(field));
    }
    if object == json!({}) { Value::Null } else { object }
}
