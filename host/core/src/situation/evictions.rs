//! Sharing the disruption budget with drains.
//!
//! A drain and a restart that each saw every member up could together take two. So a restart that the budget has room
//! for is made as an eviction, and the API server then lets only one of them through.

use super::Situation;
use crate::model::{MemberView, Ownership, Pod, Role, View};
use crate::quorum;

/// Seconds within which the Pod of a healthy member is expected to be Ready.
const TIME_TO_BE_READY: u64 = 60;

/// How a member's Pod is to be stopped for a restart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stop {
    /// No drain can be racing it: the budget counts it as down already, or allows no eviction at all.
    Delete,
    Evict,
    /// The budget has no room just now.
    NotYet,
}

impl Situation<'_> {
    pub fn way_to_stop(self, view: &View, member: &str) -> Stop {
        let counts = |name: &str| self.staying_pod(name).is_some_and(Pod::gets_clients);
        let Some(min_available) = self.observed.budget.as_ref().and_then(|budget| budget.min_available) else {
            return Stop::Delete;
        };
        let is_healthy = view.member(member).is_some_and(MemberView::is_healthy);
        if !is_healthy || !counts(member) || view.voters().count() <= min_available {
            return Stop::Delete;
        }
        if view.voters().filter(|voter| counts(&voter.name)).count() > min_available {
            return Stop::Evict;
        }
        // A sidecar can keep a sound member's Pod from ever being Ready. This rollout may be its cure, or be urgent.
        let may_be_passed_over = |voter: &MemberView| {
            let has_had_time = self.observed.since(voter.health_since) >= TIME_TO_BE_READY;
            has_had_time && (voter.outdated || self.is_rollout_urgent())
        };
        let mut uncounted = view.healthy_voters().filter(|voter| !counts(&voter.name)).peekable();
        if uncounted.peek().is_some() && uncounted.all(may_be_passed_over) { Stop::Delete } else { Stop::NotYet }
    }

    /// Whether the operator's own budget has yet to be raised to what the present membership needs.
    pub fn budget_is_too_low(self, view: &View) -> bool {
        let own = self.observed.budget.as_ref().filter(|budget| self.is_own(&budget.object));
        !self.spec().budget.is_off && own.is_some_and(|budget| budget.min_available < Some(view.eviction_floor()))
    }
}

impl View {
    /// How many voters evictions must leave: a majority of the voters or of the target, whichever is more, so that an
    /// unplanned loss never lowers it.
    pub(crate) fn eviction_floor(&self) -> usize {
        let voters = self.voters().count();
        let floor = quorum(voters.max(self.desired()));
        let is_leaving = |member: &MemberView| member.ownership == Ownership::Disowned;
        let learners = self.members.iter().filter(|member| member.role == Role::Learner && !is_leaving(member)).count();
        let at_peak = voters + learners;
        // Retiring one of an odd number takes a voter away and leaves the majority as it was.
        let one_is_about_to_go = at_peak > self.desired() || !self.cluster.room_for_spare;
        let retiring_uses_the_margin = at_peak % 2 == 1 && one_is_about_to_go && self.voters().any(is_leaving);
        if retiring_uses_the_margin { floor.max(quorum(at_peak) + 1) } else { floor }
    }
}
