//! Choosing the ledger to go by. The annotation may be older than the cluster, or gone, or not this cluster's.
//!
//! The ConfigMap holds a copy. No member starts until the ConfigMap names it, so the copy knows of all that have run.

use super::{Ledger, LedgerError, Observation, keys};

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
            Some(ledger) => copy.is_newer_than(ledger),
            // Otherwise it is left over from an earlier cluster of this name.
            None => {
                config_map.object.is_owned_by(cluster.uid())
                    || self.has_members_of(&copy.incarnation)
                    || cluster.spec.reuse_volumes.as_ref() == Some(&copy.incarnation)
            }
        };
        if is_wanted { Some(copy) } else { None }
    }

    /// Whether the live objects are of a later incarnation than the ledger's.
    fn is_outlived(&self, ledger: &Ledger) -> bool {
        let another_runs_here =
            !ledger.restoring && !self.has_members_of(&ledger.incarnation) && self.runs_another_than(ledger);
        another_runs_here || self.bar(&ledger.incarnation, Some(ledger.age())).is_some()
    }

    fn runs_another_than(&self, ledger: &Ledger) -> bool {
        let fenced = ledger.fenced.as_ref().map(|fenced| &fenced.incarnation);
        let mut running = self.own_members().filter(|member| self.pods.contains_key(&member.name));
        running.any(|member| member.incarnation().is_some_and(|incarnation| Some(&incarnation) != fenced))
    }
}
