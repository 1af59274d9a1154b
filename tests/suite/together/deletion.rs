//! Deleting a cluster, and what is left of it.

use crate::support::*;

pub fn delete(demo: &Cluster) {
    demo.space.of("EtcdCluster").delete("demo");
    let kinds = ["Pod", "EtcdMember", "Service", "ConfigMap", "PodDisruptionBudget"];
    until("all but the volumes are gone", || {
        demo.object().is_null() && kinds.iter().all(|kind| demo.children(kind).is_empty())
    });
}

#[test]
fn retained_volumes_are_used_again_only_by_a_cluster_that_asks_for_them() {
    let space = Space::new("retain");
    let demo = space.demo(json!({"replicas": 1}));
    demo.client().put("key", "kept");
    let before = demo.status();
    let volumes = demo.uids("PersistentVolumeClaim");
    delete(&demo);

    let demo = space.create("demo", json!({"replicas": 1}));
    contains(&demo.reaches("Stalled", "RetainedVolumes"), &text(&before["incarnation"]));
    assert!(demo.children("Pod").is_empty());
    demo.change(json!({"bootstrap": {"reuseVolumes": before["incarnation"]}}));
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
    assert_eq!((&demo.status()["clusterID"], demo.uids("PersistentVolumeClaim")), (&before["clusterID"], volumes));
}

#[test]
fn deletion_takes_the_volumes_when_asked_even_with_etcd_down() {
    let space = Space::new("delete");
    let demo = space.demo(json!({"replicas": 1, "deletionPolicy": "Delete"}));
    demo.change(json!({"paused": true}));
    space.of("Pod").delete("demo-0");
    demo.reaches("Available", "NoQuorum");
    delete(&demo);
    until("the volumes are gone", || demo.children("PersistentVolumeClaim").is_empty());
}
