//! The operator's own CA: issuing certificates, renewing them early, and rotating itself.

use super::chain::{Chain, Leaf, Purpose, facts};
use quorate_api::security::Managed;
use quorate_core::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use std::{collections::BTreeSet, time::Duration};

/// Certificates start this long before they are made, for clocks that are behind.
const SKEW: u64 = 300;

/// In seconds.
pub struct Terms {
    lifetime: u64,
    ca_lifetime: u64,
    overlap: u64,
    generation: i32,
}

/// What a certificate should say.
pub struct Order {
    pub purpose: Purpose,
    pub common_name: String,
    pub hosts: BTreeSet<String>,
}

/// A CA, and during a rotation the one before it.
#[derive(Clone, Default, PartialEq)]
pub struct Authority {
    pub newest: Option<Leaf>,
    pub previous: Option<Leaf>,
}

impl Terms {
    pub fn new(managed: &Managed) -> Result<Self, String> {
        let seconds = |text: &str| match text.parse::<jiff::SignedDuration>() {
            Ok(duration) => Ok(duration.as_secs().clamp(0, 100 * 365 * 86_400).unsigned_abs()),
            Err(_) => Err(format!("`{text}` is not a duration such as 2160h")),
        };
        let ca_lifetime = seconds(&managed.ca_lifetime)?;
        let overlap = seconds(&managed.ca_overlap)?.min(ca_lifetime / 9);
        Ok(Self { lifetime: seconds(&managed.lifetime)?, ca_lifetime, overlap, generation: managed.ca_generation })
    }

    fn suffix(&self) -> String {
        format!(" generation {}", self.generation)
    }
}

fn age(leaf: &Leaf, now: Timestamp) -> u64 {
    facts(&leaf.certificate).map_or(u64::MAX, |it| now.saturating_sub(it.not_before + SKEW))
}

/// When two thirds will have passed of its own lifetime, or of this one if that is shorter.
fn due_at(leaf: &Leaf, lifetime: u64) -> Timestamp {
    facts(&leaf.certificate).map_or(0, |it| {
        let issued = it.not_before + SKEW;
        issued + it.not_after.saturating_sub(issued).min(lifetime) * 2 / 3
    })
}

/// When the next of these falls due. One that is overdue is a user's, or could not be renewed, and hides no other.
pub fn next_renewal<'a>(leaves: impl IntoIterator<Item = &'a Leaf>, now: Timestamp) -> Option<Timestamp> {
    leaves.into_iter().map(|leaf| due_at(leaf, u64::MAX)).filter(|due| *due > now).min()
}

impl Authority {
    /// Starts or ends a rotation when it is time. `signing` are the CAs of the certificates in use.
    pub fn rotate(
        &mut self,
        name: &str,
        terms: &Terms,
        signing: &[&String],
        now: Timestamp,
    ) -> Result<(), rcgen::Error> {
        let newest_age = self.newest.as_ref().map_or(0, |newest| age(newest, now));
        self.previous.take_if(|old| !signing.contains(&&old.certificate) && newest_age >= 2 * terms.overlap);
        let is_current = |ca: &Leaf| {
            now < due_at(ca, terms.ca_lifetime)
                && facts(&ca.certificate).is_some_and(|it| it.common_name.ends_with(&terms.suffix()))
        };
        if self.previous.is_none() && !self.newest.as_ref().is_some_and(is_current) {
            let mut params = parameters(&format!("{name} CA {now}{}", terms.suffix()), terms.ca_lifetime, now);
            params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
            params.key_usages = vec![KeyUsagePurpose::KeyCertSign];
            let key = KeyPair::generate()?;
            self.previous =
                self.newest.replace(Leaf { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() });
        }
        Ok(())
    }

    /// The chain that should be in use. It keeps what it can of the one that is.
    ///
    /// The old CA goes on renewing until every member trusts the new, so a rollout that is held up expires nothing.
    pub fn issue(
        &self,
        orders: &[Order],
        terms: &Terms,
        installed: Option<&Chain>,
        settled: bool,
        now: Timestamp,
    ) -> Result<Chain, rcgen::Error> {
        let newest = self.newest.as_ref().ok_or(rcgen::Error::CouldNotParseCertificate)?;
        let in_use = installed.and_then(|chain| chain.signer(now));
        let introduced = settled
            && age(newest, now) >= terms.overlap
            && installed.is_some_and(|it| it.trust.contains(&newest.certificate));
        let signer =
            self.previous.as_ref().filter(|old| !introduced && in_use == Some(&old.certificate)).unwrap_or(newest);
        let leaf = |order: &Order| {
            let kept = installed
                .filter(|_| in_use == Some(&signer.certificate))
                .and_then(|chain| chain.leaves.get(&order.purpose));
            let fits = |leaf: &&Leaf| {
                facts(&leaf.certificate)
                    .is_some_and(|it| it.common_name == order.common_name && it.hosts == order.hosts)
            };
            let kept = kept.filter(fits).filter(|leaf| now < due_at(leaf, terms.lifetime)).cloned();
            Ok((order.purpose, kept.map_or_else(|| sign(signer, order, terms.lifetime, now), Ok)?))
        };
        let trust = self.previous.iter().chain([newest]).map(|ca| ca.certificate.clone()).collect();
        Ok(Chain { trust, leaves: orders.iter().map(leaf).collect::<Result<_, rcgen::Error>>()? })
    }
}

fn parameters(common_name: &str, lifetime: u64, now: Timestamp) -> CertificateParams {
    let at = |seconds| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(seconds);
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, common_name);
    (params.not_before, params.not_after) = (at(now.saturating_sub(SKEW)), at(now + lifetime));
    params
}

fn sign(ca: &Leaf, order: &Order, lifetime: u64, now: Timestamp) -> Result<Leaf, rcgen::Error> {
    let mut params = parameters(&order.common_name, lifetime, now);
    params.subject_alt_names = CertificateParams::new(Vec::from_iter(order.hosts.clone()))?.subject_alt_names;
    params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    params.use_authority_key_identifier_extension = true;
    // A server is a client too: etcd's HTTP gateway dials its own gRPC port with that certificate.
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    if !order.hosts.is_empty() {
        params.extended_key_usages.push(ExtendedKeyUsagePurpose::ServerAuth);
        params.subject_alt_names.push(rcgen::SanType::IpAddress(std::net::Ipv4Addr::LOCALHOST.into()));
    }
    let (issuer, key) = (Issuer::from_ca_cert_pem(&ca.certificate, KeyPair::from_pem(&ca.key)?)?, KeyPair::generate()?);
    Ok(Leaf { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
}

#[cfg(test)]
mod tests {
    use super::*;

    const DAY: u64 = 86_400;
    const START: Timestamp = 1_800_000_000;

    fn peers() -> [Order; 1] {
        [Order { purpose: Purpose::Peer, common_name: "peer".into(), hosts: ["*.demo.svc".into()].into() }]
    }

    /// Twelve years with the default terms, in which the operator looks every so many days and each rollout takes so
    /// many. Gives how many rollouts there were.
    ///
    /// Members hold the CAs that they started with, and may show the present certificate or the one before it.
    fn rollouts(look_every: usize, days_each: u64) -> usize {
        let (terms, mut authority) = (Terms::new(&Managed::default()).unwrap(), Authority::default());
        let orders = peers();
        authority.rotate("test", &terms, &[], START).unwrap();
        let mut installed = authority.issue(&orders, &terms, None, true, START).unwrap();
        let (mut oldest_member, mut rollout_ends, mut count) = (installed.trust.clone(), 0, 0);
        for day in (0..12 * 365).step_by(look_every) {
            let now = START + day * DAY;
            let settled = now >= rollout_ends;
            if settled {
                oldest_member = installed.trust.clone();
            }
            authority.rotate("test", &terms, &Vec::from_iter(installed.signer(now)), now).unwrap();
            let wanted = authority.issue(&orders, &terms, Some(&installed), settled, now).unwrap();
            let next = installed.advance(&wanted, settled, now);
            assert!(Chain { trust: oldest_member.clone(), ..next.clone() }.issuer(now).is_ok(), "day {day}");
            assert!(Chain { trust: next.trust.clone(), ..installed.clone() }.signer(now).is_some(), "day {day}");
            if (&next.trust, next.signer(now)) != (&installed.trust, installed.signer(now)) {
                (rollout_ends, count) = (now + days_each * DAY, count + 1);
            }
            installed = next;
        }
        assert_eq!(installed.trust.len(), 1);
        count
    }

    #[test]
    fn certificates_stay_good_through_a_rotation_even_when_its_rollouts_are_held_up() {
        assert_eq!((rollouts(10, 1), rollouts(10, 200)), (3, 3));
    }

    #[test]
    fn the_next_renewal_is_the_first_moment_at_which_a_certificate_is_replaced() {
        let terms = Terms::new(&Managed { lifetime: "1m".into(), ..Managed::default() }).unwrap();
        let (mut authority, orders) = (Authority::default(), peers());
        authority.rotate("test", &terms, &[], START).unwrap();
        let issue = |installed, now| authority.issue(&orders, &terms, installed, true, now).unwrap();
        let (overdue, installed) = (issue(None, START - 50), issue(None, START));
        let due = next_renewal(overdue.leaves.values().chain(installed.leaves.values()), START).unwrap();
        assert_eq!(due, START + 40);
        assert!(issue(Some(&installed), due - 1) == installed && issue(Some(&installed), due) != installed);
    }

    #[test]
    fn certificates_that_expired_while_the_operator_was_down_are_renewed_by_a_ca_that_members_trust() {
        assert_eq!((rollouts(100, 1), rollouts(100, 200)), (3, 3));
    }
}
