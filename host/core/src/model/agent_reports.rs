//! What the agent tells the operator, as JSON. It alone reads the archive, so this is all that is known of that.

use super::Incarnation;
use crate::Timestamp;
use serde::{Deserialize, Serialize};

/// How the agent begins its report when a save has failed on etcd's side, so that another member may do better.
pub const MEMBER_FAILED: &str = "the member gave no snapshot: ";

/// A stored snapshot. Release 0.1 reported only the first four fields.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Artifact {
    pub uri: String,
    pub size_bytes: i64,
    pub checksum: String,
    pub revision: i64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub incarnation: Option<Incarnation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time: Option<Timestamp>,
    /// A few of the other incarnations that had a folder in the archive then, its ancestors aside.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub others: Vec<Incarnation>,
}

/// What a restore brings, or would bring. A check reports `null` in its place for an optional archive that is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    pub revision: u64,
    /// When that revision was written, if the archive says.
    pub time: Option<Timestamp>,
    /// The URI of the snapshot that it starts from, and how many revisions are applied to that.
    pub snapshot: String,
    pub applied: u64,
    /// The incarnation whose data it is, and then that one's ancestors. Empty for a file with no record.
    pub lineage: Vec<Incarnation>,
}

/// How continuous backup stands, as its agent tells whoever asks.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shipping {
    pub incarnation: Incarnation,
    /// The last revision that is stored.
    pub shipped: Option<u64>,
    /// How long the oldest write that may not be stored has waited. It grows while etcd cannot be asked.
    pub lag_millis: u64,
    /// The latest stretch of history in which any revision can be restored.
    pub window: Option<Window>,
    pub needs_snapshot: Option<SnapshotNeed>,
    /// Why it cannot follow or store just now.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    pub from: Point,
    pub to: Point,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub revision: u64,
    pub time: Timestamp,
}

/// Something that the log cannot make up for, until a snapshot is taken after `since`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotNeed {
    pub cause: NeedCause,
    pub since: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NeedCause {
    /// The archive has none of this incarnation.
    First,
    /// Revisions after this one are missing from the log.
    Gap { after: u64 },
    /// Users, roles or the authentication switch have changed, which the log does not carry.
    Users,
}
