//! Sources that cannot be adopted, and what the user is told.

use crate::shapes::{Shape, object};
use quorate_core::model::EtcdId;
use serde_json::{Value, json};

const LONG_AGO: &str = "2020-01-01T00:00:00Z";

/// Why a StatefulSet that could be adopted cannot be after this change.
fn refusal(change: impl FnOnce(&mut Shape)) -> String {
    let mut shape = Shape::stateful_set();
    change(&mut shape);
    match shape.adopt() {
        Ok(_) => "it was adopted".into(),
        Err(why) => format!("{why:#}"),
    }
}

fn give_away(object: &mut Value) {
    let owner =
        json!({"apiVersion": "example.com/v1", "kind": "App", "name": "shop", "uid": "other", "controller": true});
    object["metadata"]["ownerReferences"] = json!([owner]);
}

#[test]
fn the_source_must_be_running_and_nobody_elses() {
    assert_eq!(
        refusal(|shape| shape.source["metadata"]["deletionTimestamp"] = LONG_AGO.into()),
        "StatefulSet etcd is being deleted"
    );
    assert_eq!(
        refusal(|shape| give_away(&mut shape.source)),
        "StatefulSet etcd belongs to App shop (example.com/v1): adopt that, or take its owner reference off"
    );
    assert_eq!(
        refusal(|shape| shape.pods.iter_mut().for_each(give_away)),
        "StatefulSet etcd has no Pods: only a running cluster can be adopted"
    );
}

#[test]
fn nothing_is_taken_from_another_owner() {
    assert_eq!(
        refusal(|shape| give_away(&mut shape.volumes[1])),
        "PersistentVolumeClaim data-etcd-1 belongs to App shop"
    );
    assert_eq!(refusal(|shape| give_away(&mut shape.services[0])), "Service etcd belongs to App shop");
    assert_eq!(
        refusal(|shape| give_away(&mut shape.budgets[0])),
        "PodDisruptionBudget etcd-budget belongs to App shop"
    );
}

#[test]
fn every_member_needs_its_volume() {
    let missing = "the volume data-etcd-1 of etcd-1 is missing, or is being deleted";
    assert_eq!(refusal(|shape| shape.volumes.truncate(1)), missing);
    assert_eq!(refusal(|shape| shape.volumes[1]["metadata"]["deletionTimestamp"] = LONG_AGO.into()), missing);
}

#[test]
fn a_service_whose_name_is_needed_must_select_just_the_members() {
    assert_eq!(
        refusal(|shape| shape.services.clear()),
        "the Service etcd, which gives the members their names, is missing"
    );
    let not_just = "the Service etcd does not select just its Pods, and that name is needed";
    assert_eq!(refusal(|shape| shape.services[0]["spec"]["selector"] = json!({"member": "etcd-0"})), not_just);
    assert_eq!(refusal(|shape| shape.services[0]["spec"]["selector"] = json!({})), not_just);
    let other = |phase: &str| {
        object("Pod", "other", None, json!({"metadata": {"labels": {"app": "etcd"}}, "status": {"phase": phase}}))
    };
    assert_eq!(refusal(|shape| shape.pods.push(other("Running"))), not_just);
    assert_eq!(refusal(|shape| shape.pods.push(other("Succeeded"))), "it was adopted");
}

#[test]
fn credentials_must_be_usable_and_stay_as_they_are() {
    assert_eq!(
        refusal(|shape| shape.add_argument("--auto-tls")),
        "it uses --auto-tls for clients, which nobody can verify"
    );
    assert!(
        refusal(|shape| shape.add_argument("--auth-token=jwt,ttl=10m"))
            .starts_with("its JWT settings have no priv-key")
    );
    assert_eq!(
        refusal(|shape| shape.changes = json!({"tls": {"peer": {"managed": {}}}})),
        "spec.tls and spec.auth.jwt must first be as the source runs: change them afterwards"
    );
    assert_eq!(
        refusal(|shape| shape.admits_peer = |_| false),
        "its peer certificate is not valid for etcd-0.etcd.shop.svc"
    );
}

#[test]
fn the_membership_must_be_the_pods_as_voters() {
    let unreachable = |shape: &mut Shape| {
        shape.answers.membership = None;
        shape.answers.probes.insert("etcd-1".into(), Err("refused".into()));
    };
    assert_eq!(refusal(unreachable), "it has no quorum, or the operator cannot reach it (refused)");
    assert_eq!(
        refusal(|shape| shape.peers()[1].learner = true),
        "its member 0000000000000002 is a learner: promote or remove it"
    );
    assert_eq!(refusal(|shape| shape.pods.truncate(1)), "etcd has 2 members, and there are 1 Pods");
}

#[test]
fn every_member_must_be_healthy_and_on_one_supported_version() {
    assert_eq!(
        refusal(|shape| _ = shape.answers.probes.insert("etcd-1".into(), Err("refused".into()))),
        "etcd-1 is not healthy: refused"
    );
    let stranger = "etcd-1 is not a healthy member of this cluster";
    assert_eq!(refusal(|shape| shape.probe("etcd-1").read = false), stranger);
    assert_eq!(refusal(|shape| shape.probe("etcd-1").cluster_id = EtcdId(8)), stranger);
    let running = |version: &str| refusal(|shape| shape.probe("etcd-1").version = version.parse().unwrap());
    assert_eq!(running("3.5.10"), "etcd-1 runs etcd 3.5.10: upgrade to 3.5.11 or later first");
    assert_eq!(running("3.5.11"), "its members run different versions: finish that rollout first");
}

#[test]
fn every_member_must_go_by_its_pods_name_in_one_domain() {
    let with_urls = |urls: &str| refusal(|shape| shape.peers()[1].urls = urls.split(", ").map(String::from).collect());
    for urls in
        ["http://10.0.0.1:2380", "http://etcd-1.etcd.shop.svc:2390", "http://etcd-1.a:2380, http://etcd-1.b:2380"]
    {
        let expected = format!("etcd-1 must have one peer URL, with its Pod's DNS name and port 2380, but has {urls}");
        assert_eq!(with_urls(urls), expected);
    }
    assert_eq!(with_urls("http://etcd-1.other:2380"), "its members' names are not all under etcd.shop.svc");
}
