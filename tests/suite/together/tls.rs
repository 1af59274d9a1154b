//! TLS and authentication.

use crate::support::*;
use std::collections::BTreeMap;

/// Managed TLS on both sides, with authentication.
pub fn secure(space: &Space, managed: Value) -> Value {
    space.of("Secret").create("root", json!({"stringData": {"password": "first-s3cret"}}));
    let client = merged(managed.clone(), json!({"clientName": "root"}));
    json!({"tls": {"client": {"managed": client}, "peer": {"managed": managed}}, "auth": {"enabled": true, "rootCredentialsSecretRef": {"name": "root"}}})
}

fn secrets(space: &Space) -> BTreeMap<String, Value> {
    space.of("Secret").list("").iter().map(|secret| (api::name(secret), secret["data"].clone())).collect()
}

#[test]
fn everything_works_with_mutual_tls_and_authentication_and_leaks_nothing() {
    let space = Space::new("secure");
    let spec = merged(secure(&space, json!({})), json!({"replicas": 1}));
    space.roll_briskly();
    // Only its certificates are needed, so its Pod fits no node.
    space
        .create("stranger", json!({"replicas": 1, "nodeSelector": {"no": "node"}, "tls": {"client": {"managed": {}}}}));
    let demo = space.demo(spec.clone());
    let writer = demo.writer();
    let before = (demo.processes(), secrets(&space).remove("demo-credentials"));
    until("the stranger has a certificate", || space.secret("stranger-client-tls").contains_key("tls.crt"));
    let ours = space.secret("demo-client-tls");
    let theirs = space.secret("stranger-client-tls");
    for mut files in [BTreeMap::new(), theirs] {
        files.insert("ca.crt".into(), ours["ca.crt"].clone());
        let mut client = demo.client().with_tls(&format!("demo.{}.svc", space.name), move || files.clone());
        contains(&client.try_put("key", "value").unwrap_err(), "AlertReceived");
    }
    space.of("EtcdCluster").delete("stranger");
    assert_eq!(items(&demo.status()["certificates"]).len(), 7);
    contains(
        &operator::metrics(),
        &format!(r#"expiry_timestamp_seconds{{namespace="{}",cluster="demo",certificate="peer"}}"#, space.name),
    );

    demo.change(merged(spec, json!({"progressDeadlineSeconds": 601})));
    assert_eq!((demo.processes(), secrets(&space).remove("demo-credentials")), before);

    for command in [
        "user add tenant:pw",
        "role add tenant",
        "role grant-permission tenant readwrite /tenant --prefix",
        "user grant-role tenant tenant",
    ] {
        demo.etcdctl(command).exited(0);
    }
    space.of("Secret").patch("root", json!({"stringData": {"password": "second-s3cret"}}));
    until("the password is rotated", || demo.etcdctl("--user root:second-s3cret get key").code == 0);
    contains(&demo.etcdctl("--user root:first-s3cret get key").err, "authentication failed");

    demo.change(json!({"replicas": 2}));
    // As `kubectl replace` would, this also drops the ledger.
    let replaced =
        json!({"metadata": {"annotations": null}, "spec": {"replicas": 1, "options": {"snapshotCount": 500}}});
    space.of("EtcdCluster").patch("demo", replaced);
    demo.ready();
    writer.finish();
    demo.etcdctl("--user tenant:pw put /tenant/key value").exited(0);
    contains(&demo.etcdctl("--user tenant:pw get writer").err, "permission denied");

    let log = run("kubectl -n quorate logs deployment/quorate");
    let said = [
        log,
        space.events(),
        demo.object().to_string(),
        demo.quorate("decisions").exited(0),
        json!(demo.children("Pod")).to_string(),
    ]
    .concat();
    let keys = ["demo-credentials", "demo-ca"]
        .iter()
        .flat_map(|name| space.secret(name))
        .filter(|(name, _)| name.ends_with(".key"));
    for secret in
        keys.map(|(_, pem)| pem.lines().nth(2).unwrap().to_owned()).chain(["s3cret".into(), "PRIVATE KEY".into()])
    {
        assert!(!said.contains(&secret));
    }
}

#[test]
fn a_password_alone_is_enough_to_grow_rotate_and_turn_off() {
    let space = Space::new("password");
    let demo = space.demo(merged(secure(&space, json!({})), json!({"tls": null, "replicas": 1})));
    contains(&demo.etcdctl("get key").err, "user name is empty");
    space.of("Secret").patch("root", json!({"stringData": {"password": "second-s3cret"}}));
    demo.change(json!({"replicas": 2}));
    demo.etcdctl("--user root:second-s3cret put key value").exited(0);
    demo.change(json!({"auth": {"enabled": false}}));
    demo.etcdctl("get key").exited(0);
}

/// The names that the user's certificates for `demo` must cover.
fn hosts(space: &Space) -> [String; 2] {
    [format!("demo.{}.svc", space.name), format!("*.demo-headless.{}.svc", space.name)]
}

/// TLS on both sides, from Secrets that the user brings.
pub fn user_supplied(space: &Space, ca: &Ca) -> Value {
    for name in ["peer", "server", "demo-client-tls"] {
        space.of("Secret").create(name, ca.secret(name, &hosts(space)));
    }
    let client = json!({"serverSecretRef": {"name": "server"}, "operatorClientSecretRef": {"name": "demo-client-tls"}});
    json!({"tls": {"peer": {"secretRef": {"name": "peer"}}, "client": client}})
}

#[test]
fn a_bad_user_certificate_is_reported_and_a_good_one_is_picked_up() {
    let space = Space::new("user-tls");
    let ca = Ca::new();
    let hosts = hosts(&space);
    let demo = space.demo(merged(user_supplied(&space, &ca), json!({"replicas": 1})));
    let pods = demo.processes();
    let installed = || space.secret("demo-credentials")["peer.crt"].clone();
    let before = installed();

    space.of("Secret").patch("peer", ca.secret("peer", &hosts[..1]));
    contains(&demo.reaches("Stalled", "BadCredentials"), "it is not valid for demo-0.demo-headless");
    assert_eq!(installed(), before);

    space.of("Secret").patch("peer", ca.secret("renewed", &hosts));
    until("it is picked up", || installed() == space.secret("peer")["tls.crt"] && demo.holds("Ready"));
    assert_eq!(demo.processes(), pods);
    demo.change(json!({"replicas": 2}));
    demo.client().put("key", "value");
}

/// Mutual TLS on both sides, from one of cert-manager's issuers.
pub fn issued_by(name: &str) -> Value {
    let issuer = json!({"name": name, "kind": "CorporateIssuer", "group": "pki.corp.example"});
    let client = json!({"serverIssuerRef": issuer, "operatorClientIssuerRef": issuer});
    json!({"peer": {"certManager": {"issuerRef": issuer}}, "client": {"certManager": client}})
}

#[test]
fn certificates_are_ordered_from_cert_manager() {
    let space = Space::new("cert-manager");
    let cert_manager = CertManager::start(&space);
    let extra =
        json!({"client": {"certManager": {"dnsNames": ["etcd.corp.example"], "ipAddresses": ["2001:DB8:0::7"]}}});
    let demo = space.create("demo", json!({"replicas": 2, "tls": merged(issued_by("corporate"), extra)}));
    demo.waits_for("from the CorporateIssuer corporate: Referenced \"Issuer\" not found");
    cert_manager.set_issuer("corporate", Some(Ca::new()));
    demo.ready();
    let files = space.secret("demo-client-tls");
    for host in ["etcd.corp.example", "2001:db8::7"] {
        let files = files.clone();
        demo.client().with_tls(host, move || files.clone()).put("key", "value");
    }

    space.of("Secret").patch("demo-client-tls", json!({"stringData": {"tls.crt": "damaged"}}));
    demo.reconcile();
    until("it is put back", || space.secret("demo-client-tls") == files);
    assert_eq!(cert_manager.revision("demo-client-tls"), 1);
}
