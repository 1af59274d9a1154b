//! Changing where the data lives.

use crate::support::*;

fn volumes(demo: &Cluster) -> Vec<String> {
    let describe = |claim: &Value| {
        format!(
            "{} {} {}",
            api::name(claim),
            text(&claim["spec"]["storageClassName"]),
            text(&claim["status"]["capacity"]["storage"])
        )
    };
    demo.children("PersistentVolumeClaim")
        .iter()
        .filter(|claim| claim["metadata"]["deletionTimestamp"].is_null())
        .map(describe)
        .collect()
}

#[test]
fn storage_that_cannot_grow_in_place_is_replaced() {
    let space = Space::new("storage");
    let demo = space.demo(json!({"replicas": 1, "storage": {"storageClassName": "immediate"}}));
    let writer = demo.writer();
    demo.change(json!({"storage": {"size": "2Gi"}}));
    assert_eq!(volumes(&demo), ["data-demo-1 immediate 2Gi"]);
    demo.change(json!({"storage": {"storageClassName": "expandable"}}));
    assert_eq!(volumes(&demo), ["data-demo-2 expandable 2Gi"]);
    demo.change(json!({"storage": {"size": "3Gi"}}));
    assert_eq!(volumes(&demo), ["data-demo-2 expandable 3Gi"]);
    writer.finish();
}

#[test]
fn a_cluster_in_memory_replaces_the_members_that_it_would_restart() {
    let space = Space::new("memory");
    let demo = space.demo(json!({"storage": {"medium": "Memory", "size": "512Mi"}}));
    let writer = demo.writer();
    space.of("Pod").delete("demo-1");
    demo.ready_with(&[0, 2, 3]);
    demo.change(json!({"replicas": 1}));
    demo.edit(json!({"options": {"snapshotCount": 100}}));
    demo.ready_with(&[4]);
    writer.finish();
    assert_eq!(volumes(&demo), [""; 0]);
}
