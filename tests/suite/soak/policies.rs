//! More of what policies can do, good and bad.

use crate::support::*;
use crate::together::hostility::withstand;
use quorate_core::model::Hook;

#[test]
fn no_attack_by_a_hostile_policy_costs_a_write() {
    withstand(&["random", "remove-everything", "flap"]);
}

#[test]
fn check_passes_the_built_in_policies() {
    for hook in Hook::ALL {
        contains(&run(&format!("quorate policy check {}", compiled(hook.as_str()))), "500 of 500 histories");
    }
}
