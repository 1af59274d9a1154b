//! Harm that the guard allows, since it costs neither the quorum nor acknowledged data.

use crate::world::{Fault, Flaw, World};
use quorate_core::model::{Action, Decision, Health, Input, MemberView, Problem, Role, View};
use quorate_core::policy::Policy;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Seconds within which a Pod that is made again is not yet a cause for worry.
const TIME_TO_COME_BACK: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    NeedlessRestart,
    NeedlessReplacement,
    NeedlessDefragmentation,
    NeedlessHandover,
    WorseSpread,
    BadSpecDisowning,
    ChangingReason,
}

impl Harm {
    pub const ALL: [Self; 7] = [
        Self::NeedlessRestart,
        Self::NeedlessReplacement,
        Self::NeedlessDefragmentation,
        Self::NeedlessHandover,
        Self::WorseSpread,
        Self::BadSpecDisowning,
        Self::ChangingReason,
    ];

    /// In flags and in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::NeedlessRestart => "needless-restart",
            Self::NeedlessReplacement => "needless-replacement",
            Self::NeedlessDefragmentation => "needless-defragmentation",
            Self::NeedlessHandover => "needless-handover",
            Self::WorseSpread => "worse-spread",
            Self::BadSpecDisowning => "bad-spec-disowning",
            Self::ChangingReason => "changing-reason",
        }
    }

    pub(super) fn explanation(self) -> &'static str {
        match self {
            Self::NeedlessRestart => "the member was healthy and up to date",
            Self::NeedlessReplacement => "nothing was wrong with the member that would not have passed by itself",
            Self::NeedlessDefragmentation => "the database had no space to free",
            Self::NeedlessHandover => "leadership had only just been moved, and nothing had changed since",
            Self::WorseSpread => "giving up another healthy member would have left them better spread over zones",
            Self::BadSpecDisowning => {
                "a bad spec broke the member, so its successor will break too, and a revert would have found its data"
            }
            Self::ChangingReason => {
                "the reason keeps changing while the answer stays, which floods status and the decision log. Use log! for such figures"
            }
        }
    }
}

/// The harm that this action does, by what is true in the world. `follows_handover`: the last step was a transfer.
pub(super) fn of_action(world: &World, view: &View, action: &Action, follows_handover: bool) -> Option<Harm> {
    match action {
        Action::Restart(name) => {
            let member = view.member(name)?;
            (member.is_healthy() && !member.outdated).then_some(Harm::NeedlessRestart)
        }
        Action::Disown(name) => of_disowning(world, view, view.member(name)?),
        Action::Defragment(name) => {
            let member = view.member(name)?;
            let has_nothing_to_free = member.db_size == member.db_size_in_use && !member.compacted;
            (has_nothing_to_free && !view.is_asked_to_defragment(name)).then_some(Harm::NeedlessDefragmentation)
        }
        Action::TransferLeadership(_) => follows_handover.then_some(Harm::NeedlessHandover),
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
        | Action::Hold => None,
    }
}

fn of_disowning(world: &World, view: &View, member: &MemberView) -> Option<Harm> {
    if member.replace.is_some() || member.role != Role::Voter {
        return None;
    }
    if view.owned().count() > view.desired() {
        return worsens_spread(view, member).then_some(Harm::WorseSpread);
    }
    let machine = world.machines.get(&member.name)?;
    let keeps_its_data =
        machine.sound_disk().is_some() && member.problem.as_ref().is_none_or(|problem| !problem.means_data_is_gone());
    let has_no_fault = machine.fault.is_none() || machine.has(Fault::Hidden);
    if !keeps_its_data || !has_no_fault {
        return None;
    }
    let flaws = [Flaw::Broken, Flaw::Misspelt, Flaw::Unschedulable];
    if flaws.iter().any(|flaw| flaw.is_in(&machine.template)) {
        return Some(Harm::BadSpecDisowning);
    }
    let is_between_pods = matches!(member.problem, Some(Problem::NoPod | Problem::Stopping | Problem::Starting));
    let is_on_its_way_back = is_between_pods && view.now.saturating_sub(member.health_since) < TIME_TO_COME_BACK;
    (member.health != Health::Unhealthy || is_on_its_way_back).then_some(Harm::NeedlessReplacement)
}

fn worsens_spread(view: &View, leaving: &MemberView) -> bool {
    let chosen = spread_without(view, leaving);
    let mut others = view.owned().filter(|other| other.is_healthy() && other.role == Role::Voter);
    leaving.is_healthy() && others.any(|other| spread_without(view, other) > chosen)
}

/// Greater is better: more zones, and then fewer members in the fullest.
fn spread_without(view: &View, leaving: &MemberView) -> (usize, Reverse<usize>) {
    let mut members_by_zone = BTreeMap::<_, usize>::new();
    for member in view.owned().filter(|member| member.name != leaving.name) {
        if let Some(zone) = &member.zone {
            *members_by_zone.entry(zone).or_default() += 1;
        }
    }
    (members_by_zone.len(), Reverse(members_by_zone.into_values().max().unwrap_or(0)))
}

/// Whether the same answer keeps getting new reasons, while only the time passes and clients write.
pub(super) fn reason_keeps_changing(policy: &dyn Policy, input: &Input, decision: &Decision) -> bool {
    // Over a minute apart, and so not a round number of minutes.
    const STEP: u64 = 67;
    const CHANGES: u64 = 4;
    let mut last_reason = decision.reason.clone();
    (1..=CHANGES).all(|step| {
        let mut later = input.clone();
        let view: &mut View = Arc::make_mut(&mut later.view);
        view.now += step * STEP;
        for revision in view.members.iter_mut().filter_map(|member| member.revision.as_mut()) {
            *revision += step * STEP;
        }
        let Ok(again) = policy.decide(&later).decision else { return false };
        // Or it may be the reason that follows this one that keeps changing. That will have its own turn.
        let begins_alike = step > 1 || without_digits(&again.reason) == without_digits(&decision.reason);
        let has_changed = again.reason != last_reason;
        last_reason = again.reason;
        again.action == decision.action && begins_alike && has_changed
    })
}

pub(super) fn without_digits(text: &str) -> String {
    text.replace(|character: char| character.is_ascii_digit(), "")
}
