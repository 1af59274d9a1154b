//! Snapshots and changes for unit tests, in a line or two.
//!
//! ```
//! let snapshot = cluster(3).replicas(2).with("demo-1", |member| member.down_for(600));
//! let decision = gate.decide(&cluster(3).backed_up(600), &changes::upgrade("3.7.4"));
//! ```

pub mod changes;
mod facts;
mod recorded;

pub use crate::log::logged;
pub use changes::ChangeBuilder;
pub use facts::FactsBuilder;
pub use recorded::{Recorded, recorded};

use crate::adoption::{Candidate, Claim, Reference};
use crate::{Cluster, Health, Member, Ownership, Role, Snapshot, Timestamp};
use serde::de::DeserializeOwned;

/// The time in every test snapshot: Monday 2024-01-01, 12:00 UTC.
pub const NOW: Timestamp = 1_704_110_400;

const YESTERDAY: Timestamp = NOW - 86_400;

/// Reads settings from JSON as the operator would, and panics if they are refused.
#[track_caller]
pub fn settings<P: DeserializeOwned>(json: &str) -> P {
    match crate::settings::parse(json) {
        Ok(policy) => policy,
        Err(error) => panic!("settings: {error}"),
    }
}

/// As [`settings`], but returns the message with which they are refused.
pub fn try_settings<P: DeserializeOwned>(json: &str) -> Result<P, String> {
    crate::settings::parse(json)
}

/// A settled cluster named `demo`, of healthy voters `demo-0`, `demo-1` and so on. `demo-0` leads.
pub fn cluster(voters: u32) -> Snapshot {
    let mut members: Vec<_> = (0..voters).map(|n| member(&format!("demo-{n}"))).collect();
    if let Some(first) = members.first_mut() {
        first.leader = true;
    }
    let cluster = Cluster {
        namespace: "default".into(),
        name: "demo".into(),
        uid: "uid-demo".into(),
        incarnation: "this".into(),
        labels: Vec::new(),
        annotations: Vec::new(),
        replicas: voters,
        version: "3.6.17".into(),
        formed: true,
        available_since: Some(YESTERDAY),
        membership_confirmed: true,
        room_for_spare: true,
        disruptions_left: 6,
        compacted_revision: None,
    };
    Snapshot { now: NOW, cluster, members, facts: Vec::new() }
}

/// A healthy, owned, up-to-date voter.
pub fn member(name: &str) -> Member {
    Member {
        name: name.into(),
        id: None,
        created: YESTERDAY,
        labels: Vec::new(),
        annotations: Vec::new(),
        role: Role::Voter,
        ownership: Ownership::Owned,
        leader: false,
        health: Health::Healthy,
        health_since: YESTERDAY,
        problem: None,
        outdated: false,
        replace: None,
        on_trial: false,
        restartable: true,
        node: None,
        zone: None,
        version: Some("3.6.17".into()),
        raft_lag: Some(0),
        revision: None,
        db_size: None,
        db_size_in_use: None,
        db_quota: None,
        compacted: false,
        alarms: Vec::new(),
    }
}

/// The member `demo-0` claims an object of this kind, which is its own.
pub fn claim(kind: &str) -> Claim {
    let claimant = Reference { kind: "EtcdMember".into(), name: "demo-0".into(), uid: "uid-demo-0".into() };
    let candidate = Candidate {
        kind: kind.into(),
        name: if kind == "PersistentVolumeClaim" { "data-demo-0" } else { "demo-0" }.into(),
        labels: Vec::new(),
        owner: Some(claimant.clone()),
        owner_exists: true,
        incarnation: Some("this".into()),
        member: Some("demo-0".into()),
        from_source: false,
    };
    Claim { claimant, candidate }
}

fn set(pairs: &mut Vec<(String, String)>, key: &str, value: &str) {
    pairs.retain(|(name, _)| name != key);
    pairs.push((key.into(), value.into()));
    pairs.sort();
}

/// Changes a test snapshot.
pub trait SnapshotBuilder {
    /// Sets how many members the spec asks for.
    fn replicas(self, replicas: u32) -> Self;
    /// Changes the named member, adding it first if there is none.
    fn with(self, name: &str, change: impl FnOnce(Member) -> Member) -> Self;
    /// Changes every member.
    fn with_all(self, change: impl FnMut(Member) -> Member) -> Self;
    fn annotated(self, key: &str, value: &str) -> Self;
    fn with_fact(self, key: &str, value: &str) -> Self;
    /// Takes the cluster's quorum away.
    fn unavailable(self) -> Self;
}

impl SnapshotBuilder for Snapshot {
    fn replicas(mut self, replicas: u32) -> Self {
        self.cluster.replicas = replicas;
        self
    }

    fn with(mut self, name: &str, change: impl FnOnce(Member) -> Member) -> Self {
        match self.members.iter_mut().find(|member| member.name == name) {
            Some(existing) => *existing = change(existing.clone()),
            None => self.members.push(change(member(name))),
        }
        self
    }

    fn with_all(self, change: impl FnMut(Member) -> Member) -> Self {
        Self { members: self.members.into_iter().map(change).collect(), ..self }
    }

    fn annotated(mut self, key: &str, value: &str) -> Self {
        set(&mut self.cluster.annotations, key, value);
        self
    }

    fn with_fact(mut self, key: &str, value: &str) -> Self {
        set(&mut self.facts, key, value);
        self
    }

    fn unavailable(mut self) -> Self {
        self.cluster.available_since = None;
        self.cluster.membership_confirmed = false;
        self.with_all(|member| Member { leader: false, ..member.failing("no-quorum", 3600) })
    }
}

/// Changes a test member.
pub trait MemberBuilder: Sized {
    fn learner(self) -> Self;
    fn disowned(self) -> Self;
    fn outdated(self) -> Self;
    fn on_trial(self) -> Self;
    fn in_zone(self, zone: &str) -> Self;
    /// Marks it for replacement, as the annotation does.
    fn marked(self) -> Self;
    /// Gives it a database of so many MiB, of which so many are in use, and a quota of 1024.
    fn sized(self, mebibytes: u64, in_use: u64) -> Self;
    fn alarmed(self, alarm: &str) -> Self;
    /// Makes it unhealthy for this reason, since so many seconds ago.
    fn failing(self, problem: &str, seconds: u64) -> Self;

    fn down_for(self, seconds: u64) -> Self {
        self.failing("crash-loop", seconds)
    }
}

impl MemberBuilder for Member {
    fn learner(self) -> Self {
        Self { role: Role::Learner, ..self }
    }

    fn disowned(self) -> Self {
        Self { ownership: Ownership::Disowned, ..self }
    }

    fn outdated(self) -> Self {
        Self { outdated: true, ..self }
    }

    fn on_trial(self) -> Self {
        Self { on_trial: true, ..self }
    }

    fn in_zone(self, zone: &str) -> Self {
        Self { zone: Some(zone.into()), ..self }
    }

    fn marked(self) -> Self {
        Self { replace: Some("requested".into()), ..self }
    }

    fn sized(self, mebibytes: u64, in_use: u64) -> Self {
        let db_size = Some(mebibytes << 20);
        let db_size_in_use = Some(in_use << 20);
        Self { db_size, db_size_in_use, db_quota: Some(1 << 30), revision: Some(1000), ..self }
    }

    fn alarmed(self, alarm: &str) -> Self {
        Self { alarms: vec![alarm.into()], ..self }
    }

    fn failing(self, problem: &str, seconds: u64) -> Self {
        Self { health: Health::Unhealthy, health_since: NOW - seconds, problem: Some(problem.into()), ..self }
    }
}

/// Changes who owns the object of a test claim.
pub trait ClaimBuilder {
    /// No owner, and no record of one.
    fn unowned(self) -> Self;
    /// Controlled by something else, which exists.
    fn owned_by(self, kind: &str, name: &str) -> Self;
    /// Left by a member of the same name that is gone, in this incarnation (`"this"`) or another.
    fn left_by(self, incarnation: &str) -> Self;
}

impl ClaimBuilder for Claim {
    fn unowned(self) -> Self {
        let candidate =
            Candidate { owner: None, owner_exists: false, incarnation: None, member: None, ..self.candidate };
        Self { candidate, ..self }
    }

    fn owned_by(mut self, kind: &str, name: &str) -> Self {
        self.candidate.owner = Some(Reference { kind: kind.into(), name: name.into(), uid: "uid-other".into() });
        self.candidate.owner_exists = true;
        self
    }

    fn left_by(mut self, incarnation: &str) -> Self {
        self.candidate.owner = Some(Reference { uid: "uid-earlier".into(), ..self.claimant.clone() });
        self.candidate.owner_exists = false;
        self.candidate.incarnation = Some(incarnation.into());
        self
    }
}
