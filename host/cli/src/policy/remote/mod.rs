//! Reaching a registry from the command line.

mod helper;
mod logins;
mod token;

pub use logins::Logins;
pub use token::Access;

use crate::document;
use crate::output::{Usage, usage};
use anyhow::{Context, Result};
use logins::Login;
use oci_client::{Reference, secrets::RegistryAuth};
use quorate_operator::artifact::{SCHEME, names_host, parse_reference};
use quorate_operator::policies::registry::Registry;
use quorate_operator::trust::Keys;
use serde::Serialize;
use std::path::{Path, PathBuf};

/// The limit on a CA file, a file of keys or a Docker config.
const MOST_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct RegistryFlags {
    /// Certificates in PEM to trust for a module's registry, besides the system's.
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Reaches a module's registry by HTTP instead of HTTPS.
    #[arg(long)]
    pub plain_http: bool,
}

/// The keys with which a person verifies a module by hand.
#[derive(clap::Args)]
pub struct KeyFlag {
    /// Refuses the module unless cosign has signed it with this public key. If it is repeated, any one will do.
    #[arg(long = "key", alias = "trusted-key", value_name = "FILE")]
    files: Vec<PathBuf>,
}

/// Where in a registry a module is.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pin {
    /// With the manifest's digest.
    pub reference: String,
    pub manifest_digest: String,
}

impl Pin {
    pub fn new(registry: &Registry, manifest_digest: String) -> Self {
        Self { reference: registry.at(&manifest_digest).whole(), manifest_digest }
    }
}

impl RegistryFlags {
    pub async fn connect(&self, reference: &Reference, logins: Logins, access: Access) -> Result<Registry> {
        let ca = self.ca_file.as_deref().map(|path| document::text(path, MOST_BYTES)).transpose()?;
        let login = match logins.find(reference).await? {
            Login::Ready(login) => login,
            Login::IdentityToken(token) => {
                let traded = token::trade(&token, reference, access, ca.as_deref(), self.plain_http).await;
                RegistryAuth::Bearer(traded.with_context(|| format!("log in to {}", reference.registry()))?)
            }
        };
        Registry::new(reference.clone(), login, ca.as_deref(), self.plain_http)
    }

    pub async fn pull(&self, reference: &Reference, logins: Logins, limit: u64, keys: &Keys) -> Result<(Vec<u8>, Pin)> {
        let registry = self.connect(reference, logins, Access::Pull).await?;
        let pulled = registry.pull(None, limit, keys).await.with_context(|| format!("pull {reference}"))?;
        Ok((pulled.bytes, Pin::new(&registry, pulled.manifest_digest)))
    }
}

impl KeyFlag {
    pub fn keys(&self) -> Result<Keys, Usage> {
        let mut keys = Keys::default();
        self.files.iter().try_for_each(|file| add_keys(&mut keys, file))?;
        Ok(keys)
    }
}

pub fn add_keys(keys: &mut Keys, file: &Path) -> Result<(), Usage> {
    keys.add(&document::text(file, MOST_BYTES)?).map_err(|why| document::problem(file, why))
}

/// It must name its host, so that a slip of the hand never becomes a request to Docker Hub.
pub fn reference(text: &str) -> Result<Reference> {
    let reference = parse_reference(text).map_err(|why| usage(why.to_string()))?;
    if !names_host(text) {
        return Err(usage(format!(
            "`{text}` names no registry: write it as in registry.example.com/policies/freeze:v1"
        )));
    }
    Ok(reference)
}

/// The reference that a MODULE argument is, unless it is a file's name.
pub fn reference_in(argument: &Path) -> Result<Option<Reference>> {
    let Some(text) = argument.to_str() else { return Ok(None) };
    if text.starts_with(SCHEME) {
        return reference(text).map(Some);
    }
    if !names_host(text) {
        return Ok(None);
    }
    let is_there = |path: &Path| path.symlink_metadata().is_ok();
    let starts_in_folder = argument.iter().next().is_some_and(|first| is_there(Path::new(first)));
    let is_named_as_file = argument.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"));
    if starts_in_folder || is_named_as_file {
        return Ok(None);
    }
    Ok(parse_reference(text).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(argument: &str) -> Result<Option<String>> {
        Ok(reference_in(Path::new(argument))?.map(|reference| reference.whole()))
    }

    #[test]
    fn a_reference_has_the_scheme_or_names_a_host() {
        for (argument, reference) in [
            ("example.com/freeze:v1", "example.com/freeze:v1"),
            ("localhost/freeze", "localhost/freeze:latest"),
            ("registry:5000/a/freeze:v1", "registry:5000/a/freeze:v1"),
            ("oci://example.com/freeze.wasm", "example.com/freeze.wasm:latest"),
        ] {
            assert_eq!(read(argument).unwrap().as_deref(), Some(reference));
        }
    }

    #[test]
    fn a_mistyped_file_is_never_a_reference() {
        let files =
            ["freeze", "freeze.wsam", "freeze:v1", "target/freeze", "./freeze", "../a/freeze", "/a.b/freeze", "-"];
        for argument in files.into_iter().chain(["v1.2/freeze.wasm", "Cargo.toml/freeze"]) {
            assert_eq!(read(argument).unwrap(), None, "{argument}");
        }
        for argument in ["oci://freeze:v1", "oci://team/freeze", "oci://"] {
            assert!(read(argument).unwrap_err().is::<Usage>(), "{argument}");
        }
    }
}
