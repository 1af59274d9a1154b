//! The rules for single writes. They hold for the host's own upkeep as much as for a policy's decision.

use super::{Guard, Rule, Verdict};
use crate::decision::Action;
use crate::observation::{Kind, Object, Phase, Pod};
use crate::situation::Situation;
use crate::snapshot::Role;
use crate::step::{Step, Write};

impl Guard {
    pub(super) fn check_intent(self, situation: Situation, action: &Action) -> Verdict {
        let other = situation.ledger.intent.as_ref().filter(|intent| intent.action != *action);
        self.require(Rule::OneChange, other.is_none() || is_adoption(action), || {
            "an earlier step may still be in flight".into()
        })
    }

    pub(super) fn check_write(self, situation: Situation, step: &Step, write: &Write) -> Verdict {
        if write.target().is_some_and(|object| situation.is_fenced(object)) {
            return Ok(());
        }
        // Adoption is the one way in, and has been judged as an action.
        if let Some(object) = write.target().filter(|_| !step.action.as_ref().is_some_and(is_adoption)) {
            self.require(Rule::Ownership, !situation.is_foreign(object), || format!("{object} is not this cluster's"))?;
        }
        let ledger = situation.ledger;
        let data = |holds, why: &str| self.require(Rule::Data, holds, || why.into());
        match write {
            Write::Ledger(next) => {
                let continues = !ledger.formed || next.formed && next.incarnation == ledger.incarnation;
                data(continues || situation.is_recovery_approved(), "starting again takes a person's approval")
            }
            Write::CreateSeeder(_) => data(!ledger.formed, "data is restored only into a cluster that has none"),
            Write::Configure { boot, .. } => data(boot.existing || !ledger.formed, "permission to form is spent"),
            Write::CreateVolume { member } => {
                let blank = ledger.seat(&member.name).is_some_and(|seat| seat.id.is_none() && !seat.started);
                data(blank, "a known member is never given an empty volume")
            }
            Write::CreatePod(order) => {
                let safe = ledger.seat(&order.member).is_some_and(|seat| !seat.started || situation.is_sealed(seat));
                data(safe, "a member that has run must be unable to start on an empty disk")
            }
            Write::Delete { object, .. } if object.kind == Kind::Volume => {
                data(may_delete_volume(situation, object), "its member is not confirmed removed from a quorate cluster")
            }
            Write::Delete { object, .. } => {
                let restart = object.kind == Kind::Pod && step.action == Some(Action::Restart(object.name.clone()));
                self.require(Rule::Quorum, restart || may_stop(situation, object), || format!("{object} is needed"))
            }
            _ => Ok(()),
        }
    }
}

fn is_adoption(action: &Action) -> bool {
    matches!(action, Action::Adopt | Action::Keep)
}

fn is_removed(situation: Situation, object: &Object) -> bool {
    object.member.as_ref().and_then(|name| situation.ledger.seat(name)).is_some_and(|seat| seat.role == Role::Removed)
}

fn may_delete_volume(situation: Situation, object: &Object) -> bool {
    let cluster = &situation.seen.cluster;
    situation.seen.volumes.get(&object.name).is_some_and(|volume| {
        let never_used = !situation.ledger.formed && volume.capacity.is_none();
        let removed = is_removed(situation, object) && situation.membership().is_some();
        !volume.borrowed && (removed || never_used || cluster.deleting && cluster.spec.delete_volumes)
    })
}

/// Whether a Pod or member object may go without a restart having been judged.
fn may_stop(situation: Situation, object: &Object) -> bool {
    let ledger = situation.ledger;
    let idle = |pod: &Pod| {
        pod.phase == Phase::Finished || ledger.goal.replicas == 0 || !ledger.formed && pod.phase != Phase::Running
    };
    situation.seen.cluster.deleting
        || is_removed(situation, object)
        || object.kind == Kind::Pod && situation.pod(&object.name).is_some_and(idle)
}
