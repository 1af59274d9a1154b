//! An EtcdUser's Secret.

use crate::keyring::Keyring;
use crate::pem::{KeyPair, split};
use crate::verify::issuer;
use quorate_core::model::{Installed, PasswordOrder, Purpose, Side, UserCredentials, UserSecretOrder};
use quorate_core::{Pairs, Timestamp};
use std::collections::{BTreeMap, BTreeSet};

const ENDPOINTS: &str = "endpoints";
const USERNAME: &str = "username";
const PASSWORD: &str = "password";
const CA: &str = "ca.crt";
const PASSWORD_BYTES: usize = 20;

impl Keyring {
    pub fn read_user(&mut self, data: &Pairs, installed: &Installed, now: Timestamp) -> UserCredentials {
        let text = |key| data.get(key).cloned().unwrap_or_default();
        let mut held = UserCredentials { endpoints: text(ENDPOINTS), username: text(USERNAME), ..Default::default() };
        held.trust = split(&text(CA)).iter().map(|ca| self.add_ca(ca).fingerprint).collect();
        if !text(PASSWORD).is_empty() {
            held.password = Some(self.add_password(&text(PASSWORD)));
        }
        if let Some(leaf) = KeyPair::read(data, "tls") {
            let cas = installed.chains.get(&Side::Client).into_iter().flat_map(|chain| chain.trust.values());
            let trust: BTreeSet<String> = cas.map(|ca| ca.pem.to_string()).collect();
            let leaves = BTreeMap::from([(Purpose::Application, leaf.clone())]);
            held.signed_by = issuer(&trust, &leaves, now).ok().map(|ca| self.add_ca(ca).fingerprint);
            held.certificate = Some(self.add_leaf(leaf));
        }
        held
    }

    pub fn write_user(&self, order: &UserSecretOrder) -> Result<Pairs, String> {
        let mut data =
            Pairs::from([(ENDPOINTS.into(), order.endpoints.clone()), (USERNAME.into(), order.username.clone())]);
        if !order.trust.is_empty() {
            data.insert(CA.into(), self.bundle(&order.trust)?);
        }
        if let Some(order) = &order.password {
            let password = match order {
                PasswordOrder::Existing(id) => self.password(*id)?.into(),
                PasswordOrder::New => new_password()?,
            };
            data.insert(PASSWORD.into(), password);
        }
        if let Some(leaf) = &order.certificate {
            self.ordered_leaf(order.signer.as_ref(), leaf)?.write(&mut data, "tls");
        }
        Ok(data)
    }
}

/// In hexadecimal, which needs no quoting in a URL, a shell or YAML. The letter keeps it from being read as a number.
fn new_password() -> Result<String, String> {
    let mut bytes = [0; PASSWORD_BYTES];
    let random = rustls::crypto::aws_lc_rs::default_provider().secure_random;
    random.fill(&mut bytes).map_err(|_| "the system gave no random bytes")?;
    Ok(format!("q{}", hex::encode(bytes)))
}
