//! Whose each snapshot is, and how saving and shipping stand.

use super::Situation;
use crate::model::{AgentPod, Incarnation, Pod, Progress, Shipping, Snapshot, Trigger, keys};

/// Seconds for which a save's Pod may have begun to stream before its status says so.
const STATUS_LAG: u64 = 20;
/// Seconds for which a full database stays read-only so that its history can be shipped. After that, serving comes
/// first, and a snapshot mends the gap.
const SHIP_BEFORE_COMPACTING_FOR: u64 = 60;
/// Seconds for which a change of minor version waits for a snapshot that is not under way.
const UPGRADE_WAITS_FOR: u64 = 600;

impl<'a> Situation<'a> {
    /// Whether it holds this incarnation's data, or was made to.
    pub fn is_own_snapshot(self, snapshot: &Snapshot) -> bool {
        let recorded = match &snapshot.artifact {
            Some(artifact) => artifact.incarnation.as_ref().map(Incarnation::as_str),
            None => snapshot.object.label(keys::INCARNATION),
        };
        match recorded {
            Some(incarnation) => incarnation == self.ledger.incarnation.as_str(),
            None => self.was_running_under_first_release(snapshot),
        }
    }

    /// Release 0.1 recorded no incarnation. Nor did it record `born`, which is set when a later release first sees its
    /// cluster. So a snapshot is this incarnation's if it is from before then, and a present member is older still.
    fn was_running_under_first_release(self, snapshot: &Snapshot) -> bool {
        let created = snapshot.object.created;
        let is_before_upgrade = self.ledger.born.is_none_or(|born| created < born);
        let has_older_member = self.ledger.members.iter().any(|member| member.created <= created);
        is_before_upgrade && has_older_member
    }

    /// Those that `spec.backup` has made for this incarnation.
    pub fn scheduled_snapshots(self) -> impl Iterator<Item = &'a Snapshot> {
        self.observed.snapshots.iter().filter(move |snapshot| snapshot.is_scheduled() && self.is_own_snapshot(snapshot))
    }

    /// The incarnations whose place this one has taken, its parent first.
    pub fn ancestors(self) -> Vec<Incarnation> {
        let parent = self.ledger.parent().filter(|parent| !self.ledger.ancestors.contains(parent));
        parent.into_iter().chain(&self.ledger.ancestors).cloned().collect()
    }

    /// The snapshot that this member is streaming. Until that ends, etcd blocks on a defragmentation or a shutdown.
    pub fn streamed_by(self, member: &str) -> Option<&'a Snapshot> {
        let is_streaming = |pod: &AgentPod| {
            let may_run = pod.progress == Progress::Running || self.observed.since(pod.object.created) < STATUS_LAG;
            may_run && pod.object.annotation(keys::SAVING_FROM) == Some(member)
        };
        self.observed.snapshots.iter().find(|snapshot| snapshot.live_save_pod().is_some_and(is_streaming))
    }

    /// Whether the operator made this Pod for a cluster of this name, and no other owner has it.
    pub fn may_delete_agent(self, pod: &AgentPod) -> bool {
        let is_free = pod.object.is_owned_by(self.observed.cluster.uid()) || !pod.object.has_controller();
        is_free && pod.object.annotation(keys::TASK).is_some()
    }

    /// The Pods that the operator has started for this cluster, but for the shipper.
    pub fn own_agents(self) -> impl Iterator<Item = &'a AgentPod> {
        let observed = self.observed;
        let of_snapshots =
            observed.snapshots.iter().flat_map(|snapshot| snapshot.save_pods.iter().chain(&snapshot.prune_pod));
        let of_cluster = observed.check_pod.iter().chain(&observed.verify_pod);
        of_snapshots.chain(of_cluster.filter(move |pod| self.may_delete_agent(pod))).chain(self.restore_pod())
    }

    /// Whether the Pod was made for this very EtcdCluster, and for the task that has this mark.
    pub fn has_task(self, pod: &AgentPod, mark: &str) -> bool {
        pod.object.is_owned_by(self.observed.cluster.uid()) && pod.object.annotation(keys::TASK) == Some(mark)
    }

    pub fn is_on_lost_node(self, pod: &AgentPod) -> bool {
        self.observed.pods.get(&pod.object.name).is_some_and(Pod::is_on_lost_node)
    }

    pub fn should_ship(self) -> bool {
        let is_continuous = self.spec().backup.as_ref().is_some_and(|schedule| schedule.continuous.is_some());
        is_continuous && self.ledger.should_serve()
    }

    /// What the shipper says, if it is this incarnation's.
    pub fn shipping(self) -> Option<&'a Shipping> {
        let shipping = self.observed.shipping.as_ref()?.as_ref().ok()?;
        if self.should_ship() && shipping.incarnation == self.ledger.incarnation { Some(shipping) } else { None }
    }

    /// Whether history up to this revision should be kept a little longer, because the archive may lack some of it.
    pub fn awaits_shipping(self, revision: u64) -> bool {
        let is_shipped = self.shipping().and_then(|shipping| shipping.shipped) >= Some(revision);
        let waited = self.ledger.full_since.map_or(0, |since| self.observed.since(since));
        self.should_ship() && !is_shipped && waited < SHIP_BEFORE_COMPACTING_FOR
    }

    /// The attempts at a snapshot for the change of minor version that the spec asks for.
    pub fn upgrade_snapshots(self) -> impl Iterator<Item = &'a Snapshot> {
        self.scheduled_snapshots().filter(move |snapshot| {
            let is_for_it = self.ledger.upgrade.is_some_and(|upgrade| snapshot.object.created >= upgrade.since);
            snapshot.trigger() == Some(Trigger::Upgrade) && is_for_it
        })
    }

    pub fn upgrade_awaits_snapshot(self) -> bool {
        let Some(upgrade) = self.ledger.upgrade else { return false };
        let is_taken = self.upgrade_snapshots().any(Snapshot::is_complete);
        let is_being_taken = self
            .upgrade_snapshots()
            .filter_map(Snapshot::live_save_pod)
            .any(|pod| pod.progress == Progress::Running && self.observed.snapshots_problem.is_none());
        let has_waited_enough = self.observed.since(upgrade.since) >= UPGRADE_WAITS_FOR;
        !is_taken && (is_being_taken || !has_waited_enough)
    }
}
