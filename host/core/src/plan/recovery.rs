//! Starting again after the quorum is lost. [`restore`](super::restore) then brings the data.
//!
//! A recovery is a new incarnation with one founder. That alone fences the old members: etcd refuses their cluster ID,
//! the Services no longer select them, and their volumes count as someone else's.

use super::Draft;
use crate::model::{Fenced, Ledger, Member, MemberView, Problem, Role, Step, Wait, Write};
use crate::quorum;
use crate::situation::Situation;

/// Seconds without a quorum after which it is reported as lost. Shorter outages are restarts and elections.
const OUTAGE: u64 = 60;

impl Draft<'_> {
    pub(super) fn recover(&mut self) {
        let situation @ Situation { observed, ledger } = self.situation;
        let Some(approval) = situation.approval() else { return };
        if !situation.is_recovery_approved() {
            return self.report_loss(approval);
        }
        if let Some(name) = situation.spec().survivor()
            && !self.view.member(name).is_some_and(MemberView::has_data)
        {
            return self.wait(Wait::BadRecovery(format!("{name} is not a member that still has its data")));
        }
        let data = ledger.members.iter().map(|member| (member.name.clone(), ledger.data_path(&member.name))).collect();
        let mut next = Ledger {
            incarnation: observed.surroundings.unused_incarnation.clone(),
            fenced: Some(Fenced { incarnation: ledger.incarnation.clone(), data }),
            restoring: true,
            formed: false,
            cluster_id: None,
            members: Vec::new(),
            intent: None,
            compacted: None,
            progressed: observed.now,
            ..ledger.clone()
        };
        let founder = situation.names().member(ledger.next);
        let dry_run = situation.try_pod(&founder);
        next.enrol(ledger.next, Member::new(founder, Role::Voter, observed.now));
        self.propose(Step::upkeep("recover from the lost quorum", [dry_run, self.store(next)]));
    }

    fn report_loss(&mut self, approval: String) {
        let observed = self.situation.observed;
        let voters = self.view.voters().count();
        let intact: Vec<_> = self.view.voters().filter(|voter| voter.has_data()).collect();
        let has_lasted =
            observed.cluster.history.unavailable_since.is_some_and(|since| observed.since(since) >= OUTAGE);
        let mut cause = if intact.len() < quorum(voters) {
            format!("only {} of {voters} voters still have their data, which is no quorum", intact.len())
        } else if has_lasted {
            "there is no quorum".into()
        } else {
            return;
        };
        let index = |member: &MemberView| observed.probes.get(&member.name).map(|probe| probe.committed);
        let best = intact.into_iter().max_by_key(|voter| (index(voter), voter.problem != Some(Problem::NodeLost)));
        let from = match best {
            None => "fromSnapshot: {snapshotRef: {name: SNAPSHOT}}".into(),
            Some(survivor) => {
                let name = &survivor.name;
                cause += &match index(survivor) {
                    Some(index) => format!(". Of those that answer, {name} has the most data (index {index})"),
                    None => format!(". No member answers, but {name} has its volume"),
                };
                format!("fromMember: {name}")
            }
        };
        self.wait(Wait::QuorumLost { cause, approval, from });
    }

    /// Stops the old members. The survivor stops cleanly, so that its database file is whole; the rest may be on
    /// nodes that will never confirm.
    pub(super) fn fence(&mut self) {
        let situation @ Situation { observed, .. } = self.situation;
        for pod in observed.pods.values().filter(|pod| situation.is_fenced(&pod.object) && !pod.forced) {
            let force = situation.spec().survivor() != Some(&pod.object.name);
            if force || !pod.object.deleting {
                let write = Write::Delete { object: pod.object.clone(), force };
                self.propose(Step::upkeep(format!("fence {}", pod.object), [write]));
            }
        }
        for object in observed.members.values().filter(|object| situation.is_fenced(object)) {
            if object.is_protected() {
                self.propose(Step::upkeep(format!("fence {object}"), [Write::ReleaseMember(object.clone())]));
            } else if !object.deleting {
                self.propose(Step::upkeep(format!("fence {object}"), [Write::delete(object)]));
            }
        }
    }
}
