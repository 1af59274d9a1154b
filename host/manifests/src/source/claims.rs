//! The `storage` that describes a source's claims.

use super::inventory::Inventory;
use super::pod_settings::without_empty_fields;
use super::process::Process;
use crate::read::{binds_claims, storage_bytes};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use quorate_api::Quantity;
use serde_json::{Value, json};

/// Labels and annotations come from the source's template: a claim also has those of its provisioner and its node.
pub fn storage(inventory: &Inventory, process: &Process, volumes: &[&PersistentVolumeClaim]) -> Value {
    let declared = template(inventory, process).map(|template| template.metadata.clone()).unwrap_or_default();
    let mut annotations = declared.annotations.unwrap_or_default();
    annotations.retain(|key, _| !binds_claims(key));
    let modes = volumes.first().and_then(|volume| volume.spec.as_ref()?.access_modes.clone());
    let mut modes = modes.unwrap_or_default();
    modes.retain(|mode| mode != "ReadOnlyMany");
    without_empty_fields(json!({
        "size": smallest_size(volumes),
        "storageClassName": shared_class(volumes),
        "accessModes": if modes == ["ReadWriteOnce"] { None } else { Some(modes) },
        "labels": declared.labels,
        "annotations": annotations,
    }))
}

/// What new members' claims will lack.
pub fn losses(inventory: &Inventory, process: &Process) -> Vec<String> {
    let spec = template(inventory, process).and_then(|template| template.spec.clone()).unwrap_or_default();
    let fields = [
        ("selector", spec.selector.is_some()),
        ("data source", spec.data_source.is_some() || spec.data_source_ref.is_some()),
        ("attributes class", spec.volume_attributes_class_name.is_some()),
    ];
    let present = fields.into_iter().filter(|(_, is_set)| *is_set);
    present.map(|(field, _)| format!("the claims' {field}, for new members")).collect()
}

fn template<'a>(inventory: &'a Inventory, process: &Process) -> Option<&'a PersistentVolumeClaim> {
    let templates = inventory.stateful_set.as_ref()?.volume_claim_templates.as_ref()?;
    templates.iter().find(|template| template.metadata.name.as_deref() == process.data_volume())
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
