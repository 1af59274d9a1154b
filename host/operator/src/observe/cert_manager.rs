//! Reading cert-manager's Certificates, each by its name, and the Secrets that it issues into.

use super::secrets::{Secrets, value};
use crate::context::Context;
use crate::kubernetes::{NOT_FOUND, describe, foreign, timely};
use quorate_core::Timestamp;
use quorate_core::model::{
    CertManager, CertManagerSource, Chain, Cluster, Credentials, ISSUED_FOR, Issuance, Purpose, Side,
};
use quorate_manifests::{CERT_MANAGER_CERTIFICATE, read};
use quorate_pki::{Coverage, KeyPair};
use std::collections::BTreeSet;

const FORBIDDEN: u16 = 403;

/// Certificates must be read before their Secrets. Then one that is Ready has a Secret that is no older.
pub struct Certificates<'a> {
    pub context: &'a Context,
    pub cluster: &'a Cluster,
}

impl Certificates<'_> {
    /// Reads those that the spec asks for, and those `left` from an earlier spec. Gives what may be left next time.
    pub async fn read_own(&self, left: &BTreeSet<Purpose>, found: &mut CertManager) -> BTreeSet<Purpose> {
        let spec = self.cluster.spec.credentials.as_ref();
        let mut still_there = BTreeSet::new();
        for &purpose in Purpose::ALL {
            let is_wanted = spec.is_some_and(|spec| spec.asks_cert_manager_for(purpose));
            if !is_wanted && !left.contains(&purpose) {
                continue;
            }
            let name = self.cluster.names.tls_secret(purpose);
            self.read(&name, is_wanted, found).await;
            let certificate = found.certificates.get(&name);
            let may_be_ours = match certificate {
                Some(Ok(certificate)) => certificate.is_owned_by(self.cluster),
                Some(Err(_)) => true,
                None => false,
            };
            let is_ready = matches!(certificate, Some(Ok(certificate)) if certificate.issuance == Issuance::Ready);
            if is_wanted || may_be_ours {
                still_there.insert(purpose);
            }
            if is_wanted
                && !is_ready
                && let Some(inherited) = self.cluster.inherited_certificate(purpose)
            {
                self.read(&inherited, true, found).await;
            }
        }
        still_there
    }

    /// Reads the Certificate that has written the applications' Secret, if any has.
    pub async fn read_rival(&self, credentials: &mut Credentials) {
        let Some(name) = credentials.published.object.as_ref().and_then(|secret| secret.annotation(ISSUED_FOR)) else {
            return;
        };
        // Anyone who can write the Secret chooses this name, and it becomes part of a URL.
        let is_a_name = name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || matches!(character, '-' | '.'));
        if is_a_name && !credentials.cert_manager.certificates.contains_key(name) {
            self.read(name, false, &mut credentials.cert_manager).await;
        }
    }

    async fn read(&self, name: &str, is_wanted: bool, found: &mut CertManager) {
        let (api_version, kind) = CERT_MANAGER_CERTIFICATE;
        let api = |kind| foreign(&self.context.client, api_version, kind, Some(&self.cluster.names.namespace));
        let certificate = match timely(api(kind).get(name)).await {
            Ok(certificate) => {
                // Without the request, the Certificate's own message is reported.
                let request = match read::request_underway(&certificate) {
                    Some(request) => timely(api("CertificateRequest").get(&request)).await.ok(),
                    None => None,
                };
                Ok(read::cert_manager_certificate(&certificate, request.as_ref()))
            }
            // Also if cert-manager is not installed, which the attempt to create it will then say.
            Err(kube::Error::Api(status)) if status.code == NOT_FOUND => return,
            // A cluster that does not use cert-manager needs no rights to its kinds.
            Err(kube::Error::Api(status)) if status.code == FORBIDDEN && !is_wanted => return,
            Err(error) => Err(format!("read the Certificate {name}: {}", describe(&error))),
        };
        found.certificates.insert(name.into(), certificate);
    }
}

/// Reads and checks what cert-manager has issued for one side.
pub async fn read_issued(
    secrets: &mut Secrets,
    side: Side,
    source: &CertManagerSource,
    coverage: &Coverage<'_>,
    now: Timestamp,
    credentials: &mut Credentials,
) {
    for &purpose in side.purposes() {
        let name = coverage.names.issued_secret(purpose);
        let unusable = |why| format!("the certificate in the Secret {name} cannot be used: {why}");
        let issued = issued(secrets, source, coverage, purpose, &mut credentials.cert_manager).await;
        let keyring = &mut secrets.keyring;
        if purpose == Purpose::Application {
            let operators: Option<&Chain> = credentials.supplied.get(&side).and_then(|chain| chain.as_ref().ok());
            let check = |(leaf, ca): (_, String)| keyring.read_application(leaf, &ca, operators, now).map_err(unusable);
            credentials.cert_manager.application = Some(issued.and_then(check));
        } else {
            let check =
                |(leaf, ca): (_, String)| keyring.read_supplied(side, leaf, &ca, coverage, now).map_err(unusable);
            credentials.supplied.insert(side, issued.and_then(check));
        }
    }
}

/// The certificate with its key, and the CAs.
async fn issued(
    secrets: &Secrets,
    source: &CertManagerSource,
    coverage: &Coverage<'_>,
    purpose: Purpose,
    found: &mut CertManager,
) -> Result<(KeyPair, String), String> {
    let keys = source.keys(coverage.names, purpose);
    let (secret, data) = secrets.existing(&keys.certificate.secret).await?;
    found.secrets.insert(purpose, secret);
    let leaf = KeyPair { certificate: value(&data, &keys.certificate)?, key: value(&data, &keys.key)? };
    if source.ca_secret.is_some() {
        let (_, ca_data) = secrets.existing(&keys.ca.secret).await?;
        return Ok((leaf, value(&ca_data, &keys.ca)?));
    }
    let advice = "if the issuer gives none, put its CA in a Secret, and name that as caName in the issuer's reference";
    Ok((leaf, value(&data, &keys.ca).map_err(|why| format!("{why}: {advice}"))?))
}
