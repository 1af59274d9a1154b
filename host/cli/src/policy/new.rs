//! `quorate policy new`. The SDK travels in this binary and is copied into the crate, so none has to be published.

use crate::output::{Usage, Verdict, note};
use anyhow::{Context, Result, bail};
use quorate_core::model::Hook;
use std::path::{Path, PathBuf};

/// Makes a Rust crate for a policy, starting from the built-in one's logic and tests, or from a short gate.
#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part names the crate.
    name: PathBuf,
    /// gate, adoption, discovery, disowning, membership, rollout or maintenance.
    #[arg(long)]
    hook: Hook,
}

type Files = &'static [(&'static str, &'static str)];

/// Pairs of a path in the new crate and the text of the file at that path under a folder of this repository.
macro_rules! embed {
    ($from:literal, $to:literal: $($path:literal),+) => {
        &[$((concat!($to, $path), include_str!(concat!("../../../../", $from, $path)))),+]
    };
}

const SHARED: [Files; 8] = [
    embed!("policies/", "": "Cargo.lock", ".cargo/config.toml"),
    embed!("policies/", "": "sdk/Cargo.toml", "sdk/macros/Cargo.toml", "sdk/macros/src/lib.rs"),
    embed!("policies/sdk/src/", "sdk/src/": "arena.rs", "facts.rs", "gate.rs", "hooks.rs", "lib.rs", "panics.rs"),
    embed!("policies/sdk/src/", "sdk/src/": "settings.rs", "snapshot.rs", "testing.rs"),
    embed!("policies/sdk/src/", "sdk/src/": "testing/changes.rs", "testing/facts.rs", "testing/recorded.rs", "log.rs"),
    embed!("policies/sdk/src/builtin/", "sdk/src/builtin/": "mod.rs", "adoption.rs", "discovery.rs", "disowning.rs"),
    embed!("policies/sdk/src/builtin/", "sdk/src/builtin/": "maintenance.rs", "membership.rs", "rollout.rs", "window.rs"),
    embed!("", "sdk/": "wit/hooks.wit", "wit/types.wit", "wit/1.1/gate.wit", "wit/1.1/deps/1.0/types.wit"),
];

fn source(hook: Hook) -> Files {
    match hook {
        Hook::Adoption => embed!("policies/templates/adoption/", "": "src/lib.rs"),
        Hook::Discovery => embed!("policies/templates/discovery/", "": "src/lib.rs"),
        Hook::Disowning => embed!("policies/templates/disowning/", "": "src/lib.rs"),
        Hook::Maintenance => embed!("policies/templates/maintenance/", "": "src/lib.rs"),
        Hook::Membership => embed!("policies/templates/membership/", "": "src/lib.rs"),
        Hook::Rollout => embed!("policies/templates/rollout/", "": "src/lib.rs"),
        Hook::Gate => embed!("policies/examples/freeze/", "": "src/lib.rs"),
    }
}

/// An input on which the new crate has something to decide.
fn sample(hook: Hook) -> &'static str {
    match hook {
        Hook::Adoption => include_str!("../../templates/adoption.yaml"),
        Hook::Discovery => include_str!("../../templates/discovery.yaml"),
        Hook::Disowning => include_str!("../../templates/disowning.yaml"),
        Hook::Maintenance => include_str!("../../templates/maintenance.yaml"),
        Hook::Membership => include_str!("../../templates/membership.yaml"),
        Hook::Rollout => include_str!("../../templates/rollout.yaml"),
        Hook::Gate => include_str!("../../templates/gate.yaml"),
    }
}

impl New {
    pub fn run(self) -> Result<Verdict> {
        let folder = &self.name;
        let hook = self.hook;
        let name = crate_name(folder)?;
        let is_empty_folder = || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if folder.exists() && !is_empty_folder() {
            bail!(Usage(format!("{} exists already: choose another name", folder.display())));
        }
        let manifest = include_str!("../../templates/manifest.toml").replace("NAME", name);
        let own = [("Cargo.toml", manifest.as_str()), ("input.yaml", sample(hook)), (".gitignore", "/target\n")];
        for (path, text) in SHARED.into_iter().flatten().chain(source(hook)).chain(&own) {
            let path = folder.join(path);
            let written =
                std::fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| std::fs::write(&path, text));
            written.with_context(|| format!("write {}", path.display()))?;
        }
        note(format!(
            "Made the {hook} policy {name}. Its logic and tests are in src/lib.rs. Next:\n\n  cd {}\n  quorate policy test\n  \
             quorate policy eval \"$(quorate policy build)\" input.yaml",
            folder.display()
        ));
        Ok(Verdict::Yes)
    }
}

fn crate_name(folder: &Path) -> Result<&str, Usage> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let well_formed = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let taken = ["core", "std", "test", "serde", "quorate-policy", "quorate_policy"].contains(&name);
    match well_formed && !taken {
        true => Ok(name),
        false => Err(Usage(format!(
            "`{}` cannot name a crate: use letters, digits and hyphens, such as zone-aware",
            folder.display()
        ))),
    }
}
