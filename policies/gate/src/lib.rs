//! The common rules, by settings. A change goes ahead when every rule that is given allows it.

#[macro_use]
extern crate quorate_policy;

mod after;
mod approval;
mod backup;
mod except;
mod freeze;
mod names;
mod objection;
mod only;
mod schedule;
mod settings;
mod window;
mod zone;

use quorate_policy::Snapshot;
use quorate_policy::gate::{Action, Change, Decision, Policy, WantedFacts};
use settings::Gate;

export!(gate: Gate);

impl Policy for Gate {
    fn decide(&self, snapshot: &Snapshot, change: &Change) -> Decision {
        if !self.only.applies_to(change) {
            return Action::Allow.because("its rules do not apply to this change");
        }
        let schedule = self.schedule();
        let objections = [
            self.freeze_annotation.as_ref().and_then(|freeze| freeze.objection(snapshot)),
            schedule.objection(snapshot.now),
            self.backup_within.as_ref().and_then(|backup| backup.objection(snapshot)),
            self.after.as_ref().and_then(|after| after.objection(snapshot, change)),
            // This comes last, since its reason ends in a command to copy.
            self.approval.as_ref().and_then(|approval| approval.objection(snapshot, change, &self.only)),
        ];
        let objections: Vec<_> = objections.into_iter().flatten().collect();
        if objections.is_empty() {
            return Action::Allow.because("every rule allows it");
        }
        // When the last objection ends, the window may have closed again.
        let until = objection::last_end(&objections).and_then(|end| schedule.next_opening(end));
        Decision { action: Action::Hold, reason: objection::reason(&objections), until }
    }

    fn validate(&self) -> Result<(), String> {
        self.check()
    }

    fn wanted_facts(&self) -> Vec<WantedFacts> {
        self.after.iter().flat_map(after::After::wanted_facts).collect()
    }
}

#[cfg(test)]
mod tests;
