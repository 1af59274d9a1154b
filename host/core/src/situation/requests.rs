//! Taking up `spec.requests`, and learning how far each has got.

use super::Situation;
use crate::model::{
    Action, ChangeCause, ChangeKind, Defragmentations, Handover, Member, MoveLeader, ProposedChange, Requests,
    Restarts, TakenRequests, Uid, disk, facts,
};
use crate::{Pairs, Timestamp};

/// A member that still has much to free after so many defragmentations is left at that.
const MOST_DEFRAGMENTATIONS: u8 = 2;

impl Situation<'_> {
    /// What the ledger should say of the requests now.
    pub(super) fn learn_requests(self) -> TakenRequests {
        let mut taken = self.ledger.requests.clone();
        if let Some(asked) = &self.spec().requests
            && self.ledger.formed
        {
            self.take_up(asked, &mut taken);
            cancel_withdrawn(asked, &mut taken);
        }
        if let Some(restarts) = &mut taken.restart {
            restarts.left.retain(|name, old_pod| self.is_yet_to_be_restarted(name, old_pod));
        }
        if let Some(defragmentations) = &mut taken.defragment {
            defragmentations.left.retain(|name, tries| self.is_yet_to_be_defragmented(name, *tries));
        }
        if let Some(handover) = &mut taken.move_leader {
            self.learn_handover(handover);
        }
        taken
    }

    /// Each covers only what there was at its time, so one that has stayed in Git does nothing to a new cluster.
    fn take_up(self, asked: &Requests, taken: &mut TakenRequests) {
        if let Some(at) = asked.restart
            && self.is_new_request(at, taken.restart.as_ref().map(|last| last.at))
        {
            let pods = self.ledger.members_in_etcd().filter_map(|member| self.staying_pod(&member.name));
            let older = pods.map(|pod| &pod.object).filter(|pod| pod.created <= at);
            let left = older.map(|pod| (pod.name.clone(), pod.uid.clone())).collect();
            taken.restart = Some(Restarts { at, left });
        }
        if let Some(at) = asked.defragment
            && self.is_new_request(at, taken.defragment.as_ref().map(|last| last.at))
        {
            let voters = self.ledger.voters().filter(|voter| voter.created <= at);
            let left = voters.map(|voter| (voter.name.clone(), 0)).collect();
            taken.defragment = Some(Defragmentations { at, left });
        }
        if let Some(MoveLeader { at, to }) = asked.move_leader.clone()
            && self.is_new_request(at, taken.move_leader.as_ref().map(|last| last.at))
            && let Some(leader) = self.leading_member()
        {
            let is_for_this_cluster = self.ledger.born.is_none_or(|born| born <= at);
            let from = if is_for_this_cluster { Some(leader.name.clone()) } else { None };
            taken.move_leader = Some(Handover { at, from, to, refused: false });
        }
        if let Some(request) = &asked.replace
            && self.is_new_request(request.at, taken.replace)
        {
            taken.replace = Some(request.at);
        }
    }

    /// `last` is the time of the last one of its kind. One in the future was written by a wrong clock, or by hand.
    pub fn is_new_request(self, at: Timestamp, last: Option<Timestamp>) -> bool {
        let now = self.observed.now;
        at <= now && last.is_none_or(|last| at > last || last > now)
    }

    /// A restart is over once the member serves from another Pod, or the cluster has stopped.
    fn is_yet_to_be_restarted(self, name: &str, old_pod: &Uid) -> bool {
        let Some(member) = self.member_in_etcd(name) else { return false };
        match self.staying_pod(name) {
            Some(pod) => pod.object.uid == *old_pod || self.probe(member).is_none_or(|probe| !probe.read),
            None => self.ledger.goal.replicas > 0,
        }
    }

    fn is_yet_to_be_defragmented(self, name: &str, tries: u8) -> bool {
        let Some(member) = self.member_in_etcd(name) else { return false };
        let is_underway = self.ledger.action_underway() == Some(Action::Defragment(name.into()));
        let Some(probe) = self.probe(member) else { return true };
        let has_much_to_free = disk::is_worth_defragmenting(probe.db_size, probe.db_size_in_use);
        tries == 0 || is_underway || (has_much_to_free && tries < MOST_DEFRAGMENTATIONS)
    }

    fn learn_handover(self, handover: &mut Handover) {
        let Some(from) = &handover.from else { return };
        let may_take_over =
            |member: &Member| handover.to.as_ref().map_or(member.name != *from, |to| member.name == *to);
        if self.leading_member().is_some_and(may_take_over) {
            handover.from = None;
        } else if !self.ledger.remaining_members().any(may_take_over) {
            handover.from = None;
            handover.refused = true;
        }
    }

    fn leading_member(&self) -> Option<&Member> {
        self.ledger.member_with_id(self.leader()?)
    }

    fn member_in_etcd(&self, name: &str) -> Option<&Member> {
        self.ledger.member(name).filter(|member| member.is_in_etcd())
    }

    /// Whether the member still has the Pod that a request wants restarted.
    pub fn is_asked_to_restart(self, member: &str) -> bool {
        let Some(old_pod) = self.ledger.requests.pod_to_restart(member) else { return false };
        self.staying_pod(member).is_some_and(|pod| pod.object.uid == *old_pod)
    }

    /// Whether `spec.requests` names it. A member that has since been given the name, in a new cluster, is not meant.
    pub fn is_asked_to_be_replaced(self, member: &Member) -> bool {
        let request = self.spec().requests.as_ref().and_then(|requests| requests.replace.as_ref());
        let Some(request) = request else { return false };
        let is_the_latest = self.ledger.requests.replace == Some(request.at);
        is_the_latest && request.members.contains(&member.name) && member.created <= request.at
    }

    /// One step of the request that was made at this time. Its steps share an ID, so that one approval serves them all.
    pub fn part_of_request(self, request: &str, at: Timestamp, kind: ChangeKind, member: &str) -> ProposedChange {
        let id = format!("{request}-{}", self.id_suffix(at));
        let member = Some(member.into());
        ProposedChange { id, kind, member, cause: ChangeCause::Request, edit: None, fields: Vec::new() }
    }

    pub(super) fn add_request_facts(self, facts: &mut Pairs) {
        let to_defragment = Vec::from_iter(self.ledger.requests.to_defragment());
        if !to_defragment.is_empty() {
            facts.insert(facts::TO_DEFRAGMENT.into(), to_defragment.join(","));
        }
        if let Some(Handover { from, to, .. }) = self.ledger.requests.unfinished_handover().cloned() {
            facts.extend(from.map(|from| (facts::LEADER_TO_MOVE.into(), from)));
            facts.extend(to.map(|to| (facts::LEADER_TO_BE.into(), to)));
        }
    }
}

/// Their times are kept, so that putting one back does not repeat what was done of it.
fn cancel_withdrawn(asked: &Requests, taken: &mut TakenRequests) {
    if let (None, Some(restarts)) = (asked.restart, &mut taken.restart) {
        restarts.left.clear();
    }
    if let (None, Some(defragmentations)) = (asked.defragment, &mut taken.defragment) {
        defragmentations.left.clear();
    }
    if let (None, Some(handover)) = (&asked.move_leader, &mut taken.move_leader) {
        handover.from = None;
    }
}
