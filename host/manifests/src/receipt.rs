//! The annotation in which an EtcdSnapshot keeps its file. Later releases must read every one that this one writes.

use quorate_api::location::Location;
use quorate_core::model::Artifact;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    /// The EtcdSnapshot's name. One that was made from its manifest under another name is a new snapshot.
    pub snapshot: String,
    pub destination: Location,
    #[serde(flatten)]
    pub artifact: Artifact,
}
