//! The BackedUp and BackupVerified conditions, and the status of each EtcdSnapshot.

use super::Condition;
use crate::Timestamp;
use crate::model::{
    Cause, Incarnation, NeedCause, Observation, Outcome, Progress, Schedule, Shipping, Snapshot, SnapshotPhase,
};
use crate::plan::{Plan, SnapshotStatus, slot};
use crate::situation::Situation;
use crate::text::rfc3339;

/// Seconds after its slot at which a snapshot is overdue, unless the next slot comes first.
const GRACE: u64 = 3600;
/// The lag from which the shipper's trouble is shown, and that which is trouble by itself. A member's restart makes less.
const LAG_WITH_CAUSE_MILLIS: u64 = 15_000;
const LONGEST_LAG_MILLIS: u64 = 60_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Backups {
    pub backed_up: Condition,
    /// The latest scheduled snapshot that is complete, and when it was taken.
    pub last: Option<(String, Timestamp)>,
    /// With continuous backup: what the shipper says, if it answers.
    pub shipping: Option<Shipping>,
    pub verified: Verified,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verified {
    NotAskedFor,
    /// There is no news, so whatever status says stands.
    AsBefore,
    Now(Condition),
}

impl Backups {
    pub(super) fn new(observed: &Observation, plan: &Plan, outcomes: &[Outcome]) -> Option<Self> {
        let situation = Situation { observed, ledger: &plan.ledger };
        let schedule = observed.cluster.spec.backup.as_ref()?;
        let mut scheduled: Vec<_> = situation.scheduled_snapshots().collect();
        scheduled.sort_by_key(|snapshot| snapshot.age_order());
        let last = scheduled.iter().rfind(|snapshot| snapshot.is_complete());
        let fault = |cause| outcomes.iter().filter(|outcome| outcome.step.cause == cause).find_map(describe_fault);
        let schedule_problem = fault(Cause::Schedule).or(plan.schedule_problem.clone());
        let shipping_problem = fault(Cause::Shipping).or(plan.shipping_problem.clone());

        let mut backed_up = on_schedule(situation, schedule, &scheduled, schedule_problem);
        if backed_up.holds && situation.should_ship() {
            backed_up = shipping_trouble(situation, shipping_problem).unwrap_or(backed_up);
        }
        Some(Self {
            backed_up,
            last: last.map(|snapshot| (snapshot.object.name.clone(), snapshot.taken())),
            shipping: situation.shipping().cloned(),
            verified: verified(schedule, plan, fault(Cause::Verification)),
        })
    }
}

fn on_schedule(
    situation: Situation,
    schedule: &Schedule,
    oldest_first: &[&Snapshot],
    problem: Option<String>,
) -> Condition {
    let due = match last_due_slot(&schedule.cron, situation.observed.now) {
        Ok(due) => due,
        Err(why) => return Condition::new(false, "InvalidSchedule", format!("backup.schedule {why}")),
    };
    if is_overdue(oldest_first, due) {
        return overdue(oldest_first);
    }
    if let Some(problem) = problem {
        return Condition::new(false, "ScheduleFailed", problem);
    }
    let mut attempts = oldest_first.iter().rev().take_while(|snapshot| !snapshot.is_complete());
    let failure = attempts.find(|snapshot| snapshot.phase == SnapshotPhase::Failed);
    let failure = failure.and_then(|snapshot| snapshot.message.as_ref());
    let failure = failure.map(|why| format!(". An attempt has failed, and another follows: {why}")).unwrap_or_default();
    match oldest_first.iter().rfind(|snapshot| snapshot.is_complete()) {
        Some(last) => Condition::new(true, "OnSchedule", format!("the last snapshot is {}{failure}", last.object.name)),
        None => {
            Condition::new(false, "NoSnapshotYet", format!("the first scheduled snapshot is not complete yet{failure}"))
        }
    }
}

/// Its message holds no figure that keeps changing, since each change is a write.
fn shipping_trouble(situation: Situation, problem: Option<String>) -> Option<Condition> {
    let not_shipping = |why: &str| Some(Condition::new(false, "NotShipping", format!("the log is not shipped: {why}")));
    let observed = situation.observed;
    let pod = situation.names().shipper_pod();
    let Some(shipping) = situation.shipping() else {
        return match (problem, &observed.shipping, observed.shipper_pod.as_ref().map(|pod| &pod.progress)) {
            (Some(problem), ..) => not_shipping(&problem),
            (None, Some(Err(why)), _) => not_shipping(&format!("the Pod {pod} does not answer the operator: {why}")),
            (None, _, Some(Progress::Waiting(why))) => not_shipping(&format!("the Pod {pod} has not started: {why}")),
            (None, ..) => not_shipping(&format!("the Pod {pod} is not running yet")),
        };
    };
    let has_stored_nothing = shipping.shipped.is_none();
    if let Some(why) = &shipping.problem
        && (shipping.lag_millis >= LAG_WITH_CAUSE_MILLIS || has_stored_nothing)
    {
        return not_shipping(why);
    }
    match shipping.needs_snapshot.map(|need| need.cause) {
        Some(NeedCause::Gap { after }) => {
            let mut message =
                format!("the log has a gap after revision {after}, and counts again from the next snapshot");
            if let Some(why) = &shipping.problem {
                message.push_str(&format!(". The shipper reports: {why}"));
            }
            Some(Condition::new(false, "LogGap", message))
        }
        Some(NeedCause::First) => not_shipping("the archive has no snapshot for it to start from yet"),
        Some(NeedCause::Users) | None if shipping.lag_millis >= LONGEST_LAG_MILLIS => {
            Some(Condition::new(false, "LogBehind", "the log is over a minute behind: give spec.agent more resources"))
        }
        Some(NeedCause::Users) | None => problem.map(|problem| Condition::new(false, "ScheduleFailed", problem)),
    }
}

fn verified(schedule: &Schedule, plan: &Plan, fault: Option<String>) -> Verified {
    if schedule.verify.is_none() {
        return Verified::NotAskedFor;
    }
    match fault.map(Err).or(plan.verification.clone()) {
        Some(Ok(restored)) => {
            let time = restored.time.map(|time| format!(", of {}", rfc3339(time)));
            let message = format!("revision {}{} has been restored", restored.revision, time.unwrap_or_default());
            Verified::Now(Condition::new(true, "Restored", message))
        }
        Some(Err(why)) => Verified::Now(Condition::new(false, "RestoreFailed", why)),
        None => Verified::AsBefore,
    }
}

pub(super) fn invalid_schedule(situation: Situation) -> Option<String> {
    let why = slot(&situation.spec().backup.as_ref()?.cron, situation.observed.now).err()?;
    Some(format!("no snapshot is scheduled, since backup.schedule {why}"))
}

/// GitOps may have made an empty cluster in the place of one whose backups are all that is left of it.
pub(super) fn earlier_backups(situation: Situation) -> Option<String> {
    let Situation { observed, ledger } = situation;
    let ancestors = situation.ancestors();
    let is_unrelated = |other: &&Incarnation| **other != ledger.incarnation && !ancestors.contains(other);
    let started_empty = ancestors.is_empty() && ledger.restored_from.is_none();
    let mut newest_first: Vec<_> = observed.snapshots.iter().collect();
    newest_first.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.taken()));
    let newest_own = newest_first.iter().find(|snapshot| snapshot.is_complete() && situation.is_own_snapshot(snapshot));

    let in_archive = newest_own.and_then(|snapshot| {
        let other = snapshot.artifact.as_ref()?.others.iter().find(is_unrelated)?;
        Some(format!("{} holds backups of the incarnation {other}", snapshot.destination.as_ref()?.uri()))
    });
    let among_objects = newest_first.iter().find_map(|snapshot| {
        let is_anothers = match &snapshot.artifact.as_ref()?.incarnation {
            Some(other) => is_unrelated(&other),
            None => started_empty && snapshot.taken() < observed.cluster.object.created,
        };
        if is_anothers { Some(format!("{} is of an earlier cluster of this name", snapshot.object)) } else { None }
    });
    let found = among_objects.or(in_archive)?;
    Some(format!(
        "{found}, whose data this cluster does not have. Such backups are never pruned. `quorate backup list` shows \
         them, and `quorate restore` brings them back"
    ))
}

/// The latest slot whose snapshot should be complete by now.
fn last_due_slot(cron: &str, now: Timestamp) -> Result<Timestamp, String> {
    let latest = slot(cron, now)?;
    if now.saturating_sub(latest) >= GRACE { Ok(latest) } else { slot(cron, latest.saturating_sub(1)) }
}

fn is_overdue(oldest_first: &[&Snapshot], due: Timestamp) -> bool {
    match oldest_first.iter().rfind(|snapshot| snapshot.is_complete()) {
        Some(last) => last.taken() < due,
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
