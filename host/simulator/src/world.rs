//! The state of the world, the passing of time in it, and what an operator can see of it.

use crate::raft::{Link, Raft};
use quorate_core::Timestamp;
use quorate_core::ledger::{Goal, Ledger, Storage, Template};
use quorate_core::names::Names;
use quorate_core::observation::{Cluster, Kind, Membership, Object, Observation, Peer, Probe, Spec};
use quorate_core::snapshot::{EtcdId, NO_SPACE};
use quorate_core::version::Version;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};

const CLUSTER_ID: EtcdId = EtcdId(0xc1);
/// Seconds that a learner needs to catch up, and how far behind it is until then.
const CATCHING_UP: (u64, u64) = (3, 5000);

const QUOTA: u64 = 1 << 30;
const LIVE_DATA: u64 = 50 << 20;

pub struct World {
    pub now: Timestamp,
    /// The API server's objects, in the shape that a perfect observer would give them.
    pub api: Observation,
    pub cluster_exists: bool,
    pub cluster_version: u64,
    pub wish: Wish,
    /// Each member has a node to itself, so both go by the member's name.
    pub hosts: BTreeMap<String, Host>,
    pub raft: Raft,
    /// etcd's cluster version, and whether it was lowered by the downgrade API.
    pub minor: u32,
    pub downgrading: bool,
    /// The index of the last committed entry, and of the last that a client was told is safe.
    pub committed: u64,
    pub acknowledged: u64,
    /// Old revisions fill the database, and this member has raised the alarm.
    pub history_fills: bool,
    pub no_space: Option<EtcdId>,
    /// The UIDs of objects that belong to someone else.
    pub planted: BTreeSet<String>,
    /// Objects that a backup tool has yet to re-create, last first.
    pub restoring: Vec<crate::faults::Restore>,
    /// Goes up whenever anything changes that an operator could notice.
    pub changes: u64,
    /// Goes up with each fault or edit.
    pub disturbances: u64,
    /// What the oracles have found.
    pub violation: Option<String>,
}

/// The user's spec, as far as the model tells specs apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    pub replicas: u32,
    pub version: Version,
    pub edition: u32,
    pub peer_tls: bool,
    /// `broken` crashes etcd, and `rejected` does not get past the API server.
    pub flaw: Option<String>,
    pub storage: Storage,
}

#[derive(Clone, Debug, Default)]
pub struct Host {
    pub fault: Option<(Fault, Timestamp)>,
    pub disk: Option<Disk>,
    /// Since when etcd has been running.
    pub running: Option<Timestamp>,
    pub linked: Option<Timestamp>,
    /// What its Pod was made from.
    pub template: Template,
    /// When the kubelet next acts on the Pod.
    pub due: Timestamp,
    /// It has counted towards a write that a client was told is safe.
    pub has_voted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// etcd is frozen, and the kubelet can tell.
    Stopped,
    /// The node has no network, until it is healed or for good.
    Cut,
    Lost,
    /// Only the operator cannot reach it.
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Disk {
    pub id: EtcdId,
    pub applied: u64,
    pub corrupt: bool,
    /// Its file is as large as the quota.
    pub bloated: bool,
}

impl Host {
    pub fn has(&self, faults: &[Fault]) -> bool {
        self.fault.is_some_and(|(fault, _)| faults.contains(&fault))
    }

    pub fn id(&self) -> Option<EtcdId> {
        self.disk.as_ref().map(|disk| disk.id)
    }

    fn answers(&self) -> bool {
        self.running.is_some() && self.fault.is_none()
    }
}

impl World {
    pub fn new() -> Self {
        let cluster = Cluster { names: Names::new("default", "demo"), uid: "uid-0".into(), ..Cluster::default() };
        let storage = Storage { bytes: 1 << 30, class: None, memory: false };
        let version = Version { minor: 6, patch: 17 };
        Self {
            now: 1_704_110_400,
            api: Observation { cluster, live: true, chance: "incarnation".into(), ..Observation::default() },
            cluster_exists: false,
            cluster_version: 0,
            wish: Wish { replicas: 3, version, edition: 0, peer_tls: false, flaw: None, storage },
            hosts: BTreeMap::new(),
            raft: Raft::default(),
            minor: 0,
            downgrading: false,
            committed: 100_000,
            acknowledged: 0,
            history_fills: false,
            no_space: None,
            planted: BTreeSet::new(),
            restoring: Vec::new(),
            changes: 0,
            disturbances: 0,
            violation: None,
        }
    }

    pub fn spec(&mut self) -> &mut Spec {
        self.cluster_version = self.stamp();
        &mut self.api.cluster.spec
    }

    /// Stores the wish as the EtcdCluster's spec.
    pub fn publish(&mut self) {
        let Wish { replicas, version, edition, peer_tls, flaw, storage } = self.wish.clone();
        let rest = format!("{version}/{edition}/{}/{}", storage.bytes >> 30, flaw.as_deref().unwrap_or("good"));
        let revision = revision(peer_tls, &rest);
        let goal = Goal { replicas, revision, storage, ..Goal::default() };
        self.spec().wanted = Ok((goal, Template { version, peer_tls, quota: Some(QUOTA), pod: json!(flaw) }));
    }

    /// A number that has not been used before, for UIDs and resource versions.
    pub fn stamp(&mut self) -> u64 {
        self.changes += 1;
        self.changes
    }

    pub fn new_object(&mut self, kind: Kind, name: &str, member: Option<&str>) -> Object {
        let stamp = self.stamp();
        Object {
            kind,
            name: name.into(),
            uid: format!("uid-{stamp}"),
            version: stamp.to_string(),
            created: self.now,
            incarnation: Some(self.api.chance.clone()),
            member: member.map(String::from),
            ..Object::default()
        }
    }

    pub fn host(&mut self, name: &str) -> &mut Host {
        self.hosts.entry(name.into()).or_default()
    }

    pub fn name_of(&self, id: EtcdId) -> Option<&str> {
        self.api.cluster.names.member_at(&self.raft.peer(id)?.url)
    }

    pub fn violate(&mut self, what: String) {
        self.violation.get_or_insert(what);
    }

    /// One second.
    pub fn tick(&mut self) {
        self.now += 1;
        self.restore_next();
        self.collect_garbage();
        self.run_kubelets();
        self.replicate();
        self.report_readiness();
    }

    /// Brings raft into line with the processes that are running, and has a client write through it.
    pub fn replicate(&mut self) {
        let (now, term) = (self.now, self.raft.term);
        self.raft.peers.iter_mut().for_each(|peer| peer.link = Link::Down);
        for host in self.hosts.values_mut() {
            let peer = self.raft.peers.iter_mut().find(|peer| Some(peer.id) == host.id());
            let up = host.running.is_some() && !host.has(&[Fault::Stopped, Fault::Cut, Fault::Lost]);
            host.linked = if up && peer.is_some() { host.linked.or(Some(now)) } else { None };
            if let (Some(peer), Some(since)) = (peer, host.linked) {
                peer.link = if now - since >= 5 { Link::Steady } else { Link::Fresh };
            }
        }
        self.raft.elect();
        self.changes += u64::from(term != self.raft.term);
        if self.raft.leader.is_none() {
            return;
        }
        let serving = |name: &String| self.api.pods.get(name).is_some_and(|pod| pod.serving && pod.ready);
        let client_wrote =
            self.no_space.is_none() && self.hosts.iter().any(|(name, host)| host.linked.is_some() && serving(name));
        self.committed += 1;
        if client_wrote {
            self.acknowledged = self.committed;
        }
        for (name, host) in &mut self.hosts {
            let (Some(since), Some(disk)) = (host.linked, &mut host.disk) else { continue };
            let Some(peer) = self.raft.peers.iter_mut().find(|peer| peer.id == disk.id) else { continue };
            let behind = peer.learner && now - since < CATCHING_UP.0;
            self.changes += u64::from(!peer.started || peer.learner && now - since == CATCHING_UP.0);
            (peer.started, peer.matched) = (true, true);
            disk.applied = self.committed - if behind { CATCHING_UP.1 } else { 0 };
            host.has_voted |= client_wrote && !peer.learner && serving(name);
        }
        self.agree_on_version();
    }

    fn agree_on_version(&mut self) {
        let linked = || self.hosts.values().filter(|host| host.linked.is_some());
        let minors = || linked().map(|host| host.template.version.minor);
        if linked().count() == self.raft.peers.len() {
            self.downgrading &= minors().any(|minor| minor != self.minor);
            let agreed = minors().min().filter(|minor| !self.downgrading && *minor > self.minor);
            self.changes += u64::from(agreed.is_some());
            self.minor = agreed.unwrap_or(self.minor);
        }
    }

    /// Probes the members, as the operator does once it has read `seen` from the API server or its cache.
    pub fn probe(&self, seen: &mut Observation) {
        let names = seen.pods_to_probe().map(|pod| pod.object.name.clone());
        seen.probes = names.filter_map(|name| Some((name.clone(), self.status_of(&name)?))).collect();
        seen.now = self.now;
    }

    fn status_of(&self, name: &str) -> Option<Probe> {
        let host = self.hosts.get(name).filter(|host| host.answers())?;
        let disk = host.disk.as_ref()?;
        // The client port serves nothing until the member has published itself through raft.
        let peer = self.raft.peer(disk.id).filter(|peer| peer.started)?;
        let recent = host.template.version.minor > 5;
        Some(Probe {
            cluster_id: CLUSTER_ID,
            id: disk.id,
            learner: peer.learner,
            read: !peer.learner && self.raft.leader.is_some(),
            leader: self.raft.leader,
            term: self.raft.term,
            committed: disk.applied,
            applied: disk.applied,
            version: host.template.version,
            storage_minor: (recent && self.minor > 5).then_some(self.minor),
            downgrading_to: (recent && self.downgrading).then_some(self.minor),
            revision: self.acknowledged,
            db_size: if disk.bloated { QUOTA } else { LIVE_DATA },
            db_size_in_use: if self.history_fills { QUOTA } else { LIVE_DATA },
            db_quota: None,
            alarms: self.no_space.iter().map(|id| (*id, NO_SPACE.into())).collect(),
        })
    }

    /// The ID of the process that answers when the operator dials this member.
    pub fn dial(&self, name: &str) -> Result<EtcdId, &'static str> {
        self.hosts.get(name).filter(|host| host.answers()).and_then(Host::id).ok_or("connection refused")
    }

    pub fn member_list(&mut self, from: &str) -> Option<Membership> {
        let via = self.dial(from).ok()?;
        if self.raft.peer(via).is_some_and(|peer| peer.learner) {
            self.violate(format!("the learner {from} was asked for the member list"));
        }
        let peer = |it: &crate::raft::Peer| Peer {
            id: it.id,
            urls: vec![it.url.clone()],
            learner: it.learner,
            started: it.started,
        };
        let peers = self.raft.list(via).ok()?.iter().map(peer).collect();
        Some(Membership { cluster_id: CLUSTER_ID, from: from.into(), peers })
    }
}

fn revision(peer_tls: bool, rest: &str) -> String {
    format!("{peer_tls} {rest}")
}

/// Reads the spec as the operator does while founders are starting.
pub fn hold_scheme(cluster: &mut Cluster) {
    if let Some(founded_with) = cluster.ledger.as_ref().and_then(Ledger::founding_template)
        && let Ok((goal, template)) = &mut cluster.spec.wanted
        && let Some((_, rest)) = goal.revision.split_once(' ')
    {
        goal.revision = revision(founded_with.peer_tls, rest);
        template.peer_tls = founded_with.peer_tls;
    }
}
