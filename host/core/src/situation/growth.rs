//! Whether a new member could join, and how many members there can be for now.

use super::Situation;
use crate::model::{Member, Phase, Role, Side, Subject};
use crate::quorum;

/// Seconds for which founders are given the chance to be scheduled.
const TIME_TO_SCHEDULE: u64 = 10;
/// Seconds. etcd's leader checks every five.
const TIME_TO_END_DOWNGRADE: u64 = 12;
const FIRST_MINOR_TO_REPORT_DOWNGRADES: u32 = 6;
/// The fewest voters that can spare one.
const FEWEST_WITH_A_SPARE: u32 = 3;

/// Why no member can join. A rollout removes either.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Obstacle {
    /// etcd turns away a new member of any version until a downgrade is over.
    Downgrade,
    /// The peer or the server certificate is not valid for this host. With the latter, the operator could not dial it.
    Certificate(Side, String),
}

impl<'a> Situation<'a> {
    pub fn obstacle_to_joining(self) -> Option<Obstacle> {
        if self.ledger.downgrading {
            return Some(Obstacle::Downgrade);
        }
        if self.observed.credentials.installed.content.chains.is_empty() {
            return None;
        }
        let joining = self.ledger.remaining_members().filter(|member| member.role != Role::Voter);
        let mut newcomers = joining.map(|member| member.name.clone()).chain([self.names().member(self.ledger.next)]);
        newcomers.find_map(|member| {
            let side = self.certificate_that_leaves_out(&member)?;
            Some(Obstacle::Certificate(side, self.ledger.host(self.names(), &member)))
        })
    }

    /// The view shows such a voter as owned while none can succeed it.
    pub fn is_disowned(self, member: &str) -> bool {
        self.ledger.member(member).is_some_and(|member| member.disowned)
    }

    /// The minor version that etcd says it is going back to.
    pub fn downgrading_to(self) -> Option<u32> {
        self.quorate_probes().filter_map(|probe| probe.downgrading_to).min()
    }

    pub fn is_downgrade_reported(self) -> bool {
        self.downgrading_to().is_some()
    }

    pub(super) fn is_downgrading(self) -> bool {
        if self.quorate_probes().any(|probe| probe.version.minor >= FIRST_MINOR_TO_REPORT_DOWNGRADES) {
            self.is_downgrade_reported()
        } else {
            self.ledger.downgrading && !self.downgrade_has_had_time_to_end()
        }
    }

    /// etcd ends it some seconds after it has seen every member on the older version. A learner that is added before
    /// then cannot start, and so keeps the downgrade from ever ending.
    fn downgrade_has_had_time_to_end(self) -> bool {
        let is_long_ago = |then| self.observed.since(then) >= TIME_TO_END_DOWNGRADE;
        let is_recorded =
            |member: &Member| self.probe(member).is_none_or(|probe| member.version == Some(probe.version));
        let versions_are_recorded = self.ledger.members.iter().all(is_recorded);
        let view = self.view();
        let mut in_etcd = view.members.iter().filter(|member| matches!(member.role, Role::Voter | Role::Learner));
        let all_are_back = in_etcd.all(|member| member.is_healthy() && is_long_ago(member.health_since));
        all_are_back && versions_are_recorded && is_long_ago(self.ledger.progressed)
    }

    fn certificate_that_leaves_out(self, member: &str) -> Option<Side> {
        let host = self.ledger.host(self.names(), member);
        if self.subject_in_use(Side::Peer).is_some_and(|subject| !subject.covers(&host)) {
            return Some(Side::Peer);
        }
        let server = self.subject_in_use(Side::Server)?;
        let names = self.names().server_names(&host, &self.observed.surroundings.dns_domain);
        if names.iter().any(|name| server.covers(name)) { None } else { Some(Side::Server) }
    }

    /// That of the certificate which the goal's members show on this side, if it names any host.
    fn subject_in_use(self, side: Side) -> Option<&'a Subject> {
        let chain = self.observed.credentials.installed.content.chains.get(&side)?;
        let subject = &chain.leaves.get(&side.supplied_purpose())?.subject;
        let is_used = side.is_used_by(&self.ledger.goal_template()?.security());
        if is_used && !subject.hosts.is_empty() { Some(subject) } else { None }
    }

    /// How many replicas policies work towards. The rollout that removes an obstacle must not wait for the members
    /// that it keeps out. But a cluster that has asked for a voter to spare is not restarted without one.
    pub(super) fn reachable_replicas(self, obstacle: Option<&Obstacle>) -> u32 {
        let wanted = self.ledger.goal.replicas;
        let Some(obstacle) = obstacle else { return wanted };
        let can_stay = |member: &&Member| {
            member.role == Role::Voter
                || (*obstacle != Obstacle::Downgrade && self.certificate_that_leaves_out(&member.name).is_none())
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
        let is_forming = !ledger.formed && !ledger.restoring && self.boot_in_force().is_some_and(|boot| !boot.existing);
        if !is_forming {
            return false;
        }
        let founders = ledger.remaining_members().count();
        let fewer_are_wanted = (1..founders).contains(&(ledger.goal.replicas as usize));
        let has_place = |member: &&Member| self.pod(&member.name).is_some_and(|pod| pod.phase != Phase::Unschedulable);
        let can_form = ledger.remaining_members().filter(has_place).count() >= quorum(founders);
        let has_lasted = self.observed.since(ledger.progressed) >= TIME_TO_SCHEDULE;
        fewer_are_wanted && !can_form && has_lasted
    }
}
