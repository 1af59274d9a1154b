//! The built-in membership policy, with one change: a learner waits while the cluster has `example.com/no-promotions`.
//!
//! The built-in logic is in sdk/src/builtin/membership.rs.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::membership::{Action, Decision, Policy};
use quorate_policy::{Snapshot, builtin};

/// The settings are the built-in policy's. To add your own, put `default, deny_unknown_fields` for `transparent`.
/// The built-in ones then move under the key `builtin`, in settings.schema.json and in your EtcdPolicies too.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
struct MyPolicy {
    builtin: builtin::Membership,
}

export!(membership: MyPolicy);

impl Policy for MyPolicy {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let decision = self.builtin.decide(snapshot);
        if let Action::Promote(name) = &decision.action
            && snapshot.cluster.annotation("example.com/no-promotions").is_some()
        {
            log!("the built-in policy would promote {name}: {}", decision.reason);
            return Action::Wait.because(format!("{name} stays a learner, as the annotation asks"));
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
    fn promotes_a_learner_unless_the_cluster_is_annotated() {
        let snapshot = cluster(3).with("demo-2", |member| member.learner());
        assert_eq!(MyPolicy::default().decide(&snapshot).action, Action::Promote("demo-2".into()));
        let annotated = snapshot.annotated("example.com/no-promotions", "true");
        assert_eq!(MyPolicy::default().decide(&annotated).action, Action::Wait);
    }
}
