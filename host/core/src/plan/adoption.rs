//! Asking the adoption policy about existing objects that have the names that this cluster needs.

use super::Draft;
use crate::model::{
    Action, Candidate, Cause, Claim, Hook, Input, Kind, Marks, Member, Object, Reference, Step, Wait, Write,
};
use crate::situation::Standing;
use std::collections::BTreeSet;

/// The members that may not get a Pod, or join etcd, until an object is settled.
pub(super) type Withheld = BTreeSet<String>;

impl Draft<'_> {
    pub(super) fn settle_ownership(&mut self) -> Withheld {
        let situation = self.situation;
        let cluster = situation.observed.cluster.reference();
        for object in situation.observed.shared_objects().filter(|object| !situation.may_take_back(object)) {
            self.claim(&cluster, object, false);
        }
        let mut withheld = Withheld::new();
        for member in situation.ledger.remaining_members() {
            if !self.claim_for_member(&cluster, member) {
                withheld.insert(member.name.clone());
            }
        }
        withheld
    }

    /// Whether the member may use its EtcdMember, its volume and its Pod now.
    fn claim_for_member(&mut self, cluster: &Reference, member: &Member) -> bool {
        let observed = self.situation.observed;
        let Some(object) = observed.members.get(&member.name) else { return false };
        if object.deleting || !self.claim(cluster, object, false) {
            return false;
        }
        // A member that has run has its data there. No policy may keep it from coming back.
        let ask_if_own = !member.started;
        let mut usable = true;
        if let Some(volume) = observed.volume_of(&member.name)
            && !self.situation.ledger.goal.storage.memory
        {
            usable &= self.claim(&object.reference(), &volume.object, ask_if_own);
        }
        if let Some(pod) = observed.pods.get(&member.name) {
            usable &= self.claim(&object.reference(), &pod.object, ask_if_own);
        }
        usable
    }

    /// Whether the claimant may use the object now.
    fn claim(&mut self, claimant: &Reference, object: &Object, ask_if_own: bool) -> bool {
        let standing = self.situation.standing(object);
        let is_own = standing == Standing::Own;
        let is_ours_and_leaving = object.deleting && standing != Standing::Foreign;
        if (is_own && !ask_if_own) || is_ours_and_leaving {
            return is_own;
        }
        let claim = Claim { claimant: claimant.clone(), candidate: self.candidate(object) };
        let input = Input { claim: Some(claim), ..self.input() };
        let Some(allowed) = self.consult(Hook::Adoption, &input) else { return false };
        let action = allowed.decision.action;
        if action == Action::Refuse {
            let reason = allowed.decision.reason;
            self.wait(Wait::NotAdopted { object: object.to_string(), policy: allowed.policy, reason });
            return false;
        }
        if !is_own {
            // Also after `keep`, of an object whose owner is right but whose label was stripped.
            let write =
                Write::Adopt { object: object.clone(), owner: claimant.clone(), marks: self.marks(object, &action) };
            let cause = Cause::Action { action, decision: Some(allowed.id) };
            self.propose_for(&input, Step::new(cause, format!("adopt {object}"), [write]));
        }
        is_own
    }

    fn candidate(&self, object: &Object) -> Candidate {
        Candidate {
            kind: object.kind.to_string(),
            name: object.name.clone(),
            labels: object.metadata.labels.clone(),
            owner: object.owner(),
            owner_exists: self.situation.owner_exists(object),
            incarnation: object.incarnation(),
            member: object.member().map(String::from),
            from_source: self.situation.is_from_source(object),
        }
    }

    fn marks(&self, object: &Object, action: &Action) -> Marks {
        let is_unmarked = object.incarnation().is_none();
        let is_unproven = is_unmarked && !self.situation.is_from_source(object);
        let template = match self.situation.ledger.member(&object.name) {
            Some(member) if object.kind == Kind::Pod && is_unmarked => Some(member.template.clone()),
            Some(_) | None => None,
        };
        Marks { labels: self.situation.stamp().members(), template, borrowed: is_unproven && *action == Action::Adopt }
    }
}
