//! A tool such as Velero, which makes every object again with a new UID, no owner and no status. Disks are kept.

use super::World;
use super::writes::unscheduled_pod;
use quorate_core::model::{ConfigMap, History, Kind, Metadata, Object, Volume};
use std::mem::take;

/// An object in its backup.
#[derive(Clone, Debug)]
pub enum Saved {
    Cluster,
    Member(Object),
    Pod(Object),
    Volume(Volume),
    ConfigMap(ConfigMap),
}

impl World {
    /// The objects come back one a second, in an order that the seed gives. Secrets come first, and so do the
    /// Services and the disruption budget if the backup has them.
    pub(super) fn back_up_and_wipe(&mut self, seed: u64, has_services: bool) {
        let api = &mut self.api;
        let mut saved = vec![Saved::Cluster];
        saved.extend(take(&mut api.members).into_values().map(Saved::Member));
        saved.extend(take(&mut api.pods).into_values().map(|pod| Saved::Pod(pod.object)));
        saved.extend(take(&mut api.volumes).into_values().map(Saved::Volume));
        saved.extend(api.config_map.take().map(Saved::ConfigMap));
        fastrand::Rng::with_seed(seed).shuffle(&mut saved);
        self.to_recreate = saved;
        api.cluster.gone = true;
        if !has_services {
            api.services.clear();
            api.budget = None;
            api.alias_slices.clear();
            api.network_policy = None;
        }
        for machine in self.machines.values_mut() {
            machine.process = None;
        }
        for agent in take(&mut self.api.agents).into_keys() {
            self.remove_agent(&agent);
        }
        self.recreate_first();
    }

    /// From here on the model is of another namespace, into which the disks are copied with every object, or with
    /// just the claims. The original goes on elsewhere, and the copies must never dial it.
    pub(super) fn copy_to_another_namespace(&mut self, seed: Option<u64>) -> Option<()> {
        self.recovery.fenced.extend(self.api.members.keys().cloned());
        self.recovery.is_needed = true;
        self.etcd = self.etcd.successor();
        self.last_stored = None;
        self.api.cluster.names.namespace += "-copy";
        self.back_up_and_wipe(seed.unwrap_or(0), seed.is_some());
        // Or it would find no claims, and rightly start empty.
        self.to_recreate.sort_by_key(|saved| !matches!(saved, Saved::Cluster));
        if seed.is_none() {
            self.to_recreate.retain(|saved| matches!(saved, Saved::Volume(_)));
            while !self.to_recreate.is_empty() {
                self.recreate_next();
            }
            self.create_cluster(&[])?;
        }
        Some(())
    }

    fn recreate_first(&mut self) {
        let comes_first = |object: &&Object| {
            matches!(
                object.kind,
                Kind::Secret | Kind::Service | Kind::Budget | Kind::EndpointSlice | Kind::NetworkPolicy
            )
        };
        for old in self.api.objects().filter(comes_first).cloned().collect::<Vec<_>>() {
            let new = self.recreate(&old);
            if let Some(object) = self.api.find(old.kind, &old.name) {
                *object = new;
            }
        }
        self.give_services_new_addresses();
        for certificate in self.api.credentials.cert_manager.certificates.values_mut().flatten() {
            certificate.controller = None;
        }
    }

    /// One whose name has been taken in the meantime is skipped.
    pub(super) fn recreate_next(&mut self) {
        let Some(saved) = self.to_recreate.pop() else { return };
        self.disturbances += 1;
        match saved {
            Saved::Cluster => {
                self.api.cluster.object = self.recreate(&self.api.cluster.object.clone());
                self.api.cluster.history = History::default();
                self.api.cluster.gone = false;
                self.read_annotation();
            }
            Saved::Member(old) => {
                let object = self.recreate(&old);
                self.api.members.entry(old.name).or_insert(object);
            }
            Saved::Pod(old) => {
                let object = Object { created: self.now, ..self.recreate(&old) };
                self.api.pods.entry(old.name).or_insert(unscheduled_pod(object));
            }
            Saved::Volume(old) => {
                let object = self.recreate(&old.object);
                self.api.volumes.entry(object.name.clone()).or_insert(Volume { object, ..old });
            }
            Saved::ConfigMap(old) => {
                let object = self.recreate(&old.object);
                self.api.config_map.get_or_insert(ConfigMap { object, ..old });
            }
        }
    }

    fn recreate(&mut self, old: &Object) -> Object {
        let is_planted = self.planted.contains(&old.uid);
        let mut metadata = Metadata::clone(&old.metadata);
        if !is_planted {
            metadata.controller = None;
            metadata.other_owners.clear();
        }
        let new = self.new_object(old.kind, &old.name, metadata);
        if is_planted {
            self.planted.insert(new.uid.clone());
        }
        Object { created: old.created, deleting: old.deleting, ..new }
    }
}
