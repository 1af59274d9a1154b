//! `quorate policy push`.

use super::load::ModuleFile;
use crate::document;
use crate::output::{Verdict, emit, note};
use anyhow::{Context, Result};
use quorate_operator::policies::registry::{Credentials, Registry};
use quorate_sandbox::{Limits, Sandbox, digest};
use std::path::PathBuf;

/// The limit on a CA file or a Docker config.
const MOST_BYTES: u64 = 1 << 20;

/// Pushes a module to an OCI registry as a Wasm artifact, and prints the reference that pins it.
///
/// Logins come from the `auths` of $DOCKER_CONFIG/config.json or ~/.docker/config.json.
#[derive(clap::Args)]
pub struct Push {
    #[command(flatten)]
    file: ModuleFile,
    /// Such as registry.example.com/policies/freeze:v1.
    reference: String,
    /// Certificates in PEM to trust, besides the system's.
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Uses HTTP instead of HTTPS.
    #[arg(long)]
    plain_http: bool,
}

impl Push {
    pub async fn run(self) -> Result<Verdict> {
        let bytes = self.file.bytes()?;
        let component = Sandbox::componentize(&bytes)?.into_owned();
        Sandbox::new()?.compile(&component, Limits::MOST)?;
        let ca = self.ca_file.map(|path| document::text(&path, MOST_BYTES)).transpose()?;
        let registry = Registry::new(&self.reference, &credentials()?, ca.as_deref(), self.plain_http)?;
        note(format!("pushing the module {}", digest(&component)));
        emit(registry.push(component).await.with_context(|| format!("push {}", self.reference))?).map(|()| Verdict::Yes)
    }
}

fn credentials() -> Result<Credentials> {
    let folder =
        std::env::var_os("DOCKER_CONFIG").map(PathBuf::from).or(std::env::home_dir().map(|home| home.join(".docker")));
    let Some(path) = folder.map(|folder| folder.join("config.json")).filter(|path| path.exists()) else {
        return Ok(Credentials::default());
    };
    let json = document::text(&path, MOST_BYTES)?;
    Ok(Credentials::parse(json.as_bytes()).ok_or_else(|| document::problem(&path, "it is not a Docker config"))?)
}
