//! The login for a registry, from $DOCKER_CONFIG/config.json or ~/.docker/config.json.

use super::{MOST_BYTES, helper};
use crate::document;
use crate::output::note;
use anyhow::Result;
use oci_client::{Reference, secrets::RegistryAuth};
use quorate_operator::policies::registry::{Credentials, entry_for};
use serde::Deserialize;
use std::{collections::BTreeMap, path::PathBuf};

/// What `docker login` calls Docker Hub.
const DOCKER_HUB_SERVER: &str = "https://index.docker.io/v1/";

/// Where to look.
#[derive(Clone, Copy, PartialEq)]
pub enum Logins {
    /// As Docker does: the credential helper first.
    WithHelpers,
    /// For the operator, which runs no other program.
    ConfigOnly,
}

/// It has no `Debug`, so that it cannot end up in a log.
pub enum Login {
    Ready(RegistryAuth),
    /// It has yet to be traded for a token that the registry takes.
    IdentityToken(String),
}

/// What a Docker config holds besides passwords.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    #[serde(default)]
    auths: BTreeMap<String, Tokens>,
    cred_helpers: Option<BTreeMap<String, String>>,
    creds_store: Option<String>,
}

#[derive(Deserialize)]
struct Tokens {
    identitytoken: Option<String>,
}

impl Logins {
    pub(super) async fn find(self, reference: &Reference) -> Result<Login> {
        let Some(path) = config_path().filter(|path| path.exists()) else {
            return Ok(Login::Ready(RegistryAuth::Anonymous));
        };
        let json = document::text(&path, MOST_BYTES)?;
        // The parser's own error could quote a secret.
        let not_a_config = || document::problem(&path, "it is not a Docker config");
        let config: Config = serde_json::from_str(&json).map_err(|_| not_a_config())?;
        let passwords = Credentials::parse(json.as_bytes()).ok_or_else(not_a_config)?;

        if self == Self::WithHelpers
            && let Some(name) = config.helper(reference)
        {
            let program = helper::program(name).map_err(|why| document::problem(&path, why))?;
            match helper::ask(&program, server(reference)).await {
                Ok(Some(login)) => return Ok(login),
                Ok(None) => {}
                // A public registry needs no login, and the config itself may have one.
                Err(error) => note(format!("warning: {error:#}. Going on without it")),
            }
        }
        let identity_token = entry_for(&config.auths, reference).and_then(|tokens| tokens.identitytoken.clone());
        Ok(match identity_token.filter(|token| !token.is_empty()) {
            Some(token) => Login::IdentityToken(token),
            None => Login::Ready(passwords.login(reference)),
        })
    }
}

impl Config {
    /// An empty name in `credHelpers` keeps `credsStore` from being used for that registry.
    fn helper(&self, reference: &Reference) -> Option<&str> {
        let own = self.cred_helpers.as_ref().and_then(|helpers| entry_for(helpers, reference));
        own.or(self.creds_store.as_ref()).map(String::as_str).filter(|name| !name.is_empty())
    }
}

fn config_path() -> Option<PathBuf> {
    let named = std::env::var_os("DOCKER_CONFIG").map(PathBuf::from);
    let folder = named.or(std::env::home_dir().map(|home| home.join(".docker")))?;
    Some(folder.join("config.json"))
}

fn server(reference: &Reference) -> &str {
    if reference.registry() == "docker.io" { DOCKER_HUB_SERVER } else { reference.registry() }
}
