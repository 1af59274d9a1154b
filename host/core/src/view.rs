//! Turning what was seen into the snapshot that policies and the guard work from.

use crate::ledger::Seat;
use crate::observation::{Peer, Phase, Pod, Probe, Volume};
use crate::situation::Situation;
use crate::snapshot::{CORRUPT, Cluster, EtcdId, Health, Member, Ownership, Role, Snapshot};
use crate::{Timestamp, quorum};

/// How many entries a learner may have left to apply and still count as caught up. etcd's own test is a ratio of
/// absolute indexes, which on an old cluster passes a learner that is a million behind.
const CAUGHT_UP_WITHIN: u64 = 1000;

impl<'a> Situation<'a> {
    pub fn snapshot(self) -> Snapshot {
        let (seen, ledger) = (self.seen, self.ledger);
        let seats = ledger.seats.iter().map(|seat| self.view_seat(seat));
        let mut members: Vec<_> = seats.chain(self.strangers().map(|peer| self.view_stranger(peer))).collect();
        let voters = || members.iter().filter(|member| member.role == Role::Voter);
        let healthy = voters().filter(|member| member.is_healthy()).count();
        let short_of_quorum = healthy < quorum(voters().count());
        for member in &mut members {
            // Without a majority, a voter whose etcd is running fails every check through no fault of its own. Unless
            // its template is in doubt it is not down, and restarting it could only keep the quorum from returning.
            let running = self.pod(&member.name).is_some_and(|pod| pod.phase == Phase::Running && !pod.object.deleting);
            let in_doubt = member.on_trial && healthy == 0;
            if short_of_quorum && running && !in_doubt && member.role == Role::Voter && !member.is_healthy() {
                member.health = Health::Unknown;
            }
            member.health_since = self.health_since(member);
        }
        // While a member is failing on an untried template, no other leaves one that works for it. Even one
        // that is down may be on its way back. One that keeps crashing has nothing to lose.
        let has =
            |member: &Member, problems: &[&str]| member.problem.as_deref().is_some_and(|it| problems.contains(&it));
        let not_running =
            ["crash-loop", "image-pull", "unschedulable", "no-pod", "stopping", "starting", "volume-missing"];
        if members.iter().any(|it| it.role == Role::Voter && it.on_trial && has(it, &not_running)) {
            let at_risk = |it: &&mut Member| it.outdated && !it.on_trial && !has(it, &["crash-loop", "corrupt"]);
            members.iter_mut().filter(at_risk).for_each(|member| member.restartable = false);
        }
        let (cluster, spec) = (&seen.cluster, &seen.cluster.spec);
        let spent = ledger.recent_disruptions(seen.now).count() as u32;
        let cluster = Cluster {
            namespace: cluster.names.namespace.clone(),
            name: cluster.names.cluster.clone(),
            uid: cluster.uid.clone(),
            incarnation: ledger.incarnation.clone(),
            labels: cluster.labels.clone(),
            annotations: cluster.annotations.clone(),
            replicas: ledger.goal.replicas,
            version: ledger.goal_template().map(|it| it.version.to_string()).unwrap_or_default(),
            formed: ledger.formed,
            available_since: (healthy > 0).then(|| cluster.history.available_since.unwrap_or(seen.now)),
            membership_confirmed: self.membership().is_some(),
            room_for_spare: spec.room_for_spare,
            disruptions_left: spec.disruptions_per_hour.saturating_sub(spent),
            compacted_revision: ledger.compacted,
        };
        Snapshot { now: seen.now, cluster, members, facts: seen.facts.clone() }
    }

    /// The probes that came through a quorum.
    pub fn quorate_probes(self) -> impl Iterator<Item = &'a Probe> {
        self.ledger.seats.iter().filter_map(move |seat| self.probe(seat)).filter(|probe| probe.read)
    }

    pub fn leader(self) -> Option<EtcdId> {
        self.quorate_probes().max_by_key(|probe| probe.term)?.leader
    }

    fn health_since(self, member: &Member) -> Timestamp {
        let before = self.seen.cluster.history.health.get(&member.name);
        let since = before.filter(|(health, _)| *health == member.health).map_or(self.seen.now, |(_, since)| *since);
        // A new Pod is a fresh start, which its predecessor's troubles are not held against.
        since.max(self.pod(&member.name).map_or(0, |pod| pod.object.created.min(self.seen.now)))
    }

    fn view_stranger(self, peer: &Peer) -> Member {
        Member {
            name: peer.id.to_string(),
            id: Some(peer.id),
            role: if peer.learner { Role::Learner } else { Role::Voter },
            ownership: Ownership::Foreign,
            leader: self.leader() == Some(peer.id),
            health: Health::Unknown,
            problem: Some("unreachable".into()),
            ..Member::default()
        }
    }

    fn view_seat(self, seat: &Seat) -> Member {
        let (object, pod, volume) = (self.member(&seat.name), self.pod(&seat.name), self.volume(&seat.name));
        let probe = self.probe(seat);
        let committed = self.quorate_probes().map(|probe| probe.committed).max();
        let raft_lag = probe.zip(committed).map(|(probe, committed)| committed.saturating_sub(probe.applied));
        let (health, problem) = self.diagnose(seat, raft_lag);
        let revision = pod.filter(|pod| !pod.object.deleting).map_or(&seat.revision, |pod| &pod.revision);
        let outdated = *revision != self.ledger.goal.revision || seat.revision != self.ledger.goal.revision;
        let node = pod.and_then(|pod| pod.node.as_ref()).or(volume.and_then(|volume| volume.node.as_ref()));
        Member {
            name: seat.name.clone(),
            id: seat.id,
            created: seat.created,
            labels: object.map(|it| it.object.labels.clone()).unwrap_or_default(),
            annotations: object.map(|it| it.annotations.clone()).unwrap_or_default(),
            role: seat.role,
            ownership: self.ownership(seat),
            leader: seat.id.is_some() && seat.id == self.leader(),
            health,
            health_since: self.seen.now,
            problem: problem.map(String::from),
            outdated,
            replace: self.why_replace(seat, outdated).map(String::from),
            on_trial: seat.trusted.as_ref() != Some(revision),
            restartable: self.is_restartable(seat),
            node: node.map(|node| node.name.clone()),
            zone: node.and_then(|node| node.zone.clone()),
            version: probe.map(|probe| probe.version.to_string()),
            raft_lag,
            revision: probe.map(|probe| probe.revision),
            db_size: probe.map(|probe| probe.db_size),
            db_size_in_use: probe.map(|probe| probe.db_size_in_use),
            db_quota: probe.and_then(|probe| probe.db_quota.or(self.ledger.templates.get(revision)?.quota)),
            compacted: seat.compacted,
            alarms: self.alarms(seat).cloned().collect(),
        }
    }

    fn alarms(self, seat: &Seat) -> impl Iterator<Item = &'a String> {
        let all = self.probe(seat).or(self.quorate_probes().next()).into_iter().flat_map(|probe| &probe.alarms);
        all.filter(move |(id, _)| Some(*id) == seat.id).map(|(_, alarm)| alarm)
    }

    fn is_corrupt(self, seat: &Seat) -> bool {
        self.alarms(seat).any(|alarm| alarm == CORRUPT)
    }

    /// Whether stopping its Pod would take the member out of etcd.
    pub fn has_stop_hook(self, seat: &Seat) -> bool {
        let hooked = seat.origin.as_ref().and_then(|origin| origin.hooked_pod.as_ref());
        self.pod(&seat.name).is_some_and(|pod| Some(&pod.object.uid) == hooked)
    }

    fn ownership(self, seat: &Seat) -> Ownership {
        let object = self.seen.members.get(&seat.name).map(|member| &member.object);
        match object.filter(|object| object.is_of(&self.ledger.incarnation)) {
            Some(object) if self.is_foreign(object) => Ownership::Foreign,
            Some(object) if object.is_owned_by(&self.seen.cluster.uid) => Ownership::Owned,
            _ if seat.disowned => Ownership::Disowned,
            _ => Ownership::Owned,
        }
    }

    fn diagnose(self, seat: &Seat, lag: Option<u64>) -> (Health, Option<&'static str>) {
        let pod = self.seen.pods.get(&seat.name).filter(|pod| pod.object.is_of(&self.ledger.incarnation));
        let probe = self.probe(seat);
        let caught_up = |probe: &Probe| probe.leader.is_some() && lag.is_some_and(|lag| lag <= CAUGHT_UP_WITHIN);
        let works = probe.is_some_and(|probe| match seat.role {
            Role::Voter => probe.read,
            Role::Learner => caught_up(probe) && self.is_sealed(seat),
            Role::Pending | Role::Removed => false,
        });
        let staying = pod.filter(|pod| !pod.object.deleting);
        if self.is_corrupt(seat) {
            return (Health::Unhealthy, Some(Phase::Corrupt.as_str()));
        }
        if works && staying.is_some() {
            return (Health::Healthy, None);
        }
        // The kubelet is a second witness. While it calls the member ready, the fault may well be on our side.
        let vouched_for = staying.is_some_and(|pod| pod.ready && pod.node.as_ref().is_none_or(|node| !node.lost));
        (if vouched_for { Health::Unknown } else { Health::Unhealthy }, Some(self.problem(seat, pod, probe)))
    }

    fn problem(self, seat: &Seat, pod: Option<&Pod>, probe: Option<&Probe>) -> &'static str {
        let memory = self.ledger.goal.storage.memory;
        let volume = self.volume(&seat.name);
        // A volume's node is only where it was first used. It tells why a Pod has nowhere to go, and nothing more.
        let stranded = pod.filter(|pod| pod.phase == Phase::Unschedulable).and(volume);
        let node = pod.and_then(|pod| pod.node.as_ref()).or(stranded.and_then(|volume| volume.node.as_ref()));
        let pod_is_over = pod.is_none_or(|pod| pod.object.deleting || pod.phase == Phase::Finished);
        match pod {
            _ if seat.started && memory && pod_is_over => "data-lost",
            _ if seat.id.is_some() && !memory && volume.is_none() => "volume-missing",
            _ if node.is_some_and(|node| node.lost) => "node-lost",
            None => "no-pod",
            Some(_) if pod_is_over => "stopping",
            Some(pod) if pod.phase == Phase::DataLost && !self.is_sealed(seat) => Phase::CrashLoop.as_str(),
            Some(pod) if pod.phase != Phase::Running => pod.phase.as_str(),
            Some(_) => match probe {
                None if seat.started => "unreachable",
                None => "starting",
                Some(probe) if probe.learner => "lagging",
                Some(_) => "no-quorum",
            },
        }
    }

    fn why_replace(self, seat: &Seat, outdated: bool) -> Option<&'static str> {
        let volume = self.volume(&seat.name);
        if self.member(&seat.name).is_some_and(|member| member.marked) {
            Some("requested")
        } else if volume.is_some_and(|volume| volume.object.deleting) {
            Some("volume-deleted")
        } else if volume.is_some_and(|volume| self.is_misfit(volume)) {
            Some("storage")
        } else if self.is_corrupt(seat) {
            Some("corrupt")
        } else if seat.role == Role::Learner && self.is_misaddressed(seat) {
            // Some versions of etcd promote a learner whose URL is changed.
            Some("peer-url")
        } else if self.has_stop_hook(seat)
            && (outdated || self.seen.cluster.spec.wanted.as_ref().is_ok_and(|(it, _)| it.replicas == 0))
        {
            Some("stop-hook")
        } else {
            (outdated && self.ledger.goal.storage.memory && seat.started).then_some("memory")
        }
    }

    /// Whether the volume cannot be made into what the goal asks for.
    pub fn is_misfit(self, volume: &Volume) -> bool {
        let wanted = &self.ledger.goal.storage;
        let can_grow = volume.expandable && volume.capacity.is_some();
        let size = volume.requested.max(volume.capacity.unwrap_or(0));
        wanted.class.is_some() && wanted.class != volume.class || size < wanted.bytes && !can_grow
    }

    fn is_restartable(self, seat: &Seat) -> bool {
        let data_survives = if self.ledger.goal.storage.memory {
            !seat.started
        } else {
            self.volume(&seat.name).is_some_and(|volume| self.is_own(&volume.object) && !volume.object.deleting)
        };
        data_survives
            && !self.has_stop_hook(seat)
            && !self.is_corrupt(seat)
            && self.can_make_pod(seat)
            && self.seen.pods.get(&seat.name).is_none_or(|it| self.is_own(&it.object))
    }

    /// Whether the member object and ConfigMap that a new Pod needs are in place.
    pub fn can_make_pod(self, seat: &Seat) -> bool {
        self.member(&seat.name).is_some_and(|member| self.is_own(&member.object) && !member.object.deleting)
            && self.boot_in_force().is_some_and(|boot| boot.peers.contains_key(&seat.name))
            && seat.is_in_etcd()
    }
}
