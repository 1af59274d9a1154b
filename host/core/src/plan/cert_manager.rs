//! Keeping cert-manager's Certificates as the spec asks, and making chains of what it has issued.

use super::Draft;
use crate::model::{
    Cause, CertManagerCertificate, CertManagerOrder, CertManagerSource, CertificateOrder, CertificateSource,
    ChainOrder, CredentialsSpec, Extras, Purpose, Side, Step, Subject, Write,
};
use std::collections::BTreeSet;

/// The common name in the certificate for applications.
const APPLICATION: &str = "client";

impl Draft<'_> {
    pub(super) fn keep_cert_manager(&mut self, spec: &CredentialsSpec) {
        let cluster = &self.situation.observed.cluster;
        // Until the source has been surveyed, it is not known which Certificates it has.
        if cluster.spec.takes_over && cluster.ledger.is_none() {
            return;
        }
        for &side in Side::ALL {
            match spec.certificates.get(&side) {
                Some(CertificateSource::CertManager(source)) => self.order_certificates(side, source, spec),
                // The operator then publishes nothing, so an earlier release's Certificate is all that renews their Secret.
                Some(CertificateSource::Secret(_)) if side == Side::Client && self.renews_published_secret() => {
                    self.cancel_certificate(Purpose::Operator);
                }
                Some(CertificateSource::Managed { .. } | CertificateSource::Secret(_)) | None => {
                    for &purpose in side.purposes() {
                        self.cancel_certificate(purpose);
                    }
                }
            }
        }
    }

    fn order_certificates(&mut self, side: Side, source: &CertManagerSource, spec: &CredentialsSpec) {
        let situation = self.situation;
        let cluster = &situation.observed.cluster;
        let mut all_are_as_ordered = true;
        for (purpose, subject) in self.subjects(side, APPLICATION) {
            let existing = situation.certificate(purpose);
            let extras = Extras {
                hosts: if purpose == Purpose::Server { spec.extra_hosts.clone() } else { BTreeSet::new() },
                duration: source.duration,
                private_key: source.private_key.clone(),
            };
            let secret = cluster.names.issued_secret(purpose);
            let mut order =
                CertManagerOrder { secret, usages: usages(&subject), subject, issuer: source.issuer.clone(), extras };
            if let Some(existing) = existing {
                keep_additions(&mut order, &existing.order);
            }
            let is_as_ordered = existing.is_some_and(|existing| {
                existing.order == order && existing.has_rotation_policy && existing.is_owned_by(cluster)
            });
            all_are_as_ordered &= is_as_ordered;
            if let Some(inherited) = situation.inherited_certificate(purpose) {
                // Of two Certificates for one Secret, cert-manager goes on serving the one that it served before.
                if inherited.controller.is_none() {
                    self.delete_certificate(inherited, true);
                }
            } else if !is_as_ordered
                && situation.certificate_problem(purpose).is_none()
                && !situation.is_customised(purpose)
            {
                let name = cluster.names.tls_secret(purpose);
                let summary = format!("write the Certificate {name}");
                self.ask_cert_manager(summary, Write::OrderCertificate { name, owner: cluster.reference(), order });
            }
        }
        if side == Side::Client
            && all_are_as_ordered
            && let Some(certificate) = situation.certificate_from_earlier_ca()
        {
            let write = Write::RenewCertificate { certificate: certificate.clone().into(), at: situation.observed.now };
            self.ask_cert_manager(format!("renew the Certificate {}", certificate.name), write);
        }
    }

    fn renews_published_secret(&self) -> bool {
        let certificate = self.situation.certificate(Purpose::Application);
        certificate.is_some_and(|certificate| self.situation.issues_into_published_secret(certificate))
    }

    fn cancel_certificate(&mut self, purpose: Purpose) {
        let situation = self.situation;
        let Some(certificate) = situation.certificate(purpose) else { return };
        let secret = &certificate.order.secret;
        if certificate.is_owned_by(&situation.observed.cluster) && !situation.is_supplied_from(secret) {
            let applications_mount_it = situation.issues_into_published_secret(certificate);
            self.delete_certificate(certificate, applications_mount_it);
        }
    }

    fn delete_certificate(&mut self, certificate: &CertManagerCertificate, keep_secret: bool) {
        if !certificate.deleting {
            let write = Write::DeleteCertificate { certificate: certificate.clone().into(), keep_secret };
            self.ask_cert_manager(format!("delete the Certificate {}", certificate.name), write);
        }
    }

    fn ask_cert_manager(&mut self, summary: String, write: Write) {
        self.propose(Step::new(Cause::Certificates, summary, [write]));
    }

    /// Adds the applications' certificate to the operator's. None while going on without it would lock them out.
    pub(super) fn with_application(&self, mut wanted: ChainOrder) -> Option<ChainOrder> {
        let situation = self.situation;
        let credentials = &situation.observed.credentials;
        let now = situation.observed.now;
        let issued = credentials.cert_manager.application.iter().flatten();
        let installed = credentials.installed.content.chains.get(&Side::Client);
        // The one that is installed stands in for one that cannot be had, so that the operator's is still renewed.
        let from_same_ca = issued.chain(installed).filter(|chain| chain.signed_by == wanted.signer);
        let mut leaves = from_same_ca.filter_map(|chain| chain.leaves.get(&Purpose::Application));
        if let Some(leaf) = leaves.find(|leaf| leaf.not_after >= now) {
            wanted.leaves.insert(Purpose::Application, CertificateOrder::keep(leaf));
            return Some(wanted);
        }
        let changes_ca = installed.is_some_and(|chain| chain.signed_by != wanted.signer);
        let is_urgent = situation.is_running_out(Side::Client);
        if changes_ca && situation.is_in_use(Side::Client) && !is_urgent { None } else { Some(wanted) }
    }
}

fn usages(subject: &Subject) -> BTreeSet<String> {
    let mut usages = BTreeSet::from(["digital signature".to_owned(), "client auth".to_owned()]);
    if !subject.hosts.is_empty() {
        usages.insert("server auth".into());
    }
    usages
}

/// Names and usages that others have added stay, since applications may rely on them.
fn keep_additions(order: &mut CertManagerOrder, existing: &CertManagerOrder) {
    order.subject.hosts.extend(existing.subject.hosts.difference(&existing.extras.hosts).cloned());
    order.usages.extend(existing.usages.iter().cloned());
}
