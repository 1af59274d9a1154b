//! The metadata of a cluster's children.

use crate::{API_VERSION, Stamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use quorate_api::keys;
use quorate_core::decision::Reference;

pub fn owner_reference(owner: &Reference) -> OwnerReference {
    OwnerReference {
        api_version: API_VERSION.into(),
        kind: owner.kind.clone(),
        name: owner.name.clone(),
        uid: owner.uid.clone(),
        controller: Some(true),
        block_owner_deletion: None,
    }
}

pub fn of_child(stamp: &Stamp, name: &str, owner: Option<&Reference>) -> ObjectMeta {
    ObjectMeta {
        name: Some(name.into()),
        labels: Some(stamp.labels()),
        annotations: Some(stamp.annotations()),
        owner_references: owner.map(|owner| vec![owner_reference(owner)]),
        ..ObjectMeta::default()
    }
}

/// For an object that belongs to one member.
pub fn of_member(stamp: &Stamp, name: &str, member: &str, owner: Option<&Reference>) -> ObjectMeta {
    let mut metadata = of_child(stamp, name, owner);
    metadata.labels.get_or_insert_default().insert(keys::MEMBER.into(), member.into());
    metadata
}
