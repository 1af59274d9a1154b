//! What is made of a certificate that a user supplies.

#![allow(clippy::unwrap_used)]

use quorate_core::model::{Chain, Names, Side};
use quorate_pki::{Coverage, KeyPair, Keyring};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, date_time_ymd,
};

/// In 2027.
const NOW: u64 = 1_800_000_000;
const MEMBER: &str = "demo-0.demo-headless.default.svc";

type Ca = CertifiedIssuer<'static, rcgen::KeyPair>;

fn ca(name: &str, last_year: i32) -> Ca {
    let mut params = CertificateParams::default();
    params.distinguished_name.push(DnType::CommonName, name);
    params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    params.not_after = date_time_ymd(last_year, 1, 1);
    CertifiedIssuer::self_signed(params, rcgen::KeyPair::generate().unwrap()).unwrap()
}

fn leaf(ca: &Ca, host: &str, change: impl FnOnce(&mut CertificateParams)) -> KeyPair {
    let mut params = CertificateParams::new([host.to_owned()]).unwrap();
    params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
    change(&mut params);
    let key = rcgen::KeyPair::generate().unwrap();
    KeyPair { certificate: params.signed_by(&key, ca).unwrap().pem(), key: key.serialize_pem() }
}

fn read(side: Side, leaf: KeyPair, bundle: &str) -> Result<Chain, String> {
    let names = Names::new("default", "demo");
    let coverage = Coverage { names: &names, member_hosts: &[MEMBER.into()], dns_domain: "cluster.local" };
    Keyring::default().read_supplied(side, leaf, bundle, &coverage, NOW)
}

#[test]
fn each_flaw_of_a_peer_certificate_is_named() {
    let ours = ca("ours", 2040);
    let good = || leaf(&ours, MEMBER, |_| {});
    let flawed = [
        (leaf(&ours, "demo.default.svc", |_| {}), "it is not valid for demo-0.demo-headless.default.svc"),
        (leaf(&ours, MEMBER, |params| params.extended_key_usages.truncate(1)), "it lacks the usage clientAuth"),
        (leaf(&ours, MEMBER, |params| _ = params.extended_key_usages.remove(0)), "it lacks the usage serverAuth"),
        (leaf(&ours, MEMBER, |params| params.not_after = date_time_ymd(2020, 1, 1)), "it has expired"),
        (leaf(&ours, MEMBER, |params| params.not_before = date_time_ymd(2030, 1, 1)), "it is not valid yet"),
        (leaf(&ca("theirs", 2040), MEMBER, |_| {}), "it was not issued by a CA in ca.crt"),
        (KeyPair { key: good().key, ..good() }, "tls.key is not the key of tls.crt"),
        (KeyPair { key: "s3cret".into(), ..good() }, "tls.key holds no private key in PEM"),
        (KeyPair { certificate: "text".into(), ..good() }, "tls.crt holds no certificate in PEM"),
    ];
    for (leaf, why) in flawed {
        assert_eq!(read(Side::Peer, leaf, &ours.pem()), Err(why.into()));
    }
    assert!(read(Side::Peer, good(), &ours.pem()).unwrap().is_valid(NOW));
}

#[test]
fn an_expired_ca_vouches_for_nothing() {
    let expired = ca("expired", 2020);
    assert_eq!(read(Side::Peer, leaf(&expired, MEMBER, |_| {}), &expired.pem()), Err("its CA has expired".into()));
}

#[test]
fn a_server_may_go_by_its_service_and_a_client_needs_no_name() {
    let ours = ca("ours", 2040);
    for (side, host, is_good) in [
        (Side::Server, "demo.default.svc.cluster.local", true),
        (Side::Server, "*.demo-headless.default.svc", true),
        (Side::Server, "elsewhere", false),
        (Side::Client, "elsewhere", true),
    ] {
        assert_eq!(read(side, leaf(&ours, host, |_| {}), &ours.pem()).is_ok(), is_good, "{side} {host}");
    }
}

#[test]
fn a_bundle_has_one_stage_however_it_was_saved() {
    let ours = ca("ours", 2040);
    let other = ca("other", 2040);
    let stage = |bundle: String| read(Side::Peer, leaf(&ours, MEMBER, |_| {}), &bundle).unwrap().stage;
    let from_windows = format!("# CAs\n{}\n{}", other.pem(), ours.pem()).replace('\n', "\r\n");
    assert_eq!(stage(from_windows), stage(ours.pem() + &other.pem()));
    assert_ne!(stage(ours.pem()), stage(ours.pem() + &other.pem()));
}

#[test]
fn the_applications_certificate_has_the_operators_ca_if_that_has_signed_it() {
    let ours = ca("ours", 2040);
    let other = ca("other", 2040);
    let operators = read(Side::Client, leaf(&ours, "root", |_| {}), &ours.pem()).unwrap();
    let signer = |ca: &Ca, bundle: &Ca| {
        let chain = Keyring::default().read_application(leaf(ca, "app", |_| {}), &bundle.pem(), Some(&operators), NOW);
        chain.map(|chain| chain.signed_by == operators.signed_by)
    };
    assert_eq!([signer(&ours, &other), signer(&other, &other)], [Ok(true), Ok(false)]);
    assert_eq!(signer(&other, &ours), Err("it was not issued by a CA in ca.crt".into()));
}

#[test]
fn a_certificate_that_is_its_own_ca_is_known_for_that() {
    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = CertificateParams::default().self_signed(&key).unwrap().pem();
    let own = KeyPair { certificate: certificate.clone(), key: key.serialize_pem() };
    assert!(read(Side::Client, own, &certificate).unwrap().is_self_signed());
    let ours = ca("ours", 2040);
    assert!(!read(Side::Client, leaf(&ours, "root", |_| {}), &ours.pem()).unwrap().is_self_signed());
}
