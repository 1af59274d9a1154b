//! The rules for saving, shipping and pruning backups.

use super::{Check, Review, Verdict};
use crate::model::{
    AgentPod, AgentTask, Artifact, DataSource, Location, LogCut, Object, Snapshot, SnapshotPhase, Trigger,
};

impl<'a> Review<'a> {
    fn snapshots(self) -> impl Iterator<Item = &'a Snapshot> {
        self.situation.observed.snapshots.iter()
    }

    pub(super) fn start_agent(self, task: &AgentTask) -> Verdict {
        match task {
            AgentTask::Save { member, source, name, .. } => self.backs_up(source).and(self.save(member, source, name)),
            AgentTask::Ship { source, .. } => self.backs_up(source),
            AgentTask::Prune { destination, path, log, .. } => self.prune(&destination.join(path), log.as_ref()),
            // They only read the archive.
            AgentTask::Check(_) | AgentTask::Rehearse(_) => Ok(()),
            AgentTask::Restore { founder, .. } => self.restore(founder),
        }
    }

    /// The agent refuses any etcd but the one with this ID, so no other's data gets into this incarnation's folder.
    fn backs_up(self, source: &DataSource) -> Verdict {
        let ledger = self.situation.ledger;
        let is_own = Some(source.cluster_id) == ledger.cluster_id && source.incarnation == ledger.incarnation;
        self.require(Check::BacksUpOwnData, is_own, "it names another cluster's data or folder")
    }

    fn save(self, member: &str, source: &DataSource, name: &str) -> Verdict {
        let endpoint = self.situation.observed.endpoints.get(member);
        let is_its_address = endpoint.is_some_and(|endpoint| endpoint.address.to_string() == source.address);
        let is_healthy_voter = self.view().healthy_voters().any(|voter| voter.name == member);
        let why = "only a healthy voter is known to have every write";
        self.require(Check::SavesFromHealthyVoter, is_healthy_voter && is_its_address, why)?;
        let is_busy = self.snapshots().any(|snapshot| snapshot.live_save_pod().is_some());
        self.require(Check::OneSaveAtATime, !is_busy, "another snapshot is being taken")?;
        let is_stored = self.snapshots().any(|snapshot| snapshot.artifact.is_some() && snapshot.unique_name() == name);
        self.require(Check::SaveNeverOverwrites, !is_stored, format_args!("{name} is stored already"))
    }

    pub(super) fn record_snapshot(self, object: &Object, artifact: &Artifact) -> Verdict {
        let snapshot = self.snapshots().find(|snapshot| snapshot.object.uid == object.uid);
        let known = snapshot.and_then(|snapshot| snapshot.artifact.as_ref());
        let is_same_file = known.is_none_or(|known| known.uri == artifact.uri && known.checksum == artifact.checksum);
        self.require(Check::RecordKeepsItsFile, is_same_file, format_args!("{object} has another file"))
    }

    fn prune(self, file: &Location, log: Option<&LogCut>) -> Verdict {
        let situation = self.situation;
        let has_file = |snapshot: &&Snapshot| snapshot.file().is_some_and(|its| its.uri() == file.uri());
        let pruned: Vec<_> = self.snapshots().filter(has_file).collect();
        self.require_scheduled(!pruned.is_empty() && pruned.iter().all(|snapshot| snapshot.is_scheduled()))?;

        let log_is_own = log.is_none_or(|log| log.incarnation == situation.ledger.incarnation);
        let is_own = log_is_own && pruned.iter().all(|snapshot| situation.is_own_snapshot(snapshot));
        self.require(Check::OnlyOwnArePruned, is_own, "it holds another incarnation's data")?;

        let why = "it may be the backup that is about to be restored";
        self.require(Check::NoPruningBeforeRestore, !situation.is_about_to_start_again(), why)?;

        let is_kept = |snapshot: &&Snapshot| snapshot.is_complete() && !has_file(snapshot);
        let kept: Vec<_> = situation.scheduled_snapshots().filter(is_kept).collect();
        self.require_retention(&pruned, &kept)?;

        let breaks_no_chain = log.is_none_or(|log| kept.iter().all(|other| other.revision() >= log.through));
        self.require(Check::KeptChainsStayWhole, breaks_no_chain, "a snapshot that is kept needs that part of the log")
    }

    /// The slots' snapshots that are newer than the pruned ones must be enough, and reach far enough back.
    fn require_retention(self, pruned: &[&Snapshot], kept: &[&Snapshot]) -> Verdict {
        let is_newer_slot = |other: &&Snapshot| {
            let is_newer = pruned.iter().all(|old| other.age_order() > old.age_order());
            other.trigger() == Some(Trigger::Slot) && is_newer
        };
        let newer_slots: Vec<_> = kept.iter().copied().filter(is_newer_slot).collect();
        let schedule = self.situation.spec().backup.as_ref();

        let retention = schedule.map_or(usize::MAX, |schedule| schedule.retention.max(1));
        self.require(Check::EnoughNewerRemain, newer_slots.len() >= retention, "too few newer snapshots are complete")?;

        let window = schedule.map_or(0, |schedule| schedule.retain_for);
        let longest_ago = newer_slots.iter().map(|other| self.situation.observed.since(other.taken())).max();
        self.require(Check::WindowRemains, longest_ago.unwrap_or(0) >= window, "retainFor still needs it")
    }

    pub(super) fn delete_snapshot(self, object: &Object) -> Verdict {
        let snapshot = self.snapshots().find(|snapshot| snapshot.object.uid == object.uid);
        self.require_scheduled(snapshot.is_some_and(Snapshot::is_scheduled))?;
        let has_no_file = |snapshot: &Snapshot| snapshot.phase == SnapshotPhase::Failed || snapshot.is_pruned();
        let why = format_args!("{object} may still have a file");
        self.require(Check::FileGoesFirst, snapshot.is_none_or(has_no_file), why)
    }

    fn require_scheduled(self, is_scheduled: bool) -> Verdict {
        self.require(Check::OnlyScheduledArePruned, is_scheduled, "only this cluster's scheduled snapshots are pruned")
    }

    /// etcd would block until the stream ends, and its liveness probe would kill it.
    pub(super) fn require_not_streaming(self, member: &str) -> Verdict {
        let is_streaming = self.situation.streamed_by(member).is_some();
        self.require(Check::StreamEndsFirst, !is_streaming, format_args!("{member} is streaming a snapshot"))
    }

    pub(super) fn require_shipped(self, revision: u64) -> Verdict {
        let why = format_args!("the log has not been shipped up to revision {revision}");
        self.require(Check::HistoryIsShippedFirst, !self.situation.awaits_shipping(revision), why)
    }

    pub(super) fn stop_agent(self, object: &Object) -> Verdict {
        let has_ended = self.situation.own_agents().any(|pod| pod.object.uid == object.uid && pod.has_ended());
        let why = format_args!("{object} is not an agent of this cluster whose task has ended");
        self.require(Check::StoppedAgentHasEnded, has_ended, why)
    }

    /// An agent's result lives in its Pod until a status or the ledger has it.
    pub(super) fn delete_agent(self, object: &Object) -> Verdict {
        let situation = self.situation;
        let observed = situation.observed;
        let is_it = |pod: &AgentPod| pod.object.uid == object.uid;
        let saving = self.snapshots().find(|snapshot| snapshot.save_pods.iter().any(is_it));
        let is_pruning = self.snapshots().any(|snapshot| snapshot.prune_pod.iter().any(is_it));
        let is_restoring = situation.restore_pod().is_some_and(is_it);
        let mut of_cluster = [&observed.check_pod, &observed.verify_pod, &observed.shipper_pod].into_iter().flatten();
        let is_of_cluster = of_cluster.any(|pod| is_it(pod) && situation.may_delete_agent(pod));
        let is_agent = saving.is_some() || is_pruning || is_restoring || is_of_cluster;
        self.require(Check::AgentIsOurs, is_agent, format_args!("{object} is not one of this cluster's agents"))?;

        let save_is_unrecorded = saving.is_some_and(|snapshot| !snapshot.is_over());
        let stored = observed.cluster.ledger.as_ref();
        let has_failed = matches!(situation.restore_result(), Some(Err(_)));
        let restore_is_unrecorded = is_restoring && stored.is_some_and(|ledger| ledger.restoring) && !has_failed;
        let why = format_args!("the result of {object} is not recorded yet");
        self.require(Check::ResultIsRecordedFirst, !save_is_unrecorded && !restore_is_unrecorded, why)
    }
}
