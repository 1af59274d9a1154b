//! What policies see, and what the guard judges their actions by. The WIT and the SDK call it a snapshot.
//!
//! These mirror `wit/types.wit`, which documents each field. Their JSON form is part of each decision record, and the
//! input of `quorate policy eval`, where a field that is left out is taken from the [example].

use super::{Alarm, EtcdId, Incarnation, Uid, example, facts};
use crate::words::{open_words, words};
use crate::{Pairs, Timestamp, quorum};
use serde::{Deserialize, Serialize};

/// Seconds for which a member may be unhealthy for no lasting reason, and not count as down.
const DOWN_AFTER: u64 = 30;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "example::view", deny_unknown_fields)]
pub struct View {
    pub now: Timestamp,
    pub cluster: ClusterView,
    pub members: Vec<MemberView>,
    pub facts: Pairs,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "example::cluster", deny_unknown_fields, rename_all = "camelCase")]
pub struct ClusterView {
    pub namespace: String,
    pub name: String,
    pub uid: Uid,
    pub incarnation: Incarnation,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub replicas: u32,
    pub version: String,
    pub formed: bool,
    pub available_since: Option<Timestamp>,
    pub membership_confirmed: bool,
    pub room_for_spare: bool,
    pub disruptions_left: u32,
    pub compacted_revision: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default = "example::member", deny_unknown_fields, rename_all = "camelCase")]
pub struct MemberView {
    pub name: String,
    pub id: Option<EtcdId>,
    pub created: Timestamp,
    pub labels: Pairs,
    pub annotations: Pairs,
    pub role: Role,
    pub ownership: Ownership,
    pub leader: bool,
    pub health: Health,
    pub health_since: Timestamp,
    pub problem: Option<Problem>,
    pub outdated: bool,
    pub replace: Option<Replace>,
    pub on_trial: bool,
    pub restartable: bool,
    pub node: Option<String>,
    pub zone: Option<String>,
    pub version: Option<String>,
    pub raft_lag: Option<u64>,
    pub revision: Option<u64>,
    pub db_size: Option<u64>,
    pub db_size_in_use: Option<u64>,
    pub db_quota: Option<u64>,
    pub compacted: bool,
    pub alarms: Vec<Alarm>,
}

words!(Role { Pending = "pending", Learner = "learner", Voter = "voter", Removed = "removed" });
words!(Ownership { Owned = "owned", Disowned = "disowned", Foreign = "foreign" });
words!(Health { Healthy = "healthy", Unhealthy = "unhealthy", Unknown = "unknown" });

open_words!(
    /// Why a member is not healthy.
    Problem {
        DataLost = "data-lost",
        Corrupt = "corrupt",
        VolumeMissing = "volume-missing",
        DiskFull = "disk-full",
        NodeLost = "node-lost",
        CrashLoop = "crash-loop",
        ImagePull = "image-pull",
        Unschedulable = "unschedulable",
        NoPod = "no-pod",
        PodHeld = "pod-held",
        Stopping = "stopping",
        Starting = "starting",
        Lagging = "lagging",
        NoQuorum = "no-quorum",
        Unreachable = "unreachable",
    }
);

open_words!(
    /// Why only a new member can take a member's place.
    Replace {
        Requested = "requested",
        Storage = "storage",
        Memory = "memory",
        VolumeDeleted = "volume-deleted",
        Corrupt = "corrupt",
        StopHook = "stop-hook",
        PeerUrl = "peer-url",
        Cordoned = "cordoned",
        Rebalance = "rebalance",
    }
);

impl Problem {
    pub fn means_data_is_gone(&self) -> bool {
        matches!(self, Self::DataLost | Self::VolumeMissing | Self::Corrupt)
    }

    /// Whether it will not pass by itself, as the troubles of a Pod that is being made again do.
    fn is_lasting(&self) -> bool {
        self.means_data_is_gone() || matches!(self, Self::DiskFull | Self::NodeLost | Self::CrashLoop | Self::PodHeld)
    }

    /// Whether etcd has yet to get going in the member's Pod, for a reason that a bad template could be.
    pub(crate) fn may_be_the_template(&self) -> bool {
        match self {
            Self::CrashLoop
            | Self::ImagePull
            | Self::Unschedulable
            | Self::NoPod
            | Self::Stopping
            | Self::Starting
            | Self::VolumeMissing => true,
            Self::DataLost
            | Self::Corrupt
            | Self::DiskFull
            | Self::PodHeld
            | Self::NodeLost
            | Self::Lagging
            | Self::NoQuorum
            | Self::Unreachable
            | Self::Other(_) => false,
        }
    }
}

impl View {
    pub fn desired(&self) -> usize {
        self.cluster.replicas as usize
    }

    pub fn member(&self, name: &str) -> Option<&MemberView> {
        self.members.iter().find(|member| member.name == name)
    }

    pub fn owned(&self) -> impl Iterator<Item = &MemberView> {
        self.members.iter().filter(|member| member.ownership == Ownership::Owned && member.role != Role::Removed)
    }

    /// Whether more members are owned than are desired.
    pub(crate) fn has_surplus(&self) -> bool {
        self.owned().count() > self.desired()
    }

    pub fn voters(&self) -> impl Iterator<Item = &MemberView> {
        self.members.iter().filter(|member| member.role == Role::Voter)
    }

    pub fn healthy_voters(&self) -> impl Iterator<Item = &MemberView> {
        self.voters().filter(|member| member.is_healthy())
    }

    pub fn leader(&self) -> Option<&MemberView> {
        self.members.iter().find(|member| member.leader)
    }

    /// The members on their way to becoming voters.
    pub fn joining(&self) -> impl Iterator<Item = &MemberView> {
        self.members.iter().filter(|member| matches!(member.role, Role::Pending | Role::Learner))
    }

    /// Release 0.1 had one allowance for everything, and its records are judged as they were.
    pub fn repairs_left(&self) -> u32 {
        let left = self.facts.get(facts::REPAIRS_LEFT).and_then(|left| left.parse().ok());
        left.unwrap_or(self.cluster.disruptions_left)
    }

    /// Whether a person has asked for that, and it has yet to be done.
    pub fn is_asked_to_defragment(&self, member: &str) -> bool {
        self.facts.get(facts::TO_DEFRAGMENT).is_some_and(|names| names.split(',').any(|name| name == member))
    }

    /// The same, for handing leadership to this member.
    pub fn is_asked_to_lead(&self, member: &str) -> bool {
        let Some(old_leader) = self.facts.get(facts::LEADER_TO_MOVE) else { return false };
        self.facts.get(facts::LEADER_TO_BE).map_or(member != old_leader, |heir| heir == member)
    }

    /// Whether etcd refuses writes for lack of space.
    pub fn is_full(&self) -> bool {
        self.members.iter().any(|member| member.alarms.contains(&Alarm::NoSpace))
    }

    /// The latest revision that a healthy voter has reported.
    pub fn revision(&self) -> Option<u64> {
        self.healthy_voters().filter_map(|voter| voter.revision).max()
    }

    /// Whether etcd has confirmed who the voters are, and a majority of them is healthy.
    pub fn is_quorate(&self) -> bool {
        self.cluster.membership_confirmed && self.healthy_voters().count() >= quorum(self.voters().count())
    }
}

impl MemberView {
    /// A member of which nothing else is known.
    pub fn unknown(name: String, role: Role, ownership: Ownership) -> Self {
        Self {
            name,
            id: None,
            created: 0,
            labels: Pairs::new(),
            annotations: Pairs::new(),
            role,
            ownership,
            leader: false,
            health: Health::Unknown,
            health_since: 0,
            problem: None,
            outdated: false,
            replace: None,
            on_trial: false,
            restartable: false,
            node: None,
            zone: None,
            version: None,
            raft_lag: None,
            revision: None,
            db_size: None,
            db_size_in_use: None,
            db_quota: None,
            compacted: false,
            alarms: Vec::new(),
        }
    }

    pub fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }

    /// Whether it is an owned voter that nothing is to take the place of.
    pub(crate) fn is_staying_voter(&self) -> bool {
        self.role == Role::Voter && self.ownership == Ownership::Owned && self.replace.is_none()
    }

    /// Whether replacing it is a repair.
    pub fn is_down(&self, now: Timestamp) -> bool {
        let has_lasted = now.saturating_sub(self.health_since) >= DOWN_AFTER;
        self.health == Health::Unhealthy && (has_lasted || self.problem.as_ref().is_some_and(Problem::is_lasting))
    }

    /// Whether it is to be replaced only because a restart cannot take it to the goal's template.
    pub fn is_replaced_to_roll(&self) -> bool {
        self.outdated && matches!(self.replace, Some(Replace::Memory | Replace::StopHook))
    }

    /// Whether it has to be replaced. One that would only be better off elsewhere does not.
    pub fn must_be_replaced(&self) -> bool {
        self.replace.as_ref().is_some_and(|why| *why != Replace::Rebalance)
    }

    pub fn has_data(&self) -> bool {
        !self.problem.as_ref().is_some_and(Problem::means_data_is_gone)
    }

    /// Whether the spec wants it restarted or gone.
    pub fn is_due(&self) -> bool {
        self.outdated || self.replace.is_some() || self.ownership == Ownership::Disowned
    }
}
