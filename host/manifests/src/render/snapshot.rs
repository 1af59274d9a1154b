//! An EtcdSnapshot that the operator makes, and what it records on any.

use super::metadata;
use crate::location;
use crate::receipt::Receipt;
use k8s_openapi::api::core::v1::LocalObjectReference;
use quorate_api::EtcdSnapshot;
use quorate_api::snapshot::EtcdSnapshotSpec;
use quorate_core::model::{Artifact, Location, Metadata, Names, Object, keys};
use serde_json::{Result, Value, json};

pub fn snapshot(names: &Names, name: &str, metadata: &Metadata, destination: &Location) -> Result<EtcdSnapshot> {
    let spec = EtcdSnapshotSpec {
        cluster_ref: LocalObjectReference { name: names.cluster.clone() },
        destination: Some(location::render(destination)?),
    };
    Ok(EtcdSnapshot { metadata: metadata::named(name, metadata), spec, status: None })
}

pub fn artifact_patch(snapshot: &Object, artifact: &Artifact, destination: &Location) -> Result<Value> {
    let destination = location::render(destination)?;
    let receipt = Receipt { snapshot: snapshot.name.clone(), destination, artifact: artifact.clone() };
    Ok(json!({"metadata": {"annotations": {keys::ARTIFACT: serde_json::to_string(&receipt)?}}}))
}
