//! Kubernetes' garbage collector.

use super::{World, member_of_claim};
use quorate_core::model::{Object, Reference, Uid};

/// The kind of an owner that is always there.
pub const OTHER_CONTROLLER: &str = "Other";

impl World {
    pub(super) fn collect_garbage(&mut self) {
        self.finish_deleting_source_objects();
        let garbage: Vec<_> = self.api.objects().filter(|object| self.is_garbage(object)).cloned().collect();
        for object in garbage {
            self.delete(object.kind, &object.name);
        }
        self.collect_certificates();
        self.remove_unused_claims();
    }

    fn is_garbage(&self, object: &Object) -> bool {
        let metadata = &object.metadata;
        let is_live =
            |owner: &serde_json::Value| self.is_live_cluster(&owner["uid"].as_str().unwrap_or_default().into());
        let has_owners = metadata.controller.is_some() || !metadata.other_owners.is_empty();
        let has_live_owner =
            metadata.controller.iter().any(|owner| self.exists(owner)) || metadata.other_owners.iter().any(is_live);
        has_owners && !has_live_owner && !object.deleting && !self.planted.contains(&object.uid)
    }

    fn exists(&self, owner: &Reference) -> bool {
        let api = &self.api;
        self.is_live_cluster(&owner.uid)
            || owner.kind == OTHER_CONTROLLER
            || api.members.get(&owner.name).is_some_and(|member| member.uid == owner.uid)
            || api.services.get(&owner.name).is_some_and(|service| service.object.uid == owner.uid)
            || api.snapshots.get(&owner.name).is_some_and(|snapshot| snapshot.object.uid == owner.uid)
            || api.source_objects.iter().any(|object| object.reference.uid == owner.uid)
    }

    fn is_live_cluster(&self, uid: &Uid) -> bool {
        !self.api.cluster.gone && uid == self.api.cluster.uid()
    }

    fn collect_certificates(&mut self) {
        let mut certificates = std::mem::take(&mut self.api.credentials.cert_manager.certificates);
        certificates.retain(|_, certificate| {
            let controller = certificate.as_ref().ok().and_then(|certificate| certificate.controller.as_ref());
            controller.is_none_or(|uid| self.is_live_cluster(uid))
        });
        self.api.credentials.cert_manager.certificates = certificates;
    }

    /// A claim that is being deleted stays for as long as a Pod uses it.
    fn remove_unused_claims(&mut self) {
        let mut unused = Vec::new();
        for (claim, volume) in &self.api.volumes {
            if volume.object.deleting && !self.api.pods.contains_key(member_of_claim(claim)) {
                unused.push(claim.clone());
            }
        }
        for claim in unused {
            self.api.volumes.remove(&claim);
            self.machine(member_of_claim(&claim)).disk = None;
            self.change();
        }
    }
}
