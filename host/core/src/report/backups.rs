//! The BackedUp condition, and the status of each EtcdSnapshot.

use super::Condition;
use crate::Timestamp;
use crate::model::{Cause, Observation, Outcome, Snapshot, SnapshotPhase};
use crate::plan::{Plan, SnapshotStatus, slot};

/// Seconds after its slot at which a snapshot is overdue, unless the next slot comes first.
const GRACE: u64 = 3600;

#[derive(Clone, Debug, PartialEq)]
pub struct Backups {
    pub backed_up: Condition,
    /// The latest scheduled snapshot that is complete, and when it was begun.
    pub last: Option<(String, Timestamp)>,
}

impl Backups {
    pub(super) fn new(observed: &Observation, plan: &Plan, outcomes: &[Outcome]) -> Option<Self> {
        let schedule = observed.cluster.spec.backup.as_ref()?;
        let mut scheduled: Vec<_> = observed.snapshots.iter().filter(|snapshot| snapshot.is_scheduled()).collect();
        scheduled.sort_by_key(|snapshot| snapshot.age_order());
        let last = scheduled.iter().rfind(|snapshot| snapshot.is_complete()).map(|snapshot| &snapshot.object);
        let failed_step =
            outcomes.iter().filter(|outcome| outcome.step.cause == Cause::Schedule).find_map(describe_fault);
        let backed_up = match last_due_slot(&schedule.cron, observed.now) {
            Err(why) => Condition::new(false, "InvalidSchedule", why),
            Ok(due) if is_overdue(&scheduled, due) => overdue(&scheduled),
            Ok(_) => match (failed_step.or(plan.schedule_problem.clone()), last) {
                (Some(problem), _) => Condition::new(false, "ScheduleFailed", problem),
                (None, Some(last)) => Condition::new(true, "OnSchedule", format!("the last snapshot is {}", last.name)),
                (None, None) => {
                    Condition::new(false, "NoSnapshotYet", "the first scheduled snapshot is not complete yet")
                }
            },
        };
        Some(Self { backed_up, last: last.map(|object| (object.name.clone(), object.created)) })
    }
}

/// The latest slot whose snapshot should be complete by now.
fn last_due_slot(cron: &str, now: Timestamp) -> Result<Timestamp, String> {
    let latest = slot(cron, now)?;
    if now.saturating_sub(latest) >= GRACE { Ok(latest) } else { slot(cron, latest.saturating_sub(1)) }
}

fn is_overdue(oldest_first: &[&Snapshot], due: Timestamp) -> bool {
    match oldest_first.iter().rfind(|snapshot| snapshot.is_complete()) {
        Some(last) => last.object.created < due,
        // Slots from before the schedule's first attempt do not count.
        None => oldest_first.first().is_some_and(|first| first.object.created <= due),
    }
}

fn overdue(oldest_first: &[&Snapshot]) -> Condition {
    let attempts = || oldest_first.iter().rev().take_while(|snapshot| !snapshot.is_complete());
    // That another attempt is under way does not say why the one before it failed.
    let failed_or_held_up = attempts().filter(|snapshot| snapshot.phase != SnapshotPhase::Started);
    let cause = failed_or_held_up.chain(attempts()).find_map(|snapshot| snapshot.message.as_deref());
    let cause = cause.unwrap_or("none has been begun");
    Condition::new(false, "Overdue", format!("a scheduled snapshot is overdue: {cause}"))
}

/// The plan's statuses, less what its steps did not bring about.
pub(super) fn snapshot_statuses(plan: &Plan, outcomes: &[Outcome]) -> Vec<SnapshotStatus> {
    let mut statuses = Vec::new();
    for status in &plan.snapshots {
        let cause = Cause::Snapshot(status.name.clone());
        let needs_a_step = plan.approved().iter().any(|approved| approved.step().cause == cause);
        let outcome = outcomes.iter().find(|outcome| outcome.step.cause == cause);
        if !needs_a_step || outcome.is_some_and(|outcome| outcome.result.is_ok()) {
            statuses.push(status.clone());
        } else if let Some(fault) = outcome.and_then(describe_fault) {
            statuses.push(SnapshotStatus::new(&status.name, SnapshotPhase::Pending, "Waiting", fault));
        }
    }
    statuses
}

fn describe_fault(outcome: &Outcome) -> Option<String> {
    Some(format!("{}: {}", outcome.step.summary, outcome.fault()?))
}
