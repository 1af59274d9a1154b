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
        let closed = schedule.objection(snapshot.now);
        let opens = closed.as_ref().and_then(|closed| closed.until);
        let objections = [
            self.freeze_annotation.as_ref().and_then(|freeze| freeze.objection(snapshot)),
            closed,
            self.backup_within.as_ref().and_then(|backup| backup.objection(snapshot, change)),
            self.after.as_ref().and_then(|after| after.objection(snapshot, change)),
            // This comes last, since its reason ends in a command to copy.
            self.approval.as_ref().and_then(|approval| approval.objection(snapshot, change, &self.only)),
        ];
        let objections: Vec<_> = objections.into_iter().flatten().collect();
        if objections.is_empty() {
            return Action::Allow.because("every rule allows it");
        }
        // If another rule holds for longer than the schedule does, the window may have closed again by then.
        let end = objection::last_end(&objections);
        let until = if end == opens { end } else { end.and_then(|end| schedule.next_opening(end)) };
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
