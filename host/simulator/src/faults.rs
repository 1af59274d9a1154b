//! What users, nodes and other tools do to a cluster.

use crate::world::{Fault, World};
use quorate_core::decision::Reference;
use quorate_core::names::Names;
use quorate_core::observation::{ConfigMap, History, Kind, MemberObject, Object, Phase, Pod, Volume};

/// An object in a backup.
pub enum Restore {
    Cluster,
    Member(MemberObject),
    Pod(Pod),
    Volume(Volume),
    ConfigMap(ConfigMap),
}

impl World {
    /// None means that the words are no fault, or name nothing that exists.
    pub fn inflict(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["stop", name] => self.strike(name, Fault::Stopped)?,
            ["cut", name] => self.strike(name, Fault::Cut)?,
            ["lose", name] => self.strike(name, Fault::Lost)?,
            ["hide", name] => self.strike(name, Fault::Hidden)?,
            ["heal"] => self.hosts.values_mut().filter(|it| !it.has(&[Fault::Lost])).for_each(|it| it.fault = None),
            ["wipe", name] => self.crash(name, Phase::CrashLoop)?.disk = None,
            ["corrupt", name] => self.crash(name, Phase::CrashLoop)?.disk.as_mut()?.corrupt = true,
            ["finish", name] => self.finish(name)?,
            ["delete", "pod", name] => self.delete(&self.api.pods.get(name)?.object.clone(), false),
            ["delete", "member", name] => self.delete(&self.api.members.get(name)?.object.clone(), false),
            ["delete", "volume", name] => self.delete(&self.api.volume_of(name)?.object.clone(), false),
            ["delete", "config"] => self.api.config_map = None,
            ["delete", "ledger"] => self.api.cluster.ledger = None,
            ["delete", "cluster"] => self.api.cluster.deleting = true,
            ["bloat"] => self.bloat(),
            ["fill"] if self.no_space.is_none() && self.acknowledged > 0 => {
                (self.no_space, self.history_fills) = (Some(self.raft.leader?), true);
                // The writes that fill it.
                self.acknowledged = self.committed;
                self.bloat();
            }
            ["mark", name] => self.edit_member(name)?.marked = true,
            ["reown", name] => self.edit_member(name)?.object.owner = Some(self.api.cluster.reference()),
            ["plant", kind, name, owner] => self.plant(kind, name, owner)?,
            ["unplant"] => self.unplant(),
            ["restore", order] => self.back_up_and_wipe(order.parse().ok()?),
            _ => return None,
        }
        if matches!(words, ["delete", "ledger" | "cluster"]) {
            self.cluster_version = self.stamp();
        }
        self.stamp();
        self.replicate();
        self.report_readiness();
        Some(())
    }

    fn bloat(&mut self) {
        self.hosts.values_mut().filter_map(|host| host.disk.as_mut()).for_each(|disk| disk.bloated = true);
    }

    fn strike(&mut self, name: &str, fault: Fault) -> Option<()> {
        // Until it is scheduled it has no node to strike.
        let volume_node = self.api.volume_of(name).and_then(|volume| volume.node.as_ref());
        self.api.pods.get(name).and_then(|pod| pod.node.as_ref()).or(volume_node)?;
        let host = self.hosts.get_mut(name).filter(|host| !host.has(&[Fault::Lost]))?;
        host.fault = Some((fault, self.now));
        Some(())
    }

    fn crash(&mut self, name: &str, phase: Phase) -> Option<&mut crate::world::Host> {
        let version = self.stamp().to_string();
        let pod = self.api.pods.get_mut(name).filter(|pod| pod.phase == Phase::Running)?;
        (pod.phase, pod.object.version) = (phase, version);
        let host = self.hosts.get_mut(name)?;
        host.running = None;
        Some(host)
    }

    /// Ends a Pod as a node's graceful shutdown does: stopped for good, but not deleted.
    fn finish(&mut self, name: &str) -> Option<()> {
        let memory = self.wish.storage.memory;
        self.crash(name, Phase::Finished)?.disk.take_if(|_| memory);
        Some(())
    }

    fn edit_member(&mut self, name: &str) -> Option<&mut MemberObject> {
        let version = self.stamp().to_string();
        let member = self.api.members.get_mut(name)?;
        member.object.version = version;
        Some(member)
    }

    /// Puts someone else's object under a name that the cluster will want.
    fn plant(&mut self, kind: &str, member: &str, owner: &str) -> Option<()> {
        let reference =
            |kind: &str, name: &str| Reference { kind: kind.into(), name: name.into(), uid: "other".into() };
        let (owner, incarnation) = match owner {
            "unowned" => (None, None),
            "owned" => (Some(reference("StatefulSet", "demo")), None),
            "leftover" => (Some(reference("EtcdMember", member)), Some("earlier".into())),
            _ => return None,
        };
        let (kind, name) =
            if kind == "pod" { (Kind::Pod, member.into()) } else { (Kind::Volume, Names::volume(member)) };
        let member = incarnation.as_ref().map(|_| member);
        let object = Object { owner, incarnation, ..self.new_object(kind, &name, member) };
        if self.object(&object).is_some() {
            return None;
        }
        self.planted.insert(object.uid.clone());
        if kind == Kind::Pod {
            self.api.pods.insert(name, Pod { object, phase: Phase::Running, ..Pod::default() });
        } else {
            let size = self.wish.storage.bytes;
            self.api
                .volumes
                .insert(name, Volume { object, requested: size, capacity: Some(size), ..Volume::default() });
        }
        Some(())
    }

    fn unplant(&mut self) {
        self.api.pods.retain(|_, pod| !self.planted.contains(&pod.object.uid));
        self.api.volumes.retain(|_, volume| volume.borrowed || !self.planted.contains(&volume.object.uid));
    }

    /// Removes every object, to come back one a second with a new UID, no owner and no status. Disks are kept.
    fn back_up_and_wipe(&mut self, order: u64) {
        let api = &mut self.api;
        let mut backup = vec![Restore::Cluster];
        backup.extend(std::mem::take(&mut api.members).into_values().map(Restore::Member));
        backup.extend(std::mem::take(&mut api.pods).into_values().map(Restore::Pod));
        backup.extend(std::mem::take(&mut api.volumes).into_values().map(Restore::Volume));
        backup.extend(api.config_map.take().map(Restore::ConfigMap));
        fastrand::Rng::with_seed(order).shuffle(&mut backup);
        self.hosts.values_mut().for_each(|host| host.running = None);
        (self.cluster_exists, self.restoring) = (false, backup);
    }

    pub fn restore_next(&mut self) {
        let Some(item) = self.restoring.pop() else { return };
        self.disturbances += 1;
        let fresh = self.new_object(Kind::Cluster, "", None);
        let mut renew = |old: &Object| {
            if self.planted.contains(&old.uid) {
                self.planted.insert(fresh.uid.clone());
            }
            // A volume's owner is recorded in annotations, which a backup keeps.
            let owner = old.owner.clone().filter(|_| old.kind == Kind::Volume || self.planted.contains(&old.uid));
            Object { uid: fresh.uid.clone(), version: fresh.version.clone(), owner, ..old.clone() }
        };
        let api = &mut self.api;
        match item {
            Restore::Cluster => {
                (api.cluster.uid, api.cluster.history) = (fresh.uid, History::default());
                (self.cluster_exists, self.cluster_version) = (true, self.changes);
            }
            Restore::Member(it) => {
                api.members.entry(it.object.name.clone()).or_insert(MemberObject { object: renew(&it.object), ..it });
            }
            Restore::Volume(it) => {
                api.volumes.entry(it.object.name.clone()).or_insert(Volume { object: renew(&it.object), ..it });
            }
            Restore::ConfigMap(it) => {
                api.config_map.get_or_insert(ConfigMap { object: renew(&it.object), ..it });
            }
            Restore::Pod(it) => {
                let pod =
                    Pod { object: renew(&it.object), revision: it.revision, serving: it.serving, ..Pod::default() };
                api.pods.entry(it.object.name).or_insert(pod);
            }
        }
    }
}
