//! What a policy sees, and the questions that most policies ask of it.

mod bindings {
    wit_bindgen::generate!({
        inline: "package quorate:sdk; world shared { import quorate:policy/types@1.0.0; }",
        path: "wit",
        generate_all,
        generate_unused_types: true,
        additional_derives: [PartialEq, Eq],
    });
}

use crate::probe::note_read;
pub(crate) use bindings::quorate::policy::types;
pub use types::{Cluster, Health, Member, Ownership, Role, Snapshot, Timestamp};

/// How many of so many voters make a majority.
pub fn quorum(voters: usize) -> usize {
    voters / 2 + 1
}

fn lookup<'a>(pairs: &'a [(String, String)], key: &str) -> Option<&'a str> {
    pairs.iter().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
}

impl Snapshot {
    /// How many members the spec asks for.
    pub fn desired(&self) -> usize {
        self.cluster.replicas as usize
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name == name)
    }

    /// The members that count as replicas.
    pub fn owned(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_owned())
    }

    /// The members that are waiting to be retired.
    pub fn disowned(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.ownership == Ownership::Disowned && member.role != Role::Removed)
    }

    /// Every voter, whoever owns it.
    pub fn voters(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_voter())
    }

    pub fn healthy_voters(&self) -> impl Iterator<Item = &Member> {
        self.voters().filter(|member| member.is_healthy())
    }

    /// The member that is on its way to becoming a voter.
    pub fn joining(&self) -> Option<&Member> {
        self.members.iter().find(|member| matches!(member.role, Role::Pending | Role::Learner))
    }

    /// How many seconds ago that was.
    pub fn seconds_since(&self, then: Timestamp) -> u64 {
        self.now.saturating_sub(then)
    }

    pub fn fact(&self, key: &str) -> Option<&str> {
        if key.starts_with("platform.") || key.starts_with("namespace.label.") {
            note_read("fact", key);
        }
        lookup(&self.facts, key)
    }
}

impl Cluster {
    pub fn label(&self, key: &str) -> Option<&str> {
        note_read("label", key);
        lookup(&self.labels, key)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        note_read("annotation", key);
        lookup(&self.annotations, key)
    }
}

impl Member {
    pub fn is_healthy(&self) -> bool {
        self.health == Health::Healthy
    }

    pub fn is_voter(&self) -> bool {
        self.role == Role::Voter
    }

    /// Whether it counts as a replica.
    pub fn is_owned(&self) -> bool {
        self.ownership == Ownership::Owned && self.role != Role::Removed
    }

    /// Whether the spec wants it restarted or gone.
    pub fn is_due(&self) -> bool {
        self.outdated || self.replace.is_some() || self.ownership == Ownership::Disowned
    }

    pub fn has_alarm(&self, alarm: &str) -> bool {
        self.alarms.iter().any(|raised| raised == alarm)
    }

    pub fn has_problem(&self, problem: &str) -> bool {
        self.problem.as_deref() == Some(problem)
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        note_read("member-label", key);
        lookup(&self.labels, key)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        note_read("member-annotation", key);
        lookup(&self.annotations, key)
    }
}

impl crate::adoption::Candidate {
    pub fn label(&self, key: &str) -> Option<&str> {
        lookup(&self.labels, key)
    }
}
