//! An EtcdCluster's spec, parsed.

use super::{
    BudgetSpec, CertificateSource, Consent, Goal, Incarnation, Location, NetworkSpec, Purpose, Requests, SecretKey,
    Security, Side, Storage, Template, Terms, Version, Warning,
};
use crate::text::short_hash;
use crate::{Pairs, Timestamp};
use std::collections::{BTreeMap, BTreeSet};

/// What follows the incarnation in an approval to roll back, before its time.
const ROLLBACK: &str = "-rollback";

#[derive(Clone, Debug)]
pub struct Spec {
    /// What the members should become, or why that cannot be understood.
    pub wanted: Result<Wanted, String>,
    /// None if the spec cannot be read at all. Secrets are then left as they are.
    pub credentials: Option<CredentialsSpec>,
    /// Whose EtcdUsers it serves, besides those of its own namespace.
    pub consent: Consent,
    /// What is legal in it, and unwise.
    pub mistakes: Vec<Warning>,
    /// The same, for the client Service's settings and the NetworkPolicy.
    pub network: Option<NetworkSpec>,
    pub budget: BudgetSpec,
    pub paused: bool,
    pub delete_volumes: bool,
    pub room_for_spare: bool,
    pub rebalance: bool,
    pub disruptions_per_hour: u32,
    pub progress_deadline: u64,
    /// The incarnation whose retained volumes a new cluster should start from.
    pub reuse_volumes: Option<Incarnation>,
    /// What a new cluster should start from.
    pub restore: Option<RestoreSource>,
    /// A new cluster should take over a source.
    pub takes_over: bool,
    pub recovery: Option<Recovery>,
    /// None if the spec cannot be read. Those that have been taken up then go on.
    pub requests: Option<Requests>,
    pub backup: Option<Schedule>,
    /// Settings for the agent's Pods, as the API spells them.
    pub agent: Option<serde_json::Value>,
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
    /// The template for each version that may be rolled out on the way, or why there is none.
    pub via: BTreeMap<Version, Result<Template, String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CredentialsSpec {
    pub certificates: BTreeMap<Side, CertificateSource>,
    /// More names and addresses for the server certificate, each in the one spelling that certificates are read in.
    pub extra_hosts: BTreeSet<String>,
    /// Where root's password is, if authentication should be on.
    pub password: Option<SecretKey>,
    /// Where the key is with which members sign tokens.
    pub token_key: Option<SecretKey>,
}

impl CredentialsSpec {
    pub fn issues_for_applications(&self) -> bool {
        self.certificates.get(&Side::Client).is_some_and(|source| !matches!(source, CertificateSource::Secret(_)))
    }

    /// The terms of the operator's own CA, if that is to sign for this side.
    pub fn managed_terms(&self, side: Side) -> Option<Terms> {
        let CertificateSource::Managed { terms, .. } = self.certificates.get(&side)? else { return None };
        terms.as_ref().ok().copied()
    }

    /// Whether it asks for managed TLS with no client certificates.
    pub fn has_managed_server_alone(&self) -> bool {
        self.managed_terms(Side::Server).is_some() && !self.certificates.contains_key(&Side::Client)
    }

    pub fn asks_cert_manager_for(&self, purpose: Purpose) -> bool {
        self.certificates.iter().any(|(side, source)| {
            side.purposes().contains(&purpose) && matches!(source, CertificateSource::CertManager(_))
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum RestoreSource {
    /// An EtcdSnapshot, by name.
    Snapshot(String),
    File(Location),
    /// If it is `optional` and empty, the cluster starts empty.
    Archive {
        archive: Location,
        target: Target,
        optional: bool,
    },
}

/// A moment in an archive: the latest, unless a field says otherwise.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Target {
    pub revision: Option<u64>,
    /// In RFC 3339, which the agent reads.
    pub time: Option<String>,
    pub incarnation: Option<Incarnation>,
}

/// A person's leave to start again from other data: after the quorum is lost, or to roll back.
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
    /// How many of the slots' complete snapshots to keep, and for how many seconds back at least.
    pub retention: usize,
    pub retain_for: u64,
    /// The seconds between segments, if the change log is shipped.
    pub continuous: Option<u64>,
    /// When to restore into scratch space, in cron's syntax.
    pub verify: Option<String>,
}

impl Spec {
    /// A spec that asks for nothing. It keeps the volumes, and has the schema's defaults for repairs.
    pub fn unreadable(why: String) -> Self {
        Self {
            wanted: Err(why),
            credentials: None,
            consent: Consent::new(),
            mistakes: Vec::new(),
            network: None,
            budget: BudgetSpec::default(),
            paused: false,
            delete_volumes: false,
            room_for_spare: true,
            rebalance: false,
            disruptions_per_hour: 6,
            progress_deadline: 600,
            reuse_volumes: None,
            restore: None,
            takes_over: false,
            recovery: None,
            requests: None,
            backup: None,
            agent: None,
        }
    }

    /// Whether it scales the cluster to zero. One that cannot be used does not.
    pub(crate) fn asks_to_stop(&self) -> bool {
        self.wanted.as_ref().is_ok_and(|wanted| wanted.replicas == 0)
    }

    pub fn wants_authentication(&self) -> bool {
        self.credentials.as_ref().is_some_and(|credentials| credentials.password.is_some())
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
    pub fn backup(&self) -> Option<&RestoreSource> {
        match &self.from {
            RecoverySource::Backup(source) => Some(source),
            RecoverySource::Survivor(_) => None,
        }
    }

    /// Whether the approval is one that was offered for this incarnation.
    pub fn is_for(&self, incarnation: &Incarnation) -> bool {
        self.approval.rsplit_once('-').is_some_and(|(named, _)| named == incarnation.as_str())
    }

    /// What approves rolling back this incarnation, if that begins soon.
    pub fn approval_to_roll_back(incarnation: &Incarnation, now: Timestamp) -> String {
        format!("{incarnation}{ROLLBACK}{now}")
    }

    /// When the approval was made, if it is one to roll back this incarnation.
    pub fn rollback_approved_at(&self, incarnation: &Incarnation) -> Option<Timestamp> {
        let time: u32 = self.approval.strip_prefix(incarnation.as_str())?.strip_prefix(ROLLBACK)?.parse().ok()?;
        Some(time.into())
    }
}

impl RestoreSource {
    /// Tells one source from another.
    pub fn hash(&self) -> String {
        match self {
            Self::Snapshot(name) => short_hash(name),
            Self::File(file) => short_hash(&file.path),
            Self::Archive { archive, target, .. } => {
                let moment = target.revision.map(|revision| revision.to_string()).or(target.time.clone());
                short_hash(&format!("{} {}", archive.path, moment.unwrap_or_default()))
            }
        }
    }
}

impl Wanted {
    /// The goal and its template, for members that run with this security and no authentication.
    pub fn goal(&self, security: &Security) -> (Goal, Template) {
        let template = self.template.clone().with_security(security);
        let goal = Goal {
            replicas: self.replicas,
            template: template.hash(),
            storage: self.storage.clone(),
            labels: self.labels.clone(),
            annotations: self.annotations.clone(),
            authentication: false,
        };
        (goal, template)
    }
}
