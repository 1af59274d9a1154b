//! The built-in discovery policy, with one change: members on cordoned nodes are asked last.
//!
//! The built-in logic is in sdk/src/builtin/discovery.rs.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::discovery::{Action, Decision, Policy};
use quorate_policy::{Snapshot, builtin};

/// The settings are the built-in policy's. To add your own, put `default, deny_unknown_fields` for `transparent`.
/// The built-in ones then move under the key `builtin`, in settings.schema.json and in your EtcdPolicies too.
#[derive(Default, serde::Deserialize)]
#[serde(transparent)]
struct MyPolicy {
    builtin: builtin::Discovery,
}

export!(discovery: MyPolicy);

impl Policy for MyPolicy {
    fn decide(&self, snapshot: &Snapshot, subject: Option<&str>) -> Decision {
        let mut decision = self.builtin.decide(snapshot, subject);
        if let Action::Dial(names) = &mut decision.action {
            names.sort_by_key(|name| snapshot.member(name).is_some_and(|member| snapshot.is_on_cordoned_node(member)));
            log!("the order is {names:?}");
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
    fn asks_a_member_on_a_cordoned_node_last() {
        let decision = MyPolicy::default().decide(&cluster(3).with_node_cordoned("demo-0"), Some("demo-2"));
        assert_eq!(decision.action, Action::Dial(vec!["demo-1".into(), "demo-0".into()]));
    }
}
