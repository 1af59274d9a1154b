//! Adopted clusters of three members, which go on to grow and upgrade.

use crate::support::*;
use crate::together::adoption::{adopt, adopt_with, grow_and_upgrade, restart_a_container};

fn adopt_and_use(source: &Source) {
    adopt(source);
    restart_a_container(source);
    grow_and_upgrade(source);
    keeps_its_names_and_takes_settings(source);
}

fn keeps_its_names_and_takes_settings(source: &Source) {
    let etcd = source.cluster();
    let first = &source.members[0];
    if etcd.members().contains(first) {
        etcd.mark(first);
    }
    until("the first member is replaced", || !etcd.members().contains(first) && etcd.holds("Ready"));
    let headless = text(&source.space.of("Pod").get(&etcd.members()[0])["spec"]["subdomain"]);
    for member in &source.members {
        for client in etcd.clients_by_name(member, &headless) {
            source.logged_in(client).put("by name", member);
        }
    }

    let service = || source.space.of("Service").get(source.service)["spec"].take();
    let before = service();
    etcd.change(json!({"service": {"type": "NodePort"}}));
    assert_eq!((&service()["type"], &service()["clusterIP"]), (&json!("NodePort"), &before["clusterIP"]));
}

#[test]
fn an_adopted_bitnami_release_grows_and_upgrades() {
    let space = Space::new("adopt-bitnami");
    let source = Source::bitnami(&space, 3);
    adopt_and_use(&source);
    assert_eq!(source.cluster().members(), ["etcd-3", "etcd-4", "etcd-5", "etcd-6"]);
    assert_eq!(source.client().get("stop-hook"), None);
}

#[test]
fn an_adopted_cozystack_cluster_grows_and_upgrades() {
    let space = Space::new("adopt-cozystack");
    let source = Source::cozystack(&space, 3);
    source.operator();
    adopt_and_use(&source);
}

#[test]
fn an_adopted_legacy_cluster_grows_and_upgrades() {
    let space = Space::new("adopt-legacy");
    let source = Source::legacy(&space, 3);
    source.operator();
    adopt_and_use(&source);
}

#[test]
fn a_kamaji_release_is_adopted_with_the_certificate_that_the_refusal_names() {
    let space = Space::new("adopt-kamaji");
    let source = Source::kamaji(&space, 1);
    let refusal = try_run(&source.command("--apply")).err;
    contains(&refusal, "cannot log in to etcd as root with the server's own certificate");
    let (_, fields) = refusal.split_once("--spec FILE: ").unwrap();
    adopt_with(&source, &source.spec_flag(fields));

    let etcd = source.cluster();
    source.client().put("key", "kept");
    etcd.delete_pod("etcd-0");
    assert_eq!(source.client().get("key").as_deref(), Some("kept"));
    until("the sidecar runs again", || {
        let containers = space.of("Pod").get("etcd-0")["status"]["containerStatuses"].take();
        items(&containers).iter().any(|container| container["name"] == "gateway" && container["ready"] == true)
    });

    // Its certificates list each member, so a learner could never join.
    etcd.edit(json!({"replicas": 2}));
    contains(&etcd.reaches("Stalled", "BadCredentials"), "not valid for etcd-1.etcd.");
    assert_eq!(etcd.members(), ["etcd-0"]);
}
