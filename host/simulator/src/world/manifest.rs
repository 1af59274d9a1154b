//! What the user has asked for, as far as the model tells one spec from another.

use super::NetworkManifest;
use super::archive::backup_folder;
use super::etcd::QUOTA;
use crate::story::limits;
use quorate_core::Pairs;
use quorate_core::model::{
    self, CertificateKeys, CertificateSource, Consent, CredentialsSpec, Incarnation, PasswordId, PeerMode, Recovery,
    Requests, RestoreSource, Schedule, SecretKey, Security, Side, Spec, Storage, Target, Template, Terms, Version,
    Wanted,
};
use serde_json::json;

const GIBIBYTE: u64 = 1 << 30;
const YEAR: u64 = 365 * 24 * 3600;
/// Seconds for which an old and a new CA overlap.
const OVERLAP: u64 = 30;
const EVERY_MINUTE: &str = "* * * * *";

#[derive(Clone, Debug)]
pub struct Manifest {
    pub replicas: u32,
    pub version: Version,
    pub intermediate_versions: Vec<Version>,
    /// Stands for any harmless change to the Pod.
    pub flags: u32,
    pub flaw: Option<Flaw>,
    pub storage: Storage,
    /// The spec's `additionalMetadata`.
    pub labels: Pairs,
    pub annotation_bytes: usize,
    pub paused: bool,
    pub room_for_spare: bool,
    pub rebalance: bool,
    pub disruptions_per_hour: u32,
    pub delete_volumes: bool,
    pub network: NetworkManifest,

    pub peers: PeerMode,
    pub client_tls: bool,
    pub issuer: Issuer,
    pub terms: Terms,
    pub password: Option<PasswordId>,
    pub consent: Consent,

    /// How many scheduled snapshots to keep, if there is a schedule.
    pub retention: Option<usize>,
    /// The fewest that it has ever asked for. An agent that is pruning does not hear of a later edit.
    pub least_retention: Option<usize>,
    /// Seconds for which backups are kept whatever their number, and the fewest that it has asked for with a schedule.
    pub retain_for: u64,
    pub least_retain_for: u64,
    pub continuous: bool,
    pub verify: bool,
    /// What a new cluster starts from.
    pub restore: Option<RestoreSource>,
    pub reuse_volumes: Option<Incarnation>,
    pub takes_over: bool,
    pub recovery: Option<Recovery>,
    pub requests: Requests,
    /// The latest time for which it has ever asked for a restart.
    pub latest_restart: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    /// etcd crashes.
    Broken,
    /// etcd does not know a flag.
    Misspelt,
    /// No node will do.
    Unschedulable,
    /// The API server does not take the Pod.
    Rejected,
}

/// Where certificates come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Issuer {
    Managed,
    Secret,
    /// With the name of one of its issuers.
    CertManager(&'static str),
}

impl Flaw {
    fn word(self) -> &'static str {
        match self {
            Self::Broken => "broken",
            Self::Misspelt => "misspelt",
            Self::Unschedulable => "unschedulable",
            Self::Rejected => "rejected",
        }
    }

    pub fn is_in(self, template: &Template) -> bool {
        template.pod["flaw"] == self.word()
    }
}

impl Default for Manifest {
    fn default() -> Self {
        Self {
            replicas: 3,
            version: Version { minor: 6, patch: 17 },
            intermediate_versions: Vec::new(),
            flags: 0,
            flaw: None,
            storage: Storage { bytes: GIBIBYTE, ..Storage::default() },
            labels: Pairs::new(),
            annotation_bytes: 0,
            paused: false,
            room_for_spare: true,
            rebalance: false,
            disruptions_per_hour: 6,
            delete_volumes: false,
            network: NetworkManifest::default(),
            peers: PeerMode::Plain,
            client_tls: false,
            issuer: Issuer::Managed,
            terms: Terms { lifetime: YEAR, ca_lifetime: 10 * YEAR, overlap: OVERLAP, generation: 0 },
            password: None,
            consent: Consent::new(),
            retention: None,
            least_retention: None,
            retain_for: 0,
            least_retain_for: u64::MAX,
            continuous: false,
            verify: false,
            restore: None,
            reuse_volumes: None,
            takes_over: false,
            recovery: None,
            requests: Requests::default(),
            latest_restart: None,
        }
    }
}

impl Manifest {
    /// Sets one field, as in `replicas=3`. None if there is no such field, or it cannot have that value.
    pub fn set(&mut self, assignment: &str) -> Option<()> {
        let (field, value) = assignment.split_once('=')?;
        if !limits::allows(field, value) {
            return None;
        }
        match (field, value) {
            ("replicas", count) => self.replicas = count.parse().ok()?,
            ("version", version) => self.version = version.parse().ok()?,
            ("via", versions) => {
                self.intermediate_versions =
                    versions.split(',').map(|version| version.parse().ok()).collect::<Option<_>>()?
            }
            ("flags", number) => self.flags = number.parse().ok()?,
            ("flaw", "none") => self.flaw = None,
            ("flaw", "broken") => self.flaw = Some(Flaw::Broken),
            ("flaw", "misspelt") => self.flaw = Some(Flaw::Misspelt),
            ("flaw", "unschedulable") => self.flaw = Some(Flaw::Unschedulable),
            ("flaw", "rejected") => self.flaw = Some(Flaw::Rejected),
            ("size", size) => self.storage.bytes = self.storage.bytes.max(size.parse::<u64>().ok()? * GIBIBYTE),
            ("size-back", size) => self.storage.bytes = size.parse::<u64>().ok()? * GIBIBYTE,
            ("annotations", kibibytes) => self.annotation_bytes = kibibytes.parse::<usize>().ok()? * 1024,
            ("class", class) => self.storage.class = Some(class.into()),
            ("medium", "memory") => self.storage.memory = true,
            ("label", "none") => self.labels.clear(),
            ("label", key) => self.labels = Pairs::from([(key.into(), "true".into())]),
            ("paused", paused) => self.paused = paused.parse().ok()?,
            ("rebalance", rebalance) => self.rebalance = rebalance.parse().ok()?,
            ("spare", spare) => self.room_for_spare = spare.parse().ok()?,
            ("budget", count) => self.disruptions_per_hour = count.parse().ok()?,
            ("volumes", "delete") => self.delete_volumes = true,
            ("tls", "false") => self.peers = PeerMode::Plain,
            ("tls", "dialing") => self.peers = PeerMode::Dialing,
            ("tls", "true") => self.peers = PeerMode::Mutual,
            ("tls", "auto") => self.peers = PeerMode::Auto,
            ("client-tls", on) => self.client_tls = on.parse().ok()?,
            ("issuer", "managed") => self.issuer = Issuer::Managed,
            ("issuer", "secret") => self.issuer = Issuer::Secret,
            ("issuer", "cert-manager") => self.issuer = Issuer::CertManager("company"),
            ("issuer", name) => {
                let known = ["other", "self-signed", "missing"].into_iter().find(|known| *known == name)?;
                self.issuer = Issuer::CertManager(known);
            }
            ("lifetime", seconds) => self.terms.lifetime = seconds.parse().ok()?,
            ("ca-lifetime", seconds) => self.terms.ca_lifetime = seconds.parse().ok()?,
            ("ca-generation", number) => self.terms.generation = number.parse().ok()?,
            ("password", "none") => self.password = None,
            ("password", number) => self.password = Some(PasswordId(number.parse().ok()?)),
            ("allow", "none") => self.consent.clear(),
            ("allow", namespace) => _ = self.consent.insert(namespace.into(), Some(vec![format!("/{namespace}/")])),
            ("backup", "none") => self.retention = None,
            ("backup", retention) => {
                let retention = retention.parse().ok()?;
                self.retention = Some(retention);
                self.least_retention = Some(self.least_retention.unwrap_or(usize::MAX).min(retention));
            }
            ("retain-for", seconds) => self.retain_for = seconds.parse().ok()?,
            ("continuous", on) => self.continuous = on.parse().ok()?,
            ("verify", on) => self.verify = on.parse().ok()?,
            ("restore", "archive") => {
                let target = Target::default();
                self.restore = Some(RestoreSource::Archive { archive: backup_folder(), target, optional: true });
            }
            ("restore", snapshot) => self.restore = Some(RestoreSource::Snapshot(snapshot.into())),
            ("reuse", incarnation) => self.reuse_volumes = Some(incarnation.into()),
            (field, value) => self.network.set(field, value)?,
        }
        if self.retention.is_some() {
            self.least_retain_for = self.least_retain_for.min(self.retain_for);
        }
        Some(())
    }

    pub fn has_short_lived_certificates(&self) -> bool {
        self.terms.lifetime < YEAR
    }

    /// The sides for which it asks for certificates.
    pub fn sides(&self) -> Vec<Side> {
        let mut sides = Vec::new();
        if matches!(self.peers, PeerMode::Dialing | PeerMode::Mutual) {
            sides.push(Side::Peer);
        }
        if self.client_tls {
            sides.extend([Side::Server, Side::Client]);
        }
        sides
    }

    pub fn spec(&self) -> Spec {
        let schedule = |retention| Schedule {
            cron: EVERY_MINUTE.into(),
            destination: backup_folder(),
            retention,
            retain_for: self.retain_for,
            continuous: self.continuous.then_some(1),
            verify: self.verify.then(|| EVERY_MINUTE.into()),
        };
        Spec {
            wanted: Ok(self.wanted()),
            credentials: Some(self.credentials()),
            consent: self.consent.clone(),
            mistakes: Vec::new(),
            network: Some(self.network.spec()),
            budget: self.network.budget(),
            paused: self.paused,
            delete_volumes: self.delete_volumes,
            room_for_spare: self.room_for_spare,
            rebalance: self.rebalance,
            disruptions_per_hour: self.disruptions_per_hour,
            progress_deadline: 600,
            reuse_volumes: self.reuse_volumes.clone(),
            restore: self.restore.clone(),
            takes_over: self.takes_over,
            recovery: self.recovery.clone(),
            requests: Some(self.requests.clone()),
            backup: self.retention.map(schedule),
            agent: None,
        }
    }

    pub fn wanted(&self) -> Wanted {
        // The size is in the Pod too, since etcd's quota follows it.
        let pod = json!({"flags": self.flags, "flaw": self.flaw.map(Flaw::word), "volumeBytes": self.storage.bytes});
        let template = |version| Template { version, quota: Some(QUOTA), pod: pod.clone(), ..Template::default() };
        Wanted {
            replicas: self.replicas,
            storage: self.storage.clone(),
            labels: self.labels.clone(),
            annotations: self.annotations(),
            template: template(self.version),
            via: self.intermediate_versions.iter().map(|version| (*version, Ok(template(*version)))).collect(),
            security: Security {
                peer: self.peers,
                client_tls: self.client_tls,
                client_certificates: self.client_tls,
                ..Security::default()
            },
        }
    }

    pub fn annotations(&self) -> Pairs {
        match self.annotation_bytes {
            0 => Pairs::new(),
            bytes => Pairs::from([("note".into(), "x".repeat(bytes))]),
        }
    }

    fn credentials(&self) -> CredentialsSpec {
        let source = match self.issuer {
            Issuer::Managed => CertificateSource::Managed { terms: Ok(self.terms), application: "client".into() },
            Issuer::Secret => CertificateSource::Secret(CertificateKeys::standard("own-tls")),
            Issuer::CertManager(name) => {
                let issuer = model::Issuer { name: name.into(), kind: "Issuer".into(), group: None };
                CertificateSource::CertManager(model::CertManagerSource { issuer, ..Default::default() })
            }
        };
        CredentialsSpec {
            certificates: self.sides().into_iter().map(|side| (side, source.clone())).collect(),
            extra_hosts: Default::default(),
            token_key: None,
            password: self.password.map(|_| SecretKey { secret: "root".into(), key: "password".into() }),
        }
    }
}
