//! An object's metadata.

use crate::API_VERSION;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use quorate_core::model::{Metadata, Reference};
use serde::Deserialize;
use serde_json::Value;

pub fn named(name: &str, metadata: &Metadata) -> ObjectMeta {
    let owners = owner_references(metadata.controller.as_ref(), &metadata.other_owners);
    ObjectMeta {
        name: Some(name.into()),
        labels: Some(metadata.labels.clone()),
        annotations: Some(metadata.annotations.clone()),
        finalizers: Some(metadata.finalizers.clone()),
        owner_references: Some(owners),
        ..ObjectMeta::default()
    }
}

/// The controller is one of Quorate's own kinds. The others are as they were read.
pub fn owner_references(controller: Option<&Reference>, others: &[Value]) -> Vec<OwnerReference> {
    let others = others.iter().filter_map(|owner| OwnerReference::deserialize(owner).ok());
    others.chain(controller.map(controller_reference)).collect()
}

fn controller_reference(owner: &Reference) -> OwnerReference {
    OwnerReference {
        api_version: API_VERSION.into(),
        kind: owner.kind.clone(),
        name: owner.name.clone(),
        uid: owner.uid.to_string(),
        controller: Some(true),
        block_owner_deletion: None,
    }
}
