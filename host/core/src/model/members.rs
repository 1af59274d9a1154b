//! The Kubernetes objects that a member runs on: its Pod, its volume, and the ConfigMap that says how it starts.

use super::{Incarnation, Object, Origin, Security, TemplateHash, Version, keys};
use crate::{Pairs, Timestamp};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Pod {
    pub object: Object,
    /// The kubelet's own readiness check of etcd passes.
    pub ready: bool,
    /// What keeps the Pod out of its Services even so: another container, or a readiness gate. Safe to show.
    pub unready_for: Option<String>,
    pub phase: Phase,
    /// The scheduler turns it down for where its volume is, and for nothing that an edit could have caused.
    pub is_kept_out_by_volume: bool,
    /// How its last process ended, if one has. That shows even while the next is running.
    pub last_exit: Option<Phase>,
    /// Why it is not running, in the words of the scheduler, the kubelet or etcd. Safe to show.
    pub detail: Option<String>,
    /// It was deleted with no grace period, and only someone's finalizer holds it.
    pub forced: bool,
    pub node: Option<Node>,
    pub usage: Usage,
}

/// What a Pod counts for in a ResourceQuota, in thousandths, under names such as `requests.cpu`.
pub type Usage = BTreeMap<String, u128>;

/// What a Pod's etcd container is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Starting,
    Unschedulable,
    ImagePull,
    Running,
    CrashLoop,
    /// It exits because it finds no data and nobody to join.
    DataLost,
    /// It exits because its log or database cannot be read.
    Corrupt,
    /// It exits because its volume has no room.
    DiskFull,
    /// It exits because of a flag that it does not know, or a value that it does not take.
    RefusedFlag,
    /// It exits because its data, or its cluster, is of a version that it cannot run.
    WrongVersion,
    /// The kubelet will not start it again.
    Finished,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: String,
    pub zone: Option<String>,
    /// It is not Ready, or no longer exists.
    pub lost: bool,
    pub cordoned: bool,
    /// As kubectl writes them: `key=value:Effect`.
    pub taints: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    pub object: Object,
    pub requested: u64,
    /// None until the claim is bound.
    pub capacity: Option<u64>,
    pub class: Option<String>,
    pub expandable: bool,
    /// Since when the device has been larger than the file system on it.
    pub resize_pending_since: Option<Timestamp>,
    /// The node that it was provisioned for.
    pub node: Option<Node>,
}

/// What a volume records of the ledger, so that a cluster can be brought back from its volumes alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memo {
    /// The etcd version that last ran on it.
    pub version: Version,
    /// The number of the cluster's next member.
    pub next: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// These three are from the ledger. Release 0.1 recorded none of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cluster: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub born: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parent: Option<Incarnation>,
    /// Its member has left etcd. Only a borrowed volume outlives that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub retired: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigMap {
    pub object: Object,
    pub boot: Boot,
    /// A copy of the ledger's annotation.
    pub ledger: Option<Arc<str>>,
}

/// How etcd starts when it finds no data. The kubelet reads this again at each container start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boot {
    /// `existing` rather than `new`.
    pub existing: bool,
    /// Each member's `--initial-cluster`.
    pub peers: Pairs,
}

impl Pod {
    /// The template that it was made from. A Pod that is no member's has none.
    pub fn template(&self) -> Option<TemplateHash> {
        self.object.annotation(keys::TEMPLATE).map(TemplateHash::from)
    }

    pub fn runs(&self, template: &TemplateHash) -> bool {
        self.object.annotation(keys::TEMPLATE) == Some(template.as_str())
    }

    /// How it uses TLS, by its own account.
    pub fn recorded_security(&self) -> Security {
        let recorded = self.object.annotation(keys::SECURITY).and_then(|json| serde_json::from_str(json).ok());
        recorded.unwrap_or_default()
    }

    /// Whether its process has ended, and only someone's finalizer keeps its name taken.
    pub fn is_held(&self) -> bool {
        self.forced && !self.object.metadata.finalizers.is_empty()
    }

    pub(crate) fn is_on_lost_node(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.lost)
    }

    /// Whether the client Service routes to it, and the disruption budget counts it.
    pub fn gets_clients(&self) -> bool {
        self.ready && self.unready_for.is_none() && self.is_serving()
    }

    /// Whether it has the label that puts it behind the client Service and under the disruption budget.
    pub fn is_serving(&self) -> bool {
        self.object.label(keys::ROLE) == Some(keys::VOTER)
    }
}

impl Volume {
    /// Whether it was adopted without proof, and so is not the operator's to delete.
    pub fn is_borrowed(&self) -> bool {
        self.object.annotation(keys::BORROWED).is_some()
    }

    pub fn is_bound(&self) -> bool {
        self.capacity.is_some()
    }

    pub fn memo(&self) -> Option<Memo> {
        serde_json::from_str(self.object.annotation(keys::MEMO)?).ok()
    }
}
