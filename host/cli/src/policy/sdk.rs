//! The SDKs travel in this binary and are copied into each project, so none has to be published.

use super::project::Language;
use include_dir::{Dir, DirEntry, include_dir};
use quorate_core::text::digest;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::Path;

static RUST: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/sdk");
static PYTHON: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/python/quorate_policy");
static JS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/js/sdk");
static GO: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/go/sdk");

/// The file in a project's copy that holds its [`Inventory`].
pub const INVENTORY: &str = "inventory.json";

/// Contents by path, with `/` between its parts.
pub type Files = BTreeMap<String, &'static [u8]>;

pub struct Sdk {
    /// The name of its folder in a project.
    pub folder: &'static str,
    pub files: Files,
}

/// What a release copied, so that a later one can tell the author's edits from its own changes.
#[derive(Default, Serialize, Deserialize)]
pub struct Inventory {
    pub quorate: String,
    pub files: BTreeMap<String, String>,
}

impl Sdk {
    pub fn of(language: Language) -> Self {
        match language {
            Language::Rust => Self { folder: "sdk", files: files_in(&RUST) },
            Language::Python => Self { folder: "quorate_policy", files: files_in(&PYTHON) },
            Language::Js => Self { folder: "sdk", files: files_in(&JS) },
            Language::Go => Self { folder: "sdk", files: files_in(&GO) },
        }
    }

    pub fn inventory(&self) -> serde_json::Result<String> {
        let files = self.files.iter().map(|(path, content)| (path.clone(), checksum(content))).collect();
        Ok(serde_json::to_string_pretty(&Inventory { quorate: env!("CARGO_PKG_VERSION").into(), files })? + "\n")
    }
}

/// The same whatever line ends and byte-order mark git or an editor has given the file.
pub fn checksum(content: &[u8]) -> String {
    let text = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
    digest(&text.iter().copied().filter(|byte| *byte != b'\r').collect::<Vec<_>>())
}

/// By paths from this folder, without what a tool may have left in the checkout.
pub fn files_in(folder: &Dir<'static>) -> Files {
    let mut files = Files::new();
    for entry in folder.entries() {
        let name = entry.path().file_name().unwrap_or_default().to_string_lossy();
        let is_litter = name.starts_with('.') || ["__pycache__", "node_modules", "target"].contains(&name.as_ref());
        match entry {
            _ if is_litter => {}
            DirEntry::File(file) => _ = files.insert(name.into_owned(), file.contents()),
            DirEntry::Dir(inner) => {
                files.extend(files_in(inner).into_iter().map(|(path, content)| (format!("{name}/{path}"), content)));
            }
        }
    }
    files
}

/// Whole or not at all, and with the folders above it.
pub fn write(path: &Path, content: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    let partial = path.with_added_extension("partial");
    std::fs::write(&partial, content)?;
    std::fs::rename(partial, path)
}
