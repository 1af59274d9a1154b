//! Parsing an EtcdCluster's spec, once, into what the planner works towards.

use crate::render::{PodTemplate, Security, short_hash};
use quorate_api::cluster::{DeletionPolicy, EtcdClusterSpec, Medium};
use quorate_core::ledger::{Goal, Storage, Template};
use quorate_core::observation::{Recovery, Spec};

pub fn read(spec: &EtcdClusterSpec, security: Result<Security, String>) -> Spec {
    Spec {
        wanted: security.and_then(|security| wanted(spec, security)),
        paused: spec.paused,
        delete_volumes: spec.deletion_policy == DeletionPolicy::Delete,
        room_for_spare: spec.disruptions.room_for_spare,
        disruptions_per_hour: spec.disruptions.per_hour.try_into().unwrap_or(0),
        progress_deadline: spec.progress_deadline_seconds.try_into().unwrap_or(0),
        reuse_volumes: spec.bootstrap.as_ref().and_then(|bootstrap| bootstrap.reuse_volumes.clone()),
        restore: spec.bootstrap.as_ref().is_some_and(|bootstrap| bootstrap.restore.is_some()),
        recovery: spec.recovery.clone().map(|it| Recovery { approval: it.approval, member: it.from_member }),
    }
}

pub fn wanted(spec: &EtcdClusterSpec, security: Security) -> Result<(Goal, Template), String> {
    let storage = Storage {
        bytes: spec.storage.size.units().map_err(|why| format!("storage.size: {why}"))?,
        class: spec.storage.storage_class_name.clone(),
        memory: spec.storage.medium == Medium::Memory,
    };
    let (peer_tls, pod) = (security.peer_tls(), PodTemplate::new(spec, &storage, security)?);
    let template =
        Template { version: spec.version.parse()?, peer_tls, quota: Some(pod.quota()), pod: serde_json::json!(pod) };
    let goal = Goal {
        replicas: spec.replicas.try_into().map_err(|_| "replicas cannot be negative")?,
        revision: revision(&template),
        storage,
        labels: spec.additional_metadata.labels.clone(),
        annotations: spec.additional_metadata.annotations.clone(),
    };
    Ok((goal, template))
}

/// A hash of what the user asked for, never of what it renders to: neither a new release nor a webhook changes it.
fn revision(template: &Template) -> String {
    let mut pod = template.pod.clone();
    pod.sort_all_objects();
    short_hash(&format!("{} {pod}", template.version))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn revision(spec: Value) -> String {
        super::wanted(&serde_json::from_value(spec).unwrap(), Default::default()).unwrap().0.revision
    }

    /// If this changes, upgrading the operator restarts every etcd that it runs.
    #[test]
    fn the_revision_of_a_spec_never_changes() {
        assert_eq!(revision(json!({"version": "3.6.17"})), "97ee89837e3d");
    }

    #[test]
    fn equivalent_spellings_have_one_revision() {
        let spec = |version, size, cpu| json!({"version": version, "storage": {"size": size}, "resources": {"requests": {"cpu": cpu}}});
        assert_eq!(revision(spec("3.6.17", "1Gi", json!(1))), revision(spec("v3.6.17", "1024Mi", json!("1000m"))));
    }
}
