//! The passwords in a Docker config. Only the command runs credential helpers.

use base64::Engine;
use oci_client::{Reference, secrets::RegistryAuth};
use serde::Deserialize;
use std::collections::BTreeMap;

/// The logins of a Docker config file. It has no `Debug`, so that it cannot end up in a log.
#[derive(Default, Deserialize)]
pub struct Credentials {
    #[serde(default)]
    auths: BTreeMap<String, Login>,
}

#[derive(Deserialize)]
struct Login {
    username: Option<String>,
    password: Option<String>,
    /// `username:password` in Base64.
    auth: Option<String>,
}

impl Credentials {
    /// Gives no reason when it fails, since that would quote the secret.
    pub fn parse(json: &[u8]) -> Option<Self> {
        serde_json::from_slice(json).ok()
    }

    pub fn login(&self, reference: &Reference) -> RegistryAuth {
        entry_for(&self.auths, reference).and_then(Login::basic).unwrap_or(RegistryAuth::Anonymous)
    }
}

impl Login {
    fn basic(&self) -> Option<RegistryAuth> {
        if let (Some(username), Some(password)) = (&self.username, &self.password) {
            return Some(RegistryAuth::Basic(username.clone(), password.clone()));
        }
        let decoded = base64::prelude::BASE64_STANDARD.decode(self.auth.as_ref()?).ok()?;
        let pair = String::from_utf8(decoded).ok()?;
        let (username, password) = pair.split_once(':')?;
        Some(RegistryAuth::Basic(username.into(), password.into()))
    }
}

/// What a map of servers in a Docker config says of the reference's registry.
pub fn entry_for<'a, T>(servers: &'a BTreeMap<String, T>, reference: &Reference) -> Option<&'a T> {
    let hosts = [reference.registry(), reference.resolve_registry()];
    servers.iter().find(|(server, _)| hosts.contains(&host_of(server))).map(|(_, entry)| entry)
}

/// A Docker config names a server by its host, or by a whole URL.
fn host_of(server: &str) -> &str {
    let without_scheme = server.rsplit_once("://").map_or(server, |(_scheme, rest)| rest);
    without_scheme.split_once('/').map_or(without_scheme, |(host, _path)| host)
}
