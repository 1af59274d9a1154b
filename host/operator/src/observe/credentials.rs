//! The facts about a cluster's certificates and password.
//!
//! There is no watch on Secrets, so the last reading stands in for a cache. Live reads read them again.

use super::objects::typed;
use super::secrets::{Secrets, Stored};
use crate::clock;
use crate::context::Context;
use crate::kubernetes::{NOT_FOUND, describe, foreign, timely};
use quorate_core::Pairs;
use quorate_core::model::{
    CertManagerCertificate, CertificateKeys, CertificateSource, Cluster, Credentials, CredentialsSpec, Observation,
    OwnSecret, Purpose, Reads, SHELF_LIFE, Uid,
};
use quorate_manifests::{CERT_MANAGER_CERTIFICATE, read};
use quorate_pki::{Coverage, Keyring};
use std::time::{Duration, Instant};

/// How often Secrets are read, when all is well and when not.
const READ_EVERY: Duration = Duration::from_secs(15);
const READ_AGAIN_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct CredentialsReader {
    credentials: Credentials,
    keyring: Keyring,
    /// `<cluster>-credentials` as it last could be read. Members are still probed with it while it cannot.
    installed: Option<Box<Stored>>,
    last: Option<Reading>,
}

/// When the Secrets were read, and what for.
struct Reading {
    at: Instant,
    cluster: Uid,
    generation: i64,
    member_hosts: Vec<String>,
    /// It took much of the time that a plan keeps. Until something is written it serves live passes too, or slow
    /// Secrets would leave no pass the time to make a repair.
    is_too_slow_to_repeat: bool,
}

impl CredentialsReader {
    pub fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// Never fails: what cannot be read is a fact too, and must hold up no repair.
    pub async fn read(&mut self, context: &Context, observed: &Observation) -> Credentials {
        if !observed.cluster.is_deleting() && self.is_due(observed) {
            Box::pin(self.refresh(context, observed)).await;
        }
        self.credentials.clone()
    }

    pub fn note_write(&mut self) {
        if let Some(last) = &mut self.last {
            last.is_too_slow_to_repeat = false;
        }
    }

    fn is_due(&self, observed: &Observation) -> bool {
        let cluster = &observed.cluster;
        let Some(last) = &self.last else { return true };
        if last.cluster != *cluster.uid() || last.generation != cluster.generation {
            return true;
        }
        if self.needs_none(cluster) {
            return false;
        }
        if last.is_too_slow_to_repeat {
            return last.at.elapsed() >= READ_EVERY;
        }
        let period = if has_problem(&self.credentials) { READ_AGAIN_AFTER } else { READ_EVERY };
        observed.reads == Reads::Live || last.at.elapsed() >= period || last.member_hosts != cluster.member_hosts()
    }

    /// Whether the cluster is plain, and is to stay so.
    fn needs_none(&self, cluster: &Cluster) -> bool {
        let installed = &self.credentials.installed;
        let asks_for_none = cluster.spec.credentials == Some(CredentialsSpec::default());
        let mut templates = cluster.ledger.iter().flat_map(|ledger| ledger.templates.values());
        let uses_none = templates.all(|template| template.security().is_plain());
        asks_for_none && installed.object.is_none() && (installed.problem.is_none() || uses_none)
    }

    async fn refresh(&mut self, context: &Context, observed: &Observation) {
        let cluster = &observed.cluster;
        let mut secrets = Secrets::new(typed(context, &cluster.names));
        let mut credentials = Credentials::default();
        if self.last.as_ref().is_some_and(|last| last.cluster != *cluster.uid()) {
            self.installed = None;
        }
        match secrets.own(&cluster.names.credentials_secret(), &cluster.reference()).await {
            Ok(stored) => self.installed = stored.map(Box::new),
            Err(problem) => credentials.installed.problem = Some(problem),
        }
        if let Some((object, data)) = self.installed.as_deref() {
            credentials.installed.object = Some(object.clone());
            credentials.installed.content = secrets.keyring.read_installed(data, observed.now);
        }
        if let Some(spec) = &cluster.spec.credentials {
            read_sources(context, observed, spec, &mut secrets, &mut credentials).await;
        }
        if credentials.installed.content.to_publish().is_some() {
            let name = cluster.names.tls_secret(Purpose::Application);
            credentials.published = own(&mut secrets, &name, cluster, Keyring::read_published).await;
        }
        self.credentials = credentials;
        self.keyring = secrets.keyring;
        self.last = Some(Reading {
            at: Instant::now(),
            cluster: cluster.uid().clone(),
            generation: cluster.generation,
            member_hosts: cluster.member_hosts(),
            is_too_slow_to_repeat: clock::now().saturating_sub(observed.now) >= SHELF_LIFE / 2,
        });
    }
}

/// Reads whatever the spec takes certificates and the password from.
async fn read_sources(
    context: &Context,
    observed: &Observation,
    spec: &CredentialsSpec,
    secrets: &mut Secrets,
    credentials: &mut Credentials,
) {
    let cluster = &observed.cluster;
    let names = &cluster.names;
    if let Some(at) = &spec.password {
        credentials.password = Some(secrets.password(at).await);
    }
    if spec.certificates.values().any(|source| matches!(source, CertificateSource::Managed { .. })) {
        credentials.authorities = own(secrets, &names.ca_secret(), cluster, Keyring::read_authorities).await;
    }
    let member_hosts = cluster.member_hosts();
    let coverage = Coverage { names, member_hosts: &member_hosts, dns_domain: &observed.surroundings.dns_domain };
    for (&side, source) in &spec.certificates {
        let keys = match source {
            CertificateSource::Managed { .. } => continue,
            CertificateSource::Secret(keys) => keys.clone(),
            CertificateSource::CertManager(_) => {
                for &purpose in side.purposes() {
                    if let Some(certificate) = cert_manager_certificate(context, cluster, purpose).await.transpose() {
                        credentials.cert_manager.insert(purpose, certificate);
                    }
                }
                CertificateKeys::standard(&names.tls_secret(side.supplied_purpose()))
            }
        };
        credentials.supplied.insert(side, secrets.supplied(side, &keys, &coverage, observed.now).await);
    }
}

async fn own<T: Default>(
    secrets: &mut Secrets,
    name: &str,
    cluster: &Cluster,
    read: fn(&mut Keyring, &Pairs) -> T,
) -> OwnSecret<T> {
    match secrets.own(name, &cluster.reference()).await {
        Ok(Some((object, data))) => {
            OwnSecret { object: Some(object), content: read(&mut secrets.keyring, &data), problem: None }
        }
        Ok(None) => OwnSecret::default(),
        Err(problem) => OwnSecret { problem: Some(problem), ..OwnSecret::default() },
    }
}

/// None also if cert-manager is not installed, which the attempt to create it will then say.
async fn cert_manager_certificate(
    context: &Context,
    cluster: &Cluster,
    purpose: Purpose,
) -> Result<Option<CertManagerCertificate>, String> {
    let (api_version, kind) = CERT_MANAGER_CERTIFICATE;
    let api = foreign(&context.client, api_version, kind, Some(&cluster.names.namespace));
    let name = cluster.names.tls_secret(purpose);
    match timely(api.get(&name)).await {
        Ok(certificate) => Ok(Some(read::cert_manager_certificate(&certificate))),
        Err(kube::Error::Api(status)) if status.code == NOT_FOUND => Ok(None),
        Err(error) => Err(format!("read the Certificate {name}: {}", describe(&error))),
    }
}

fn has_problem(credentials: &Credentials) -> bool {
    let own_problems =
        [&credentials.installed.problem, &credentials.authorities.problem, &credentials.published.problem];
    own_problems.into_iter().any(Option::is_some)
        || credentials.supplied.values().any(Result::is_err)
        || credentials.cert_manager.values().any(Result::is_err)
        || matches!(credentials.password, Some(Err(_)))
}
