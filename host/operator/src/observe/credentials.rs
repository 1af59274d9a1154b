//! The facts about a cluster's certificates and password.

use super::cert_manager::{Certificates, read_issued};
use super::last_reading::LastReading;
use super::live::typed;
use super::secrets::{Secrets, Stored, Versions};
use crate::clock;
use crate::context::Context;
use quorate_core::model::{
    Authority, AuthorityName, CertificateSource, Cluster, Credentials, CredentialsSpec, Observation, OwnSecret, Purpose,
};
use quorate_pki::{Coverage, Keyring};
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

#[derive(Default)]
pub struct CredentialsReader {
    credentials: Credentials,
    keyring: Keyring,
    /// `<cluster>-credentials` as it last could be read. Members are still probed with it while it cannot.
    installed: Option<Box<Stored>>,
    /// The Certificates that may exist, so that those of an earlier spec are found and no others are looked for.
    ordered: Option<BTreeSet<Purpose>>,
    last: Option<LastReading>,
    versions: Versions,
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

    /// Checking certificates costs more than the rest of a pass, so it is not repeated for Secrets that are unchanged.
    async fn refresh(&mut self, context: &Context, observed: &Observation) {
        if let Some(last) = &mut self.last
            && last.rests_on_secrets_alone(observed, &self.credentials)
            && self.versions.are_current(&typed(context, &observed.cluster.names)).await
        {
            last.confirm();
            return;
        }
        self.read_anew(context, observed).await;
    }

    async fn read_anew(&mut self, context: &Context, observed: &Observation) {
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
        let certificates = Certificates { context, cluster };
        // An earlier operator may have left any, if the cluster has ever had certificates.
        let never_had_any = credentials.installed.object.is_none() && credentials.installed.problem.is_none();
        let left = self
            .ordered
            .take()
            .unwrap_or_else(|| if never_had_any { BTreeSet::new() } else { Purpose::ALL.iter().copied().collect() });
        self.ordered = Some(certificates.read_own(&left, &mut credentials.cert_manager).await);
        if let Some(spec) = &cluster.spec.credentials {
            read_sources(observed, spec, &mut secrets, &mut credentials).await;
        }
        let spec = cluster.spec.credentials.as_ref();
        if spec.is_some_and(CredentialsSpec::issues_for_applications) || credentials.to_publish(spec).is_some() {
            credentials.published = secrets.published(&cluster.names.tls_secret(Purpose::Application)).await;
            certificates.read_rival(&mut credentials).await;
        }
        self.credentials = credentials;
        self.versions = secrets.versions();
        self.keyring = secrets.keyring;
        self.last = Some(LastReading::new(observed, clock::now()));
    }
}

/// Reads whatever the spec takes certificates and the password from.
async fn read_sources(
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
    if let Some(at) = &spec.token_key {
        credentials.token_key = Some(secrets.digest(at).await);
    }
    if spec.certificates.values().any(|source| matches!(source, CertificateSource::Managed { .. })) {
        credentials.authorities = authorities(secrets, cluster).await;
    }
    let member_hosts = cluster.member_hosts();
    let coverage = Coverage { names, member_hosts: &member_hosts, dns_domain: &observed.surroundings.dns_domain };
    for (&side, source) in &spec.certificates {
        match source {
            CertificateSource::Managed { .. } => {}
            CertificateSource::Secret(keys) => {
                credentials.supplied.insert(side, secrets.supplied(side, keys, &coverage, observed.now).await);
            }
            CertificateSource::CertManager(source) => {
                read_issued(secrets, side, source, &coverage, observed.now, credentials).await;
            }
        }
    }
}

async fn authorities(secrets: &mut Secrets, cluster: &Cluster) -> OwnSecret<BTreeMap<AuthorityName, Authority>> {
    match secrets.own(&cluster.names.ca_secret(), &cluster.reference()).await {
        Ok(Some((object, data))) => {
            OwnSecret { object: Some(object), content: secrets.keyring.read_authorities(&data), ..OwnSecret::default() }
        }
        Ok(None) => OwnSecret::default(),
        Err(problem) => OwnSecret { problem: Some(problem), ..OwnSecret::default() },
    }
}
