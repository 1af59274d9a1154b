//! The two places that credentials come from: a Secret's files, and, only if asked for, the environment.

use super::failure::{NoCredentials, explain_source};
use anyhow::{Context, Result, anyhow, ensure};
use object_store::CredentialProvider;
use reqwest::Certificate;
use std::{fmt, io::ErrorKind, path::Path, sync::Arc};

const LONGEST_CREDENTIAL: usize = 16 << 10;

pub trait Keys {
    /// As it is stored.
    fn raw(&self, key: &str) -> Result<Option<String>>;

    /// The complaint that there is no such key.
    fn lacks(&self, key: &str) -> String;

    /// Without the space around it. An empty one counts as none.
    fn get(&self, key: &str) -> Result<Option<String>> {
        let text = self.raw(key)?.unwrap_or_default();
        let value = text.trim_start_matches('\u{feff}').trim();
        let is_one_line = value.len() <= LONGEST_CREDENTIAL && !value.contains(char::is_control);
        ensure!(is_one_line, "{key} has a line break or control character within it, or is too long");
        if value.is_empty() { Ok(None) } else { Ok(Some(value.into())) }
    }

    fn require(&self, key: &str) -> Result<String> {
        self.get(key)?.with_context(|| self.lacks(key))
    }
}

pub struct Secret<'a> {
    /// None if the location names no Secret.
    pub name: Option<&'a str>,
    pub folder: &'a Path,
}

/// This process's variables.
pub struct Environment(());

impl Secret<'_> {
    /// To be trusted besides the system's.
    pub fn certificates(&self) -> Result<Vec<Certificate>> {
        let pem = self.read("ca.crt")?.unwrap_or_default();
        Certificate::from_pem_bundle(pem.trim().as_bytes())
            .map_err(|_| anyhow!("ca.crt is not a list of PEM certificates"))
    }

    fn read(&self, key: &str) -> Result<Option<String>> {
        match std::fs::read_to_string(self.folder.join(key)) {
            Ok(text) => Ok(Some(text)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(anyhow!("read the Secret's key {key}: {error}")),
        }
    }
}

impl Keys for Secret<'_> {
    fn raw(&self, key: &str) -> Result<Option<String>> {
        if self.name.is_some() { self.read(key) } else { Ok(None) }
    }

    fn lacks(&self, key: &str) -> String {
        match self.name {
            Some(name) => format!("the Secret {name} has no key {key}"),
            None => "there are no credentials: give credentialsSecretRef, or set ambientCredentials".into(),
        }
    }
}

impl Environment {
    /// There is no other way to make one, so no variable is read unless the location asks for that.
    pub fn if_allowed(ambient_credentials: bool) -> Option<Self> {
        ambient_credentials.then_some(Self(()))
    }

    /// The path of a token's file, and what it holds now. It is read anew for each use, since the kubelet replaces it.
    pub fn token_file(&self, key: &str) -> Result<(String, String)> {
        let path = self.require(key)?;
        let token =
            std::fs::read_to_string(&path).map_err(|error| anyhow!("read {path}, which {key} names: {error}"))?;
        Ok((path, token))
    }
}

impl Keys for Environment {
    fn raw(&self, key: &str) -> Result<Option<String>> {
        Ok(std::env::var_os(key).map(|value| value.to_string_lossy().into()))
    }

    fn lacks(&self, key: &str) -> String {
        format!("the environment has no {key}")
    }
}

/// object_store panics on a credential that does not fit in a header.
pub fn fits_in_header(value: &str) -> bool {
    value.len() <= LONGEST_CREDENTIAL && value.chars().all(|letter| matches!(letter, ' '..='~'))
}

/// Credentials that a service gives out and renews. Its failures are told apart from the store's.
pub struct Issued<T> {
    pub issuer: &'static str,
    pub provider: Arc<dyn CredentialProvider<Credential = T>>,
    pub is_usable: fn(&T) -> bool,
}

#[async_trait::async_trait]
impl<T: Send + Sync> CredentialProvider for Issued<T> {
    type Credential = T;

    async fn get_credential(&self) -> object_store::Result<Arc<T>> {
        let why = match self.provider.get_credential().await {
            Ok(credential) if (self.is_usable)(&credential) => return Ok(credential),
            Ok(_) => "its answer holds none that can be used".into(),
            Err(error) => explain_source(&error),
        };
        let missing = NoCredentials(format!("{} gave no credentials: {why}", self.issuer));
        Err(object_store::Error::Generic { store: self.issuer, source: Box::new(missing) })
    }
}

impl<T> fmt::Debug for Issued<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.issuer)
    }
}
