//! Certificates as facts, and orders for them. No key is ever here: keys are made while acting.

use super::{CertManagerSource, Fingerprint, PeerMode, Security};
use crate::Timestamp;
use crate::text::digest;
use crate::words::words;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Certificates start this many seconds before they are made, for clocks that are behind.
pub const CLOCK_SKEW: u64 = 300;
/// The operator adds these to each certificate that it signs for a member.
pub const LOOPBACK: [&str; 2] = ["127.0.0.1", "::1"];

words!(
    /// Whom a chain vouches for: members to each other, members to clients, or clients to members.
    Side { Peer = "peer", Server = "server", Client = "client" }
);

words!(
    /// What a certificate is for. The words name its files.
    Purpose { Peer = "peer", Server = "server", Operator = "operator", Application = "application" }
);

words!(
    /// The operator's two CAs. Peers have one of their own, so that no client's certificate lets it join.
    AuthorityName { Peer = "peer", Client = "client" }
);

/// Where the spec wants one side's certificates from.
#[derive(Clone, Debug, PartialEq)]
pub enum CertificateSource {
    /// The operator's own CA. `application` is the common name in the certificate for applications.
    Managed {
        terms: Result<Terms, String>,
        application: String,
    },
    Secret(CertificateKeys),
    CertManager(CertManagerSource),
}

/// The terms of the operator's own CA, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    pub lifetime: u64,
    pub ca_lifetime: u64,
    /// How long a new CA is trusted before it signs, and the old one after.
    pub overlap: u64,
    pub generation: i32,
}

/// Where a certificate, its key and its CAs are.
#[derive(Clone, Debug, PartialEq)]
pub struct CertificateKeys {
    pub certificate: SecretKey,
    pub key: SecretKey,
    pub ca: SecretKey,
}

/// One key of one Secret.
#[derive(Clone, Debug, PartialEq)]
pub struct SecretKey {
    pub secret: String,
    pub key: String,
}

/// What a certificate says of its holder. One with hosts is for a server too, and any is for a client.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Subject {
    pub common_name: String,
    /// DNS names and IP addresses.
    pub hosts: BTreeSet<String>,
}

/// One that cannot be parsed has no subject, and expired in 1970.
#[derive(Clone, Debug, PartialEq)]
pub struct Certificate {
    pub fingerprint: Fingerprint,
    pub subject: Subject,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    /// A CA's text, from which stages are computed. Empty for a leaf, whose file may hold its key too.
    pub pem: Arc<str>,
}

/// Certificates with the CAs that vouch for them.
#[derive(Clone, Debug, PartialEq)]
pub struct Chain {
    pub trust: BTreeMap<Fingerprint, Certificate>,
    pub leaves: BTreeMap<Purpose, Certificate>,
    /// The trusted CA that signed all the leaves, even if they have expired since.
    pub signed_by: Option<Fingerprint>,
    /// Changes with `trust` and with the signer, and at no renewal.
    pub stage: String,
}

/// One of the operator's CAs, and during a rotation the one before it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Authority {
    pub newest: Option<Certificate>,
    pub previous: Option<Certificate>,
}

/// What a chain should become.
#[derive(Clone, Debug, PartialEq)]
pub struct ChainOrder {
    pub trust: BTreeSet<Fingerprint>,
    /// The CA of all its leaves.
    pub signer: Option<Fingerprint>,
    pub leaves: BTreeMap<Purpose, CertificateOrder>,
}

/// What an authority should become. A new CA signs itself.
#[derive(Clone, Debug, PartialEq)]
pub struct AuthorityOrder {
    pub newest: Option<CertificateOrder>,
    pub previous: Option<Fingerprint>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CertificateOrder {
    /// One that was observed, with its key.
    Existing(Fingerprint),
    /// One for a new key.
    New { subject: Subject, not_before: Timestamp, not_after: Timestamp },
}

impl Side {
    pub fn is_used_by(self, security: &Security) -> bool {
        match self {
            Self::Peer => !matches!(security.peer, PeerMode::Plain | PeerMode::Auto),
            Self::Server => security.client_tls,
            Self::Client => security.client_certificates,
        }
    }

    pub fn purposes(self) -> &'static [Purpose] {
        match self {
            Self::Peer => &[Purpose::Peer],
            Self::Server => &[Purpose::Server],
            Self::Client => &[Purpose::Operator, Purpose::Application],
        }
    }

    /// What a certificate that someone else supplies for this side is for.
    pub fn supplied_purpose(self) -> Purpose {
        self.purposes()[0]
    }

    pub fn authority(self) -> AuthorityName {
        match self {
            Self::Peer => AuthorityName::Peer,
            Self::Server | Self::Client => AuthorityName::Client,
        }
    }
}

impl CertificateKeys {
    /// The usual three keys of one Secret.
    pub fn standard(secret: &str) -> Self {
        let at = |key: &str| SecretKey { secret: secret.into(), key: key.into() };
        Self { certificate: at("tls.crt"), key: at("tls.key"), ca: at("ca.crt") }
    }
}

impl Subject {
    /// Whether it is what was ordered, with any loopback addresses. Earlier releases added fewer of those.
    pub fn is_as_ordered(&self, ordered: &Self) -> bool {
        let mut added = self.hosts.difference(&ordered.hosts);
        let adds_only_loopback = added.all(|host| LOOPBACK.contains(&host.as_str()));
        self.common_name == ordered.common_name && self.hosts.is_superset(&ordered.hosts) && adds_only_loopback
    }

    /// Whether one of its hosts is this one, or a wildcard for it.
    pub fn covers(&self, host: &str) -> bool {
        let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}")).unwrap_or_default();
        self.hosts.iter().any(|own| own.eq_ignore_ascii_case(host) || own.eq_ignore_ascii_case(&wildcard))
    }
}

impl Certificate {
    /// Whether it is in the last quarter of its life, and its last week.
    pub fn is_running_out(&self, now: Timestamp) -> bool {
        const WEEK: u64 = 7 * 24 * 3600;
        let lifetime = self.not_after.saturating_sub(self.issued_at());
        self.not_after.saturating_sub(now) <= (lifetime / 4).min(WEEK)
    }

    pub fn issued_at(&self) -> Timestamp {
        self.not_before + CLOCK_SKEW
    }

    /// When two thirds will have passed of its own lifetime, or of this one if that is shorter.
    pub fn due_at(&self, lifetime: u64) -> Timestamp {
        let own_lifetime = self.not_after.saturating_sub(self.issued_at());
        self.issued_at() + own_lifetime.min(lifetime) * 2 / 3
    }
}

impl Chain {
    /// The stage of a chain with these CAs, of which that one signs.
    ///
    /// It is part of the template's hash. Any other formula would restart every member at an upgrade.
    pub fn stage_of<'a>(trust: impl IntoIterator<Item = &'a Certificate>, signer: Option<&Certificate>) -> String {
        let bundle: BTreeSet<&str> = trust.into_iter().map(|ca| &*ca.pem).collect();
        let mut text: String = bundle.into_iter().collect();
        if let Some(signer) = signer {
            text += &signer.pem;
        }
        digest(text.as_bytes())
    }

    /// The CA that signed its leaves, unless that has expired. Members still trust it, even if the leaves have.
    pub fn signer(&self, now: Timestamp) -> Option<&Fingerprint> {
        let ca = self.trust.get(self.signed_by.as_ref()?)?;
        if ca.not_after >= now { Some(&ca.fingerprint) } else { None }
    }

    /// Whether its leaf is its own CA.
    pub fn is_self_signed(&self) -> bool {
        let Some(ca) = self.signed_by.as_ref().and_then(|ca| self.trust.get(ca)) else { return false };
        self.leaves.values().any(|leaf| leaf.subject == ca.subject && leaf.not_after == ca.not_after)
    }

    /// Whether a member would accept its leaves now.
    pub fn is_valid(&self, now: Timestamp) -> bool {
        self.signer(now).is_some() && self.leaves.values().all(|leaf| leaf.not_after >= now)
    }

    /// The order that leaves it as it is.
    pub fn unchanged(&self) -> ChainOrder {
        let keep = |(purpose, leaf): (&Purpose, &Certificate)| (*purpose, CertificateOrder::keep(leaf));
        ChainOrder {
            trust: self.trust.keys().cloned().collect(),
            signer: self.signed_by.clone(),
            leaves: self.leaves.iter().map(keep).collect(),
        }
    }
}

impl Authority {
    /// The order that leaves it as it is.
    pub fn unchanged(&self) -> AuthorityOrder {
        AuthorityOrder {
            newest: self.newest.as_ref().map(CertificateOrder::keep),
            previous: self.previous.as_ref().map(|ca| ca.fingerprint.clone()),
        }
    }
}

impl CertificateOrder {
    pub fn keep(certificate: &Certificate) -> Self {
        Self::Existing(certificate.fingerprint.clone())
    }

    pub fn new(subject: Subject, lifetime: u64, now: Timestamp) -> Self {
        Self::New { subject, not_before: now.saturating_sub(CLOCK_SKEW), not_after: now + lifetime }
    }
}
