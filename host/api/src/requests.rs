//! Work that is asked for once: `spec.requests`, and how it stands.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Work to do once. Each request is carried out from its time on, as gates and the safety rules allow. A later time
/// asks again, and an earlier one does nothing. Removing one cancels what is left of it.
#[derive(JsonSchema, Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Requests {
    /// Restarts, one by one, each member whose Pod was made up to the time in `at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart: Option<Request>,
    /// Defragments the voters one by one, the leader last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub defragment: Option<Request>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub move_leader: Option<MoveLeader>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replace: Option<Replace>,
}

#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The time from which to do it, such as 2026-03-01T09:30:00Z.
    pub at: Time,
}

/// Has the leader hand over to another member.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct MoveLeader {
    /// The time from which to do it, such as 2026-03-01T09:30:00Z.
    pub at: Time,
    /// The name of the member that is to lead. Default: any other.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), pattern(r"^[a-z0-9.-]{1,63}$"))]
    pub to: Option<String>,
}

/// Has new members, on new volumes, take the place of some that are there.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
pub struct Replace {
    /// The time from which to do it, such as 2026-03-01T09:30:00Z.
    pub at: Time,
    /// The names of the members to replace.
    #[schemars(length(min = 1, max = 16), inner(length(max = 63), pattern(r"^[a-z0-9.-]{1,63}$")))]
    pub members: Vec<String>,
}

#[derive(JsonSchema, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequestStatus {
    /// Its key in spec.requests.
    pub kind: String,
    /// The time that the request gives.
    pub at: Time,
    /// How far it has got.
    pub phase: Phase,
    /// How it stands, or why it was refused.
    pub message: String,
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Phase {
    Scheduled,
    InProgress,
    Done,
    Refused,
}
