//! The facts about a cluster's certificates and password.

use super::last_reading::LastReading;
use super::objects::typed;
use super::secrets::{Secrets, Stored};
use crate::clock;
use crate::context::Context;
use crate::kubernetes::{NOT_FOUND, describe, foreign, timely};
use quorate_core::Pairs;
use quorate_core::model::{
    CertManagerCertificate, CertificateKeys, CertificateSource, Cluster, Credentials, CredentialsSpec, Observation,
    OwnSecret, Purpose,
};
use quorate_manifests::{CERT_MANAGER_CERTIFICATE, read};
use quorate_pki::{Coverage, Keyring};
use std::time::Instant;

#[derive(Default)]
pub struct CredentialsReader {
    credentials: Credentials,
    keyring: Keyring,
    /// `<cluster>-credentials` as it last could be read. Members are still probed with it while it cannot.
    installed: Option<Box<Stored>>,
    last: Option<LastReading>,
}

impl CredentialsReader {
    pub fn keyring(&self) -> &Keyring {
        &self.keyring
    }

    /// Never fails: what cannot be read is a fact too, and must hold up no repair.
    pub async fn read(&mut self, context: &Context, observed: &Observation) -> Credentials {
        let is_fresh = self.last.as_ref().is_some_and(|last| last.serves(observed, &self.credentials, Instant::now()));
        if !is_fresh && !observed.cluster.is_deleting() {
            Box::pin(self.refresh(context, observed)).await;
        }
        self.credentials.clone()
    }

    pub fn note_write(&mut self) {
        if let Some(last) = &mut self.last {
            last.note_write();
        }
    }

    async fn refresh(&mut self, context: &Context, observed: &Observation) {
        let cluster = &observed.cluster;
        let mut secrets = Secrets::new(typed(context, &cluster.names));
        let mut credentials = Credentials::default();
        if self.last.as_ref().is_some_and(|last| !last.is_of(cluster)) {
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
        self.last = Some(LastReading::new(observed, clock::now()));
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
