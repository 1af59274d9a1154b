use crate::model::*;
use crate::testing::settled;
use serde_json::{Value, json};

fn parse(change: impl FnOnce(&mut Value)) -> Result<Option<Ledger>, LedgerError> {
    let observed = settled();
    let mut json = json!(observed.ledger());
    json["source"] = json!({"parts": [], "remnants": [], "services": {}, "domain": "peers.default.svc"});
    change(&mut json);
    Ledger::parse(&json.to_string(), &observed.cluster.names)
}

#[test]
fn nothing_in_a_ledger_leads_out_of_its_namespace_or_past_its_limits() {
    assert!(matches!(parse(|_| {}), Ok(Some(_))));
    let remnant =
        |api_version, kind, name| json!([{"apiVersion": api_version, "kind": kind, "name": name, "uid": "1"}]);
    let origin = |host, claim, folder| json!({"host": host, "data": {"claim": claim, "folder": folder}});
    let cases = [
        ("/source/remnants", remnant("v1/namespaces/other/configmaps/x?", "StatefulSet", "demo"), "no source has"),
        ("/source/remnants", remnant("v1", "Secret", "demo"), "no source has"),
        ("/source/remnants", remnant("apps/v1", "StatefulSet", "../../other/statefulsets/x"), "no name"),
        ("/source/services", json!({"../x": {}}), "no name"),
        ("/source/domain", json!("peers.other.svc"), "another namespace"),
        ("/source/parts", json!(vec!["uid"; 1000]), "the limit"),
        ("/seats/0/name", json!("other-0"), "no name"),
        ("/seats/0/name", json!("demo-1"), "twice"),
        ("/seats/0/origin", origin("demo-0.peers.other.svc.cluster.local", "data", "etcd"), "another namespace"),
        ("/seats/0/origin", origin("demo-0.peers", "../data", "etcd"), "no name"),
        ("/seats/0/origin", origin("demo-0.peers", "data", "../etcd"), "not within"),
        ("/goal/replicas", json!(100_000), "the limit"),
        ("/next", json!(u32::MAX), "the limit"),
    ];
    for (pointer, value, words) in cases {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        let refusal = parse(|json| json.pointer_mut(parent).unwrap()[key] = value).unwrap_err().to_string();
        assert!(refusal.contains(words), "{pointer}: {refusal}");
    }
}

/// A field that was renamed would be dropped in silence as an earlier release's ledger is read.
#[test]
fn every_field_of_a_ledger_is_stored_again_as_it_was_read() {
    let data = json!({"claim": "data-demo-0", "folder": "etcd"});
    let member = json!({
        "name": "demo-0", "created": 1, "role": "voter", "id": "00000000000000a0", "started": true,
        "disowned": true, "disownedFor": "request", "revision": "new", "trusted": "old", "version": "3.6.17",
        "compacted": true, "origin": {"host": "demo-0.peers", "data": data, "hookedPod": "uid-pod"},
    });
    let storage = json!({
        "bytes": 2, "class": "fast", "memory": true, "accessModes": ["ReadWriteOncePod"],
        "labels": {"a": "b"}, "annotations": {"c": "d"},
    });
    let goal = json!({
        "replicas": 3, "revision": "new", "storage": storage,
        "labels": {"e": "f"}, "annotations": {"g": "h"}, "authentication": true,
    });
    let template = json!({
        "version": "3.6.17", "peerTLS": true, "quota": 4, "logEntries": 5, "pod": {},
        "defaults": {"goLimits": true, "assignedUser": {"user": 6, "fsGroup": 7}, "nonRoot": true},
    });
    let source = json!({
        "parts": ["uid-part"], "services": {"peers": {}}, "domain": "peers",
        "remnants": [{"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "demo", "uid": "uid-set"}],
    });
    let requests = json!({
        "restart": {"at": 8, "left": {"demo-0": "uid-pod"}},
        "defragment": {"at": 9, "left": {"demo-0": 1}},
        "moveLeader": {"at": 10, "from": "demo-0", "to": "demo-1", "refused": true},
        "replace": 11,
    });
    let mut stored = json!({
        "format": 1, "cluster": "default/demo", "incarnation": "this", "born": 12, "serial": 13, "formed": true,
        "clusterID": "00000000000000c1", "next": 1, "seats": [member], "goal": goal, "templates": {"new": template},
        "disruptions": [14], "repairs": [15], "compacted": 16, "fullSince": 17, "scaledUpFromZero": 18,
        "downgrading": true, "source": source, "adopted": ["demo-0"], "seeding": true, "restoringRevision": 19,
        "restoredFrom": "hash", "ancestors": ["last"], "requests": requests, "progressed": 20,
    });
    stored["intent"] = json!({"action": {"type": "restart", "target": "demo-0"}, "at": 21, "ending": "uid-pod"});
    stored["fenced"] = json!({"incarnation": "last", "data": {"demo-0": data}, "approval": "last-22"});
    stored["upgrade"] = json!({"minor": 7, "since": 23, "held": true});
    stored["moved"] = json!({"crowding": "hash", "places": "hash", "at": 24});
    assert_eq!(json!(serde_json::from_value::<Ledger>(stored.clone()).unwrap()), stored);

    let memo = json!({
        "version": "3.6.17", "next": 1, "origin": {"host": "demo-0.peers", "data": data},
        "cluster": "default/demo", "born": 12, "parent": "last", "retired": true,
    });
    assert_eq!(json!(serde_json::from_value::<Memo>(memo.clone()).unwrap()), memo);
}

/// With this annotation, and the true ledger as the ConfigMap's copy.
fn recalled(change: impl FnOnce(&mut Cluster)) -> Cluster {
    let mut observed = settled();
    observed.ledger_mut().serial = Some(9);
    observed.config_map().ledger = Some(json!(observed.ledger()).to_string().into());
    change(&mut observed.cluster);
    observed.recall_ledger();
    observed.cluster
}

#[test]
fn a_ledger_of_format_zero_is_damaged_and_not_newer() {
    assert!(matches!(parse(|json| json["format"] = json!(0)), Err(LedgerError::Invalid(_))));
}

#[test]
fn a_ledger_of_a_newer_format_is_left_alone_even_though_there_is_a_copy() {
    assert_eq!(parse(|json| *json = json!({"format": 2})), Err(LedgerError::NewerFormat(2)));
    let cluster = recalled(|cluster| {
        cluster.ledger = None;
        cluster.ledger_error = Some(LedgerError::NewerFormat(2));
    });
    assert_eq!(cluster.ledger, None);
    assert!(cluster.spec.wanted.unwrap_err().contains("Upgrade the operator again"));
}

#[test]
fn what_the_first_release_wrote_after_a_rollback_is_newer_than_the_copy() {
    let as_released = |change: fn(&mut Ledger)| {
        recalled(|cluster| {
            let ledger = cluster.ledger.as_mut().unwrap();
            ledger.serial = None;
            ledger.born = None;
            change(ledger);
        })
    };
    assert!(!as_released(|ledger| ledger.progressed += 1).ledger_is_recalled);
    assert!(as_released(|ledger| ledger.progressed -= 1).ledger_is_recalled);
}

/// The advice to a new cluster that finds what this leaves.
fn advice(leave: impl FnOnce(&mut Observation)) -> String {
    let template = settled();
    let mut observed = Observation::new(template.now, Reads::Live, Cluster { ledger: None, ..template.cluster });
    leave(&mut observed);
    assert_eq!(observed.steps(), super::NOTHING);
    observed.report(Ok(())).stalled.message
}

#[test]
fn of_the_first_releases_volumes_those_with_the_highest_numbers_are_advised() {
    let message = advice(|observed| {
        observed.add_retained_volume("before", 0, |_| {});
        observed.add_retained_volume("after", 3, |_| {});
        observed.cluster.spec.reuse_volumes = Some("before".into());
    });
    assert!(message.contains(r#"reuseVolumes to "after""#) && message.contains("before is superseded"), "{message}");
}

#[test]
fn a_copy_of_the_first_releases_volumes_is_known_by_the_original_that_runs() {
    let message = advice(|observed| {
        observed.add_retained_volume("this", 0, |_| {});
        observed.surroundings.running_elsewhere.insert("this".into(), "shop/demo".into());
        observed.cluster.spec.reuse_volumes = Some("this".into());
    });
    assert!(message.contains("a copy of the cluster shop/demo"), "{message}");
}

#[test]
fn a_copy_of_a_cluster_that_the_first_release_recovered_is_offered_its_latest_data() {
    let message = advice(|observed| {
        observed.add_retained_volume("before", 0, |_| {});
        observed.add_retained_volume("after", 3, |_| {});
        observed.surroundings.running_elsewhere.insert("after".into(), "shop/demo".into());
    });
    assert!(message.contains("fromMember: demo-3") && !message.contains("reuseVolumes"), "{message}");
}

#[test]
fn a_stray_claim_of_a_later_incarnation_does_not_stop_a_running_cluster() {
    let mut observed = settled();
    observed.add_retained_volume("later", 7, |memo| memo.parent = Some("this".into()));
    observed.members.clear();
    observed.recall_ledger();
    assert!(observed.cluster.ledger.is_some());
    assert!(observed.writes().iter().all(|write| write.kind() != WriteKind::Delete));
}

#[test]
fn an_unrelated_clusters_claim_is_told_of_and_not_marked() {
    let mut observed = settled();
    observed.add_retained_volume("real", 7, |memo| memo.born = Some(1));
    assert_eq!(observed.steps(), super::NOTHING);
    assert_eq!(observed.report(Ok(())).warnings[0].reason, WarningReason::UnusedVolumes);
}

#[test]
fn an_unrelated_clusters_ledger_gives_way_to_the_copy() {
    let cluster = recalled(|cluster| {
        let exported = cluster.ledger.as_mut().unwrap();
        exported.incarnation = "other".into();
        exported.born = Some(u64::MAX);
    });
    assert_eq!(cluster.ledger.unwrap().incarnation.as_str(), "this");
}

#[test]
fn the_pods_of_a_copy_are_stopped_even_while_it_is_paused() {
    let mut observed = settled();
    observed.cluster.spec.paused = true;
    observed.cluster.names.namespace = "elsewhere".into();
    observed.cluster.ledger = None;
    assert_eq!(observed.steps(), ["fence Pod demo-0", "fence Pod demo-1", "fence Pod demo-2"]);
}

#[test]
fn an_adopted_cluster_with_peer_tls_is_recalled_whole() {
    let mut observed = settled();
    observed.ask_for_managed(Side::Peer, 0);
    let ledger = observed.ledger_mut();
    ledger.source =
        Some(Source { parts: vec![], to_delete: vec![], services: Default::default(), domain: "peers".into() });
    let whole = ledger.clone();
    observed.config_map().ledger = Some(json!(whole).to_string().into());
    observed.cluster.ledger = None;
    observed.recall_ledger();
    assert_eq!(observed.cluster.ledger, Some(whole));
}
