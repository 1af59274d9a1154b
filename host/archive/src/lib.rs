//! The archive, and the agent that writes and reads it in a Pod of its own, so that no data passes through the operator.
//!
//! The agent gets a [`Task`] as an argument, and secrets as files.
//!
//! - [`format`] and [`store`] are what files hold and where they are, and [`chain`] what they add up to.
//! - [`backup`] writes them: snapshots, the change log, and retention.
//! - [`restore`] reads them.

pub mod backup;
pub mod chain;
mod checker;
mod connect;
pub mod format;
mod mounts;
pub mod restore;
pub mod store;

pub use checker::Checker;
pub use mounts::Mounts;

use anyhow::Result;
use quorate_api::agent::Task;
use serde_json::to_string;

const NO_REPORT: String = String::new();

/// Gives the report for the operator. `stop` ends a task that would go on for ever.
pub async fn run(task: Task, mounts: &Mounts, stop: impl Future<Output = ()>) -> Result<String> {
    let report = match task {
        Task::Save { etcd, origin, destination, name } => {
            to_string(&backup::save(&etcd, origin, &destination, &name, mounts).await?)?
        }
        Task::Ship { etcd, origin, destination, interval_seconds } => {
            backup::ship(etcd, origin, &destination, interval_seconds, mounts, stop).await?;
            NO_REPORT
        }
        Task::Prune { destination, path, size, log } => {
            backup::prune(&destination, &path, size, log, mounts).await?;
            NO_REPORT
        }
        Task::Check { restoration } => to_string(&restore::check(&restoration, mounts).await?)?,
        Task::Prepare { folder, restoration, expect } => {
            restore::prepare(&folder, restoration.as_ref(), expect.as_ref(), mounts).await?;
            NO_REPORT
        }
        Task::Finish { folder, data } => to_string(&restore::finish(&folder, &data)?)?,
        Task::List { archive } => {
            println!("{}", to_string(&restore::list(&archive, mounts).await?)?);
            NO_REPORT
        }
        Task::RestoreKeys { source, etcd, prefix, apply, delete_newer } => {
            let request = restore::KeysRequest { prefix, apply, delete_newer };
            let print = |difference: &restore::Difference| println!("{}", serde_json::json!(difference));
            to_string(&restore::restore_keys(&source, &etcd, &request, mounts, print).await?)?
        }
    };
    Ok(report)
}
