//! The settings of an EtcdCluster's PodDisruptionBudget.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The PodDisruptionBudget. It keeps a majority of the voters, or more if a number here asks for that.
#[derive(JsonSchema, Clone, Debug, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Budget {
    /// With false there is no budget, and draining nodes can cost the quorum. Default: true.
    pub enabled: bool,
    /// How many voters evictions must leave. Less than a majority counts as a majority, and more than all as all.
    /// Default: a majority.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 15))]
    pub min_available: Option<i32>,
    /// How many voters may be down after an eviction. A majority is kept whatever this says.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 15))]
    pub max_unavailable: Option<i32>,
    /// Whether a member that is not ready can be evicted while the budget is not met. Default: IfHealthyBudget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unhealthy_pod_eviction_policy: Option<UnhealthyPodEvictionPolicy>,
}

impl Default for Budget {
    fn default() -> Self {
        Self { enabled: true, min_available: None, max_unavailable: None, unhealthy_pod_eviction_policy: None }
    }
}

#[derive(JsonSchema, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum UnhealthyPodEvictionPolicy {
    IfHealthyBudget,
    AlwaysAllow,
}
