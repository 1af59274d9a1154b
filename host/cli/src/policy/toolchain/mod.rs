//! Each language's own tools. A build gives `None` when the tool has failed and has said why.

pub mod go;
pub mod js;
pub mod python;
pub mod rust;

use super::project::{MOST_MANIFEST_BYTES, Project};
use crate::document;
use anyhow::{Result, anyhow};
use quorate_core::model::Hook;
use quorate_sandbox::metadata::Metadata;
use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::{Command, ExitStatus};

/// A module as its language's tool leaves it.
pub struct Built {
    pub bytes: Vec<u8>,
    /// From the manifest.
    pub metadata: Metadata,
    /// The folder of that manifest.
    pub project: PathBuf,
    /// Where the finished module goes.
    pub path: PathBuf,
}

/// What a manifest says that the module serves.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Exports {
    hooks: BTreeSet<Hook>,
}

fn toml_manifest<T: serde::de::DeserializeOwned>(project: &Project) -> Result<T> {
    let path = project.manifest();
    let value = toml::from_str(&document::text(&path, MOST_MANIFEST_BYTES)?);
    Ok(document::typed(&path, value.map_err(|error| document::problem(&path, error))?)?)
}

/// Runs a componentizer, which is given the path of the WIT and that of the module to write.
fn componentize(
    project: &Project,
    exports: &Exports,
    metadata: Metadata,
    tool: impl FnOnce(PathBuf, PathBuf) -> Result<ExitStatus>,
) -> Result<Option<Built>> {
    if exports.hooks.is_empty() {
        return Err(document::problem(&project.manifest(), "`hooks` is empty: name the hook of this policy").into());
    }
    let scratch = tempfile::tempdir()?;
    let wit = scratch.path().join("policy.wit");
    let output = scratch.path().join("policy.wasm");
    std::fs::write(&wit, world(&exports.hooks))?;
    if !tool(wit, output.clone())?.success() {
        return Ok(None);
    }
    let name = metadata.name.as_deref().unwrap_or("module").replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
    let path = project.folder.join(format!("target/{name}.policy.wasm"));
    Ok(Some(Built { bytes: std::fs::read(output)?, metadata, project: project.folder.clone(), path }))
}

/// One WIT file with a world that exports these hooks, and all that it refers to.
fn world(hooks: &BTreeSet<Hook>) -> String {
    let export = |hook: &Hook| {
        let version = if *hook == Hook::Gate { "1.1.0" } else { "1.0.0" };
        format!("export quorate:policy/{hook}@{version};\n")
    };
    let body = |wit: &'static str| wit.lines().skip_while(|line| !line.starts_with("package ")).skip(1);
    let types = body(include_str!("../../../../../wit/types.wit"));
    let choosers = body(include_str!("../../../../../wit/hooks.wit"));
    let gate = body(include_str!("../../../../../wit/1.1/gate.wit"));
    format!(
        "package quorate:module;\nworld module {{\n{}}}\n\
         package quorate:policy@1.0.0 {{\n{}\n}}\npackage quorate:policy@1.1.0 {{\n{}\n}}\n",
        hooks.iter().map(export).collect::<String>(),
        types.chain(choosers).collect::<Vec<_>>().join("\n"),
        gate.collect::<Vec<_>>().join("\n"),
    )
}

fn run(command: &mut Command, how_to_install: &str) -> Result<ExitStatus> {
    let program = command.get_program().to_string_lossy().into_owned();
    command.status().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!("{program} is not on PATH: {how_to_install}"),
        _ => anyhow!("run {program}: {error}"),
    })
}

/// Makes a lone word a filter, as it is for `cargo test`.
fn with_filter(flag: &str, arguments: &[String]) -> Vec<String> {
    match arguments {
        [filter] if !filter.starts_with('-') => vec![flag.into(), filter.clone()],
        _ => arguments.to_vec(),
    }
}
