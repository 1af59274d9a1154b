//! Reading a store from this process, with no Kubernetes at all.

use super::address::{Environment, HEADING, names_a_file, set_credentials};
use super::for_a_command;
use crate::document;
use crate::output::usage;
use anyhow::{Context, Result, anyhow};
use quorate_api::location::{Location, Pvc};
use quorate_archive::Mounts;
use serde::{Serialize, de::DeserializeOwned};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const LARGEST_KEY_FILE: u64 = 1 << 20;

#[derive(clap::Args, Default, PartialEq)]
pub struct LocalFlags {
    /// A PEM file with CAs to trust for the store, when it is read from this machine.
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    ca_file: Option<PathBuf>,
    /// A file with the age keys that decrypt, when the store is read from this machine.
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    identity: Option<PathBuf>,
}

/// The files that a Pod would have, in a folder that only this user can open, and that goes when this does.
pub struct Local {
    pub location: Location,
    pub mounts: Mounts,
    _folder: TempDir,
}

impl Local {
    /// The agent knows a folder only as a volume, so this is one whose claim is named by its path.
    pub fn folder(path: &Path, flags: &LocalFlags) -> Result<Self> {
        let path = path.canonicalize().map_err(|error| document::problem(path, error))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (folder, file) = match path.parent() {
            Some(parent) if path.is_file() && names_a_file(&name) => (parent, name.into()),
            _ if path.is_dir() => (path.as_path(), String::new()),
            _ => return Err(document::problem(&path, "it is neither a folder nor a snapshot named *.db").into()),
        };
        let volume = Pvc { claim_name: folder.display().to_string(), sub_path: file };
        let mut local = Self::new(Location { pvc: Some(volume), ..Location::default() }, flags)?;
        local.mounts.store = folder.into();
        Ok(local)
    }

    /// Ambient credentials take the flag, whatever a manifest says: there they are the Pod's, and here they are not.
    pub fn bucket(mut location: Location, ambient: bool, flags: &LocalFlags, environment: Environment) -> Result<Self> {
        let (mut files, needed) = credentials(&location, environment)?;
        if files.is_empty() && !ambient {
            return Err(usage(format!(
                "there are no credentials: set {needed}, or pass --ambient-credentials or --secret"
            )));
        }
        let is_ambient = ambient && files.is_empty();
        if let Some(file) = &flags.ca_file {
            files.push(("ca.crt", document::bytes(file, LARGEST_KEY_FILE)?));
        }
        // The agent reads the files only for a location that names a Secret, so any name will do.
        let secret = if files.is_empty() { None } else { Some("environment") };
        set_credentials(&mut location, secret, is_ambient);
        let local = Self::new(location, flags)?;
        std::fs::create_dir(&local.mounts.store)?;
        for (name, bytes) in files {
            std::fs::write(local.mounts.store.join(name), bytes).context("write to the temporary folder")?;
        }
        Ok(local)
    }

    fn new(location: Location, flags: &LocalFlags) -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("quorate-").tempdir().context("make a temporary folder: set TMPDIR")?;
        let mut mounts = Mounts::under(folder.path());
        std::fs::create_dir(&mounts.scratch)?;
        if let Some(file) = &flags.identity {
            // It may be a pipe, which can be read only once.
            mounts.identity = folder.path().join("identity");
            std::fs::write(&mounts.identity, document::text(file, LARGEST_KEY_FILE)?)?;
        }
        Ok(Self { location, mounts, _folder: folder })
    }

    /// The agent speaks of volumes and Secrets. Here they are paths and flags.
    pub fn translate<T: Serialize + DeserializeOwned>(&self, result: Result<T>) -> Result<T> {
        let as_paths = |text: String| if self.location.pvc.is_some() { text.replace("pvc://", "") } else { text };
        match result {
            Ok(value) => Ok(serde_json::from_str(&as_paths(serde_json::to_string(&value)?))?),
            Err(error) => {
                let why = as_paths(format!("{error:#}")).replace("encryption.identitySecretRef", "--identity");
                Err(anyhow!(for_a_command(&why)))
            }
        }
    }
}

type Files = Vec<(&'static str, Vec<u8>)>;

/// What the store's Secret would hold, and the variables that must be set for there to be any.
fn credentials(location: &Location, environment: Environment) -> Result<(Files, &'static str)> {
    let variables = |names: &[&'static str]| -> Files {
        names.iter().filter_map(|&name| Some((name, environment(name)?.into_bytes()))).collect()
    };
    if location.azure.is_some() {
        let files = variables(&["AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_SAS_TOKEN"]);
        return Ok((files, "AZURE_STORAGE_ACCOUNT_KEY or AZURE_STORAGE_SAS_TOKEN"));
    }
    let mut files = variables(&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]);
    match files.len() {
        0 => {}
        1 => return Err(usage("only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set: set both")),
        _ => files.extend(variables(&["AWS_SESSION_TOKEN"])),
    }
    Ok((files, "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"))
}
