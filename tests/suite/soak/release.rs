//! Releases that are interrupted or repeated, and a released cluster that loses a disk.

use crate::support::*;
use crate::together::adoption::adopt;
use crate::together::release::{adopt_again, has_rolled_out, release, roll};
use crate::together::tls::secure;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

/// Kills the command as it announces its second write. False if it came to its end first.
fn make_one_write(demo: &Cluster) -> bool {
    let mut command = Command::new(binary());
    command.args(["release", "demo", "--apply", "-n", &demo.space.name]).stdout(Stdio::null()).stderr(Stdio::piped());
    let mut running = Daemon(command.spawn().unwrap());
    let lines = BufReader::new(running.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let mut writes = lines.filter(|line| !line.starts_with("The ") && !line.starts_with("waiting"));
    let second = writes.nth(1);
    assert!(second.as_ref().is_none_or(|line| !line.starts_with("error")), "{second:?}");
    assert!(second.is_some() || running.0.wait().unwrap().success());
    second.is_some()
}

#[test]
fn a_release_that_is_killed_at_each_write_and_deleted_half_way_loses_nothing() {
    let space = Space::new("release-killed");
    let demo = space.demo(merged(secure(&space, json!({})), json!({"replicas": 1, "deletionPolicy": "Delete"})));
    space.of("EtcdUser").create("app", json!({"spec": {"clusterRef": {"name": "demo"}}}));
    until("the user has its Secret", || !space.secret("app-etcd").is_empty());
    let writer = demo.writer();
    let kept = || {
        let of_kind = |kind| space.of(kind).list("").into_iter().map(|object| object["metadata"]["uid"].clone());
        ["Pod", "PersistentVolumeClaim", "Secret", "Service"].into_iter().flat_map(of_kind).collect::<Vec<_>>()
    };
    let before = kept();

    let is_marked = || space.of("ConfigMap").get("demo-cluster-state").to_string().contains("quorate.dev/released");
    while !is_marked() {
        assert!(make_one_write(&demo));
    }
    space.of("EtcdCluster").delete("demo");
    demo.waits_for("quorate release demo --apply");
    while make_one_write(&demo) {}
    assert!(demo.object().is_null());
    assert_eq!(kept(), before);
    roll(&demo);
    writer.finish();
}

#[test]
fn the_rights_that_a_release_asks_for_are_enough() {
    let space = Space::new("release-role");
    let settings = json!({"replicas": 1, "networkPolicy": {}});
    let demo = space.demo(merged(secure(&space, json!({})), settings));
    let account = Account::new(&space);
    let release = || demo.quorate(&format!("release --apply {}", account.flag()));
    for line in release().err.lines().skip(1) {
        let (resource, verbs) = line.trim().split_once(": ").unwrap();
        verbs.split(", ").for_each(|verb| account.allow(verb, resource));
    }
    release().exited(0);
    has_rolled_out(&demo);
}

#[test]
fn a_cluster_leaves_and_comes_back_twice() {
    let space = Space::new("release-twice");
    let demo = space.demo(json!({"replicas": 1}));
    demo.client().put("key", "kept");
    release(&demo);
    adopt_again(&demo);

    // The new member keeps its data in another folder.
    demo.change(json!({"replicas": 2}));
    contains(&demo.quorate("release").exited(0), "first replaces demo-0");
    release(&demo);
    roll(&demo);
    adopt_again(&demo);
    assert_eq!(demo.members(), ["demo-1", "demo-2"]);
    demo.answers_as(&[0]);
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));
}

#[test]
fn adopted_members_with_other_claims_are_replaced_and_keep_their_names() {
    let space = Space::new("release-claims");
    let source = Source::stateful_set(&space, 2);
    adopt(&source);
    let etcd = source.cluster();
    let writer = Writer::start(source.client(), 100);
    release(&etcd);
    roll(&etcd);
    assert_eq!(Vec::from_iter(etcd.uids("Pod").into_keys()), ["etcd-2", "etcd-3"]);
    etcd.clients_by_name("etcd-0", "etcd").iter_mut().for_each(|client| client.put("by name", "etcd-0"));
    writer.finish();
}

/// The second half is what docs/leaving.md says to do.
#[test]
fn a_released_member_stays_down_on_an_empty_disk_until_it_is_added_again() {
    let space = Space::new("release-disk");
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    let id = text(&demo.member("demo-2")["memberID"]);
    release(&demo);
    let pods = space.of("Pod");
    space.of("PersistentVolumeClaim").delete("data-demo-2");
    pods.delete("demo-2");
    until("it has refused to start", || {
        pods.get("demo-2")["status"]["containerStatuses"].to_string().contains("cannot fetch cluster info")
    });

    let url = |member: &str| format!("http://{member}.demo-headless.{}.svc:2380", space.name);
    let etcdctl = |command: &str| until(command, || demo.etcdctl_on(&["demo-0"], command).code == 0);
    etcdctl(&format!("member remove {id}"));
    etcdctl(&format!("member add demo-2 --peer-urls {}", url("demo-2")));
    let others = format!(",demo-0={},demo-1={}", url("demo-0"), url("demo-1"));
    space.of("ConfigMap").patch("demo-cluster-state", json!({"data": {"PEERS_TO_JOIN": others}}));
    demo.delete_pod("demo-2");
    has_rolled_out(&demo);
    writer.finish();
}
