//! Keeping the NetworkPolicy, if the spec asks for one.

use super::Draft;
use crate::model::{Ingress, Kind, Step, Write};
use crate::situation::Situation;

impl Draft<'_> {
    pub(super) fn keep_network_policy(&mut self) {
        let situation @ Situation { observed, ledger } = self.situation;
        let Some(network) = &situation.spec().network else { return };
        let existing = observed.network_policy.as_ref();
        let Some(callers) = network.callers.clone() else {
            if let Some(policy) = existing {
                self.delete_unwanted(&policy.object);
            }
            return;
        };
        // It knows peers by the cluster's label, which a source's Pods get one by one.
        if observed.cluster.ledger.is_none() || ledger.is_taking_over() {
            return;
        }
        let cluster = situation.names().cluster.clone();
        let ingress =
            Ingress { cluster, operator_namespace: observed.surroundings.operator_namespace.clone(), callers };
        let metadata = self.child_metadata();
        if let Some(policy) = existing
            && !self.should_rewrite(&policy.object, &metadata, policy.ingress.as_ref() == Some(&ingress))
        {
            return;
        }
        let name = situation.names().network_policy();
        let summary = format!("write {} {name}", Kind::NetworkPolicy);
        let existing = existing.map(|policy| policy.object.clone());
        self.propose(Step::upkeep(summary, [Write::StoreNetworkPolicy { name, existing, metadata, ingress }]));
    }
}
