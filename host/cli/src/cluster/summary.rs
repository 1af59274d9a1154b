//! A cluster's status in words, as `status` and `explain` both print it.

use super::{holds, shown};
use crate::output::table;
use quorate_api::cluster_status::{EtcdClusterStatus, Hold};
use quorate_core::model::Health;

/// How the cluster is, in a sentence or three, and then each gate that holds it.
pub fn summary(name: &str, status: &EtcdClusterStatus) -> String {
    let Some(ready) = status.condition("Ready") else {
        return format!("{name} has no status: no operator has seen it. Is Quorate running?\n");
    };
    let message = if repeats_a_hold(status, &ready.message) { "a change waits for its gates" } else { &ready.message };
    let state = if holds(status, "Ready") {
        "Ready"
    } else if is_merely_held(status) {
        "Held, and all its members are healthy"
    } else {
        "not Ready"
    };
    let mut text = format!("{name} is {state}: {}.\n", shown(message));
    if let Some(available) = status.condition("Available")
        && available.status != "True"
        && !status.members.is_empty()
    {
        text += &format!("It is not Available: {}.\n", shown(&available.message));
    }
    if let Some(stalled) = status.condition("Stalled").filter(|condition| condition.status == "True") {
        text += &format!("It is Stalled ({}) since {}.\n", shown(&stalled.reason), stalled.last_transition_time.0);
    }
    text + &gates(status)
}

/// What the operator waits for besides gates, and the warnings.
pub fn waits(status: &EtcdClusterStatus) -> String {
    let others: Vec<_> = status.waiting_for.iter().filter(|wait| !repeats_a_hold(status, wait)).collect();
    let mut text = String::new();
    if !others.is_empty() {
        text += "Waiting:\n";
        text.extend(others.iter().map(|wait| format!("  {}\n", shown(wait))));
    } else if status.holds.is_empty() {
        text += "The operator is waiting for nothing.\n";
    } else {
        text += "The operator is waiting only for the gates.\n";
    }
    for warning in &status.warnings {
        text += &format!("Warning: {}\n", shown(&warning.message));
    }
    text
}

/// A hold must not make a real fault look harmless.
fn is_merely_held(status: &EtcdClusterStatus) -> bool {
    let all_are_healthy = status.members.iter().all(|member| member.status.health == Health::Healthy.as_str());
    holds(status, "Held") && holds(status, "Available") && !holds(status, "Stalled") && all_are_healthy
}

fn repeats_a_hold(status: &EtcdClusterStatus, line: &str) -> bool {
    status.holds.iter().any(|hold| line.starts_with(&format!("the gate {} holds {}", hold.gate, hold.change)))
}

fn gates(status: &EtcdClusterStatus) -> String {
    if status.holds.is_empty() {
        return String::new();
    }
    let since = status.condition("Held").map(|held| format!(" since {}", held.last_transition_time.0));
    let header = ["  GATE", "HOLDS", "ID", "UNTIL", "REASON"].map(String::from).into();
    let rows = [header].into_iter().chain(status.holds.iter().map(row));
    format!("\nHeld{}:\n{}", since.unwrap_or_default(), table(rows))
}

fn row(hold: &Hold) -> Vec<String> {
    let until = hold.until.as_ref().map_or("-".into(), |until| until.0.to_string());
    let reason = if hold.failed { format!("the gate failed: {}", hold.reason) } else { hold.reason.clone() };
    let cells = [format!("  {}", hold.gate), hold.change.clone(), hold.change_id.clone(), until, reason];
    cells.iter().map(|cell| shown(cell)).collect()
}
