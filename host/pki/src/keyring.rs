//! The bytes behind one observation's fingerprints and password IDs.

use crate::pem::{KeyPair, describe};
use quorate_core::model::{Certificate, Fingerprint, Installed, PasswordId, Purpose, Side};
use quorate_core::text::digest;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Default)]
pub struct Keyring {
    /// By a hash of the certificate, so that a CA has one fingerprint wherever it is found.
    cas: BTreeMap<Fingerprint, String>,
    /// Those of them that are the operator's own.
    authorities: BTreeMap<Fingerprint, KeyPair>,
    /// By a hash of the certificate and the key, so that a damaged key is never taken for the right one.
    leaves: BTreeMap<Fingerprint, KeyPair>,
    passwords: Vec<String>,
}

/// What it takes to dial a member, in PEM.
pub struct ClientTls {
    /// The name that the member's certificate has.
    pub server_name: String,
    pub ca: String,
    pub identity: Option<KeyPair>,
}

impl Keyring {
    pub fn add_password(&mut self, password: &str) -> PasswordId {
        if let Some(place) = self.passwords.iter().position(|known| known == password) {
            return PasswordId(place);
        }
        self.passwords.push(password.into());
        PasswordId(self.passwords.len() - 1)
    }

    pub fn password(&self, id: PasswordId) -> Result<&str, String> {
        self.passwords.get(id.0).map(String::as_str).ok_or_else(|| "the password was not observed".into())
    }

    /// None if members have no server certificate, or it has none of these names.
    pub fn client_tls(&self, installed: &Installed, server_names: &[String]) -> Option<ClientTls> {
        let server = self.installed_leaf(installed, Purpose::Server)?;
        let server_name = server_names.iter().find(|name| server.is_valid_for(name))?.clone();
        let ca = self.bundle(installed.chains.get(&Side::Server)?.trust.keys()).ok()?;
        Some(ClientTls { server_name, ca, identity: self.installed_leaf(installed, Purpose::Operator).cloned() })
    }

    /// Whether the peers' certificate, if there is one, would do for a member with this name in DNS.
    pub fn admits_peer(&self, installed: &Installed, host: &str) -> bool {
        self.installed_leaf(installed, Purpose::Peer).is_none_or(|leaf| leaf.is_valid_for(host))
    }

    pub(crate) fn installed_leaf(&self, installed: &Installed, purpose: Purpose) -> Option<&KeyPair> {
        let (_, certificate) = installed.leaves().find(|(present, _)| **present == purpose)?;
        self.leaves.get(&certificate.fingerprint)
    }

    pub(crate) fn add_ca(&mut self, pem: &str) -> Certificate {
        let fingerprint = Fingerprint::from(digest(pem.as_bytes()));
        self.cas.insert(fingerprint.clone(), pem.into());
        Certificate { pem: pem.into(), ..describe(pem, fingerprint) }
    }

    pub(crate) fn add_authority(&mut self, ca: KeyPair) -> Certificate {
        let certificate = self.add_ca(&ca.certificate);
        self.authorities.insert(certificate.fingerprint.clone(), ca);
        certificate
    }

    pub(crate) fn add_leaf(&mut self, leaf: KeyPair) -> Certificate {
        let fingerprint = Fingerprint::from(digest(format!("{}{}", leaf.certificate, leaf.key).as_bytes()));
        let certificate = describe(&leaf.certificate, fingerprint.clone());
        self.leaves.insert(fingerprint, leaf);
        certificate
    }

    pub(crate) fn authority(&self, fingerprint: &Fingerprint) -> Result<&KeyPair, String> {
        observed(&self.authorities, fingerprint)
    }

    pub(crate) fn leaf(&self, fingerprint: &Fingerprint) -> Result<&KeyPair, String> {
        observed(&self.leaves, fingerprint)
    }

    /// In the order of their text. A stage is a hash of this, so another order would restart every member.
    pub(crate) fn bundle<'a>(&self, trust: impl IntoIterator<Item = &'a Fingerprint>) -> Result<String, String> {
        let cas: Result<BTreeSet<_>, _> = trust.into_iter().map(|ca| observed(&self.cas, ca)).collect();
        Ok(cas?.into_iter().map(String::as_str).collect())
    }
}

fn observed<'a, T>(all: &'a BTreeMap<Fingerprint, T>, fingerprint: &Fingerprint) -> Result<&'a T, String> {
    all.get(fingerprint).ok_or_else(|| "a certificate that it names was not observed".into())
}
