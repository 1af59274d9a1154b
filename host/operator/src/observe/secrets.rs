//! Reading Secrets into a keyring. They are fetched by name, and never listed or watched.

use crate::kubernetes::{describe, timely};
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use parking_lot::Mutex;
use quorate_core::model::{
    CertificateKeys, Chain, Kind, Object, OwnSecret, PasswordId, Published, Reference, SecretKey, Side, is_secret_of,
};
use quorate_core::text::digest;
use quorate_core::{Pairs, Timestamp};
use quorate_manifests::read;
use quorate_pki::{Coverage, KeyPair, Keyring};
use std::collections::{BTreeMap, BTreeSet};

pub struct Secrets {
    pub api: Api<Secret>,
    pub keyring: Keyring,
    versions: Mutex<Versions>,
}

/// The resource version of each Secret that was read, by name. One that did not exist has none.
#[derive(Clone, Default)]
pub struct Versions(BTreeMap<String, Option<String>>);

impl Versions {
    /// It fetches no data. A Secret that cannot be read counts as changed.
    pub async fn are_current(&self, api: &Api<Secret>) -> bool {
        for (name, version) in &self.0 {
            let Ok(present) = timely(api.get_metadata_opt(name)).await else { return false };
            if present.and_then(|secret| secret.metadata.resource_version) != *version {
                return false;
            }
        }
        true
    }
}

/// A Secret, and its data.
pub type Stored = (Object, Pairs);

impl Secrets {
    pub fn new(api: Api<Secret>) -> Self {
        Self { api, keyring: Keyring::default(), versions: Mutex::default() }
    }

    pub fn versions(&self) -> Versions {
        self.versions.lock().clone()
    }

    /// None if it does not exist yet.
    pub async fn own(&self, name: &str, cluster: &Reference) -> Result<Option<Stored>, String> {
        let Some(secret) = self.get(name).await? else { return Ok(None) };
        let object = read::object(Kind::Secret, &secret.metadata);
        if !is_secret_of(&object, cluster) {
            return Err(format!("the Secret {name} is not this cluster's, and its name is needed: delete it"));
        }
        Ok(Some((object, read::secret_data(&secret))))
    }

    /// The applications' Secret, whoever has written it.
    pub async fn published(&mut self, name: &str) -> OwnSecret<Option<Published>> {
        match self.get(name).await {
            Ok(Some(secret)) => OwnSecret {
                object: Some(read::object(Kind::Secret, &secret.metadata)),
                content: Some(self.keyring.read_published(&read::secret_data(&secret))),
                kind: secret.type_,
                problem: None,
            },
            Ok(None) => OwnSecret::default(),
            Err(problem) => OwnSecret { problem: Some(problem), ..OwnSecret::default() },
        }
    }

    pub async fn password(&mut self, at: &SecretKey) -> Result<PasswordId, String> {
        let password = value(&self.data(&at.secret).await?, at)?;
        Ok(self.keyring.add_password(&password))
    }

    /// Of a value that need not be text.
    pub async fn digest(&self, at: &SecretKey) -> Result<String, String> {
        let secret = self.get(&at.secret).await?.ok_or_else(|| format!("the Secret {} does not exist", at.secret))?;
        let value = secret.data.as_ref().and_then(|data| data.get(&at.key));
        value.map(|value| digest(&value.0)).ok_or_else(|| format!("the Secret {} has no key {}", at.secret, at.key))
    }

    /// A certificate of the user's or cert-manager's, if it passes every check.
    pub async fn supplied(
        &mut self,
        side: Side,
        keys: &CertificateKeys,
        coverage: &Coverage<'_>,
        now: Timestamp,
    ) -> Result<Chain, String> {
        let name = &keys.certificate.secret;
        // The certificate and its key must come from one version of the Secret.
        let data = self.data(name).await?;
        let leaf = KeyPair { certificate: value(&data, &keys.certificate)?, key: value(&data, &keys.key)? };
        let ca_data = if keys.ca.secret == *name { data } else { self.data(&keys.ca.secret).await? };
        let chain = self.keyring.read_supplied(side, leaf, &value(&ca_data, &keys.ca)?, coverage, now);
        chain.map_err(|why| format!("the certificate in the Secret {name} cannot be used: {why}"))
    }

    /// The names of its keys. One that does not exist has none.
    pub async fn keys(&self, name: &str) -> Result<BTreeSet<String>, String> {
        let data = self.get(name).await?.and_then(|secret| secret.data);
        Ok(data.unwrap_or_default().into_keys().collect())
    }

    async fn data(&self, name: &str) -> Result<Pairs, String> {
        Ok(self.existing(name).await?.1)
    }

    pub async fn existing(&self, name: &str) -> Result<Stored, String> {
        match self.get(name).await? {
            Some(secret) => Ok((read::object(Kind::Secret, &secret.metadata), read::secret_data(&secret))),
            None => Err(format!("the Secret {name} does not exist")),
        }
    }

    async fn get(&self, name: &str) -> Result<Option<Secret>, String> {
        let secret = timely(self.api.get_opt(name)).await;
        let secret = secret.map_err(|error| format!("read the Secret {name}: {}", describe(&error)))?;
        let version = secret.as_ref().and_then(|secret| secret.metadata.resource_version.clone());
        // Of two reads the first counts, so that a change between them shows.
        self.versions.lock().0.entry(name.into()).or_insert(version);
        Ok(secret)
    }
}

pub fn value(data: &Pairs, at: &SecretKey) -> Result<String, String> {
    match data.get(&at.key) {
        Some(value) if !value.is_empty() => Ok(value.clone()),
        _ => Err(format!("the Secret {} has no key {}", at.secret, at.key)),
    }
}
