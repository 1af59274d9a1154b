//! A cluster whose client certificates come from cert-manager.

use super::{certificate, chain, issuer, settled};
use crate::model::*;

/// With mutual TLS from the CA `ca`, and at rest.
pub fn with_cert_manager() -> Observation {
    let mut observed = settled();
    for side in [Side::Server, Side::Client] {
        observed.ask_for_certificates(side, CertificateSource::CertManager(issuer()));
    }
    for purpose in [Purpose::Server, Purpose::Operator, Purpose::Application] {
        observed.issue(purpose, "ca");
    }
    observed.write_secrets();
    observed.roll_out();
    observed
}

impl Observation {
    /// Puts a certificate from this CA into the Secret that cert-manager keeps for the purpose.
    pub fn issue(&mut self, purpose: Purpose, ca: &str) {
        let leaf = Certificate { not_before: self.now, ..certificate(&format!("{purpose} of {ca} at {}", self.now)) };
        let chain = Ok(Chain { leaves: [(purpose, leaf)].into(), ..chain(&[ca], ca) });
        match purpose {
            Purpose::Peer => _ = self.credentials.supplied.insert(Side::Peer, chain),
            Purpose::Server => _ = self.credentials.supplied.insert(Side::Server, chain),
            Purpose::Operator => _ = self.credentials.supplied.insert(Side::Client, chain),
            Purpose::Application => self.credentials.cert_manager.application = Some(chain),
        }
    }

    pub fn certificate(&mut self, name: &str) -> &mut CertManagerCertificate {
        self.credentials.cert_manager.certificates.get_mut(name).unwrap().as_mut().unwrap()
    }

    /// cert-manager finds it Ready at once.
    pub(super) fn store_certificate(&mut self, name: &str, owner: &Reference, order: &CertManagerOrder) {
        let certificate = CertManagerCertificate {
            name: name.into(),
            controller: Some(owner.uid.clone()),
            order: order.clone(),
            has_rotation_policy: true,
            has_other_formats: false,
            issuance: Issuance::Ready,
            ..Default::default()
        };
        self.credentials.cert_manager.certificates.insert(name.into(), Ok(certificate));
    }
}
