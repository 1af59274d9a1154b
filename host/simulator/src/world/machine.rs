//! A member's node, with its disk and its etcd process.

use super::Data;
use quorate_core::Timestamp;
use quorate_core::model::{EtcdId, Fingerprint, Placement, Security, Side, Template};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub fault: Option<(Fault, Timestamp)>,
    pub disk: Option<Disk>,
    pub process: Option<Process>,
    /// Since when its process has been in touch with its peers.
    pub linked: Option<Timestamp>,
    /// What its Pod was made from, and the folder in which that looks for its data.
    pub template: Template,
    pub folder: String,
    pub placement: Placement,
    /// Its Pod is the source's, and so needs none of the operator's objects.
    pub runs_source_pod: bool,
    /// Its Pod takes the member out of etcd as it stops.
    pub has_stop_hook: bool,
    /// When the kubelet next acts on the Pod.
    pub due: Timestamp,
    /// When its last Pod went.
    pub pod_removed: Timestamp,
    /// Its volume never attaches.
    pub is_detached: bool,
    /// It has counted towards a write that a client was told is safe.
    pub has_voted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// etcd is frozen, and the kubelet can tell.
    Stopped,
    /// The node has no network until it is healed.
    Cut,
    /// The node is gone for good.
    Lost,
    /// Only the operator cannot reach it.
    Hidden,
}

#[derive(Clone, Debug)]
pub struct Disk {
    pub id: EtcdId,
    pub folder: String,
    pub data: Data,
    pub corrupt: bool,
    /// Its file is as large as the quota.
    pub bloated: bool,
    /// The size of volume that it has filled to the brim.
    pub fills: Option<u64>,
}

/// A running etcd.
#[derive(Clone, Debug, Default)]
pub struct Process {
    pub security: Security,
    /// The CAs that were installed when it started. It never reads them again.
    pub trust: BTreeMap<Side, BTreeSet<Fingerprint>>,
}

impl Machine {
    pub fn id(&self) -> Option<EtcdId> {
        self.disk.as_ref().map(|disk| disk.id)
    }

    pub fn has(&self, wanted: Fault) -> bool {
        self.fault.is_some_and(|(fault, _)| fault == wanted)
    }

    /// Whether nothing at all is heard from its node.
    pub fn is_silent(&self) -> bool {
        self.has(Fault::Cut) || self.has(Fault::Lost)
    }

    pub fn reaches_peers(&self) -> bool {
        self.process.is_some() && !self.is_silent() && !self.has(Fault::Stopped)
    }

    pub fn answers_operator(&self) -> bool {
        self.process.is_some() && self.fault.is_none()
    }

    /// Its disk, if etcd could read that.
    pub fn sound_disk(&self) -> Option<&Disk> {
        self.disk.as_ref().filter(|disk| !disk.corrupt)
    }
}
