//! `quorate policy build` and `test`: cargo, aimed at wasm32.

use crate::output::{Usage, Verdict, emit};
use anyhow::{Context, Result, bail};
use quorate_sandbox::{Limits, Sandbox};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

const TARGET: &str = "wasm32-unknown-unknown";

/// Builds the Rust policy in the current folder, and prints the module's path.
#[derive(clap::Args)]
pub struct Build {}

/// Runs the unit tests of the Rust policy in the current folder, as wasm32 in the sandbox.
#[derive(clap::Args)]
pub struct Test {
    /// Passed to `cargo test`, such as a filter.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Build {
    pub fn run(self) -> Result<Verdict> {
        let mut cargo = cargo("build")?;
        let built =
            cargo.args(["--release", "--message-format=json-render-diagnostics"]).stderr(Stdio::inherit()).output()?;
        if !built.status.success() {
            return Ok(Verdict::No);
        }
        let messages =
            built.stdout.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok());
        let files = messages.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
        let modules: Vec<PathBuf> =
            files.filter_map(|file| Some(file.as_str().filter(|path| path.ends_with(".wasm"))?.into())).collect();
        if modules.is_empty() {
            bail!("the build made no module: put `crate-type = [\"cdylib\"]` under [lib] in Cargo.toml");
        }
        let sandbox = Sandbox::new()?;
        for module in modules {
            emit(wrap(&sandbox, &module).with_context(|| format!("load {}", module.display()))?.display())?;
        }
        Ok(Verdict::Yes)
    }
}

/// Writes the module as a component, so that it has one digest as a file, in a ConfigMap and in a registry.
fn wrap(sandbox: &Sandbox, module: &Path) -> Result<PathBuf> {
    let bytes = std::fs::read(module)?;
    let path = module.with_extension("policy.wasm");
    let component = Sandbox::componentize(&bytes)?;
    sandbox.compile(&component, Limits::MOST)?;
    std::fs::write(&path, component)?;
    Ok(path)
}

impl Test {
    pub fn run(self) -> Result<Verdict> {
        let runner = json!([std::env::current_exe()?, "policy", "run-tests"]);
        let mut cargo = cargo("test")?;
        Ok(cargo
            .arg("--config")
            .arg(format!("target.{TARGET}.runner={runner}"))
            .args(self.arguments)
            .status()?
            .success()
            .into())
    }
}

/// Checks first for what would otherwise fail with a page of errors.
fn cargo(verb: &str) -> Result<Command> {
    if !std::env::current_dir()?.ancestors().any(|folder| folder.join("Cargo.toml").exists()) {
        let fix = "go to a policy's folder, or make one with `quorate policy new NAME --hook HOOK`";
        bail!(Usage(format!("there is no Cargo.toml here: {fix}")));
    }
    let rustc = std::env::var_os("RUSTC").unwrap_or("rustc".into());
    let asked = Command::new(rustc).args(["--print", "target-libdir", "--target", TARGET]).output();
    let libraries = asked.context("run rustc: install Rust 1.95 or later, and put it on PATH")?.stdout;
    if !Path::new(String::from_utf8_lossy(&libraries).trim()).is_dir() {
        bail!("this Rust toolchain lacks the {TARGET} target: run `rustup target add {TARGET}`");
    }
    let mut cargo = Command::new("cargo");
    cargo.args([verb, "--target", TARGET]);
    Ok(cargo)
}
