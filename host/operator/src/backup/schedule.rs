//! `spec.backup`: making an EtcdSnapshot for each slot of the schedule, and retiring the old ones.

use super::{Snapshot, Taker};
use crate::observe::errand::{self, Progress};
use anyhow::{Result, anyhow, bail};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use quorate_api::agent::Task;
use quorate_api::snapshot::{Backup, Phase};
use quorate_api::{EtcdSnapshot, keys};
use quorate_core::Timestamp;
use quorate_core::report::Condition;
use serde_json::json;

/// Seconds after its slot at which a snapshot is overdue, unless the next slot comes first.
const GRACE: u64 = 3600;
const FAILURES_KEPT: usize = 3;
/// Seconds between attempts to delete a file.
const PRUNE_AGAIN_AFTER: u64 = 300;

pub struct Standing {
    pub backed_up: Condition,
    /// The latest scheduled snapshot that is complete, and when it was begun.
    pub last: Option<(String, Timestamp)>,
}

/// The last slot at or before a time.
fn slot(schedule: &str, time: Timestamp) -> Result<Timestamp> {
    let invalid = |why| anyhow!("backup.schedule `{schedule}` is not a cron schedule such as \"0 */6 * * *\": {why}");
    let time = chrono::DateTime::from_timestamp(time.cast_signed(), 0).unwrap_or_default();
    let slot = schedule
        .parse::<croner::Cron>()
        .and_then(|cron| cron.find_previous_occurrence(&time, true))
        .map_err(invalid)?;
    Ok(slot.timestamp().max(0).unsigned_abs())
}

impl Taker<'_> {
    pub(super) async fn keep_schedule(&self, snapshots: &[Snapshot]) -> Option<Standing> {
        let (sighting, plan, _) = self.cluster?;
        let (backup, cluster) = (sighting.objects.spec.as_ref().ok()?.backup.as_ref()?, &sighting.seen.cluster);
        let scheduled: Vec<_> =
            snapshots.iter().filter(|it| it.object.labels().contains_key(keys::SCHEDULED)).collect();
        let last = scheduled
            .iter()
            .rfind(|it| it.status.phase == Phase::Complete)
            .map(|it| (it.object.name_any(), it.created()));
        let active = plan.ledger.formed && plan.ledger.goal.replicas > 0 && !cluster.spec.paused && !cluster.deleting;
        let trouble = if active { self.follow(backup, &scheduled).await.err() } else { None };
        let now = crate::now();
        let due = slot(&backup.schedule, now).and_then(|latest| {
            if now - latest >= GRACE { Ok(latest) } else { slot(&backup.schedule, latest.saturating_sub(1)) }
        });
        let since =
            last.as_ref().map(|(_, time)| *time).or(scheduled.first().map(|first| first.created().saturating_sub(1)));
        let cause = scheduled
            .iter()
            .rev()
            .filter(|it| it.status.phase != Phase::Complete)
            .find_map(|it| it.status.conditions.first());
        let (holds, reason, message) = match (due, trouble, &last) {
            (Err(why), ..) => (false, "InvalidSchedule", why.to_string()),
            (Ok(due), ..) if since.is_some_and(|since| since < due) => (
                false,
                "Overdue",
                format!("a scheduled snapshot is overdue: {}", cause.map_or("none has been begun", |it| &it.message)),
            ),
            (_, Some(trouble), _) => (false, "ScheduleFailed", format!("{trouble:#}")),
            (_, _, Some((name, _))) => (true, "OnSchedule", format!("the last snapshot is {name}")),
            _ => (false, "NoSnapshotYet", "the first scheduled snapshot is not complete yet".into()),
        };
        Some(Standing { backed_up: Condition { holds, reason, message }, last })
    }

    /// Slots that were missed are not made up for: one snapshot now is as good as all of them.
    async fn follow(&self, backup: &Backup, scheduled: &[&Snapshot]) -> Result<()> {
        let slot = slot(&backup.schedule, crate::now())?;
        if scheduled.iter().all(|it| it.is_over() && it.created() < slot) {
            // It has no owner, since a backup must outlive its cluster.
            let name = format!("{}-{}", self.names.cluster, crate::time(slot).0.strftime("%Y%m%d-%H%M%S"));
            let metadata =
                json!({"name": name, "labels": {keys::CLUSTER: self.names.cluster, keys::SCHEDULED: "true"}});
            let spec = json!({"clusterRef": {"name": self.names.cluster}, "destination": backup.destination});
            self.create::<EtcdSnapshot>(json!({"apiVersion": crate::render::API_VERSION, "kind": "EtcdSnapshot", "metadata": metadata, "spec": spec})).await?;
        }
        let beyond = |phase, kept| scheduled.iter().rev().filter(move |it| it.status.phase == phase).skip(kept);
        for failed in beyond(Phase::Failed, FAILURES_KEPT) {
            self.delete::<EtcdSnapshot>(&failed.object.name_any()).await?;
        }
        match beyond(Phase::Complete, usize::try_from(backup.retention).unwrap_or(1).max(1)).last() {
            Some(oldest) => self.prune(oldest).await,
            None => Ok(()),
        }
    }

    /// The file goes first, so that none is ever left without its EtcdSnapshot.
    async fn prune(&self, snapshot: &Snapshot) -> Result<()> {
        let name = snapshot.unique_name("-prune");
        let Some(pod) = self.pod(&name).await? else {
            let size = snapshot.status.artifact.as_ref().map_or(0, |artifact| artifact.size_bytes.unsigned_abs());
            return self.send(snapshot, &name, &Task::Prune { file: snapshot.file(), size }).await;
        };
        match errand::progress(&pod) {
            Progress::Done(_) => self.delete::<EtcdSnapshot>(&snapshot.object.name_any()).await,
            Progress::Failed(_) | Progress::Waiting(_) if errand::age(&pod) > PRUNE_AGAIN_AFTER => {
                self.delete::<Pod>(&name).await
            }
            Progress::Failed(why) => bail!("retire {}: {why}", snapshot.object.name_any()),
            Progress::Waiting(_) | Progress::Running => Ok(()),
        }
    }
}
