//! What the operator and the command ask of the agent, which moves backups in a Pod of its own.
//!
//! A Pod gets its task and its image together, so none of this has to suit another release. The exception is
//! [`Origin`], which is stored in the archive's records.

use crate::backup::Target;
use crate::location::Location;
use serde::{Deserialize, Serialize};
use std::{ops::RangeInclusive, path::PathBuf};

/// Where the Pod has the store's volume, or else the files of the store's Secret.
pub const STORE: &str = "/store";
/// Where it has the cluster's `server-ca.crt`, `operator.crt`, `operator.key` and `password`, each if there is one.
pub const CREDENTIALS: &str = "/credentials";
/// Where it has the Secret with the private keys that decrypt backups.
pub const KEYS: &str = "/keys";
/// The file in that Secret which holds them.
pub const IDENTITY: &str = "identity";
/// Where a task that needs a disk has one.
pub const SCRATCH: &str = "/scratch";

/// The names of the snapshot and of the restored data in the folder of a restore.
pub const SNAPSHOT: &str = "snapshot.db";
pub const RESTORED: &str = "data";

/// The port on which [`Task::Ship`] says how it is doing, at any path.
pub const SHIPPER_PORT: u16 = 2382;

/// The agent gets it as JSON, in an argument. Its report is its termination message, of 4 KiB at most.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Task {
    /// Streams a member's snapshot into the archive under this name, and reports the artifact.
    Save { etcd: Etcd, origin: Origin, destination: Location, name: String },
    /// Follows the change log, and stores it in segments until it is stopped.
    Ship { etcd: Etcd, origin: Origin, destination: Location, interval_seconds: u64 },
    /// Deletes a snapshot and its record, unless its size shows that someone has put another in its place. `path` is
    /// within the destination. Then it deletes the start of the log.
    Prune { destination: Location, path: String, size: u64, log: Option<LogCut> },
    /// Finds out what a restore would bring and whether it could work, without fetching the data.
    Check { restoration: Restoration },
    /// Empties a folder, and makes a snapshot in it if a restoration is given.
    Prepare { folder: PathBuf, restoration: Option<Restoration>, expect: Option<Expectation> },
    /// Moves restored data into place, unless there is data there, and removes the folder that it was made in. It
    /// reports what was restored.
    Finish { folder: PathBuf, data: PathBuf },
    /// Prints what an archive holds, as JSON.
    List { archive: Location },
    /// Prints how the keys under a prefix differ from a backup's, as JSON Lines, and perhaps puts them back.
    RestoreKeys { source: Source, etcd: Etcd, prefix: String, apply: bool, delete_newer: bool },
}

/// How to reach the cluster, and know that it is the right one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Etcd {
    /// HOST:PORT, of a member or of the client Service.
    pub address: String,
    /// The name in its certificate, if it has one.
    pub server_name: Option<String>,
    pub cluster_id: u64,
}

/// Whose data a file holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    /// NAMESPACE/NAME.
    pub cluster: String,
    pub incarnation: String,
    /// The UID of the EtcdCluster. A backup tool makes that anew, perhaps on volumes of an earlier day, and the same
    /// revisions then come again with other data. So no log goes on from a snapshot with another UID.
    #[serde(default)]
    pub uid: String,
    /// The incarnations whose place it has taken, its parent first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ancestors: Vec<String>,
}

/// The segments of an incarnation's log that hold nothing after a revision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogCut {
    pub incarnation: String,
    pub through: u64,
}

/// What to restore, and what it has to suit.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restoration {
    pub source: Source,
    /// The etcd version that is to run on the data.
    pub version: Option<String>,
    /// The size of the volume that it is restored on.
    pub volume_bytes: Option<u64>,
    /// The operator has no certificate to log in with. So if the data has authentication on, the Pod must have its
    /// root password.
    pub needs_password: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Source {
    /// One snapshot, whose own path the location has. Its name says whether it is compressed or encrypted.
    File { file: Location, checksum: Option<String> },
    Archive {
        archive: Location,
        target: Target,
        /// The NAMESPACE/NAME of the cluster that asks, and its incarnation if it has held data. They settle whose
        /// data is meant.
        cluster: Option<String>,
        own: Option<String>,
        /// An archive that holds nothing is no failure.
        optional: bool,
    },
}

/// The revisions that the data to restore may have. A restore raises the revision by an amount that was worked out from
/// these, so data with any other is refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expectation {
    pub database: PathBuf,
    pub revisions: RangeInclusive<u64>,
}

impl Source {
    pub fn location(&self) -> &Location {
        match self {
            Self::File { file, .. } => file,
            Self::Archive { archive, .. } => archive,
        }
    }
}
