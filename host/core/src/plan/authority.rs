//! The operator's own CA: when it is rotated, which of the two signs, and when a certificate is renewed.

use crate::Timestamp;
use crate::model::{
    Authority, AuthorityName, AuthorityOrder, Certificate, CertificateOrder, Chain, ChainOrder, Fingerprint, Purpose,
    Subject, Terms,
};
use std::collections::BTreeMap;

/// Starts or ends a rotation when it is time. `signers` are the CAs of the certificates in use.
pub(super) fn rotate(
    name: AuthorityName,
    authority: &Authority,
    terms: &Terms,
    signers: &[&Fingerprint],
    now: Timestamp,
) -> AuthorityOrder {
    let mut order = authority.unchanged();
    let overlap_is_over = authority.newest.as_ref().map_or(0, |newest| age(newest, now)) >= 2 * terms.overlap;
    let previous_signs = order.previous.as_ref().is_some_and(|previous| signers.contains(&previous));
    if overlap_is_over && !previous_signs {
        order.previous = None;
    }
    let generation = format!(" generation {}", terms.generation);
    let newest_will_do = authority.newest.as_ref().is_some_and(|newest| {
        now < newest.due_at(terms.ca_lifetime) && newest.subject.common_name.ends_with(&generation)
    });
    if order.previous.is_none() && !newest_will_do {
        let subject = Subject { common_name: format!("quorate {name} CA {now}{generation}"), ..Subject::default() };
        order.previous = authority.newest.as_ref().map(|newest| newest.fingerprint.clone());
        order.newest = Some(CertificateOrder::new(subject, terms.ca_lifetime, now));
    }
    order
}

/// The chain that should be in use, keeping what it can of the one that is. None while there is no CA.
///
/// The old CA goes on renewing until every member trusts the new, so a rollout that is held up expires nothing.
pub(super) fn issue(
    authority: &Authority,
    subjects: BTreeMap<Purpose, Subject>,
    terms: &Terms,
    installed: Option<&Chain>,
    trust_is_settled: bool,
    now: Timestamp,
) -> Option<ChainOrder> {
    let newest = authority.newest.as_ref()?;
    let present_signer = installed.and_then(|chain| chain.signer(now));
    let newest_is_trusted =
        trust_is_settled && installed.is_some_and(|chain| chain.trust.contains_key(&newest.fingerprint));
    let newest_may_sign = newest_is_trusted && age(newest, now) >= terms.overlap;
    let signer = match &authority.previous {
        Some(previous) if present_signer == Some(&previous.fingerprint) && !newest_may_sign => previous,
        Some(_) | None => newest,
    };
    let mut leaves = BTreeMap::new();
    for (purpose, subject) in subjects {
        let present = installed.and_then(|chain| chain.leaves.get(&purpose));
        let will_do = |leaf: &&Certificate| {
            present_signer == Some(&signer.fingerprint)
                && leaf.subject.is_as_ordered(&subject)
                && now < leaf.due_at(terms.lifetime)
        };
        let order = match present.filter(will_do) {
            Some(leaf) => CertificateOrder::keep(leaf),
            None => CertificateOrder::new(subject, terms.lifetime, now),
        };
        leaves.insert(purpose, order);
    }
    let trust = authority.previous.iter().chain([newest]).map(|ca| ca.fingerprint.clone()).collect();
    Some(ChainOrder { trust, signer: Some(signer.fingerprint.clone()), leaves })
}

fn age(certificate: &Certificate, now: Timestamp) -> u64 {
    now.saturating_sub(certificate.issued_at())
}
