//! From a Secret's data to facts.

use crate::keyring::Keyring;
use crate::pem::{KeyPair, split};
use crate::verify::{issuer, problem_as_client};
use crate::write::{
    NEXT_PASSWORD, PASSWORD, PASSWORD_SET_IN, REVERSALS, TOKEN_KEY_CHANGES, TOKEN_KEY_DIGEST, bundle_file,
    previous_file,
};
use quorate_core::model::{
    Authority, AuthorityName, Chain, EtcdId, Installed, Names, Passwords, Published, Purpose, Side, TokenKey,
};
use quorate_core::text::short_hash;
use quorate_core::{Pairs, Timestamp};
use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

/// The members that a supplied certificate must be valid for.
pub struct Coverage<'a> {
    pub names: &'a Names,
    pub member_hosts: &'a [String],
    pub dns_domain: &'a str,
}

impl Keyring {
    /// Reads `<cluster>-credentials`.
    pub fn read_installed(&mut self, data: &Pairs, now: Timestamp) -> Installed {
        let mut installed = Installed { passwords: self.read_passwords(data), ..Installed::default() };
        installed.reversals = count(data, REVERSALS);
        installed.token_key = data
            .get(TOKEN_KEY_DIGEST)
            .map(|digest| TokenKey { digest: digest.clone(), changes: count(data, TOKEN_KEY_CHANGES) });
        if let Some(server) = KeyPair::read(data, Purpose::Server.as_str())
            && let Some(bundle) = data.get(&bundle_file(Side::Client))
        {
            installed.server_is_no_client = problem_as_client(server, &split(bundle), now);
        }
        for &side in Side::ALL {
            let Some(bundle) = data.get(&bundle_file(side)) else { continue };
            let read_leaf = |purpose: &Purpose| Some((*purpose, KeyPair::read(data, purpose.as_str())?));
            let leaves = side.purposes().iter().filter_map(read_leaf).collect();
            installed.chains.insert(side, self.add_chain(&split(bundle), &leaves, now));
        }
        installed.mounted = self.hash_of_mounted(&installed);
        installed
    }

    /// Of the certificates that members read from their volume. None if they have none.
    fn hash_of_mounted(&self, installed: &Installed) -> Option<String> {
        let leaves = [Purpose::Peer, Purpose::Server].map(|purpose| self.installed_leaf(installed, purpose));
        let certificates: String = leaves.into_iter().flatten().map(|leaf| leaf.certificate.as_str()).collect();
        if certificates.is_empty() { None } else { Some(short_hash(&certificates)) }
    }

    fn read_passwords(&mut self, data: &Pairs) -> Passwords {
        let mut passwords = Passwords::default();
        if let Some(password) = data.get(PASSWORD)
            && let Some(set_in) = data.get(PASSWORD_SET_IN)
        {
            let cluster_id = EtcdId::try_from(set_in.clone()).unwrap_or_default();
            passwords.current = Some((self.add_password(password), cluster_id));
        }
        passwords.next = data.get(NEXT_PASSWORD).map(|password| self.add_password(password));
        passwords
    }

    /// Reads `<cluster>-ca`.
    pub fn read_authorities(&mut self, data: &Pairs) -> BTreeMap<AuthorityName, Authority> {
        let mut authorities = BTreeMap::new();
        for &name in AuthorityName::ALL {
            let newest = KeyPair::read(data, name.as_str()).map(|ca| self.add_authority(ca));
            let previous = KeyPair::read(data, &previous_file(name)).map(|ca| self.add_authority(ca));
            if newest.is_some() || previous.is_some() {
                authorities.insert(name, Authority { newest, previous });
            }
        }
        authorities
    }

    /// Reads `<cluster>-client-tls`.
    pub fn read_published(&mut self, data: &Pairs) -> Published {
        let certificate = KeyPair::read(data, "tls").map(|leaf| self.add_leaf(leaf).fingerprint);
        let bundle = data.get("ca.crt").map_or("", String::as_str);
        Published { certificate, trust: split(bundle).iter().map(|ca| self.add_ca(ca).fingerprint).collect() }
    }

    /// Checks the applications' certificate from cert-manager: by the CAs of the operator's, or else by its own bundle.
    pub fn read_application(
        &mut self,
        leaf: KeyPair,
        bundle: &str,
        operators: Option<&Chain>,
        now: Timestamp,
    ) -> Result<Chain, String> {
        let leaves = BTreeMap::from([(Purpose::Application, leaf)]);
        let mut trust = operators.iter().flat_map(|chain| chain.trust.values()).map(|ca| ca.pem.to_string()).collect();
        if issuer(&trust, &leaves, now).is_err() {
            trust = split(bundle);
            issuer(&trust, &leaves, now)?;
        }
        Ok(self.add_chain(&trust, &leaves, now))
    }

    /// Checks a certificate from a user or from cert-manager. The error says why etcd could not use it.
    pub fn read_supplied(
        &mut self,
        side: Side,
        leaf: KeyPair,
        bundle: &str,
        coverage: &Coverage,
        now: Timestamp,
    ) -> Result<Chain, String> {
        let uncovered = coverage.member_hosts.iter().find(|host| !coverage.is_met(side, &leaf, host));
        let trust = split(bundle);
        let leaves = BTreeMap::from([(side.supplied_purpose(), leaf)]);
        issuer(&trust, &leaves, now)?;
        match uncovered {
            Some(host) => Err(format!("it is not valid for {host}")),
            None => Ok(self.add_chain(&trust, &leaves, now)),
        }
    }

    fn add_chain(&mut self, trust: &BTreeSet<String>, pairs: &BTreeMap<Purpose, KeyPair>, now: Timestamp) -> Chain {
        let leaves: BTreeMap<_, _> =
            pairs.iter().map(|(purpose, leaf)| (*purpose, self.add_leaf(leaf.clone()))).collect();
        // A leaf that has expired is checked as of its last moment, so that its signer is still known.
        let last_good_moment = leaves.values().map(|leaf| leaf.not_after).fold(now, Timestamp::min);
        let signer = issuer(trust, pairs, last_good_moment).ok();
        let mut chain = Chain { trust: BTreeMap::new(), leaves, signed_by: None, stage: String::new() };
        for pem in trust {
            let ca = self.add_ca(pem);
            if signer == Some(pem) {
                chain.signed_by = Some(ca.fingerprint.clone());
            }
            chain.trust.insert(ca.fingerprint.clone(), ca);
        }
        let valid_signer = chain.signer(now).and_then(|ca| chain.trust.get(ca));
        chain.stage = Chain::stage_of(chain.trust.values(), valid_signer);
        chain
    }
}

/// 0 if the key is missing, or holds no number.
fn count<Number: FromStr + Default>(data: &Pairs, key: &str) -> Number {
    data.get(key).and_then(|text| text.parse().ok()).unwrap_or_default()
}

impl Coverage<'_> {
    fn is_met(&self, side: Side, leaf: &KeyPair, host: &str) -> bool {
        match side {
            Side::Peer => leaf.is_valid_for(host),
            Side::Server => self.names.server_names(host, self.dns_domain).iter().any(|name| leaf.is_valid_for(name)),
            Side::Client => true,
        }
    }
}
