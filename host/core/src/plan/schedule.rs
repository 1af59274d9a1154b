//! `spec.backup`: making an EtcdSnapshot for each slot of the schedule, and whenever else one is needed.

use super::Draft;
use crate::model::{Cause, Location, Metadata, NeedCause, Snapshot, SnapshotPhase, Step, Trigger, Write, gitops, keys};
use crate::situation::Situation;
use crate::text::utc;
use crate::{Pairs, Timestamp};

/// Seconds from an attempt to the next, after one failure in a row, two, and more.
const PAUSES: [u64; 3] = [60, 300, 1800];
/// Seconds before another snapshot is taken for a need that the last should have met.
const MEND_AGAIN_AFTER: u64 = 600;
/// Seconds between those for a change of users, which may be one of many.
const MENDS_APART: u64 = 30;
/// After a few in some hours, that pause doubles with each, up to half an hour. Or a tenant's EtcdUser could fill the store.
const PROMPT_MENDS: usize = 3;
const MOST_DOUBLINGS: usize = 6;
const MENDS_COUNT_FOR: u64 = 6 * 3600;

impl Draft<'_> {
    pub(super) fn keep_schedule(&mut self) {
        let Situation { observed, ledger } = self.situation;
        let Some(schedule) = &observed.cluster.spec.backup else { return };
        if !ledger.should_serve() {
            return;
        }
        if let Some(problem) = &observed.snapshots_problem {
            self.plan.schedule_problem = Some(problem.clone());
            return;
        }
        let is_taking_one = observed.snapshots.iter().any(|snapshot| snapshot.is_scheduled() && !snapshot.is_over());
        if !is_taking_one && let Some((trigger, due)) = self.snapshot_due(&schedule.cron) {
            let name = self.snapshot_name(due);
            self.create_snapshot(Cause::Schedule, &name, Some(trigger), schedule.destination.clone());
        }
        self.apply_retention(schedule);
    }

    /// Why one should be taken now, and since when.
    fn snapshot_due(&self, cron: &str) -> Option<(Trigger, Timestamp)> {
        let situation @ Situation { observed, ledger } = self.situation;
        let upgrade = if situation.upgrade_awaits_snapshot() { ledger.upgrade } else { None };
        // Slots that were missed are not made up for: one snapshot now is as good as all of them.
        let slot = slot(cron, observed.now).ok().filter(|slot| !self.has_snapshot_for(*slot));
        let candidates = [
            upgrade.map(|upgrade| (Trigger::Upgrade, upgrade.since)),
            slot.map(|slot| (Trigger::Slot, slot)),
            self.unmet_need().map(|since| (Trigger::Mend, since)),
        ];
        candidates.into_iter().flatten().find(|(_, since)| {
            let attempts: Vec<_> = situation.scheduled_snapshots().filter(|one| one.object.created >= *since).collect();
            may_try_again(&attempts, observed.now)
        })
    }

    fn snapshot_name(&self, due: Timestamp) -> String {
        format!("{}-{}", self.situation.names().cluster, utc(due).format("%Y%m%d-%H%M%S"))
    }

    /// By its name too, or a clock that is behind the operator's would get a slot many snapshots, and each would count.
    fn has_snapshot_for(&self, slot: Timestamp) -> bool {
        let name = self.snapshot_name(slot);
        self.situation.scheduled_snapshots().any(|snapshot| {
            let is_since = snapshot.taken() >= slot || snapshot.object.name.starts_with(&name);
            snapshot.trigger() == Some(Trigger::Slot) && snapshot.is_complete() && is_since
        })
    }

    /// Since when the shipper has needed a snapshot. It takes a moment to notice one that is stored.
    fn unmet_need(&self) -> Option<Timestamp> {
        let observed = self.situation.observed;
        let need = self.situation.shipping()?.needs_snapshot?;
        let is_recent_mend = |snapshot: &&Snapshot| {
            snapshot.trigger() == Some(Trigger::Mend) && observed.since(snapshot.taken()) < MENDS_COUNT_FOR
        };
        let recent_mends = self.situation.scheduled_snapshots().filter(is_recent_mend).count();
        let doublings = if need.cause == NeedCause::Users { recent_mends.saturating_sub(PROMPT_MENDS) } else { 0 };
        let apart = MENDS_APART << doublings.min(MOST_DOUBLINGS);
        let is_too_recent = |snapshot: &Snapshot| {
            let should_have_met_it = snapshot.object.created > need.since;
            let pause = if should_have_met_it { MEND_AGAIN_AFTER.max(apart) } else { apart };
            observed.since(snapshot.taken()) < pause
        };
        let mut complete = self.situation.scheduled_snapshots().filter(|snapshot| snapshot.is_complete());
        if complete.any(is_too_recent) { None } else { Some(need.since) }
    }

    /// A name that an earlier attempt or incarnation has taken gets a number.
    pub(super) fn create_snapshot(
        &mut self,
        cause: Cause,
        name: &str,
        trigger: Option<Trigger>,
        destination: Location,
    ) {
        let Situation { observed, ledger } = self.situation;
        let mut labels = Pairs::from([
            (keys::CLUSTER.into(), observed.cluster.names.cluster.clone()),
            (keys::INCARNATION.into(), ledger.incarnation.to_string()),
        ]);
        labels.extend(trigger.map(|trigger| (keys::SCHEDULED.into(), trigger.to_string())));
        let mut free_name = name.to_owned();
        let mut number = 1;
        while observed.snapshots.iter().any(|snapshot| snapshot.object.name == free_name) {
            number += 1;
            free_name = format!("{name}-{number}");
        }
        let mut metadata = Metadata { labels, ..Metadata::default() };
        gitops::protect(&mut metadata.annotations);
        let write = Write::CreateSnapshot { name: free_name, metadata, destination };
        self.propose(Step::new(cause, "create an EtcdSnapshot", [write]));
    }
}

/// Whether the pause after the failures among these attempts is over.
pub(super) fn may_try_again(attempts: &[&Snapshot], now: Timestamp) -> bool {
    let failed = || attempts.iter().filter(|snapshot| snapshot.phase == SnapshotPhase::Failed);
    let Some(latest) = failed().map(|snapshot| snapshot.object.created).max() else { return true };
    now >= latest + PAUSES[failed().count().min(PAUSES.len()) - 1]
}

/// The last slot of a cron schedule at or before a time. The error follows the name of the field.
pub(crate) fn slot(cron: &str, time: Timestamp) -> Result<Timestamp, String> {
    let found = cron.parse::<croner::Cron>().and_then(|cron| cron.find_previous_occurrence(&utc(time), true));
    match found {
        Ok(slot) => Ok(slot.timestamp().max(0).unsigned_abs()),
        Err(why) => Err(format!("`{cron}` is not a cron schedule such as \"0 */6 * * *\": {why}")),
    }
}
