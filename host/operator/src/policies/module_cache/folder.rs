//! Cached modules as files, each named by its key.

use super::index::is_key;
use anyhow::{Context, Result};
use quorate_sandbox::Limits;
use std::{collections::BTreeSet, path::PathBuf};
use tokio::fs;

/// Where a module is written, before it is given its name.
const PARTIAL: &str = "partial";

pub struct Folder {
    path: PathBuf,
}

impl Folder {
    pub fn new(path: PathBuf) -> Self {
        Self { path }
    }

    pub async fn read(&self, key: &str) -> Option<Vec<u8>> {
        let path = self.path.join(key);
        let metadata = fs::metadata(&path).await.ok()?;
        if !metadata.is_file() || metadata.len() > Limits::MOST.module_bytes {
            return None;
        }
        fs::read(path).await.ok()
    }

    pub async fn write(&self, key: &str, bytes: &[u8]) -> Result<()> {
        if self.read(key).await.as_deref() == Some(bytes) {
            return Ok(());
        }
        let partial = self.path.join(PARTIAL);
        let write = async {
            fs::create_dir_all(&self.path).await?;
            fs::write(&partial, bytes).await?;
            fs::rename(&partial, self.path.join(key)).await
        };
        write.await.with_context(|| format!("write to {}, which --module-cache names", self.path.display()))
    }

    /// Removes every other module, and leaves any file that is not one.
    pub async fn retain(&self, keys: &BTreeSet<String>) -> Result<()> {
        let remove_others = async {
            let mut files = fs::read_dir(&self.path).await?;
            while let Some(file) = files.next_entry().await? {
                if file.file_name().to_str().is_some_and(|name| is_key(name) && !keys.contains(name)) {
                    fs::remove_file(file.path()).await?;
                }
            }
            std::io::Result::Ok(())
        };
        remove_others.await.with_context(|| format!("remove old modules from {}", self.path.display()))
    }
}
