//! What the operator asks of the agent, which moves snapshots in a Pod of its own.

use crate::snapshot::Location;
use serde::{Deserialize, Serialize};
use std::{net::SocketAddr, ops::RangeInclusive, path::PathBuf};

/// Where the Pod has the store's volume or credentials, and the cluster's.
pub const STORE: &str = "/store";
pub const CREDENTIALS: &str = "/credentials";

/// The agent gets it as JSON, in an argument.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Task {
    /// Streams a member's snapshot to a file. `host` is the name in its certificate, if it has one.
    Save { member: SocketAddr, host: Option<String>, file: Location },
    /// Deletes a file, unless its size shows that someone has put another in its place.
    Prune { file: Location, size: u64 },
    /// Empties a folder, and downloads a snapshot into it if one is given.
    Prepare {
        folder: PathBuf,
        file: Option<Location>,
        checksum: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        expect: Option<Expectation>,
    },
    /// Moves restored data into place, unless there is data there, and removes the folder that it was made in.
    Finish { folder: PathBuf, data: PathBuf },
}

/// The data's revision must be among these, since by how much it is raised was worked out from them.
#[derive(Serialize, Deserialize)]
pub struct Expectation {
    pub database: PathBuf,
    pub revisions: RangeInclusive<u64>,
}

/// The names of the snapshot and of the restored data in that folder.
pub const SNAPSHOT: &str = "snapshot.db";
pub const RESTORED: &str = "data";
