//! What etcd says of itself, and what can be asked of it.

use super::{EtcdId, PasswordId, Version};
use crate::words::open_words;
use std::net::SocketAddr;

open_words!(Alarm { NoSpace = "NOSPACE", Corrupt = "CORRUPT" });

/// The member ID in an alarm for which etcd could not tell who is at fault.
pub const NOBODY: EtcdId = EtcdId(0);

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
    pub alarms: Vec<(EtcdId, Alarm)>,
}

/// Why a member gave no account of itself, in its own words or the transport's.
#[derive(Clone, Debug, PartialEq)]
pub enum ProbeError {
    /// It wants a login, and took none that the operator has.
    Login(String),
    /// One side did not accept the other's certificate.
    Certificate(String),
    Silence(String),
}

/// Where a member answered.
#[derive(Clone, Debug, PartialEq)]
pub struct Endpoint {
    pub address: SocketAddr,
    /// The name in its certificate, if it has one.
    pub server_name: Option<String>,
}

/// A member list that a quorum has just confirmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Membership {
    pub cluster_id: EtcdId,
    /// The member that answered.
    pub from: String,
    pub peers: Vec<Peer>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Peer {
    pub id: EtcdId,
    pub urls: Vec<String>,
    pub learner: bool,
    /// It has published its client URLs.
    pub started: bool,
}

/// A change to etcd.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    AddLearner { peer_url: String },
    Promote(EtcdId),
    Remove(EtcdId),
    MoveLeader(EtcdId),
    EnableDowngrade { minor: u32 },
    CancelDowngrade,
    UpdatePeer { id: EtcdId, peer_url: String },
    Defragment,
    Compact { revision: u64 },
    Disarm { id: EtcdId, alarm: Alarm },
}

/// A change to etcd's authentication. Each can be repeated, from whatever state an earlier try left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AuthRequest {
    /// Makes this root's password, and turns authentication on.
    Enable(PasswordId),
    Disable,
}
