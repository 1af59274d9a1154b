//! The ledger annotation travels through Git and backups, so it comes back old, broken, edited or not at all.

use super::descent::recover_from_a_member;
use crate::support::*;

fn parsed_ledger(cluster: &Cluster) -> Value {
    serde_json::from_str(&cluster.ledger()).unwrap_or_default()
}

/// Drops the ledger of an adopted cluster, which must stay as it is and remember its source.
pub fn survives_a_replace(cluster: &Cluster) {
    let source = parsed_ledger(cluster)["source"].take();
    assert!(source.is_object());
    let pods = cluster.processes();
    cluster.replace(json!({}));
    until("the ledger is back", || !cluster.ledger().is_empty());
    assert_eq!(parsed_ledger(cluster)["source"], source);
    cluster.reconcile();
    cluster.ready();
    assert_eq!(cluster.processes(), pods);
}

#[test]
fn an_old_or_unreadable_ledger_that_is_put_back_changes_nothing() {
    let space = Space::new("old-ledger");
    let demo = space.demo(json!({"replicas": 2}));
    let from_before_the_recovery = demo.ledger();
    recover_from_a_member(&demo);
    let incarnation = demo.status()["incarnation"].take();
    let pods = demo.processes();
    let writer = demo.writer();

    for ledger in [from_before_the_recovery.as_str(), "{"] {
        demo.overwrite_ledger(ledger);
        until("the newest ledger is back", || {
            assert_eq!(demo.processes(), pods);
            parsed_ledger(&demo)["incarnation"] == incarnation
        });
        demo.reconcile();
        demo.ready_with(&[2]);
        assert_eq!(demo.status()["incarnation"], incarnation);
    }
    assert_eq!(demo.processes(), pods);
    assert_eq!(demo.client().get("key").as_deref(), Some("after the recovery"));
    writer.finish();
}

#[test]
fn kubectl_replace_corrects_a_cluster_that_has_not_formed() {
    let space = Space::new("replace-class");
    let demo = space.create("demo", json!({"replicas": 1, "storage": {"storageClassName": "missing"}}));
    until("it has a Pod", || demo.children("Pod").len() == 1);
    demo.replace(json!({"storage": {"storageClassName": "local"}}));
    demo.ready();
    demo.client().put("key", "value");
}

#[test]
fn an_edited_ledger_deletes_nothing_in_another_namespace() {
    let space = Space::new("edited-ledger");
    let other = Space::new("bystander");
    let demo = space.demo(json!({"replicas": 1}));
    let uid = text(&other.of("ConfigMap").create("settings", json!({}))["metadata"]["uid"]);

    // If this were put into a URL, the query would swallow the cluster's own namespace.
    let path = format!("/v1/namespaces/{}/configmaps/settings?rest=", other.name);
    let source = json!({
        "parts": [uid],
        "remnants": [{"apiVersion": path, "kind": "ConfigMap", "name": "settings", "uid": uid}],
        "services": {},
        "domain": format!("demo-headless.{}.svc", space.name),
    });
    demo.overwrite_ledger(&merged(parsed_ledger(&demo), json!({"source": source})).to_string());
    until("the entry is gone from the ledger", || !demo.ledger().contains(&other.name));
    assert_eq!(other.writes(), [""; 0]);
    assert_eq!(other.of("ConfigMap").uid("settings"), uid);
    demo.reconcile();
    demo.ready();
}
