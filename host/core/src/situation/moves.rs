//! Which sound member should be replaced for where it runs: to let a drain finish, or to spread the members better.

use super::Situation;
use super::placement::{Domain, Layout};
use crate::model::{MemberView, MoveAttempt, Node, Replace, Role};
use crate::quorum;
use crate::text::short_hash;

/// Seconds after a move that did not help in which no other is tried, however the nodes change.
const PATIENCE_AFTER_FAILURE: u64 = 3600;

impl<'a> Situation<'a> {
    /// Marks one member at most, and none while the membership is changing.
    pub(super) fn mark_member_to_move(self, members: &mut [MemberView]) {
        let Some((name, why)) = self.member_to_move(members) else { return };
        if let Some(member) = members.iter_mut().find(|member| member.name == name) {
            member.replace = Some(why);
        }
    }

    /// Such a member's new Pod would be kept off its node, and one or two voters cannot do without it until then.
    pub(super) fn halt_restarts_on_draining_nodes(self, members: &mut [MemberView]) {
        let has_one_to_spare = members.iter().filter(|member| member.role == Role::Voter).count() > 2;
        if has_one_to_spare {
            return;
        }
        for member in members.iter_mut().filter(|member| member.is_healthy()) {
            if self.node_of(member).is_some_and(|node| node.is_draining() && !self.is_place(node)) {
                member.restartable = false;
            }
        }
    }

    fn member_to_move(self, members: &[MemberView]) -> Option<(String, Replace)> {
        let all_stay = members.iter().all(MemberView::is_staying_voter);
        let is_complete = members.len() == self.ledger.goal.replicas as usize && all_stay;
        let successor_has_a_place = self.open_places().next().is_some();
        if !is_complete || !successor_has_a_place || self.obstacle_to_joining().is_some() {
            return None;
        }
        let all_are_healthy = members.iter().all(MemberView::is_healthy);
        // With no spare, a sound member would be given up before its successor has a place.
        let may_move_a_sound_one = all_are_healthy && self.spec().room_for_spare;
        let (member, why) = match self.drain_blocker(members) {
            Some(blocker) if may_move_a_sound_one || !blocker.is_healthy() => (blocker, Replace::Cordoned),
            Some(_) | None => (self.misplaced_member(members)?, Replace::Rebalance),
        };
        if self.has_tried_in_vain() { None } else { Some((member.name.clone(), why)) }
    }

    /// A member without whose replacement a node's drain cannot end, since the budget allows no more evictions.
    pub fn drain_blocker(self, members: &[MemberView]) -> Option<&MemberView> {
        let voters = || members.iter().filter(|member| member.role == Role::Voter);
        let on_draining_nodes =
            || voters().filter_map(|voter| Some((voter, self.node_of(voter).filter(|node| node.is_draining())?)));
        let may_be_evicted = self.evictions_allowed(voters().count())?;
        if may_be_evicted == 0 {
            let healthy = on_draining_nodes().map(|(voter, _)| voter).filter(|voter| voter.is_healthy());
            return healthy.min_by_key(|voter| voter.leader);
        }
        // One that was evicted, and is tied to that node by its volume, keeps the next from being evicted.
        let is_stranded = |voter: &MemberView| self.pod(&voter.name).is_some_and(|pod| pod.is_kept_out_by_volume);
        let (blocker, _) = on_draining_nodes().filter(|(voter, _)| is_stranded(voter)).find(|(_, node)| {
            let neighbours = || on_draining_nodes().filter(|(_, other)| other.name == node.name);
            let stranded = neighbours().filter(|(neighbour, _)| is_stranded(neighbour)).count();
            stranded >= may_be_evicted && neighbours().count() > stranded
        })?;
        Some(blocker)
    }

    /// Of so many healthy voters. None if there is no budget.
    fn evictions_allowed(self, voters: usize) -> Option<usize> {
        let in_force = self.observed.budget.as_ref()?.min_available?;
        let asked = &self.spec().budget;
        // The operator's own can lag a pass behind a change of membership, and nobody is moved for that.
        let at_rest = if asked.is_off { in_force } else { quorum(voters).max(asked.min_available(voters)) };
        Some(voters.saturating_sub(in_force.min(at_rest)))
    }

    /// With `placement.rebalance`: of the members that have a better place to go to, the most crowded.
    fn misplaced_member(self, members: &[MemberView]) -> Option<&MemberView> {
        let spec = self.spec();
        let allowance_is_left = self.ledger.disruptions_made(self.observed.now) < spec.disruptions_per_hour;
        let all_are_at_rest = members.iter().all(|member| member.is_healthy() && !member.outdated);
        if !spec.rebalance || !spec.room_for_spare || !allowance_is_left || !all_are_at_rest {
            return None;
        }
        let layout = self.layout();
        if layout.nodes.iter().any(|node| node.is_draining()) {
            return None;
        }
        let misplaced = members.iter().filter(|member| self.can_be_steered(member)).filter_map(|member| {
            let node = self.node_of(member)?;
            if self.has_better_place(&layout, node) { Some((member, layout.crowding_at(node))) } else { None }
        });
        let (member, _) = misplaced.max_by_key(|(member, crowding)| (*crowding, !member.leader))?;
        Some(member)
    }

    /// A volume that was bound with no node chosen went where its provisioner liked, and so would a successor's.
    fn can_be_steered(self, member: &MemberView) -> bool {
        self.volume(&member.name).is_none_or(|volume| volume.node.is_some())
    }

    fn has_better_place(self, layout: &Layout, present: &Node) -> bool {
        let others = layout.without(present);
        let crowding_now = others.crowding_at(present);
        self.open_places().any(|place| others.crowding_at(place) < crowding_now)
    }

    /// What the ledger records as a member is disowned in order to move it.
    pub fn move_attempt(self) -> MoveAttempt {
        let layout = self.layout();
        let best = self.open_places().map(|place| layout.crowding_at(place)).min();
        let best_places = self.open_places().filter(|place| Some(layout.crowding_at(place)) == best);
        let names: Vec<_> = best_places.map(|place| place.name.as_str()).collect();
        MoveAttempt { crowding: self.crowding(&layout), places: short_hash(&names.join(" ")), at: self.observed.now }
    }

    fn has_tried_in_vain(self) -> bool {
        let Some(earlier) = &self.ledger.moved else { return false };
        let next = self.move_attempt();
        let is_recent = self.observed.since(earlier.at) < PATIENCE_AFTER_FAILURE;
        earlier.crowding == next.crowding && (is_recent || earlier.places == next.places)
    }

    /// Whether the successor has taken its place, and the members lie otherwise than before the move.
    pub(super) fn is_move_over(self, attempt: &MoveAttempt) -> bool {
        let layout = self.layout();
        let all_have_places = layout.nodes.len() == self.ledger.goal.replicas as usize;
        all_have_places && attempt.crowding != self.crowding(&layout)
    }

    /// The same for any two layouts that are equally bad.
    fn crowding(self, layout: &Layout) -> String {
        let sizes = |domain| {
            let mut sizes: Vec<_> = layout.counts(domain).into_values().collect();
            sizes.sort();
            sizes
        };
        // Members that tolerate a cordon could otherwise go back and forth between two such nodes.
        let draining = layout.nodes.iter().filter(|node| node.is_draining());
        let mut draining: Vec<_> = draining.map(|node| if self.is_place(node) { "" } else { &node.name }).collect();
        draining.sort();
        short_hash(&format!("{:?} {:?} {draining:?}", sizes(Domain::Zone), sizes(Domain::Node)))
    }

    fn is_place(self, node: &Node) -> bool {
        self.observed.surroundings.places.iter().any(|place| place.name == node.name)
    }

    fn node_of(self, member: &MemberView) -> Option<&'a Node> {
        self.node(self.ledger.member(&member.name)?)
    }
}
