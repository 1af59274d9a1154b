//! Bringing the installed certificates one stage nearer to what the spec asks for.
//!
//! Nothing here restarts anything. A change that needs a restart changes the Pod template, and the rollout policy and
//! the guard take it from there.

use super::{Draft, authority};
use crate::Timestamp;
use crate::model::{
    AuthorityName, CERT_MANAGER_PREFIX, Cause, CertificateSource, Chain, ChainOrder, CredentialsSpec, ISSUED_FOR,
    InstallOrder, Issuer, Purpose, Side, Step, Subject, TokenKey, Wait, Write,
};
use crate::situation::Situation;
use std::collections::{BTreeMap, BTreeSet};

/// The one annotation of cert-manager's on a Secret that its user sets.
const ALLOW_INJECTION: &str = "cert-manager.io/allow-direct-injection";

impl Draft<'_> {
    pub(super) fn keep_certificates(&mut self) {
        let situation = self.situation;
        self.wait_for_credentials();
        let Some(spec) = &situation.spec().credentials else { return };
        let installed = &situation.observed.credentials.installed;
        if installed.problem.is_some() {
            return;
        }
        let rotating = self.keep_authorities(spec);
        let present = installed.content.unchanged();
        let mut order = present.clone();
        self.advance_chains(spec, &rotating, &mut order.chains);
        if situation.repeats_a_stage(&order) {
            order.reversals = order.reversals.wrapping_add(1);
        }
        if let Some(Ok(digest)) = &situation.observed.credentials.token_key {
            order.token_key = Some(next_token_key(order.token_key, digest));
        }
        let is_unowned = installed.is_unowned(&situation.observed.cluster.reference());
        if order != present || is_unowned {
            self.write_secret(situation.names().credentials_secret(), self.install(order));
        } else {
            self.publish();
        }
        self.keep_cert_manager(spec);
    }

    /// Takes each side's chain to its next stage, and drops one that is neither asked for nor in use.
    fn advance_chains(
        &mut self,
        spec: &CredentialsSpec,
        rotating: &BTreeSet<AuthorityName>,
        chains: &mut BTreeMap<Side, ChainOrder>,
    ) {
        let situation = self.situation;
        chains.retain(|side, _| spec.certificates.contains_key(side) || situation.is_in_use(*side));
        if spec.certificates.is_empty() {
            return;
        }
        let trust_is_settled = situation.is_trust_settled();
        for (&side, source) in &spec.certificates {
            let Some(next) = self.next_chain(side, source, rotating, trust_is_settled) else { continue };
            if let CertificateSource::CertManager(source) = source {
                self.wait_for_change_of_ca(side, &next, &source.issuer);
            }
            chains.insert(side, next);
        }
    }

    /// Between the rollouts of a change of issuer, every member is as the goal has it, and yet the change is not over.
    fn wait_for_change_of_ca(&mut self, side: Side, next: &ChainOrder, issuer: &Issuer) {
        let Some(installed) = self.situation.observed.credentials.installed.content.chains.get(&side) else { return };
        let moves_on = next.signer != installed.signed_by || !next.trust.iter().eq(installed.trust.keys());
        let is_held_up = installed.trust.len() > 1 && self.situation.applications_are_behind(side);
        if moves_on || is_held_up {
            self.wait(Wait::CredentialsPending(format!("the {side} certificates are moving to the CA of {issuer}")));
        }
    }

    /// The next stage may come once members and applications have been given all that is installed.
    fn next_chain(
        &mut self,
        side: Side,
        source: &CertificateSource,
        rotating: &BTreeSet<AuthorityName>,
        trust_is_settled: bool,
    ) -> Option<ChainOrder> {
        let situation = self.situation;
        let chain_if = |stage_is_complete| {
            let wanted = self.wanted_chain(side, source, rotating, stage_is_complete)?;
            Some(self.next_stage(side, wanted, stage_is_complete))
        };
        let only_applications_are_behind = trust_is_settled && situation.applications_are_behind(side);
        let next = chain_if(trust_is_settled && !only_applications_are_behind);
        // A user is named only if it makes a difference: the chain would be another if that user had caught up.
        if only_applications_are_behind
            && let Some(behind) = situation.user_behind()
            && chain_if(true) != next
        {
            self.wait(Wait::CredentialsPending(format!("the change of CA waits for {behind}")));
        }
        next
    }

    pub(super) fn wait_for_credentials(&mut self) {
        for wait in self.situation.credential_waits() {
            self.wait(wait);
        }
    }

    pub(super) fn install(&self, order: InstallOrder) -> Write {
        let observed = self.situation.observed;
        let name = observed.cluster.names.credentials_secret();
        Write::Install { secret: observed.credentials.installed.target(name, &observed.cluster.reference()), order }
    }

    fn write_secret(&mut self, name: String, write: Write) {
        self.propose(Step::new(Cause::Certificates, format!("write the Secret {name}"), [write]));
    }

    /// Gives the authorities that are about to change. They issue nothing until that has been observed.
    fn keep_authorities(&mut self, spec: &CredentialsSpec) -> BTreeSet<AuthorityName> {
        let observed = self.situation.observed;
        let secret = &observed.credentials.authorities;
        let mut rotating = BTreeSet::new();
        if secret.problem.is_some() {
            return rotating;
        }
        let chains = observed.credentials.installed.content.chains.values();
        let signers: Vec<_> = chains.filter_map(|chain| chain.signer(observed.now)).collect();
        let mut authorities: BTreeMap<_, _> = secret.content.iter().map(|(name, ca)| (*name, ca.unchanged())).collect();
        for (side, source) in &spec.certificates {
            let CertificateSource::Managed { terms: Ok(terms), .. } = source else { continue };
            let name = side.authority();
            let present = secret.content.get(&name).cloned().unwrap_or_default();
            let order = authority::rotate(name, &present, terms, &signers, observed.now);
            if order != present.unchanged() {
                rotating.insert(name);
                authorities.insert(name, order);
            }
        }
        let cluster = observed.cluster.reference();
        if !rotating.is_empty() || secret.is_unowned(&cluster) {
            let name = observed.cluster.names.ca_secret();
            let write = Write::StoreAuthorities { secret: secret.target(name.clone(), &cluster), authorities };
            self.write_secret(name, write);
        }
        rotating
    }

    /// Where this side should end up. None while that cannot be known.
    fn wanted_chain(
        &self,
        side: Side,
        source: &CertificateSource,
        rotating: &BTreeSet<AuthorityName>,
        stage_is_complete: bool,
    ) -> Option<ChainOrder> {
        let situation @ Situation { observed, .. } = self.situation;
        let credentials = &observed.credentials;
        if situation.source_problem(side, source).is_some() {
            return None;
        }
        match source {
            CertificateSource::Managed { .. } if rotating.contains(&side.authority()) => None,
            CertificateSource::Managed { terms, application } => authority::issue(
                credentials.authorities.content.get(&side.authority())?,
                self.subjects(side, application),
                terms.as_ref().ok()?,
                credentials.installed.content.chains.get(&side),
                stage_is_complete,
                observed.now,
            ),
            CertificateSource::Secret(_) | CertificateSource::CertManager(_) => {
                let supplied = credentials.supplied.get(&side)?.as_ref().ok()?;
                if !supplied.is_valid(observed.now) {
                    return None;
                }
                let is_with_application = side == Side::Client && situation.asks_cert_manager_for(Purpose::Application);
                if is_with_application {
                    self.with_application(supplied.unchanged())
                } else {
                    Some(supplied.unchanged())
                }
            }
        }
    }

    fn next_stage(&self, side: Side, wanted: ChainOrder, stage_is_complete: bool) -> ChainOrder {
        let situation = self.situation;
        let Some(installed) = situation.observed.credentials.installed.content.chains.get(&side) else { return wanted };
        let present = installed.unchanged();
        let next = if wanted != present && situation.is_in_use(side) {
            advance(installed, wanted, stage_is_complete, situation.observed.now)
        } else {
            wanted
        };
        // A CA that is renewed with its old key signs the same leaves, and which of the two is named is not stored.
        let stores_the_same = next.trust == present.trust && next.leaves == present.leaves;
        if stores_the_same { present } else { next }
    }

    /// Keeps the Secret that applications use.
    fn publish(&mut self) {
        let observed = self.situation.observed;
        let secret = &observed.credentials.published;
        let Some(content) = self.situation.to_publish() else { return };
        let cluster = observed.cluster.reference();
        let is_current = secret.content.as_ref() == Some(&content) && !secret.is_unowned(&cluster);
        let has_marks_of_cert_manager =
            secret.object.as_ref().is_some_and(|secret| secret.annotation(ISSUED_FOR).is_some());
        let needs_no_change = is_current && !has_marks_of_cert_manager;
        if needs_no_change || self.situation.obstacle_to_publishing().is_some() {
            return;
        }
        let name = observed.cluster.names.tls_secret(Purpose::Application);
        let mut secret = secret.target(name.clone(), &cluster);
        secret.metadata.annotations.retain(|key, _| !key.starts_with(CERT_MANAGER_PREFIX) || key == ALLOW_INJECTION);
        self.write_secret(name, Write::Publish { secret, content });
    }

    pub(super) fn subjects(&self, side: Side, application: &str) -> BTreeMap<Purpose, Subject> {
        let subject = |name: &str, hosts| Subject { common_name: name.into(), hosts };
        match side {
            Side::Peer => [(Purpose::Peer, subject("peer", self.member_wildcards()))].into(),
            Side::Server => {
                let mut hosts = self.member_wildcards();
                hosts.extend(self.service_hosts());
                hosts.insert("localhost".into());
                hosts.extend(self.situation.spec().credentials.iter().flat_map(|spec| spec.extra_hosts.clone()));
                [(Purpose::Server, subject("server", hosts))].into()
            }
            Side::Client => BTreeMap::from([
                (Purpose::Operator, subject("root", BTreeSet::new())),
                (Purpose::Application, subject(application, BTreeSet::new())),
            ]),
        }
    }

    /// Wildcards, so that adding a member changes no certificate.
    fn member_wildcards(&self) -> BTreeSet<String> {
        let situation = self.situation;
        let mut hosts = situation.observed.cluster.member_hosts();
        hosts.push(situation.ledger.host(situation.names(), "any"));
        let domains: BTreeSet<_> =
            hosts.iter().filter_map(|host| host.split_once('.')).map(|(_, domain)| domain).collect();
        domains.into_iter().flat_map(|domain| self.spellings(format!("*.{domain}"))).collect()
    }

    fn service_hosts(&self) -> Vec<String> {
        let names = self.situation.names();
        let inherited = self.situation.ledger.source.iter().flat_map(|source| source.services.keys());
        let mut hosts = Vec::new();
        for service in inherited.chain([&names.cluster]) {
            hosts.push(service.clone());
            hosts.push(format!("{service}.{}", names.namespace));
            hosts.extend(self.spellings(format!("{service}.{}.svc", names.namespace)));
        }
        hosts
    }

    /// A host in the cluster's DNS domain both with and without that, and any other as it is.
    fn spellings(&self, host: String) -> Vec<String> {
        let domain = &self.situation.observed.surroundings.dns_domain;
        let short = host.strip_suffix(&format!(".{domain}")).unwrap_or(&host);
        if short.ends_with(".svc") { vec![format!("{short}.{domain}"), short.into()] } else { vec![host] }
    }
}

/// The first that is seen is taken to be the one that members run with, so that upgrading the operator restarts none.
fn next_token_key(last: Option<TokenKey>, digest: &str) -> TokenKey {
    let changes = match last {
        Some(last) if last.digest == digest => last.changes,
        Some(last) => last.changes.saturating_add(1),
        None => 0,
    };
    TokenKey { digest: digest.into(), changes }
}

/// The next stage on the way from one chain to another.
///
/// etcd reads its certificate at each handshake, and its CAs only as it starts. So a change of CA has three stages,
/// with a rollout after each: trust both, present the new, and drop the old.
fn advance(installed: &Chain, wanted: ChainOrder, trust_is_settled: bool, now: Timestamp) -> ChainOrder {
    if !installed.is_valid(now) {
        // What has expired is trusted by nobody, so there is nothing to be careful of.
        return wanted;
    }
    let present = installed.unchanged();
    let same_signer = wanted.signer == present.signer;
    let all_trust_the_new = trust_is_settled && present.trust.is_superset(&wanted.trust);
    let both = &present.trust | &wanted.trust;
    match (all_trust_the_new, same_signer) {
        (false, false) => ChainOrder { trust: both, ..present },
        (true, false) | (false, true) => ChainOrder { trust: both, ..wanted },
        (true, true) => wanted,
    }
}
