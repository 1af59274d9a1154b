//! What nodes, people and other tools do to a cluster.

use super::writes::unscheduled_pod;
use super::{CLUSTER, Fault, Machine, World};
use quorate_core::model::{Kind, Metadata, Names, Phase, Pod, Reference, Volume, keys};
use quorate_core::quorum;

impl World {
    /// None means that the words are no fault, or name nothing that exists.
    pub fn inflict(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["lose", "majority"] => self.lose_voters(quorum(self.etcd.raft.voters().count()))?,
            ["lose", "all"] => self.lose_voters(usize::MAX)?,
            ["stop", name] => self.strike(name, Fault::Stopped)?,
            ["cut", name] => self.strike(name, Fault::Cut)?,
            ["lose", name] => self.strike(name, Fault::Lost)?,
            ["hide", name] => self.strike(name, Fault::Hidden)?,
            ["break", "store"] => self.store.is_down = true,
            ["heal"] => self.heal(),
            ["wipe", name] => self.end_process(name, Phase::CrashLoop)?.disk = None,
            ["corrupt", name] => self.end_process(name, Phase::CrashLoop)?.disk.as_mut()?.corrupt = true,
            ["finish", name] => self.finish(name)?,
            ["bloat"] => self.bloat(),
            ["fill"] => self.fill()?,
            ["delete", ref object @ ..] => self.delete_by_hand(object)?,
            ["tamper", "service"] => self.misroute_clients()?,
            ["tamper", "budget"] => self.loosen_budget()?,
            ["mark", name] => self.edit_metadata(Kind::Member, name, |member| {
                member.annotations.insert(keys::REPLACE.into(), "true".into());
            })?,
            ["reown", name] => {
                let cluster = self.api.cluster.reference();
                self.edit_metadata(Kind::Member, name, |member| member.controller = Some(cluster))?;
            }
            ["plant", "pod", member, owner] => self.plant_pod(member, owner)?,
            ["plant", "volume", member, owner] => self.plant_volume(member, owner)?,
            ["unplant"] => self.unplant(),
            ["restore", seed] => self.back_up_and_wipe(seed.parse().ok()?, false),
            ["restore", seed, "with", "services"] => self.back_up_and_wipe(seed.parse().ok()?, true),
            ["move-ca"] => self.replace_outside_ca(),
            ["renew"] => self.renew_outside_certificates()?,
            _ => return None,
        }
        self.disturbances += 1;
        self.change();
        self.replicate();
        self.report_readiness();
        Some(())
    }

    fn strike(&mut self, name: &str, fault: Fault) -> Option<()> {
        let pod_has_node = self.api.pods.get(name).is_some_and(|pod| pod.node.is_some());
        let volume_has_node = self.volume_of(name).is_some_and(|volume| volume.node.is_some());
        if !pod_has_node && !volume_has_node {
            return None;
        }
        let machine = self.machines.get_mut(name).filter(|machine| !machine.has(Fault::Lost))?;
        machine.fault = Some((fault, self.now));
        Some(())
    }

    /// The nodes of the newest voters.
    fn lose_voters(&mut self, count: usize) -> Option<()> {
        let voters: Vec<_> = self.etcd.raft.voters().map(|peer| self.name_of(peer.id).to_owned()).collect();
        voters.first()?;
        for name in voters.iter().rev().take(count) {
            self.machine(name).fault = Some((Fault::Lost, self.now));
        }
        self.recovery.is_needed = true;
        Some(())
    }

    fn heal(&mut self) {
        self.store.is_down = false;
        for machine in self.machines.values_mut().filter(|machine| !machine.has(Fault::Lost)) {
            machine.fault = None;
        }
    }

    fn end_process(&mut self, name: &str, phase: Phase) -> Option<&mut Machine> {
        self.api.pods.get_mut(name).filter(|pod| pod.phase == Phase::Running)?.phase = phase;
        self.touch(Kind::Pod, name);
        let machine = self.machines.get_mut(name)?;
        machine.process = None;
        Some(machine)
    }

    /// Ends a Pod as a node's graceful shutdown does: it is stopped for good, but not deleted.
    fn finish(&mut self, name: &str) -> Option<()> {
        let in_memory = self.manifest.storage.memory;
        let machine = self.end_process(name, Phase::Finished)?;
        if in_memory {
            machine.disk = None;
        }
        Some(())
    }

    fn bloat(&mut self) {
        for disk in self.machines.values_mut().filter_map(|machine| machine.disk.as_mut()) {
            disk.bloated = true;
        }
    }

    fn fill(&mut self) -> Option<()> {
        let etcd = &mut self.etcd;
        if etcd.no_space.is_some() || !etcd.has_served() {
            return None;
        }
        etcd.no_space = Some(etcd.raft.leader?);
        etcd.history_fills = true;
        // These are the writes that fill it.
        etcd.acknowledged = etcd.committed;
        self.bloat();
        Some(())
    }

    fn delete_by_hand(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["pod", name] => self.delete(Kind::Pod, name),
            ["member", name] => self.delete(Kind::Member, name),
            ["volume", member] => self.delete(Kind::Volume, &self.claim_of(member)),
            ["service"] => self.delete(Kind::Service, CLUSTER),
            ["budget"] => self.delete(Kind::Budget, CLUSTER),
            ["agent"] => self.delete(Kind::Pod, &self.api.agents.keys().next()?.clone()),
            ["cluster"] => self.delete(Kind::Cluster, CLUSTER),
            ["config"] => {
                self.api.config_map = None;
                Some(())
            }
            ["ledger"] => {
                self.edit_metadata(Kind::Cluster, CLUSTER, |cluster| drop(cluster.annotations.remove(keys::LEDGER)))?;
                self.api.cluster.ledger = None;
                Some(())
            }
            _ => None,
        }
    }

    fn misroute_clients(&mut self) -> Option<()> {
        self.touch(Kind::Service, CLUSTER)?;
        self.api.services.get_mut(CLUSTER)?.routing.selector = [("app".into(), "other".into())].into();
        Some(())
    }

    fn loosen_budget(&mut self) -> Option<()> {
        self.touch(Kind::Budget, CLUSTER)?;
        self.api.budget.as_mut()?.min_available = Some(0);
        Some(())
    }

    /// Puts someone else's Pod under a name that the cluster will want.
    fn plant_pod(&mut self, member: &str, owner: &str) -> Option<()> {
        let object = self.create(Kind::Pod, member, &foreign_metadata(Kind::Pod, member, owner)?).ok()?;
        self.planted.insert(object.uid.clone());
        self.api.pods.insert(member.into(), Pod { phase: Phase::Running, ..unscheduled_pod(object) });
        Some(())
    }

    fn plant_volume(&mut self, member: &str, owner: &str) -> Option<()> {
        let claim = Names::volume(member);
        let object = self.create(Kind::Volume, &claim, &foreign_metadata(Kind::Volume, member, owner)?).ok()?;
        self.planted.insert(object.uid.clone());
        let size = self.manifest.storage.bytes;
        let volume =
            Volume { object, requested: size, capacity: Some(size), class: None, expandable: false, node: None };
        self.api.volumes.insert(claim, volume);
        Some(())
    }

    /// A volume that a member has borrowed stays.
    fn unplant(&mut self) {
        self.api.pods.retain(|_, pod| !self.planted.contains(&pod.object.uid));
        self.api.volumes.retain(|_, volume| volume.is_borrowed() || !self.planted.contains(&volume.object.uid));
    }
}

fn foreign_metadata(kind: Kind, member: &str, owner: &str) -> Option<Metadata> {
    let reference = |kind: &str, name: &str| Reference { kind: kind.into(), name: name.into(), uid: "other".into() };
    let mut metadata = Metadata::default();
    match owner {
        "unowned" => {}
        "owned" => metadata.controller = Some(reference("StatefulSet", CLUSTER)),
        "leftover" => {
            metadata.labels.insert(keys::CLUSTER.into(), CLUSTER.into());
            metadata.labels.insert(keys::INCARNATION.into(), "earlier".into());
            metadata.labels.insert(keys::MEMBER.into(), member.into());
            if kind == Kind::Volume {
                metadata.annotations.insert(keys::MEMBER_UID.into(), "other".into());
            } else {
                metadata.controller = Some(reference("EtcdMember", member));
            }
        }
        _ => return None,
    }
    Some(metadata)
}
