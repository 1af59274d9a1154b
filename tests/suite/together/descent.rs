//! Data belongs to one namespace and one line of descent.

use super::backups::{offer, wipe_at_once};
use super::deletion::delete;
use super::survival::backed_up;
use crate::support::*;

/// Takes a cluster of two through a recovery that leaves the old disks, to the one member `demo-2`. Then writes `key`.
pub fn recover_from_a_member(demo: &Cluster) {
    wipe_at_once(demo, &["demo-0"]);
    let (_, approval) = offer(demo);
    demo.edit(json!({"replicas": 1, "recovery": {"approval": approval, "fromMember": "demo-1"}}));
    demo.ready_with(&[2]);
    demo.client().put("key", "after the recovery");
}

/// Waits until the cluster refuses to start on the volumes that it finds, and gives its advice.
#[track_caller]
fn advice_on_volumes(cluster: &Cluster) -> String {
    found("it refuses the volumes", || {
        let stalled = api::condition(&cluster.object(), "Stalled");
        assert_eq!(cluster.children("Pod").iter().map(api::name).collect::<Vec<_>>(), [""; 0], "nothing may start");
        (stalled["reason"] == "RetainedVolumes").then(|| text(&stalled["message"]))
    })
}

#[track_caller]
fn between<'a>(message: &'a str, before: &str, after: &str) -> &'a str {
    contains(message, before);
    let (_, rest) = message.split_once(before).unwrap();
    rest.split_once(after).unwrap().0
}

#[test]
fn a_cluster_that_is_created_again_is_led_to_the_newest_volumes() {
    let space = Space::new("superseded");
    let demo = space.demo(json!({"replicas": 2}));
    let exported = merged(backed_up(&demo.object()), json!({"spec": {"replicas": 1}}));
    let old = text(&demo.status()["incarnation"]);
    recover_from_a_member(&demo);
    let newest = text(&demo.status()["incarnation"]);
    let leads_to_the_newest = format!("spec.bootstrap.reuseVolumes to \"{newest}\"");

    delete(&demo);
    space.create("demo", json!({"replicas": 1}));
    contains(&advice_on_volumes(&demo), &leads_to_the_newest);
    for claim in ["data-demo-0", "data-demo-1"] {
        let labels = space.of("PersistentVolumeClaim").get(claim)["metadata"]["labels"].take();
        assert_eq!(labels["etcd.quorate.dev/superseded-by"], newest, "{claim}");
    }
    demo.edit(json!({"bootstrap": {"reuseVolumes": old}}));
    contains(&advice_on_volumes(&demo), &leads_to_the_newest);

    delete(&demo);
    space.of("EtcdCluster").create("demo", exported);
    contains(&advice_on_volumes(&demo), &leads_to_the_newest);

    demo.edit(json!({"bootstrap": {"reuseVolumes": newest}}));
    demo.ready_with(&[2]);
    assert_eq!(demo.client().get("key").as_deref(), Some("after the recovery"));
}

/// Copies a stopped member's claim and files to the cluster of the same name in another namespace.
fn copy_volume(member: &str, from: &Cluster, to: &Cluster) {
    let name = format!("data-{member}");
    let claim = backed_up(&from.space.of("PersistentVolumeClaim").get(&name));
    let claims = to.space.of("PersistentVolumeClaim");
    claims.create(&name, merged(claim, json!({"metadata": {"namespace": null}, "spec": {"volumeName": null}})));
    until("the new claim has a volume", || claims.get(&name)["status"]["phase"] == "Bound");
    run(&format!("cp --archive {}/. {}", from.disk(member), to.disk(member)));
}

#[test]
fn volumes_that_are_copied_to_another_namespace_start_only_as_an_independent_cluster() {
    let home = Space::new("home");
    let abroad = Space::new("abroad");
    let original = home.demo(json!({"replicas": 1}));
    original.client().put("key", "shared");
    let before = original.status();
    let copy = Cluster { space: &abroad, name: "demo".into() };
    original.change(json!({"replicas": 0}));
    copy_volume("demo-0", &original, &copy);
    original.change(json!({"replicas": 1}));
    let pods = original.processes();
    let writer = original.writer();

    abroad.create("demo", json!({"replicas": 1}));
    contains(&advice_on_volumes(&copy), "copy");
    copy.edit(json!({"bootstrap": {"reuseVolumes": before["incarnation"]}}));
    let advice = advice_on_volumes(&copy);
    contains(&advice, "copy");

    let approval = between(&advice, "set spec.recovery to {approval: ", ",");
    let member = between(&advice, "fromMember: ", "}");
    copy.change(json!({"recovery": {"approval": approval, "fromMember": member}}));
    assert_eq!(copy.client().get("key").as_deref(), Some("shared"));
    assert_ne!(copy.status()["clusterID"], before["clusterID"]);
    copy.client().put("key", "only in the copy");

    writer.finish();
    assert_eq!(original.client().get("key").as_deref(), Some("shared"));
    assert_eq!((&original.status()["clusterID"], original.processes()), (&before["clusterID"], pods));
}
