//! Clusters of three with TLS, through changes that take many restarts.

use crate::support::*;
use crate::together::certificates::rotate_the_ca;
use crate::together::healing::damage;
use crate::together::tls::secure;

#[test]
fn the_ca_rotates_with_no_outage_even_when_the_operator_is_killed() {
    let space = Space::new("rotation");
    space.roll_briskly();
    let demo = space.demo(secure(&space, json!({"caOverlap": "5s"})));
    let since = demo.available_since();
    rotate_the_ca(&demo, || {
        for stage in 0..3 {
            until("a restart has begun", || demo.answers().contains("rollout restart"));
            operator::kill_container(&operator::leader());
            let before = demo.processes();
            until(&format!("stage {stage} has reached every member"), || {
                let now = demo.processes();
                let restarted = now.iter().filter(|(name, process)| before.get(*name) != Some(process)).count();
                now.len() == 3 && restarted >= 2 && demo.quorate("decisions").code == 0
            });
        }
    });
    assert_eq!(demo.available_since(), since);
    // A new Pod, whose next restart the kubelet does not put off.
    operator::restart();
}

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
            Some(try_run(&format!("{kubectl} create configmap during-{created}")))
                .is_some_and(|ran| ran.code == 0 || ran.err.contains("already exists"))
        });
        demo.holds("Ready")
    });
    until("the one watch has seen every object", || {
        (1..=created).all(|number| watched().contains(&format!("configmap/during-{number}\n")))
    });
}
