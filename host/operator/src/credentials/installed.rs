//! The credentials in use, as the Secret `<cluster>-credentials` holds them.
//!
//! Members mount this Secret and never a user's, so nothing reaches them unchecked or out of order.

use super::chain::{Chain, Leaf, Purpose, facts, split};
use crate::render::{PeerMode, Security};
use quorate_core::names::Names;
use quorate_core::{Pairs, Timestamp};
use quorate_etcd::Tls;
use std::collections::BTreeMap;

/// Whom a chain vouches for: members to each other, members to clients, or clients to members.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Peer,
    Server,
    Client,
}

#[derive(Clone, Default, PartialEq)]
pub struct Installed {
    pub chains: BTreeMap<Side, Chain>,
    /// Root's password, and the ID of the cluster in which it was set.
    pub password: Option<(String, String)>,
    /// Recorded before etcd is told, so that a crash in between locks nobody out.
    pub next_password: Option<String>,
}

impl Side {
    pub const ALL: [Self; 3] = [Self::Peer, Self::Server, Self::Client];

    fn files(self) -> (&'static str, &'static [Purpose]) {
        match self {
            Self::Peer => ("peer-ca.crt", &[Purpose::Peer]),
            Self::Server => ("server-ca.crt", &[Purpose::Server]),
            Self::Client => ("client-ca.crt", &[Purpose::Operator, Purpose::Application]),
        }
    }

    pub fn is_used_by(self, security: &Security) -> bool {
        match self {
            Self::Peer => !matches!(security.peer, PeerMode::Plain | PeerMode::Auto),
            Self::Server => security.client_tls,
            Self::Client => security.client_certificates,
        }
    }
}

impl Leaf {
    pub fn read(data: &Pairs, name: &str) -> Option<Self> {
        Some(Self {
            certificate: data.get(&format!("{name}.crt"))?.clone(),
            key: data.get(&format!("{name}.key"))?.clone(),
        })
    }

    pub fn files(&self, name: &str) -> [(String, String); 2] {
        [(format!("{name}.crt"), self.certificate.clone()), (format!("{name}.key"), self.key.clone())]
    }
}

impl Installed {
    pub fn read(data: &Pairs) -> Self {
        let chain = |side: Side| {
            let (bundle, purposes) = side.files();
            let leaves =
                purposes.iter().filter_map(|purpose| Some((*purpose, Leaf::read(data, purpose.as_str())?))).collect();
            Some((side, Chain { trust: split(data.get(bundle)?), leaves }))
        };
        Self {
            chains: Side::ALL.into_iter().filter_map(chain).collect(),
            password: data.get("password").cloned().zip(data.get("password-set-in").cloned()),
            next_password: data.get("next-password").cloned(),
        }
    }

    pub fn files(&self) -> Pairs {
        let bundles = self.chains.iter().map(|(side, chain)| (side.files().0.to_owned(), chain.bundle()));
        let leaves = self.leaves().flat_map(|(purpose, leaf)| leaf.files(purpose.as_str()));
        let (password, set_in) = self.password.clone().unzip();
        let passwords =
            [("password", password), ("password-set-in", set_in), ("next-password", self.next_password.clone())];
        bundles.chain(leaves).chain(passwords.into_iter().filter_map(|(key, it)| Some((key.into(), it?)))).collect()
    }

    pub fn leaves(&self) -> impl Iterator<Item = (&Purpose, &Leaf)> {
        self.chains.values().flat_map(|chain| &chain.leaves)
    }

    pub fn leaf(&self, purpose: Purpose) -> Option<&Leaf> {
        self.leaves().find(|(it, _)| **it == purpose).map(|(_, leaf)| leaf)
    }

    /// For each side, what changes at each stage of a change of CA, and at no renewal.
    pub fn stages(&self, now: Timestamp) -> BTreeMap<Side, String> {
        let stage = |chain: &Chain| format!("{}{}", chain.bundle(), chain.signer(now).map_or("", String::as_str));
        self.chains.iter().map(|(side, chain)| (*side, quorate_sandbox::digest(stage(chain).as_bytes()))).collect()
    }

    /// When each certificate expires, and for each side its first CA to do so.
    pub fn expiries(&self) -> BTreeMap<&'static str, Timestamp> {
        let expiry = |pem: &String| facts(pem).map(|facts| facts.not_after);
        let leaves = self.leaves().filter_map(|(purpose, leaf)| Some((purpose.as_str(), expiry(&leaf.certificate)?)));
        let cas = self.chains.iter().filter_map(|(side, it)| {
            Some((side.files().0.trim_end_matches(".crt"), it.trust.iter().filter_map(expiry).min()?))
        });
        leaves.chain(cas).collect()
    }

    /// How to dial the member with this name in DNS.
    pub fn tls(&self, names: &Names, member_host: &str, domain: &str) -> Option<Tls> {
        let (chain, leaf) = (self.chains.get(&Side::Server)?, self.leaf(Purpose::Server)?);
        let host = server_names(names, member_host, domain).into_iter().find(|host| leaf.is_for(host))?;
        let identity = self.leaf(Purpose::Operator).map(|leaf| (leaf.certificate.clone(), leaf.key.clone()));
        Some(Tls { host, ca: chain.bundle(), identity })
    }
}

/// The names of which a member's server certificate must have one.
pub fn server_names(names: &Names, member_host: &str, domain: &str) -> [String; 4] {
    let service = format!("{}.{}.svc", names.cluster, names.namespace);
    [service.clone(), format!("{service}.{domain}"), member_host.into(), format!("{member_host}.{domain}")]
}
