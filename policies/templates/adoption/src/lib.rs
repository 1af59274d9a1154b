//! The built-in adoption policy, with one change: it adopts nothing that has the label `example.com/hands-off`.
//!
//! The built-in logic is in sdk/src/builtin/adoption.rs.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::adoption::{Action, Claim, Decision, Policy};
use quorate_policy::{Snapshot, builtin};

/// The settings are the built-in policy's. To add your own, put `default, deny_unknown_fields` for `transparent`.
/// The built-in ones then move under the key `builtin`, in settings.schema.json and in your EtcdPolicies too.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
struct MyPolicy {
    builtin: builtin::Adoption,
}

export!(adoption: MyPolicy);

impl Policy for MyPolicy {
    fn decide(&self, snapshot: &Snapshot, claim: &Claim) -> Decision {
        let decision = self.builtin.decide(snapshot, claim);
        if decision.action == Action::Adopt && claim.candidate.label("example.com/hands-off").is_some() {
            log!("the built-in policy would adopt it: {}", decision.reason);
            return Action::Refuse.because("it is labelled hands-off");
        }
        decision
    }

    fn validate(&self) -> Result<(), String> {
        self.builtin.validate()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_policy::testing::*;

    #[test]
    fn adopts_an_orphan_unless_it_is_labelled() {
        let mut orphan = claim("PersistentVolumeClaim").left_by("this");
        assert_eq!(MyPolicy::default().decide(&cluster(3), &orphan).action, Action::Adopt);
        orphan.candidate.labels.push(("example.com/hands-off".into(), "true".into()));
        assert_eq!(MyPolicy::default().decide(&cluster(3), &orphan).action, Action::Refuse);
    }
}
