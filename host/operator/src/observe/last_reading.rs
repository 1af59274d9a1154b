//! When a cluster's Secrets must be read again. There is no watch on them, so the last reading stands in for a cache.

use quorate_core::Timestamp;
use quorate_core::model::{
    CertManagerCertificate, Certificate, Cluster, Credentials, CredentialsSpec, Issuance, Observation, Reads,
    SHELF_LIFE, Uid,
};
use std::time::{Duration, Instant};

/// How often Secrets are read, when all is well and when not.
const READ_EVERY: Duration = Duration::from_secs(15);
const READ_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// Seconds after which unchanged Secrets are checked all the same, for an intermediate certificate that has expired.
const CHECK_EVERY: u64 = 600;

/// When the Secrets were read, and what for.
pub struct LastReading {
    /// When it was made, or last confirmed.
    at: Instant,
    /// The time for which its certificates were checked.
    checked_for: Timestamp,
    cluster: Uid,
    generation: i64,
    member_hosts: Vec<String>,
    /// It took much of the time that a plan keeps. Until something is written it serves live passes too, or slow
    /// Secrets would leave no pass the time to make a repair.
    is_too_slow_to_repeat: bool,
}

impl LastReading {
    /// A reading for this observation, which has just ended.
    pub fn new(observed: &Observation, ended: Timestamp) -> Self {
        let cluster = &observed.cluster;
        Self {
            at: Instant::now(),
            checked_for: observed.now,
            cluster: cluster.uid().clone(),
            generation: cluster.generation,
            member_hosts: cluster.member_hosts(),
            is_too_slow_to_repeat: ended.saturating_sub(observed.now) >= SHELF_LIFE / 2,
        }
    }

    pub fn is_of(&self, cluster: &Cluster) -> bool {
        self.cluster == *cluster.uid()
    }

    fn is_for_spec_of(&self, cluster: &Cluster) -> bool {
        self.is_of(cluster) && self.generation == cluster.generation
    }

    pub fn note_write(&mut self) {
        self.is_too_slow_to_repeat = false;
    }

    /// Its Secrets have been found unchanged.
    pub fn confirm(&mut self) {
        self.at = Instant::now();
    }

    /// Whether a new reading would find the same, unless a Secret has changed. A pass that may write never counts on it.
    pub fn rests_on_secrets_alone(&self, observed: &Observation, found: &Credentials) -> bool {
        let cluster = &observed.cluster;
        let since_checked = self.checked_for..=observed.now;
        let has_begun_or_ended = |certificate: &Certificate| {
            since_checked.contains(&certificate.not_before) || since_checked.contains(&certificate.not_after)
        };
        observed.reads == Reads::Cached
            && self.is_for_spec_of(cluster)
            && self.member_hosts == cluster.member_hosts()
            && observed.now < self.checked_for + CHECK_EVERY
            && !self.is_too_slow_to_repeat
            && !has_problem(found)
            && found.cert_manager.certificates.is_empty()
            && !certificates(found).any(has_begun_or_ended)
    }

    /// Whether this reading, which found these credentials, will do for an observation made at `now`.
    pub fn serves(&self, observed: &Observation, found: &Credentials, now: Instant) -> bool {
        let cluster = &observed.cluster;
        if !self.is_for_spec_of(cluster) {
            return false;
        }
        if needs_no_secrets(cluster, found) {
            return true;
        }
        let age = now - self.at;
        if self.is_too_slow_to_repeat {
            return age < READ_EVERY;
        }
        let period = if has_problem(found) { READ_AGAIN_AFTER } else { READ_EVERY };
        observed.reads == Reads::Cached && age < period && self.member_hosts == cluster.member_hosts()
    }
}

/// Whether the cluster is plain, and is to stay so.
fn needs_no_secrets(cluster: &Cluster, found: &Credentials) -> bool {
    let asks_for_none = cluster.spec.credentials == Some(CredentialsSpec::default());
    let mut templates = cluster.ledger.iter().flat_map(|ledger| ledger.templates.values());
    let uses_none = templates.all(|template| template.security().is_plain());
    let has_nothing_left = found.installed.object.is_none() && found.cert_manager.certificates.is_empty();
    asks_for_none && has_nothing_left && (found.installed.problem.is_none() || uses_none)
}

fn certificates(found: &Credentials) -> impl Iterator<Item = &Certificate> {
    let chains = found.installed.content.chains.values().chain(found.supplied.values().flatten());
    chains.flat_map(|chain| chain.trust.values().chain(chain.leaves.values()))
}

fn has_problem(credentials: &Credentials) -> bool {
    let own_problems =
        [&credentials.installed.problem, &credentials.authorities.problem, &credentials.published.problem];
    let is_at_rest = |certificate: &Result<CertManagerCertificate, String>| {
        certificate.as_ref().is_ok_and(|certificate| certificate.issuance == Issuance::Ready && !certificate.deleting)
    };
    own_problems.into_iter().any(Option::is_some)
        || credentials.supplied.values().any(Result::is_err)
        || !credentials.cert_manager.certificates.values().all(is_at_rest)
        || matches!(credentials.cert_manager.application, Some(Err(_)))
        || matches!(credentials.password, Some(Err(_)))
        || matches!(credentials.token_key, Some(Err(_)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use kube::core::DynamicObject;
    use quorate_core::model::example::NOW;
    use quorate_core::model::{Chain, Purpose, Side};
    use quorate_manifests::read;
    use serde_json::{Value, json};

    fn observation(reads: Reads, spec: Value) -> Observation {
        let metadata = json!({"namespace": "default", "name": "demo", "uid": "first", "generation": 1});
        let resource: DynamicObject = serde_json::from_value(json!({"metadata": metadata, "spec": spec})).unwrap();
        let cluster = read::cluster(&resource).cluster;
        assert_eq!(cluster.spec.wanted.as_ref().err(), None);
        Observation::new(NOW, reads, cluster)
    }

    fn with_tls(reads: Reads) -> Observation {
        observation(reads, json!({"version": "3.6.17", "tls": {"client": {"managed": {}}}}))
    }

    fn serves_after(seconds: u64, last: &LastReading, observed: &Observation) -> bool {
        last.serves(observed, &Credentials::default(), last.at + Duration::from_secs(seconds))
    }

    #[test]
    fn a_reading_serves_cached_passes_for_a_while_and_no_live_pass() {
        let cached = with_tls(Reads::Cached);
        let last = LastReading::new(&cached, NOW);
        assert!(serves_after(14, &last, &cached));
        assert!(!serves_after(15, &last, &cached));
        assert!(!serves_after(0, &last, &with_tls(Reads::Live)));
    }

    #[test]
    fn a_secret_with_a_problem_is_read_again_soon() {
        let cached = with_tls(Reads::Cached);
        let last = LastReading::new(&cached, NOW);
        let found = Credentials { password: Some(Err("there is no such Secret".into())), ..Credentials::default() };
        assert!(last.serves(&cached, &found, last.at + Duration::from_secs(1)));
        assert!(!last.serves(&cached, &found, last.at + Duration::from_secs(2)));
    }

    #[test]
    fn a_slow_reading_serves_live_passes_until_something_is_written() {
        let live = with_tls(Reads::Live);
        let mut last = LastReading::new(&live, NOW + SHELF_LIFE);
        assert!(serves_after(14, &last, &live));
        assert!(!serves_after(15, &last, &live));

        last.note_write();
        assert!(!serves_after(0, &last, &live));
    }

    #[test]
    fn no_reading_serves_another_spec_or_another_cluster_of_the_same_name() {
        let last = LastReading::new(&with_tls(Reads::Live), NOW + SHELF_LIFE);

        let mut edited = with_tls(Reads::Cached);
        edited.cluster.generation += 1;
        assert!(!serves_after(0, &last, &edited));

        let mut recreated = with_tls(Reads::Cached);
        recreated.cluster.object.uid = "second".into();
        assert!(!serves_after(0, &last, &recreated));
    }

    #[test]
    fn certificates_are_checked_again_for_a_live_pass_and_once_one_has_expired() {
        let leaf = Certificate {
            fingerprint: Default::default(),
            subject: Default::default(),
            not_before: NOW - 1,
            not_after: NOW + 100,
            pem: "".into(),
        };
        let leaves = [(Purpose::Peer, leaf)].into();
        let chain = Chain { leaves, trust: Default::default(), signed_by: None, stage: String::new() };
        let found = Credentials { supplied: [(Side::Peer, Ok(chain))].into(), ..Credentials::default() };
        let last = LastReading::new(&with_tls(Reads::Live), NOW);
        let stands = |reads, now| last.rests_on_secrets_alone(&Observation { now, ..with_tls(reads) }, &found);
        assert!(stands(Reads::Cached, NOW + 99));
        assert!(!stands(Reads::Cached, NOW + 101));
        assert!(!stands(Reads::Live, NOW + 1));
    }

    #[test]
    fn neither_an_old_reading_nor_a_slow_one_is_kept_for_being_unchanged() {
        let stands = |ended, now| {
            let later = Observation { now, ..with_tls(Reads::Cached) };
            LastReading::new(&with_tls(Reads::Live), ended).rests_on_secrets_alone(&later, &Credentials::default())
        };
        assert!(stands(NOW, NOW + 599));
        assert!(!stands(NOW, NOW + 600));
        assert!(!stands(NOW + SHELF_LIFE, NOW + SHELF_LIFE));
    }

    #[test]
    fn a_plain_cluster_is_read_for_only_once() {
        let live = observation(Reads::Live, json!({"version": "3.6.17"}));
        assert!(serves_after(3600, &LastReading::new(&live, NOW), &live));
    }
}
