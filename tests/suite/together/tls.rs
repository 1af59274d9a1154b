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
    let spec = secure(&space, json!({}));
    space.roll_briskly();
    let stranger = space.create("stranger", json!({"replicas": 1, "tls": {"client": {"managed": {}}}}));
    let demo = space.demo(spec.clone());
    let (writer, before) = (demo.writer(), (demo.processes(), secrets(&space).remove("demo-credentials")));
    stranger.ready();
    let (ours, theirs) = (space.secret("demo-client-tls"), space.secret("stranger-client-tls"));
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

    demo.change(json!({"replicas": 4}));
    // As `kubectl replace` would, this also drops the ledger.
    let replaced =
        json!({"metadata": {"annotations": null}, "spec": {"replicas": 3, "options": {"snapshotCount": 500}}});
    space.of("EtcdCluster").patch("demo", replaced);
    demo.ready();
    let victim = demo.members().remove(0);
    super::healing::damage(&demo, &victim, "rm");
    until("it has healed", || !demo.members().contains(&victim) && demo.holds("Ready"));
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

#[test]
fn a_plaintext_cluster_moves_to_tls_and_keeps_its_quorum() {
    let space = Space::new("to-tls");
    space.roll_briskly();
    let demo = space.demo(json!({}));
    let (plain, since) = (demo.writer(), demo.available_since());
    demo.change(json!({"tls": {"peer": {"managed": {}}, "client": {"managed": {}, "allowPlaintext": true}}}));
    let secure = demo.writer();
    plain.finish();
    demo.change(json!({"tls": {"client": {"allowPlaintext": false}}}));
    secure.finish();
    assert_eq!(demo.etcdctl("member list").exited(0).matches("https://").count(), 6);
    assert!(Client::new(&demo.address("demo")).try_put("key", "value").is_err());
    assert_eq!(demo.available_since(), since);
}

#[test]
fn auto_tls_moves_to_managed_even_with_a_member_added_on_the_way() {
    let space = Space::new("from-auto");
    space.roll_briskly();
    let demo = space.demo(json!({"tls": {"peer": {"auto": {}}}}));
    let (writer, since) = (demo.writer(), demo.available_since());
    demo.change(json!({"replicas": 4, "tls": {"peer": {"auto": null, "managed": {}}}}));
    writer.finish();
    assert!(demo.children("Pod").iter().all(|pod| pod.to_string().contains("--peer-client-cert-auth=true")));
    assert_eq!(demo.available_since(), since);
}

#[test]
fn a_bad_user_certificate_is_reported_and_a_good_one_is_picked_up() {
    let (space, ca) = (Space::new("user-tls"), Ca::new());
    let hosts = [format!("demo.{}.svc", space.name), format!("*.demo-headless.{}.svc", space.name)];
    for name in ["peer", "server", "demo-client-tls"] {
        space.of("Secret").create(name, ca.secret(name, &hosts));
    }
    let client = json!({"serverSecretRef": {"name": "server"}, "operatorClientSecretRef": {"name": "demo-client-tls"}});
    let demo = space.demo(json!({"replicas": 1, "tls": {"peer": {"secretRef": {"name": "peer"}}, "client": client}}));
    let (pods, installed) = (demo.processes(), || space.secret("demo-credentials")["peer.crt"].clone());
    let before = installed();
    let with = |key: &str, other: Value| {
        merged(ca.secret("peer", &hosts), json!({"stringData": {key: other["stringData"][key]}}))
    };
    for (secret, words) in [
        (ca.secret("peer", &hosts[..1]), "it is not valid for demo-0.demo-headless"),
        (ca.flawed("peer", &hosts, |it| it.extended_key_usages.truncate(1)), "it lacks the usage clientAuth"),
        (ca.flawed("peer", &hosts, |it| it.not_after = rcgen::date_time_ymd(2020, 1, 1)), "it has expired"),
        (with("tls.key", ca.secret("other", &hosts)), "tls.key is not the key of tls.crt"),
        (with("ca.crt", Ca::new().secret("other", &hosts)), "it was not issued by a CA in ca.crt"),
    ] {
        space.of("Secret").patch("peer", secret);
        until(words, || demo.reaches("Stalled", "BadCredentials").contains(words));
        assert_eq!(installed(), before);
    }
    space.of("Secret").patch("peer", ca.secret("renewed", &hosts));
    until("it is picked up", || installed() == space.secret("peer")["tls.crt"] && demo.holds("Ready"));
    assert_eq!(demo.processes(), pods);
    demo.change(json!({"replicas": 2}));
    demo.client().put("key", "value");
}

/// cert-manager itself is not in the lab. This test stands in for it, and issues what each Certificate asks for.
#[test]
fn certificates_are_ordered_from_cert_manager() {
    let (space, ca) = (Space::new("cert-manager"), Ca::new());
    let (issuer, certificates) = (
        json!({"name": "corporate", "kind": "ClusterIssuer"}),
        api::define("cert-manager.io/v1", "Certificate", &space),
    );
    let tls = json!({"peer": {"certManager": {"issuerRef": issuer}}, "client": {"certManager": {"serverIssuerRef": issuer, "operatorClientIssuerRef": issuer}}});
    let demo = space.create("demo", json!({"replicas": 2, "tls": tls}));
    contains(&demo.reaches("Stalled", "BadCredentials"), "cert-manager has not issued");
    for spec in certificates.list("").iter().map(|certificate| &certificate["spec"]) {
        assert_eq!(spec["issuerRef"], issuer);
        let hosts: Vec<_> = items(&spec["dnsNames"]).iter().map(text).collect();
        let as_asked = |it: &mut rcgen::CertificateParams| {
            drop(it.extended_key_usages.drain(..usize::from(!items(&spec["usages"]).contains(&json!("server auth")))))
        };
        space.of("Secret").create(&text(&spec["secretName"]), ca.flawed(&text(&spec["commonName"]), &hosts, as_asked));
    }
    demo.ready();
    demo.client().put("key", "value");
}

#[test]
fn a_real_api_server_keeps_its_objects_and_watches_through_a_rollout() {
    let space = Space::new("apiserver");
    let demo = space.demo(secure(&space, json!({})));
    let (files, lab) = (demo.client_files(), in_lab(""));
    let _server = Daemon::start(
        &format!(
            "kube-apiserver --etcd-servers https://demo.{}.svc:2379 --etcd-cafile {files}/ca.crt --etcd-certfile {files}/tls.crt \
             --etcd-keyfile {files}/tls.key --secure-port 6444 --advertise-address 10.88.0.1 --tls-cert-file {lab}api.crt \
             --tls-private-key-file {lab}api.key --token-auth-file {lab}tokens.csv --service-account-key-file {lab}api.key \
             --service-account-signing-key-file {lab}api.key --service-account-issuer https://tenant --service-cluster-ip-range 10.97.0.0/24",
            space.name
        ),
        "tenant-apiserver",
    );
    let kubectl = "kubectl --server https://10.88.0.1:6444";
    until("it serves", || try_run(&format!("{kubectl} create configmap before")).code == 0);
    let _watch = Daemon::start(&format!("{kubectl} get configmaps --watch -o name"), &space.name);
    let watched = || std::fs::read_to_string(in_lab(&format!("log/{}.log", space.name))).unwrap();
    until("the watch has begun", || watched().contains("configmap/before"));

    demo.edit(json!({"options": {"snapshotCount": 5000}}));
    let mut created = 0;
    until("the rollout is over", || {
        created += 1;
        run(&format!("{kubectl} get configmap before"));
        // A write that is in flight as a member stops has an unknown outcome.
        until("a write succeeds", || {
            Some(try_run(&format!("{kubectl} create configmap during-{created}")))
                .is_some_and(|it| it.code == 0 || it.err.contains("already exists"))
        });
        demo.holds("Ready")
    });
    until("the one watch has seen every object", || {
        (1..=created).all(|number| watched().contains(&format!("configmap/during-{number}\n")))
    });
}
