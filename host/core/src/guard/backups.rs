//! The rules for saving, pruning and restoring snapshots.

use super::{Check, Review, Verdict};
use crate::model::{AgentPod, Endpoint, Location, Object, PodOrder, Progress, Snapshot, SnapshotPhase};

impl<'a> Review<'a> {
    fn snapshots(self) -> impl Iterator<Item = &'a Snapshot> {
        self.situation.observed.snapshots.iter()
    }

    pub(super) fn start_save(self, member: &Endpoint, file: &Location) -> Verdict {
        let endpoints = &self.situation.observed.endpoints;
        let is_healthy_voter = self.view().healthy_voters().any(|voter| endpoints.get(&voter.name) == Some(member));
        self.require(
            Check::SavesFromHealthyVoter,
            is_healthy_voter,
            "only a healthy voter is known to have every write",
        )?;
        let is_stored = self.snapshots().any(|snapshot| snapshot.artifact.is_some() && snapshot.file() == *file);
        self.require(Check::SaveNeverOverwrites, !is_stored, format_args!("{} is stored already", file.path))
    }

    pub(super) fn start_prune(self, file: &Location) -> Verdict {
        let users: Vec<_> = self.snapshots().filter(|snapshot| snapshot.file() == *file).collect();
        self.require_scheduled(!users.is_empty() && users.iter().all(|snapshot| snapshot.is_scheduled()))?;
        let retention = self.situation.spec().backup.as_ref().map_or(usize::MAX, |schedule| schedule.retention.max(1));
        let is_outlived = |snapshot: &&Snapshot| {
            let kept = self.snapshots().filter(|other| other.is_scheduled() && other.is_complete());
            kept.filter(|other| other.age_order() > snapshot.age_order()).count() >= retention
        };
        self.require(Check::EnoughNewerRemain, users.iter().all(is_outlived), "too few newer snapshots are complete")
    }

    pub(super) fn delete_snapshot(self, object: &Object) -> Verdict {
        let snapshot = self.snapshots().find(|snapshot| snapshot.object.uid == object.uid);
        self.require_scheduled(snapshot.is_some_and(Snapshot::is_scheduled))?;
        let has_no_file = |snapshot: &Snapshot| {
            let is_pruned = matches!(snapshot.prune_pod, Some(AgentPod { progress: Progress::Done(_), .. }));
            snapshot.phase == SnapshotPhase::Failed || is_pruned
        };
        self.require(
            Check::FileGoesFirst,
            snapshot.is_none_or(has_no_file),
            format_args!("{object} may still have a file"),
        )
    }

    fn require_scheduled(self, is_scheduled: bool) -> Verdict {
        self.require(Check::OnlyScheduledArePruned, is_scheduled, "only this cluster's scheduled snapshots are pruned")
    }

    pub(super) fn start_restore(self, founder: &PodOrder) -> Verdict {
        let ledger = self.situation.ledger;
        let has_no_data = ledger.restoring && !ledger.formed;
        let is_founders_folder =
            ledger.member(&founder.member).is_some() && founder.data == ledger.data_path(&founder.member);
        let why = "data is restored only into a cluster that has none";
        self.require(Check::RestoresOnlyIntoEmptyCluster, has_no_data && is_founders_folder, why)?;
        self.require(
            Check::RestoresOnlyOnceFenced,
            !self.situation.has_unfenced_pods(),
            "an old member may still be running",
        )
    }

    /// An agent's result lives in its Pod until a status or the ledger has it.
    pub(super) fn delete_agent(self, object: &Object) -> Verdict {
        let is_it = |pod: Option<&AgentPod>| pod.is_some_and(|pod| pod.object.uid == object.uid);
        let saving = self.snapshots().find(|snapshot| is_it(snapshot.save_pod.as_ref()));
        let is_pruning = self.snapshots().any(|snapshot| is_it(snapshot.prune_pod.as_ref()));
        let is_restoring = is_it(self.situation.restore_pod());
        let is_agent = saving.is_some() || is_pruning || is_restoring;
        self.require(Check::AgentIsOurs, is_agent, format_args!("{object} is not one of this cluster's agents"))?;

        let save_is_unrecorded = saving.is_some_and(|snapshot| !snapshot.is_over());
        let stored = self.situation.observed.cluster.ledger.as_ref();
        let has_failed = matches!(self.situation.restore_result(), Some(Err(_)));
        let restore_is_unrecorded = is_restoring && stored.is_some_and(|ledger| ledger.restoring) && !has_failed;
        let why = format_args!("the result of {object} is not recorded yet");
        self.require(Check::ResultIsRecordedFirst, !save_is_unrecorded && !restore_is_unrecorded, why)
    }
}
