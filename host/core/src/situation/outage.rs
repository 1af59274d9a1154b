//! Why no member has answered through a quorum. "I cannot see it" is not "it is down".

use super::Situation;
use crate::model::{Member, Phase, Pod, ProbeError};
use crate::quorum;

/// Seconds after which a volume that has not grown is taken to have been refused.
const TIME_TO_GROW: u64 = 600;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outage {
    /// The kubelet says that the cluster serves. With the transport's words.
    Unreachable(String),
    /// With etcd's words.
    LoginRefused(String),
    CertificateRefused(String),
    /// A quorum has its data, and is kept from running by something that can be put right with nothing lost.
    Mendable,
    NoQuorum,
}

impl<'a> Situation<'a> {
    /// None if the cluster serves, or is not meant to.
    pub fn outage(self) -> Option<Outage> {
        // Until they are taken over, a source's Pods are not asked and its volumes look missing.
        if !self.ledger.should_serve() || self.ledger.is_taking_over() || self.quorate_probes().next().is_some() {
            return None;
        }
        let mut login = None;
        let mut certificate = None;
        let mut silence = None;
        for error in self.observed.probe_errors.values() {
            match error {
                ProbeError::Login(words) => login = Some(words.clone()),
                ProbeError::Certificate(words) => certificate = Some(words.clone()),
                ProbeError::Silence(words) => silence = Some(words.clone()),
            }
        }
        Some(if let Some(words) = certificate {
            // Members that distrust each other have no quorum either, and starting again would not be the cure.
            Outage::CertificateRefused(words)
        } else if self.has_witness() {
            match login {
                Some(words) => Outage::LoginRefused(words),
                None => Outage::Unreachable(silence.unwrap_or_else(|| "no read was answered in time".into())),
            }
        } else if self.is_mendable() {
            Outage::Mendable
        } else {
            Outage::NoQuorum
        })
    }

    /// Whether a kubelet vouches for a member that has not itself said that there is no leader.
    fn has_witness(self) -> bool {
        let vouches = |pod: &&Pod| {
            let is_ready = pod.ready && !pod.object.deleting && !pod.is_on_lost_node();
            let probe = self.ledger.member(&pod.object.name).and_then(|member| self.probe(member));
            is_ready && pod.object.is_of(&self.ledger.incarnation) && probe.is_none_or(|probe| probe.leader.is_some())
        };
        let witnesses: Vec<&Pod> = self.observed.pods.values().filter(vouches).collect();
        // The check in the operator's own Pods is a linearizable read. That in a source's may need no quorum.
        let is_from_source = |pod: &Pod| {
            let member = self.ledger.member(&pod.object.name);
            member.is_some_and(|member| member.origin.is_some() && pod.object.created <= member.created)
        };
        let voters = self.ledger.voters().count();
        witnesses.iter().any(|pod| !is_from_source(pod)) || witnesses.len() >= quorum(voters)
    }

    fn is_mendable(self) -> bool {
        let voters = || self.ledger.voters();
        let mendable = voters().filter(|voter| self.can_be_mended(voter)).count();
        let is_on_its_way = |voter: &&Member| {
            let is_alive = |pod: &Pod| matches!(self.lasting_phase(pod), Phase::Running | Phase::Starting);
            !self.can_be_mended(voter) && self.reachable_pod(voter).is_some_and(is_alive)
        };
        mendable > 0 && mendable + voters().filter(is_on_its_way).count() >= quorum(voters().count())
    }

    fn can_be_mended(self, voter: &Member) -> bool {
        let Some(volume) = self.volume(&voter.name).filter(|volume| !volume.object.deleting) else { return false };
        let Some(pod) = self.reachable_pod(voter) else { return !self.observed.pods.contains_key(&voter.name) };
        if pod.is_held() {
            return true;
        }
        let may_yet_grow = volume.expandable && self.observed.since(self.ledger.progressed) < TIME_TO_GROW;
        match self.lasting_phase(pod) {
            Phase::RefusedFlag | Phase::WrongVersion | Phase::ImagePull => true,
            // Once the spec asks for more room than this volume can give, only another volume will do.
            Phase::DiskFull => may_yet_grow || volume.capacity >= Some(self.ledger.goal.storage.bytes),
            Phase::CrashLoop | Phase::Unschedulable => self.may_blame_an_edit(voter, pod),
            // These need only time, unless the template names a Secret or a volume that is not there.
            Phase::Starting => self.may_be_starting(pod) || self.may_blame_an_edit(voter, pod),
            Phase::Running => self.may_be_starting(pod) && self.may_blame_an_edit(voter, pod),
            Phase::DataLost | Phase::Corrupt | Phase::Finished => false,
        }
    }

    fn reachable_pod(self, member: &Member) -> Option<&'a Pod> {
        self.pod(&member.name).filter(|pod| !pod.is_on_lost_node())
    }

    /// The Pod's phase, but for the moment for which a process that keeps crashing is Running each time.
    pub fn lasting_phase(self, pod: &Pod) -> Phase {
        let is_unproven =
            pod.phase == Phase::Running && !pod.ready && !self.observed.probes.contains_key(&pod.object.name);
        match pod.last_exit {
            Some(exit @ (Phase::DiskFull | Phase::RefusedFlag | Phase::WrongVersion)) if is_unproven => exit,
            Some(_) | None => pod.phase,
        }
    }
}
