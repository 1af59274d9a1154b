//! What nodes, people and other tools do to a cluster.

use super::garbage::OTHER_CONTROLLER;
use super::writes::unscheduled_pod;
use super::{CLUSTER, Fault, Machine, PASSWORD_SET_BY_HAND, World};
use crate::story::limits;
use quorate_core::model::{
    Boot, Kind, Metadata, MetadataPatch, Names, Node, PasswordId, Phase, Pod, Reference, Side, Volume, keys,
};
use quorate_core::quorum;
use std::collections::BTreeSet;

/// Someone else's.
const FINALIZER: &str = "other.example/hold";
pub const PLANTED_INCARNATION: &str = "earlier";

impl World {
    /// None means that the words are no fault, or name nothing that exists.
    pub fn inflict(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["lose", "majority"] => self.lose_voters(quorum(self.etcd.raft.voters().count()))?,
            ["lose", "all"] => self.lose_voters(usize::MAX)?,
            ["stop", name] => self.strike(name, Fault::Stopped)?,
            ["cut", name] => self.strike(name, Fault::Cut)?,
            ["lose", name] => self.strike(name, Fault::Lost)?,
            ["hide", "all"] => self.hide_all(),
            ["lock-out"] => self.set_password_by_hand(Some(PASSWORD_SET_BY_HAND))?,
            ["unlock"] => self.set_password_by_hand(None)?,
            ["hold", name] => self.edit_metadata(Kind::Pod, name, |pod| pod.finalizers = vec![FINALIZER.into()])?,
            ["detach", name] => self.machine(name).is_detached = true,
            ["forget-node", name] => {
                let claim = self.claim_of(name);
                self.api.volumes.get_mut(&claim)?.node =
                    Some(Node { name: "gone".into(), lost: true, ..Node::default() });
            }
            ["fill", "disks"] => self.fill_disks(),
            ["save", "ledger"] => self.save_ledger()?,
            ["put-back", "ledger"] => self.overwrite_ledger(Some(self.saved_ledger.clone()?))?,
            ["garble", "ledger"] => self.overwrite_ledger(Some("{".into()))?,
            ["overwrite", "config"] => self.overwrite_config_map()?,
            ["source", "returns"] => self.run_source_operator(false)?,
            ["source", "returns", "with", "budget"] => self.run_source_operator(true)?,
            ["source", "goes"] => self.delete_source_by_hand(),
            ["copy", "claims"] => self.copy_to_another_namespace(None)?,
            ["copy", "everything", seed] => self.copy_to_another_namespace(Some(seed.parse().ok()?))?,
            ["hide", name] => self.strike(name, Fault::Hidden)?,
            ["break", "store"] => self.store.is_down = true,
            ["slow", "agents"] => self.agents.are_slow = true,
            ["reject", "agents"] => self.agents.are_rejected = true,
            ["recreate", "snapshots"] => self.recreate_snapshots(),
            ["heal"] => self.heal(),
            ["wipe", name] => self.end_process(name, Phase::CrashLoop)?.disk = None,
            ["corrupt", name] => self.end_process(name, Phase::CrashLoop)?.disk.as_mut()?.corrupt = true,
            ["finish", name] => self.finish(name)?,
            ["bloat"] => self.bloat(),
            ["fill"] => self.fill()?,
            ["delete", ref object @ ..] => self.delete_by_hand(object)?,
            ["tamper", "service"] => self.misroute_clients()?,
            ["tamper", "aliases"] => self.misdirect_aliases()?,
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
            ["cert-manager", ref what @ ..] => self.disturb_cert_manager(what)?,
            ["move-ca"] => self.replace_outside_ca(),
            ["renew"] => self.renew_outside_certificates(BTreeSet::new(), None)?,
            ["renew", "for", "members"] => {
                let hosts = self.api.members.keys().map(|name| self.api.cluster.names.host(name)).collect();
                self.renew_outside_certificates(hosts, None)?;
            }
            ["renew", "server", "for", "members"] => {
                let peers = self.api.outside_chains.get(&Side::Peer)?.clone();
                self.inflict(&["renew", "for", "members"])?;
                self.api.outside_chains.insert(Side::Peer, peers);
            }
            ["renew", "for", seconds] => {
                self.renew_outside_certificates(BTreeSet::new(), Some(limits::lifetime(seconds)?))?
            }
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
        self.agents.are_slow = false;
        self.agents.are_rejected = false;
        for machine in self.machines.values_mut().filter(|machine| !machine.has(Fault::Lost)) {
            machine.fault = None;
            machine.is_detached = false;
        }
        let held = self.api.pods.values().filter(|pod| pod.object.has_finalizer(FINALIZER));
        for pod in held.map(|pod| pod.object.clone()).collect::<Vec<_>>() {
            self.patch(&pod, &MetadataPatch { finalizers: Some(Vec::new()), ..MetadataPatch::default() });
        }
    }

    fn hide_all(&mut self) {
        for machine in self.machines.values_mut().filter(|machine| machine.fault.is_none()) {
            machine.fault = Some((Fault::Hidden, self.now));
        }
    }

    fn set_password_by_hand(&mut self, password: Option<PasswordId>) -> Option<()> {
        self.etcd.raft.leader?;
        self.etcd.root_password = password;
        Some(())
    }

    /// Every member has the same log, so all die at once.
    fn fill_disks(&mut self) {
        for name in self.api.pods.keys().cloned().collect::<Vec<_>>() {
            let capacity = self.volume_of(&name).and_then(|volume| volume.capacity);
            if let Some(disk) = self.end_process(&name, Phase::DiskFull).and_then(|machine| machine.disk.as_mut()) {
                disk.fills = capacity;
            }
        }
    }

    fn overwrite_config_map(&mut self) -> Option<()> {
        let owner = Reference { kind: OTHER_CONTROLLER.into(), name: CLUSTER.into(), uid: "other".into() };
        let name = self.api.config_map.as_ref()?.object.name.clone();
        self.edit_metadata(Kind::ConfigMap, &name, |map| {
            *map = Metadata { controller: Some(owner), ..Metadata::default() }
        })?;
        let map = self.api.config_map.as_mut()?;
        map.boot = Boot { existing: true, ..Boot::default() };
        map.ledger = None;
        Some(())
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
            ["service", name] => self.delete(Kind::Service, name),
            ["budget"] => self.delete(Kind::Budget, CLUSTER),
            ["agent"] => self.delete(Kind::Pod, &self.api.agents.keys().next()?.clone()),
            ["cluster"] => self.delete(Kind::Cluster, CLUSTER),
            ["config"] => {
                self.api.config_map = None;
                Some(())
            }
            ["ledger"] => self.overwrite_ledger(None),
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
        let volume = Volume {
            object,
            requested: size,
            capacity: Some(size),
            class: None,
            expandable: false,
            resize_pending_since: None,
            node: None,
        };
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
            metadata.labels.insert(keys::INCARNATION.into(), PLANTED_INCARNATION.into());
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
