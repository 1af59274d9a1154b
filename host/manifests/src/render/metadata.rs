//! An object's metadata.

use crate::API_VERSION;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use quorate_core::model::{Kind, Metadata, Object, Reference};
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

/// With the UID and version of the object that it replaces, if any, so that it replaces no other.
pub fn replacing(name: &str, existing: Option<&Object>, metadata: &Metadata) -> ObjectMeta {
    ObjectMeta {
        uid: existing.map(|object| object.uid.to_string()),
        resource_version: existing.map(|object| object.version.clone()),
        ..named(name, metadata)
    }
}

/// The controller is a Service, or one of Quorate's own kinds. The others are as they were read.
pub fn owner_references(controller: Option<&Reference>, others: &[Value]) -> Vec<OwnerReference> {
    let others = others.iter().filter_map(|owner| OwnerReference::deserialize(owner).ok());
    others.chain(controller.map(controller_reference)).collect()
}

fn controller_reference(owner: &Reference) -> OwnerReference {
    let api_version = if owner.kind == Kind::Service.as_str() { "v1" } else { API_VERSION };
    OwnerReference {
        api_version: api_version.into(),
        kind: owner.kind.clone(),
        name: owner.name.clone(),
        uid: owner.uid.to_string(),
        controller: Some(true),
        block_owner_deletion: None,
    }
}
