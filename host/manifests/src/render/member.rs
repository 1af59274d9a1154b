//! A member's EtcdMember and its volume.

use super::metadata;
use super::pod_parts::bytes;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, VolumeResourceRequirements};
use quorate_api::EtcdMember;
use quorate_api::member::EtcdMemberSpec;
use quorate_core::model::{AccessMode, Metadata, Names, Storage};

pub fn member(names: &Names, name: &str, metadata: &Metadata, claim: &str) -> EtcdMember {
    let spec = EtcdMemberSpec { cluster_name: names.cluster.clone(), claim_name: claim.into() };
    EtcdMember { metadata: metadata::named(name, metadata), spec, status: None }
}

pub fn volume(member: &str, metadata: &Metadata, storage: &Storage) -> PersistentVolumeClaim {
    let requests = [("storage".into(), bytes(storage.bytes))];
    let modes = if storage.access_modes.is_empty() { &[AccessMode::ReadWriteOnce] } else { &storage.access_modes[..] };
    PersistentVolumeClaim {
        metadata: metadata::named(&Names::volume(member), metadata),
        spec: Some(PersistentVolumeClaimSpec {
            access_modes: Some(modes.iter().map(AccessMode::to_string).collect()),
            storage_class_name: storage.class.clone(),
            resources: Some(VolumeResourceRequirements { requests: Some(requests.into()), limits: None }),
            ..Default::default()
        }),
        status: None,
    }
}
