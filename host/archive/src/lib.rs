//! Moves snapshots, in a Pod of its own, so that no database passes through the operator.
//!
//! The operator gives it a [`Task`] as an argument, and secrets as files. It holds a few megabytes at a time.

mod bolt;
mod checker;
mod restore;
mod save;
mod store;

use anyhow::Result;
use quorate_api::agent::Task;

/// Gives what the operator should be told: for a save, the artifact as JSON.
pub async fn run(task: Task) -> Result<String> {
    match task {
        Task::Save { member, host, file } => {
            return Ok(serde_json::to_string(&save::save(member, host, &file).await?)?);
        }
        Task::Prune { file, size } => store::File::open(&file)?.prune(size).await?,
        Task::Prepare { folder, file, checksum, expect } => {
            restore::prepare(&folder, file, checksum).await?;
            if let Some(expectation) = expect {
                restore::check_revision(expectation).await?;
            }
        }
        Task::Finish { folder, data } => restore::finish(&folder, &data)?,
    }
    Ok(String::new())
}
