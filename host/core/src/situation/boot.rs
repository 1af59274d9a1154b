//! How each member would start, if its Pod were made now.

use super::Situation;
use crate::model::{Boot, Member, Volume};

impl<'a> Situation<'a> {
    /// How each member should start on an empty disk.
    ///
    /// One that has run gets a list that holds only itself. etcd ignores the list while it has data, and cannot start
    /// from it without. Any other gets the whole membership, which etcd demands exactly.
    pub fn boot(self) -> Boot {
        let mut boot = Boot { existing: self.ledger.formed || self.ledger.restoring, ..Boot::default() };
        for member in self.ledger.members_in_etcd() {
            let peers = if member.started {
                format!("{}={}", member.name, self.ledger.peer_url(self.names(), &member.name))
            } else {
                self.whole_membership()
            };
            boot.peers.insert(member.name.clone(), peers);
        }
        boot
    }

    fn whole_membership(self) -> String {
        let mut entries = Vec::new();
        for member in self.ledger.members_in_etcd() {
            let peer = self.membership().and_then(|membership| self.find_peer(membership, &member.name));
            let listed = peer.and_then(|peer| peer.urls.first()).cloned();
            let url = listed.unwrap_or_else(|| self.ledger.peer_url(self.names(), &member.name));
            entries.push(format!("{}={url}", member.name));
        }
        for stranger in self.strangers() {
            entries.extend(stranger.urls.iter().map(|url| format!("{}={url}", stranger.id)));
        }
        entries.join(",")
    }

    /// The boot settings in force, if the ConfigMap was made for this cluster.
    pub fn boot_in_force(self) -> Option<&'a Boot> {
        self.observed.config_map.as_ref().filter(|map| !self.is_foreign(&map.object)).map(|map| &map.boot)
    }

    /// Whether the member can no longer start on an empty disk. Only then may it vote for, or serve, a client's write.
    pub fn is_sealed(self, member: &Member) -> bool {
        let Some(boot) = self.boot_in_force() else { return false };
        let lists_only_itself = boot.peers.get(&member.name).is_some_and(|peers| !peers.contains(','));
        member.started && boot.existing && lists_only_itself
    }

    /// The volume that holds the data of a member that has run. Whether its owner is in place makes no difference.
    pub fn data_volume(self, member: &Member) -> Option<&'a Volume> {
        let volume = self.observed.volume_of(&member.name)?;
        let is_its_own = !self.is_foreign(&volume.object) || self.is_from_source(&volume.object);
        if is_its_own { Some(volume) } else { None }
    }

    /// Whether a Pod of another template than the ledger records for the member has yet to be stopped.
    pub fn has_pod_of_other_template(self, member: &Member) -> bool {
        self.staying_pod(&member.name).is_some_and(|pod| !pod.runs(&member.template))
    }

    /// The size of the smallest of the members' volumes, if any has one yet.
    pub fn least_capacity(self) -> Option<u64> {
        self.ledger.remaining_members().filter_map(|member| self.volume(&member.name)?.capacity).min()
    }

    /// The size of what the member has to keep its data on.
    pub fn room(self, member: &Member) -> Option<u64> {
        let storage = &self.ledger.goal.storage;
        if storage.memory { Some(storage.bytes) } else { self.volume(&member.name)?.capacity }
    }

    /// Whether the EtcdMember and ConfigMap that a new Pod needs are in place.
    pub fn can_make_pod(self, member: &Member) -> bool {
        let has_object = self.member_object(&member.name).is_some_and(|object| self.is_own(object) && !object.deleting);
        let is_configured = self.boot_in_force().is_some_and(|boot| boot.peers.contains_key(&member.name));
        has_object && is_configured && member.is_in_etcd()
    }

    /// Whether the member has somewhere to keep its data.
    pub fn has_disk(self, member: &Member) -> bool {
        self.ledger.goal.storage.memory || self.volume(&member.name).is_some_and(|volume| !volume.object.deleting)
    }

    /// Whether the volume cannot be made into what the goal asks for.
    pub fn is_misfit(self, volume: &Volume) -> bool {
        let wanted = &self.ledger.goal.storage;
        let wrong_class = wanted.class.is_some() && wanted.class != volume.class;
        let wrong_size = match volume.capacity {
            Some(capacity) => capacity < wanted.bytes && !volume.expandable,
            None if volume.is_borrowed() => volume.requested < wanted.bytes,
            // A size that was asked for by mistake may be why it is not bound.
            None => volume.requested != wanted.bytes,
        };
        wrong_class || wrong_size
    }
}
