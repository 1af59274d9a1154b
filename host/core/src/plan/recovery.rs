//! Starting again, after the quorum is lost or to roll back. [`restore`](super::restore) then brings the data.
//!
//! A recovery is a new incarnation with one founder. That alone fences the old members: etcd refuses their cluster ID,
//! the Services no longer select them, and their volumes count as someone else's.

use super::Draft;
use crate::model::{AgentTask, Fenced, Ledger, MemberView, RestoreFrom, Step, Wait, Write, keys};
use crate::situation::{CheckResult, Situation};

impl Draft<'_> {
    pub(super) fn recover(&mut self) {
        let situation = self.situation;
        let is_rollback = situation.is_rollback_approved();
        if !situation.is_about_to_start_again() {
            return;
        }
        if let Some(name) = situation.spec().survivor()
            && !self.view.member(name).is_some_and(MemberView::has_data)
        {
            return self.wait(Wait::BadRecovery(format!("{name} is not a member that still has its data")));
        }
        if is_rollback && !self.may_rehearse() {
            return;
        }
        let mut next = self.next_incarnation();
        let Some(from) = self.source_for(&next) else { return };
        if let RestoreFrom::Backup(restoration) = from {
            // A cluster that serves is given up only for data that has been seen to restore. One that is down cannot wait.
            let check = if is_rollback { AgentTask::Rehearse } else { AgentTask::Check };
            let Some(CheckResult::Found(found)) = self.check_backup(check(restoration), &next) else { return };
            next.restoring_revision = Some(found.revision);
            if is_rollback && !self.take_safety_snapshot() {
                return;
            }
        }
        let Some(mut writes) = self.try_founding(&next) else { return };
        writes.push(self.store(next));
        self.propose(Step::upkeep(if is_rollback { "roll back" } else { "recover from the lost quorum" }, writes));
    }

    fn next_incarnation(&self) -> Ledger {
        let Situation { observed, ledger } = self.situation;
        let approval = observed.cluster.spec.recovery.as_ref().map(|recovery| recovery.approval.clone());
        let data = ledger.members.iter().map(|member| (member.name.clone(), ledger.data_path(&member.name))).collect();
        let mut next = Ledger {
            incarnation: observed.surroundings.unused_incarnation.clone(),
            fenced: Some(Fenced { incarnation: ledger.incarnation.clone(), data, approval }),
            restoring: true,
            formed: false,
            cluster_id: None,
            members: Vec::new(),
            intent: None,
            compacted: None,
            full_since: None,
            downgrading: false,
            upgrade: None,
            ancestors: Vec::new(),
            restoring_revision: None,
            born: Some(observed.now.max(ledger.born.map_or(0, |born| born.saturating_add(1)))),
            next: ledger.next.max(observed.first_free_number()),
            progressed: observed.now,
            ..ledger.clone()
        };
        next.descend_from([ledger.incarnation.clone()]);
        next.descend_from(self.situation.ancestors());
        self.enrol_founders(&mut next);
        next
    }

    /// So that each says so itself, even when the volumes that superseded it are gone.
    pub(super) fn mark_superseded(&mut self) {
        let situation @ Situation { observed, ledger } = self.situation;
        for volume in observed.volumes.values().filter(|volume| volume.object.label(keys::SUPERSEDED_BY).is_none()) {
            if !volume.object.deleting && situation.supersedes(volume) {
                let write = Write::Supersede { volume: volume.object.clone(), by: ledger.incarnation.clone() };
                self.propose(Step::upkeep(format!("mark {} as superseded", volume.object), [write]));
            }
        }
    }

    /// Stops the old members. The survivor stops cleanly, so that its database file is whole; the rest may be on
    /// nodes that will never confirm.
    pub(super) fn fence_pods(&mut self) {
        let situation @ Situation { observed, .. } = self.situation;
        for pod in observed.pods.values().filter(|pod| situation.is_fenced(&pod.object) && !pod.forced) {
            let force = situation.spec().survivor() != Some(&pod.object.name);
            if force || !pod.object.deleting {
                let write = Write::Delete { object: pod.object.clone(), force };
                self.propose(Step::upkeep(format!("fence {}", pod.object), [write]));
            }
        }
    }

    pub(super) fn fence(&mut self) {
        let situation @ Situation { observed, .. } = self.situation;
        self.fence_pods();
        for object in observed.members.values().filter(|object| situation.is_fenced(object)) {
            if object.is_protected() {
                self.propose(Step::upkeep(format!("fence {object}"), [Write::ReleaseMember(object.clone())]));
            } else if !object.deleting {
                self.propose(Step::upkeep(format!("fence {object}"), [Write::delete(object)]));
            }
        }
    }
}
