//! The Pod template that the ledger stores.

use crate::overrides::Overrides;
use crate::{ETCD_IMAGE, flags};
use k8s_openapi::api::core::v1::{Affinity, LocalObjectReference, Toleration, TopologySpreadConstraint};
use quorate_api::cluster::{Resources, User};
use quorate_core::Pairs;
use quorate_core::model::{Security, Template, Version, disk};
use serde::{Deserialize, Serialize};

/// What etcd takes a quota of 0 to mean.
const ETCD_DEFAULT_QUOTA: u64 = 2 << 30;

/// What the user asked of each Pod, in one spelling and with no default filled in.
///
/// It is stored in the ledger, and its hash decides what restarts. So a new field must be left out when it is unset.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PodTemplate {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub image_pull_secrets: Vec<LocalObjectReference>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resources: Option<Resources>,
    /// Those of `options` and `extraArgs`, by name.
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    pub flags: Pairs,
    /// The volume's size, where the quota follows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volume_bytes: Option<u64>,
    /// The size of the memory that stands in for a volume.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub affinity: Option<Affinity>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    #[serde(skip_serializing_if = "Pairs::is_empty")]
    pub node_selector: Pairs,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority_class_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<User>,
    /// What is left of `spec.podTemplate`, once the parts that have a field here have been moved to it.
    #[serde(rename = "podTemplate", skip_serializing_if = "Option::is_none")]
    pub overrides: Option<serde_json::Value>,
    #[serde(skip_serializing_if = "Security::is_plain")]
    pub security: Security,
}

impl PodTemplate {
    /// Fails only if the ledger's template has been tampered with.
    pub fn of(template: &Template) -> serde_json::Result<Self> {
        Self::deserialize(&template.pod)
    }

    /// They are checked again, since whoever can edit the EtcdCluster can edit its ledger.
    pub fn overrides(&self) -> serde_json::Result<Option<Overrides>> {
        self.overrides.as_ref().map(Overrides::parse).transpose().map_err(serde::de::Error::custom)
    }

    /// The limit on the database's size, in bytes.
    pub fn quota(&self) -> u64 {
        let asked = self.flags.get(flags::QUOTA).and_then(|bytes| bytes.parse().ok());
        match asked.or(self.volume_bytes.map(disk::quota_for)) {
            None | Some(0) => ETCD_DEFAULT_QUOTA,
            Some(bytes) => bytes,
        }
    }

    pub fn image(&self, version: Version) -> String {
        self.image.clone().unwrap_or_else(|| format!("{ETCD_IMAGE}:v{version}"))
    }
}
