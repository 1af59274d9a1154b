//! The Held and Stalled conditions: whether a cluster that is not Ready waits on purpose, or is stuck.

use super::Condition;
use crate::Timestamp;
use crate::model::{ChangeCause, ChangeKind, History, Hold, Observation, Wait};
use crate::plan::Plan;

pub(super) fn held(holds: &[Hold]) -> Condition {
    if holds.is_empty() {
        return Condition::new(false, "NotHeld", "no gate holds a change");
    }
    let reason = if holds.iter().any(|hold| hold.is_failure) { "GateFailed" } else { "Held" };
    let messages: Vec<_> = holds.iter().map(Hold::to_string).collect();
    Condition::new(true, reason, messages.join("; "))
}

/// `history` is as this pass leaves it.
pub(super) fn stalled(
    observed: &Observation,
    plan: &Plan,
    waits: &[Wait],
    ready: &Condition,
    history: &History,
) -> Condition {
    for wait in waits {
        if let Some(reason) = wait.stall_reason() {
            return Condition::new(true, reason, wait.to_string());
        }
    }
    let Some(unready_since) = history.unready_since else {
        return Condition::new(false, "AtRest", "there is nothing to do");
    };
    let since = unready_since.max(plan.ledger.progressed);
    let holds: Vec<_> = waits.iter().filter_map(Wait::hold).filter(|hold| !is_of_routine_care(hold)).collect();
    let since = if holds.is_empty() {
        since.max(history.released.unwrap_or(0))
    } else if let Some(trouble) = trouble_despite(&holds, plan) {
        since.max(trouble)
    } else {
        return Condition::new(false, "Held", "the deadline does not run while a gate holds");
    };
    let deadline = observed.cluster.spec.progress_deadline;
    if observed.since(since) < deadline {
        return Condition::new(false, "Progressing", "the cluster is moving towards its spec");
    }
    let mut causes = vec![ready.message.clone()];
    causes.extend(waits.iter().map(Wait::to_string));
    Condition::new(true, "NoProgress", format!("no progress for over {deadline}s: {}", causes.join("; ")))
}

/// Holding that keeps no cluster from being Ready, and so excuses nothing.
fn is_of_routine_care(hold: &Hold) -> bool {
    hold.change.cause == ChangeCause::Policy && hold.change.kind != ChangeKind::Retire
}

/// Since when a member has been unhealthy or missing, unless it is the repair that is held.
fn trouble_despite(holds: &[&Hold], plan: &Plan) -> Option<Timestamp> {
    let view = &plan.view;
    let repair_is_held = holds.iter().any(|hold| hold.change.cause == ChangeCause::Repair);
    let is_stopped = plan.ledger.goal.replicas == 0;
    if repair_is_held || is_stopped {
        return None;
    }
    let ailing = view.members.iter().filter(|member| !member.is_healthy());
    let missing = if view.voters().count() < view.desired() { Some(plan.ledger.progressed) } else { None };
    ailing.map(|member| member.health_since).chain(missing).min()
}
