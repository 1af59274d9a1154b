//! What was seen of one cluster in Kubernetes and etcd, before any judgement.

use crate::decision::Reference;
use crate::ledger::{Goal, Ledger, Origin, Remnant, Template};
use crate::names::Names;
use crate::snapshot::{EtcdId, Health, words};
use crate::version::Version;
use crate::{Pairs, Timestamp};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Observation {
    /// When the reads began.
    pub now: Timestamp,
    /// Read from the API server just now, the EtcdCluster first, rather than from watch caches.
    pub live: bool,
    /// A fresh random ID, for a cluster that needs one.
    pub chance: String,
    pub cluster: Cluster,
    /// Each of these holds, by name, the objects that carry the cluster's label or have an expected name.
    pub members: BTreeMap<String, MemberObject>,
    pub pods: BTreeMap<String, Pod>,
    pub volumes: BTreeMap<String, Volume>,
    pub config_map: Option<ConfigMap>,
    /// The Services and the PodDisruptionBudget.
    pub fittings: Vec<Object>,
    /// What each member that answered said about itself, by member name.
    pub probes: BTreeMap<String, Probe>,
    /// The answer to a linearizable MemberList.
    pub membership: Option<Membership>,
    pub facts: Pairs,
    /// For a cluster that is to adopt a source and has no ledger: the one that it would start with, or why it cannot.
    pub survey: Option<Result<Ledger, String>>,
    /// Those of the source's remnants that exist now.
    pub remnants: Vec<Remnant>,
    pub seeder: Option<Seeder>,
    /// What the parts of the operator that the planner knows nothing of are waiting for.
    pub waits: Vec<crate::wait::Wait>,
    /// Too many other clusters are rolling.
    pub queued: bool,
}

/// The Pod that puts restored data on the founder's volume.
#[derive(Clone, Debug, PartialEq)]
pub struct Seeder {
    pub object: Object,
    /// None while it runs.
    pub result: Option<Result<(), String>>,
}

/// A person's leave to start again after the quorum is lost.
#[derive(Clone, Debug, PartialEq)]
pub struct Recovery {
    pub approval: String,
    /// The survivor to start from. None means a snapshot.
    pub member: Option<String>,
}

/// The EtcdCluster.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub names: Names,
    pub uid: String,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub deleting: bool,
    /// It is being deleted with `--cascade=orphan`.
    pub orphaning: bool,
    /// It has the operator's finalizer.
    pub finalizer: bool,
    pub spec: Spec,
    pub ledger: Option<Ledger>,
    pub history: History,
}

#[derive(Clone, Debug)]
pub struct Spec {
    /// What the cluster should become, or why that cannot be understood.
    pub wanted: Result<(Goal, Template), String>,
    pub paused: bool,
    pub delete_volumes: bool,
    pub room_for_spare: bool,
    pub disruptions_per_hour: u32,
    pub progress_deadline: u64,
    /// The incarnation whose retained volumes a new cluster should start from.
    pub reuse_volumes: Option<String>,
    /// A new cluster should start from a snapshot.
    pub restore: bool,
    pub recovery: Option<Recovery>,
}

impl Default for Spec {
    fn default() -> Self {
        Self {
            wanted: Err("it is empty".into()),
            paused: false,
            delete_volumes: false,
            room_for_spare: true,
            disruptions_per_hour: 6,
            progress_deadline: 600,
            reuse_volumes: None,
            restore: false,
            recovery: None,
        }
    }
}

/// Since when things have been as the last status said. Losing this only restarts the clocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub health: BTreeMap<String, (Health, Timestamp)>,
    pub available_since: Option<Timestamp>,
    pub unavailable_since: Option<Timestamp>,
    pub unready_since: Option<Timestamp>,
}

words!(Kind {
    #[default]
    Pod = "Pod",
    Volume = "PersistentVolumeClaim",
    Member = "EtcdMember",
    Cluster = "EtcdCluster",
    ConfigMap = "ConfigMap",
    Service = "Service",
    Budget = "PodDisruptionBudget",
});

/// What all objects have. A write to one is conditional on its UID and version.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Object {
    pub kind: Kind,
    pub name: String,
    pub uid: String,
    pub version: String,
    pub created: Timestamp,
    pub deleting: bool,
    pub labels: Pairs,
    /// Its controller. For a volume with none, the member recorded in its annotations.
    pub owner: Option<Reference>,
    /// The cluster incarnation and the member that it was made for.
    pub incarnation: Option<String>,
    pub member: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemberObject {
    pub object: Object,
    pub annotations: Pairs,
    pub finalizer: bool,
    /// The user has asked for it to be replaced.
    pub marked: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pod {
    pub object: Object,
    pub revision: String,
    /// It has the label that puts it behind the client Service and under the disruption budget.
    pub serving: bool,
    /// The kubelet's own readiness check passes.
    pub ready: bool,
    pub phase: Phase,
    /// It was deleted with no grace period, and only someone's finalizer holds it.
    pub forced: bool,
    pub node: Option<Node>,
}

words!(
    /// What a Pod's etcd container is doing. The words are those of a member's `problem`.
    Phase {
        #[default]
        Starting = "starting",
        Unschedulable = "unschedulable",
        ImagePull = "image-pull",
        Running = "running",
        CrashLoop = "crash-loop",
        /// It exits because it finds no data and nobody to join.
        DataLost = "data-lost",
        /// It exits because its log or database cannot be read.
        Corrupt = "corrupt",
        /// The kubelet will not start it again.
        Finished = "finished",
    }
);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    pub name: String,
    pub zone: Option<String>,
    /// It is not Ready, or no longer exists.
    pub lost: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Volume {
    pub object: Object,
    pub requested: u64,
    /// None until the claim is bound.
    pub capacity: Option<u64>,
    pub class: Option<String>,
    pub expandable: bool,
    /// It was adopted without proof, so it is not the operator's to delete.
    pub borrowed: bool,
    pub memo: Option<Memo>,
    /// The node that it was provisioned for.
    pub node: Option<Node>,
}

/// What a volume records of the ledger, so that a cluster can be brought back from its volumes alone.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Memo {
    /// The etcd version that last ran on it.
    pub version: Version,
    /// The number of the cluster's next member.
    pub next: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ConfigMap {
    pub object: Object,
    pub boot: Boot,
}

/// How etcd starts when it finds no data. The kubelet reads this again at each container start.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Boot {
    /// `existing` rather than `new`.
    pub existing: bool,
    /// Each member's `--initial-cluster`.
    pub peers: Pairs,
}

/// One member's account of itself.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Probe {
    pub cluster_id: EtcdId,
    pub id: EtcdId,
    pub learner: bool,
    /// A linearizable read through it succeeded.
    pub read: bool,
    pub leader: Option<EtcdId>,
    pub term: u64,
    pub committed: u64,
    pub applied: u64,
    pub revision: u64,
    pub version: Version,
    /// The minor version of its on-disk format. etcd 3.5 does not report one.
    pub storage_minor: Option<u32>,
    /// The minor version that the cluster has agreed to go back to.
    pub downgrading_to: Option<u32>,
    pub db_size: u64,
    pub db_size_in_use: u64,
    pub db_quota: Option<u64>,
    /// The alarms of all members.
    pub alarms: Vec<(EtcdId, String)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Membership {
    pub cluster_id: EtcdId,
    /// The member that answered.
    pub from: String,
    pub peers: Vec<Peer>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Peer {
    pub id: EtcdId,
    pub urls: Vec<String>,
    pub learner: bool,
    /// It has published its client URLs.
    pub started: bool,
}

impl Object {
    pub fn reference(&self) -> Reference {
        Reference { kind: self.kind.to_string(), name: self.name.clone(), uid: self.uid.clone() }
    }

    pub fn is_owned_by(&self, uid: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.uid == uid)
    }

    pub(crate) fn is_of(&self, incarnation: &str) -> bool {
        self.incarnation.as_deref() == Some(incarnation)
    }
}

impl std::fmt::Display for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

impl Cluster {
    pub fn reference(&self) -> Reference {
        Reference { kind: Kind::Cluster.to_string(), name: self.names.cluster.clone(), uid: self.uid.clone() }
    }
}

impl Observation {
    /// The Pods that may be probed: those made for this incarnation's members, and no predecessor's.
    pub fn pods_to_probe(&self) -> impl Iterator<Item = &Pod> {
        let ledger = self.cluster.ledger.as_ref();
        self.pods.values().filter(move |pod| {
            pod.phase == Phase::Running
                && !pod.object.deleting
                && ledger.is_some_and(|it| pod.object.is_of(&it.incarnation) && it.seat(&pod.object.name).is_some())
        })
    }

    pub fn volume_of(&self, member: &str) -> Option<&Volume> {
        match self.cluster.ledger.as_ref().and_then(|ledger| ledger.origin(member)) {
            Some(origin) => self.volumes.get(&origin.data.claim),
            None => self.volumes.get(&Names::volume(member)),
        }
    }
}
