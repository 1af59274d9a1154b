//! The built-in maintenance policy, with one change: routine care waits while the cluster has `example.com/busy`.
//!
//! The built-in logic is in sdk/src/builtin/maintenance.rs.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::maintenance::{Action, Decision, Policy};
use quorate_policy::{Snapshot, builtin};

/// The settings are the built-in policy's. To add your own, put `default, deny_unknown_fields` for `transparent`.
/// The built-in ones then move under the key `builtin`, in settings.schema.json and in your EtcdPolicies too.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
struct MyPolicy {
    builtin: builtin::Maintenance,
}

export!(maintenance: MyPolicy);

impl Policy for MyPolicy {
    fn decide(&self, snapshot: &Snapshot) -> Decision {
        let decision = self.builtin.decide(snapshot);
        let is_full = snapshot.members.iter().any(|member| member.has_alarm("NOSPACE"));
        if snapshot.cluster.annotation("example.com/busy").is_some() && !is_full {
            log!("the built-in policy says: {}", decision.reason);
            return Action::Wait.because("the cluster is busy");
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
    fn defragments_unless_the_cluster_is_busy() {
        let snapshot = cluster(3).with("demo-1", |member| member.sized(900, 100));
        assert_eq!(MyPolicy::default().decide(&snapshot).action, Action::Defragment("demo-1".into()));
        let busy = snapshot.annotated("example.com/busy", "true");
        assert_eq!(MyPolicy::default().decide(&busy).action, Action::Wait);
    }
}
