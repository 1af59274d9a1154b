//! What is asked of cert-manager, and what it has made of that.
//!
//! cert-manager writes each certificate straight into its Secret, with only the CA of the moment, and writes it again
//! if anyone changes it. So neither members nor applications mount a Secret that it issues into.

use super::{CertificateKeys, Chain, Cluster, Names, Object, Purpose, SecretKey, Subject, Uid};
use crate::Timestamp;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

/// What cert-manager's annotations start with.
pub const CERT_MANAGER_PREFIX: &str = "cert-manager.io/";
/// Annotations on a Secret that cert-manager has written.
pub const ISSUED_FOR: &str = "cert-manager.io/certificate-name";
pub const ISSUED_BY: &str = "cert-manager.io/issuer-name";

const COZYSTACK_GROUP: &str = "etcd-operator.cozystack.io/";

/// How the spec wants cert-manager to issue one side's certificates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CertManagerSource {
    pub issuer: Issuer,
    /// Where the CA is, if not in `ca.crt` beside the certificate.
    pub ca_secret: Option<String>,
    pub ca_key: Option<String>,
    /// In seconds.
    pub duration: Option<u64>,
    pub private_key: Option<PrivateKey>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Issuer {
    pub name: String,
    pub kind: String,
    /// None for cert-manager's own kinds.
    pub group: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PrivateKey {
    pub algorithm: String,
    pub size: Option<i32>,
}

/// The spec of a Certificate, as far as the operator sets it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CertManagerOrder {
    pub secret: String,
    pub subject: Subject,
    pub usages: BTreeSet<String>,
    pub issuer: Issuer,
    pub extras: Extras,
}

/// What is in a Certificate only because the cluster's spec asks for it. It is recorded there, so that it can be taken
/// out again while what others have added stays.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Extras {
    pub hosts: BTreeSet<String>,
    pub duration: Option<u64>,
    pub private_key: Option<PrivateKey>,
}

/// A Certificate of cert-manager's.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CertManagerCertificate {
    pub name: String,
    pub uid: Uid,
    pub version: String,
    pub generation: i64,
    pub created: Timestamp,
    pub deleting: bool,
    pub controller: Option<Uid>,
    pub order: CertManagerOrder,
    /// Without one, cert-manager before 1.18 keeps the old key for ever, and stops if it is of another kind.
    pub has_rotation_policy: bool,
    /// Someone has asked for keystores or other formats beside the usual three keys.
    pub has_other_formats: bool,
    pub issuance: Issuance,
    /// Its conditions, which are only ever written back as they are.
    pub conditions: Vec<serde_json::Value>,
}

/// What a Certificate's status says.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Issuance {
    /// It has no status.
    #[default]
    Unseen,
    /// Its status is about an earlier spec.
    Outdated,
    Ready,
    /// A request is under way. In a renewal, the Secret is as it should be meanwhile.
    Underway {
        since: Timestamp,
        is_renewal: bool,
        why: String,
    },
    /// The request was denied or has failed. The next comes in an hour at the soonest.
    Failed(String),
    /// It is not Ready, and nothing is being issued, as when another Certificate has its Secret.
    Idle {
        since: Timestamp,
        why: String,
    },
}

/// What was observed of cert-manager's work for one cluster.
#[derive(Clone, Debug, Default)]
pub struct CertManager {
    /// By name. One that does not exist, or that there was no cause to read, has no entry.
    pub certificates: BTreeMap<String, Result<CertManagerCertificate, String>>,
    /// The Secrets that it issues into.
    pub secrets: BTreeMap<Purpose, Object>,
    /// The applications' certificate. It has the CAs of the operator's certificate, if one of those has signed it.
    pub application: Option<Result<Chain, String>>,
}

impl CertManagerSource {
    pub fn keys(&self, names: &Names, purpose: Purpose) -> CertificateKeys {
        let standard = CertificateKeys::standard(&names.issued_secret(purpose));
        let secret = self.ca_secret.clone().unwrap_or(standard.ca.secret);
        let key = self.ca_key.clone().unwrap_or(standard.ca.key);
        CertificateKeys { ca: SecretKey { secret, key }, ..standard }
    }
}

impl CertManagerCertificate {
    pub fn is_owned_by(&self, cluster: &Cluster) -> bool {
        self.controller.as_ref() == Some(cluster.uid())
    }
}

impl Cluster {
    /// What cozystack's operator calls its Certificate for this purpose, if the cluster was adopted from that.
    pub fn inherited_certificate(&self, purpose: Purpose) -> Option<String> {
        let source = self.ledger.as_ref()?.source.as_ref()?;
        if !source.to_delete.iter().any(|object| object.api_version.starts_with(COZYSTACK_GROUP)) {
            return None;
        }
        let suffix = match purpose {
            Purpose::Peer => "peer",
            Purpose::Server => "server",
            Purpose::Operator => "operator-client",
            Purpose::Application => return None,
        };
        Some(format!("{}-{suffix}", self.names.cluster))
    }
}

impl fmt::Display for Issuer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} {}", self.kind, self.name)
    }
}
