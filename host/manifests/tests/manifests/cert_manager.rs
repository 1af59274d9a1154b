//! From a spec to cert-manager's Certificates, and back from what cert-manager says of them.

use kube::core::DynamicObject;
use quorate_core::model::*;
use quorate_manifests::{read, render};
use serde_json::{Value, json};

fn credentials(client: Value) -> CredentialsSpec {
    read::credentials(&serde_json::from_value(json!({"version": "3.6.17", "tls": {"client": client}})).unwrap())
}

fn with_conditions(conditions: Value) -> DynamicObject {
    let metadata = json!({"name": "demo-server-tls", "generation": 2, "resourceVersion": "7"});
    serde_json::from_value(json!({"metadata": metadata, "status": {"revision": 4, "conditions": conditions}})).unwrap()
}

fn condition(kind: &str, status: &str, generation: i64) -> Value {
    let since = "1970-01-01T00:00:09Z";
    json!({"type": kind, "status": status, "observedGeneration": generation, "message": kind, "lastTransitionTime": since})
}

#[test]
fn each_name_and_address_has_one_spelling() {
    let addresses = ["2001:DB8:0:0:0:0:0:7", "2001:db8::0007", "::ffff:192.0.2.7", "192.0.2.7"];
    let extra = json!({"dnsNames": ["Etcd.Corp.Example"], "ipAddresses": addresses, "serverIssuerRef": {"name": "ca"}});
    for source in ["managed", "certManager"] {
        let hosts = credentials(json!({source: extra})).extra_hosts;
        assert_eq!(Vec::from_iter(hosts), ["192.0.2.7", "2001:db8::7", "etcd.corp.example"]);
    }
}

#[test]
fn a_certificate_from_an_external_issuer_reads_back_as_it_was_ordered() {
    let issuer = json!({"name": "corp", "kind": "AWSPCAIssuer", "group": "awspca.cert-manager.io"});
    let mut reference = issuer.clone();
    reference["caName"] = "root".into();
    let asked = json!({"serverIssuerRef": reference, "duration": "24h", "privateKey": {"algorithm": "ECDSA"}});
    let spec = credentials(json!({"certManager": asked}));
    let CertificateSource::CertManager(source) = spec.certificates[&Side::Server].clone() else { panic!() };
    let keys = source.keys(&Names::new("shop", "demo"), Purpose::Server);
    assert_eq!([keys.key.secret, keys.ca.secret, keys.ca.key], ["demo-server-tls", "root", "ca.crt"]);

    let order = CertManagerOrder {
        secret: "demo-server-tls".into(),
        subject: Subject { common_name: "server".into(), hosts: ["demo.shop.svc".into(), "::1".into()].into() },
        usages: ["server auth".into()].into(),
        issuer: source.issuer,
        extras: Extras { hosts: ["::1".into()].into(), duration: source.duration, private_key: source.private_key },
    };
    let owner = Reference { kind: "EtcdCluster".into(), name: "demo".into(), uid: "ours".into() };
    let rendered = render::cert_manager_certificate("demo-server-tls", &owner, &order);
    let expected = json!({
        "secretName": "demo-server-tls",
        "commonName": "server",
        "dnsNames": ["demo.shop.svc"],
        "ipAddresses": ["::1"],
        "usages": ["server auth"],
        "issuerRef": issuer,
        "duration": "86400s",
        "privateKey": {"rotationPolicy": "Always", "algorithm": "ECDSA"},
    });
    assert_eq!(rendered.data["spec"], expected);
    let read = read::cert_manager_certificate(&rendered, None);
    assert_eq!((read.controller, read.order, read.has_rotation_policy), (Some(owner.uid), order, true));
}

#[test]
fn cert_managers_own_group_is_the_same_as_none() {
    let with = |issuer: Value| credentials(json!({"certManager": {"serverIssuerRef": issuer}}));
    assert_eq!(with(json!({"name": "ca"})), with(json!({"name": "ca", "kind": "Issuer", "group": "cert-manager.io"})));
}

#[test]
fn each_status_of_a_certificate_is_understood() {
    let ready = condition("Ready", "True", 2);
    let unready = condition("Ready", "False", 2);
    let underway = |is_renewal| Issuance::Underway { since: 9, is_renewal, why: "Issuing".into() };
    for (conditions, expected) in [
        (json!(null), Issuance::Unseen),
        (json!([condition("Ready", "True", 1)]), Issuance::Outdated),
        (json!([ready]), Issuance::Ready),
        (json!([ready, condition("Issuing", "False", 1)]), Issuance::Ready),
        (json!([ready, condition("Issuing", "False", 2)]), Issuance::Failed("Issuing".into())),
        (json!([ready, condition("Issuing", "True", 2)]), underway(true)),
        (json!([unready, condition("Issuing", "True", 1)]), underway(false)),
        (json!([unready]), Issuance::Idle { since: 9, why: "Ready".into() }),
    ] {
        assert_eq!(read::cert_manager_certificate(&with_conditions(conditions), None).issuance, expected);
    }
}

#[test]
fn the_request_says_why_issuing_takes_long() {
    let certificate = with_conditions(json!([condition("Ready", "False", 2), condition("Issuing", "True", 2)]));
    assert_eq!(read::request_underway(&certificate).unwrap(), "demo-server-tls-5");
    let approved = condition("Approved", "True", 1);
    for (conditions, words) in [
        (json!([]), "nothing has approved"),
        (json!([condition("Denied", "True", 1)]), "Denied"),
        (json!([approved]), "no issuer has answered"),
        (json!([approved, condition("Ready", "False", 1)]), "Ready"),
    ] {
        let issuance = read::cert_manager_certificate(&certificate, Some(&with_conditions(conditions))).issuance;
        assert!(matches!(&issuance, Issuance::Underway { why, .. } if why.starts_with(words)), "{issuance:?}");
    }
}

#[test]
fn a_renewal_keeps_the_other_conditions_and_is_conditional() {
    let mut certificate = with_conditions(json!([condition("Issuing", "False", 1), condition("Ready", "True", 2)]));
    let patch = render::renewal_patch(&read::cert_manager_certificate(&certificate, None), 60);
    assert_eq!(patch["metadata"]["resourceVersion"], "7");
    certificate.data["status"] = patch["status"].clone();
    let issuance = read::cert_manager_certificate(&certificate, None).issuance;
    assert!(matches!(issuance, Issuance::Underway { since: 60, is_renewal: true, .. }));
}
