//! Whether a member is healthy, why not, and whether it could be restarted or must be replaced.

use super::Situation;
use crate::model::{Alarm, Health, Member, MemberView, Phase, Pod, Problem, Replace, Role, keys};

/// How many entries a learner may have left to apply and still count as caught up. etcd's own test is a ratio of
/// absolute indexes, which on an old cluster passes a learner that is a million behind.
const CAUGHT_UP_WITHIN: u64 = 1000;
/// Seconds within which a new Pod is expected to have its volume and its process.
const TIME_TO_START: u64 = 120;
/// Seconds that a cluster which has its quorum can give a Pod to return, as from a drain. By default a member is replaced
/// a little sooner.
const TIME_TO_RETURN: u64 = 360;

impl<'a> Situation<'a> {
    pub(super) fn diagnose(self, member: &Member, lag: Option<u64>) -> (Health, Option<Problem>) {
        if self.is_corrupt(member) {
            return (Health::Unhealthy, Some(Problem::Corrupt));
        }
        let pod = self.observed.pods.get(&member.name).filter(|pod| pod.object.is_of(&self.ledger.incarnation));
        let staying = pod.filter(|pod| !pod.object.deleting);
        if staying.is_some() && self.does_its_job(member, lag) {
            return (Health::Healthy, None);
        }
        // The kubelet is a second witness. While it calls the member ready, the fault may well be on our side.
        let kubelet_vouches = staying.is_some_and(|pod| pod.ready && !pod.is_on_lost_node());
        let health = if kubelet_vouches { Health::Unknown } else { Health::Unhealthy };
        (health, Some(self.problem(member, pod)))
    }

    fn does_its_job(self, member: &Member, lag: Option<u64>) -> bool {
        let Some(probe) = self.probe(member) else { return false };
        match member.role {
            Role::Voter => probe.read,
            Role::Learner => {
                let caught_up = probe.leader.is_some() && lag.is_some_and(|lag| lag <= CAUGHT_UP_WITHIN);
                caught_up && self.is_sealed(member)
            }
            Role::Pending | Role::Removed => false,
        }
    }

    fn problem(self, member: &Member, pod: Option<&Pod>) -> Problem {
        let in_memory = self.ledger.goal.storage.memory;
        let volume = self.volume(&member.name);
        let pod_is_over = pod.is_none_or(|pod| pod.object.deleting || pod.phase == Phase::Finished);
        if in_memory && member.started && pod_is_over {
            return Problem::DataLost;
        }
        if !in_memory && member.id.is_some() && volume.is_none() {
            return Problem::VolumeMissing;
        }
        let Some(pod) = pod else { return Problem::NoPod };
        if pod.is_held() {
            return Problem::PodHeld;
        }
        let mut node = pod.node.as_ref();
        if node.is_none() && pod.phase == Phase::Unschedulable && !self.may_blame_an_edit(member, pod) {
            // A volume's node is only where it was first used. It tells why a Pod has nowhere to go, and nothing more.
            node = volume.and_then(|volume| volume.node.as_ref());
        }
        if node.is_some_and(|node| node.lost) {
            return Problem::NodeLost;
        }
        if pod.object.deleting {
            return Problem::Stopping;
        }
        match pod.phase {
            Phase::Finished => Problem::Stopping,
            Phase::Starting => Problem::Starting,
            Phase::Unschedulable => Problem::Unschedulable,
            Phase::ImagePull => Problem::ImagePull,
            Phase::DataLost if self.is_sealed(member) => Problem::DataLost,
            Phase::DataLost | Phase::CrashLoop | Phase::RefusedFlag | Phase::WrongVersion => Problem::CrashLoop,
            Phase::DiskFull => Problem::DiskFull,
            Phase::Corrupt => Problem::Corrupt,
            Phase::Running => match self.probe(member) {
                None if member.started => Problem::Unreachable,
                None => Problem::Starting,
                Some(probe) if probe.learner => Problem::Lagging,
                Some(_) => Problem::NoQuorum,
            },
        }
    }

    /// Whether what keeps a voter's Pod from running may be its template, on which no member has ever run.
    pub fn may_blame_an_edit(self, member: &Member, pod: &Pod) -> bool {
        let mut proven = self.ledger.members.iter().filter_map(|member| member.trusted.as_ref());
        let is_untried = member.trusted.is_some() && !proven.any(|template| pod.runs(template));
        member.role == Role::Voter && is_untried && !pod.is_kept_out_by_volume
    }

    /// Whether the Pod may still be starting.
    pub fn may_be_starting(self, pod: &Pod) -> bool {
        self.observed.since(pod.object.created) < TIME_TO_START
    }

    /// Whether its etcd has had ample time to start, and another template might let it.
    pub(super) fn has_long_failed_to_start(self, member: &MemberView) -> bool {
        let has_not_started = matches!(
            member.problem,
            Some(Problem::NoPod | Problem::Unschedulable | Problem::ImagePull | Problem::Starting)
        );
        let volume_is_to_blame = self.pod(&member.name).is_some_and(|pod| pod.is_kept_out_by_volume);
        has_not_started && !volume_is_to_blame && self.observed.since(member.health_since) >= TIME_TO_START
    }

    /// Whether it is down only for as long as a Pod takes to be made again.
    pub(super) fn is_between_pods(self, member: &MemberView) -> bool {
        let is_starting = self.staying_pod(&member.name).is_some_and(|pod| self.may_be_starting(pod));
        let will_return = self.ledger.member(&member.name).is_some_and(|recorded| {
            let keeps_volume = self.volume(&member.name).is_some_and(|volume| !volume.object.deleting);
            keeps_volume && !self.has_stop_hook(recorded)
        });
        let is_only_restarting = match &member.problem {
            Some(Problem::Stopping | Problem::NoPod) => true,
            Some(Problem::Starting | Problem::Unreachable | Problem::NoQuorum) => is_starting,
            Some(_) | None => false,
        };
        will_return && is_only_restarting
    }

    /// Whether its Pod is only stopping or starting, so that nothing says that it needs a newer template to recover.
    pub fn is_on_its_way_back(self, member: &MemberView, is_quorate: bool) -> bool {
        let Some(recorded) = self.ledger.member(&member.name) else { return false };
        let template_works = self.ledger.members.iter().any(|other| other.trusted.as_ref() == Some(&recorded.template));
        let patience = if is_quorate && template_works { TIME_TO_RETURN } else { TIME_TO_START };
        let is_recent = self.observed.since(member.health_since) < patience;
        match &member.problem {
            Some(Problem::Stopping | Problem::NoPod | Problem::Starting) => is_recent,
            Some(Problem::Unschedulable | Problem::ImagePull) => template_works && is_recent,
            Some(Problem::Unreachable | Problem::NoQuorum) => {
                template_works && self.staying_pod(&member.name).is_some_and(|pod| self.may_be_starting(pod))
            }
            Some(Problem::Lagging) => true,
            Some(_) | None => false,
        }
    }

    /// Whether something holds it up that is clearly not its template, and that a successor would be rid of.
    pub(super) fn is_stuck(self, member: &Member) -> bool {
        let Some(pod) = self.pod(&member.name) else { return false };
        let never_starts = pod.phase == Phase::Starting && !self.may_be_starting(pod);
        let has_run_and_fails = pod.phase == Phase::CrashLoop && member.version.is_some();
        pod.is_held() || (member.role == Role::Learner && (never_starts || has_run_and_fails))
    }

    pub(super) fn alarms(self, member: &Member) -> impl Iterator<Item = &'a Alarm> {
        let witness = self.probe(member).or_else(|| self.quorate_probes().next());
        let all = witness.into_iter().flat_map(|probe| &probe.alarms);
        all.filter(move |(id, _)| Some(*id) == member.id).map(|(_, alarm)| alarm)
    }

    fn is_corrupt(self, member: &Member) -> bool {
        self.alarms(member).any(|alarm| *alarm == Alarm::Corrupt)
    }

    /// Whether stopping its Pod would take the member out of etcd.
    pub fn has_stop_hook(self, member: &Member) -> bool {
        let hooked = member.origin.as_ref().and_then(|origin| origin.hooked_pod.as_ref());
        hooked.is_some_and(|uid| self.pod(&member.name).is_some_and(|pod| pod.object.uid == *uid))
    }

    /// Why a person wants it replaced, sound as it may be.
    pub fn why_asked_to_go(self, member: &Member) -> Option<Replace> {
        let request = self.member_object(&member.name).and_then(|object| object.annotation(keys::REPLACE));
        if request.is_some_and(|value| value != "false") || self.is_asked_to_be_replaced(member) {
            Some(Replace::Requested)
        } else if self.volume(&member.name).is_some_and(|volume| self.is_misfit(volume)) {
            Some(Replace::Storage)
        } else {
            None
        }
    }

    pub(super) fn why_replace(self, member: &Member, outdated: bool) -> Option<Replace> {
        let asked = self.why_asked_to_go(member);
        if self.volume(&member.name).is_some_and(|volume| volume.object.deleting) {
            Some(Replace::VolumeDeleted)
        } else if asked.is_some() && self.obstacle_to_joining().is_none() {
            // One that is left to be replaced is not restarted, and a restart may be what lets its successor join.
            asked
        } else if self.is_corrupt(member) {
            Some(Replace::Corrupt)
        } else if member.role == Role::Learner && self.is_misaddressed(member) {
            // Some versions of etcd promote a learner whose URL is changed.
            Some(Replace::PeerUrl)
        } else if self.has_stop_hook(member) && (outdated || self.spec().asks_to_stop()) {
            Some(Replace::StopHook)
        } else if outdated && self.ledger.goal.storage.memory && member.started {
            Some(Replace::Memory)
        } else {
            None
        }
    }

    pub(super) fn is_restartable(self, member: &Member) -> bool {
        let data_survives = if self.ledger.goal.storage.memory {
            !member.started
        } else {
            self.volume(&member.name).is_some_and(|volume| self.is_own(&volume.object) && !volume.object.deleting)
        };
        let stays_a_member = !self.has_stop_hook(member) && !self.is_corrupt(member);
        let name_is_ours = self.observed.pods.get(&member.name).is_none_or(|pod| self.is_own(&pod.object));
        data_survives && stays_a_member && name_is_ours && self.can_make_pod(member)
    }
}
