//! cargo, aimed at wasm32.

use super::Built;
use anyhow::{Context, Result, bail};
use quorate_sandbox::metadata::Metadata;
use serde::Deserialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

const TARGET: &str = "wasm32-unknown-unknown";

/// As `cargo metadata` describes it.
#[derive(Deserialize)]
struct Workspace {
    workspace_root: PathBuf,
    target_directory: PathBuf,
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    id: String,
    name: String,
    version: String,
    description: Option<String>,
    repository: Option<String>,
    /// None for one that is named by its path.
    source: Option<String>,
    manifest_path: PathBuf,
}

#[derive(Deserialize)]
struct Artifact {
    package_id: String,
    filenames: Vec<PathBuf>,
}

pub fn build() -> Result<Option<Vec<Built>>> {
    require_target()?;
    let Some(described) = ask_cargo(&["metadata", "--format-version=1", "--filter-platform", TARGET], None)? else {
        return Ok(None);
    };
    let workspace: Workspace = serde_json::from_str(&described).context("read what `cargo metadata` printed")?;
    let arguments = ["build", "--target", TARGET, "--release", "--message-format=json-render-diagnostics"];
    let Some(messages) = ask_cargo(&arguments, Some(rustflags(&workspace)?))? else { return Ok(None) };
    let mut modules = Vec::new();
    for artifact in messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok()) {
        let file = artifact.filenames.iter().find(|file| file.extension().is_some_and(|extension| extension == "wasm"));
        let package = workspace.packages.iter().find(|package| package.id == artifact.package_id);
        if let (Some(file), Some(package)) = (file, package) {
            modules.push(package.module(file)?);
        }
    }
    if modules.is_empty() {
        bail!("the build made no module: put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml");
    }
    Ok(Some(modules))
}

pub fn test(arguments: &[String]) -> Result<ExitStatus> {
    require_target()?;
    let runner = json!([std::env::current_exe()?, "policy", "run-tests"]);
    let mut cargo = Command::new("cargo");
    cargo.args(["test", "--target", TARGET, "--config"]).arg(format!("target.{TARGET}.runner={runner}"));
    Ok(cargo.args(arguments).status()?)
}

impl Package {
    fn folder(&self) -> &Path {
        self.manifest_path.parent().unwrap_or(&self.manifest_path)
    }

    fn module(&self, file: &Path) -> Result<Built> {
        let metadata = Metadata {
            name: Some(self.name.clone()),
            version: Some(self.version.clone()),
            source: self.repository.clone(),
            description: self.description.clone(),
            settings_schema: None,
        };
        let bytes = std::fs::read(file).with_context(|| format!("read {}", file.display()))?;
        Ok(Built { bytes, metadata, project: self.folder().into(), path: file.with_extension("policy.wasm") })
    }
}

/// The user's own flags, from wherever cargo would take them, and those that keep this machine's paths out of the
/// messages of panics. The workspace's own files need none, since cargo names them by relative paths.
fn rustflags(workspace: &Workspace) -> Result<String> {
    let remap = |from: &Path, to: &str| format!("--remap-path-prefix={}={to}", from.display());
    let mut flags = vec![remap(&workspace.target_directory, "/target")];
    // Where the standard library's source is installed, rustc puts that path for the one that it was built with.
    if let Some(commit) = ask_rustc(&["-vV"])?.lines().find_map(|line| line.strip_prefix("commit-hash: ")) {
        let source = Path::new(&ask_rustc(&["--print", "sysroot"])?).join("lib/rustlib/src/rust");
        flags.push(remap(&source, &format!("/rustc/{commit}")));
    }
    for package in &workspace.packages {
        let is_own = package.source.is_none() && package.folder().starts_with(&workspace.workspace_root);
        if !is_own {
            flags.push(remap(package.folder(), &format!("/crates/{}-{}", package.name, package.version)));
        }
    }
    let config = cargo_config2::Config::load().context("read cargo's configuration")?;
    flags.extend(config.rustflags(TARGET)?.unwrap_or_default().flags);
    Ok(flags.join("\x1f"))
}

/// What it prints, unless it fails.
fn ask_cargo(arguments: &[&str], rustflags: Option<String>) -> Result<Option<String>> {
    let mut cargo = Command::new("cargo");
    cargo.args(arguments).envs(rustflags.map(|flags| ("CARGO_ENCODED_RUSTFLAGS", flags)));
    let ran = cargo.stderr(Stdio::inherit()).output().context("run cargo")?;
    if !ran.status.success() {
        return Ok(None);
    }
    Ok(Some(String::from_utf8_lossy(&ran.stdout).into_owned()))
}

fn ask_rustc(arguments: &[&str]) -> Result<String> {
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let ran = Command::new(rustc).args(arguments).output();
    let printed = ran.context("run rustc: install Rust 1.95 or later, and put it on PATH")?.stdout;
    Ok(String::from_utf8_lossy(&printed).trim().into())
}

/// Without it, cargo would fail with a page of errors.
fn require_target() -> Result<()> {
    if !Path::new(&ask_rustc(&["--print", "target-libdir", "--target", TARGET])?).is_dir() {
        bail!("this Rust toolchain lacks the {TARGET} target: run `rustup target add {TARGET}`");
    }
    Ok(())
}
