//! Keeping the labels and annotations of everything that the cluster owns, with no restart.

use super::Draft;
use crate::model::{
    AddedKeys, GivenKeys, Kind, Metadata, MetadataPatch, Object, Step, Write, gitops, keys, pairs_difference,
};

impl Draft<'_> {
    pub(super) fn keep_labels(&mut self) {
        let situation = self.situation;
        let observed = situation.observed;
        let common = situation.stamp().unprotected_metadata(None);
        let mut of_pods = common.clone();
        if let Some(mounted) = &observed.credentials.installed.content.mounted {
            of_pods.annotations.insert(keys::CERTIFICATES.into(), mounted.clone());
        }
        let of_volumes = situation.stamp().for_volumes(&situation.ledger.goal.storage).unprotected_metadata(None);
        let pods = observed.pods.values().map(|pod| &pod.object);
        let volumes = observed.volumes.values().map(|volume| &volume.object);
        let children = observed.members.values().chain(pods).chain(volumes).chain(observed.shared_objects());
        for object in children.filter(|object| !object.deleting) {
            let wanted = if object.kind == Kind::Pod {
                &of_pods
            } else if object.kind == Kind::Volume {
                &of_volumes
            } else {
                &common
            };
            let patch = relabel(object, wanted);
            if patch != MetadataPatch::default() && situation.is_own(object) {
                let write = Write::Relabel { object: object.clone(), patch };
                self.propose(Step::upkeep(format!("update {object}"), [write]));
            }
        }
    }

    pub(super) fn protect_unowned(&mut self) {
        for object in self.situation.unowned_to_protect().filter(|object| !object.deleting) {
            let annotations = gitops::missing_protection(object);
            if !annotations.is_empty() {
                let patch = MetadataPatch { annotations, ..MetadataPatch::default() };
                let write = Write::Relabel { object: object.clone(), patch };
                self.propose(Step::upkeep(format!("protect {object} from pruning"), [write]));
            }
        }
    }
}

/// Adds what is wanted, and takes off what the spec no longer asks for.
pub(super) fn relabel(object: &Object, wanted: &Metadata) -> MetadataPatch {
    let recorded = object.annotation(keys::ADDED_KEYS).and_then(|json| serde_json::from_str(json).ok());
    let mut added: AddedKeys = recorded.unwrap_or_default();
    // Anyone can edit that record, and must not be able to take the operator's own keys off with it.
    added.labels.retain(|key| !key.starts_with(keys::PREFIX));
    added.annotations.retain(|key| !key.starts_with(keys::PREFIX));
    added.annotations.push(keys::ADDED_KEYS.into());
    let mut annotations = pairs_difference(&object.metadata.annotations, &wanted.annotations, added.annotations);
    if gitops::needs_protection(object.kind) {
        gitops::protect_in_patch(&object.metadata.annotations, &mut annotations);
    }
    let mut patch = MetadataPatch {
        labels: pairs_difference(&object.metadata.labels, &wanted.labels, added.labels),
        annotations,
        ..MetadataPatch::default()
    };
    // Those of `spec.service` win.
    let given = GivenKeys::of(object);
    patch.labels.retain(|key, _| !given.labels.contains(key));
    patch.annotations.retain(|key, _| !given.annotations.contains(key));
    patch
}
