//! The commands that read a running cluster.

mod access;
mod decisions;
mod explain;
mod operator;
mod status;

pub use access::Access;
pub use decisions::Decisions;
pub use explain::Explain;
pub use operator::Operator;
pub use status::Status;

use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::text::printable;

/// Status is written by whoever has the permission, so it is as untrusted as a policy's text.
pub fn shown(text: &str) -> String {
    printable(text, 1000)
}

pub fn holds(status: &EtcdClusterStatus, condition: &str) -> bool {
    status.condition(condition).is_some_and(|condition| condition.status == "True")
}

/// How the cluster is, in a sentence or three.
fn summary(name: &str, status: &EtcdClusterStatus) -> String {
    let Some(ready) = status.condition("Ready") else {
        return format!("{name} has no status: no operator has seen it. Is Quorate running?\n");
    };
    let state = if holds(status, "Ready") { "Ready" } else { "not Ready" };
    let mut text = format!("{name} is {state}: {}.\n", shown(&ready.message));
    if let Some(available) = status.condition("Available")
        && available.status != "True"
        && !status.members.is_empty()
    {
        text += &format!("It is not Available: {}.\n", shown(&available.message));
    }
    if let Some(stalled) = status.condition("Stalled").filter(|condition| condition.status == "True") {
        text += &format!("It is Stalled ({}) since {}.\n", shown(&stalled.reason), stalled.last_transition_time.0);
    }
    text
}

fn waits(status: &EtcdClusterStatus) -> String {
    let mut text = match &status.waiting_for[..] {
        [] => "The operator is waiting for nothing.\n".into(),
        waits => waits.iter().fold("Waiting:\n".into(), |text: String, wait| format!("{text}  {}\n", shown(wait))),
    };
    for warning in &status.warnings {
        text += &format!("Warning: {}\n", shown(&warning.message));
    }
    text
}
