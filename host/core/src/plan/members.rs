//! Making each member's objects match the ledger. None of this is a policy's call, so it goes on whatever they do.
//!
//! [`repair`](super::repair) has the part that must not even wait for the ledger.

use super::Draft;
use super::adoption::Withheld;
use crate::model::{Member, Memo, Object, Phase, Pod, PodOrder, Role, Step, TemplateHash, Volume, Write};
use crate::situation::Situation;

impl Draft<'_> {
    pub(super) fn keep_members(&mut self, withheld: &Withheld) {
        let situation = self.situation;
        let ledger = situation.ledger;
        // The founders start together or not at all.
        let founders_can_start = || {
            let all_have_disks = ledger.remaining_members().all(|member| situation.has_disk(member));
            !ledger.restoring && withheld.is_empty() && all_have_disks
        };
        let cluster_can_run = ledger.goal.replicas > 0 && (ledger.formed || founders_can_start());
        let is_left_over = |member: &Member| {
            member.role == Role::Removed && situation.member_object(&member.name).is_some_and(|object| !object.deleting)
        };
        let old_founders_remain = !ledger.formed && ledger.members.iter().any(is_left_over);
        for member in &ledger.members {
            self.release_if_deleted(member);
            if member.role == Role::Removed {
                self.erase(member);
                continue;
            }
            if old_founders_remain {
                continue;
            }
            self.keep_member_object(member);
            self.keep_volume(member);
            if let Some(pod) = situation.staying_pod(&member.name) {
                self.keep_pod(member, pod);
            } else if cluster_can_run && !member.started && !withheld.contains(&member.name) {
                self.start_for_the_first_time(member);
            }
        }
    }

    fn keep_member_object(&mut self, member: &Member) {
        let situation = self.situation;
        let name = &member.name;
        if situation.observed.members.contains_key(name) {
            return;
        }
        // An old ledger may list one that is long gone.
        let name_is_in_use = situation.observed.pods.contains_key(name) || situation.observed.volume_of(name).is_some();
        let may_be_gone = member.started && !name_is_in_use && situation.membership().is_none();
        let has_nothing_to_hold = member.disowned && situation.pod(name).is_none() && situation.volume(name).is_none();
        if may_be_gone || has_nothing_to_hold {
            return;
        }
        let controller = if member.disowned { None } else { Some(situation.observed.cluster.reference()) };
        let metadata = situation.stamp().member_object_metadata(name, controller);
        let write = Write::CreateMember { name: name.clone(), metadata, claim: situation.ledger.data_path(name).claim };
        self.propose(Step::upkeep(format!("create EtcdMember {name}"), [write]));
    }

    /// Lets a deleted EtcdMember go, without its Pod: the member's next object adopts that.
    fn release_if_deleted(&mut self, member: &Member) {
        let Some(object) = self.situation.member_object(&member.name) else { return };
        if !object.deleting || !object.is_protected() {
            return;
        }
        let mut writes = Vec::new();
        if let Some(pod) = self.situation.staying_pod(&member.name)
            && pod.object.is_owned_by(&object.uid)
            && member.role != Role::Removed
        {
            writes.push(Write::Disown(pod.object.clone()));
        }
        writes.push(Write::ReleaseMember(object.clone()));
        self.propose(Step::upkeep(format!("release {object}"), writes));
    }

    fn keep_volume(&mut self, member: &Member) {
        let situation = self.situation;
        let is_usable = |object: &Object| situation.is_own(object) && !object.deleting;
        let Some(holder) = situation.member_object(&member.name) else { return };
        if situation.ledger.goal.storage.memory || !is_usable(holder) {
            return;
        }
        match situation.observed.volume_of(&member.name) {
            Some(volume) if is_usable(&volume.object) => self.keep_existing_volume(member, volume),
            None if member.is_blank() => {
                let storage = situation.ledger.goal.storage.clone();
                let metadata = situation.stamp().for_volumes(&storage).volume_metadata(&holder.reference());
                let write = Write::CreateVolume { member: member.name.clone(), metadata, storage };
                self.propose(Step::upkeep(format!("create the volume of {}", member.name), [write]));
            }
            Some(_) | None => {}
        }
    }

    fn keep_existing_volume(&mut self, member: &Member, volume: &Volume) {
        let ledger = self.situation.ledger;
        let object = &volume.object;
        if let Some(version) = member.version {
            let cluster = Some(ledger.cluster.clone());
            let origin = member.origin.clone();
            let stored = volume.memo();
            let parent = ledger.parent().or(stored.as_ref().and_then(|memo| memo.parent.as_ref())).cloned();
            let memo = Memo { version, next: ledger.next, origin, cluster, born: ledger.born, parent, retired: false };
            if stored.as_ref() != Some(&memo) {
                let write = Write::StoreMemo { volume: object.clone(), memo };
                return self.propose(Step::upkeep(format!("update the memo on {object}"), [write]));
            }
        }
        // One that is to be replaced still has to run until then.
        let is_full =
            self.situation.pod(&member.name).is_some_and(|pod| self.situation.lasting_phase(pod) == Phase::DiskFull);
        if self.situation.is_misfit(volume) && !(is_full && volume.expandable) {
            // Before there is a quorum nobody can be replaced. A claim that was never bound can simply be made again.
            if !ledger.formed && !volume.is_bound() && !volume.is_borrowed() {
                self.propose(Step::upkeep(format!("discard {object}"), [Write::delete(object)]));
            }
            return;
        }
        let bytes = ledger.goal.storage.bytes;
        if volume.requested != bytes && volume.capacity.is_some_and(|capacity| capacity < bytes) {
            let write = Write::GrowVolume { volume: object.clone(), bytes };
            self.propose(Step::upkeep(format!("grow {object}"), [write]));
        }
    }

    fn start_for_the_first_time(&mut self, member: &Member) {
        let situation = self.situation;
        let boot = situation.boot();
        let name = &member.name;
        let name_is_free = !situation.observed.pods.contains_key(name);
        let is_configured = situation.boot_in_force().is_some_and(|in_force| {
            in_force.existing == boot.existing && in_force.peers.get(name) == boot.peers.get(name)
        });
        if name_is_free && is_configured && situation.has_disk(member) && situation.can_make_pod(member) {
            self.create_pod(member);
        }
    }

    pub(super) fn create_pod(&mut self, member: &Member) {
        let situation = self.situation;
        let name = &member.name;
        let order = PodOrder { serving: situation.should_serve(member), ..situation.pod_order(name, &member.template) };
        self.propose(Step::upkeep(format!("create Pod {name}"), [Write::CreatePod(Box::new(order))]));
    }

    fn keep_pod(&mut self, member: &Member, pod: &Pod) {
        let situation @ Situation { ledger, .. } = self.situation;
        let holds_discarded_claim = !ledger.formed && pod.phase != Phase::Running && !situation.has_disk(member);
        // The ledger may be an old one, from when the cluster was stopped.
        let spec_wants_it_running = situation.spec().wanted.as_ref().is_ok_and(|wanted| wanted.replicas > 0);
        let cluster_is_stopping = ledger.goal.replicas == 0 && !spec_wants_it_running;
        if holds_discarded_claim || cluster_is_stopping {
            self.propose(Step::upkeep(format!("delete {}", pod.object), [Write::delete(&pod.object)]));
        } else if !pod.is_serving() && situation.should_serve(member) {
            let write = Write::Serve(pod.object.clone());
            self.propose(Step::upkeep(format!("let {} serve clients", member.name), [write]));
        }
    }

    /// Deletes what is left of a member that etcd no longer lists.
    fn erase(&mut self, member: &Member) {
        let situation = self.situation;
        let is_confirmed = situation.membership().is_some();
        if !is_confirmed && situation.ledger.formed {
            return;
        }
        let mut writes = Vec::new();
        if let Some(pod) = situation.pod(&member.name).filter(|pod| !pod.forced) {
            // By force, since its node may never confirm. The process is fenced anyway: etcd has banned its ID.
            writes.push(Write::Delete { object: pod.object.clone(), force: true });
        }
        if let Some(volume) = situation.volume(&member.name) {
            writes.extend(give_up_volume(volume, is_confirmed));
        }
        if let Some(object) = situation.member_object(&member.name).filter(|object| !object.deleting) {
            writes.push(Write::delete(object));
        }
        if !writes.is_empty() {
            self.propose(Step::upkeep(format!("delete what remains of {}", member.name), writes));
        }
    }
}

/// A borrowed volume is never deleted. Its memo says that its member has left.
fn give_up_volume(volume: &Volume, removal_is_confirmed: bool) -> Option<Write> {
    if volume.is_borrowed() {
        let memo = volume.memo().filter(|memo| !memo.retired)?;
        return Some(Write::StoreMemo { volume: volume.object.clone(), memo: Memo { retired: true, ..memo } });
    }
    let is_unneeded = removal_is_confirmed || !volume.is_bound();
    if is_unneeded && !volume.object.deleting { Some(Write::delete(&volume.object)) } else { None }
}

impl Situation<'_> {
    fn should_serve(self, member: &Member) -> bool {
        // One that is known only from its objects may yet be a learner.
        let role_is_certain = member.id.is_some() || self.ledger.members.len() == 1;
        member.role == Role::Voter && role_is_certain && self.is_sealed(member)
    }

    pub(crate) fn pod_order(self, member: &str, hash: &TemplateHash) -> PodOrder {
        let holder = self.member_object(member).filter(|object| !object.deleting);
        PodOrder {
            member: member.into(),
            owner: Some(holder.unwrap_or(&self.observed.cluster.object).reference()),
            stamp: self.stamp(),
            hash: hash.clone(),
            // Reading a ledger checks that it holds every template that it names.
            template: self.ledger.templates.get(hash).cloned().unwrap_or_default(),
            serving: false,
            host: self.ledger.host(self.names(), member),
            data: self.ledger.data_path(member),
            placement: self.placement_for(member),
        }
    }

    /// A dry run of the Pod that the goal asks for.
    pub(crate) fn try_pod(self, member: &str) -> Write {
        self.try_pod_from(member, &self.ledger.goal.template)
    }

    pub(super) fn try_pod_from(self, member: &str, template: &TemplateHash) -> Write {
        let order = Box::new(self.pod_order(member, template));
        Write::TryPod { order, replaces: self.observed.pods.get(member).map(|pod| pod.usage.clone()) }
    }
}
