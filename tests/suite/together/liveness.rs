//! A member's Pod comes back whatever else is wrong, and an edit that cannot be met can be taken back.

use crate::support::*;

/// Deletes the only member's Pod, and checks that it comes back with its data.
fn pod_returns(demo: &Cluster) {
    demo.client().put("key", "kept");
    demo.delete_pod("demo-0");
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
}

#[test]
fn a_pod_returns_while_the_adoption_policy_panics() {
    let space = Space::new("panicking");
    let demo = space.demo(json!({"replicas": 1}));
    space.policy("adoption", "hostile", json!({"attack": "panic"}));
    let members = space.of("EtcdMember");
    let deleted = members.uid("demo-0");
    members.delete("demo-0");
    until("the EtcdMember is gone or new", || members.uid("demo-0") != deleted);
    pod_returns(&demo);
}

#[test]
fn metadata_that_is_too_large_is_refused_by_name_and_a_pod_returns() {
    let space = Space::new("large-metadata");
    let demo = space.demo(json!({"replicas": 1}));
    // kubectl keeps a copy of the manifest in an annotation, which leaves no room for another in the ledger.
    let annotations = json!({"example.com/notes": "x".repeat(130 * 1024)});
    let manifest = json!({
        "apiVersion": "etcd.quorate.dev/v1alpha1",
        "kind": "EtcdCluster",
        "metadata": {"name": "demo", "namespace": space.name},
        "spec": Space::spec(json!({"replicas": 1, "additionalMetadata": {"annotations": annotations}})),
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, manifest.to_string()).unwrap();
    run(&format!("kubectl apply -f {}", file.path().display()));

    pod_returns(&demo);
    contains(&demo.reaches("Stalled", "InvalidSpec"), "additionalMetadata");
}

#[test]
fn a_config_map_that_another_controller_overwrites_is_taken_back() {
    let space = Space::new("overwritten");
    let demo = space.demo(json!({"replicas": 1}));
    let maps = space.of("ConfigMap");
    let landlord = api::owner(&maps.create("landlord", json!({})));
    let theirs = json!({
        "metadata": {"name": "demo-cluster-state", "labels": {"app": "other"}, "ownerReferences": landlord},
        "data": {"ETCD_INITIAL_CLUSTER_STATE": "new"},
    });
    maps.send("PUT", "/demo-cluster-state", &theirs).unwrap();

    pod_returns(&demo);
    demo.ready();
    let taken_back = maps.get("demo-cluster-state");
    assert_eq!(taken_back["metadata"]["ownerReferences"], api::owner(&demo.object()));
    assert_eq!(taken_back["data"]["ETCD_INITIAL_CLUSTER_STATE"], "existing");
}

#[test]
fn a_member_whose_deleted_pod_is_held_by_a_finalizer_is_replaced() {
    let space = Space::new("held");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let pods = space.of("Pod");
    pods.patch("demo-1", json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    pods.delete("demo-1");
    until("the Pod is seen to be held", || demo.member("demo-1")["problem"] == "pod-held");
    demo.waits_for("example.com/hold");

    demo.lose_patience_with("demo-1");
    until("its successor votes", || demo.member("demo-3")["role"] == "voter");
    pods.patch("demo-1", json!({"metadata": {"finalizers": null}}));
    demo.ready_with(&[0, 2, 3]);
    writer.finish();
}

#[test]
fn a_cluster_that_is_scaled_down_before_it_forms_keeps_nothing_extra() {
    let space = Space::new("too-many");
    let demo = space.create("demo", json!({"replicas": 5, "nodeSelector": {"no": "node"}}));
    let counts = || ["EtcdMember", "Pod", "PersistentVolumeClaim"].map(|kind| demo.children(kind).len());
    until("there are five of each", || counts() == [5, 5, 5]);
    demo.edit(json!({"replicas": 1, "progressDeadlineSeconds": 1}));
    until("there is one of each", || counts() == [1, 1, 1]);
    until("it says why it does not form", || demo.reaches("Stalled", "NoProgress").contains("unschedulable"));
    demo.change(json!({"nodeSelector": null}));
    assert_eq!(counts(), [1, 1, 1]);
}

#[test]
fn a_size_that_no_volume_reaches_can_be_taken_back() {
    let space = Space::new("too-large");
    let demo = space.demo(json!({"replicas": 1}));
    let writer = demo.writer();
    let quota = space.of("ResourceQuota");
    quota.create("storage", json!({"spec": {"hard": {"requests.storage": "10Gi"}}}));
    until("the quota is in force", || quota.get("storage")["status"]["used"]["requests.storage"] == "1Gi");
    demo.edit(json!({"storage": {"size": "20Ti"}}));
    demo.waits_for("exceeded quota");

    let resize = |size| space.of("EtcdCluster").send("PATCH", "/demo", &json!({"spec": {"storage": {"size": size}}}));
    contains(&resize("512Mi").unwrap_err().message, "cannot shrink");
    resize("1Gi").unwrap();
    demo.ready();
    assert_eq!(demo.status()["volumeSize"], "1Gi");
    writer.finish();
}
