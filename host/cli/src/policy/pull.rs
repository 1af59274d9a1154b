//! `quorate policy pull`.

use super::remote::{self, KeyFlag, Logins, Pin, RegistryFlags};
use crate::output::{Output, Verdict, note, usage};
use anyhow::{Context, Result};
use oci_client::Reference;
use quorate_sandbox::{Limits, digest};
use serde::Serialize;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Writes a module from an OCI registry to a file, and prints the module's digest.
///
/// Logins come from $DOCKER_CONFIG/config.json or ~/.docker/config.json, and the credential helpers that it names.
#[derive(clap::Args)]
pub struct Pull {
    /// Where the module is, such as registry.example.com/policies/freeze:v1.
    reference: String,
    /// The file to write. Default: named after the repository, such as freeze.wasm.
    file: Option<PathBuf>,
    /// Replaces a file that holds anything else.
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    registry: RegistryFlags,
    #[command(flatten)]
    output: Output,
}

#[derive(Serialize)]
struct Pulled {
    file: String,
    digest: String,
    size: usize,
    /// Whether a signature was asked for, and so has been checked.
    verified: bool,
    #[serde(flatten)]
    pin: Pin,
}

impl Pull {
    pub async fn run(self) -> Result<Verdict> {
        let reference = remote::reference(&self.reference)?;
        let keys = self.key.keys()?;
        let path = self.file.unwrap_or_else(|| named_after(&reference));
        let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
        if is_special || path == Path::new("-") {
            return Err(usage(format!("{} is not a file: name the file to write", path.display())));
        }
        let (bytes, pin) =
            self.registry.pull(&reference, Logins::WithHelpers, Limits::MOST.module_bytes, &keys).await?;
        save(&path, &bytes, self.force)?;

        let verified = !keys.is_empty();
        let file = path.display().to_string();
        note(format!("wrote {file} from {}{}", pin.reference, if verified { ", whose signature is good" } else { "" }));
        let pulled = Pulled { file, digest: digest(&bytes), size: bytes.len(), verified, pin };
        self.output.emit(&pulled, || pulled.digest.clone()).map(|()| Verdict::Yes)
    }
}

fn named_after(reference: &Reference) -> PathBuf {
    let name = reference.repository().rsplit('/').next().unwrap_or_default();
    format!("{}.wasm", name.trim_end_matches(".wasm")).into()
}

/// The file appears whole, or not at all.
fn save(path: &Path, bytes: &[u8], force: bool) -> Result<()> {
    let writing = || format!("write {}", path.display());
    let mut file = readable_file_beside(path)?;
    file.write_all(bytes).and_then(|()| file.as_file().sync_all()).with_context(writing)?;
    let saved = if force { file.persist(path) } else { file.persist_noclobber(path) };
    match saved.map_err(|failure| failure.error) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists && holds(path, bytes) => Ok(()),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(usage(format!("{} holds something else: name another file, or add --force", path.display())))
        }
        saved => saved.map(drop).with_context(writing),
    }
}

/// A module is no secret, and the operator that mounts it runs as another user.
fn readable_file_beside(path: &Path) -> Result<NamedTempFile> {
    let file = crate::output::file_beside(path)?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
    Ok(file)
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    crate::document::bytes(path, bytes.len() as u64).is_ok_and(|held| held == bytes)
}
