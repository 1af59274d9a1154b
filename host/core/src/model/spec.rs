//! An EtcdCluster's spec, parsed.

use super::{CertificateSource, Goal, Incarnation, Location, SecretKey, Security, Side, Storage, Template};
use crate::Pairs;
use crate::text::short_hash;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct Spec {
    /// What the members should become, or why that cannot be understood.
    pub wanted: Result<Wanted, String>,
    /// None if the spec cannot be read at all. Secrets are then left as they are.
    pub credentials: Option<CredentialsSpec>,
    pub paused: bool,
    pub delete_volumes: bool,
    pub room_for_spare: bool,
    pub disruptions_per_hour: u32,
    pub progress_deadline: u64,
    /// The incarnation whose retained volumes a new cluster should start from.
    pub reuse_volumes: Option<Incarnation>,
    /// What a new cluster should start from.
    pub restore: Option<RestoreSource>,
    /// A new cluster should take over a source.
    pub takes_over: bool,
    pub recovery: Option<Recovery>,
    pub backup: Option<Schedule>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub replicas: u32,
    pub storage: Storage,
    pub labels: Pairs,
    pub annotations: Pairs,
    /// With no security: the planner adds that, one safe stage at a time.
    pub template: Template,
    /// Where those stages end. It has no `stage` itself.
    pub security: Security,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CredentialsSpec {
    pub certificates: BTreeMap<Side, CertificateSource>,
    /// Where root's password is, if authentication should be on.
    pub password: Option<SecretKey>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RestoreSource {
    /// An EtcdSnapshot, by name.
    Snapshot(String),
    File(Location),
}

/// A person's leave to start again after the quorum is lost.
#[derive(Clone, Debug, PartialEq)]
pub struct Recovery {
    pub approval: String,
    pub from: RecoverySource,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RecoverySource {
    Survivor(String),
    Backup(RestoreSource),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub cron: String,
    pub destination: Location,
    /// How many complete snapshots to keep.
    pub retention: usize,
}

impl Spec {
    /// A spec that asks for nothing. It keeps the volumes, and has the schema's defaults for repairs.
    pub fn unreadable(why: String) -> Self {
        Self {
            wanted: Err(why),
            credentials: None,
            paused: false,
            delete_volumes: false,
            room_for_spare: true,
            disruptions_per_hour: 6,
            progress_deadline: 600,
            reuse_volumes: None,
            restore: None,
            takes_over: false,
            recovery: None,
            backup: None,
        }
    }

    /// The member that a recovery should start from.
    pub fn survivor(&self) -> Option<&str> {
        match &self.recovery.as_ref()?.from {
            RecoverySource::Survivor(name) => Some(name),
            RecoverySource::Backup(_) => None,
        }
    }
}

impl Recovery {
    /// Whether the approval is one that was offered for this incarnation.
    pub fn is_for(&self, incarnation: &Incarnation) -> bool {
        self.approval.rsplit_once('-').is_some_and(|(named, _)| named == incarnation.as_str())
    }
}

impl RestoreSource {
    /// Tells one source from another.
    pub fn hash(&self) -> String {
        match self {
            Self::Snapshot(name) => short_hash(name),
            Self::File(file) => short_hash(&file.path),
        }
    }
}

impl Wanted {
    /// The goal and its template, for members that run with this security.
    pub fn goal(&self, security: &Security) -> (Goal, Template) {
        let template = self.template.clone().with_security(security);
        let goal = Goal {
            replicas: self.replicas,
            template: template.hash(),
            storage: self.storage.clone(),
            labels: self.labels.clone(),
            annotations: self.annotations.clone(),
        };
        (goal, template)
    }
}
