//! Keeping lasting names in DNS. This needs no quorum, no policy and no gate.
//!
//! The Service is made when a member is disowned. The alias is written in the pass that learns of the member's removal,
//! and its Pod is deleted in a later one, so the name resolves throughout.

use super::Draft;
use crate::model::{Aliases, Family, Metadata, Service, Step, Write, keys};
use crate::situation::Situation;

impl Draft<'_> {
    pub(super) fn keep_aliases(&mut self) {
        let situation @ Situation { observed, ledger } = self.situation;
        let service = observed.services.get(&situation.names().aliases_service());
        let Some(service) = service else { return self.drop_aliases_except(&[]) };
        // A cluster that was released comes with its aliases, which go on answering until its Service is taken over.
        if situation.is_from_source(&service.object) && situation.is_foreign(&service.object) {
            return;
        }
        if observed.cluster.ledger.is_none() || situation.may_take_back(&service.object) {
            // Whether the names are right is not known yet. But a backup tool may have brought an address that is not.
            let is_of_service = |family: &Family| {
                let aliases = observed.alias_slices.get(family).and_then(|slice| slice.aliases.as_ref());
                aliases.is_some_and(|aliases| service.addresses.contains(&aliases.address))
            };
            let sound: Vec<_> = Family::ALL.iter().copied().filter(is_of_service).collect();
            return self.drop_aliases_except(&sound);
        }
        let hostnames = ledger.aliases(situation.names());
        if hostnames.is_empty() || situation.is_foreign(&service.object) || service.object.deleting {
            return self.drop_aliases_except(&[]);
        }
        let headless = ledger.service_of_aliases(situation.names());
        let ports = observed.services.get(&headless).into_iter().flat_map(|headless| &headless.routing.ports);
        let port_name = ports.filter(|port| port.leads_to_clients()).find_map(|port| port.name.clone());
        for &address in &service.addresses {
            let port_name = port_name.clone().unwrap_or_default();
            let aliases = Aliases { service: headless.clone(), port_name, hostnames: hostnames.clone(), address };
            self.keep_slice(service, aliases);
        }
        let families: Vec<_> = service.addresses.iter().copied().map(Family::of).collect();
        self.drop_aliases_except(&families);
    }

    fn keep_slice(&mut self, owner: &Service, aliases: Aliases) {
        let situation = self.situation;
        let family = Family::of(aliases.address);
        let metadata = self.slice_metadata(owner);
        let existing = situation.observed.alias_slices.get(&family);
        if let Some(slice) = existing
            && !self.should_rewrite(&slice.object, &metadata, slice.aliases.as_ref() == Some(&aliases))
        {
            return;
        }
        let summary = format!("keep the names {}", Vec::from_iter(aliases.hostnames.iter().cloned()).join(", "));
        let name = situation.names().alias_slice(family);
        let existing = existing.map(|slice| slice.object.clone());
        self.propose(Step::upkeep(summary, [Write::StoreAliases { name, existing, metadata, aliases }]));
    }

    fn slice_metadata(&self, owner: &Service) -> Metadata {
        let mut metadata = self.situation.stamp().metadata(Some(owner.object.reference()));
        metadata.labels.insert(keys::SLICE_MANAGER.into(), keys::GROUP.into());
        // Restored, it would have no owner, and the address of a Service that is gone.
        metadata.labels.insert(keys::NOT_BACKED_UP.into(), "true".into());
        metadata
    }

    fn drop_aliases_except(&mut self, kept: &[Family]) {
        for (family, slice) in &self.situation.observed.alias_slices {
            if !kept.contains(family) {
                self.delete_unwanted(&slice.object);
            }
        }
    }
}
