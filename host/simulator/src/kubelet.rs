//! What Kubernetes does by itself: collecting garbage, binding volumes, and starting and stopping etcd.

use crate::raft::Raft;
use crate::world::{Disk, Fault, World};
use quorate_core::names::Names;
use quorate_core::observation::{Node, Object, Phase};

/// Seconds before a node that has gone silent is marked as not ready.
const NODE_GRACE: u64 = 40;
const RESTART_BACK_OFF: u64 = 10;
/// Seconds that etcd goes on running in a Pod that is being deleted.
pub const SHUTDOWN: u64 = 2;

impl World {
    pub fn collect_garbage(&mut self) {
        let api = &self.api;
        let owner_is_gone = |object: &&Object| {
            let exists = |uid: &String| {
                self.cluster_exists && *uid == api.cluster.uid || api.members.values().any(|it| it.object.uid == *uid)
            };
            let ours = !object.deleting && !self.planted.contains(&object.uid);
            ours && object.owner.as_ref().is_some_and(|owner| !exists(&owner.uid))
        };
        let objects = api.members.values().map(|it| &it.object).chain(api.pods.values().map(|it| &it.object));
        let objects = objects.chain(api.config_map.iter().map(|it| &it.object));
        for object in objects.filter(owner_is_gone).cloned().collect::<Vec<_>>() {
            self.delete(&object, false);
        }
        // A claim that is being deleted stays for as long as a Pod uses it.
        let deleting = self.api.volumes.values().map(|volume| &volume.object).filter(|object| object.deleting);
        let unused = deleting.filter(|object| object.member.as_ref().is_none_or(|it| !self.api.pods.contains_key(it)));
        for object in unused.cloned().collect::<Vec<_>>() {
            self.api.volumes.remove(&object.name);
            self.host(&object.member.unwrap_or_default()).disk = None;
            self.stamp();
        }
    }

    pub fn remove_pod(&mut self, name: &str) {
        self.api.pods.remove(name);
        self.stamp();
        let memory = self.wish.storage.memory;
        let host = self.host(name);
        host.running = None;
        if memory {
            host.disk = None;
        }
    }

    pub fn run_kubelets(&mut self) {
        let needs_care = |name: &&String| {
            self.hosts.get(*name).is_some_and(|host| {
                host.running.is_none() || host.linked.is_none() || self.api.pods[*name].object.deleting
            })
        };
        for name in self.api.pods.keys().filter(needs_care).cloned().collect::<Vec<_>>() {
            if !self.planted.contains(&self.api.pods[&name].object.uid) {
                self.run_kubelet(&name);
            }
        }
        for volume in self.api.volumes.values_mut().filter(|it| it.capacity.is_some_and(|has| has < it.requested)) {
            volume.capacity = Some(volume.requested);
            self.changes += 1;
        }
    }

    fn run_kubelet(&mut self, name: &str) {
        let (pod, host) = (&self.api.pods[name], &self.hosts[name]);
        let unreachable = host.has(&[Fault::Cut, Fault::Lost]);
        if self.now < host.due || unreachable && pod.node.is_some() {
            return;
        }
        if pod.object.deleting {
            return self.remove_pod(name);
        }
        let removed = host.id().is_some_and(|id| self.raft.peer(id).is_none());
        if pod.phase == Phase::Finished || host.running.is_some() && !removed {
            return;
        }
        let phase = if unreachable || !self.bind(name) { Phase::Unschedulable } else { self.start_etcd(name) };
        let now = self.now;
        let host = self.host(name);
        host.running = (phase == Phase::Running).then_some(now);
        host.due = now + if phase == Phase::Running { 0 } else { RESTART_BACK_OFF };
        let node = (phase != Phase::Unschedulable).then(|| node(name));
        if let Some(pod) = self.api.pods.get_mut(name).filter(|pod| pod.phase != phase) {
            self.changes += 1;
            (pod.phase, pod.node, pod.object.version) = (phase, node, self.changes.to_string());
        }
    }

    /// Whether the Pod has the storage that it needs to be scheduled.
    fn bind(&mut self, name: &str) -> bool {
        let Some(volume) = self.api.volumes.get_mut(&Names::volume(name)) else { return self.wish.storage.memory };
        if volume.capacity.is_none() && volume.class.as_deref() != Some("missing") {
            self.changes += 1;
            volume.object.version = self.changes.to_string();
            (volume.capacity, volume.node) = (Some(volume.requested), Some(node(name)));
        }
        volume.capacity.is_some()
    }

    fn start_etcd(&mut self, name: &str) -> Phase {
        let host = &self.hosts[name];
        let boot = self.api.config_map.as_ref().map(|map| &map.boot);
        let Some((existing, list)) = boot.and_then(|boot| Some((boot.existing, boot.peers.get(name)?))) else {
            return Phase::Starting;
        };
        if host.template.pod == "broken" || host.template.version.minor < self.minor {
            return Phase::CrashLoop;
        }
        if let Some(disk) = &host.disk {
            return match self.raft.peer(disk.id) {
                _ if disk.corrupt => Phase::Corrupt,
                None => Phase::CrashLoop,
                Some(_) => Phase::Running,
            };
        }
        let urls: Vec<String> = list.split(',').filter_map(|entry| Some(entry.split_once('=')?.1.into())).collect();
        let has_voted = host.has_voted;
        if !existing && self.acknowledged > 0 {
            self.violate(format!("{name} started on an empty disk with permission to form a cluster"));
        } else if !existing && self.raft.peers.is_empty() {
            self.raft = Raft::found(urls.clone());
        }
        let someone_answers = self.hosts.values().any(|host| host.linked.is_some());
        if existing && (urls.len() == 1 || !someone_answers) {
            return Phase::DataLost;
        }
        let agrees = urls.len() == self.raft.peers.len() && self.raft.peers.iter().all(|it| urls.contains(&it.url));
        match self
            .raft
            .peers
            .iter()
            .find(|peer| self.api.cluster.names.member_at(&peer.url) == Some(name))
            .filter(|_| agrees)
            .map(|peer| peer.id)
        {
            Some(id) => {
                self.host(name).disk = Some(Disk { id, applied: 0, corrupt: false, bloated: self.history_fills })
            }
            None => return Phase::CrashLoop,
        }
        if has_voted {
            self.violate(format!("{name} came back under its old ID with none of its votes"));
        }
        Phase::Running
    }

    pub fn report_readiness(&mut self) {
        for (name, host) in &self.hosts {
            let silent = host.fault.filter(|_| host.has(&[Fault::Cut, Fault::Lost]));
            let lost = silent.is_some_and(|(_, since)| self.now - since >= NODE_GRACE);
            let volumes = self.api.volumes.values_mut().filter_map(|volume| volume.node.as_mut());
            let pod = self.api.pods.get_mut(name).filter(|pod| !self.planted.contains(&pod.object.uid));
            let voter = host.id().and_then(|id| self.raft.peer(id)).is_some_and(|peer| !peer.learner);
            let serves = voter && host.linked.is_some() && self.raft.leader.is_some();
            let pod_node = pod.and_then(|pod| {
                // A kubelet that is cut off leaves its last word standing.
                let ready = if silent.is_some() { pod.ready && !lost } else { serves };
                if pod.ready != ready {
                    self.changes += 1;
                    (pod.ready, pod.object.version) = (ready, self.changes.to_string());
                }
                pod.node.as_mut()
            });
            for node in volumes.chain(pod_node).filter(|node| node.lost != lost && node.name == *name) {
                node.lost = lost;
                self.changes += 1;
            }
        }
    }
}

fn node(name: &str) -> Node {
    let zone = name.bytes().last().map(|digit| format!("zone-{}", digit % 3));
    Node { name: name.into(), zone, lost: false }
}
