//! What the operator chooses for a template's Pods where the user has not.

use super::Template;
use crate::Pairs;
use serde::{Deserialize, Serialize};
use std::ops::Not;

/// The label by which Pod Security admits only Pods that promise not to run as root, and its value.
const RESTRICTED: (&str, &str) = ("pod-security.kubernetes.io/enforce", "restricted");

/// It is recorded beside what the user asked for, and is no part of the hash. So it restarts nothing, and a template
/// that an earlier release recorded goes on rendering as it did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodDefaults {
    /// Go is told of the container's limits.
    #[serde(skip_serializing_if = "Not::not")]
    pub go_limits: bool,
    /// etcd's time to load comes from a delay on its liveness probe. A startup probe makes every start a second longer.
    #[serde(skip_serializing_if = "Not::not")]
    pub delays_liveness: bool,
    /// Who they run as, in place of the operator's usual user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assigned_user: Option<AssignedUser>,
    /// They name no user, and must still promise not to run as root.
    #[serde(skip_serializing_if = "Not::not")]
    pub non_root: bool,
}

/// The first of the IDs that a namespace has been assigned.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AssignedUser {
    pub user: u32,
    pub fs_group: u32,
}

impl PodDefaults {
    /// For a template that has never run, in a namespace with this user and these labels.
    pub fn new(template: &Template, assigned_user: Option<AssignedUser>, namespace_labels: &Pairs) -> Self {
        let (key, value) = RESTRICTED;
        let is_restricted = namespace_labels.get(key).is_some_and(|level| level == value);
        Self {
            go_limits: template.has_limits(),
            delays_liveness: true,
            assigned_user: if template.has_own_user() { None } else { assigned_user },
            // Anywhere else, a Pod that names no user may be an adopted one that runs as root.
            non_root: is_restricted && template.leaves_user_open(),
        }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}
