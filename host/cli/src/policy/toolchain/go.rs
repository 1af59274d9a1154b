//! Go's own toolchain. Its runtime needs WASI, so the module is joined to a small one that stands in for that.

use super::{Built, Exports, componentize, run, toml_manifest, with_filter};
use crate::policy::project::Project;
use anyhow::Result;
use quorate_core::model::Hook;
use quorate_sandbox::metadata::Metadata;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, ExitStatus};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};

const INSTALL_GO: &str = "install Go 1.26 or later";
/// The build script assembles it from policies/languages/go/system.wat.
const SYSTEM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/system.wasm"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Manifest {
    name: Option<String>,
    version: Option<String>,
    source: Option<String>,
    description: Option<String>,
    hooks: BTreeSet<Hook>,
}

pub fn build(project: &Project) -> Result<Option<Built>> {
    let Manifest { name, version, source, description, hooks } = toml_manifest(project)?;
    let metadata = Metadata { name, version, source, description, settings_schema: None };
    componentize(project, &Exports { hooks }, metadata, |wit, output| {
        let mut go = Command::new("go");
        go.args(["build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o"]).arg(&output);
        go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm")]).current_dir(&project.folder).stdout(std::io::stderr());
        let status = run(&mut go, INSTALL_GO)?;
        if status.success() {
            std::fs::write(&output, wrap(std::fs::read(&output)?, &wit)?)?;
        }
        Ok(status)
    })
}

fn wrap(mut module: Vec<u8>, wit: &Path) -> Result<Vec<u8>> {
    let mut resolve = wit_parser::Resolve::new();
    let package = resolve.push_file(wit)?;
    let world = resolve.select_world(&[package], None)?;
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
    ComponentEncoder::default().module(&module)?.adapter("wasi_snapshot_preview1", SYSTEM)?.encode()
}

pub fn test(project: &Project, arguments: &[String]) -> Result<ExitStatus> {
    let mut go = Command::new("go");
    go.args(["test", "-v", "./..."]).args(with_filter("-run", arguments));
    run(go.current_dir(&project.folder), INSTALL_GO)
}
