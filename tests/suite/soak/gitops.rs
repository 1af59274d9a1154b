//! A running cluster, as Argo CD and Flux see it.

use crate::support::gitops::{self, Health};
use crate::support::*;
use crate::together::backups::{ends, shelf, take};

const FREEZE: &str = "example.com/freeze";

#[test]
fn health_checks_follow_a_cluster_and_nothing_can_be_pruned() {
    let space = Space::new("gitops");
    let health = Health::new(&space);
    let member = || space.of("EtcdMember").get("demo-0");
    let copied =
        json!({"argocd.argoproj.io/sync-options": "Prune=true", "kustomize.toolkit.fluxcd.io/prune": "enabled"});
    let spec =
        json!({"replicas": 1, "nodeSelector": {"no-such": "node"}, "additionalMetadata": {"annotations": copied}});
    let demo = space.create("demo", spec);
    until("its member has no node", || member()["status"]["problem"] == "unschedulable");
    assert_eq!(health.argo_cd(&member()), "Degraded");
    health.is(&demo.object(), "Progressing", "InProgress");

    demo.change(json!({"nodeSelector": null}));
    health.is(&demo.object(), "Healthy", "Current");
    until("its member is healthy", || member()["status"]["health"] == "healthy");
    assert_eq!(health.argo_cd(&member()), "Healthy");
    gitops::assert_protected(&demo);

    let processes = demo.processes();
    space.of("PersistentVolumeClaim").patch("data-demo-0", json!({"metadata": {"annotations": copied}}));
    demo.change(json!({"additionalMetadata": null}));
    gitops::assert_protected(&demo);
    assert_eq!(demo.processes(), processes);

    let snapshots = space.of("EtcdSnapshot");
    let begun = snapshots.create("orphan", json!({"spec": {"clusterRef": {"name": "no-such-cluster"}}}));
    health.is(&begun, "Progressing", "InProgress");
    let (destination, folder) = shelf(&space);
    take(&space, "good", destination.clone());
    ends(&space, "good", "Complete");
    health.is(&snapshots.get("good"), "Healthy", "Current");
    std::fs::write(format!("{folder}/a-file"), "").unwrap();
    take(&space, "nowhere", merged(destination, json!({"pvc": {"subPath": "a-file/folder"}})));
    ends(&space, "nowhere", "Failed");
    health.is(&snapshots.get("nowhere"), "Degraded", "Failed");

    space.of("EtcdCluster").patch("demo", json!({"metadata": {"annotations": {FREEZE: "the audit"}}}));
    space.policy("gate", "builtin", json!({"freezeAnnotation": FREEZE}));
    demo.edit(json!({"version": "3.7.4"}));
    demo.reaches("Held", "Held");
    health.is(&demo.object(), "Suspended", "InProgress");

    demo.change(json!({"version": "3.6.17", "paused": true}));
    health.is(&demo.object(), "Suspended", "Current");
    space.of("Pod").delete("demo-0");
    until("it is down", || !demo.holds("Available") && member()["status"]["problem"] == "no-pod");
    health.is(&demo.object(), "Degraded", "InProgress");
    assert_eq!(health.argo_cd(&member()), "Progressing");
}
