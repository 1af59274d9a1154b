//! Whether a new member could join, and how many members there can be for now.

use super::Situation;
use crate::model::{Member, Phase, Purpose, Role, Side};
use crate::quorum;

/// Seconds for which founders are given the chance to be scheduled.
const TIME_TO_SCHEDULE: u64 = 10;
/// The fewest voters that can spare one.
const FEWEST_WITH_A_SPARE: u32 = 3;

/// Why no member can join. A rollout removes either.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// etcd turns away a new member of any version until a downgrade is over.
    Downgrade,
    /// The peer certificate is not valid for this host.
    Certificate(String),
}

impl Situation<'_> {
    pub fn obstacle_to_joining(self) -> Option<Obstacle> {
        if self.quorate_probes().any(|probe| probe.downgrading_to.is_some()) {
            return Some(Obstacle::Downgrade);
        }
        if !self.observed.credentials.installed.content.chains.contains_key(&Side::Peer) {
            return None;
        }
        let joining = self.ledger.remaining_members().filter(|member| member.role != Role::Voter);
        let mut newcomers = joining.map(|member| member.name.clone()).chain([self.names().member(self.ledger.next)]);
        let member = newcomers.find(|member| !self.is_covered_by_certificate(member))?;
        Some(Obstacle::Certificate(self.ledger.host(self.names(), &member)))
    }

    fn is_covered_by_certificate(self, member: &str) -> bool {
        let uses_certificate = self.ledger.goal_template().is_some_and(|goal| Side::Peer.is_used_by(&goal.security()));
        let mut leaves = self.observed.credentials.installed.content.leaves();
        let leaf = leaves.find(|(purpose, _)| **purpose == Purpose::Peer).map(|(_, leaf)| &leaf.subject);
        match leaf.filter(|subject| uses_certificate && !subject.hosts.is_empty()) {
            Some(subject) => subject.covers(&self.ledger.host(self.names(), member)),
            None => true,
        }
    }

    /// How many replicas policies work towards. The rollout that removes an obstacle must not wait for the members
    /// that it keeps out. But a cluster that has asked for a voter to spare is not restarted without one.
    pub fn reachable_replicas(self) -> u32 {
        let wanted = self.ledger.goal.replicas;
        let Some(obstacle) = self.obstacle_to_joining() else { return wanted };
        let can_stay = |member: &&Member| {
            member.role == Role::Voter
                || (obstacle != Obstacle::Downgrade && self.is_covered_by_certificate(&member.name))
        };
        let possible = self.ledger.remaining_members().filter(can_stay).count() as u32;
        if wanted >= FEWEST_WITH_A_SPARE { possible.clamp(FEWEST_WITH_A_SPARE, wanted) } else { possible.min(wanted) }
    }

    /// How many of the replicas that the spec asks for can become the goal.
    pub fn replicas_to_accept(self, asked: u32) -> u32 {
        let accepted = self.ledger.goal.replicas.max(self.ledger.remaining_members().count() as u32);
        let must_wait = asked > accepted && self.ledger.formed && self.obstacle_to_joining().is_some();
        if must_wait { accepted } else { asked }
    }

    /// Whether there are more founders than the spec now asks for, and too few of them can start to make a quorum.
    ///
    /// They have then served no client, and so hold no data.
    pub fn has_too_many_founders(self) -> bool {
        let ledger = self.ledger;
        let founders = ledger.remaining_members().count();
        let is_forming = !ledger.formed && !ledger.restoring && self.boot_in_force().is_some_and(|boot| !boot.existing);
        let fewer_are_wanted = (1..founders).contains(&(ledger.goal.replicas as usize));
        let has_place = |member: &&Member| self.pod(&member.name).is_some_and(|pod| pod.phase != Phase::Unschedulable);
        let can_form = ledger.remaining_members().filter(has_place).count() >= quorum(founders);
        let has_lasted = self.observed.since(ledger.progressed) >= TIME_TO_SCHEDULE;
        is_forming && fewer_are_wanted && !can_form && has_lasted
    }
}
