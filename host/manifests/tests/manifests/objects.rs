//! The objects other than Pods.

use crate::{merged, parse};
use quorate_core::Pairs;
use quorate_core::model::{
    Boot, Kind, Ledger, Metadata, MetadataPatch, Names, OwnSecret, Reference, Routing, SnapshotPhase, Stamp, keys,
};
use quorate_manifests::{ZONE, read, render};
use serde_json::json;

fn names() -> Names {
    Names::new("shop", "demo")
}

fn ledger() -> Ledger {
    Ledger { incarnation: "first".into(), ..Ledger::default() }
}

fn cluster() -> Reference {
    Reference { kind: "EtcdCluster".into(), name: "demo".into(), uid: "uid".into() }
}

#[test]
fn only_a_volume_is_owned_by_the_member_that_it_records() {
    let member = Reference { kind: "EtcdMember".into(), name: "demo-0".into(), uid: "uid".into() };
    let metadata = Stamp::new("demo", &ledger()).volume_metadata(&member);
    let claim = render::volume("demo-0", &metadata, &ledger().goal.storage);
    assert_eq!(claim.metadata.owner_references, Some(Vec::new()));
    assert_eq!(read::object(Kind::Volume, &claim.metadata).owner(), Some(member));
    assert_eq!(read::object(Kind::Pod, &claim.metadata).owner(), None);
}

#[test]
fn disowning_drops_the_controller_and_no_other_owner() {
    let other =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "1", "blockOwnerDeletion": true});
    let controller = json!({"apiVersion": "v1", "kind": "EtcdCluster", "name": "demo", "uid": "2", "controller": true});
    let member = read::object(Kind::Member, &parse(json!({"ownerReferences": [controller, other]})));
    let patch = render::metadata_patch(&MetadataPatch::disown(&member));
    assert_eq!(patch, json!({"metadata": {"ownerReferences": [other]}}));
}

#[test]
fn a_claim_has_a_capacity_once_it_names_a_volume() {
    let read = |volume: Option<&str>, capacity: Option<&str>| {
        let spec =
            json!({"storageClassName": "fast", "volumeName": volume, "resources": {"requests": {"storage": "1Ki"}}});
        let status = capacity.map(|size| json!({"capacity": {"storage": size}}));
        read::volume(
            &parse(json!({"spec": spec, "status": status})),
            |class| class == "fast",
            |name| read::node(name, None),
        )
    };
    assert_eq!(read(None, None).capacity, None);
    assert_eq!(read(Some("disk"), None).capacity, Some(1024));
    assert_eq!(read(Some("disk"), Some("2Ki")).capacity, Some(2048));
    assert!(read(None, None).expandable);
}

#[test]
fn a_config_map_reads_back_as_it_was_rendered() {
    for existing in [false, true] {
        let boot = Boot { existing, peers: [("demo-0".into(), "demo-0=url".into())].into() };
        let map = render::config_map("map", &Metadata::default(), &boot, Some("{}"));
        let read = read::config_map(&map);
        assert_eq!((read.boot, read.ledger.as_deref()), (boot, Some("{}")));
    }
}

#[test]
fn a_config_map_loses_members_that_are_gone_and_keeps_other_keys() {
    let map = json!({"data": {"demo-0.initial-cluster": "old", "ETCD_NAME": "theirs"}});
    let boot = Boot { existing: true, peers: [("demo-1".into(), "new".into())].into() };
    let patch = render::boot_patch(&read::config_map(&parse(map.clone())), &boot, None);
    let data =
        json!({"demo-1.initial-cluster": "new", "ETCD_NAME": "theirs", "ETCD_INITIAL_CLUSTER_STATE": "existing"});
    assert_eq!(merged(map, patch)["data"], data);
}

#[test]
fn a_node_is_lost_unless_it_is_ready() {
    let read = |ready: &str| {
        let status = json!({"conditions": [{"type": "Ready", "status": ready}]});
        read::node("one", Some(&parse(json!({"metadata": {"labels": {ZONE: "east"}}, "status": status}))))
    };
    assert_eq!([read("True").lost, read("Unknown").lost, read::node("one", None).lost], [false, true, true]);
    assert_eq!(read("True").zone.as_deref(), Some("east"));
}

#[test]
fn a_services_selector_and_ports_are_put_back_but_not_its_type() {
    for name in ["demo", "demo-headless"] {
        let wanted = Routing::wanted(&names(), &ledger(), name);
        let rendered = render::service(name, &Metadata::default(), &wanted, None).unwrap();
        assert_eq!(read::service(&rendered).routing, wanted);

        let edit =
            json!({"type": "NodePort", "selector": {"app": "web"}, "ports": [], "publishNotReadyAddresses": false});
        let edited = merged(json!(rendered), json!({"spec": edit}));
        let existing = read::service(&parse(edited.clone()));
        assert!(!existing.routing.satisfies(&wanted));
        let mended = merged(edited, render::routing_patch(&existing, &wanted));
        assert_eq!(mended["spec"]["type"], "NodePort");
        assert_eq!(read::service(&parse(mended)).routing, wanted);
    }
}

#[test]
fn an_inherited_service_gets_only_what_a_takeover_records() {
    let routing = Routing::wanted(&names(), &ledger(), "demo");
    let stored = json!({"type": "NodePort", "externalIPs": ["192.0.2.1"]});
    let spec = render::service("demo", &Metadata::default(), &routing, Some(&stored)).unwrap().spec.unwrap();
    assert_eq!((spec.type_.as_deref(), spec.external_ips), (Some("NodePort"), None));
}

#[test]
fn a_budget_is_put_back_whatever_terms_it_was_given() {
    let selector = json!({"matchLabels": {"app": "web"}, "matchExpressions": [{"key": "app", "operator": "Exists"}]});
    let edited = json!({"spec": {"minAvailable": "50%", "maxUnavailable": 2, "selector": selector}});
    let existing = read::budget(&parse(edited.clone()));
    assert_eq!((existing.min_available, existing.has_other_terms), (None, true));

    let voters = Stamp::new("demo", &ledger()).voters();
    let mended = merged(edited, render::budget_patch(&existing, &voters, 2));
    assert_eq!(mended["spec"], json!(render::budget("demo", &Metadata::default(), &voters, 2).spec));
}

#[test]
fn a_secret_replaces_only_the_version_that_was_read_and_keeps_its_annotations() {
    let metadata = json!({"name": "demo-ca", "uid": "1", "resourceVersion": "7", "annotations": {"theirs": "yes"}});
    let stored = OwnSecret {
        object: Some(read::object(Kind::Secret, &parse(metadata))),
        content: (),
        kind: Some("kubernetes.io/tls".into()),
        problem: None,
    };
    let data = Pairs::from([("key".into(), "value".into())]);
    let secret = render::secret(&stored.target("demo-ca".into(), &cluster()), data.clone());
    let object = read::object(Kind::Secret, &secret.metadata);
    assert_eq!((object.uid.as_str(), object.version.as_str()), ("1", "7"));
    assert_eq!((object.annotation("theirs"), object.owner()), (Some("yes"), Some(cluster())));
    assert_eq!(read::secret_data(&secret), data);
    assert_eq!(secret.type_, stored.kind);
}

#[test]
fn a_snapshot_reads_back_with_its_destination() {
    let s3 = json!({"endpoint": "https://s3", "bucket": "b", "key": "/etcd/", "credentialsSecretRef": {"name": "s3"}});
    for destination in [json!({"s3": s3}), json!({"pvc": {"claimName": "shelf", "subPath": "etcd"}})] {
        let destination = read::location(&parse(destination)).unwrap();
        let rendered = render::snapshot(&names(), "nightly", &Metadata::default(), &destination).unwrap();
        let snapshot = read::snapshot(&parse(json!(rendered)), |_| None).unwrap();
        assert_eq!(destination.path, "etcd");
        assert_eq!((snapshot.destination, snapshot.phase), (Some(destination), SnapshotPhase::Pending));
    }
}

#[test]
fn a_cluster_that_cannot_be_read_says_why_and_stays_paused() {
    let read = |annotations, spec| {
        read::cluster(&parse(json!({"metadata": {"name": "demo", "annotations": annotations}, "spec": spec}))).cluster
    };
    let bad_spec = read(json!({}), json!({"version": "3.6.17", "replicas": "three", "paused": true}));
    assert!(bad_spec.spec.paused && !bad_spec.spec.delete_volumes);
    assert!(bad_spec.spec.wanted.unwrap_err().starts_with("replicas: "));

    let bad_ledger = read(json!({keys::LEDGER: "{"}), json!({"version": "3.6.17"}));
    assert!(bad_ledger.ledger.is_none() && bad_ledger.ledger_error.is_some());
}
