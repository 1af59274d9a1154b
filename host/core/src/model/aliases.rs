//! Names that outlast their members.
//!
//! No member's name is used twice, yet clients list members by name. So a lasting name whose member has gone becomes an
//! *alias*: an endpoint with that hostname, in an EndpointSlice of the operator's own for the headless Service.
//!
//! An alias leads to the address of a Service that selects the voters, and never to a Pod's, which could pass to
//! another cluster's Pod while the operator is down. That Service owns the slice, so the two go together.

use super::{Ledger, Member, Names, Object, Role, service_of};
use crate::words::words;
use std::collections::BTreeSet;
use std::net::IpAddr;

words!(
    /// An EndpointSlice holds addresses of one family.
    Family { V4 = "IPv4", V6 = "IPv6" }
);

#[derive(Clone, Debug, PartialEq)]
pub struct AliasSlice {
    pub object: Object,
    /// None if its endpoints are not such as the operator writes.
    pub aliases: Option<Aliases>,
}

/// Names that lead to one address, on the client port.
#[derive(Clone, Debug, PartialEq)]
pub struct Aliases {
    /// The headless Service that they are under.
    pub service: String,
    /// What that calls the client port, for SRV records.
    pub port_name: String,
    pub hostnames: BTreeSet<String>,
    pub address: IpAddr,
}

impl Family {
    pub fn of(address: IpAddr) -> Self {
        if address.is_ipv4() { Self::V4 } else { Self::V6 }
    }
}

impl Ledger {
    /// The lasting names that no member has, and none will get.
    pub(crate) fn aliases(&self, names: &Names) -> BTreeSet<String> {
        let mut aliases = self.lasting_names(names);
        aliases.retain(|name| self.is_name_retired(names, name));
        aliases
    }

    /// Whether there is an alias, or a member is about to leave one behind.
    pub(crate) fn expects_aliases(&self, names: &Names) -> bool {
        let is_leaving = |name: &str| self.member(name).is_some_and(|member| member.disowned);
        self.lasting_names(names).iter().any(|name| is_leaving(name) || self.is_name_retired(names, name))
    }

    fn lasting_names(&self, names: &Names) -> BTreeSet<String> {
        (0..self.goal.replicas).map(|number| names.member(number)).chain(self.adopted.iter().cloned()).collect()
    }

    fn is_name_retired(&self, names: &Names, name: &str) -> bool {
        match self.member(name) {
            Some(member) => member.role == Role::Removed,
            None => names.number(name).is_none_or(|number| number < self.next),
        }
    }

    /// The headless Service under which clients know the members.
    pub(crate) fn service_of_aliases(&self, names: &Names) -> String {
        // A ledger that was rebuilt from the volumes has no source.
        let inherited = self.members.iter().find_map(|member| member.origin.as_ref());
        let host = inherited.map_or_else(|| self.host(names, "any"), |origin| origin.host.clone());
        service_of(&host).into()
    }

    /// Records the names of the members that a source made, while they are still there to tell.
    pub(crate) fn remember_adopted_names(&mut self) {
        if !self.adopted.is_empty() {
            return;
        }
        let is_adopted = |member: &&Member| {
            let own_folder = || Names::data_folder(&member.name, &self.incarnation);
            member.origin.as_ref().is_some_and(|origin| origin.data.folder != own_folder())
        };
        self.adopted = self.members.iter().filter(is_adopted).map(|member| member.name.clone()).collect();
    }
}
