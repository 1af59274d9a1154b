//! Making Kubernetes match the ledger. None of this is a judgement call, so it goes on whatever the policies do.

use super::Pass;
use super::adoption::Withheld;
use crate::ledger::Seat;
use crate::observation::{MemberObject, Memo, Phase, Pod, Volume};
use crate::situation::Situation;
use crate::snapshot::Role;
use crate::step::{PodOrder, Step, Write};

/// Seconds that a finished Pod must have existed before it is made again, so that one that a node rejects at once
/// is not re-created in a tight loop.
const POD_BACK_OFF: u64 = 10;

impl Pass<'_> {
    pub(super) fn keep_up(&mut self, withheld: &Withheld) {
        let situation = self.situation;
        let (seen, ledger) = (situation.seen, situation.ledger);
        let boot = situation.boot();
        let in_force = situation.boot_in_force();
        if in_force != Some(&boot) && in_force.is_some() == seen.config_map.is_some() {
            let existing = seen.config_map.as_ref().map(|map| map.object.clone());
            self.propose(Step::new("configure how members start", [Write::Configure { boot: boot.clone(), existing }]));
        }
        // The founders start together or not at all.
        let founders_ready = ledger.formed
            || !ledger.seeding && withheld.is_empty() && ledger.seats.iter().all(|it| situation.has_disk(it));
        for seat in &ledger.seats {
            let member = situation.member(&seat.name);
            if let Some(member) = member.filter(|member| member.object.deleting && member.finalizer) {
                self.release(seat, member);
            }
            if seat.role == Role::Removed {
                self.erase(seat);
                continue;
            }
            self.keep_member(seat);
            self.keep_volume(seat);
            let configured = in_force.is_some_and(|it| {
                it.existing == boot.existing && it.peers.get(&seat.name) == boot.peers.get(&seat.name)
            });
            let may_start = configured && founders_ready && !withheld.contains(&seat.name);
            match seen.pods.get(&seat.name) {
                Some(pod) if !situation.is_foreign(&pod.object) && !pod.object.deleting => self.keep_pod(seat, pod),
                None if may_start && ledger.goal.replicas > 0 => self.start_pod(seat),
                _ => {}
            }
        }
        self.fence();
        self.seed(withheld);
    }

    fn keep_member(&mut self, seat: &Seat) {
        let situation = self.situation;
        let has_parts = situation.pod(&seat.name).is_some() || situation.volume(&seat.name).is_some();
        if !situation.seen.members.contains_key(&seat.name) && (!seat.disowned || has_parts) {
            let write = Write::CreateMember { name: seat.name.clone(), owned: !seat.disowned };
            self.propose(Step::new(format!("create EtcdMember {}", seat.name), [write]));
        }
    }

    /// Lets a deleted EtcdMember go, without its Pod: the member's next object adopts that.
    fn release(&mut self, seat: &Seat, member: &MemberObject) {
        let pod = self.situation.pod(&seat.name).filter(|pod| pod.object.is_owned_by(&member.object.uid));
        let spared = pod.filter(|pod| seat.role != Role::Removed && !pod.object.deleting);
        let writes = spared.map(|pod| Write::Disown(pod.object.clone())).into_iter();
        let writes = writes.chain([Write::ReleaseMember(member.object.clone())]);
        self.propose(Step::new(format!("release {}", member.object), writes));
    }

    fn keep_volume(&mut self, seat: &Seat) {
        let situation = self.situation;
        let member = situation.member(&seat.name).filter(|it| situation.is_own(&it.object) && !it.object.deleting);
        let Some(member) = member.filter(|_| !situation.ledger.goal.storage.memory) else { return };
        match situation.seen.volume_of(&seat.name) {
            None if seat.id.is_none() && !seat.started => {
                let write = Write::CreateVolume { member: member.object.reference() };
                self.propose(Step::new(format!("create the volume of {}", seat.name), [write]));
            }
            Some(volume) if situation.is_own(&volume.object) && !volume.object.deleting => self.tend(seat, volume),
            _ => {}
        }
    }

    fn tend(&mut self, seat: &Seat, volume: &Volume) {
        let (situation, object) = (self.situation, volume.object.clone());
        let bytes = situation.ledger.goal.storage.bytes;
        let memo =
            seat.version.map(|version| Memo { version, next: situation.ledger.next, origin: seat.origin.clone() });
        let (verb, write) = if situation.is_misfit(volume) {
            // Before there is a quorum nobody can be replaced. A claim that was never bound can simply be made again.
            if situation.ledger.formed || volume.capacity.is_some() || volume.borrowed {
                return;
            }
            ("discard", Write::delete(&object))
        } else if volume.requested < bytes && volume.capacity.is_some_and(|capacity| capacity < bytes) {
            ("grow", Write::GrowVolume { volume: object, bytes })
        } else if let Some(memo) = memo.filter(|memo| volume.memo.as_ref() != Some(memo)) {
            ("update the memo on", Write::Memorise { volume: object, memo })
        } else {
            return;
        };
        self.propose(Step::new(format!("{verb} {}", volume.object), [write]));
    }

    fn start_pod(&mut self, seat: &Seat) {
        let situation = self.situation;
        let data_went_with_pod = situation.ledger.goal.storage.memory && seat.started;
        if situation.can_make_pod(seat) && situation.has_disk(seat) && !data_went_with_pod {
            let order =
                PodOrder { serving: situation.should_serve(seat), ..situation.order(&seat.name, &seat.revision) };
            self.propose(Step::new(format!("create Pod {}", seat.name), [Write::CreatePod(Box::new(order))]));
        }
    }

    fn keep_pod(&mut self, seat: &Seat, pod: &Pod) {
        let situation = self.situation;
        let (seen, ledger) = (situation.seen, situation.ledger);
        let finished = pod.phase == Phase::Finished && seen.now.saturating_sub(pod.object.created) >= POD_BACK_OFF;
        let holds_discarded_claim = !ledger.formed && pod.phase != Phase::Running && !situation.has_disk(seat);
        if finished || holds_discarded_claim || ledger.goal.replicas == 0 {
            self.propose(Step::new(format!("delete {}", pod.object), [Write::delete(&pod.object)]));
        } else if !pod.serving && situation.should_serve(seat) {
            self.propose(Step::new(format!("let {} serve clients", seat.name), [Write::Serve(pod.object.clone())]));
        }
    }

    /// Deletes what is left of a member that etcd no longer lists.
    fn erase(&mut self, seat: &Seat) {
        let situation = self.situation;
        // By force, since its node may never confirm. The process is fenced anyway: etcd has banned its ID.
        let pod = situation.pod(&seat.name).filter(|pod| !pod.forced);
        let pod = pod.map(|pod| Write::Delete { object: pod.object.clone(), force: true });
        let volume = situation.volume(&seat.name).filter(|volume| !volume.borrowed).map(|volume| &volume.object);
        let member = situation.member(&seat.name).map(|member| &member.object);
        let rest = volume.into_iter().chain(member).filter(|object| !object.deleting).map(Write::delete);
        let step = Step::new(format!("delete what remains of {}", seat.name), pod.into_iter().chain(rest));
        if situation.membership().is_some() && !step.writes.is_empty() {
            self.propose(step);
        }
    }
}

impl Situation<'_> {
    /// Whether the member has somewhere to keep its data.
    pub(super) fn has_disk(self, seat: &Seat) -> bool {
        self.ledger.goal.storage.memory || self.volume(&seat.name).is_some_and(|volume| !volume.object.deleting)
    }

    fn should_serve(self, seat: &Seat) -> bool {
        seat.role == Role::Voter && self.is_sealed(seat)
    }

    pub(super) fn order(self, member: &str, revision: &str) -> PodOrder {
        PodOrder {
            member: member.into(),
            owner: self.member(member).map(|member| member.object.reference()),
            incarnation: self.ledger.incarnation.clone(),
            revision: revision.into(),
            // Reading a ledger checks that it holds every template that it names.
            template: self.ledger.templates.get(revision).cloned().unwrap_or_default(),
            labels: self.ledger.goal.labels.clone(),
            annotations: self.ledger.goal.annotations.clone(),
            serving: false,
            host: self.ledger.host(self.names(), member),
            data: self.ledger.data_path(member),
        }
    }

    /// A dry run of the Pod that the goal asks for.
    pub(super) fn try_pod(self, member: &str) -> Write {
        Write::TryPod(Box::new(self.order(member, &self.ledger.goal.revision)))
    }
}
