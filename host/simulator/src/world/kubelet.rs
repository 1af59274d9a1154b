//! The scheduler and the kubelets: binding volumes, starting and stopping etcd, and saying what is ready.

use super::{Disk, Flaw, Process, World, member_name};
use quorate_core::model::{Kind, Phase};

/// Seconds that etcd goes on running in a Pod that is being deleted.
pub const SHUTDOWN: u64 = 2;
/// Seconds before a node that has gone silent is marked as not ready.
const NODE_GRACE: u64 = 40;
const RESTART_BACK_OFF: u64 = 10;

impl World {
    pub(super) fn run_kubelets(&mut self) {
        let mut unsettled = Vec::new();
        for (name, pod) in &self.api.pods {
            let Some(machine) = self.machines.get(name) else { continue };
            let runs_normally = machine.process.is_some() && machine.linked.is_some() && !pod.object.deleting;
            if !runs_normally && !self.planted.contains(&pod.object.uid) {
                unsettled.push(name.clone());
            }
        }
        for name in unsettled {
            self.run_kubelet(&name);
        }
        for volume in self.api.volumes.values_mut() {
            let can_grow = volume.class.as_deref() != Some("stuck");
            if can_grow && volume.capacity.is_some_and(|capacity| capacity < volume.requested) {
                volume.capacity = Some(volume.requested);
                self.changes += 1;
            }
        }
    }

    fn run_kubelet(&mut self, name: &str) {
        let pod = &self.api.pods[name];
        let machine = &self.machines[name];
        let is_silent = machine.is_silent();
        if self.now < machine.due || (is_silent && pod.node.is_some()) {
            return;
        }
        if pod.object.deleting {
            self.run_stop_hook(name);
            return self.end_pod(name);
        }
        let was_removed = machine.disk.is_some() && self.peer_of(name).is_none();
        let keeps_running = machine.process.is_some() && !was_removed;
        if pod.phase == Phase::Finished || keeps_running {
            return;
        }
        self.machine(name).process = None;
        let fits_no_node = Flaw::Unschedulable.is_in(&self.machines[name].template);
        let has_no_node = is_silent || self.schedule(name).is_none();
        let is_kept_out_by_volume = has_no_node && !fits_no_node && (is_silent || self.has_bound_volume(name));
        let is_scheduled = !has_no_node && !fits_no_node && self.bind(name);
        let phase = if is_scheduled { self.start_etcd(name) } else { Phase::Unschedulable };
        self.machine(name).due = if phase == Phase::Running { self.now } else { self.now + RESTART_BACK_OFF };
        self.set_phase(name, phase);
        self.api.pods.entry(name.into()).and_modify(|pod| pod.is_kept_out_by_volume = is_kept_out_by_volume);
    }

    fn has_bound_volume(&self, member: &str) -> bool {
        self.volume_of(member).is_some_and(|volume| volume.is_bound())
    }

    pub(super) fn set_phase(&mut self, name: &str, phase: Phase) {
        let node = self.schedule(name);
        let Some(pod) = self.api.pods.get_mut(name).filter(|pod| pod.phase != phase) else { return };
        pod.phase = phase;
        pod.node = if phase == Phase::Unschedulable { None } else { node };
        self.touch(Kind::Pod, name);
    }

    fn run_stop_hook(&mut self, name: &str) {
        let machine = &self.machines[name];
        if machine.has_stop_hook {
            self.etcd.raft.peers.retain(|peer| Some(peer.id) != machine.id());
        }
    }

    /// Its process ends at once. The object goes too, unless a finalizer holds it.
    pub(super) fn end_pod(&mut self, name: &str) {
        match self.api.pods.get_mut(name).filter(|pod| !pod.object.metadata.finalizers.is_empty()) {
            Some(pod) if pod.forced => return,
            Some(pod) => {
                pod.forced = true;
                pod.object.deleting = true;
                self.touch(Kind::Pod, name);
            }
            None => drop(self.api.pods.remove(name)),
        }
        self.change();
        let in_memory = self.manifest.storage.memory;
        let now = self.now;
        let machine = self.machine(name);
        machine.pod_removed = now;
        machine.process = None;
        machine.runs_source_pod = false;
        machine.has_stop_hook = false;
        if in_memory {
            machine.disk = None;
        }
    }

    /// Whether the member has the storage that it takes to schedule a Pod.
    pub(super) fn bind(&mut self, member: &str) -> bool {
        let claim = self.claim_of(member);
        let node = self.schedule(member);
        let Some(volume) = self.api.volumes.get_mut(&claim) else { return self.manifest.storage.memory };
        if volume.capacity.is_some() {
            return true;
        }
        if volume.class.as_deref() == Some("missing") {
            return false;
        }
        volume.capacity = Some(volume.requested);
        volume.node = node;
        self.touch(Kind::Volume, &claim);
        true
    }

    fn start_etcd(&mut self, name: &str) -> Phase {
        let machine = &self.machines[name];
        let is_configured = self.api.config_map.as_ref().is_some_and(|map| map.boot.peers.contains_key(name));
        if machine.is_detached || (!is_configured && !machine.runs_source_pod) {
            return Phase::Starting;
        }
        if let Some(phase) = self.real.as_ref().and_then(|real| real.lasting_trouble(name, &machine.template)) {
            return phase;
        }
        let security = machine.template.security();
        let Some(trust) = self.load_trust(&security) else { return Phase::Starting };
        let data_is_too_new = machine.template.version.minor < self.etcd.minor;
        // As etcd 3.6.17 and 3.7.4 were seen to do.
        let joins_during_downgrade = machine.disk.is_none() && !machine.has_voted && self.etcd.downgrading;
        if Flaw::Broken.is_in(&machine.template) {
            return Phase::CrashLoop;
        } else if Flaw::Misspelt.is_in(&machine.template) {
            return Phase::RefusedFlag;
        } else if data_is_too_new || joins_during_downgrade {
            return Phase::WrongVersion;
        } else if !self.peers_accept(name, &security) {
            return Phase::CrashLoop;
        }
        let capacity = self.volume_of(name).and_then(|volume| volume.capacity);
        let phase = match &machine.disk {
            None => self.start_on_empty_disk(name),
            Some(disk) if disk.folder != machine.folder => {
                self.violate(format!("{name} was started in another folder than that of its data"));
                Phase::DataLost
            }
            Some(disk) if disk.fills.is_some() && disk.fills >= capacity => Phase::DiskFull,
            Some(disk) if disk.corrupt => Phase::Corrupt,
            Some(disk) if self.etcd.raft.peer(disk.id).is_none() => Phase::CrashLoop,
            Some(_) => Phase::Running,
        };
        if phase == Phase::Running {
            self.machine(name).process = Some(Process { security, trust });
        }
        phase
    }

    /// etcd forms a cluster, or joins the one whose members are exactly those that it has been given.
    fn start_on_empty_disk(&mut self, name: &str) -> Phase {
        let Some(boot) = self.api.config_map.as_ref().map(|map| &map.boot) else { return Phase::DataLost };
        let entries = boot.peers.get(name).into_iter().flat_map(|list| list.split(','));
        let urls: Vec<String> = entries.filter_map(|entry| Some(entry.split_once('=')?.1.into())).collect();
        if boot.existing {
            let someone_answers = self.machines.values().any(|machine| machine.linked.is_some());
            if urls.len() <= 1 || !someone_answers {
                return Phase::DataLost;
            }
        } else if self.etcd.has_served() {
            self.violate(format!("{name} started on an empty disk with permission to form a cluster"));
        } else if self.etcd.raft.peers.iter().all(|peer| !urls.contains(&peer.url)) {
            self.etcd.raft = self.etcd.raft.successor();
            self.etcd.raft.admit_founders(urls.clone());
        }

        let peers = &self.etcd.raft.peers;
        let lists_agree = urls.len() == peers.len() && peers.iter().all(|peer| urls.contains(&peer.url));
        let id = match peers.iter().find(|peer| member_name(peer) == name) {
            Some(peer) if lists_agree => peer.id,
            Some(_) | None => return Phase::CrashLoop,
        };
        let data = self.etcd.data_up_to(0);
        let bloated = self.etcd.history_fills;
        let machine = self.machine(name);
        machine.disk = Some(Disk { id, folder: machine.folder.clone(), data, corrupt: false, bloated, fills: None });
        if machine.has_voted {
            self.violate(format!("{name} came back under its old ID with none of its votes"));
        }
        Phase::Running
    }

    pub(super) fn report_readiness(&mut self) {
        let has_leader = self.etcd.raft.leader.is_some();
        for (name, machine) in &self.machines {
            let fault_has_lasted = machine.fault.is_some_and(|(_, since)| self.now - since >= NODE_GRACE);
            let is_lost = machine.is_silent() && fault_has_lasted;
            let is_voter = machine.id().and_then(|id| self.etcd.raft.peer(id)).is_some_and(|peer| !peer.learner);
            let serves = is_voter && machine.linked.is_some() && has_leader;

            let mut pod_node = None;
            if let Some(pod) = self.api.pods.get_mut(name).filter(|pod| !self.planted.contains(&pod.object.uid)) {
                // A kubelet that is cut off leaves its last word standing.
                let ready = if machine.is_silent() { pod.ready && !is_lost } else { serves };
                if pod.ready != ready {
                    self.changes += 1;
                    pod.ready = ready;
                    pod.object.version = self.changes.to_string();
                }
                pod_node = pod.node.as_mut();
            }
            let volume_nodes = self.api.volumes.values_mut().filter_map(|volume| volume.node.as_mut());
            for node in volume_nodes.chain(pod_node).filter(|node| node.lost != is_lost && node.name == *name) {
                node.lost = is_lost;
                self.changes += 1;
            }
        }
    }
}
