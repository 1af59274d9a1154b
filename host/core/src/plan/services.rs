//! Keeping the Services and the PodDisruptionBudget as they should be.
//!
//! What a Service selects and what the spec asks of it are separate writes, so that a setting that the API server
//! refuses keeps no client from the voters.

use super::Draft;
use super::labels::relabel;
use crate::model::{
    Field, Fields, GivenKeys, Kind, Metadata, MetadataPatch, Object, Port, Routing, Service, Settings, Step, Wait,
    Write, gitops,
};
use crate::situation::Situation;

impl<'a> Draft<'a> {
    pub(super) fn keep_services(&mut self) {
        let situation @ Situation { observed, ledger } = self.situation;
        if observed.cluster.ledger.is_none() {
            return;
        }
        let mut names = ledger.services(situation.names());
        // Once made it stays, since clients may have looked its address up.
        let aliases = situation.names().aliases_service();
        if observed.services.contains_key(&aliases) || observed.cluster.needs_aliases_service(ledger) {
            names.insert(aliases);
        }
        for name in names {
            match observed.services.get(&name) {
                Some(existing) => self.keep_service(existing),
                None => self.create_service(name),
            }
        }
        self.keep_budget();
    }

    fn create_service(&mut self, name: String) {
        let situation = self.situation;
        let routing = Routing::wanted(situation.names(), situation.ledger, &name);
        let inherited = situation.ledger.source.as_ref().and_then(|source| source.services.get(&name)).cloned();
        let settings = self.settings_of(&name).map(Settings::for_new_service).unwrap_or_default();
        let mut metadata = self.child_metadata();
        metadata.annotations.extend(settings.all_annotations());
        gitops::protect(&mut metadata.annotations);
        metadata.labels.extend(settings.labels);
        let mut fields = settings.fields;
        if name == situation.names().aliases_service() {
            fields.insert(Field::IpFamilyPolicy, "PreferDualStack".into());
        }
        let summary = format!("create {} {name}", Kind::Service);
        self.propose(Step::upkeep(summary, [Write::CreateService { name, metadata, routing, inherited, fields }]));
    }

    fn keep_service(&mut self, existing: &Service) {
        let situation = self.situation;
        let object = &existing.object;
        let mut routing = Routing::wanted(situation.names(), situation.ledger, &object.name);
        let settings = self.settings_of(&object.name);
        let usual_ports = routing.ports.clone();
        let spec_gives_ports = settings.is_some_and(|settings| settings.fields.contains_key(&Field::Ports));
        if spec_gives_ports || GivenKeys::of(object).fields.contains(&Field::Ports) {
            routing.ports.clear();
        }
        if !existing.routing.satisfies(&routing) && self.may_update(object) {
            let write = Write::UpdateService { existing: existing.clone(), routing };
            self.propose(Step::upkeep(format!("update {object}"), [write]));
        } else if let Some(settings) = settings {
            self.configure(object, &existing.fields, settings, &usual_ports);
        }
    }

    /// None for any but the client Service, and while the spec cannot be read.
    fn settings_of(&self, service: &str) -> Option<&'a Settings> {
        let situation = self.situation;
        let network = situation.spec().network.as_ref()?;
        if service == situation.ledger.client_service(situation.names()) { Some(&network.service) } else { None }
    }

    fn configure(&mut self, object: &Object, actual: &Fields, settings: &Settings, usual_ports: &[Port]) {
        if let Some(patch) = settings.patch(object, actual, usual_ports)
            && self.may_update(object)
        {
            let write = Write::Configure { object: object.clone(), patch };
            self.propose(Step::upkeep(format!("apply the spec's settings to {object}"), [write]));
        }
    }

    fn keep_budget(&mut self) {
        let asked = &self.situation.spec().budget;
        if asked.is_off {
            return self.delete_budget();
        }
        let selector = self.situation.stamp().voters();
        let size = self.view.voters().count().max(self.view.desired());
        let min_available = self.view.eviction_floor().max(asked.min_available(size));
        let Some(existing) = &self.situation.observed.budget else {
            let name = self.situation.names().cluster.clone();
            let summary = format!("create {} {name}", Kind::Budget);
            let write = Write::CreateBudget { name, metadata: self.child_metadata(), selector, min_available };
            return self.propose(Step::upkeep(summary, [write]));
        };
        let is_right =
            existing.min_available == Some(min_available) && existing.selector == selector && !existing.has_other_terms;
        if is_right {
            self.configure(&existing.object, &existing.fields, &asked.settings, &[]);
        } else if self.may_update(&existing.object) {
            let write = Write::UpdateBudget { existing: existing.clone(), selector, min_available };
            self.propose(Step::upkeep(format!("update {}", existing.object), [write]));
        }
    }

    fn delete_budget(&mut self) {
        if let Some(budget) = &self.situation.observed.budget
            && self.may_update(&budget.object)
        {
            self.delete_unwanted(&budget.object);
        }
    }

    pub(super) fn delete_unwanted(&mut self, object: &Object) {
        if self.situation.may_rewrite(object) && !object.deleting {
            self.propose(Step::upkeep(format!("delete {object}"), [Write::DeleteUnwanted(object.clone())]));
        }
    }

    /// For an object that is written whole. One that is someone else's is reported instead.
    pub(super) fn should_rewrite(&mut self, object: &Object, wanted: &Metadata, has_right_content: bool) -> bool {
        if !self.situation.may_rewrite(object) {
            self.wait(Wait::NameTaken(object.to_string()));
            return false;
        }
        let has_right_metadata =
            object.metadata.controller == wanted.controller && relabel(object, wanted) == MetadataPatch::default();
        let is_right = has_right_content && has_right_metadata;
        !is_right && !object.deleting
    }

    pub(super) fn child_metadata(&self) -> Metadata {
        self.situation.stamp().metadata(Some(self.situation.observed.cluster.reference()))
    }

    /// Until every Pod has been taken over, only the source's selectors find them all.
    fn may_update(&self, object: &Object) -> bool {
        self.situation.is_own(object) && !self.situation.ledger.is_taking_over()
    }
}
