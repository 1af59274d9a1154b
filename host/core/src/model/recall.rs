//! Choosing the ledger to go by. The annotation may be older than the cluster, or gone, or not this cluster's.
//!
//! The ConfigMap holds a copy. No member starts until the ConfigMap names it, so the copy knows of all that have run.

use super::{Ledger, LedgerError, Object, Observation, keys};

impl Observation {
    /// To be called once the objects are read, and before members are probed.
    pub fn recall_ledger(&mut self) {
        if let Some(copy) = self.newer_copy() {
            self.cluster.ledger = Some(copy);
            self.cluster.ledger_error = None;
            self.cluster.ledger_is_recalled = true;
        }
        if let Some(error) = &self.cluster.ledger_error {
            // Nothing may be done on a guess. Reporting goes on, and so does deletion, which then deletes nothing.
            self.cluster.spec.wanted = Err(format!("the annotation {} is unreadable: {error}", keys::LEDGER));
        }
        if self.cluster.ledger.as_ref().is_some_and(|ledger| self.is_outlived(ledger)) {
            self.cluster.ledger = None;
        }
    }

    fn newer_copy(&self) -> Option<Ledger> {
        let cluster = &self.cluster;
        let config_map = self.config_map.as_ref()?;
        let json = config_map.ledger.as_deref()?;
        let is_unchanged = cluster.object.annotation(keys::LEDGER) == Some(json) && cluster.ledger.is_some();
        if is_unchanged || cluster.gone || matches!(cluster.ledger_error, Some(LedgerError::NewerFormat(_))) {
            return None;
        }
        let copy = Ledger::parse(json, &cluster.names).ok()??;
        let is_wanted = match &cluster.ledger {
            Some(ledger) if ledger.incarnation == copy.incarnation => copy.is_newer_than(ledger),
            Some(ledger) => self.is_later_incarnation(&copy, ledger),
            // Otherwise it is left over from an earlier cluster of this name.
            None => {
                config_map.object.is_owned_by(cluster.uid())
                    || self.has_members_of(&copy.incarnation)
                    || cluster.spec.reuse_volumes.as_ref() == Some(&copy.incarnation)
            }
        };
        if is_wanted && !self.is_outlived(&copy) { Some(copy) } else { None }
    }

    fn is_later_incarnation(&self, copy: &Ledger, ledger: &Ledger) -> bool {
        if ledger.parent() == Some(&copy.incarnation) {
            return false;
        }
        let evidence = |ledger: &Ledger| (self.has_members_of(&ledger.incarnation), ledger.age());
        copy.parent() == Some(&ledger.incarnation) || evidence(copy) > evidence(ledger)
    }

    /// Whether the live objects are of a later incarnation than the ledger's.
    fn is_outlived(&self, ledger: &Ledger) -> bool {
        if self.bar(&ledger.incarnation).is_some() {
            return true;
        }
        if self.runs_here(&ledger.incarnation) {
            return false;
        }
        let is_another = |member: &&Object| member.incarnation().is_some_and(|of| Some(&of) != ledger.parent());
        let another_runs_here =
            self.own_members().filter(is_another).any(|member| self.pods.contains_key(&member.name));
        let lineages = self.lineages();
        let has_data = lineages.iter().any(|lineage| lineage.incarnation == ledger.incarnation);
        let later_one_has = lineages.iter().any(|other| other.age > ledger.age() && self.original_of(other).is_none());
        (another_runs_here && !ledger.restoring) || (later_one_has && !has_data)
    }
}
