//! Each of the hostile policy's attacks in turn, on one cluster.

use crate::together::hostility::withstand;

#[test]
fn no_attack_by_a_hostile_policy_costs_a_write() {
    withstand(&["random", "remove-everything", "flap"]);
}
