//! The objects other than Pods.

use crate::parse;
use quorate_api::keys;
use quorate_core::decision::Reference;
use quorate_core::ledger::{Ledger, Source};
use quorate_core::names::Names;
use quorate_core::observation::{Boot, Kind};
use quorate_manifests::{ZONE, read, render};
use serde_json::json;

fn names() -> Names {
    Names::new("shop", "demo")
}

#[test]
fn only_a_volume_is_owned_by_the_member_that_it_records() {
    let member = Reference { kind: "EtcdMember".into(), name: "demo-0".into(), uid: "uid".into() };
    let claim = render::volume(&names(), &Ledger::default(), &member);
    assert_eq!(claim.metadata.owner_references, None);
    assert_eq!(read::object(Kind::Volume, &claim.metadata).owner, Some(member));
    assert_eq!(read::object(Kind::Pod, &claim.metadata).owner, None);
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
        let map = render::config_map(&names(), &Ledger::default(), &Reference::default(), &boot);
        assert_eq!(read::config_map(&map).boot, boot);
    }
}

#[test]
fn a_member_is_marked_by_any_value_but_false() {
    let marked = |value: &str| read::member(&parse(json!({"annotations": {keys::REPLACE: value}}))).marked;
    assert_eq!(["", "true", "false"].map(marked), [true, true, false]);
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
fn a_services_selector_and_ports_are_enforced_but_not_its_type() {
    let inherited = json!({"type": "NodePort", "clusterIP": "10.96.0.7", "ports": [{"port": 2379, "nodePort": 30079}]});
    let source = Source { services: [("demo".into(), inherited)].into(), ..Source::default() };
    let ledger = Ledger { incarnation: "first".into(), source: Some(source), ..Ledger::default() };
    let services = render::services(&names(), &ledger, &Reference::default()).unwrap();

    let voters = json!({keys::CLUSTER: "demo", keys::INCARNATION: "first", keys::ROLE: keys::VOTER});
    let ports = json!([{"name": null, "port": 2379, "targetPort": null}]);
    assert_eq!(services[0].enforced, json!({"selector": voters, "ports": ports}));
    assert_eq!(services[1].enforced["selector"], json!({keys::CLUSTER: "demo", keys::INCARNATION: "first"}));
    assert_eq!(services[1].enforced["publishNotReadyAddresses"], true);
}
