//! Forming a cluster, reporting on it, and leaving it alone.

use crate::support::*;

#[test]
fn bootstrap_creates_the_workload_and_reports_its_real_state() {
    let space = Space::new("bootstrap");
    let demo = space.create("demo", json!({"nodeSelector": {"no": "node"}}));
    let state = || text(&space.of("ConfigMap").get("demo-cluster-state")["data"]["ETCD_INITIAL_CLUSTER_STATE"]);
    until("the Pods exist", || demo.children("Pod").len() == 3);
    demo.reaches("Initialized", "Forming");
    assert_eq!((state().as_str(), demo.holds("Available"), demo.holds("Ready")), ("new", false, false));

    demo.change(json!({"nodeSelector": null}));
    assert_eq!(["Initialized", "Available", "Stalled"].map(|condition| demo.holds(condition)), [true, true, false]);
    assert_eq!(state(), "existing");
    let names = |kind| demo.uids(kind).into_keys().collect::<Vec<_>>().join(" ");
    assert_eq!(names("EtcdMember"), "demo-0 demo-1 demo-2");
    assert_eq!(names("PersistentVolumeClaim"), "data-demo-0 data-demo-1 data-demo-2");
    assert_eq!(names("Service"), "demo demo-headless");
    assert_eq!(space.of("PodDisruptionBudget").get("demo")["spec"]["minAvailable"], 2);
    for pod in demo.children("Pod") {
        assert_eq!(pod["metadata"]["ownerReferences"], api::owner(&space.of("EtcdMember").get(&api::name(&pod))));
    }
    let columns = run(&format!("kubectl -n {} get etcd --no-headers", space.name));
    assert_eq!(
        columns.split_whitespace().take(6).collect::<Vec<_>>(),
        ["demo", "3.6.17", "3", "3", "True", "MatchesSpec"]
    );
    contains(&space.events(), "CreatedPod: create Pod demo-0");

    space.of("ConfigMap").patch("demo-cluster-state", json!({"data": {"ETCD_INITIAL_CLUSTER_STATE": "new"}}));
    until("the permission to form is taken back", || state() == "existing");
}

#[test]
fn a_cluster_at_rest_is_spread_over_nodes_and_causes_no_writes() {
    let space = Space::new("rest");
    let demo = space.demo(json!({"resources": null}));
    let nodes: std::collections::BTreeSet<_> =
        demo.children("Pod").iter().map(|pod| text(&pod["spec"]["nodeName"])).collect();
    assert_eq!(nodes.len(), 3);
    let writer = demo.writer();
    let before = space.writes();
    assert!(before.contains(&"create pods/demo-0".into()), "the audit log must see the operator");
    throughout(25, "it is Ready", || demo.holds("Ready"));
    assert_eq!(space.writes()[before.len()..], [""; 0]);
    writer.finish();

    let status = demo.quorate("status").exited(0);
    ["demo is Ready", "leader", "KiB", "waiting for nothing"].iter().for_each(|words| contains(&status, words));
    let json: Value = serde_json::from_str(&demo.quorate("status -o json").exited(0)).unwrap();
    assert!(
        items(&json["members"]).iter().all(|member| member["dbSize"].as_u64() > Some(0) && member["raftLag"].is_u64())
    );
}

#[test]
fn discovery_asks_the_only_member_about_itself() {
    let space = Space::new("single");
    let demo = space.demo(json!({"replicas": 1}));
    contains(&demo.answers(), "discovery dial demo-0: there is no other healthy voter to ask");
    assert!(demo.member("demo-0")["memberID"].is_string());
}

#[test]
fn deleted_and_finished_pods_come_back_on_their_volumes() {
    let space = Space::new("comeback");
    let demo = space.demo(json!({"replicas": 2}));
    let ids = || items(&demo.status()["members"]).iter().map(|member| text(&member["memberID"])).collect::<Vec<_>>();
    let volumes = demo.uids("PersistentVolumeClaim");
    let pods = demo.uids("Pod");
    let ids_before = ids();
    let writer = demo.writer();
    space.of("Pod").delete("demo-0");
    // The kubelet ends a Pod that is past its deadline as it does in a node shutdown: for good, but not deleted.
    space.of("Pod").patch("demo-1", json!({"spec": {"activeDeadlineSeconds": 1}}));
    until("all Pods are new", || {
        let now = demo.uids("Pod");
        now.len() == 2 && now.iter().all(|(name, uid)| pods[name] != *uid)
    });
    writer.finish();
    demo.ready();
    assert_eq!((demo.uids("PersistentVolumeClaim"), ids()), (volumes, ids_before));
}

#[test]
fn a_cluster_that_cannot_be_reconciled_harms_no_other() {
    let space = Space::new("neighbour");
    let garbled =
        json!({"metadata": {"annotations": {"etcd.quorate.dev/ledger": "{"}}, "spec": Space::spec(json!({}))});
    space.of("EtcdCluster").create("broken", garbled);
    space.demo(json!({"replicas": 1}));
    let broken = Cluster { space: &space, name: "broken".into() };
    contains(&broken.reaches("Stalled", "InvalidSpec"), "is unreadable");
    assert!(broken.children("Pod").is_empty());
}
