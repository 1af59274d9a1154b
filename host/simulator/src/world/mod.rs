//! The model: Kubernetes, etcd, the machines that it runs on, and the people and tools around them.
//!
//! It holds what is true. The operator learns of that only through [`observe`], and changes it only through
//! [`writes`].

mod agents;
mod api;
mod archive;
mod backup_tool;
mod cert_manager;
mod certificates;
mod etcd;
mod faults;
mod garbage;
mod kubelet;
mod ledger;
mod live;
mod machine;
mod manifest;
mod network;
mod nodes;
mod observe;
mod shipper;
mod source;
mod user;
mod users;
mod writes;

pub use api::Api;
pub use etcd::{Data, Etcd, PASSWORD_SET_BY_HAND};
pub use faults::PLANTED_INCARNATION;
pub use garbage::OTHER_CONTROLLER;
pub use machine::{Disk, Fault, Machine, Process};
pub use manifest::{Flaw, Issuer, Manifest};
pub use network::NetworkManifest;
pub use user::value_after;
pub use writes::target;

use crate::raft::Peer;
use quorate_core::Timestamp;
use quorate_core::model::facts::Latency;
use quorate_core::model::{EtcdId, Incarnation, Ledger, Names, Pod, Uid, Volume, example, host_of};
use std::collections::{BTreeMap, BTreeSet};

/// The name of the one cluster that there is.
pub const CLUSTER: &str = "demo";

#[derive(Clone, Debug)]
pub struct World {
    pub now: Timestamp,
    pub api: Api,
    pub manifest: Manifest,
    /// By member.
    pub machines: BTreeMap<String, Machine>,
    pub nodes: nodes::Nodes,
    pub etcd: Etcd,
    /// Every version that there has been of etcd's users and roles.
    auth_stores: Vec<users::AuthStore>,
    /// What is known of a real cluster, if the world has been loaded from one.
    pub real: Option<live::Real>,
    /// What the members' metrics say, where a story has set that.
    pub latency: BTreeMap<String, Latency>,
    pub certificates: certificates::Register,
    pub store: archive::Archive,
    pub agents: agents::Agents,
    pub recovery: Recovery,
    last_stored: Option<Ledger>,
    /// An earlier ledger that someone has kept.
    pub saved_ledger: Option<String>,
    /// The highest revision that any client has been told of, by any incarnation.
    pub highest_revision: u64,
    /// The members that something else made, for the operator to take over.
    pub source_members: BTreeSet<String>,
    /// The source's own objects have been made again, after the takeover.
    pub source_has_returned: bool,
    /// The objects that belong to someone else.
    pub planted: BTreeSet<Uid>,
    /// The objects that a backup tool has yet to create again, last first.
    pub to_recreate: Vec<backup_tool::Saved>,
    /// A story has created the cluster, which may be gone again.
    pub has_had_cluster: bool,
    /// How many incarnations there have been.
    pub incarnations: u32,
    /// How often the goal has moved on to another stage of trust or mode of TLS.
    pub stages: u64,
    /// Goes up whenever anything changes that an operator could notice.
    pub changes: u64,
    /// Goes up with each fault or edit.
    pub disturbances: u64,
    /// The first thing that the oracles have found.
    pub violation: Option<String>,
}

/// How far the user has got with starting again from older data.
#[derive(Clone, Debug, Default)]
pub struct Recovery {
    /// A majority of the voters is gone for good, and no cluster has taken their place yet.
    pub is_needed: bool,
    /// The data that the user has agreed to start again from, until it is restored.
    pub approved: Option<Data>,
    /// If that is a rollback: the cluster's own data when it was approved, which must be saved first.
    pub rollback: Option<Data>,
    /// The data that the next cluster must start with.
    pub expected: Option<Data>,
    /// The members that a recovery has left behind.
    pub fenced: BTreeSet<String>,
}

impl World {
    pub fn new() -> Self {
        let mut world = Self {
            now: example::NOW,
            api: Api::new(Names::new("default", CLUSTER)),
            manifest: Manifest::default(),
            machines: BTreeMap::new(),
            nodes: Default::default(),
            etcd: Etcd::new(),
            auth_stores: vec![Default::default()],
            real: None,
            latency: BTreeMap::new(),
            certificates: Default::default(),
            store: Default::default(),
            agents: Default::default(),
            recovery: Recovery::default(),
            last_stored: None,
            saved_ledger: None,
            highest_revision: 0,
            source_members: BTreeSet::new(),
            source_has_returned: false,
            planted: BTreeSet::new(),
            to_recreate: Vec::new(),
            has_had_cluster: false,
            incarnations: 0,
            stages: 0,
            changes: 0,
            disturbances: 0,
            violation: None,
        };
        world.replace_outside_ca();
        world
    }

    /// One second.
    pub fn tick(&mut self) {
        self.now += 1;
        self.recreate_next();
        self.collect_garbage();
        self.run_cert_manager();
        self.run_drains();
        self.run_kubelets();
        self.run_agents();
        self.replicate();
        self.report_readiness();
    }

    /// Counts a change, and gives a number that has not been used before.
    pub fn change(&mut self) -> u64 {
        self.changes += 1;
        self.changes
    }

    pub fn violate(&mut self, what: String) {
        self.violation.get_or_insert(what);
    }

    /// Whether the user has deleted the EtcdCluster. It may be gone already.
    pub fn is_deleted(&self) -> bool {
        self.api.cluster.object.deleting
    }

    pub fn unused_incarnation(&self) -> Incarnation {
        match self.incarnations {
            0 => "incarnation".into(),
            earlier => format!("incarnation{}", earlier + 1).into(),
        }
    }

    pub fn machine(&mut self, name: &str) -> &mut Machine {
        self.machines.entry(name.into()).or_default()
    }

    /// The name of one of etcd's members, or nothing if it has none with this ID.
    pub fn name_of(&self, id: EtcdId) -> &str {
        self.etcd.raft.peer(id).map_or("", member_name)
    }

    /// The member's place in etcd, going by the data on its disk.
    pub fn peer_of(&self, member: &str) -> Option<&Peer> {
        self.etcd.raft.peer(self.machines.get(member)?.id()?)
    }

    pub fn claim_of(&self, member: &str) -> String {
        if let Some(claim) = self.real.as_ref().and_then(|real| real.claims.get(member)) {
            return claim.clone();
        }
        if self.source_members.contains(member) { source::claim(member) } else { Names::volume(member) }
    }

    pub fn volume_of(&self, member: &str) -> Option<&Volume> {
        self.api.volumes.get(&self.claim_of(member))
    }

    /// The member's Pod, unless that is being deleted.
    pub fn staying_pod(&self, member: &str) -> Option<&Pod> {
        self.api.pods.get(member).filter(|pod| !pod.object.deleting)
    }
}

/// The member that a claim is named after.
pub fn member_of_claim(claim: &str) -> &str {
    claim.split_once('-').map_or("", |(_, member)| member)
}

fn member_name(peer: &Peer) -> &str {
    let host = host_of(&peer.url).unwrap_or_default();
    host.split('.').next().unwrap_or_default()
}
