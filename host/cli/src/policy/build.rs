//! `quorate policy build` and `test`, in any language.

use super::cache;
use super::project::{Language, Project};
use super::toolchain::{Built, go, js, python, rust};
use crate::document;
use crate::output::{Verdict, emit};
use anyhow::{Context, Result};
use quorate_sandbox::Sandbox;
use quorate_sandbox::metadata::{self, Metadata};

/// Builds the policy in the current folder, and prints the module's path.
#[derive(clap::Args)]
pub struct Build {}

/// Runs the unit tests of the policy in the current folder. Those in Rust run as wasm32, in the sandbox.
#[derive(clap::Args)]
pub struct Test {
    /// A filter, or arguments for `cargo test`, `python3 -m unittest`, `node --test` or `go test`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

impl Build {
    pub fn run(self) -> Result<Verdict> {
        let project = Project::find()?;
        let built = match project.language {
            Language::Rust => rust::build()?,
            Language::Python => python::build(&project)?.map(|module| vec![module]),
            Language::Js => js::build(&project)?.map(|module| vec![module]),
            Language::Go => go::build(&project)?.map(|module| vec![module]),
        };
        let Some(modules) = built else { return Ok(Verdict::No) };
        let sandbox = Sandbox::new()?;
        for module in modules {
            let path = module.path.clone();
            finish(&sandbox, module).with_context(|| format!("make {}", path.display()))?;
            emit(path.display())?;
        }
        Ok(Verdict::Yes)
    }
}

/// Writes the module as a component, so that it has one digest as a file, in a ConfigMap and in a registry.
fn finish(sandbox: &Sandbox, built: Built) -> Result<()> {
    let schema = built.project.join("settings.schema.json");
    let settings_schema = if schema.exists() { Some(document::mapping(&schema)?) } else { None };
    let component = Sandbox::componentize(&built.bytes)?;
    let stamped = metadata::stamp(&component, &Metadata { settings_schema, ..built.metadata })?;
    cache::compile(sandbox, &stamped)?;
    Ok(super::sdk::write(&built.path, &stamped)?)
}

impl Test {
    pub fn run(self) -> Result<Verdict> {
        let project = Project::find()?;
        let status = match project.language {
            Language::Rust => rust::test(&self.arguments)?,
            Language::Python => python::test(&project, &self.arguments)?,
            Language::Js => js::test(&project, &self.arguments)?,
            Language::Go => go::test(&project, &self.arguments)?,
        };
        Ok(status.success().into())
    }
}
