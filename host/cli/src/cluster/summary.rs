//! A cluster's status in words, as `status` and `explain` both print it.

use super::{shown, stalled};
use crate::output::table;
use quorate_api::cluster_status::{EtcdClusterStatus, Hold, Progress};
use quorate_api::requests::Phase;
use quorate_core::model::Health;
use std::fmt;

/// How a cluster is, in a word or a few.
pub enum State<'a> {
    Unseen,
    Ready,
    Stopped,
    /// Its members are being rolled or scaled, and nothing is wrong.
    Underway {
        progress: &'a Progress,
        is_held: bool,
    },
    Held,
    /// It matches its spec, and has yet to finish something that was asked for.
    Requested,
    Stalled {
        reason: &'a str,
    },
    Unavailable,
    NotReady {
        reason: &'a str,
    },
}

pub fn state(status: &EtcdClusterStatus) -> State<'_> {
    let Some(ready) = status.condition("Ready") else { return State::Unseen };
    if let Some(stalled) = stalled(status) {
        return State::Stalled { reason: &stalled.reason };
    }
    if ready.status == "True" {
        return if ready.reason == "Stopped" { State::Stopped } else { State::Ready };
    }
    if status.is_true("Initialized") && !status.is_true("Available") {
        return State::Unavailable;
    }
    match &status.progress {
        Some(progress) if status.is_true("Available") => State::Underway { progress, is_held: status.is_true("Held") },
        _ if is_merely_held(status) => State::Held,
        _ if ready.reason == "Requested" => State::Requested,
        _ => State::NotReady { reason: &ready.reason },
    }
}

impl fmt::Display for State<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unseen => write!(f, "no status"),
            Self::Ready => write!(f, "Ready"),
            Self::Stopped => write!(f, "Stopped"),
            Self::Underway { progress: Progress { activity, done, total }, is_held } => {
                write!(f, "{}, {done} of {total}{}", shown(activity), if *is_held { ", and Held" } else { "" })
            }
            Self::Held => write!(f, "Held"),
            Self::Requested => write!(f, "working on a request"),
            Self::Stalled { reason } => write!(f, "Stalled ({})", shown(reason)),
            Self::Unavailable => write!(f, "not Available"),
            Self::NotReady { reason } => write!(f, "not Ready ({})", shown(reason)),
        }
    }
}

/// How the cluster is, in a sentence or three, and then each gate that holds it.
pub fn summary(name: &str, status: &EtcdClusterStatus) -> String {
    let Some(ready) = status.condition("Ready") else {
        return format!("{name} has no status: no operator has seen it. Is Quorate running?\n");
    };
    let message = if repeats_a_hold(status, &ready.message) { "a change waits for its gates" } else { &ready.message };
    let message = shown(message);
    let mut text = match state(status) {
        _ if ready.status == "True" => format!("{name} is Ready: {message}.\n"),
        underway @ State::Underway { .. } => format!("{name} is {underway}.\n"),
        requested @ State::Requested => format!("{name} is {requested}: {message}.\n"),
        State::Held => format!("{name} is Held, and all its members are healthy: {message}.\n"),
        _ => format!("{name} is not Ready: {message}.\n"),
    };
    if let Some(available) = status.condition("Available")
        && available.status != "True"
        && !status.members.is_empty()
    {
        text += &format!("It is not Available: {}.\n", shown(&available.message));
    }
    if let Some(stalled) = stalled(status) {
        text += &format!("It is Stalled ({}) since {}.\n", shown(&stalled.reason), stalled.last_transition_time.0);
    }
    text + &gates(status)
}

/// What the operator waits for besides gates, and the warnings. Only a status that is up to date can say "nothing".
pub fn waits(status: &EtcdClusterStatus, is_up_to_date: bool) -> String {
    let mut others: Vec<_> = status.waiting_for.iter().filter(|wait| !repeats_a_hold(status, wait)).cloned().collect();
    if others.is_empty() && status.holds.is_empty() {
        others = unfinished(status);
    }
    let mut text = String::new();
    if !others.is_empty() {
        text += "Waiting:\n";
        text.extend(others.iter().map(|wait| format!("  {}\n", shown(wait))));
    } else if !status.holds.is_empty() {
        text += "The operator is waiting only for the gates.\n";
    } else if is_up_to_date && status.is_true("Ready") {
        text += "The operator is waiting for nothing.\n";
    }
    for warning in &status.warnings {
        text += &format!("Warning: {}\n", shown(&warning.message));
    }
    text
}

/// What is left to do, for a status that names no wait.
fn unfinished(status: &EtcdClusterStatus) -> Vec<String> {
    let unready = status.condition("Ready").filter(|ready| ready.status != "True").map(|ready| ready.message.clone());
    let open = status.requests.iter().filter(|request| matches!(request.phase, Phase::Scheduled | Phase::InProgress));
    unready
        .into_iter()
        .chain(open.map(|request| format!("spec.requests.{}: {}", request.kind, request.message)))
        .collect()
}

/// A hold must not make a real fault look harmless.
fn is_merely_held(status: &EtcdClusterStatus) -> bool {
    let all_are_healthy = status.members.iter().all(|member| member.status.health == Health::Healthy.as_str());
    status.is_true("Held") && status.is_true("Available") && !status.is_true("Stalled") && all_are_healthy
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
