//! How a recovery or a restore stands.

use super::Situation;
use crate::model::{AgentPod, Kind, Object, Progress, keys};

impl<'a> Situation<'a> {
    /// Whether it is a Pod or EtcdMember of the incarnation that a recovery has left behind.
    pub fn is_fenced(self, object: &Object) -> bool {
        let is_of_old_incarnation = self.ledger.fenced.as_ref().is_some_and(|old| object.is_of(&old.incarnation));
        matches!(object.kind, Kind::Pod | Kind::Member) && is_of_old_incarnation
    }

    /// Whether a member of that incarnation may still be running.
    pub fn has_unfenced_pods(self) -> bool {
        self.observed.pods.values().any(|pod| self.is_fenced(&pod.object) && !pod.forced)
    }

    /// What approves a recovery from the present outage, and from no other.
    pub fn approval(self) -> Option<String> {
        let should_serve = self.ledger.formed && self.ledger.goal.replicas > 0;
        if !should_serve || self.quorate_probes().next().is_some() {
            return None;
        }
        let since = self.observed.cluster.history.unavailable_since?;
        Some(format!("{}-{since}", self.ledger.incarnation))
    }

    pub fn is_recovery_approved(self) -> bool {
        let Some(recovery) = &self.spec().recovery else { return false };
        self.approval().is_some_and(|approval| approval == recovery.approval)
    }

    /// What a restore Pod's annotation says, if it is for this incarnation and this generation of the spec.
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
    pub fn restore_result(self) -> Option<Result<(), String>> {
        let pod = self.restore_pod()?;
        let mark = pod.object.annotation(keys::RESTORING)?;
        if mark.split('/').next() != Some(self.ledger.incarnation.as_str()) {
            return Some(Err("an earlier attempt is in the way".into()));
        }
        match &pod.progress {
            Progress::Done(_) => Some(Ok(())),
            Progress::Failed(why) => Some(Err(why.clone())),
            Progress::Waiting(_) if mark != self.restore_mark() => Some(Err("the spec has changed".into())),
            Progress::Waiting(_) | Progress::Running => None,
        }
    }
}
