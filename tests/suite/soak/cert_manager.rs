//! Certificates from the stand-in for cert-manager, through changes that take many restarts.

use crate::support::*;
use crate::together::tls::issued_by;

fn cas(space: &Space, secret: &str, key: &str) -> usize {
    space.secret(secret)[key].matches("BEGIN").count()
}

/// Until the change is over, each new connection with the applications' Secret must pass the handshake.
fn stays_open_to_applications(demo: &Cluster) {
    let writer = demo.writer();
    until("the new CA is trusted", || cas(demo.space, "demo-credentials", "client-ca.crt") == 2);
    until("only the new CA is left", || {
        if let Err(why) = demo.client().try_put("key", "value") {
            assert!(!why.contains("Certificate") && !why.contains("AlertReceived"), "locked out: {why}");
        }
        let old_ca_is_gone =
            ["client-ca.crt", "server-ca.crt"].map(|key| cas(demo.space, "demo-credentials", key)) == [1, 1];
        old_ca_is_gone && demo.holds("Ready")
    });
    writer.finish();
}

#[test]
fn no_change_of_issuer_locks_applications_out() {
    let space = Space::new("issuers");
    space.roll_briskly();
    let cert_manager = CertManager::start(&space);
    cert_manager.set_issuer("first", Some(Ca::new()));
    cert_manager.set_issuer("second", Some(Ca::new()));
    let demo = space.demo(json!({"replicas": 1, "tls": {"client": issued_by("first")["client"]}}));
    demo.edit(json!({"tls": {"client": issued_by("second")["client"]}}));
    stays_open_to_applications(&demo);

    // Only the operator's certificate comes from the new CA by itself.
    cert_manager.set_issuer("second", Some(Ca::new()));
    space.of("Secret").delete("demo-operator-client-tls");
    stays_open_to_applications(&demo);

    demo.edit(json!({"tls": {"client": {"certManager": null, "managed": {}}}}));
    stays_open_to_applications(&demo);
    assert_eq!(cert_manager.certificates.list("").len(), 0);
}

#[test]
fn the_applications_secret_is_taken_over_from_the_last_release_with_no_restart_and_no_gap() {
    let space = Space::new("released");
    let cert_manager = CertManager::start(&space);
    cert_manager.set_issuer("first", Some(Ca::new()));
    let demo = space.demo(json!({"replicas": 1, "tls": issued_by("first")}));
    let secrets = space.of("Secret");
    demo.change(json!({"paused": true}));
    secrets.delete("demo-client-tls");
    secrets.patch("demo-credentials", json!({"data": {"application.crt": null, "application.key": null}}));
    cert_manager.certificates.patch("demo-client-tls", json!({"spec": {"secretName": "demo-client-tls"}}));
    until("cert-manager has written it", || secrets.get("demo-client-tls")["type"] == "kubernetes.io/tls");
    secrets.delete("demo-client-tls-issued");
    let processes = demo.processes();
    let secret = secrets.uid("demo-client-tls");
    let revision = cert_manager.revision("demo-client-tls");

    demo.edit(json!({"paused": false}));
    until("the Secret is the cluster's", || {
        demo.client().put("key", "value");
        let is_ours = secrets.get("demo-client-tls")["metadata"]["ownerReferences"][0]["kind"] == "EtcdCluster";
        is_ours && demo.holds("Ready")
    });
    demo.client().put("key", "value");
    assert_eq!((demo.processes(), secrets.uid("demo-client-tls")), (processes, secret));
    let reissues = cert_manager.revision("demo-client-tls") - revision;
    assert!(reissues <= 2, "cert-manager and the operator fought over the Secret");
}

#[test]
fn a_self_signed_issuer_and_a_rival_certificate_are_named() {
    let space = Space::new("self-signed");
    let cert_manager = CertManager::start(&space);
    cert_manager.set_issuer("own", None);
    let demo = space.create("demo", json!({"replicas": 1, "tls": issued_by("own")}));
    demo.waits_for("makes each certificate its own CA");
    until("it runs", || demo.holds("Available"));
    assert!(!demo.holds("Ready"));

    // Where clients need no certificate, they need only be given the server's.
    demo.change(json!({"tls": {"client": {"certManager": {"operatorClientIssuerRef": null}}}}));
    until("the CA is published", || space.secret("demo-client-tls").contains_key("ca.crt"));
    demo.client().put("key", "value");

    let spec = json!({"secretName": "demo-server-tls", "commonName": "rival", "issuerRef": {"name": "own"}});
    cert_manager.certificates.create("rival", json!({"spec": spec}));
    let annotations = json!({"cert-manager.io/certificate-name": "rival"});
    space.of("Secret").patch("demo-server-tls", json!({"metadata": {"annotations": annotations}}));
    demo.waits_for("its Secret was issued for the Certificate rival");
    demo.client().put("key", "value");
}
