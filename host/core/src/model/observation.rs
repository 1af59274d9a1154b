//! What was seen of one cluster in Kubernetes and etcd, before any judgement.

use super::facts::Facts;
use super::{
    AgentPod, AliasSlice, AssignedUser, Budget, ConfigMap, Credentials, Endpoint, Family, Health, Incarnation, Kind,
    Ledger, LedgerError, Membership, Names, NetworkPolicy, Node, Object, Phase, Pod, Probe, ProbeError, Reference,
    RestoreSource, Security, Service, Shipping, Snapshot, SourceObject, Spec, Survey, Uid, Users, Version, Volume,
};
use crate::Timestamp;
use std::collections::BTreeMap;

/// The finalizer with which Kubernetes orphans an object's dependents.
pub const ORPHAN: &str = "orphan";

#[derive(Clone, Debug)]
pub struct Observation {
    /// When the reads began.
    pub now: Timestamp,
    pub reads: Reads,
    pub cluster: Cluster,
    /// These three hold, by name, the objects that carry the cluster's label or have an expected name.
    pub members: BTreeMap<String, Object>,
    pub pods: BTreeMap<String, Pod>,
    pub volumes: BTreeMap<String, Volume>,
    pub config_map: Option<ConfigMap>,
    pub services: BTreeMap<String, Service>,
    pub budget: Option<Budget>,
    pub alias_slices: BTreeMap<Family, AliasSlice>,
    pub network_policy: Option<NetworkPolicy>,
    pub credentials: Credentials,
    /// The error says why they could not be read.
    pub users: Result<Users, String>,
    /// The cluster's EtcdSnapshots, in any order.
    pub snapshots: Vec<Snapshot>,
    /// Why they could not be listed. They are then as last heard of, which will do for status and for nothing else.
    pub snapshots_problem: Option<String>,
    /// The one that is [being restored](Cluster::snapshot_to_restore), which may be another cluster's.
    pub snapshot_to_restore: Option<Snapshot>,
    /// The Pods that have the names of the cluster's own agents.
    pub restore_pod: Option<AgentPod>,
    pub check_pod: Option<AgentPod>,
    pub verify_pod: Option<AgentPod>,
    pub shipper_pod: Option<AgentPod>,
    /// What the shipper said, or why it did not, if it runs.
    pub shipping: Option<Result<Shipping, String>>,
    /// For a cluster that [needs one](Cluster::needs_survey): its source, or why that cannot be taken over.
    pub survey: Option<Result<Survey, String>>,
    /// What exists under the names of the source's own objects.
    pub source_objects: Vec<SourceObject>,
    /// The source's Secrets that the spec names, and that a GitOps tool could still prune.
    pub inherited_secrets: Vec<Object>,
    /// What each member that answered said about itself, and where, by member name.
    pub probes: BTreeMap<String, Probe>,
    pub endpoints: BTreeMap<String, Endpoint>,
    /// Why each of the others that was asked did not answer.
    pub probe_errors: BTreeMap<String, ProbeError>,
    pub membership: Option<Membership>,
    /// The member that last answered this operator that it had been defragmented, and when.
    pub defragmented: Option<(String, Timestamp)>,
    pub surroundings: Surroundings,
}

/// Where an observation's objects come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reads {
    /// Watch caches, which may be out of date. Nothing is approved on their word.
    Cached,
    /// The API server, just now, and the EtcdCluster first.
    Live,
}

/// What the operator knows of itself and of the fleet.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// A fresh random ID, for a cluster that needs one.
    pub unused_incarnation: Incarnation,
    /// The Kubernetes cluster's DNS domain.
    pub dns_domain: String,
    pub operator_namespace: String,
    /// The image in which snapshots are moved.
    pub agent_image: Option<String>,
    /// Too many other clusters are rolling.
    pub queued: bool,
    /// For a cluster that [needs them](Observation::needs_places): nodes on which the scheduler may put a member.
    pub places: Vec<Node>,
    /// For a cluster with volumes and no ledger: the clusters of its name in other namespaces, by incarnation.
    pub running_elsewhere: BTreeMap<Incarnation, String>,
    /// From the range of IDs that the namespace has been assigned, if it has one.
    pub assigned_user: Option<AssignedUser>,
    pub facts: Facts,
}

/// The EtcdCluster.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub names: Names,
    pub object: Object,
    pub generation: i64,
    /// It no longer exists, and only what it left behind was observed.
    pub gone: bool,
    pub spec: Spec,
    /// The one to go by.
    pub ledger: Option<Ledger>,
    /// That is the ConfigMap's copy, and not yet the annotation.
    pub ledger_is_recalled: bool,
    /// Why the annotation cannot be used.
    pub ledger_error: Option<LedgerError>,
    pub history: History,
}

/// Since when things have been as the last status said. Losing this only restarts the clocks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub health: BTreeMap<String, (Health, Timestamp)>,
    pub available_since: Option<Timestamp>,
    pub unavailable_since: Option<Timestamp>,
    pub unready_since: Option<Timestamp>,
    pub held_since: Option<Timestamp>,
    /// When the last hold ended.
    pub released: Option<Timestamp>,
    /// The ID of the edit that has yet to reach every member, and when it was first seen.
    pub edit: Option<(String, Timestamp)>,
    /// The version that every member runs, and since when.
    pub version: Option<(Version, Timestamp)>,
    /// A pause kept the cluster from becoming Ready.
    pub was_paused: bool,
}

impl Cluster {
    /// Stands for an EtcdCluster that does not exist.
    pub fn gone(names: Names) -> Self {
        let object = Object {
            kind: Kind::Cluster,
            name: names.cluster.clone(),
            uid: Uid::default(),
            version: String::new(),
            created: 0,
            deleting: true,
            metadata: Default::default(),
        };
        let spec = Spec::unreadable("the cluster does not exist".into());
        Self {
            names,
            object,
            generation: 0,
            gone: true,
            spec,
            ledger: None,
            ledger_is_recalled: false,
            ledger_error: None,
            history: History::default(),
        }
    }

    pub fn uid(&self) -> &Uid {
        &self.object.uid
    }

    pub fn reference(&self) -> Reference {
        self.object.reference()
    }

    pub fn is_deleting(&self) -> bool {
        self.object.deleting
    }

    pub fn needs_survey(&self) -> bool {
        self.spec.takes_over && self.ledger.is_none() && !self.spec.paused && !self.is_deleting()
    }

    /// The name of the EtcdSnapshot that a founder's data is to come from.
    pub fn snapshot_to_restore(&self) -> Option<&str> {
        let recovery = self.spec.recovery.as_ref();
        let source = match &self.ledger {
            None => self.spec.restore.as_ref().or_else(|| recovery?.backup()),
            Some(ledger) if ledger.restoring && ledger.fenced.is_none() => self.spec.restore.as_ref(),
            Some(ledger) => {
                recovery.filter(|recovery| ledger.restoring || recovery.is_for(&ledger.incarnation))?.backup()
            }
        };
        match source? {
            RestoreSource::Snapshot(name) => Some(name),
            RestoreSource::File(_) | RestoreSource::Archive { .. } => None,
        }
    }

    /// The names in DNS that certificates must cover: the members', or before there are any, the founders'.
    pub fn member_hosts(&self) -> Vec<String> {
        let names = &self.names;
        if let Some(ledger) = self.ledger.as_ref().filter(|ledger| !ledger.members.is_empty()) {
            return ledger.members.iter().map(|member| ledger.host(names, &member.name)).collect();
        }
        let founders = match &self.spec.wanted {
            Ok(wanted) if !self.spec.takes_over => wanted.replicas,
            Ok(_) | Err(_) => 0,
        };
        (0..founders).map(|number| names.host(&names.member(number))).collect()
    }

    /// How the member in a Pod runs. None for a Pod that is no member's.
    pub fn security_of(&self, pod: &Pod) -> Option<Security> {
        let hash = pod.template()?;
        match self.ledger.as_ref().and_then(|ledger| ledger.templates.get(&hash)) {
            Some(template) => Some(template.security()),
            None => Some(pod.recorded_security()),
        }
    }
}

impl Observation {
    /// Of the EtcdCluster alone.
    pub fn new(now: Timestamp, reads: Reads, cluster: Cluster) -> Self {
        Self {
            now,
            reads,
            cluster,
            members: BTreeMap::new(),
            pods: BTreeMap::new(),
            volumes: BTreeMap::new(),
            config_map: None,
            services: BTreeMap::new(),
            budget: None,
            alias_slices: BTreeMap::new(),
            network_policy: None,
            credentials: Credentials::default(),
            users: Ok(Users::default()),
            snapshots: Vec::new(),
            snapshots_problem: None,
            snapshot_to_restore: None,
            restore_pod: None,
            check_pod: None,
            verify_pod: None,
            shipper_pod: None,
            shipping: None,
            survey: None,
            source_objects: Vec::new(),
            inherited_secrets: Vec::new(),
            probes: BTreeMap::new(),
            endpoints: BTreeMap::new(),
            probe_errors: BTreeMap::new(),
            membership: None,
            defragmented: None,
            surroundings: Surroundings::default(),
        }
    }

    /// The Pods that may be probed: those made for this incarnation's members, and no predecessor's.
    pub fn pods_to_probe(&self) -> impl Iterator<Item = &Pod> {
        self.pods.values().filter(|pod| {
            let Some(ledger) = &self.cluster.ledger else { return false };
            let is_member = pod.object.is_of(&ledger.incarnation) && ledger.member(&pod.object.name).is_some();
            is_member && pod.phase == Phase::Running && !pod.object.deleting
        })
    }

    /// The claim that has the name of the member's, whoever it belongs to.
    pub fn volume_of(&self, member: &str) -> Option<&Volume> {
        match self.cluster.ledger.as_ref().and_then(|ledger| ledger.origin(member)) {
            Some(origin) => self.volumes.get(&origin.data.claim),
            None => self.volumes.get(&Names::volume(member)),
        }
    }

    /// The ConfigMap, the Services and the disruption budget.
    pub fn shared_objects(&self) -> impl Iterator<Item = &Object> {
        let config_map = self.config_map.iter().map(|map| &map.object);
        let services = self.services.values().map(|service| &service.object);
        // Whoever turns the budget off may have made one of their own under its name.
        let is_taking_over = self.cluster.ledger.as_ref().is_some_and(Ledger::is_taking_over);
        let name_is_needed = !self.cluster.spec.budget.is_off || is_taking_over;
        let budget = self.budget.iter().map(|budget| &budget.object);
        config_map.chain(services).chain(budget.filter(move |budget| name_is_needed || budget.incarnation().is_some()))
    }

    /// Seconds since a time.
    pub fn since(&self, time: Timestamp) -> u64 {
        self.now.saturating_sub(time)
    }
}
