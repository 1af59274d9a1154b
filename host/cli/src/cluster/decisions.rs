//! `quorate decisions`.

use super::{Access, Cluster};
use crate::output::{Format, Verdict, emit, note};
use anyhow::{Result, anyhow};
use quorate_core::model::Hook;
use quorate_core::record::Record;

/// Exports a cluster's decision log as JSON Lines, oldest first, for `quorate policy eval` and `replay`.
///
/// The log is in the operator's memory, and starts anew with each leader. Exits 1 if --hook finds no record.
#[derive(clap::Args)]
pub struct Decisions {
    /// The name of the EtcdCluster.
    cluster: String,
    /// In place of the log: what each policy decides about the cluster as it is now. Nothing is carried out.
    #[arg(long)]
    now: bool,
    /// Only the records of this hook.
    #[arg(long)]
    hook: Option<Hook>,
    /// Only this many of the latest records.
    #[arg(long, value_name = "COUNT")]
    last: Option<usize>,
    /// json is JSON Lines, and text is a line per decision for people to read.
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value = "json")]
    output: Format,
    #[command(flatten)]
    access: Access,
}

/// All that is read of a record that is passed on as it is. A later operator's may have more than this release knows.
#[derive(serde::Deserialize)]
struct OfHook {
    hook: String,
}

impl Decisions {
    pub async fn run(self) -> Result<Verdict> {
        let cluster = self.access.cluster(&self.cluster).await?;
        let log = if self.now { cluster.present_log().await? } else { cluster.log().await? };
        let mut lines: Vec<_> = log.lines().collect();
        if let Some(hook) = self.hook {
            lines.retain(|line| is_of(hook, line));
            if lines.is_empty() {
                return Err(anyhow!(self.why_there_is_none(hook, &cluster)));
            }
        } else if self.now {
            for hook in [Hook::Adoption, Hook::Gate] {
                if !lines.iter().any(|line| is_of(hook, line)) {
                    note(format!("note: {}", self.why_there_is_none(hook, &cluster)));
                }
            }
        }
        let skipped = self.last.map_or(0, |last| lines.len().saturating_sub(last));
        for line in lines.iter().skip(skipped) {
            match self.output {
                Format::Json => emit(line)?,
                Format::Text => {
                    let record = Record::parse(line).map_err(|why| anyhow!("read a decision: {why}"))?;
                    emit(super::explain::line(&record))?;
                }
            }
        }
        Ok(Verdict::Yes)
    }

    fn why_there_is_none(&self, hook: Hook, cluster: &Cluster) -> String {
        let name = &cluster.name;
        let has_gate = cluster.status.policies.iter().any(|policy| policy.hook == Hook::Gate.as_str());
        if !self.now {
            format!("the log of {name} has no decision of the {hook} hook: --now asks the policies anew")
        } else if hook == Hook::Adoption {
            format!("the adoption hook was not asked, since {name} has no object to claim")
        } else if hook == Hook::Gate && has_gate {
            format!("no gate was asked, since {name} is due no change that one could hold")
        } else {
            format!("no policy serves the {hook} hook of {name}")
        }
    }
}

fn is_of(hook: Hook, line: &str) -> bool {
    serde_json::from_str::<OfHook>(line).is_ok_and(|record| record.hook == hook.as_str())
}
