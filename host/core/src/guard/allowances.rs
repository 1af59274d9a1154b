//! The hour's allowances: which actions spend one, and that none is taken once it is spent.

use super::{Check, Guard, Verdict};
use crate::model::{Action, Allowance, MemberView, View, disk};

impl Guard {
    pub(super) fn require_allowance(self, view: &View, action: &Action) -> Verdict {
        let (left, what) = match allowance_for(view, action) {
            None => return Ok(()),
            Some(Allowance::Disruptions) => (view.cluster.disruptions_left, "such disruptions"),
            Some(Allowance::Repairs) => (view.repairs_left(), "repairs"),
        };
        self.require(Check::AllowanceIsLeft, left > 0, || {
            format!("the spec did not ask for this, and the hour's allowance of {what} is spent")
        })
    }
}

/// Which allowance pays for an action, if any must. Nothing else can spend that for replacing members that are down.
pub(crate) fn allowance_for(view: &View, action: &Action) -> Option<Allowance> {
    if !is_unrequested(view, action) {
        return None;
    }
    let is_down = |name| view.member(name).is_some_and(|member| member.is_down(view.now));
    let is_repair = matches!(action, Action::Disown(name) if is_down(name));
    Some(if is_repair { Allowance::Repairs } else { Allowance::Disruptions })
}

/// Whether an action is a disruption that no edit and no request asked for.
///
/// Adding, promoting and retiring are free because each must follow a disowning or a change of `replicas`.
fn is_unrequested(view: &View, action: &Action) -> bool {
    match action {
        Action::Disown(name) => {
            let must_be_replaced = view.member(name).is_some_and(MemberView::must_be_replaced);
            !view.has_surplus() && !must_be_replaced
        }
        Action::Restart(name) => !view.member(name).is_some_and(|member| member.outdated),
        Action::Defragment(name) => !view.is_asked_to_defragment(name) && !view.member(name).is_some_and(is_fragmented),
        Action::TransferLeadership(heir) => !is_handover_requested(view, heir) && !is_handover_needed(view, heir),
        Action::Wait
        | Action::Keep
        | Action::Adopt
        | Action::Refuse
        | Action::Dial(_)
        | Action::AddLearner
        | Action::Join(_)
        | Action::Promote(_)
        | Action::Retire(_)
        | Action::Compact
        | Action::Disarm(_)
        | Action::Allow
        | Action::Hold => false,
    }
}

/// Whether a person has asked for it, or for a defragmentation that the leader must hand over for.
fn is_handover_requested(view: &View, heir: &str) -> bool {
    let leader_is_to_be_defragmented = view.leader().is_some_and(|leader| view.is_asked_to_defragment(&leader.name));
    view.is_asked_to_lead(heir) || (leader_is_to_be_defragmented && !view.is_asked_to_defragment(heir))
}

/// Whether the leader is about to be interrupted, and the heir is not.
fn is_handover_needed(view: &View, heir: &str) -> bool {
    let heir = view.member(heir);
    let heir_is_due = heir.is_some_and(MemberView::is_due);
    let leader_is_due = view.leader().is_some_and(MemberView::is_due);
    let is_for_defragmenting = view.leader().is_some_and(is_fragmented) && !heir.is_some_and(is_fragmented);
    !heir_is_due && (leader_is_due || is_for_defragmenting)
}

fn is_fragmented(member: &MemberView) -> bool {
    let Some((size, in_use)) = member.db_size.zip(member.db_size_in_use) else { return member.compacted };
    member.compacted || disk::is_worth_defragmenting(size, in_use)
}
