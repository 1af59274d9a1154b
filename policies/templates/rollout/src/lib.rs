//! The built-in rollout policy, with one change: it does not restart the member that `example.com/debugging` names.
//!
//! The built-in logic is in sdk/src/builtin/rollout.rs.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::rollout::{Action, Decision, Policy};
use quorate_policy::{Snapshot, builtin};

/// The settings are the built-in policy's. To add your own, put `default, deny_unknown_fields` for `transparent`.
/// The built-in ones then move under the key `builtin`, in settings.schema.json and in your EtcdPolicies too.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
struct MyPolicy {
    builtin: builtin::Rollout,
}

export!(rollout: MyPolicy);

impl Policy for MyPolicy {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let decision = self.builtin.decide(snapshot);
        if let Action::Restart(name) = &decision.action
            && snapshot.cluster.annotation("example.com/debugging") == Some(name)
        {
            log!("the built-in policy would restart {name}: {}", decision.reason);
            return Action::Wait.because(format!("{name} is being debugged"));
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
    fn restarts_an_outdated_member_unless_it_is_being_debugged() {
        let snapshot = cluster(3).with("demo-1", |member| member.outdated());
        assert_eq!(MyPolicy::default().decide(&snapshot).action, Action::Restart("demo-1".into()));
        let annotated = snapshot.annotated("example.com/debugging", "demo-1");
        assert_eq!(MyPolicy::default().decide(&annotated).action, Action::Wait);
    }
}
