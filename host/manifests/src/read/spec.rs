//! Parsing an EtcdCluster's spec, once, into what the planner works towards.

use crate::template::{PodTemplate, template_hash};
use crate::{Security, flags};
use quorate_api::Quantity;
use quorate_api::cluster::{DeletionPolicy, EtcdClusterSpec, Medium, Resources};
use quorate_core::ledger::{Goal, Storage, Template};
use quorate_core::observation::{Recovery, Spec};
use std::collections::BTreeMap;

/// `security` is what members can move to next, or why the spec's credentials cannot be used.
pub fn spec(spec: &EtcdClusterSpec, security: Result<Security, String>) -> Spec {
    let bootstrap = spec.bootstrap.as_ref();
    let recovery = spec.recovery.clone();
    Spec {
        wanted: security.and_then(|security| wanted(spec, security)),
        paused: spec.paused,
        delete_volumes: spec.deletion_policy == DeletionPolicy::Delete,
        room_for_spare: spec.disruptions.room_for_spare,
        disruptions_per_hour: spec.disruptions.per_hour.try_into().unwrap_or(0),
        progress_deadline: spec.progress_deadline_seconds.try_into().unwrap_or(0),
        reuse_volumes: bootstrap.and_then(|bootstrap| bootstrap.reuse_volumes.clone()),
        restore: bootstrap.is_some_and(|bootstrap| bootstrap.restore.is_some()),
        recovery: recovery.map(|recovery| Recovery { approval: recovery.approval, member: recovery.from_member }),
    }
}

/// The goal, and the template that it names.
pub fn wanted(spec: &EtcdClusterSpec, security: Security) -> Result<(Goal, Template), String> {
    let storage = Storage {
        bytes: spec.storage.size.units().map_err(|why| format!("storage.size: {why}"))?,
        class: spec.storage.storage_class_name.clone(),
        memory: spec.storage.medium == Medium::Memory,
    };
    let pod = pod_template(spec, &storage, security)?;
    let template = Template {
        version: spec.version.parse()?,
        peer_tls: pod.security.peer_tls(),
        quota: Some(pod.quota()),
        pod: serde_json::json!(pod),
    };
    let goal = Goal {
        replicas: spec.replicas.try_into().map_err(|_| "replicas cannot be negative")?,
        revision: template_hash(&template),
        storage,
        labels: spec.additional_metadata.labels.clone(),
        annotations: spec.additional_metadata.annotations.clone(),
    };
    Ok((goal, template))
}

fn pod_template(spec: &EtcdClusterSpec, storage: &Storage, security: Security) -> Result<PodTemplate, String> {
    let quota_follows_volume = spec.options.quota_backend_bytes.is_none();
    Ok(PodTemplate {
        image: spec.image.clone(),
        image_pull_secrets: spec.image_pull_secrets.clone(),
        resources: spec.resources.as_ref().map(canonical_resources).transpose()?,
        flags: flags::asked_for(spec)?,
        volume_bytes: if quota_follows_volume { Some(storage.bytes) } else { None },
        memory_bytes: if storage.memory { Some(storage.bytes) } else { None },
        affinity: spec.affinity.clone(),
        topology_spread_constraints: spec.topology_spread_constraints.clone(),
        tolerations: spec.tolerations.clone(),
        node_selector: spec.node_selector.clone(),
        priority_class_name: spec.priority_class_name.clone(),
        user: spec.security_context.clone(),
        security,
    })
}

/// Equal amounts get one spelling, and so one hash.
fn canonical_resources(resources: &Resources) -> Result<Resources, String> {
    Ok(Resources { requests: canonical_amounts(&resources.requests)?, limits: canonical_amounts(&resources.limits)? })
}

fn canonical_amounts(amounts: &BTreeMap<String, Quantity>) -> Result<BTreeMap<String, Quantity>, String> {
    let mut canonical = BTreeMap::new();
    for (name, amount) in amounts {
        let millis = amount.millis().map_err(|why| format!("resources: {why}"))?;
        canonical.insert(name.clone(), Quantity::from_millis(millis));
    }
    Ok(canonical)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn hash(spec: Value) -> String {
        super::wanted(&serde_json::from_value(spec).unwrap(), Default::default()).unwrap().0.revision
    }

    /// If this changes, upgrading the operator restarts every etcd that it runs.
    #[test]
    fn the_hash_of_a_spec_never_changes() {
        assert_eq!(hash(json!({"version": "3.6.17"})), "97ee89837e3d");
    }

    #[test]
    fn equivalent_spellings_have_one_hash() {
        let spec = |version, size, cpu| {
            let resources = json!({"requests": {"cpu": cpu}});
            json!({"version": version, "storage": {"size": size}, "resources": resources})
        };
        assert_eq!(hash(spec("3.6.17", "1Gi", json!(1))), hash(spec("v3.6.17", "1024Mi", json!("1000m"))));
    }
}
