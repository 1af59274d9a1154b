//! `quorate policy push`.

use super::load::{ModuleFile, metadata_of};
use super::remote::{self, Access, Logins, Pin};
use crate::output::{Output, Verdict, note, usage};
use anyhow::{Context, Result};
use oci_client::Reference;
use quorate_operator::artifact::parse_reference;
use quorate_sandbox::Sandbox;
use serde::Serialize;

/// Pushes a module to an OCI registry as a Wasm artifact, and prints the reference that pins it.
///
/// The digest in that reference is the manifest's, which is what cosign signs. The module keeps the digest that
/// `inspect` shows. Logins come from $DOCKER_CONFIG/config.json or ~/.docker/config.json, and the credential helpers
/// that it names.
#[derive(clap::Args)]
pub struct Push {
    #[command(flatten)]
    file: ModuleFile,
    /// Where to push it, such as registry.example.com/policies/freeze:v1.
    reference: String,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Pushed {
    digest: String,
    size: u64,
    #[serde(flatten)]
    pin: Pin,
}

impl Push {
    pub fn run(self) -> Result<Verdict> {
        let destination = self.destination()?;
        let bytes = self.file.bytes()?;
        let module = super::cache::compile(&Sandbox::new()?, &bytes)?;
        let metadata = metadata_of(&bytes).unwrap_or_default();
        note(format!("pushing the module {}", module.digest));
        let pin = crate::block_on(async {
            let registry = self.file.registry.connect(&destination, Logins::WithHelpers, Access::Push).await?;
            let pushed = registry.push(bytes, &metadata).await;
            Ok(Pin::new(&registry, pushed.with_context(|| format!("push {}", self.reference))?))
        })?;
        let pushed = Pushed { digest: module.digest, size: module.size, pin };
        self.output.emit(&pushed, || pushed.pin.reference.clone()).map(|()| Verdict::Yes)
    }

    /// If the two arguments were swapped, a file's name would otherwise be taken for a repository on Docker Hub.
    fn destination(&self) -> Result<Reference> {
        let Some(source) = self.file.reference()? else { return parse_reference(&self.reference) };
        let destination = remote::reference(&self.reference)?;
        if self.file.registry.plain_http && source.registry() != destination.registry() {
            return Err(usage(
                "--plain-http would apply to both registries and their logins: pull the module, and then push it",
            ));
        }
        Ok(destination)
    }
}
