//! What an archive holds, as `quorate backup list -o json` prints it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    pub uri: String,
    /// The oldest first, as in every list here.
    pub incarnations: Vec<ListedIncarnation>,
    /// Snapshots with no record: those of release 0.1, and any that were put there by hand.
    pub files: Vec<ListedFile>,
    /// Gaps, and records that are of no use.
    pub problems: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedIncarnation {
    pub incarnation: String,
    /// NAMESPACE/NAME.
    pub cluster: String,
    pub parent: Option<String>,
    /// The stretches in which any revision can be restored.
    pub windows: Vec<ListedWindow>,
    pub snapshots: Vec<ListedSnapshot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedWindow {
    pub from: ListedPoint,
    pub to: ListedPoint,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedPoint {
    pub revision: u64,
    pub time: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedSnapshot {
    pub uri: String,
    pub revision: u64,
    pub time: Timestamp,
    pub size_bytes: u64,
    pub checksum: String,
    pub etcd_version: String,
    pub authentication: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedFile {
    pub uri: String,
    /// None if it is no snapshot that can be read.
    pub revision: Option<u64>,
    /// When it was stored.
    pub time: Timestamp,
    pub size_bytes: u64,
}
