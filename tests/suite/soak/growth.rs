//! Volumes that grow only once their Pod has gone. Each member first waits two minutes for its own to grow in use.

use crate::support::*;
use crate::together::disks::fill_every_volume;

fn offline(size: &str) -> Value {
    json!({"storage": {"size": size, "storageClassName": "offline"}})
}

#[test]
fn volumes_that_grow_only_offline_cost_each_member_one_restart() {
    let space = Space::new("offline");
    // With a quota of its own, growth is no reason for a rollout.
    let demo = space.demo(merged(offline("512Mi"), json!({"options": {"quotaBackendBytes": "64Mi"}})));
    let claims = demo.uids("PersistentVolumeClaim");
    let available_since = demo.available_since();
    let writer = demo.writer();
    demo.edit(offline("1Gi"));
    until("it says what it waits for", || demo.reaches("Ready", "Resizing").contains("has yet to grow"));
    demo.ready();
    writer.finish();
    assert_eq!(demo.status()["volumeSize"], "1Gi");
    assert_eq!((demo.uids("PersistentVolumeClaim"), demo.available_since()), (claims, available_since));
    assert_eq!(demo.answers().matches("rollout restart").count(), 3, "{}", demo.answers());
}

#[test]
fn members_whose_volumes_are_full_come_back_when_they_grow_offline() {
    let space = Space::new("full-offline");
    let demo = space.demo(offline("384Mi"));
    let members = demo.members();
    demo.client().put("key", "kept");
    fill_every_volume(&demo);
    demo.change(offline("1Gi"));
    assert_eq!((demo.members(), demo.client().get("key").as_deref()), (members, Some("kept")));
}
