//! What any object's metadata says.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference, Time};
use quorate_core::Timestamp;
use quorate_core::model::{Kind, Metadata, Object, Reference, SourceObject, SourceReference};
use std::sync::Arc;

pub fn object(kind: Kind, metadata: &ObjectMeta) -> Object {
    let other_owners = metadata.owner_references.iter().flatten().filter(|owner| owner.controller != Some(true));
    Object {
        kind,
        name: metadata.name.clone().unwrap_or_default(),
        uid: metadata.uid.clone().unwrap_or_default().into(),
        version: metadata.resource_version.clone().unwrap_or_default(),
        created: created(metadata),
        deleting: metadata.deletion_timestamp.is_some(),
        metadata: Arc::new(Metadata {
            labels: metadata.labels.clone().unwrap_or_default(),
            annotations: metadata.annotations.clone().unwrap_or_default(),
            finalizers: metadata.finalizers.clone().unwrap_or_default(),
            controller: controller(metadata).map(reference),
            other_owners: other_owners.map(|owner| serde_json::json!(owner)).collect(),
        }),
    }
}

pub fn created(metadata: &ObjectMeta) -> Timestamp {
    metadata.creation_timestamp.as_ref().map_or(0, timestamp)
}

pub(super) fn timestamp(time: &Time) -> Timestamp {
    time.0.as_second().try_into().unwrap_or(0)
}

pub fn controller(metadata: &ObjectMeta) -> Option<&OwnerReference> {
    metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

fn reference(owner: &OwnerReference) -> Reference {
    Reference { kind: owner.kind.clone(), name: owner.name.clone(), uid: owner.uid.as_str().into() }
}

/// The object that has the name of one of a source's own now. It may be another than the one that is listed.
pub fn source_object(listed: &SourceReference, metadata: &ObjectMeta) -> SourceObject {
    SourceObject {
        reference: SourceReference { uid: metadata.uid.clone().unwrap_or_default().into(), ..listed.clone() },
        version: metadata.resource_version.clone().unwrap_or_default(),
        finalizers: metadata.finalizers.clone().unwrap_or_default(),
        deleting: metadata.deletion_timestamp.is_some(),
    }
}
