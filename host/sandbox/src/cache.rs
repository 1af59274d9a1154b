//! Compiled modules on disk, for a command that would otherwise spend seconds on the same module each time.
//!
//! Each module has a folder, named by its digest, in which wasmtime keeps its code. wasmtime runs what it finds there
//! unchecked, and tidies up on a thread that a short command does not wait for. So this file adds a checksum and a
//! bound. Whatever goes wrong here costs one compilation, and never an error.

use crate::engine::{Limits, Sandbox};
use crate::module::{LoadError, Module};
use quorate_core::text::digest;
use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use wasmtime::{Cache, CacheConfig};

/// A smaller module, as any in Rust is, compiles in a moment.
const SMALLEST_BYTES: usize = 1 << 20;
const MOST_ENTRIES: usize = 16;

impl Sandbox {
    /// As [`Self::compile`], but keeps the code of a large module in this folder, which only the user may write to.
    pub fn compile_cached(&self, bytes: &[u8], limits: Limits, folder: &Path) -> Result<Module, LoadError> {
        if bytes.len() < SMALLEST_BYTES {
            return self.compile(bytes, limits);
        }
        let entry = Entry(folder.join(digest(bytes).replace(':', "-")));
        let Some(cache) = entry.open() else { return self.compile(bytes, limits) };
        let module = Self::with_cache(Some(cache))?.compile(bytes, limits);
        entry.seal();
        drop_least_recently_used(folder);
        module
    }
}

struct Entry(PathBuf);

impl Entry {
    fn code_folder(&self) -> PathBuf {
        self.0.join("code")
    }

    fn checksum_file(&self) -> PathBuf {
        self.0.join("checksum")
    }

    /// Empties it first if it is damaged.
    fn open(&self) -> Option<Cache> {
        let is_intact = fs::read_to_string(self.checksum_file()).is_ok_and(|sealed| Some(sealed) == self.checksum());
        if !is_intact && self.0.exists() {
            fs::remove_dir_all(&self.0).ok()?;
        }
        let mut config = CacheConfig::new();
        // Compressing it again would change it under its checksum.
        config.with_directory(self.code_folder()).with_optimized_compression_usage_counter_threshold(u64::MAX);
        Cache::new(config).ok()
    }

    /// The file's time also tells when the entry was last used.
    fn seal(&self) {
        if let Some(checksum) = self.checksum() {
            _ = fs::write(self.checksum_file(), checksum);
        }
    }

    /// Of the code that each version of wasmtime has left, if there is any. Its other files have extensions.
    fn checksum(&self) -> Option<String> {
        let versions = children(&self.code_folder().join("modules"));
        let code = versions.iter().flat_map(|version| children(version)).filter(|file| file.extension().is_none());
        let digests: Option<String> = code.map(|file| Some(digest(&fs::read(file).ok()?))).collect();
        digests.filter(|digests| !digests.is_empty())
    }
}

fn drop_least_recently_used(folder: &Path) {
    let is_entry = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("sha256-"));
    let mut entries: Vec<_> = children(folder).into_iter().filter(is_entry).map(Entry).collect();
    entries.sort_by_cached_key(|entry| Reverse(entry.checksum_file().metadata().and_then(|file| file.modified()).ok()));
    for entry in entries.iter().skip(MOST_ENTRIES) {
        _ = fs::remove_dir_all(&entry.0);
    }
}

fn children(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().into_iter().flatten().flatten().map(|child| child.path()).collect();
    paths.sort();
    paths
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::{Duration, SystemTime};

    /// Large by its data, so that it is cached and yet compiles at once.
    fn large_module(mark: usize) -> Vec<u8> {
        let data = "x".repeat(SMALLEST_BYTES);
        wat::parse_str(format!(
            r#"(component (core module (memory 20) (data (i32.const {mark}) "{data}"))
                 (instance $none) (export "quorate:policy/rollout@1.0.0" (instance $none)))"#
        ))
        .unwrap()
    }

    fn compile(bytes: &[u8], folder: &Path) -> Entry {
        let module = Sandbox::new().unwrap().compile_cached(bytes, Limits::MOST, folder).unwrap();
        Entry(folder.join(module.digest.replace(':', "-")))
    }

    fn is_a_hit(entry: &Entry, bytes: &[u8]) -> bool {
        let cache = entry.open().unwrap();
        Sandbox::with_cache(Some(cache.clone())).unwrap().compile(bytes, Limits::MOST).unwrap();
        cache.cache_hits() == 1
    }

    fn code_file(entry: &Entry) -> PathBuf {
        let files = children(&children(&entry.code_folder().join("modules"))[0]);
        files.into_iter().find(|file| file.extension().is_none()).unwrap()
    }

    #[test]
    fn a_large_module_is_compiled_once_and_a_small_one_is_not_kept() {
        let folder = tempfile::tempdir().unwrap();
        compile(crate::Builtins::bytes(quorate_core::model::Hook::Rollout), folder.path());
        assert!(children(folder.path()).is_empty());
        let bytes = large_module(0);
        assert!(is_a_hit(&compile(&bytes, folder.path()), &bytes));
    }

    #[test]
    fn code_that_has_changed_is_never_run() {
        let folder = tempfile::tempdir().unwrap();
        let bytes = large_module(0);
        let entry = compile(&bytes, folder.path());
        // Another module's code stands for damage that wasmtime cannot notice.
        fs::copy(code_file(&compile(&large_module(1), folder.path())), code_file(&entry)).unwrap();
        assert!(!is_a_hit(&entry, &bytes));
        assert!(is_a_hit(&compile(&bytes, folder.path()), &bytes));
    }

    #[test]
    fn a_folder_that_cannot_be_written_does_no_harm() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(!compile(&large_module(0), file.path()).0.exists());
    }

    #[test]
    fn only_the_most_recently_used_are_kept() {
        let folder = tempfile::tempdir().unwrap();
        let older: Vec<_> = (0..MOST_ENTRIES).map(|age| Entry(folder.path().join(format!("sha256-{age}")))).collect();
        for (age, entry) in (1..).zip(&older) {
            fs::create_dir(&entry.0).unwrap();
            let used = SystemTime::now() - Duration::from_secs(60 * age);
            fs::File::create(entry.checksum_file()).unwrap().set_modified(used).unwrap();
        }
        assert!(compile(&large_module(0), folder.path()).0.exists());
        assert_eq!(children(folder.path()).len(), MOST_ENTRIES);
        assert!(!older[MOST_ENTRIES - 1].0.exists());
    }
}
