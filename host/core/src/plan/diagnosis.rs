//! Saying what is wrong with the cluster and its members, and what a person can do about it.
//!
//! Any advice here can be followed to the letter. Starting again is offered only when the quorum is really gone.

use super::Draft;
use crate::model::{Alarm, Member, MemberView, NOBODY, Phase, Pod, Problem, Role, Side, Snapshot, Wait, keys};
use crate::quorum;
use crate::situation::{Obstacle, Outage, Situation};

/// Seconds without a quorum after which it is reported as lost. Shorter outages are restarts and elections.
const OUTAGE: u64 = 60;
/// Seconds after which a kubelet would have noticed an outage too.
const KUBELET_NOTICES: u64 = 20;

const ADVICE_ON_LOGIN: &str = "Its data has authentication on: name root's password in spec.auth";
const ADVICE_ON_OLD_TRUST: &str = "The members have not loaded the present CA: delete their Pods, one at a time";
const ADVICE_ON_CERTIFICATES: &str = "Check the certificates of spec.tls, whose expiry is in status.certificates";

impl Draft<'_> {
    pub(super) fn diagnose(&mut self) {
        let situation = self.situation;
        if situation.observed.cluster.ledger.is_none() || situation.ledger.goal.replicas == 0 {
            return;
        }
        let mut waits = Vec::from_iter(situation.outage().and_then(|outage| self.explain_outage(outage)));
        if situation.quorate_probes().any(|probe| probe.alarms.contains(&(NOBODY, Alarm::Corrupt))) {
            waits.push(Wait::Corrupt);
        }
        waits.extend(situation.obstacle_to_joining().and_then(|obstacle| self.explain_obstacle(obstacle)));
        waits.extend(self.view.members.iter().filter_map(|member| self.explain_member(member)));
        for wait in waits {
            self.wait(wait);
        }
    }

    /// None while no new member is needed.
    fn explain_obstacle(&self, obstacle: Obstacle) -> Option<Wait> {
        let situation = self.situation;
        let voters = self.view.owned().filter(|member| member.role == Role::Voter).count();
        let asked = situation.spec().wanted.as_ref().map_or(situation.ledger.goal.replicas, |wanted| wanted.replicas);
        let is_asked_to_go = |member: &Member| member.disowned || situation.why_asked_to_go(member).is_some();
        let one_is_asked_to_go = situation.ledger.members.iter().any(is_asked_to_go);
        let rollout_is_stuck = voters < self.view.desired() || self.view.owned().any(|member| member.replace.is_some());
        if self.view.owned().count() >= asked as usize && !one_is_asked_to_go && !rollout_is_stuck {
            return None;
        }
        let (cause, message) = match obstacle {
            Obstacle::Downgrade if rollout_is_stuck && situation.is_downgrade_reported() => (
                Some("DowngradeBlocked"),
                "during a downgrade, and the downgrade needs one. Put spec.version back until the cluster is Ready"
                    .into(),
            ),
            Obstacle::Downgrade => (None, "until the downgrade is over".into()),
            Obstacle::Certificate(side, host) => {
                let (which, field) = if side == Side::Peer { ("peer", "peer") } else { ("server", "client") };
                let is_switching = !situation.is_trust_settled();
                let mut message = format!("with a {which} certificate that is not valid for {host}");
                if !is_switching {
                    message += &format!(". Issue one that is, or switch to tls.{field}.managed");
                } else if rollout_is_stuck {
                    message += &format!(", and the change of certificate needs one. {}", self.advise_on_stuck_switch());
                }
                let takes_a_person = !is_switching || rollout_is_stuck;
                let cause = if takes_a_person { Some("BadCredentials") } else { None };
                (cause, message)
            }
        };
        Some(Wait::CannotGrow { cause, message })
    }

    /// The change can go on with only those voters that survive a restart.
    fn advise_on_stuck_switch(&self) -> String {
        let (sound, doomed): (Vec<_>, Vec<_>) = self.view.voters().partition(|voter| voter.replace.is_none());
        let is_disowned = |voter: &&MemberView| self.situation.is_disowned(&voter.name);
        let wrong_one_could_go = !doomed.is_empty() && sound.iter().any(is_disowned);
        if sound.is_empty() || wrong_one_could_go {
            return "Put spec.tls back, and have a certificate issued that is valid for it".into();
        }
        match sound.len() {
            staying @ 1..=2 => format!("To accept short outages, set replicas to {staying} until it is over"),
            staying => format!("To go on with fewer members, set replicas to {staying} until it is over"),
        }
    }

    fn explain_outage(&self, outage: Outage) -> Option<Wait> {
        let situation @ Situation { observed, .. } = self.situation;
        // A cluster that has just been started or restored was not meant to serve before that.
        let duration = observed.since(observed.cluster.history.unavailable_since?.max(situation.ledger.progressed));
        let is_certain = duration >= KUBELET_NOTICES;
        match outage {
            Outage::NoQuorum if !situation.is_recovery_approved() => self.explain_loss(duration),
            Outage::Unreachable(error) if is_certain => Some(Wait::Unreachable(error)),
            Outage::LoginRefused(error) if is_certain => Some(Wait::CannotLogIn { error, advice: ADVICE_ON_LOGIN }),
            Outage::CertificateRefused(error) if is_certain => {
                let all_come_back = self.view.members.iter().all(|member| member.restartable);
                let restart_would_help = !situation.is_trust_settled() && all_come_back;
                let advice = if restart_would_help { ADVICE_ON_OLD_TRUST } else { ADVICE_ON_CERTIFICATES };
                Some(Wait::CannotLogIn { error, advice })
            }
            // Each member's own cause is told.
            Outage::Mendable => None,
            Outage::NoQuorum | Outage::Unreachable(_) | Outage::LoginRefused(_) | Outage::CertificateRefused(_) => None,
        }
    }

    fn explain_loss(&self, duration: u64) -> Option<Wait> {
        let observed = self.situation.observed;
        let voters = self.view.voters().count();
        let intact: Vec<_> = self.view.voters().filter(|voter| voter.has_data()).collect();
        let mut cause = if intact.len() < quorum(voters) {
            format!("only {} of {voters} voters still have their data, which is no quorum", intact.len())
        } else if duration >= OUTAGE {
            "there is no quorum".into()
        } else {
            return None;
        };
        let index = |member: &MemberView| observed.probes.get(&member.name).map(|probe| probe.committed);
        let best = intact.into_iter().max_by_key(|voter| (index(voter), voter.problem != Some(Problem::NodeLost)));
        if let Some(survivor) = best {
            let name = &survivor.name;
            cause += &match index(survivor) {
                Some(index) => format!(". Of those that answer, {name} has the most data (index {index})"),
                None => format!(". No member answers, but {name} has its volume"),
            };
        }
        Some(Wait::QuorumLost { cause, advice: self.advise_on_loss(best) })
    }

    fn advise_on_loss(&self, survivor: Option<&MemberView>) -> String {
        const CREATE_AGAIN: &str = "delete the EtcdCluster, and create it again without the operator's annotation";
        let Some(approval) = self.situation.approval_to_recover() else {
            return format!(
                "Members in Memory cannot be recovered in place. Save what one still has with `etcdctl snapshot save`, \
                 then {CREATE_AGAIN}: empty, or with volumes and spec.bootstrap.restore"
            );
        };
        let recover = |from: String| format!("set spec.recovery to {{approval: {approval}, {from}}}");
        let from_snapshot = |name: &str| recover(format!("fromSnapshot: {{snapshotRef: {{name: {name}}}}}"));
        let complete = self.situation.observed.snapshots.iter().filter(|snapshot| snapshot.is_complete());
        let newest = complete.max_by_key(|snapshot| snapshot.age_order()).map(|Snapshot { object, .. }| &object.name);
        match (survivor, newest) {
            (Some(survivor), _) => {
                format!("If the others cannot come back, {}", recover(format!("fromMember: {}", survivor.name)))
            }
            (None, Some(name)) => format!("To go back to the newest snapshot, {}", from_snapshot(name)),
            (None, None) => format!(
                "No EtcdSnapshot of it is complete. If you have a snapshot file, {}. To start empty, {CREATE_AGAIN}",
                recover("fromSnapshot: its s3 or pvc location".into())
            ),
        }
    }

    fn explain_member(&self, member: &MemberView) -> Option<Wait> {
        let situation = self.situation;
        let name = &member.name;
        if member.is_healthy() {
            return None;
        }
        let pod = situation.pod(name)?;
        let problem = member.problem.as_ref()?;
        if pod.is_held() {
            let finalizers = pod.object.metadata.finalizers.join(", ");
            let message = format!("{name} cannot start again until the finalizer {finalizers} lets its old Pod go");
            return Some(Wait::MemberDown { cause: None, message });
        }
        if pod.object.deleting {
            return None;
        }
        let (cause, advice) = match situation.lasting_phase(pod) {
            Phase::DiskFull => (Some("DiskFull"), Some(self.advise_on_full_disk(name))),
            Phase::RefusedFlag => (Some("RefusedFlag"), Some("Correct spec.extraArgs or spec.options".into())),
            Phase::WrongVersion => {
                (Some("WrongVersion"), Some("Set spec.version, and any spec.image, to that of its data".into()))
            }
            Phase::Unschedulable | Phase::CrashLoop => (None, self.advise_on_last_edit(name, pod)),
            Phase::Starting if !situation.may_be_starting(pod) => (None, self.advise_on_last_edit(name, pod)),
            Phase::Starting | Phase::ImagePull | Phase::DataLost | Phase::Corrupt => (None, None),
            Phase::Running | Phase::Finished => return None,
        };
        if pod.detail.is_none() && advice.is_none() {
            return None;
        }
        let detail = pod.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        let advice = advice.map(|advice| format!(". {advice}")).unwrap_or_default();
        Some(Wait::MemberDown { cause, message: format!("{name} is down ({problem}){detail}{advice}") })
    }

    fn advise_on_full_disk(&self, member: &str) -> String {
        if self.situation.volume(member).is_some_and(|volume| volume.expandable) {
            "Raise storage.size: the volume then grows, and the member starts again with all its data".into()
        } else {
            "Its volume cannot grow. Make room on it if you can, or else raise storage.size to move to larger ones"
                .into()
        }
    }

    fn advise_on_last_edit(&self, name: &str, pod: &Pod) -> Option<String> {
        let situation = self.situation;
        if !situation.may_blame_an_edit(situation.ledger.member(name)?, pod) {
            return None;
        }
        let mut advice = "If the last edit is the cause, take it back".to_owned();
        // A network disk outlives the node that it was first used on, so only a person can tell the causes apart.
        let volume_node = situation.volume(name).and_then(|volume| volume.node.as_ref());
        if let Some(node) = volume_node.filter(|node| node.lost && pod.phase == Phase::Unschedulable) {
            let command = format!("kubectl annotate qmember {name} {}=true", keys::REPLACE);
            advice += &format!(". If its disk went with the node {}, run `{command}`", node.name);
        }
        Some(advice)
    }
}
