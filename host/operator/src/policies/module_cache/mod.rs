//! The modules that have loaded, kept by digest for when their source is down or has moved on.
//!
//! A module that fits is kept in a ConfigMap in the operator's namespace, which outlives the Pod and is shared by its
//! replicas. Every module is also kept in a folder, if there is one. One more ConfigMap holds the index.
//!
//! Only WebAssembly is kept, never machine code, and its digest is checked at every read. Whatever is damaged or cannot
//! be read counts as missing. A signed module has its proof beside it, which is verified again at every read.

mod config_maps;
mod folder;
mod index;

pub use index::{Origin, source_of};

use crate::trust::{Keys, Proof};
use anyhow::Result;
use config_maps::ConfigMaps;
use folder::Folder;
use index::Part;
use std::{collections::BTreeSet, path::Path};
use tokio::sync::Mutex;

pub struct ModuleCache {
    config_maps: ConfigMaps,
    folder: Option<Folder>,
    /// Only the leader writes, and one of its loaders at a time.
    writing: Mutex<()>,
}

impl ModuleCache {
    /// Operators with different Leases keep apart, even in one namespace or on one volume.
    pub fn new(client: kube::Client, namespace: &str, lease: &str, folder: Option<&Path>) -> Self {
        Self {
            config_maps: ConfigMaps::new(client, namespace, lease),
            folder: folder.map(|folder| Folder::new(folder.join(lease))),
            writing: Mutex::default(),
        }
    }

    pub(super) async fn get(&self, digest: &str) -> Option<Vec<u8>> {
        let intact = |bytes: Vec<u8>| if quorate_sandbox::digest(&bytes) == digest { Some(bytes) } else { None };
        self.read(Part::Module, digest, intact).await
    }

    /// None unless it shows that one of these keys has signed the module.
    pub(super) async fn proof(&self, digest: &str, keys: &Keys) -> Option<Proof> {
        let verified =
            |json: Vec<u8>| serde_json::from_slice::<Proof>(&json).ok().filter(|proof| proof.vouches_for(digest, keys));
        self.read(Part::Proof, digest, verified).await
    }

    /// From the first place whose bytes pass the check.
    async fn read<T>(&self, part: Part, digest: &str, check: impl Fn(Vec<u8>) -> Option<T>) -> Option<T> {
        let key = index::key(digest)?;
        if let Some(folder) = &self.folder
            && let Some(checked) = folder.read(part, key).await.and_then(&check)
        {
            return Some(checked);
        }
        let bytes = or_warn(self.config_maps.read(part, key).await).flatten()?;
        check(bytes)
    }

    /// The latest that is as wanted.
    pub(super) async fn find(&self, is_wanted: impl Fn(&Origin) -> bool) -> Option<Origin> {
        or_warn(self.config_maps.read_index().await)?.index.find(is_wanted)
    }

    /// Keeps a module, and evicts the oldest that are not in use. It writes nothing for one that it already has, unless
    /// `is_news` says that a policy has just changed to it.
    pub(super) async fn keep(
        &self,
        bytes: &[u8],
        proof: Option<&Proof>,
        origin: Origin,
        is_news: bool,
        in_use: impl FnOnce() -> BTreeSet<String>,
    ) -> Result<()> {
        let _writing = self.writing.lock().await;
        let Some(key) = index::key(&origin.digest).map(String::from) else { return Ok(()) };
        let proof = proof.map(serde_json::to_vec).transpose()?;
        let mut parts = vec![(Part::Module, bytes)];
        parts.extend(proof.as_deref().map(|json| (Part::Proof, json)));
        // Neither place depends on the other.
        let in_folder = match &self.folder {
            Some(folder) => folder.write(&key, &parts).await,
            None => Ok(()),
        };

        // In this order, a crash leaves no ConfigMap that the index does not list.
        let stored = self.config_maps.read_index().await?;
        let mut index = stored.index.clone();
        index.add(origin, bytes.len() as u64, is_news);
        let in_use = in_use();
        for evicted in index.evict(&in_use) {
            self.config_maps.delete(Part::Proof, &evicted).await?;
            self.config_maps.delete(Part::Module, &evicted).await?;
        }
        self.config_maps.write_index(stored, &index).await?;
        for (part, bytes) in parts {
            self.config_maps.write(part, &key, bytes).await?;
        }

        in_folder?;
        match &self.folder {
            Some(folder) => folder.retain(&index.keys_with(&in_use)).await,
            None => Ok(()),
        }
    }
}

fn or_warn<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| tracing::warn!("read the module cache: {error:#}")).ok()
}
