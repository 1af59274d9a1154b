//! How snapshots are taken: when, from which member, and in what Pod.

use super::backups::{ends, shelf, take};
use super::survival::backed_up;
use crate::support::*;

#[test]
fn snapshots_are_taken_one_at_a_time_and_past_a_frozen_member() {
    let space = Space::new("saves");
    let (location, _) = shelf(&space);
    let container = json!({"name": "agent", "env": [{"name": "TEAM", "value": "storage"}]});
    // The gate holds the Pod back until its member is frozen.
    let template = json!({"spec": {"containers": [container], "schedulingGates": [{"name": "test"}]}});
    let demo =
        space.demo(json!({"additionalMetadata": {"labels": {"team": "storage"}}, "agent": {"podTemplate": template}}));
    take(&space, "stalled", location.clone());
    let pod = found("there is a Pod", || save_pods(&space).pop());
    assert_eq!(pod["metadata"]["labels"]["team"], "storage");
    assert_eq!(pod["spec"]["containers"][0]["env"], container["env"]);
    demo.change(json!({"agent": null}));

    let frozen = space.of("Pod").get(&member_of(&pod));
    operator::signal_container(&frozen, "STOP");
    space.of("Pod").patch(&api::name(&pod), json!({"spec": {"schedulingGates": null}}));
    let second = found("there is another attempt", || {
        assert_ne!(space.of("EtcdSnapshot").get("stalled")["status"]["phase"], "Failed");
        save_pods(&space).into_iter().find(|other| api::name(other).ends_with("-save-2"))
    });
    assert_ne!(member_of(&second), member_of(&pod));
    let artifact = ends(&space, "stalled", "Complete")["artifact"].take();
    operator::signal_container(&frozen, "CONT");

    demo.client().put("key", "written since");
    is_the_same_file_when_created_again(&space, "stalled", &artifact);
    many_take_turns(&space, &location);
}

fn save_pods(space: &Space) -> Vec<Value> {
    let mut pods = space.of("Pod").list("");
    pods.retain(|pod| api::name(pod).contains("-save"));
    pods
}

fn member_of(save_pod: &Value) -> String {
    text(&save_pod["metadata"]["annotations"]["etcd.quorate.dev/saving-from"])
}

fn is_the_same_file_when_created_again(space: &Space, name: &str, artifact: &Value) {
    let snapshots = space.of("EtcdSnapshot");
    let exported = backed_up(&snapshots.get(name));
    snapshots.delete(name);
    snapshots.create(name, exported);
    assert_eq!(ends(space, name, "Complete")["artifact"], *artifact);
}

fn many_take_turns(space: &Space, location: &Value) {
    let names: Vec<_> = (0..3).map(|number| format!("burst-{number}")).collect();
    names.iter().for_each(|name| take(space, name, location.clone()));
    until("each has had its Pod", || {
        let mut unfinished = save_pods(space);
        unfinished.retain(|pod| pod["status"]["containerStatuses"][0]["state"]["terminated"].is_null());
        assert!(unfinished.len() <= 1, "{:?} save at once", unfinished.iter().map(api::name).collect::<Vec<_>>());
        let is_over = |snapshot: &Value| ["Complete", "Failed"].contains(&text(&snapshot["status"]["phase"]).as_str());
        space.of("EtcdSnapshot").list("").iter().all(is_over)
    });
    for name in &names {
        ends(space, name, "Complete");
    }
}

#[test]
fn a_snapshot_comes_before_a_minor_upgrade_and_no_older_etcd_restores_it() {
    let space = Space::new("before-upgrade");
    let (location, folder) = shelf(&space);
    let demo = space.demo(json!({"replicas": 1, "backup": {"schedule": "@yearly", "destination": location}}));
    demo.reaches("BackedUp", "OnSchedule");
    demo.client().put("key", "just before the upgrade");
    let revision = super::backups::revision(&demo);
    demo.change(json!({"version": "3.7.4"}));
    assert_eq!(demo.status()["version"], "3.7.4");

    let snapshots = space.of("EtcdSnapshot").list("etcd.quorate.dev/scheduled=upgrade");
    let [snapshot] = &snapshots[..] else { panic!("there should be one for the upgrade: {snapshots:?}") };
    let listed = archive::entry(&archive::listing_of_folder(&folder), &demo.incarnation());
    let checksum = &snapshot["status"]["artifact"]["checksum"];
    let record = items(&listed["snapshots"]).iter().find(|record| record["checksum"] == *checksum).unwrap();
    assert_eq!((&record["etcdVersion"], &record["revision"]), (&json!("3.6.17"), &json!(revision)));

    let restore = json!({"source": {"snapshotRef": {"name": api::name(snapshot)}}});
    let older = space.create("older", json!({"replicas": 1, "version": "3.5.36", "bootstrap": {"restore": restore}}));
    contains(&older.refuses_to_restore(), "the backup is of etcd 3.6, and etcd 3.5.36 cannot run on that");
}
