//! Asking the adoption policy about existing objects that have the names that this cluster needs.

use super::Pass;
use crate::decision::{Action, Candidate, Claim, Hook, Input, Reference};
use crate::observation::Object;
use crate::situation::Standing;
use crate::snapshot::Role;
use crate::step::{Step, Write};
use crate::wait::Wait;
use std::collections::BTreeSet;

/// The members that may not get a Pod, or join etcd, until an object is settled.
pub(super) type Withheld = BTreeSet<String>;

impl Pass<'_> {
    pub(super) fn settle_ownership(&mut self) -> Withheld {
        let situation = self.situation;
        let (seen, cluster) = (situation.seen, situation.seen.cluster.reference());
        for object in seen.config_map.iter().map(|map| &map.object).chain(&seen.fittings) {
            self.claim(&cluster, object, false);
        }
        let mut withheld = Withheld::new();
        for seat in situation.ledger.seats.iter().filter(|seat| seat.role != Role::Removed) {
            let Some(member) = seen.members.get(&seat.name).map(|member| &member.object) else {
                withheld.insert(seat.name.clone());
                continue;
            };
            let mut usable = !member.deleting && self.claim(&cluster, member, false);
            if usable {
                let volume = seen.volume_of(&seat.name).filter(|_| !situation.ledger.goal.storage.memory);
                let pod = seen.pods.get(&seat.name);
                for object in volume.map(|it| &it.object).into_iter().chain(pod.map(|it| &it.object)) {
                    // A member that has run has its data there. No policy may keep it from coming back.
                    usable &= self.claim(&member.reference(), object, !seat.started);
                }
            }
            if !usable {
                withheld.insert(seat.name.clone());
            }
        }
        withheld
    }

    /// Whether the claimant may use the object now.
    fn claim(&mut self, claimant: &Reference, object: &Object, ask_if_own: bool) -> bool {
        let standing = self.situation.standing(object);
        if standing == Standing::Own && !ask_if_own || object.deleting && standing != Standing::Foreign {
            return standing == Standing::Own;
        }
        let candidate = Candidate {
            kind: object.kind.to_string(),
            name: object.name.clone(),
            labels: object.labels.clone(),
            owner: object.owner.clone(),
            owner_exists: self.situation.owner_exists(object),
            incarnation: object.incarnation.clone(),
            member: object.member.clone(),
            from_source: self.situation.is_from_source(object),
        };
        let input = Input { claim: Some(Claim { claimant: claimant.clone(), candidate }), ..self.input.clone() };
        let Some((policy, decision)) = self.consult(Hook::Adoption, &input) else { return false };
        if decision.action == Action::Refuse {
            self.wait(Wait::NotAdopted { object: object.to_string(), policy, reason: decision.reason });
            return false;
        }
        if standing != Standing::Own {
            // Also after `keep`, of an object whose owner is right but whose label was stripped.
            let unproven = object.incarnation.is_none() && !self.situation.is_from_source(object);
            let borrowed = unproven && decision.action == Action::Adopt;
            let write = Write::Adopt { object: object.clone(), owner: claimant.clone(), borrowed };
            let step = Step { action: Some(decision.action), ..Step::new(format!("adopt {object}"), [write]) };
            self.propose_for(&input, step);
        }
        standing == Standing::Own
    }
}
