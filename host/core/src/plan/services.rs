//! Keeping the Services and the PodDisruptionBudget as they should be.

use super::Draft;
use crate::model::{Kind, Metadata, Object, Routing, Step, Write};

impl Draft<'_> {
    pub(super) fn keep_services(&mut self) {
        let situation = self.situation;
        if situation.observed.cluster.ledger.is_none() {
            return;
        }
        for name in situation.ledger.services(situation.names()) {
            self.keep_service(name);
        }
        self.keep_budget();
    }

    fn keep_service(&mut self, name: String) {
        let situation = self.situation;
        let routing = Routing::wanted(situation.names(), situation.ledger, &name);
        match situation.observed.services.get(&name) {
            None => {
                let inherited = situation.ledger.source.as_ref().and_then(|source| source.services.get(&name)).cloned();
                let summary = format!("create {} {name}", Kind::Service);
                let write = Write::CreateService { name, metadata: self.child_metadata(), routing, inherited };
                self.propose(Step::upkeep(summary, [write]));
            }
            Some(existing) if existing.routing.satisfies(&routing) || !self.may_update(&existing.object) => {}
            Some(existing) => {
                let write = Write::UpdateService { existing: existing.clone(), routing };
                self.propose(Step::upkeep(format!("update {}", existing.object), [write]));
            }
        }
    }

    fn keep_budget(&mut self) {
        let selector = self.situation.stamp().voters();
        let min_available = self.view.eviction_floor();
        let Some(existing) = &self.situation.observed.budget else {
            let name = self.situation.names().cluster.clone();
            let summary = format!("create {} {name}", Kind::Budget);
            let write = Write::CreateBudget { name, metadata: self.child_metadata(), selector, min_available };
            return self.propose(Step::upkeep(summary, [write]));
        };
        let is_right =
            existing.min_available == Some(min_available) && existing.selector == selector && !existing.has_other_terms;
        if !is_right && self.may_update(&existing.object) {
            let write = Write::UpdateBudget { existing: existing.clone(), selector, min_available };
            self.propose(Step::upkeep(format!("update {}", existing.object), [write]));
        }
    }

    fn child_metadata(&self) -> Metadata {
        self.situation.stamp().metadata(Some(self.situation.observed.cluster.reference()))
    }

    /// Until every Pod has been taken over, only the source's selectors find them all.
    fn may_update(&self, object: &Object) -> bool {
        self.situation.is_own(object) && !self.situation.ledger.is_taking_over()
    }
}
