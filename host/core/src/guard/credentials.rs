//! The rules for certificates and passwords: members never distrust each other, and the operator is never locked out.

use super::{Check, Review, Verdict};
use crate::model::{
    AuthRequest, AuthorityName, AuthorityOrder, CertManagerCertificate, CertificateOrder, Chain, ChainOrder,
    InstallOrder, Installed, Passwords, Published, Purpose, SecretTarget, Side, Write, is_secret_of,
};
use std::collections::BTreeMap;

impl<'a> Review<'a> {
    fn installed(self) -> &'a Installed {
        &self.situation.observed.credentials.installed.content
    }

    pub(super) fn our_secret(self, secret: &SecretTarget) -> Verdict {
        let cluster = self.situation.observed.cluster.reference();
        let is_ours = secret.existing.as_ref().is_none_or(|existing| is_secret_of(existing, &cluster));
        self.require(Check::SecretIsOurs, is_ours, format_args!("the Secret {} is not this cluster's", secret.name))
    }

    /// A create of this kind is an apply, which would take over whatever has the name.
    pub(super) fn order_certificate(self, name: &str) -> Verdict {
        let observed = self.situation.observed;
        let is_ours = match observed.credentials.cert_manager.certificates.get(name) {
            None => true,
            Some(Ok(certificate)) => certificate.controller.as_ref().is_none_or(|uid| uid == observed.cluster.uid()),
            Some(Err(_)) => false,
        };
        self.require(Check::CertificateIsOurs, is_ours, format_args!("the Certificate {name} may be someone else's"))
    }

    pub(super) fn our_certificate(self, certificate: &CertManagerCertificate) -> Verdict {
        let is_ours = certificate.is_owned_by(&self.situation.observed.cluster);
        let why = format_args!("the Certificate {} is not this cluster's", certificate.name);
        self.require(Check::CertificateIsOurs, is_ours, why)
    }

    /// Only one whose Secret is not needed, or will be renewed by another.
    pub(super) fn delete_certificate(self, certificate: &CertManagerCertificate) -> Verdict {
        let situation = self.situation;
        let asked_for = || Purpose::ALL.iter().copied().filter(|purpose| situation.asks_cert_manager_for(*purpose));
        let is_replaced = asked_for().any(|purpose| situation.inherited_certificate(purpose) == Some(certificate));
        if is_replaced && certificate.controller.is_none() {
            return Ok(());
        }
        self.our_certificate(certificate)?;
        let spec_is_unreadable = situation.spec().credentials.is_none();
        let is_asked_for = asked_for().any(|purpose| situation.names().tls_secret(purpose) == certificate.name);
        let is_wanted = spec_is_unreadable || is_asked_for || situation.is_supplied_from(&certificate.order.secret);
        let why = format_args!("nothing else would renew the Secret {}", certificate.order.secret);
        self.require(Check::WantedCertificateStays, !is_wanted, why)
    }

    /// A CA whose key is gone cannot renew, and its certificates would expire before another CA was trusted.
    pub(super) fn store_authorities(self, next: &BTreeMap<AuthorityName, AuthorityOrder>) -> Verdict {
        let observed = self.situation.observed;
        for (name, present) in &observed.credentials.authorities.content {
            for ca in present.newest.iter().chain(&present.previous) {
                let signs =
                    self.installed().chains.values().any(|chain| chain.signer(observed.now) == Some(&ca.fingerprint));
                let stays = next.get(name).is_some_and(|order| {
                    order.newest == Some(CertificateOrder::keep(ca)) || order.previous.as_ref() == Some(&ca.fingerprint)
                });
                let why = format_args!("the {name} CA that it drops has signed certificates that are in use");
                self.require(Check::SigningKeyStays, stays || !signs, why)?;
            }
        }
        Ok(())
    }

    pub(super) fn install(self, order: &InstallOrder, earlier: &[Write]) -> Verdict {
        for (side, present) in self.installed().chains.iter().filter(|(side, _)| self.situation.is_in_use(**side)) {
            let next = order.chains.get(side);
            let why = format_args!("members still use the {side} certificates");
            self.require(Check::UsedChainStays, next.is_some(), why)?;
            if let Some(next) = next.filter(|next| **next != present.unchanged()) {
                self.change_chain(*side, present, next)?;
            }
        }
        let why = "a member that is recorded at that stage may have loaded other CAs since";
        self.require(Check::StageIsNotRepeated, !self.situation.repeats_a_stage(order), why)?;
        self.record_passwords(order.passwords, earlier)
    }

    /// A member knows only the CAs that were installed when it started.
    fn change_chain(self, side: Side, present: &Chain, next: &ChainOrder) -> Verdict {
        let trusts_its_signer = next.signer.as_ref().is_some_and(|signer| next.trust.contains(signer));
        let why = format_args!("no trusted CA signs the {side} certificates");
        self.require(Check::SignerIsTrusted, trusts_its_signer, why)?;
        if !present.is_valid(self.situation.observed.now) {
            // Nobody accepts these any more, so any others are better.
            return Ok(());
        }
        let all_have_loaded = self.situation.is_trust_settled();
        let keeps_signer = next.signer == present.signed_by;
        let signer_is_installed = next.signer.as_ref().is_some_and(|signer| present.trust.contains_key(signer));
        let all_trust_the_signer = keeps_signer || (signer_is_installed && all_have_loaded);
        let why = format_args!("not every member trusts the new {side} CA yet");
        self.require(Check::NewSignerIsLoadedFirst, all_trust_the_signer, why)?;

        let drops_a_ca = present.trust.keys().any(|ca| !next.trust.contains(ca));
        let old_ca_is_out_of_use = keeps_signer && all_have_loaded;
        let why = format_args!("a member may still show a certificate from the old {side} CA");
        self.require(Check::OldCaIsDroppedLast, !drops_a_ca || old_ca_is_out_of_use, why)?;

        let takes_nothing_away = keeps_signer && !drops_a_ca;
        let locks_nobody_out = takes_nothing_away || !self.situation.applications_are_behind(side);
        let why = format_args!("applications have not been given the present {side} certificates yet");
        self.require(Check::ApplicationsComeFirst, locks_nobody_out, why)
    }

    pub(super) fn publish(self, secret: &SecretTarget, content: &Published) -> Verdict {
        let situation = self.situation;
        let is_ours = secret.existing.as_ref().is_none_or(|existing| situation.may_publish_over(existing));
        self.require(Check::SecretIsOurs, is_ours, format_args!("the Secret {} is not this cluster's", secret.name))?;
        let why = format_args!("cert-manager would write the Secret {} again", secret.name);
        self.require(Check::NothingElseIssuesThere, situation.rival_for_published().is_none(), why)?;
        let is_installed = situation.to_publish().as_ref() == Some(content);
        self.require(Check::PublishesWhatIsInstalled, is_installed, "applications get only what members accept")
    }

    pub(super) fn change_authentication(self, request: AuthRequest) -> Verdict {
        self.guard.quorate(self.view())?;
        let recorded = self.installed().passwords;
        match request {
            AuthRequest::Enable(password) => {
                let is_recorded = recorded.next == Some(password);
                self.require(Check::PasswordIsRecordedFirst, is_recorded, "the password must be recorded first")
            }
            AuthRequest::Disable => {
                let spec_wants_it_off =
                    self.situation.spec().credentials.as_ref().is_some_and(|spec| spec.password.is_none());
                let operator_turned_it_on = recorded.current.is_some();
                let why = "only authentication that the operator turned on, and that the spec no longer asks for, is turned off";
                self.require(Check::DisablingIsAskedFor, spec_wants_it_off && operator_turned_it_on, why)
            }
        }
    }

    /// Every password that etcd may have stays recorded.
    fn record_passwords(self, next: Passwords, earlier: &[Write]) -> Verdict {
        let credentials = &self.situation.observed.credentials;
        let recorded = self.installed().passwords;
        let current = recorded.current.map(|(password, _)| password);
        let request_in =
            |write: &Write| if let Write::EtcdAuth { request, .. } = write { Some(*request) } else { None };
        let just_requested = earlier.iter().find_map(request_in);
        let possible = match (just_requested, credentials.doubted_password_works) {
            (Some(AuthRequest::Enable(password)), _) => [Some(password), None],
            (Some(AuthRequest::Disable), _) => [None, None],
            (None, Some(true)) => [recorded.next, None],
            (None, Some(false)) => [current, None],
            (None, None) => [current, recorded.next],
        };
        let kept = [next.current.map(|(password, _)| password), next.next];
        let all_stay = possible.iter().all(|password| password.is_none() || kept.contains(password));
        self.require(Check::PossiblePasswordStays, all_stay, "it forgets a password that root may still have")
    }
}
