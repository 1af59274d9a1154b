//! What members' Pods and the agent's have in common.

use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{
    Capabilities, KeyToPath, PersistentVolumeClaimVolumeSource, PodSecurityContext, PodSpec, ResourceRequirements,
    SeccompProfile, SecretVolumeSource, SecurityContext, Volume, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use quorate_api::cluster::{Resources, User};
use quorate_core::model::{DataPath, PodDefaults};
use std::collections::BTreeMap;

/// The name of a member's volume in a Pod, and where it is mounted.
pub const DATA_VOLUME: &str = "data";
pub const DATA_MOUNT: &str = "/var/lib/etcd";
const DEFAULT_ID: Option<i64> = Some(65532);
pub const DEFAULT_REQUESTS: [(&str, &str); 2] = [("cpu", "100m"), ("memory", "128Mi")];
pub const DEFAULT_USER: User = User { run_as_user: DEFAULT_ID, run_as_group: DEFAULT_ID, fs_group: DEFAULT_ID };

/// Says where a Pod may run, and as whom.
pub fn base_spec(template: &PodTemplate, defaults: PodDefaults) -> PodSpec {
    let assigned = defaults.assigned_user.map(|assigned| User {
        run_as_user: Some(assigned.user.into()),
        run_as_group: Some(assigned.fs_group.into()),
        fs_group: Some(assigned.fs_group.into()),
    });
    let user = template.user.clone().or(assigned).unwrap_or(DEFAULT_USER);
    let is_non_root = match user.run_as_user {
        Some(id) => Some(id != 0),
        None if defaults.non_root => Some(true),
        // The image's user may be root. To say so would keep the namespace's admission from choosing another.
        None => None,
    };
    PodSpec {
        automount_service_account_token: Some(false),
        // A Service named etcd would otherwise inject ETCD_* variables, which etcd reads as flags.
        enable_service_links: Some(false),
        security_context: Some(PodSecurityContext {
            run_as_user: user.run_as_user,
            run_as_group: user.run_as_group,
            run_as_non_root: is_non_root,
            fs_group: user.fs_group,
            fs_group_change_policy: Some("OnRootMismatch".into()),
            seccomp_profile: Some(SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None }),
            ..Default::default()
        }),
        tolerations: Some(template.tolerations.clone()),
        node_selector: Some(template.node_selector.clone()),
        priority_class_name: template.priority_class_name.clone(),
        image_pull_secrets: Some(template.image_pull_secrets.clone()),
        ..Default::default()
    }
}

pub fn container_security() -> SecurityContext {
    SecurityContext {
        allow_privilege_escalation: Some(false),
        read_only_root_filesystem: Some(true),
        capabilities: Some(Capabilities { drop: Some(vec!["ALL".into()]), add: None }),
        ..Default::default()
    }
}

/// Those of a container that runs etcd or etcdutl.
pub fn etcd_resources(template: &PodTemplate) -> ResourceRequirements {
    template.resources.as_ref().map_or_else(|| requests(DEFAULT_REQUESTS), requirements)
}

pub fn requirements(resources: &Resources) -> ResourceRequirements {
    ResourceRequirements {
        requests: Some(quantities(&resources.requests)),
        limits: Some(quantities(&resources.limits)),
        ..Default::default()
    }
}

pub fn requests(amounts: [(&str, &str); 2]) -> ResourceRequirements {
    let requests = amounts.map(|(name, amount)| (name.into(), Quantity(amount.into())));
    ResourceRequirements { requests: Some(requests.into()), ..Default::default() }
}

pub fn bytes(count: u64) -> Quantity {
    quantity(&quorate_api::Quantity::from_units(count))
}

fn quantities(amounts: &BTreeMap<String, quorate_api::Quantity>) -> BTreeMap<String, Quantity> {
    amounts.iter().map(|(name, amount)| (name.clone(), quantity(amount))).collect()
}

fn quantity(amount: &quorate_api::Quantity) -> Quantity {
    match amount {
        quorate_api::Quantity::Number(number) => Quantity(number.to_string()),
        quorate_api::Quantity::Text(text) => Quantity(text.clone()),
    }
}

/// Where a member's data is in its container.
pub fn data_dir(data: &DataPath) -> String {
    format!("{DATA_MOUNT}/{}", data.folder).trim_end_matches('/').into()
}

pub fn claim_volume(name: &str, claim: &str) -> Volume {
    let source = PersistentVolumeClaimVolumeSource { claim_name: claim.into(), read_only: None };
    Volume { name: name.into(), persistent_volume_claim: Some(source), ..Default::default() }
}

pub fn secret_volume(name: &str, source: SecretVolumeSource) -> Volume {
    Volume { name: name.into(), secret: Some(source), ..Default::default() }
}

/// Only these keys of a Secret, each in a file of its name.
pub fn secret_keys(secret: &str, keys: &[&str]) -> SecretVolumeSource {
    let items = keys.iter().map(|&key| KeyToPath { key: key.into(), path: key.into(), mode: None });
    SecretVolumeSource { secret_name: Some(secret.into()), items: Some(items.collect()), ..Default::default() }
}

pub fn mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount { name: volume.into(), mount_path: path.into(), ..Default::default() }
}

pub fn read_only_mount(volume: &str, path: &str) -> VolumeMount {
    VolumeMount { read_only: Some(true), ..mount(volume, path) }
}
