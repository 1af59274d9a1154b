//! Moves snapshots, in a Pod of its own, so that no database passes through the operator.
//!
//! The operator gives it a [`Task`] as an argument, and secrets as files. It holds a few megabytes at a time.

mod bolt;
mod checker;
mod restore;
mod save;
mod store;

use anyhow::Result;
use quorate_api::snapshot::Location;
use serde::{Deserialize, Serialize};
use std::{net::SocketAddr, path::PathBuf};

/// Where the Pod has the store's volume or credentials, and the cluster's.
pub const STORE: &str = "/store";
pub const CREDENTIALS: &str = "/credentials";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// Streams a member's snapshot to a file. `host` is the name in its certificate, if it has one.
    Save { member: SocketAddr, host: Option<String>, file: Location },
    /// Deletes a file, unless its size shows that someone has put another in its place.
    Prune { file: Location, size: u64 },
    /// Empties a folder, and downloads a snapshot into it if one is given.
    Prepare { folder: PathBuf, file: Option<Location>, checksum: Option<String> },
    /// Moves restored data into place, unless there is data there, and removes the folder that it was made in.
    Finish { folder: PathBuf, data: PathBuf },
}

/// The names of the snapshot and of the restored data in that folder.
pub const SNAPSHOT: &str = "snapshot.db";
pub const RESTORED: &str = "data";

impl Task {
    /// Gives what the operator should be told: for a save, the artifact as JSON.
    pub async fn run(self) -> Result<String> {
        match self {
            Self::Save { member, host, file } => {
                return Ok(serde_json::to_string(&save::save(member, host, &file).await?)?);
            }
            Self::Prune { file, size } => store::File::open(&file)?.prune(size).await?,
            Self::Prepare { folder, file, checksum } => restore::prepare(&folder, file, checksum).await?,
            Self::Finish { folder, data } => restore::finish(&folder, &data)?,
        }
        Ok(String::new())
    }
}
