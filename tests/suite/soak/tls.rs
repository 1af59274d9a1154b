//! Clusters with TLS, through changes that take many restarts.

use crate::support::*;
use crate::together::healing::damage;
use crate::together::tls::secure;

#[test]
fn a_cluster_with_mutual_tls_and_authentication_heals() {
    let space = Space::new("secure");
    let demo = space.demo(secure(&space, json!({})));
    let writer = demo.writer();
    damage(&demo, "demo-0", "rm");
    demo.ready_with(&[1, 2, 3]);
    writer.finish();
}

#[test]
fn auto_tls_moves_to_managed_even_with_a_member_added_on_the_way() {
    let space = Space::new("from-auto");
    space.roll_briskly();
    let demo = space.demo(json!({"tls": {"peer": {"auto": {}}}}));
    let writer = demo.writer();
    let since = demo.available_since();
    demo.change(json!({"replicas": 4, "tls": {"peer": {"auto": null, "managed": {}}}}));
    writer.finish();
    assert!(demo.children("Pod").iter().all(|pod| pod.to_string().contains("--peer-client-cert-auth=true")));
    assert_eq!(demo.available_since(), since);
}

#[test]
fn a_real_api_server_keeps_its_objects_and_watches_through_a_rollout() {
    let space = Space::new("apiserver");
    let demo = space.demo(secure(&space, json!({})));
    let files = demo.client_files();
    let lab = in_lab("");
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
            let ran = try_run(&format!("{kubectl} create configmap during-{created}"));
            ran.code == 0 || ran.err.contains("already exists")
        });
        demo.holds("Ready")
    });
    until("the one watch has seen every object", || {
        (1..=created).all(|number| watched().contains(&format!("configmap/during-{number}\n")))
    });
}

#[test]
fn a_member_that_the_peer_certificate_leaves_out_joins_once_tls_is_managed() {
    let space = Space::new("listed-peers");
    space.roll_briskly();
    let host = format!("demo-0.demo-headless.{}.svc", space.name);
    space.of("Secret").create("peer", Ca::new().secret("peer", &[format!("{host}.cluster.local"), host]));
    let demo = space.demo(json!({"replicas": 1, "tls": {"peer": {"secretRef": {"name": "peer"}}}}));
    let writer = demo.writer();
    let members_in_etcd = || demo.etcdctl_on(&["demo-0"], "member list").exited(0).lines().count();

    demo.edit(json!({"replicas": 2}));
    demo.waits_for("peer certificate that is not valid for demo-1");
    demo.reconcile();
    assert_eq!(members_in_etcd(), 1, "a learner was added that cannot join");

    demo.change(json!({"tls": {"peer": {"secretRef": null, "managed": {"caOverlap": "5s"}}}}));
    assert_eq!(members_in_etcd(), 2);
    writer.finish();
}
