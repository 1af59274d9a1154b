//! Pruning what `spec.backup` has stored for this incarnation, and never another's.
//!
//! The oldest snapshot that is kept is the horizon. Everything after it stays, so its chain is whole, and a burst of
//! extra snapshots shortens nothing.

use super::Draft;
use crate::model::{AgentTask, Cause, LogCut, Progress, Schedule, Snapshot, SnapshotPhase, Step, Trigger, Write};
use std::cmp::Reverse;

const FAILURES_KEPT: usize = 3;
/// Seconds between attempts to delete a file.
const PRUNE_AGAIN_AFTER: u64 = 300;

impl Draft<'_> {
    pub(super) fn apply_retention(&mut self, schedule: &Schedule) {
        let observed = self.situation.observed;
        let has_failed = |snapshot: &&Snapshot| snapshot.is_scheduled() && snapshot.phase == SnapshotPhase::Failed;
        let mut failed: Vec<_> = observed.snapshots.iter().filter(has_failed).collect();
        failed.sort_by_key(|snapshot| Reverse(snapshot.age_order()));
        for snapshot in failed.into_iter().skip(FAILURES_KEPT) {
            self.delete_snapshot(snapshot);
        }

        let mut oldest_first: Vec<_> = self.situation.scheduled_snapshots().filter(|one| one.is_complete()).collect();
        oldest_first.sort_by_key(|snapshot| snapshot.age_order());
        let Some((oldest, newer)) = oldest_first.split_first() else { return };
        let is_outlived = self.includes_horizon(schedule, newer);
        if is_outlived || oldest.is_pruned() {
            self.prune(oldest, schedule, newer);
        }
    }

    /// Whether these snapshots alone satisfy the retention.
    fn includes_horizon(&self, schedule: &Schedule, oldest_first: &[&Snapshot]) -> bool {
        let observed = self.situation.observed;
        let slots = oldest_first.iter().copied().rev().filter(|snapshot| snapshot.trigger() == Some(Trigger::Slot));
        let is_old_enough = |snapshot: &Snapshot| observed.since(snapshot.taken()) >= schedule.retain_for;
        slots.skip(schedule.retention.max(1) - 1).any(is_old_enough)
    }

    fn delete_snapshot(&mut self, snapshot: &Snapshot) {
        let object = &snapshot.object;
        if !object.deleting {
            let write = Write::DeleteSnapshot(object.clone());
            self.propose(Step::new(Cause::Schedule, format!("delete {object}"), [write]));
        }
    }

    /// The file goes first, so that none is ever left without its EtcdSnapshot.
    fn prune(&mut self, snapshot: &Snapshot, schedule: &Schedule, newer: &[&Snapshot]) {
        let Some(pod) = &snapshot.prune_pod else {
            // It may be the very file that is about to be restored.
            if self.situation.is_about_to_start_again() {
                return;
            }
            match self.start_prune(snapshot, schedule, newer) {
                Ok(write) => self.propose(Step::new(Cause::Schedule, "create a Pod", [write])),
                Err(why) => self.plan.schedule_problem = Some(format!("retire {}: {why}", snapshot.object.name)),
            }
            return;
        };
        let is_time_to_try_again = self.situation.observed.since(pod.idle_since()) > PRUNE_AGAIN_AFTER;
        match &pod.progress {
            Progress::Done(_) => self.delete_snapshot(snapshot),
            Progress::Failed(_) | Progress::Waiting(_) | Progress::Running if self.situation.is_on_lost_node(pod) => {
                self.abandon_agent(Cause::Schedule, pod);
            }
            Progress::Failed(_) | Progress::Waiting(_) if is_time_to_try_again => {
                self.delete_agent(Cause::Schedule, pod);
            }
            Progress::Failed(why) => {
                self.plan.schedule_problem = Some(format!("retire {}: {why}", snapshot.object.name))
            }
            Progress::Waiting(_) | Progress::Running => {}
        }
    }

    fn start_prune(&self, snapshot: &Snapshot, schedule: &Schedule, newer: &[&Snapshot]) -> Result<Write, String> {
        let situation = self.situation;
        let unknown = "its file is not within its destination: delete the EtcdSnapshot, and the file by hand";
        let (destination, path) = snapshot.destination.clone().zip(snapshot.stored_path()).ok_or(unknown)?;
        let size = snapshot.artifact.as_ref().map_or(0, |artifact| artifact.size_bytes.unsigned_abs());
        // Credentials for snapshots alone may not allow the listing that this takes.
        let cuts_log = schedule.continuous.is_some();
        let through = if cuts_log { newer.iter().map(|kept| kept.revision()).min() } else { None };
        let log = through.map(|through| LogCut { incarnation: situation.ledger.incarnation.clone(), through });
        let task = AgentTask::Prune { destination, path: path.into(), size, log };
        Ok(Write::StartAgent { agent: situation.agent(snapshot.prune_pod_name(), &snapshot.object, &task)?, task })
    }
}
