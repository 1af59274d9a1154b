//! The built-in disowning policy, with one change: it gives nobody up during an incident.
//!
//! The built-in logic is in sdk/src/builtin/disowning.rs.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::disowning::{Action, Decision, Policy};
use quorate_policy::{Snapshot, builtin};

/// The settings are the built-in policy's. To add your own, put `default, deny_unknown_fields` for `transparent`.
/// The built-in ones then move under the key `builtin`, in settings.schema.json and in your EtcdPolicies too.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
struct MyPolicy {
    builtin: builtin::Disowning,
}

export!(disowning: MyPolicy);

impl Policy for MyPolicy {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let decision = self.builtin.decide(snapshot);
        if let (Action::Disown(name), Some(incident)) = (&decision.action, snapshot.platform_fact("incident")) {
            log!("the built-in policy would disown {name}: {}", decision.reason);
            return Action::Wait.because(format!("every member is kept until the end of {incident}"));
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
    fn replaces_a_dead_member_but_not_during_an_incident() {
        let snapshot = cluster(3).with("demo-1", |member| member.down_for(600));
        assert_eq!(MyPolicy::default().decide(&snapshot).action, Action::Disown("demo-1".into()));
        let during_incident = snapshot.with_platform_fact("incident", "INC-4711");
        assert_eq!(MyPolicy::default().decide(&during_incident).action, Action::Wait);
    }
}
