//! A cluster that has replaced a member, and the spec's settings for reaching it.

use super::object;
use crate::model::*;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub const ALIAS_ADDRESSES: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::new(192, 0, 2, 200)), IpAddr::V6(Ipv6Addr::new(0x2001, 0xdb8, 0, 0, 0, 0, 0, 1))];

impl Observation {
    pub fn network(&mut self) -> &mut NetworkSpec {
        self.cluster.spec.network.as_mut().unwrap()
    }

    /// demo-3 has taken the place of demo-1, of which nothing is left. The aliases' Service has both families.
    pub fn replace_demo_1(&mut self) {
        self.add_member(Role::Voter);
        self.remove_from_etcd("demo-1");
        self.ledger_mut().members.retain(|member| member.name != "demo-1");
        self.members.remove("demo-1");
        self.pods.remove("demo-1");
        self.volumes.remove("data-demo-1");
        self.record_members();
        let mut service = self.service("demo").clone();
        service.object = object(Kind::Service, "demo-aliases", Metadata::clone(&service.object.metadata));
        service.addresses = ALIAS_ADDRESSES.into();
        self.services.insert("demo-aliases".into(), service);
    }

    /// Makes the planned writes of slices and of the NetworkPolicy.
    pub fn store_network_objects(&mut self) {
        for write in self.writes() {
            if let Write::StoreAliases { name, metadata, aliases, .. } = write {
                let object = object(Kind::EndpointSlice, &name, metadata);
                self.alias_slices.insert(Family::of(aliases.address), AliasSlice { object, aliases: Some(aliases) });
            } else if let Write::StoreNetworkPolicy { name, metadata, ingress, .. } = write {
                let object = object(Kind::NetworkPolicy, &name, metadata);
                self.network_policy = Some(NetworkPolicy { object, ingress: Some(ingress) });
            }
        }
    }
}
