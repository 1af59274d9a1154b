//! The end of taking over a running cluster, and the watch that is kept afterwards.
//!
//! Until every object has been taken over, no member is changed: some would only look absent.

use super::Draft;
use super::adoption::Withheld;
use crate::model::{ORPHAN, SourceObject, SourceReference, Step, Wait, Write};
use crate::situation::Situation;

/// The kinds that could make Pods again, and so are worth watching for.
const MAKE_PODS: [&str; 2] = ["StatefulSet", "EtcdCluster"];

impl Draft<'_> {
    pub(super) fn finish_takeover(&mut self, withheld: &Withheld) {
        let situation @ Situation { observed, ledger } = self.situation;
        self.wait(Wait::TakingOver);
        let all_are_own = withheld.is_empty() && observed.shared_objects().all(|object| situation.is_own(object));
        let all_serve =
            ledger.members.iter().all(|member| situation.pod(&member.name).is_none_or(|pod| pod.is_serving()));
        // The source's disruption budget is about to go, so this cluster's must be there first.
        let lacks_budget = observed.budget.is_none() && !situation.spec().budget.is_off;
        if !all_are_own || !all_serve || lacks_budget {
            return;
        }
        let mut next = ledger.clone();
        let Some(source) = &mut next.source else { return };
        let find = |listed: &SourceReference| observed.source_objects.iter().find(|object| object.reference == *listed);
        if let Some(object) = source.to_delete.iter().find_map(find) {
            return self.delete_source_object(object);
        }
        source.parts.clear();
        source.to_delete.retain(|listed| MAKE_PODS.contains(&listed.kind.as_str()));
        self.propose(Step::upkeep("finish adopting the source", [self.store(next)]));
    }

    /// Its operator's finalizers come off first: that operator would remove members, if it ever ran again.
    fn delete_source_object(&mut self, object: &SourceObject) {
        let mut finalizers = object.finalizers.clone();
        finalizers.retain(|finalizer| finalizer == ORPHAN);
        let write = if finalizers != object.finalizers {
            Write::ReleaseSourceObject { object: object.clone(), finalizers }
        } else if !object.deleting {
            Write::DeleteSourceObject(object.clone())
        } else {
            return;
        };
        self.propose(Step::upkeep(format!("delete {} {}", object.reference.kind, object.reference.name), [write]));
    }

    /// This comes first in a plan: whatever else such a source breaks, it is the cause to report.
    pub(super) fn watch_source(&mut self) {
        if self.situation.ledger.is_taking_over() {
            return;
        }
        // The source's own object is told of first, since its operator would make the others again.
        for object in self.situation.observed.source_objects.iter().rev() {
            let SourceReference { kind, name, api_version, .. } = &object.reference;
            self.wait(Wait::SourceReappeared(format!("{kind} {name} of {api_version}")));
        }
    }
}
