//! An observation together with its ledger: whose each object is, and which answers can be believed.

use crate::Pairs;
use crate::ledger::{Ledger, Seat};
use crate::names::{Names, host_of};
use crate::observation::{Boot, Kind, MemberObject, Membership, Object, Observation, Peer, Pod, Probe, Volume};

#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub seen: &'a Observation,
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
        &self.seen.cluster.names
    }

    /// An owner is known to be gone only when an object of ours has, or should have, its kind and name under another
    /// UID. Any other is taken to exist, since the garbage collector deletes what has lost its controller.
    pub fn owner_exists(self, object: &Object) -> bool {
        let cluster = &self.seen.cluster;
        object.owner.as_ref().is_some_and(|owner| match owner.kind.parse() {
            Ok(Kind::Cluster) if owner.name == cluster.names.cluster => owner.uid == cluster.uid,
            Ok(Kind::Member)
                if cluster.names.number(&owner.name).is_some() || object.is_of(&self.ledger.incarnation) =>
            {
                self.seen.members.get(&owner.name).is_some_and(|member| member.object.uid == owner.uid)
            }
            _ => true,
        })
    }

    pub fn standing(self, object: &Object) -> Standing {
        if !object.is_of(&self.ledger.incarnation) {
            return Standing::Foreign;
        }
        let held = match object.kind {
            Kind::Pod | Kind::Volume => {
                let member = object.member.as_deref().unwrap_or_default();
                if object.name != if object.kind == Kind::Pod { member.to_owned() } else { self.claim(member, object) }
                {
                    return Standing::Foreign;
                }
                self.member(member).is_some_and(|holder| object.is_owned_by(&holder.object.uid))
            }
            Kind::Member if object.owner.is_none() => self.ledger.seat(&object.name).is_some_and(|seat| seat.disowned),
            _ => object.is_owned_by(&self.seen.cluster.uid),
        };
        match (held, self.owner_exists(object)) {
            (true, _) => Standing::Own,
            (false, false) => Standing::Orphan,
            (false, true) => Standing::Foreign,
        }
    }

    /// The name that a member's claim should have. For an adopted member that has lost its seat, the memo says.
    fn claim(self, member: &str, volume: &Object) -> String {
        let remembered = || self.seen.volumes.get(&volume.name)?.memo.as_ref()?.origin.as_ref();
        self.ledger.origin(member).or_else(remembered).map_or_else(|| Names::volume(member), |it| it.data.claim.clone())
    }

    /// Whether the spec's source has or had this object, so that it may be taken even from a live owner.
    pub fn is_from_source(self, object: &Object) -> bool {
        self.ledger.source.as_ref().is_some_and(|source| {
            let is_part = |uid: &String| source.parts.contains(uid);
            is_part(&object.uid)
                || object.owner.as_ref().is_some_and(|owner| is_part(&owner.uid))
                || object.kind == Kind::Service && source.services.contains_key(&object.name)
        })
    }

    /// Whether it is a Pod or EtcdMember of the incarnation that a recovery has left behind.
    pub fn is_fenced(self, object: &Object) -> bool {
        matches!(object.kind, Kind::Pod | Kind::Member)
            && self.ledger.fenced.as_ref().is_some_and(|it| object.is_of(&it.incarnation))
    }

    /// What approves a recovery from the present outage, and from no other.
    pub fn approval(self) -> Option<String> {
        let is_out = self.ledger.formed && self.ledger.goal.replicas > 0 && self.quorate_probes().next().is_none();
        let since = self.seen.cluster.history.unavailable_since.filter(|_| is_out)?;
        Some(format!("{}-{since}", self.ledger.incarnation))
    }

    pub fn is_recovery_approved(self) -> bool {
        self.seen.cluster.spec.recovery.as_ref().is_some_and(|it| Some(&it.approval) == self.approval().as_ref())
    }

    pub fn is_own(self, object: &Object) -> bool {
        self.standing(object) == Standing::Own
    }

    pub fn is_foreign(self, object: &Object) -> bool {
        self.standing(object) == Standing::Foreign
    }

    /// This and the next two give a member's object unless it is foreign.
    pub fn member(self, name: &str) -> Option<&'a MemberObject> {
        self.seen.members.get(name).filter(|member| !self.is_foreign(&member.object))
    }

    pub fn pod(self, member: &str) -> Option<&'a Pod> {
        self.seen.pods.get(member).filter(|pod| !self.is_foreign(&pod.object))
    }

    pub fn volume(self, member: &str) -> Option<&'a Volume> {
        self.seen.volumes.get(&self.ledger.data_path(member).claim).filter(|volume| !self.is_foreign(&volume.object))
    }

    /// A member's answer, unless someone else gave it: a Pod's IP address can pass to another Pod at any time.
    pub fn probe(self, seat: &Seat) -> Option<&'a Probe> {
        self.seen.probes.get(&seat.name).filter(|probe| {
            self.ledger.cluster_id.is_none_or(|id| id == probe.cluster_id) && seat.id.is_none_or(|id| id == probe.id)
        })
    }

    /// The member list, if it is this cluster's: whoever gave it must be on it under the expected peer URL.
    pub fn membership(self) -> Option<&'a Membership> {
        let membership = self.seen.membership.as_ref()?;
        let probe = self.probe(self.ledger.seat(&membership.from)?)?;
        let genuine = self.find_peer(membership, &membership.from)?.id == probe.id;
        (genuine && membership.cluster_id == probe.cluster_id).then_some(membership)
    }

    pub fn find_peer(self, membership: &'a Membership, member: &str) -> Option<&'a Peer> {
        // By host alone: the scheme changes when the cluster moves to TLS.
        let host = self.ledger.host(self.names(), member);
        membership.peers.iter().find(|peer| peer.urls.iter().any(|url| host_of(url) == Some(&host)))
    }

    /// Whether etcd lists the member under another scheme than it listens with.
    pub fn is_misaddressed(self, seat: &Seat) -> bool {
        let peer = self.membership().and_then(|membership| self.find_peer(membership, &seat.name));
        peer.is_some_and(|peer| !peer.urls.contains(&self.ledger.peer_url(self.names(), &seat.name)))
    }

    /// The peers that etcd lists and the ledger does not.
    pub fn strangers(self) -> impl Iterator<Item = &'a Peer> {
        let peers = self.membership().into_iter().flat_map(|membership| &membership.peers);
        peers.filter(move |peer| self.ledger.seats.iter().all(|seat| seat.id != Some(peer.id)))
    }

    /// How each member should start on an empty disk.
    ///
    /// One that has run gets a list that holds only itself. etcd ignores the list while it has data, and cannot start
    /// from it without. Any other gets the whole membership, which etcd demands exactly.
    pub fn boot(self) -> Boot {
        let entry = |seat: &Seat| format!("{}={}", seat.name, self.ledger.peer_url(self.names(), &seat.name));
        let as_listed = |seat: &Seat| {
            let listed = self.membership().and_then(|membership| self.find_peer(membership, &seat.name)?.urls.first());
            listed.map_or_else(|| entry(seat), |url| format!("{}={url}", seat.name))
        };
        let seats = || self.ledger.seats.iter().filter(|seat| seat.is_in_etcd());
        let everyone = || {
            let strangers = self.strangers().flat_map(|peer| peer.urls.iter().map(|url| format!("{}={url}", peer.id)));
            seats().map(as_listed).chain(strangers).collect::<Vec<_>>().join(",")
        };
        let peers: Pairs =
            seats().map(|seat| (seat.name.clone(), if seat.started { entry(seat) } else { everyone() })).collect();
        Boot { existing: self.ledger.formed || self.ledger.seeding, peers }
    }

    /// The boot settings in force, if the ConfigMap was made for this cluster.
    pub fn boot_in_force(self) -> Option<&'a Boot> {
        self.seen.config_map.as_ref().filter(|map| !self.is_foreign(&map.object)).map(|map| &map.boot)
    }

    /// Whether the member can no longer start on an empty disk. Only then may it vote for, or serve, a client's write.
    pub fn is_sealed(self, seat: &Seat) -> bool {
        let sealed = |boot: &Boot| boot.existing && boot.peers.get(&seat.name).is_some_and(|it| !it.contains(','));
        seat.started && self.boot_in_force().is_some_and(sealed)
    }
}
