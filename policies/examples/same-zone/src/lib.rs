//! A discovery policy that keeps membership queries in one zone, where traffic is free, and falls back to the rest.
//!
//! The Python and JavaScript examples are its twins.

#[macro_use]
extern crate quorate_policy;

use quorate_policy::Snapshot;
use quorate_policy::discovery::{Action, Decision, Policy};
use serde::Deserialize;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SameZone {
    /// The zone to prefer. The default is the operator's own.
    zone: Option<String>,
}

export!(discovery: SameZone);

impl Policy for SameZone {
    fn decide(&self, snapshot: &Snapshot, subject: Option<&str>) -> Decision {
        let zone = self.zone.as_deref().or(snapshot.operator_zone());
        let mut voters: Vec<_> = snapshot.healthy_voters().collect();
        if voters.len() > 1 {
            voters.retain(|voter| Some(voter.name.as_str()) != subject);
        }
        if voters.is_empty() {
            return Action::Wait.because("no voter is healthy");
        }
        if zone.is_some() {
            voters.sort_by_key(|voter| voter.zone.as_deref() != zone);
        }
        Action::Dial(voters.iter().map(|voter| voter.name.clone()).collect()).because("nearest first")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_policy::testing::*;

    #[test]
    fn asks_the_operators_zone_first() {
        let snapshot = cluster(3).with("demo-2", |member| member.in_zone("b")).with_operator_zone("b");
        let expected = ["demo-2", "demo-0", "demo-1"].map(String::from).into();
        assert_eq!(SameZone::default().decide(&snapshot, None).action, Action::Dial(expected));
    }

    #[test]
    fn asks_the_only_member_about_itself() {
        assert_eq!(SameZone::default().decide(&cluster(1), Some("demo-0")).action, Action::Dial(vec!["demo-0".into()]));
    }
}
