//! What policies see, and what the guard judges their actions by.
//!
//! These mirror `wit/types.wit`, which documents each field. Their JSON form is the input of `quorate policy eval` and
//! part of each decision record. The defaults describe a settled cluster, so that an input states only what differs.

use crate::{Pairs, Timestamp, quorum};
use serde::{Deserialize, Serialize};
use std::fmt;

pub const NO_SPACE: &str = "NOSPACE";
pub const CORRUPT: &str = "CORRUPT";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snapshot {
    pub now: Timestamp,
    pub cluster: Cluster,
    pub members: Vec<Member>,
    pub facts: Pairs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Cluster {
    pub namespace: String,
    pub name: String,
    pub uid: String,
    pub incarnation: String,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub replicas: u32,
    pub version: String,
    pub formed: bool,
    pub available_since: Option<Timestamp>,
    pub membership_confirmed: bool,
    pub room_for_spare: bool,
    pub disruptions_left: u32,
    pub compacted_revision: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Member {
    pub name: String,
    pub id: Option<EtcdId>,
    pub created: Timestamp,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub role: Role,
    pub ownership: Ownership,
    pub leader: bool,
    pub health: Health,
    pub health_since: Timestamp,
    pub problem: Option<String>,
    pub outdated: bool,
    pub replace: Option<String>,
    pub on_trial: bool,
    #[serde(default = "yes")]
    pub restartable: bool,
    pub node: Option<String>,
    pub zone: Option<String>,
    pub version: Option<String>,
    pub raft_lag: Option<u64>,
    pub revision: Option<u64>,
    pub db_size: Option<u64>,
    pub db_size_in_use: Option<u64>,
    pub db_quota: Option<u64>,
    pub compacted: bool,
    pub alarms: Vec<String>,
}

fn yes() -> bool {
    true
}

/// Defines a plain enum that reads, writes and prints as its lower-case names.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $case:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub enum $name { $($(#[$attribute])* #[serde(rename = $word)] $case),+ }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),+];

            pub fn as_str(self) -> &'static str {
                match self { $(Self::$case => $word),+ }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let found = Self::ALL.iter().copied().find(|case| case.as_str() == text);
                found.ok_or_else(|| format!("`{text}` is not one of {}", [$($word),+].join(", ")))
            }
        }
    };
}
pub(crate) use words;

words!(Role { Pending = "pending", Learner = "learner", #[default] Voter = "voter", Removed = "removed" });
words!(Ownership { #[default] Owned = "owned", Disowned = "disowned", Foreign = "foreign" });
words!(Health { #[default] Healthy = "healthy", Unhealthy = "unhealthy", Unknown = "unknown" });

/// An etcd member or cluster ID. Written in hexadecimal, as etcd does, since JSON readers round 64-bit numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct EtcdId(pub u64);

impl fmt::Display for EtcdId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl TryFrom<String> for EtcdId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        u64::from_str_radix(&text, 16).map(Self).map_err(|_| format!("`{text}` is not a hexadecimal etcd ID"))
    }
}

impl From<EtcdId> for String {
    fn from(id: EtcdId) -> Self {
        id.to_string()
    }
}

impl Default for Snapshot {
    fn default() -> Self {
        // Monday 2024-01-01, 12:00 UTC, as in the SDK's test snapshots.
        Self { now: 1_704_110_400, cluster: Cluster::default(), members: Vec::new(), facts: Pairs::new() }
    }
}

impl Default for Cluster {
    fn default() -> Self {
        Self {
            namespace: "default".into(),
            name: "demo".into(),
            uid: "uid-demo".into(),
            incarnation: "this".into(),
            labels: Pairs::new(),
            annotations: Pairs::new(),
            replicas: 3,
            version: "3.6.17".into(),
            formed: true,
            available_since: Some(0),
            membership_confirmed: true,
            room_for_spare: true,
            disruptions_left: 6,
            compacted_revision: None,
        }
    }
}

impl Snapshot {
    pub fn desired(&self) -> usize {
        self.cluster.replicas as usize
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn owned(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.ownership == Ownership::Owned && member.role != Role::Removed)
    }

    pub fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.role == Role::Voter)
    }

    pub fn healthy_voters(&self) -> impl Iterator<Item = &Member> {
        self.voters().filter(|member| member.is_healthy())
    }

    pub fn leader(&self) -> Option<&Member> {
        self.members.iter().find(|member| member.leader)
    }

    /// The members on their way to becoming voters.
    pub fn joining(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| matches!(member.role, Role::Pending | Role::Learner))
    }

    /// Whether etcd refuses writes for lack of space.
    pub fn is_full(&self) -> bool {
        self.members.iter().any(|member| member.has_alarm(NO_SPACE))
    }

    /// The latest revision that a healthy voter has reported.
    pub fn revision(&self) -> Option<u64> {
        self.healthy_voters().filter_map(|voter| voter.revision).max()
    }

    /// Whether etcd has confirmed who the voters are, and a majority of them is healthy.
    pub fn is_quorate(&self) -> bool {
        self.cluster.membership_confirmed && self.healthy_voters().count() >= quorum(self.voters().count())
    }
}

impl Member {
    pub fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }

    pub fn has_alarm(&self, alarm: &str) -> bool {
        self.alarms.iter().any(|raised| raised == alarm)
    }

    /// Whether the spec wants it restarted or gone.
    pub fn is_due(&self) -> bool {
        self.outdated || self.replace.is_some() || self.ownership == Ownership::Disowned
    }
}
