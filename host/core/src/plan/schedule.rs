//! `spec.backup`: making an EtcdSnapshot for each slot of the schedule, and pruning the old ones.

use super::Draft;
use crate::model::{Cause, Metadata, Progress, Schedule, Snapshot, SnapshotPhase, Step, Write, keys};
use crate::situation::Situation;
use crate::{Pairs, Timestamp};
use chrono::{DateTime, Utc};

const FAILURES_KEPT: usize = 3;
/// Seconds between attempts to delete a file.
const PRUNE_AGAIN_AFTER: u64 = 300;

impl Draft<'_> {
    pub(super) fn keep_schedule(&mut self) {
        let Situation { observed, ledger } = self.situation;
        let Some(schedule) = &observed.cluster.spec.backup else { return };
        let is_running = ledger.formed && ledger.goal.replicas > 0;
        let Ok(slot) = slot(&schedule.cron, observed.now) else { return };
        if !is_running {
            return;
        }
        if let Some(problem) = &observed.snapshots_problem {
            self.plan.schedule_problem = Some(problem.clone());
            return;
        }
        let mut newest_first: Vec<_> = observed.snapshots.iter().filter(|snapshot| snapshot.is_scheduled()).collect();
        newest_first.sort_by_key(|snapshot| std::cmp::Reverse(snapshot.age_order()));
        // Slots that were missed are not made up for: one snapshot now is as good as all of them.
        if newest_first.iter().all(|snapshot| snapshot.is_over() && snapshot.object.created < slot) {
            self.create_snapshot(schedule, slot);
        }
        let failed = newest_first.iter().filter(|snapshot| snapshot.phase == SnapshotPhase::Failed);
        for snapshot in failed.skip(FAILURES_KEPT) {
            self.delete_snapshot(snapshot);
        }
        let complete = newest_first.iter().filter(|snapshot| snapshot.is_complete());
        if let Some(oldest) = complete.skip(schedule.retention.max(1)).last() {
            self.prune(oldest);
        }
    }

    fn create_snapshot(&mut self, schedule: &Schedule, slot: Timestamp) {
        let cluster = &self.situation.names().cluster;
        let labels = Pairs::from([(keys::CLUSTER.into(), cluster.clone()), (keys::SCHEDULED.into(), "true".into())]);
        let write = Write::CreateSnapshot {
            name: format!("{cluster}-{}", utc(slot).format("%Y%m%d-%H%M%S")),
            metadata: Metadata { labels, ..Metadata::default() },
            destination: schedule.destination.clone(),
        };
        self.propose(Step::new(Cause::Schedule, "create an EtcdSnapshot", [write]));
    }

    fn delete_snapshot(&mut self, snapshot: &Snapshot) {
        let object = &snapshot.object;
        if !object.deleting {
            self.propose(Step::new(
                Cause::Schedule,
                format!("delete {object}"),
                [Write::DeleteSnapshot(object.clone())],
            ));
        }
    }

    /// The file goes first, so that none is ever left without its EtcdSnapshot.
    fn prune(&mut self, snapshot: &Snapshot) {
        let Some(pod) = &snapshot.prune_pod else { return self.start_prune(snapshot) };
        let is_time_to_try_again = self.situation.observed.since(pod.idle_since()) > PRUNE_AGAIN_AFTER;
        match &pod.progress {
            Progress::Done(_) => self.delete_snapshot(snapshot),
            Progress::Failed(_) | Progress::Waiting(_) if is_time_to_try_again && !pod.object.deleting => {
                let write = Write::DeleteAgent(pod.object.clone());
                self.propose(Step::new(Cause::Schedule, format!("delete {}", pod.object), [write]));
            }
            Progress::Failed(why) => {
                self.plan.schedule_problem = Some(format!("retire {}: {why}", snapshot.object.name))
            }
            Progress::Waiting(_) | Progress::Running => {}
        }
    }

    fn start_prune(&mut self, snapshot: &Snapshot) {
        let size = snapshot.artifact.as_ref().map_or(0, |artifact| artifact.size_bytes.unsigned_abs());
        match self.agent(snapshot.prune_pod_name(), &snapshot.object) {
            Ok(agent) => {
                let write = Write::StartPrune { agent, file: snapshot.file(), size };
                self.propose(Step::new(Cause::Schedule, "create a Pod", [write]));
            }
            Err(why) => self.plan.schedule_problem = Some(why),
        }
    }
}

/// The last slot of a cron schedule at or before a time.
pub(crate) fn slot(cron: &str, time: Timestamp) -> Result<Timestamp, String> {
    let found = cron.parse::<croner::Cron>().and_then(|cron| cron.find_previous_occurrence(&utc(time), true));
    match found {
        Ok(slot) => Ok(slot.timestamp().max(0).unsigned_abs()),
        Err(why) => Err(format!("backup.schedule `{cron}` is not a cron schedule such as \"0 */6 * * *\": {why}")),
    }
}

fn utc(time: Timestamp) -> DateTime<Utc> {
    DateTime::from_timestamp(time.cast_signed(), 0).unwrap_or_default()
}
