//! What the API server and etcd do with each of the operator's writes.

use crate::kubelet::SHUTDOWN;
use crate::world::World;
use quorate_core::names::Names;
use quorate_core::observation::{ConfigMap, Kind, MemberObject, Object, Observation, Pod, Volume};
use quorate_core::step::{PodOrder, Request, Setback, Write};

/// Seconds from a Pod's creation to the start of its container.
const POD_START: u64 = 2;

impl World {
    /// `seen` is what the operator planned from, and `cluster_version` the resource version that it read.
    pub fn apply(&mut self, write: &Write, seen: &Observation, cluster_version: u64) -> Result<(), Setback> {
        if let Some(target) = write.target() {
            let version = (self.changes + 1).to_string();
            let current = self.object(target).filter(|it| it.uid == target.uid && it.version == target.version);
            current.ok_or(Setback::Overtaken)?.version = version;
            self.stamp();
        }
        match write {
            Write::Ledger(_) | Write::ReleaseCluster
                if !self.cluster_exists || cluster_version != self.cluster_version =>
            {
                return Err(Setback::Overtaken);
            }
            Write::Ledger(ledger) => {
                (self.api.cluster.ledger, self.api.cluster.finalizer) = (Some(*ledger.clone()), true);
                self.cluster_version = self.stamp();
            }
            Write::ReleaseCluster => {
                self.cluster_exists = false;
                self.stamp();
            }
            Write::Configure { existing: None, .. } if self.api.config_map.is_some() => return Err(Setback::Overtaken),
            Write::Configure { boot, .. } => {
                let object = self.api.config_map.take().map(|map| map.object).unwrap_or_else(|| Object {
                    owner: Some(seen.cluster.reference()),
                    ..self.new_object(Kind::ConfigMap, &seen.cluster.names.config_map(), None)
                });
                self.api.config_map = Some(ConfigMap { object, boot: boot.clone() });
            }
            Write::CreateMember { name, .. } if self.api.members.contains_key(name) => return Err(Setback::Overtaken),
            Write::CreateMember { name, owned } => {
                let owner = owned.then(|| seen.cluster.reference());
                let object = Object { owner, ..self.new_object(Kind::Member, name, Some(name)) };
                self.api.members.insert(name.clone(), MemberObject { object, finalizer: true, ..Default::default() });
            }
            Write::CreateVolume { member } if self.api.volume_of(&member.name).is_some() => {
                return Err(Setback::Overtaken);
            }
            Write::CreateVolume { member } => {
                let name = Names::volume(&member.name);
                let object =
                    Object { owner: Some(member.clone()), ..self.new_object(Kind::Volume, &name, Some(&member.name)) };
                let storage = seen.cluster.ledger.as_ref().map(|it| it.goal.storage.clone()).unwrap_or_default();
                let expandable = storage.class.as_deref() == Some("expandable");
                let volume =
                    Volume { object, requested: storage.bytes, class: storage.class, expandable, ..Volume::default() };
                self.api.volumes.insert(name, volume);
                self.host(&member.name).disk = None;
            }
            Write::TryPod(order) | Write::CreatePod(order) if order.template.pod == "rejected" => {
                return Err(Setback::Rejected("the Pod is invalid".into()));
            }
            Write::TryPod(_) => {}
            Write::CreatePod(order) => self.create_pod(order)?,
            Write::Delete { object, force } => self.delete(object, *force),
            Write::Etcd { via, request } => self.request(via, request).map_err(|why| Setback::Failed(why.into()))?,
            _ => drop(self.patch(write)),
        }
        Ok(())
    }

    pub fn object(&mut self, like: &Object) -> Option<&mut Object> {
        match like.kind {
            Kind::Member => self.api.members.get_mut(&like.name).map(|it| &mut it.object),
            Kind::Pod => self.api.pods.get_mut(&like.name).map(|it| &mut it.object),
            Kind::Volume => self.api.volumes.get_mut(&like.name).map(|it| &mut it.object),
            _ => self.api.config_map.as_mut().map(|it| &mut it.object),
        }
    }

    fn patch(&mut self, write: &Write) -> Option<()> {
        let (target, incarnation) = (write.target()?, self.api.chance.clone());
        match write {
            Write::ReleaseMember(_) if target.deleting => drop(self.api.members.remove(&target.name)),
            Write::ReleaseMember(_) => self.api.members.get_mut(&target.name)?.finalizer = false,
            Write::Adopt { owner, borrowed, .. } => {
                let object = self.object(target)?;
                (object.owner, object.incarnation) = (Some(owner.clone()), Some(incarnation));
                if matches!(target.kind, Kind::Pod | Kind::Volume) {
                    object.member = Some(owner.name.clone());
                }
                self.api.volumes.get_mut(&target.name)?.borrowed |= borrowed;
            }
            Write::Disown(_) => self.object(target)?.owner = None,
            Write::Serve(_) => self.api.pods.get_mut(&target.name)?.serving = true,
            Write::GrowVolume { bytes, .. } => self.api.volumes.get_mut(&target.name)?.requested = *bytes,
            Write::Memorise { memo, .. } => self.api.volumes.get_mut(&target.name)?.memo = Some(memo.clone()),
            _ => {}
        }
        Some(())
    }

    fn create_pod(&mut self, order: &PodOrder) -> Result<(), Setback> {
        let name = &order.member;
        if self.api.pods.contains_key(name) {
            return Err(Setback::Overtaken);
        }
        let object = Object { owner: order.owner.clone(), ..self.new_object(Kind::Pod, name, Some(name)) };
        let pod = Pod { object, revision: order.revision.clone(), serving: order.serving, ..Pod::default() };
        self.api.pods.insert(name.clone(), pod);
        let due = self.now + POD_START;
        let host = self.host(name);
        (host.template, host.due) = (order.template.clone(), due);
        Ok(())
    }

    pub fn delete(&mut self, target: &Object, force: bool) {
        let (name, version, due) = (&target.name, self.stamp().to_string(), self.now + SHUTDOWN);
        let Some(object) = self.object(target) else { return };
        let already = std::mem::replace(&mut object.deleting, true);
        object.version = version;
        match target.kind {
            Kind::Pod if force || self.api.pods[name].node.is_none() => self.remove_pod(name),
            Kind::Pod if !already => self.host(name).due = due,
            Kind::Member if !self.api.members[name].finalizer => drop(self.api.members.remove(name)),
            Kind::ConfigMap => self.api.config_map = None,
            _ => {}
        }
    }

    fn request(&mut self, via: &str, request: &Request) -> Result<(), &'static str> {
        let via = self.dial(via)?;
        match request {
            Request::AddLearner { peer_url } => drop(self.raft.add_learner(via, peer_url)?),
            Request::Promote(id) => self.raft.promote(via, *id)?,
            Request::Remove(id) => self.raft.remove(via, *id)?,
            Request::MoveLeader(id) => self.raft.move_leader(via, *id)?,
            Request::EnableDowngrade { minor } if self.downgrading || minor + 1 != self.minor => {
                return Err("invalid downgrade target version");
            }
            Request::EnableDowngrade { minor } => (self.minor, self.downgrading) = (*minor, true),
            Request::CancelDowngrade => self.downgrading = false,
            Request::UpdatePeer { id, peer_url } => self.raft.readdress(via, *id, peer_url)?,
            Request::Defragment => {
                let disk = self.hosts.values_mut().filter_map(|host| host.disk.as_mut()).find(|disk| disk.id == via);
                disk.into_iter().filter(|_| !self.history_fills).for_each(|disk| disk.bloated = false);
            }
            Request::Compact { .. } => self.history_fills = self.raft.list(via).map(|_| false)?,
            Request::Disarm { id, .. } => drop(self.raft.list(via).map(|_| self.no_space.take_if(|it| it == id))?),
        }
        self.stamp();
        self.replicate();
        Ok(())
    }
}
