//! `quorate plan`.

mod edit;

use crate::cluster::{Access, shown};
use crate::document;
use crate::output::{Output, Verdict};
use anyhow::{Context, Result};
use quorate_core::text::printable;
use quorate_simulator::forecast::{Forecast, Hold, Outcome};
use serde_json::json;
use std::path::PathBuf;

/// Shows the steps that applying a manifest would cause, and changes nothing. Exits 1 if the edit cannot be reached.
///
/// The operator loads the live cluster into its simulator, with the policies and gates that are in force.
#[derive(clap::Args)]
pub struct Plan {
    /// A manifest that holds one EtcdCluster, or - for standard input.
    #[arg(short, long = "filename", alias = "file", value_name = "FILE")]
    file: PathBuf,
    #[command(flatten)]
    access: Access,
    #[command(flatten)]
    output: Output,
}

impl Plan {
    pub async fn run(mut self) -> Result<Verdict> {
        let manifest = document::resource(&self.file, "EtcdCluster")?;
        let metadata = &manifest["metadata"];
        let name = metadata["name"].as_str();
        let name = name.ok_or_else(|| document::problem(&self.file, "its EtcdCluster has no metadata.name"))?;
        if !manifest["spec"].is_object() {
            return Err(document::problem(&self.file, "its EtcdCluster has no spec").into());
        }
        if let Some(namespace) = metadata["namespace"].as_str() {
            self.access.go_to(namespace)?;
        }
        let cluster = self.access.cluster(name).await?;

        let forecast = match edit::try_on_server(&cluster, &manifest).await? {
            Ok(edited) => {
                let operator = cluster.operator().await?;
                let answer = operator.ask(&format!("{}/plan", cluster.namespace), Some(json!(edited))).await?;
                serde_json::from_str(&answer).context("read the operator's answer")?
            }
            Err(refusal) => Forecast {
                outcome: Outcome::Unreachable,
                message: format!("the API server refuses it: {refusal}"),
                steps: Vec::new(),
                warnings: Vec::new(),
                dry_runs: Vec::new(),
            },
        };
        self.output.emit(&forecast, || text(&cluster.name, &forecast))?;
        Ok((forecast.outcome != Outcome::Unreachable).into())
    }
}

fn text(cluster: &str, forecast: &Forecast) -> String {
    let mut text = String::new();
    for (number, step) in (1..).zip(&forecast.steps) {
        let outage = if step.outage { "    OUTAGE: clients are not served meanwhile" } else { "" };
        text += &format!("{number:>3}. {}{outage}\n", shown(&step.summary));
        text.extend(step.holds.iter().map(|hold| format!("       {}\n", describe(hold))));
    }
    if !text.is_empty() {
        text += "\n";
    }
    for warning in &forecast.warnings {
        text += &format!("Warning: {}\n", shown(warning));
    }
    let message = printable(&forecast.message, 4000);
    let is_held = forecast.steps.iter().any(|step| !step.holds.is_empty());
    text + &match forecast.outcome {
        Outcome::Reached if forecast.steps.is_empty() => format!("No step is needed: {cluster} would stay as it is."),
        Outcome::Reached if is_held => format!("{cluster} would match the manifest, once the gates allow these steps."),
        Outcome::Reached => format!("{cluster} would match the manifest."),
        Outcome::Waiting => format!("{cluster} would get no further for now: {message}."),
        Outcome::Unreachable => format!("{cluster} cannot reach this spec: {message}."),
    }
}

fn describe(hold: &Hold) -> String {
    let until = hold.until.as_ref().map(|until| format!(" until {until}")).unwrap_or_default();
    shown(&format!("held by the gate {}{until}: {}", hold.gate, hold.reason))
}
