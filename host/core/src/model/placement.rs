//! Where members run, and where a new one should.

use super::Node;
use crate::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The taints with which cluster-autoscaler and Karpenter mark a node that they are draining, in place of a cordon.
const DRAIN_TAINTS: [&str; 3] = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"];

/// What the scheduler is told about a member that has no place yet. These are preferences, and keep no Pod from running.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Placement {
    /// The members whose places count as free, though their Pods still run.
    pub leaving: BTreeSet<String>,
    /// Where more members stay than in the best place.
    pub crowded_zones: BTreeSet<String>,
    /// The same, and the nodes that are being drained.
    pub crowded_nodes: BTreeSet<String>,
}

/// A move to a better place that has not been seen to help. The scheduler has the last word, and may put the successor
/// where its predecessor was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MoveAttempt {
    /// Hashes of how the members were spread, and of the places that looked better.
    pub crowding: String,
    pub places: String,
    pub at: Timestamp,
}

impl Node {
    pub fn is_draining(&self) -> bool {
        let is_of_a_drain =
            |taint: &String| taint.split(['=', ':']).next().is_some_and(|key| DRAIN_TAINTS.contains(&key));
        self.cordoned || self.taints.iter().any(is_of_a_drain)
    }
}
