//! The end of adopting a running cluster, and the watch that is kept afterwards.
//!
//! Until every object has been taken over, no member is changed: some would only look absent.

use super::Pass;
use super::adoption::Withheld;
use crate::observation::Kind;
use crate::situation::Situation;
use crate::step::{Step, Write};
use crate::wait::Wait;

impl Pass<'_> {
    pub(super) fn finish_takeover(&mut self, withheld: &Withheld) {
        let situation @ Situation { seen, ledger } = self.situation;
        self.wait(Wait::Adopting);
        let mut fittings = seen.config_map.iter().map(|map| &map.object).chain(&seen.fittings);
        let serve = ledger.seats.iter().all(|seat| situation.pod(&seat.name).is_none_or(|pod| pod.serving));
        // The source's disruption budget goes with the remnants, so this cluster's must be there first.
        let has_budget = seen.fittings.iter().any(|object| object.kind == Kind::Budget);
        if !withheld.is_empty() || !serve || !has_budget || !fittings.all(|object| situation.is_own(object)) {
            return;
        }
        let mut next = ledger.clone();
        let Some(source) = &mut next.source else { return };
        match seen.remnants.iter().find(|remnant| source.remnants.contains(remnant)) {
            Some(it) => {
                self.propose(Step::new(format!("delete {} {}", it.kind, it.name), [Write::DeleteRemnant(it.clone())]))
            }
            None => {
                source.parts.clear();
                // Only what could make Pods again is worth watching for.
                source.remnants.retain(|remnant| matches!(remnant.kind.as_str(), "StatefulSet" | "EtcdCluster"));
                self.propose(Step::new("finish adopting the source", [Write::ledger(next)]));
            }
        }
    }

    pub(super) fn watch_source(&mut self) {
        for remnant in &self.situation.seen.remnants {
            self.wait(Wait::SourceReappeared(format!("{} {} of {}", remnant.kind, remnant.name, remnant.api_version)));
        }
    }
}
