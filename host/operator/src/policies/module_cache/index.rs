//! Which modules the cache has, where each came from, and which are to go. There is no I/O here.

use quorate_api::policy::{Module, Resolved};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// How many modules are kept besides those in use, and how large they may be together.
const MOST_UNUSED: usize = 16;
const MOST_UNUSED_BYTES: u64 = 128 << 20;
const MOST_ORIGINS: usize = 500;
const SHA_256_DIGITS: usize = 64;

/// What is kept under a module's key.
#[derive(Clone, Copy)]
pub enum Part {
    Module,
    Proof,
}

/// Both lists have the latest first.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    modules: Vec<Kept>,
    origins: Vec<Origin>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Kept {
    digest: String,
    size: u64,
}

/// Says that a source once gave a module.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Origin {
    pub source: String,
    pub digest: String,
    /// If the source is a reference: what it stood for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub manifest_digest: Option<String>,
}

/// Where a module comes from, in one string. None for a built-in one, which needs no cache.
pub fn source_of(module: &Module) -> Option<String> {
    if let Some(oci) = &module.oci {
        return Some(oci.reference.clone());
    }
    if let Some(config_map) = &module.config_map {
        return Some(format!("ConfigMap {}/{} {}", config_map.namespace, config_map.name, config_map.key));
    }
    module.file.as_ref().map(|file| format!("file {}", file.path))
}

/// The digits of a digest, which name its file and its ConfigMap. None for anything that is not a digest.
pub fn key(digest: &str) -> Option<&str> {
    digest.strip_prefix("sha256:").filter(|digits| is_key(digits))
}

pub fn is_key(text: &str) -> bool {
    text.len() == SHA_256_DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

impl Origin {
    /// None for a built-in module, and for a reference that was never pulled since the cache had the pinned digest.
    pub fn new(module: &Module, digest: &str, resolved: Option<&Resolved>) -> Option<Self> {
        if module.oci.is_some() && resolved.is_none() {
            return None;
        }
        let manifest_digest = resolved.map(|resolved| resolved.manifest_digest.clone());
        Some(Self { source: source_of(module)?, digest: digest.into(), manifest_digest })
    }

    pub fn resolved(&self) -> Option<Resolved> {
        Some(Resolved { reference: self.source.clone(), manifest_digest: self.manifest_digest.clone()? })
    }
}

impl Index {
    pub fn find(self, is_wanted: impl Fn(&Origin) -> bool) -> Option<Origin> {
        self.origins.into_iter().find(is_wanted)
    }

    /// What is already listed keeps its place, unless it is news.
    pub fn add(&mut self, origin: Origin, size: u64, is_news: bool) {
        put_first(&mut self.modules, Kept { digest: origin.digest.clone(), size }, is_news);
        put_first(&mut self.origins, origin, is_news);
        self.origins.truncate(MOST_ORIGINS);
    }

    /// Drops the oldest modules that are not in use, and gives their keys.
    pub fn evict(&mut self, in_use: &BTreeSet<String>) -> Vec<String> {
        let mut evicted = BTreeSet::new();
        let mut bytes: u64 = 0;
        let unused = self.modules.iter().filter(|module| !in_use.contains(&module.digest));
        for (newer, module) in unused.enumerate() {
            bytes = bytes.saturating_add(module.size);
            if newer >= MOST_UNUSED || bytes > MOST_UNUSED_BYTES {
                evicted.insert(module.digest.clone());
            }
        }
        self.modules.retain(|module| !evicted.contains(&module.digest));
        self.origins.retain(|origin| !evicted.contains(&origin.digest));
        evicted.iter().filter_map(|digest| key(digest)).map(String::from).collect()
    }

    /// The keys of all its modules, and of these others, which a new index may not list yet.
    pub fn keys_with(&self, others: &BTreeSet<String>) -> BTreeSet<String> {
        let digests = self.modules.iter().map(|module| &module.digest).chain(others);
        digests.filter_map(|digest| key(digest)).map(String::from).collect()
    }
}

fn put_first<T: PartialEq>(list: &mut Vec<T>, item: T, even_if_listed: bool) {
    if even_if_listed || !list.contains(&item) {
        list.retain(|listed| *listed != item);
        list.insert(0, item);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn digest(number: usize) -> String {
        format!("sha256:{number:064}")
    }

    fn filled(count: usize, size: u64) -> Index {
        let mut index = Index::default();
        for number in 0..count {
            let origin =
                Origin { source: "host/a:v1".into(), digest: digest(number), manifest_digest: Some("m".into()) };
            index.add(origin, size, true);
        }
        index
    }

    #[test]
    fn the_oldest_go_first_by_count_and_by_size_but_never_one_in_use() {
        let in_use = BTreeSet::from([digest(0)]);
        let second_oldest = [key(&digest(1)).unwrap().to_owned()];

        assert_eq!(filled(MOST_UNUSED + 2, 1).evict(&in_use), second_oldest);

        let mut large = filled(4, MOST_UNUSED_BYTES / 2);
        assert_eq!(large.evict(&in_use), second_oldest);
        assert_eq!(Vec::from_iter(large.origins.into_iter().map(|origin| origin.digest)), [3, 2, 0].map(digest));
    }

    #[test]
    fn only_a_digest_names_a_file() {
        for text in ["", "sha256:", "sha256:../../etc/passwd", &"0".repeat(64)] {
            assert_eq!(key(text), None);
        }
    }
}
