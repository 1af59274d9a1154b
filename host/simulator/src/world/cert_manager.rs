//! cert-manager. It writes a leaf and only its issuer's CA straight into a Secret, and again whenever that differs.
//!
//! The issuer `company` has the outside CA, and `other` one of its own. `self-signed` makes each leaf its own CA, and
//! any other does not exist.

use super::World;
use super::api::Api;
use quorate_core::model::{
    CertManagerCertificate, CertManagerOrder, Chain, Credentials, ISSUED_BY, ISSUED_FOR, Issuance, Issuer, Kind,
    Metadata, Object, Published, Purpose, Reference, Side, WriteError,
};
use std::sync::Arc;

/// The name of a Certificate that someone else has made.
const RIVAL: &str = "rival";

/// A Secret as cert-manager last wrote it.
#[derive(Clone, Debug)]
pub struct Issued {
    pub object: Object,
    pub order: CertManagerOrder,
    pub chain: Chain,
}

impl World {
    pub(super) fn run_cert_manager(&mut self) {
        for certificate in Vec::from_iter(self.certificate_objects().cloned()) {
            let issuance = self.serve(&certificate);
            self.set_issuance(&certificate.name, issuance);
        }
    }

    /// It takes one second to notice, and another to issue.
    fn serve(&mut self, certificate: &CertManagerCertificate) -> Issuance {
        let order = &certificate.order;
        let issued_for = self.api.issued.get(&order.secret).and_then(|issued| issued.object.annotation(ISSUED_FOR));
        let has_the_secret = |other: &CertManagerCertificate| {
            other.name != certificate.name && other.order.secret == order.secret && issued_for == Some(&other.name)
        };
        if self.certificate_objects().any(has_the_secret) {
            let since = if let Issuance::Idle { since, .. } = certificate.issuance { since } else { self.now };
            return Issuance::Idle { since, why: "Secret was issued for another Certificate".into() };
        }
        let Issuance::Underway { since, is_renewal, .. } = certificate.issuance else {
            if self.holds_what_is_asked(certificate) {
                return Issuance::Ready;
            }
            return Issuance::Underway { since: self.now, is_renewal: false, why: "Issuing certificate".into() };
        };
        match self.issue(certificate) {
            Some(()) => Issuance::Ready,
            None => Issuance::Underway { since, is_renewal, why: "Referenced \"Issuer\" not found".into() },
        }
    }

    fn holds_what_is_asked(&self, certificate: &CertManagerCertificate) -> bool {
        let Some(issued) = self.api.issued.get(&certificate.order.secret) else { return false };
        let is_overwritten = self.is_published(&certificate.order.secret)
            && self.api.credentials.published.content != Some(as_published(&issued.chain));
        issued.order == certificate.order
            && issued.object.annotation(ISSUED_FOR) == Some(&certificate.name)
            && !is_overwritten
    }

    /// None if the issuer does not exist.
    fn issue(&mut self, certificate: &CertManagerCertificate) -> Option<()> {
        let order = certificate.order.clone();
        let names = &self.api.cluster.names;
        let purpose = Purpose::ALL.iter().find(|purpose| names.issued_secret(**purpose) == order.secret);
        let chain = self.sign(&order, purpose.copied().unwrap_or(Purpose::Application))?;
        let annotations =
            [(ISSUED_FOR.into(), certificate.name.clone()), (ISSUED_BY.into(), order.issuer.name.clone())];
        let metadata = Metadata { annotations: annotations.clone().into(), ..Metadata::default() };
        let object = self.new_object(Kind::Secret, &order.secret, metadata);
        if self.is_published(&order.secret) {
            self.touch(Kind::Secret, &order.secret);
            let published = &mut self.api.credentials.published;
            Arc::make_mut(&mut published.object.get_or_insert(object.clone()).metadata).annotations.extend(annotations);
            published.content = Some(as_published(&chain));
        }
        self.api.issued.insert(order.secret.clone(), Issued { object, order, chain });
        Some(())
    }

    fn is_published(&self, secret: &str) -> bool {
        secret == self.api.cluster.names.tls_secret(Purpose::Application)
    }

    fn certificate_objects(&self) -> impl Iterator<Item = &CertManagerCertificate> {
        self.api.credentials.cert_manager.certificates.values().flatten()
    }

    fn set_issuance(&mut self, name: &str, issuance: Issuance) {
        let Some(certificate) = self.certificate_objects().find(|certificate| certificate.name == name) else { return };
        if certificate.issuance != issuance {
            self.store_certificate(CertManagerCertificate { issuance, ..certificate.clone() });
        }
    }

    fn store_certificate(&mut self, mut certificate: CertManagerCertificate) {
        certificate.version = self.change().to_string();
        self.api.credentials.cert_manager.certificates.insert(certificate.name.clone(), Ok(certificate));
    }

    pub(super) fn order_certificate(&mut self, name: &str, owner: Option<&Reference>, order: &CertManagerOrder) {
        let existing = self.certificate_objects().find(|certificate| certificate.name == name);
        let base = match existing {
            Some(existing) if existing.order == *order => existing.clone(),
            Some(existing) => CertManagerCertificate { issuance: Issuance::Outdated, ..existing.clone() },
            None => CertManagerCertificate { name: name.into(), created: self.now, ..Default::default() },
        };
        let controller = owner.map(|owner| owner.uid.clone());
        self.store_certificate(CertManagerCertificate {
            controller,
            order: order.clone(),
            has_rotation_policy: true,
            has_other_formats: false,
            ..base
        });
    }

    pub(super) fn renew_certificate(&mut self, seen: &CertManagerCertificate) -> Result<(), WriteError> {
        self.require_certificate(seen)?;
        self.begin_renewal(&seen.name);
        Ok(())
    }

    pub(super) fn delete_certificate(&mut self, seen: &CertManagerCertificate) -> Result<(), WriteError> {
        self.require_certificate(seen)?;
        self.api.credentials.cert_manager.certificates.remove(&seen.name);
        self.change();
        Ok(())
    }

    fn require_certificate(&self, seen: &CertManagerCertificate) -> Result<(), WriteError> {
        if self.certificate_objects().any(|present| present == seen) { Ok(()) } else { Err(WriteError::Overtaken) }
    }

    fn begin_renewal(&mut self, name: &str) {
        self.set_issuance(name, Issuance::Underway { since: self.now, is_renewal: true, why: "Renewing".into() });
    }

    /// The time for renewal comes, but for the applications' Certificate, whose turn is weeks away.
    pub(super) fn renew_certificates_that_are_due(&mut self) {
        let not_due = self.api.cluster.names.tls_secret(Purpose::Application);
        let due = self.certificate_objects().filter(|due| due.name != not_due && due.issuance == Issuance::Ready);
        for name in Vec::from_iter(due.map(|certificate| certificate.name.clone())) {
            self.begin_renewal(&name);
        }
    }

    /// What people do to cert-manager's objects. None if the words mean nothing.
    pub(super) fn disturb_cert_manager(&mut self, words: &[&str]) -> Option<()> {
        match *words {
            ["loses", "secrets"] => self.api.issued.clear(),
            ["as", "released"] => self.issue_straight_to_applications()?,
            ["gets", "rival", secret] => {
                let issuer = Issuer { name: "company".into(), ..Issuer::default() };
                self.order_certificate(
                    RIVAL,
                    None,
                    &CertManagerOrder { secret: secret.into(), issuer, ..Default::default() },
                );
                let rival = self.certificate_objects().find(|certificate| certificate.name == RIVAL)?.clone();
                self.issue(&rival)?;
            }
            ["loses", "rival"] => _ = self.api.credentials.cert_manager.certificates.remove(RIVAL)?,
            _ => return None,
        }
        Some(())
    }

    /// Puts things as the last release left them.
    fn issue_straight_to_applications(&mut self) -> Option<()> {
        let names = self.api.cluster.names.clone();
        let name = names.tls_secret(Purpose::Application);
        let mut certificate = self.certificate_objects().find(|certificate| certificate.name == name)?.clone();
        certificate.order.secret = name;
        certificate.has_rotation_policy = false;
        self.api.issued.remove(&names.issued_secret(Purpose::Application));
        self.api.credentials.installed.content.chains.get_mut(&Side::Client)?.leaves.remove(&Purpose::Application);
        self.api.credentials.published = Default::default();
        self.issue(&certificate)?;
        self.store_certificate(certificate);
        Some(())
    }
}

fn as_published(chain: &Chain) -> Published {
    let certificate = chain.leaves.values().next().map(|leaf| leaf.fingerprint.clone());
    Published { certificate, trust: chain.trust.keys().cloned().collect() }
}

/// Reads the Secrets that are issued for one side.
pub(super) fn read_issued(api: &Api, side: Side, credentials: &mut Credentials) {
    for &purpose in side.purposes() {
        let issued = api.issued.get(&api.cluster.names.issued_secret(purpose));
        credentials.cert_manager.secrets.extend(issued.map(|issued| (purpose, issued.object.clone())));
        let chain = issued.map(|issued| issued.chain.clone()).ok_or_else(|| "its Secret does not exist".into());
        if purpose == Purpose::Application {
            credentials.cert_manager.application = Some(chain);
        } else {
            credentials.supplied.insert(side, chain);
        }
    }
}
