//! Turning what was seen into the view that policies and the guard work from.

use super::{Obstacle, Situation};
use crate::model::{
    ClusterView, Health, Member, MemberView, Ownership, Peer, Phase, Problem, Role, TemplateHash, View,
};
use crate::{Timestamp, quorum};

impl Situation<'_> {
    pub fn view(self) -> View {
        let mut members: Vec<_> = self.ledger.members.iter().map(|member| self.view_member(member)).collect();
        members.extend(self.strangers().map(|peer| self.view_stranger(peer)));
        let voters = members.iter().filter(|member| member.role == Role::Voter).count();
        let healthy = members.iter().filter(|member| member.role == Role::Voter && member.is_healthy()).count();
        let obstacle = self.obstacle_to_joining();
        let cluster = self.view_cluster(healthy > 0, obstacle.as_ref());
        let must_keep_its_voters = obstacle.is_some() && voters <= cluster.replicas as usize;
        for member in &mut members {
            let lacks_quorum = healthy < quorum(voters) && self.only_lacks_a_quorum(member, healthy);
            // Or restarting it would be a way to have it retired with no successor.
            let is_leaving_voter = member.role == Role::Voter && member.ownership == Ownership::Disowned;
            if lacks_quorum || (is_leaving_voter && self.is_between_pods(member)) {
                member.health = Health::Unknown;
            }
            // It can be neither retired nor succeeded until the rollout is over, and so takes part in that.
            if is_leaving_voter && must_keep_its_voters && member.health != Health::Unhealthy {
                member.ownership = Ownership::Owned;
            }
            member.health_since = self.health_since(member);
        }
        self.halt_failing_rollout(&mut members);
        self.halt_rollout_that_empties_the_service(&mut members);
        self.mark_member_to_move(&mut members);
        self.halt_restarts_on_draining_nodes(&mut members);
        View { now: self.observed.now, cluster, members, facts: self.facts() }
    }

    /// Without a majority, a voter whose etcd is running fails every check through no fault of its own. Unless its
    /// template is in doubt it is not down, and restarting it could only keep the quorum from returning.
    fn only_lacks_a_quorum(self, member: &MemberView, healthy_voters: usize) -> bool {
        let is_failing_voter = member.role == Role::Voter && !member.is_healthy();
        let is_running = self.staying_pod(&member.name).is_some_and(|pod| pod.phase == Phase::Running);
        let template_in_doubt = member.on_trial && healthy_voters == 0;
        is_failing_voter && is_running && !template_in_doubt
    }

    /// While a voter is failing on an untried template, no other member leaves one that works for it. Even one that is
    /// down may be on its way back. One that keeps crashing has nothing to lose.
    fn halt_failing_rollout(self, members: &mut [MemberView]) {
        let voters = || members.iter().filter(|member| member.role == Role::Voter);
        let one_fails_its_trial =
            voters().any(|voter| voter.on_trial && voter.problem.as_ref().is_some_and(Problem::may_be_the_template));
        if !one_fails_its_trial && !voters().any(|voter| self.awaits_its_trial(voter)) {
            return;
        }
        for member in members {
            let has_working_template = !member.on_trial && !self.awaits_its_trial(member);
            let keeps_crashing = matches!(member.problem, Some(Problem::CrashLoop | Problem::Corrupt));
            // The edit may be its cure, and the one that awaits its trial may never start. So this one takes its place.
            let may_go_first = self.has_long_failed_to_start(member) && !one_fails_its_trial;
            if member.outdated && has_working_template && !keeps_crashing && !may_go_first {
                member.restartable = false;
            }
        }
    }

    /// Whether it has been moved to a template that no member runs, and has yet to start on it, for whatever reason.
    fn awaits_its_trial(self, member: &MemberView) -> bool {
        let Some(recorded) = self.ledger.member(&member.name) else { return false };
        let template = &recorded.template;
        let has_yet_to_start = member.problem.as_ref().is_some_and(|problem| {
            problem.may_be_the_template() || matches!(problem, Problem::PodHeld | Problem::NodeLost)
        });
        if !has_yet_to_start {
            return false;
        }
        let pod_is_of_another = self.pod(&member.name).is_some_and(|pod| !pod.runs(template));
        let was_moved = pod_is_of_another || *template == self.ledger.goal.template;
        // Being trusted is no proof: a member that is down for good is trusted on whatever it is given.
        let answers_on_it = |other: &Member| {
            self.probe(other).is_some() && self.staying_pod(&other.name).is_some_and(|pod| pod.runs(template))
        };
        was_moved && !self.ledger.members.iter().any(answers_on_it)
    }

    fn health_since(self, member: &MemberView) -> Timestamp {
        let now = self.observed.now;
        let since = match self.observed.cluster.history.health.get(&member.name) {
            Some((health, since)) if *health == member.health => *since,
            Some(_) | None => now,
        };
        // A new Pod is a fresh start, which its predecessor's troubles are not held against.
        let pod_created = self.pod(&member.name).map_or(0, |pod| pod.object.created);
        let needs_a_pod = self.staying_pod(&member.name).is_none_or(|pod| pod.phase == Phase::Finished);
        let fresh_start = if needs_a_pod { pod_created.max(self.making_pods_since()) } else { pod_created };
        since.max(fresh_start.min(now))
    }

    /// No Pod is made while the cluster is paused or scaled to zero, so lacking one then says nothing of a member.
    fn making_pods_since(self) -> Timestamp {
        let cluster = &self.observed.cluster;
        let pause_has_just_ended = cluster.history.was_paused && !cluster.spec.paused;
        if pause_has_just_ended { self.observed.now } else { self.ledger.scaled_up_from_zero.unwrap_or(0) }
    }

    fn view_cluster(self, available: bool, obstacle_to_joining: Option<&Obstacle>) -> ClusterView {
        let Situation { observed, ledger } = self;
        let cluster = &observed.cluster;
        let spent = ledger.disruptions_made(observed.now);
        let available_since = cluster.history.available_since.unwrap_or(observed.now);
        ClusterView {
            namespace: cluster.names.namespace.clone(),
            name: cluster.names.cluster.clone(),
            uid: cluster.uid().clone(),
            incarnation: ledger.incarnation.clone(),
            labels: cluster.object.metadata.labels.clone(),
            annotations: cluster.object.user_annotations(),
            replicas: self.reachable_replicas(obstacle_to_joining),
            version: ledger.goal_template().map(|template| template.version.to_string()).unwrap_or_default(),
            formed: ledger.formed,
            available_since: if available { Some(available_since) } else { None },
            membership_confirmed: self.membership().is_some(),
            // While no successor can join, nobody may go first.
            room_for_spare: cluster.spec.room_for_spare || obstacle_to_joining.is_some(),
            disruptions_left: cluster.spec.disruptions_per_hour.saturating_sub(spent),
            compacted_revision: ledger.compacted,
        }
    }

    fn view_stranger(self, peer: &Peer) -> MemberView {
        let role = if peer.learner { Role::Learner } else { Role::Voter };
        MemberView {
            id: Some(peer.id),
            leader: self.leader() == Some(peer.id),
            problem: Some(Problem::Unreachable),
            ..MemberView::unknown(peer.id.to_string(), role, Ownership::Foreign)
        }
    }

    fn view_member(self, member: &Member) -> MemberView {
        let object = self.member_object(&member.name);
        let probe = self.probe(member);
        let committed = self.quorate_probes().map(|probe| probe.committed).max();
        let raft_lag = probe.zip(committed).map(|(probe, committed)| committed.saturating_sub(probe.applied));
        let (health, problem) = self.diagnose(member, raft_lag);
        let running = self.running_template(member);
        let outdated = self.is_behind_goal(member) || self.is_asked_to_restart(&member.name);
        let node = self.node(member);
        MemberView {
            name: member.name.clone(),
            id: member.id,
            created: member.created,
            labels: object.map(|object| object.metadata.labels.clone()).unwrap_or_default(),
            annotations: object.map(|object| object.user_annotations()).unwrap_or_default(),
            role: member.role,
            ownership: self.ownership(member),
            leader: member.id.is_some() && member.id == self.leader(),
            health,
            health_since: self.observed.now,
            problem,
            outdated,
            replace: self.why_replace(member, outdated),
            on_trial: member.trusted.as_ref() != Some(&running) && !self.is_stuck(member),
            restartable: self.is_restartable(member),
            node: node.map(|node| node.name.clone()),
            zone: node.and_then(|node| node.zone.clone()),
            version: probe.map(|probe| probe.version.to_string()),
            raft_lag,
            revision: probe.map(|probe| probe.revision),
            db_size: probe.map(|probe| probe.db_size),
            db_size_in_use: probe.map(|probe| probe.db_size_in_use),
            db_quota: probe.and_then(|probe| probe.db_quota.or(self.ledger.templates.get(&running)?.quota)),
            compacted: member.compacted,
            alarms: self.alarms(member).cloned().collect(),
        }
    }

    fn running_template(self, member: &Member) -> TemplateHash {
        match self.staying_pod(&member.name) {
            Some(pod) => pod.template().unwrap_or_default(),
            None => member.template.clone(),
        }
    }

    /// Whether an edit has yet to reach it, and that takes a restart.
    fn is_behind_goal(self, member: &Member) -> bool {
        let goal = &self.ledger.goal.template;
        let has_older_template = self.running_template(member) != *goal || member.template != *goal;
        has_older_template || self.volume_awaiting_restart(&member.name).is_some()
    }

    /// Whether it is outdated by a request alone, so that restarting it brings no edit along.
    pub fn is_only_asked_to_restart(self, name: &str) -> bool {
        self.is_asked_to_restart(name) && self.ledger.member(name).is_some_and(|member| !self.is_behind_goal(member))
    }

    fn ownership(self, member: &Member) -> Ownership {
        let object = self.observed.members.get(&member.name).filter(|object| object.is_of(&self.ledger.incarnation));
        let is_owned = object.is_some_and(|object| object.is_owned_by(self.observed.cluster.uid()));
        if object.is_some_and(|object| self.is_foreign(object)) {
            Ownership::Foreign
        } else if member.disowned && !is_owned {
            Ownership::Disowned
        } else {
            Ownership::Owned
        }
    }
}
