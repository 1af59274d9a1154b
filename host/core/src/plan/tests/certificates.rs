use super::NOTHING;
use crate::model::*;
use crate::testing::{CA_LIFETIME, DAY, LIFETIME, OVERLAP, chain, issuer, settled};

fn with_managed_peers() -> Observation {
    let mut observed = settled();
    observed.ask_for_managed(Side::Peer, 0);
    observed.write_secrets();
    // From plaintext, peers first learn to dial with TLS and then to listen.
    observed.roll_out();
    observed.roll_out();
    observed
}

fn peers(observed: &Observation) -> Chain {
    observed.credentials.installed.content.chains[&Side::Peer].clone()
}

fn needs_rollout(observed: &Observation) -> bool {
    observed.situation().next_goal().unwrap().0 != observed.ledger().goal
}

#[test]
fn a_ca_is_stored_before_it_signs_and_applications_get_what_is_installed() {
    let mut observed = settled();
    observed.ask_for_managed(Side::Server, 0);
    observed.ask_for_managed(Side::Client, 0);
    let order = ["demo-ca", "demo-credentials", "demo-client-tls"].map(|name| format!("write the Secret {name}"));
    assert_eq!(observed.write_secrets(), order);

    let hosts = &observed.installed().chains[&Side::Server].leaves[&Purpose::Server].subject.hosts;
    for host in ["demo.default.svc.cluster.local", "*.demo-headless.default.svc", "localhost"] {
        assert!(hosts.contains(host), "{host} is not among {hosts:?}");
    }
}

#[test]
fn a_certificate_is_renewed_after_two_thirds_of_its_life_with_no_restart() {
    let mut observed = with_managed_peers();
    let due = observed.now + LIFETIME * 2 / 3;
    assert_eq!(observed.credentials.installed.content.next_renewal(observed.now), Some(due));
    observed.now = due - 1;
    assert_eq!(observed.write_secrets(), NOTHING);
    observed.now = due;
    assert_eq!(observed.write_secrets(), ["write the Secret demo-credentials"]);
    assert!(!needs_rollout(&observed));
}

#[test]
fn a_change_of_extra_names_issues_one_server_certificate_and_restarts_nothing() {
    let mut observed = settled();
    observed.ask_for_managed(Side::Server, 0);
    observed.write_secrets();
    observed.roll_out();
    for hosts in [vec!["etcd.corp.example", "2001:db8::7"], vec![]] {
        observed.now += 1;
        observed.credentials_spec().extra_hosts = hosts.iter().map(|host| host.to_string()).collect();
        assert_eq!(observed.write_secrets(), ["write the Secret demo-credentials"]);
        assert_eq!(
            observed.installed().leaf(Purpose::Server).unwrap().subject.covers("2001:db8::7"),
            !hosts.is_empty()
        );
        assert!(!needs_rollout(&observed));
    }
}

#[test]
fn a_certificate_with_only_the_ipv4_loopback_is_kept_until_the_spec_asks_for_the_other() {
    let mut observed = settled();
    observed.ask_for_managed(Side::Server, 0);
    observed.write_secrets();
    let server = observed.installed().chains.get_mut(&Side::Server).unwrap();
    server.leaves.get_mut(&Purpose::Server).unwrap().subject.hosts.insert("127.0.0.1".into());
    assert_eq!(observed.write_secrets(), NOTHING);
    observed.credentials_spec().extra_hosts.insert("::1".into());
    assert_eq!(observed.write_secrets(), ["write the Secret demo-credentials"]);
}

#[test]
fn a_cluster_stays_ready_through_a_renewal() {
    let mut observed = with_managed_peers();
    observed.now += LIFETIME * 2 / 3;
    assert_eq!(observed.steps(), ["write the Secret demo-credentials"]);
    assert_eq!(observed.plan().waits, []);
}

#[test]
fn no_repair_waits_behind_cert_manager() {
    let mut observed = settled();
    observed.ask_for_certificates(Side::Peer, CertificateSource::CertManager(issuer()));
    observed.pods.remove("demo-2");
    observed.probes.remove("demo-2");
    let kinds: Vec<_> = observed.writes().iter().map(Write::kind).collect();
    assert!(kinds.contains(&WriteKind::CreatePod));
    assert_eq!(kinds.last(), Some(&WriteKind::OrderCertificate));
}

#[test]
fn a_users_new_ca_is_trusted_then_signs_and_then_stands_alone() {
    let mut observed = settled();
    observed.run_peers_with(chain(&["old"], "old"));
    observed.credentials.supplied.insert(Side::Peer, Ok(chain(&["new"], "new")));
    for stage in [chain(&["new", "old"], "old"), chain(&["new", "old"], "new"), chain(&["new"], "new")] {
        observed.write_secrets();
        assert_eq!(peers(&observed), stage);
        assert!(needs_rollout(&observed));
        observed.roll_out();
    }
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn a_ca_that_has_just_been_dropped_comes_back_at_once_and_signs_only_after_a_rollout() {
    let mut observed = settled();
    observed.run_peers_with(chain(&["new", "old"], "new"));
    observed.credentials.supplied.insert(Side::Peer, Ok(chain(&["new"], "new")));
    observed.write_secrets();

    observed.credentials.supplied.insert(Side::Peer, Ok(chain(&["old"], "old")));
    observed.write_secrets();
    assert_eq!(peers(&observed), chain(&["new", "old"], "new"));
    assert!(needs_rollout(&observed));

    observed.roll_out();
    observed.write_secrets();
    assert_eq!(peers(&observed), chain(&["new", "old"], "old"));
}

#[test]
fn a_ca_that_is_renewed_with_its_old_key_comes_to_rest() {
    let mut observed = settled();
    let both = chain(&["old", "renewed"], "old");
    observed.run_peers_with(both.clone());
    observed
        .credentials
        .supplied
        .insert(Side::Peer, Ok(Chain { leaves: both.leaves, ..chain(&["renewed"], "renewed") }));
    assert_eq!(observed.steps(), NOTHING);
}

#[test]
fn what_cert_manager_has_issued_is_installed_though_its_certificate_is_not_as_ordered() {
    let mut observed = settled();
    observed.ask_for_certificates(Side::Peer, CertificateSource::CertManager(issuer()));
    observed.credentials.supplied.insert(Side::Peer, Ok(chain(&["ca"], "ca")));
    assert_eq!(observed.steps(), ["write the Secret demo-credentials", "write the Certificate demo-peer-tls"]);
}

#[test]
fn a_pause_does_not_hide_that_the_mounted_secret_is_lost() {
    let mut observed = with_managed_peers();
    observed.cluster.spec.paused = true;
    observed.credentials.installed.problem = Some("forbidden".into());
    assert!(observed.plan().waits.contains(&Wait::BadCredentials("forbidden".into())));
}

#[test]
fn a_certificate_that_fails_its_checks_reaches_no_member() {
    let mut observed = settled();
    observed.run_peers_with(chain(&["old"], "old"));
    observed.credentials.supplied.insert(Side::Peer, Err("it has expired".into()));
    assert_eq!(observed.steps(), NOTHING);
    assert_eq!(observed.report(Ok(())).stalled.reason, "BadCredentials");
}

#[test]
fn raising_the_generation_rotates_the_ca_after_the_overlap() {
    let mut observed = with_managed_peers();
    let old = peers(&observed).signed_by;
    observed.now += 1;
    observed.ask_for_managed(Side::Peer, 1);
    observed.write_secrets();
    observed.roll_out();
    assert_eq!(observed.write_secrets(), NOTHING);
    assert_eq!((peers(&observed).trust.len(), &peers(&observed).signed_by), (2, &old));

    observed.now += OVERLAP;
    observed.write_secrets();
    assert_ne!(peers(&observed).signed_by, old);
}

/// How many rollouts there are in more than a CA's life, if the operator looks every so many days and each rollout is
/// held for so many.
fn rollouts(look_every: u64, held_for: u64) -> usize {
    let mut observed = with_managed_peers();
    let end = observed.now + CA_LIFETIME + 360 * DAY;
    let mut loaded_by_members = peers(&observed).trust;
    let mut rollout_ends = None;
    let mut count = 0;
    while observed.now < end {
        observed.now += look_every * DAY;
        if rollout_ends.take_if(|ends| *ends <= observed.now).is_some() {
            observed.roll_out();
            loaded_by_members = peers(&observed).trust;
        }
        let stage_before = peers(&observed).stage;
        observed.write_secrets();
        let installed = peers(&observed);
        assert!(installed.is_valid(observed.now));
        assert!(loaded_by_members.contains_key(&installed.signed_by.unwrap()));
        if installed.stage != stage_before {
            rollout_ends = Some(observed.now + held_for * DAY);
            count += 1;
        }
    }
    assert_eq!(peers(&observed).trust.len(), 1);
    count
}

#[test]
fn certificates_stay_good_through_a_rotation_even_when_its_rollouts_are_held_up() {
    assert_eq!([rollouts(10, 1), rollouts(10, 200)], [3, 3]);
}

#[test]
fn certificates_that_expired_while_the_operator_was_down_are_renewed_by_a_ca_that_members_trust() {
    assert_eq!([rollouts(100, 1), rollouts(100, 200)], [3, 3]);
}
