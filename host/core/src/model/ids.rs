//! IDs, each of a type of its own, so that one cannot be compared with another.

use serde::{Deserialize, Serialize};
use std::fmt;

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

text_id!(
    /// A Kubernetes object's UID.
    Uid
);
text_id!(
    /// A random ID that every object of one cluster carries, and that survives a backup tool. Also etcd's cluster token.
    Incarnation
);
text_id!(
    /// A hash of what the user asked of each Pod. A member is restarted when its own differs from the goal's.
    TemplateHash
);
text_id!(
    /// Names a certificate, and its key if that is held, without revealing either.
    Fingerprint
);

/// Stands for a password within one observation. Equal passwords have equal IDs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PasswordId(pub usize);

/// The place of a policy's decision among the consultations of one plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecisionId(pub usize);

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
