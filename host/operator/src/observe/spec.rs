//! Parsing an EtcdCluster's spec, once, into what the planner works towards.

use crate::render::PodTemplate;
use quorate_api::cluster::{DeletionPolicy, EtcdClusterSpec, Medium};
use quorate_core::ledger::{Goal, Storage, Template};
use quorate_core::observation::Spec;
use serde_json::Value;

pub fn read(raw: &Value) -> Spec {
    let spec: EtcdClusterSpec = match serde_path_to_error::deserialize(raw) {
        Ok(spec) => spec,
        // The defaults keep the volumes. A pause must hold even now.
        Err(error) => return Spec { wanted: Err(error.to_string()), paused: raw["paused"] == true, ..Spec::default() },
    };
    Spec {
        wanted: wanted(&spec),
        paused: spec.paused,
        delete_volumes: spec.deletion_policy == DeletionPolicy::Delete,
        room_for_spare: spec.disruptions.room_for_spare,
        disruptions_per_hour: spec.disruptions.per_hour.try_into().unwrap_or(0),
        progress_deadline: spec.progress_deadline_seconds.try_into().unwrap_or(0),
        reuse_volumes: spec.bootstrap.and_then(|bootstrap| bootstrap.reuse_volumes),
    }
}

fn wanted(spec: &EtcdClusterSpec) -> Result<(Goal, Template), String> {
    let storage = Storage {
        bytes: spec.storage.size.units().map_err(|why| format!("storage.size: {why}"))?,
        class: spec.storage.storage_class_name.clone(),
        memory: spec.storage.medium == Medium::Memory,
    };
    let pod = serde_json::to_value(PodTemplate::new(spec, &storage)?).map_err(|error| error.to_string())?;
    let template = Template { version: spec.version.parse()?, pod };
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
    quorate_sandbox::digest(format!("{} {pod}", template.version).as_bytes())["sha256:".len()..][..12].into()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    fn revision(spec: Value) -> String {
        super::read(&spec).wanted.unwrap().0.revision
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

    #[test]
    fn an_undecodable_spec_names_its_field_and_stays_paused() {
        let spec = super::read(&json!({"version": "3.6.17", "replicas": "three", "paused": true}));
        assert!(spec.wanted.unwrap_err().starts_with("replicas: invalid type"));
        assert!(spec.paused && !spec.delete_volumes);
    }
}
