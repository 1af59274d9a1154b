//! How a recovery or a restore stands.

use super::{Outage, Situation};
use crate::model::{AgentPod, Incarnation, Kind, Object, Progress, Restored, Volume, keys};
use crate::text::short_hash;

impl<'a> Situation<'a> {
    /// Whether it is a Pod or EtcdMember of an incarnation that must not run: one that a recovery has left behind, or
    /// that a backup tool has brought back or copied here.
    pub fn is_fenced(self, object: &Object) -> bool {
        if !matches!(object.kind, Kind::Pod | Kind::Member) {
            return false;
        }
        let Some(incarnation) = object.incarnation_other_than(&self.ledger.incarnation) else { return false };
        // The founder of a recovery that was begun, and forgotten before it had data.
        let was_abandoned = object.kind == Kind::Member
            && object.is_owned_by(self.observed.cluster.uid())
            && self.ledger.formed
            && !self.observed.pods.contains_key(&object.name);
        was_abandoned || self.is_left_behind(&incarnation)
    }

    fn is_left_behind(self, incarnation: &Incarnation) -> bool {
        let was_recovered_from = self.ledger.parent() == Some(incarnation);
        was_recovered_from || self.observed.bar(incarnation).is_some()
    }

    /// Whether the cluster cannot do without this object, which is not marked as its own, and has the right to it.
    pub fn may_take_back(self, object: &Object) -> bool {
        let is_shared = matches!(object.kind, Kind::ConfigMap | Kind::Service | Kind::Budget);
        if !is_shared || !self.is_foreign(object) || self.ledger.is_taking_over() || object.deleting {
            return false;
        }
        // Its name is in every Pod, so whoever has overwritten it has broken this cluster.
        let members_have_run = self.ledger.cluster_id.is_some() || self.ledger.fenced.is_some();
        let is_read_by_pods = object.kind == Kind::ConfigMap && members_have_run;
        let is_free = !self.owner_exists(object) || object.is_owned_by(self.observed.cluster.uid());
        let is_inherited = is_free && object.incarnation().is_some_and(|old| self.is_left_behind(&old));
        is_read_by_pods || is_inherited
    }

    /// Whether the volume holds an earlier incarnation's data, whose place this one's has taken.
    pub fn supersedes(self, volume: &Volume) -> bool {
        let Some(incarnation) = volume.object.incarnation_other_than(&self.ledger.incarnation) else {
            return false;
        };
        let lineages = self.observed.lineages();
        let find = |wanted: &Incarnation| lineages.iter().find(|lineage| lineage.incarnation == *wanted);
        let (Some(own), Some(other)) = (find(&self.ledger.incarnation), find(&incarnation)) else { return false };
        // Release 0.1 marked none, so those that it recovered from before the last time are known by their numbers.
        let is_unmarked_ancestor =
            self.ledger.fenced.is_some() && other.age.born.is_none() && other.age.next < own.age.next;
        (own.descends_from(other) || is_unmarked_ancestor) && self.observed.original_of(other).is_none()
    }

    /// Whether a member of that incarnation may still be running.
    pub fn has_unfenced_pods(self) -> bool {
        self.observed.pods.values().any(|pod| self.is_fenced(&pod.object) && !pod.forced)
    }

    /// What approves a recovery from the present outage, and from no other.
    pub fn approval_to_recover(self) -> Option<String> {
        if self.outage() != Some(Outage::NoQuorum) || self.ledger.goal.storage.memory {
            return None;
        }
        let since = self.observed.cluster.history.unavailable_since?;
        Some(format!("{}-{since}", self.ledger.incarnation))
    }

    pub fn is_recovery_approved(self) -> bool {
        let Some(recovery) = &self.spec().recovery else { return false };
        self.approval_to_recover().is_some_and(|approval| approval == recovery.approval)
    }

    /// What approves making a new incarnation from the volumes of one that may not run, for this EtcdCluster alone.
    pub fn approval_to_salvage(self, incarnation: &Incarnation) -> String {
        format!("{incarnation}-{}", short_hash(self.observed.cluster.uid().as_str()))
    }

    /// What the annotation of a Pod that checks or restores says, if it is for this incarnation and this generation of the spec.
    pub fn restore_mark(self) -> String {
        format!("{}/{}", self.ledger.incarnation, self.observed.cluster.generation)
    }

    /// The restore Pod, if the operator made it for this cluster.
    pub fn restore_pod(self) -> Option<&'a AgentPod> {
        let pod = self.observed.restore_pod.as_ref()?;
        let is_ours =
            pod.object.is_owned_by(self.observed.cluster.uid()) && pod.object.annotation(keys::RESTORING).is_some();
        if is_ours { Some(pod) } else { None }
    }

    /// None while there is no restore Pod, or it is still at work. Only one of this incarnation can have succeeded.
    ///
    /// A success holds the lineage of the data, as far as its backup records that.
    pub fn restore_result(self) -> Option<Result<Vec<Incarnation>, String>> {
        let pod = self.restore_pod()?;
        let mark = pod.object.annotation(keys::RESTORING)?;
        if mark.split('/').next() != Some(self.ledger.incarnation.as_str()) {
            return Some(Err("an earlier attempt is in the way".into()));
        }
        match &pod.progress {
            Progress::Done(report) => Some(Ok(serde_json::from_str::<Restored>(report).unwrap_or_default().lineage)),
            Progress::Failed(why) => Some(Err(why.clone())),
            Progress::Waiting(_) if mark != self.restore_mark() => Some(Err("the spec has changed".into())),
            Progress::Waiting(_) | Progress::Running => None,
        }
    }
}
