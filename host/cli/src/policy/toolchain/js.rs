//! componentize-js, and Node.js's own test runner.

use super::{Built, Exports, componentize, run, with_filter};
use crate::document;
use crate::policy::project::Project;
use anyhow::Result;
use quorate_sandbox::metadata::Metadata;
use serde::Deserialize;
use serde_json::Value;
use std::process::{Command, ExitStatus};

pub const COMPONENTIZE_JS: &str = "0.23.0";
const INSTALL_NODE: &str = "install Node.js 22 or later";
const BUILD_SCRIPT: &str = include_str!("../../../../../policies/languages/js/build.js");

#[derive(Deserialize)]
struct Manifest {
    name: Option<String>,
    version: Option<String>,
    description: Option<String>,
    /// A URL, or an object with one.
    #[serde(default)]
    repository: Value,
    quorate: Exports,
}

pub fn build(project: &Project) -> Result<Option<Built>> {
    let path = project.manifest();
    let Manifest { name, version, description, repository, quorate } =
        document::typed(&path, document::mapping(&path)?)?;
    let source = repository.as_str().or(repository["url"].as_str()).map(String::from);
    let metadata = Metadata { name, version, source, description, settings_schema: None };
    componentize(project, &quorate, metadata, |wit, output| {
        let mut node = Command::new("node");
        node.args(["--input-type=module", "--eval", BUILD_SCRIPT]).arg(wit).arg(output).arg(COMPONENTIZE_JS);
        run(node.current_dir(&project.folder).stdout(std::io::stderr()), INSTALL_NODE)
    })
}

pub fn test(project: &Project, arguments: &[String]) -> Result<ExitStatus> {
    let mut node = Command::new("node");
    node.arg("--test").args(with_filter("--test-name-pattern", arguments));
    run(node.current_dir(&project.folder), INSTALL_NODE)
}
