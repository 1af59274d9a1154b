//! componentize-py, and unittest.

use super::{Built, Exports, componentize, run, toml_manifest, with_filter};
use crate::policy::project::Project;
use anyhow::Result;
use quorate_sandbox::metadata::Metadata;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::process::{Command, ExitStatus};

pub const COMPONENTIZE_PY: &str = "0.25.1";

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    project: Description,
    tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Description {
    name: Option<String>,
    version: Option<String>,
    description: Option<String>,
    urls: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Tools {
    quorate: Exports,
}

pub fn build(project: &Project) -> Result<Option<Built>> {
    let manifest: Manifest = toml_manifest(project)?;
    let Description { name, version, description, urls } = manifest.project;
    let is_source = |label: &str| ["source", "repository"].contains(&label.to_lowercase().as_str());
    let source = urls.into_iter().find(|(label, _)| is_source(label)).map(|(_, url)| url);
    let metadata = Metadata { name, version, source, description, settings_schema: None };
    componentize(project, &manifest.tool.quorate, metadata, |wit, output| {
        let mut tool = Command::new("componentize-py");
        tool.args(["--quiet", "--world", "module", "--wit-path"]).arg(wit);
        tool.args(["componentize", "--stub-wasi", "quorate_policy.component", "--output"]).arg(output);
        tool.current_dir(&project.folder).stdout(std::io::stderr());
        run(&mut tool, &format!("run `pip install componentize-py=={COMPONENTIZE_PY}`"))
    })
}

pub fn test(project: &Project, arguments: &[String]) -> Result<ExitStatus> {
    let mut python = Command::new("python3");
    python.args(["-B", "-m", "unittest", "--verbose"]).args(with_filter("-k", arguments));
    run(python.current_dir(&project.folder), "install Python 3.11 or later")
}
