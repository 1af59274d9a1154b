//! Without any one of the rules that a policy can run into, some policy does harm.

#![allow(clippy::unwrap_used)]

mod support;

use quorate_core::guard::{Rule, Switch};
use support::{first_failure, hostile};

/// The guard's unit tests cover the others, which only the operator's own steps can break.
const RULES_FOR_POLICIES: [Rule; 11] = [
    Rule::Quorum,
    Rule::OneChange,
    Rule::CaughtUp,
    Rule::LeaderLast,
    Rule::MemberCap,
    Rule::VoterFloor,
    Rule::DisruptionBudget,
    Rule::Ownership,
    Rule::Data,
    Rule::VotersOnly,
    Rule::LiveReads,
];

#[test]
fn every_guard_rule_is_needed() {
    for rule in RULES_FOR_POLICIES {
        let failure = first_failure(&format!("without the rule {rule}"), |seed| {
            let mut setup = hostile("random", seed);
            setup.planner.guard = Switch::Rule(rule).off();
            setup
        });
        let did_harm = !failure.violation.contains("never converged") && !failure.violation.contains("policy");
        assert!(did_harm, "{failure}");
    }
}
