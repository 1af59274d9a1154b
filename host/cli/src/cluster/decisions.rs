//! `quorate decisions`.

use super::Access;
use crate::output::{Format, Verdict, emit};
use anyhow::Result;

/// Exports a cluster's decision log as JSON Lines, oldest first, for `quorate policy replay`.
///
/// The log is in the operator's memory, and starts anew with each leader.
#[derive(clap::Args)]
pub struct Decisions {
    cluster: String,
    /// Only the latest so many records.
    #[arg(long, value_name = "COUNT")]
    last: Option<usize>,
    /// json is JSON Lines, and text is a line per decision for people to read.
    #[arg(short, long, value_enum, default_value = "json")]
    output: Format,
    #[command(flatten)]
    access: Access,
}

impl Decisions {
    pub async fn run(self) -> Result<Verdict> {
        let cluster = self.access.cluster(&self.cluster).await?;
        let lines: Vec<String> = match self.output {
            Format::Json => cluster.log().await?.lines().map(String::from).collect(),
            Format::Text => cluster.records().await?.iter().map(super::explain::line).collect(),
        };
        let skipped = self.last.map_or(0, |last| lines.len().saturating_sub(last));
        lines.iter().skip(skipped).try_for_each(emit).map(|()| Verdict::Yes)
    }
}
