//! `quorate policy new`.

use super::project::Language;
use super::sdk::{Files, INVENTORY, Sdk, files_in, write};
use super::toolchain::{js::COMPONENTIZE_JS, python::COMPONENTIZE_PY};
use crate::output::{Usage, Verdict, note};
use anyhow::{Context, Result, bail};
use include_dir::{Dir, include_dir};
use quorate_core::model::Hook;
use std::path::{Path, PathBuf};

/// Each has a folder for each hook, but for the gate in Rust.
static RUST: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/templates");
static PYTHON: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/python/templates");
static JS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/js/templates");
static GO: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/go/templates");
static RUST_GATE: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/examples/freeze");
/// Every language but Rust has the same settings.
static SCHEMAS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../policies/languages/schemas");

/// Makes a project for a policy, with a short one that works, its tests and a copy of the SDK.
#[derive(clap::Args)]
pub struct New {
    /// The folder to make. Its last part names the policy.
    name: PathBuf,
    /// The hook that it serves: gate, adoption, discovery, disowning, membership, rollout or maintenance.
    #[arg(long)]
    hook: Hook,
    /// The language to write it in.
    #[arg(long, value_enum, default_value = "rust")]
    lang: Language,
}

impl New {
    pub fn run(self) -> Result<Verdict> {
        let folder = &self.name;
        let hook = self.hook;
        let name = project_name(folder, self.lang)?;
        // First, since a path such as missing/../mine leads to a project only once its folders are there.
        if !folder.is_file() {
            std::fs::create_dir_all(folder).with_context(|| format!("create {}", folder.display()))?;
        }
        let is_empty_folder = folder.read_dir().is_ok_and(|mut entries| entries.next().is_none());
        if !is_empty_folder {
            bail!(Usage(format!("{} exists already: choose another name", folder.display())));
        }
        let put =
            |path: PathBuf, content: &[u8]| write(&path, content).with_context(|| format!("write {}", path.display()));
        for (path, content) in own_files(self.lang, hook)? {
            put(folder.join(path), content)?;
        }
        for (path, template) in manifests(self.lang) {
            let pinned =
                template.replace("COMPONENTIZE_PY", COMPONENTIZE_PY).replace("COMPONENTIZE_JS", COMPONENTIZE_JS);
            put(folder.join(path), pinned.replace("HOOK", hook.as_str()).replace("NAME", name).as_bytes())?;
        }
        let sdk = Sdk::of(self.lang);
        for (path, content) in &sdk.files {
            put(folder.join(sdk.folder).join(path), content)?;
        }
        put(folder.join(sdk.folder).join(INVENTORY), sdk.inventory()?.as_bytes())?;

        note(format!("Made the {hook} policy {name}. {}", next_steps(self.lang, folder)));
        Ok(Verdict::Yes)
    }
}

fn next_steps(language: Language, folder: &Path) -> String {
    let (sources, install) = match language {
        Language::Rust => ("src/lib.rs", String::new()),
        Language::Python => {
            ("policy.py and test_policy.py", format!("  pip install componentize-py=={COMPONENTIZE_PY}\n"))
        }
        Language::Js => ("policy.js and policy.test.js", "  npm install\n".into()),
        Language::Go => ("policy.go and policy_test.go", String::new()),
    };
    format!(
        "Its logic and tests are in {sources}. Next:\n\n  cd {}\n{install}  quorate policy test\n  \
         quorate policy eval \"$(quorate policy build)\" input.yaml",
        folder.display()
    )
}

/// The files that name the project, with words in capitals to fill in.
fn manifests(language: Language) -> Vec<(&'static str, &'static str)> {
    let path = language.manifest();
    match language {
        Language::Rust => vec![(path, include_str!("../../templates/manifest.toml"))],
        Language::Python => vec![(path, include_str!("../../templates/python.toml"))],
        Language::Js => vec![(path, include_str!("../../templates/js.json"))],
        Language::Go => vec![
            (path, include_str!("../../templates/go.toml")),
            ("go.mod", include_str!("../../templates/go-module.txt")),
        ],
    }
}

/// What is the author's from then on, besides the manifests.
fn own_files(language: Language, hook: Hook) -> Result<Files> {
    let (template, ignored) = match language {
        Language::Rust if hook == Hook::Gate => (Some(&RUST_GATE), "/target\n"),
        Language::Rust => (RUST.get_dir(hook.as_str()), "/target\n"),
        Language::Python => (PYTHON.get_dir(hook.as_str()), "/target\n/.venv\n__pycache__\n"),
        Language::Js => (JS.get_dir(hook.as_str()), "/target\n/node_modules\n"),
        Language::Go => (GO.get_dir(hook.as_str()), "/target\n"),
    };
    let mut files = files_in(template.context("this build has no template for that hook")?);
    files.remove(language.manifest());
    files.insert(".gitignore".into(), ignored.as_bytes());
    files.insert("input.yaml".into(), sample(hook).as_bytes());
    if language == Language::Rust {
        files.insert("Cargo.lock".into(), include_bytes!("../../../../policies/Cargo.lock"));
        files.insert(".cargo/config.toml".into(), include_bytes!("../../../../policies/.cargo/config.toml"));
    } else if let Some(schema) = SCHEMAS.get_file(format!("{hook}.json")) {
        files.insert("settings.schema.json".into(), schema.contents());
    }
    Ok(files)
}

/// An input on which the new policy has something to decide.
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

fn project_name(folder: &Path, language: Language) -> Result<&str, Usage> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let well_formed = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let taken = ["core", "std", "test", "serde", "quorate-policy", "quorate_policy"].contains(&name);
    if well_formed && !taken {
        return Ok(name);
    }
    let kind = if language == Language::Rust { "crate" } else { "project" };
    Err(Usage(format!(
        "`{}` cannot name a {kind}: use letters, digits and hyphens, such as zone-aware",
        folder.display()
    )))
}
