//! Cached modules and their proofs as files, each named by its key.

use super::index::{Part, is_key};
use anyhow::{Context, Result};
use quorate_sandbox::Limits;
use std::{collections::BTreeSet, path::PathBuf};
use tokio::fs;

/// Where a module is written, before it is given its name.
const PARTIAL: &str = "partial";
const PROOF_SUFFIX: &str = ".proof";

pub struct Folder {
    path: PathBuf,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub async fn read(&self, part: Part, key: &str) -> Option<Vec<u8>> {
        let path = self.file(part, key);
        let metadata = fs::metadata(&path).await.ok()?;
        if !metadata.is_file() || metadata.len() > Limits::MOST.module_bytes {
            return None;
        }
        fs::read(path).await.ok()
    }

    pub async fn write(&self, key: &str, parts: &[(Part, &[u8])]) -> Result<()> {
        for (part, bytes) in parts {
            self.write_part(*part, key, bytes).await?;
        }
        Ok(())
    }

    async fn write_part(&self, part: Part, key: &str, bytes: &[u8]) -> Result<()> {
        if self.read(part, key).await.as_deref() == Some(bytes) {
            return Ok(());
        }
        let partial = self.path.join(PARTIAL);
        let write = async {
            fs::create_dir_all(&self.path).await?;
            fs::write(&partial, bytes).await?;
            fs::rename(&partial, self.file(part, key)).await
        };
        write.await.with_context(|| format!("write to {}, which --module-cache names", self.path.display()))
    }

    /// Removes every other module and proof, and leaves any file that is neither.
    pub async fn retain(&self, keys: &BTreeSet<String>) -> Result<()> {
        let remove_others = async {
            let mut files = fs::read_dir(&self.path).await?;
            while let Some(file) = files.next_entry().await? {
                let name = file.file_name();
                let key = name.to_str().map(|name| name.strip_suffix(PROOF_SUFFIX).unwrap_or(name));
                if key.is_some_and(|key| is_key(key) && !keys.contains(key)) {
                    fs::remove_file(file.path()).await?;
                }
            }
            std::io::Result::Ok(())
        };
        remove_others.await.with_context(|| format!("remove old modules from {}", self.path.display()))
    }

    fn file(&self, part: Part, key: &str) -> PathBuf {
        match part {
            Part::Module => self.path.join(key),
            Part::Proof => self.path.join(format!("{key}{PROOF_SUFFIX}")),
        }
    }
}
