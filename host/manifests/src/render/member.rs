//! A member's EtcdMember and its volume.

use super::metadata;
use super::pod_parts::bytes;
use crate::Stamp;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, PersistentVolumeClaimSpec, VolumeResourceRequirements};
use kube::ResourceExt;
use quorate_api::member::EtcdMemberSpec;
use quorate_api::{EtcdMember, keys};
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;

/// `owner` is the cluster, or None for a member that is disowned.
pub fn member(names: &Names, ledger: &Ledger, name: &str, owner: Option<&Reference>) -> EtcdMember {
    let mut metadata = metadata::of_member(&Stamp::new(names, ledger), name, name, owner);
    // So that deleting the object does not take its Pod along.
    metadata.finalizers = Some(vec![keys::FINALIZER.into()]);
    let spec = EtcdMemberSpec { cluster_name: names.cluster.clone(), claim_name: ledger.data_path(name).claim };
    EtcdMember { metadata, spec, status: None }
}

/// It has no owner reference: no garbage collection may ever reach a volume.
pub fn volume(names: &Names, ledger: &Ledger, member: &Reference) -> PersistentVolumeClaim {
    let storage = &ledger.goal.storage;
    let requests = [("storage".into(), bytes(storage.bytes))];
    let mut claim = PersistentVolumeClaim {
        metadata: metadata::of_member(&Stamp::new(names, ledger), &Names::volume(&member.name), &member.name, None),
        spec: Some(PersistentVolumeClaimSpec {
            access_modes: Some(vec!["ReadWriteOnce".into()]),
            storage_class_name: storage.class.clone(),
            resources: Some(VolumeResourceRequirements { requests: Some(requests.into()), limits: None }),
            ..Default::default()
        }),
        status: None,
    };
    claim.annotations_mut().insert(keys::MEMBER_UID.into(), member.uid.clone());
    claim
}
