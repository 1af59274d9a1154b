//! An observation together with its ledger: what is true of the cluster. Nothing here is a choice.
//!
//! This file says whose each object is, and which of etcd's answers can be believed.

mod applications;
mod backups;
mod boot;
mod cert_manager;
mod changes;
mod evictions;
mod facts;
mod gitops;
mod goal;
mod growth;
mod health;
mod learn;
mod moves;
mod outage;
mod placement;
mod pod_defaults;
mod recovery;
mod requests;
mod resizing;
mod rollback;
mod security;
mod sidecars;
mod users;
mod versions;
mod view;

pub(crate) use evictions::Stop;
pub(crate) use facts::add_edit_facts;
pub(crate) use growth::Obstacle;
pub(crate) use learn::{enrol_strays, learn};
pub(crate) use outage::Outage;
pub(crate) use placement::{Domain, Majority};
pub(crate) use rollback::CheckResult;
pub(crate) use users::{Holder, recorded_generation};

use crate::model::{
    Alarm, EtcdId, Kind, Ledger, Member, Membership, Names, Object, Observation, Peer, Pod, Probe, Spec, Stamp, Volume,
    host_of, keys,
};

#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub observed: &'a Observation,
    /// Empty until the cluster is founded.
    pub ledger: &'a Ledger,
}

/// An object's relation to the cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Standing {
    /// Held by the cluster or member that should hold it.
    Own,
    /// Made for this incarnation, but with no live owner, as after a restore.
    Orphan,
    Foreign,
}

impl<'a> Situation<'a> {
    pub fn names(self) -> &'a Names {
        &self.observed.cluster.names
    }

    pub fn spec(self) -> &'a Spec {
        &self.observed.cluster.spec
    }

    pub fn stamp(self) -> Stamp {
        Stamp::new(&self.names().cluster, self.ledger)
    }

    /// An owner is known to be gone only when an object of ours has, or should have, its kind and name under another
    /// UID. Any other is taken to exist, since the garbage collector deletes what has lost its controller.
    pub fn owner_exists(self, object: &Object) -> bool {
        let Some(owner) = object.owner() else { return false };
        if owner.kind == Kind::Cluster.as_str() && owner.name == self.names().cluster {
            return owner.uid == *self.observed.cluster.uid();
        }
        let could_be_ours = self.names().number(&owner.name).is_some() || object.is_of(&self.ledger.incarnation);
        if owner.kind == Kind::Member.as_str() && could_be_ours {
            return self.observed.members.get(&owner.name).is_some_and(|member| member.uid == owner.uid);
        }
        true
    }

    pub fn standing(self, object: &Object) -> Standing {
        if !object.is_of(&self.ledger.incarnation) || self.is_misnamed(object) {
            Standing::Foreign
        } else if self.is_held(object) {
            Standing::Own
        } else if self.owner_exists(object) {
            Standing::Foreign
        } else {
            Standing::Orphan
        }
    }

    /// Whether a Pod or volume has another name than the member in its label would give it.
    fn is_misnamed(self, object: &Object) -> bool {
        let member = object.member().unwrap_or_default();
        let is_wrong_pod = object.kind == Kind::Pod && object.name != member;
        let is_wrong_volume = object.kind == Kind::Volume && !self.is_claim_of(member, object);
        is_wrong_pod || is_wrong_volume
    }

    /// For a member that was taken over and that the ledger has lost, the memo says.
    fn is_claim_of(self, member: &str, volume: &Object) -> bool {
        let has_usual_name = Names::is_volume_of(&volume.name, member);
        match self.ledger.member(member).map(|recorded| &recorded.origin) {
            Some(Some(origin)) => origin.data.claim == volume.name,
            Some(None) if has_usual_name => true,
            Some(None) | None => {
                let remembered = self.observed.volumes.get(&volume.name).and_then(|volume| volume.memo()?.origin);
                remembered.map_or(has_usual_name, |origin| origin.data.claim == volume.name)
            }
        }
    }

    fn is_held(self, object: &Object) -> bool {
        match object.kind {
            Kind::Pod | Kind::Volume => {
                let holder = self.member_object(object.member().unwrap_or_default());
                holder.is_some_and(|holder| object.is_owned_by(&holder.uid))
            }
            Kind::Member if !object.has_controller() => {
                self.ledger.member(&object.name).is_some_and(|member| member.disowned)
            }
            Kind::Member
            | Kind::Cluster
            | Kind::ConfigMap
            | Kind::Service
            | Kind::Budget
            | Kind::EndpointSlice
            | Kind::NetworkPolicy
            | Kind::Secret
            | Kind::Snapshot
            | Kind::User => object.is_owned_by(self.observed.cluster.uid()),
        }
    }

    pub fn is_own(self, object: &Object) -> bool {
        self.standing(object) == Standing::Own
    }

    /// For an object that holds nothing but what the operator works out: whether it was made under this cluster's
    /// name, for whichever incarnation.
    pub fn may_rewrite(self, object: &Object) -> bool {
        let names = self.names();
        match &object.metadata.controller {
            Some(owner) if owner.kind == Kind::Service.as_str() => owner.name == names.aliases_service(),
            Some(owner) => owner.kind == Kind::Cluster.as_str() && owner.name == names.cluster,
            None => object.label(keys::CLUSTER) == Some(&names.cluster),
        }
    }

    pub fn is_foreign(self, object: &Object) -> bool {
        self.standing(object) == Standing::Foreign
    }

    /// Whether the spec's source has or had this object, so that it may be taken even from a live owner.
    pub fn is_from_source(self, object: &Object) -> bool {
        let Some(source) = &self.ledger.source else { return false };
        let is_part = source.parts.contains(&object.uid);
        let belongs_to_part = object.owner().is_some_and(|owner| source.parts.contains(&owner.uid));
        let is_inherited_service = object.kind == Kind::Service && source.services.contains_key(&object.name);
        is_part || belongs_to_part || is_inherited_service || self.is_budget_of_source(object)
    }

    /// A source that comes back replaces the budget with its own, which selects the members by their old labels.
    fn is_budget_of_source(self, object: &Object) -> bool {
        let Some(budget) = self.observed.budget.as_ref().filter(|budget| budget.object.uid == object.uid) else {
            return false;
        };
        let is_on_members = |(key, value)| self.ledger.goal.labels.get(key) == Some(value);
        let selects_members = !budget.selector.is_empty() && budget.selector.iter().all(is_on_members);
        selects_members && !self.owner_exists(object)
    }

    /// This and the next two give a member's object unless it is foreign.
    pub fn member_object(self, name: &str) -> Option<&'a Object> {
        self.observed.members.get(name).filter(|object| !self.is_foreign(object))
    }

    pub fn pod(self, member: &str) -> Option<&'a Pod> {
        self.observed.pods.get(member).filter(|pod| !self.is_foreign(&pod.object))
    }

    pub fn volume(self, member: &str) -> Option<&'a Volume> {
        let volume = match self.ledger.origin(member) {
            Some(origin) => self.observed.volumes.get(&origin.data.claim),
            None => self.observed.volumes.get(&Names::volume(member)),
        };
        volume.filter(|volume| !self.is_foreign(&volume.object))
    }

    /// The member's Pod, unless that is being deleted.
    pub fn staying_pod(self, member: &str) -> Option<&'a Pod> {
        self.pod(member).filter(|pod| !pod.object.deleting)
    }

    /// A member's answer, unless someone else gave it: a Pod's IP address can pass to another Pod at any time.
    pub fn probe(self, member: &Member) -> Option<&'a Probe> {
        let probe = self.observed.probes.get(&member.name)?;
        let same_cluster = self.ledger.cluster_id.is_none_or(|id| id == probe.cluster_id);
        let same_member = member.id.is_none_or(|id| id == probe.id);
        if same_cluster && same_member { Some(probe) } else { None }
    }

    /// The probes that came through a quorum.
    pub fn quorate_probes(self) -> impl Iterator<Item = &'a Probe> {
        self.ledger.members.iter().filter_map(move |member| self.probe(member)).filter(|probe| probe.read)
    }

    /// Whether any member has raised this alarm.
    pub fn is_raised(self, alarm: &Alarm) -> bool {
        self.quorate_probes().flat_map(|probe| &probe.alarms).any(|(_, raised)| raised == alarm)
    }

    pub fn leader(self) -> Option<EtcdId> {
        self.quorate_probes().max_by_key(|probe| probe.term)?.leader
    }

    /// The member list, if it is this cluster's: whoever gave it must be on it under the expected peer URL.
    pub fn membership(self) -> Option<&'a Membership> {
        let membership = self.observed.membership.as_ref()?;
        let probe = self.probe(self.ledger.member(&membership.from)?)?;
        let is_listed = self.find_peer(membership, &membership.from)?.id == probe.id;
        if is_listed && membership.cluster_id == probe.cluster_id { Some(membership) } else { None }
    }

    /// By host alone: the scheme changes when the cluster moves to TLS.
    pub fn find_peer(self, membership: &'a Membership, member: &str) -> Option<&'a Peer> {
        let host = self.ledger.host(self.names(), member);
        membership.peers.iter().find(|peer| peer.urls.iter().any(|url| host_of(url) == Some(&host)))
    }

    /// Whether etcd lists the member under another scheme than it listens with.
    pub fn is_misaddressed(self, member: &Member) -> bool {
        let peer = self.membership().and_then(|membership| self.find_peer(membership, &member.name));
        peer.is_some_and(|peer| !peer.urls.contains(&self.ledger.peer_url(self.names(), &member.name)))
    }

    /// The peers that etcd lists and the ledger does not.
    pub fn strangers(self) -> impl Iterator<Item = &'a Peer> {
        let peers = self.membership().into_iter().flat_map(|membership| &membership.peers);
        peers.filter(move |peer| self.ledger.member_with_id(peer.id).is_none())
    }
}
