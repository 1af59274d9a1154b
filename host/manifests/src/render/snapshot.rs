//! A scheduled EtcdSnapshot.

use super::metadata;
use crate::location;
use k8s_openapi::api::core::v1::LocalObjectReference;
use quorate_api::EtcdSnapshot;
use quorate_api::snapshot::EtcdSnapshotSpec;
use quorate_core::model::{Location, Metadata, Names};

pub fn snapshot(names: &Names, name: &str, metadata: &Metadata, destination: &Location) -> EtcdSnapshot {
    let spec = EtcdSnapshotSpec {
        cluster_ref: LocalObjectReference { name: names.cluster.clone() },
        destination: location::render(destination),
    };
    EtcdSnapshot { metadata: metadata::named(name, metadata), spec, status: None }
}
