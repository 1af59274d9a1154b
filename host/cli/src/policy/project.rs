//! Which policy the current folder belongs to, and in what language it is written.

use crate::document;
use crate::output::usage;
use anyhow::Result;
use std::path::{Path, PathBuf};

pub const MOST_MANIFEST_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Language {
    Rust,
    Python,
    #[value(alias = "javascript")]
    Js,
    Go,
}

impl Language {
    pub fn manifest(self) -> &'static str {
        match self {
            Self::Rust => "Cargo.toml",
            Self::Python => "pyproject.toml",
            Self::Js => "package.json",
            Self::Go => "quorate.toml",
        }
    }

    /// Many folders have a pyproject.toml or a package.json for other reasons. This only has to tell those apart, so
    /// that a policy's manifest with a mistake in it is reported as such.
    fn has_project_in(self, folder: &Path) -> bool {
        let manifest = folder.join(self.manifest());
        let mentions = |words| document::text(&manifest, MOST_MANIFEST_BYTES).is_ok_and(|text| text.contains(words));
        match self {
            Self::Rust | Self::Go => manifest.exists(),
            Self::Python => mentions("tool.quorate"),
            Self::Js => mentions("\"quorate\""),
        }
    }
}

pub struct Project {
    pub folder: PathBuf,
    pub language: Language,
}

impl Project {
    /// The nearest one, in the current folder or above it.
    pub fn find() -> Result<Self> {
        for folder in std::env::current_dir()?.ancestors() {
            let languages = [Language::Rust, Language::Python, Language::Js, Language::Go];
            if let Some(language) = languages.into_iter().find(|language| language.has_project_in(folder)) {
                return Ok(Self { folder: folder.into(), language });
            }
        }
        Err(usage(
            "there is no Cargo.toml here, nor a policy's pyproject.toml, package.json or quorate.toml: go to a \
             policy's folder, or make one with `quorate policy new NAME --hook HOOK`",
        ))
    }

    pub fn manifest(&self) -> PathBuf {
        self.folder.join(self.language.manifest())
    }
}
