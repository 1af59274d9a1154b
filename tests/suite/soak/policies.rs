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
    for hook in Hook::CHOOSERS {
        contains(&run(&format!("quorate policy check {}", compiled(hook.as_str()))), "500 of 500 histories");
    }
    let settings = tempfile::NamedTempFile::new().unwrap();
    let window = json!({"start": "09:00", "duration": "8h", "timeZone": "Europe/Berlin"});
    std::fs::write(&settings, json!({"windows": [window], "backupWithin": "1h"}).to_string()).unwrap();
    let command = format!("quorate policy check builtin:gate --settings {}", settings.path().display());
    contains(&run(&command), "500 of 500 histories");
}
