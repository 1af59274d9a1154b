//! Whose cert-manager's Certificates are, and whether it has issued what the spec asks for.

use super::Situation;
use crate::Timestamp;
use crate::model::{
    CertManagerCertificate, CertManagerSource, CertificateSource, Chain, ISSUED_BY, ISSUED_FOR, Issuance, Purpose,
    Side, Wait,
};

/// Seconds for which cert-manager may be at work before that is a problem.
const TIME_TO_ISSUE: u64 = 20;
const TIME_TO_RENEW: u64 = 600;

impl<'a> Situation<'a> {
    /// The Certificate that has the name of the operator's own for this purpose.
    pub fn certificate(self, purpose: Purpose) -> Option<&'a CertManagerCertificate> {
        self.observed.credentials.cert_manager.certificates.get(&self.names().tls_secret(purpose))?.as_ref().ok()
    }

    /// Why that Certificate must not be written.
    pub fn certificate_problem(self, purpose: Purpose) -> Option<String> {
        let name = self.names().tls_secret(purpose);
        match self.observed.credentials.cert_manager.certificates.get(&name)? {
            Err(why) => Some(why.clone()),
            Ok(certificate) if certificate.controller.is_none() => None,
            Ok(certificate) if certificate.is_owned_by(&self.observed.cluster) => None,
            Ok(_) => Some(format!("the Certificate {name} belongs to something else")),
        }
    }

    /// Whether someone has made their own of the Certificate that an earlier release had issue into the applications'
    /// Secret. Pointing it elsewhere would take their keystores away, or begin a fight with whatever declares it.
    pub fn is_customised(self, purpose: Purpose) -> bool {
        let Some(certificate) = self.certificate(purpose) else { return false };
        let has_been_changed = certificate.controller.is_none() || certificate.has_other_formats;
        has_been_changed && self.issues_into_published_secret(certificate)
    }

    /// Whether it issues straight into the Secret that applications mount, as an earlier release had it.
    pub fn issues_into_published_secret(self, certificate: &CertManagerCertificate) -> bool {
        certificate.order.secret == self.names().tls_secret(Purpose::Application)
    }

    /// The Certificate of the operator that this cluster was adopted from, while it issues into the same Secret.
    pub fn inherited_certificate(self, purpose: Purpose) -> Option<&'a CertManagerCertificate> {
        let name = self.observed.cluster.inherited_certificate(purpose)?;
        let certificate = self.observed.credentials.cert_manager.certificates.get(&name)?.as_ref().ok()?;
        if certificate.order.secret == self.names().issued_secret(purpose) { Some(certificate) } else { None }
    }

    /// Whether the spec has cert-manager issue the certificate for this purpose.
    pub fn asks_cert_manager_for(self, purpose: Purpose) -> bool {
        self.spec().credentials.as_ref().is_some_and(|spec| spec.asks_cert_manager_for(purpose))
    }

    /// Whether the spec names this Secret as one that the user supplies, so that it must go on being renewed.
    pub fn is_supplied_from(self, secret: &str) -> bool {
        self.spec().credentials.iter().flat_map(|spec| spec.certificates.values()).any(|source| match source {
            CertificateSource::Secret(keys) => keys.certificate.secret == secret || keys.ca.secret == secret,
            CertificateSource::Managed { .. } | CertificateSource::CertManager(_) => false,
        })
    }

    /// What keeps this side's certificates from being those that the spec asks for.
    pub fn cert_manager_wait(self, side: Side, source: &CertManagerSource) -> Option<Wait> {
        let waits: Vec<_> = side.purposes().iter().filter_map(|purpose| self.wait_to_issue(*purpose, source)).collect();
        let worst = waits.iter().find(|wait| wait.stall_reason().is_some()).or(waits.first());
        if worst.is_none() && side == Side::Client { self.wait_for_one_client_ca(source) } else { worst.cloned() }
    }

    fn wait_to_issue(self, purpose: Purpose, source: &CertManagerSource) -> Option<Wait> {
        if let Some(problem) = self.certificate_problem(purpose) {
            return Some(Wait::BadCredentials(problem));
        }
        if let Some(inherited) = self.inherited_certificate(purpose) {
            let message = format!("the source's Certificate {} is replaced once it has no owner", inherited.name);
            return Some(Wait::CredentialsPending(message));
        }
        if self.is_customised(purpose) {
            let name = self.names().tls_secret(purpose);
            return Some(Wait::BadCredentials(format!(
                "the Certificate {name} has been customised, and issues into the Secret that the operator keeps for \
                 applications. Give a copy of it another name and secretName for those that need it, and delete it"
            )));
        }
        self.wait_for_issuance(purpose, source)
    }

    /// For a Certificate that is the operator's to write: how far cert-manager has got with it.
    fn wait_for_issuance(self, purpose: Purpose, source: &CertManagerSource) -> Option<Wait> {
        let name = self.names().tls_secret(purpose);
        let not_issued = format_args!("cert-manager has not issued the Certificate {name} from {}", source.issuer);
        let is_ordered = |certificate: &&CertManagerCertificate| {
            certificate.order.issuer == source.issuer && certificate.order.secret == self.names().issued_secret(purpose)
        };
        let Some(certificate) = self.certificate(purpose).filter(is_ordered) else {
            return Some(Wait::CredentialsPending(format!("{not_issued} yet")));
        };
        let secret = self.observed.credentials.cert_manager.secrets.get(&purpose);
        let rival = secret.and_then(|secret| secret.annotation(ISSUED_FOR)).filter(|other| *other != name);
        let other_issuer =
            secret.and_then(|secret| secret.annotation(ISSUED_BY)).filter(|by| *by != source.issuer.name);
        let unusable = self.issued_chain(purpose).and_then(|chain| chain.as_ref().err());
        let secret_will_do = rival.is_none() && other_issuer.is_none() && unusable.is_none();
        match &certificate.issuance {
            // A backup tool restores the Secret, and no status.
            Issuance::Unseen if secret_will_do => None,
            Issuance::Unseen => {
                let message = format!("{not_issued}, and has given it no status: see that cert-manager is running");
                Some(self.bad_after(certificate.created + TIME_TO_ISSUE, message))
            }
            Issuance::Outdated => Some(Wait::CredentialsPending(format!("{not_issued}: it has not seen the change"))),
            Issuance::Underway { since, is_renewal: true, why } if self.observed.now >= since + TIME_TO_RENEW => {
                Some(Wait::BadCredentials(format!("cert-manager has not renewed the Certificate {name}: {why}")))
            }
            Issuance::Ready | Issuance::Underway { is_renewal: true, .. } => {
                let why = unusable?;
                Some(Wait::BadCredentials(format!("cert-manager has not issued a usable certificate: {why}")))
            }
            Issuance::Underway { since, is_renewal: false, why } => {
                Some(self.bad_after(since + TIME_TO_ISSUE, format!("{not_issued}: {why}")))
            }
            Issuance::Failed(why) => Some(Wait::BadCredentials(format!(
                "{not_issued}: {why}. Put that right, and run `cmctl renew {name}`, or it waits an hour or more"
            ))),
            Issuance::Idle { since, why } => {
                let why = match rival {
                    Some(other) => {
                        format!("its Secret was issued for the Certificate {other}: delete that Certificate")
                    }
                    None => why.clone(),
                };
                Some(self.bad_after(since + TIME_TO_ISSUE, format!("{not_issued}: {why}")))
            }
        }
    }

    fn bad_after(self, deadline: Timestamp, message: String) -> Wait {
        if self.observed.now >= deadline { Wait::BadCredentials(message) } else { Wait::CredentialsPending(message) }
    }

    fn issued_chain(self, purpose: Purpose) -> Option<&'a Result<Chain, String>> {
        let credentials = &self.observed.credentials;
        match purpose {
            Purpose::Peer => credentials.supplied.get(&Side::Peer),
            Purpose::Server => credentials.supplied.get(&Side::Server),
            Purpose::Operator => credentials.supplied.get(&Side::Client),
            Purpose::Application => credentials.cert_manager.application.as_ref(),
        }
    }

    /// Members trust the CA of the operator's certificate, so the applications' must come from the same.
    fn wait_for_one_client_ca(self, source: &CertManagerSource) -> Option<Wait> {
        let (operator, _) = self.client_chains_at_odds()?;
        let issuer = &source.issuer;
        if operator.is_self_signed() {
            return Some(Wait::BadCredentials(format!(
                "no application could connect: {issuer} makes each certificate its own CA, as a selfSigned issuer \
                 does, so members would trust only the operator's. Have it issue a CA, and name an issuer of the kind \
                 `ca` in operatorClientIssuerRef"
            )));
        }
        let cause = format!("{issuer} has signed the operator's and the applications' certificates with different CAs");
        if self.certificate_from_earlier_ca().is_some() {
            return Some(Wait::CredentialsPending(format!("{cause}, so the older is issued again")));
        }
        let names = Side::Client.purposes().iter().map(|purpose| self.names().tls_secret(*purpose));
        Some(Wait::BadCredentials(format!("{cause}: run `cmctl renew {}`", Vec::from_iter(names).join(" "))))
    }

    /// The operator's chain and the applications', if each is usable and they have different CAs.
    fn client_chains_at_odds(self) -> Option<(&'a Chain, &'a Chain)> {
        let operator = self.issued_chain(Purpose::Operator)?.as_ref().ok()?;
        let application = self.issued_chain(Purpose::Application)?.as_ref().ok()?;
        if operator.signed_by == application.signed_by { None } else { Some((operator, application)) }
    }

    /// The client Certificate that an issuer's change of CA has left behind.
    ///
    /// cert-manager issues nothing again for a new CA. So the two would agree only at the later one's renewal, by when
    /// the copy of the other that is in use may have expired.
    pub fn certificate_from_earlier_ca(self) -> Option<&'a CertManagerCertificate> {
        let (operator, application) = self.client_chains_at_odds()?;
        let of_operator = self.certificate(Purpose::Operator)?;
        let of_application = self.certificate(Purpose::Application)?;
        let both_are_ready = of_operator.issuance == Issuance::Ready && of_application.issuance == Issuance::Ready;
        if !both_are_ready || of_operator.order.issuer != of_application.order.issuer || operator.is_self_signed() {
            return None;
        }
        let operators_leaf = operator.leaves.get(&Purpose::Operator)?;
        if application.leaves.get(&Purpose::Application)?.not_before <= operators_leaf.not_before {
            return Some(of_application);
        }
        // After an upgrade, the applications' is newer only for having been moved. Following it would restart members.
        let published = self.observed.credentials.published.object.as_ref();
        let is_just_upgraded =
            published.is_some_and(|secret| secret.annotation(ISSUED_FOR) == Some(&of_application.name));
        if is_just_upgraded { None } else { Some(of_operator) }
    }
}
