//! Whatever is killed while the log is shipped, each revision is restored exactly as the cluster had it.

mod data;
mod load;

use crate::support::*;
use data::{LocalCopy, assert_same, keys_at};
use load::{BRIEF, LONG_TTL, Load};

const ARCHIVE: &str = "moments";

#[test]
fn revisions_are_restored_exactly_after_members_the_shipper_and_the_store_are_killed() {
    restores_exactly(5);
}

/// Most are restored outside Kubernetes, since Pods would take minutes. One is also restored as a cluster.
pub fn restores_exactly(random_revisions: usize) {
    let space = Space::new("continuous");
    let mut s3 = S3::start(&space, 9005);
    let backup = json!({"schedule": "@yearly", "continuous": {}, "destination": s3.location(ARCHIVE)});
    let demo = space.demo(json!({
        "backup": backup,
        "extraArgs": ["--max-request-bytes=33554432"],
        // The source's own history is what the restores are compared with.
        "options": {"autoCompactionRetention": "0"},
        "storage": {"size": "16Gi"},
    }));
    demo.reaches("BackedUp", "OnSchedule");
    let first = archive::caught_up(&demo, || s3.listing(ARCHIVE));
    let load = Load::start(demo.client());
    let largest = disturb(&demo, &mut s3, &load);
    let with_brief_lease = load.finish();
    let last = archive::caught_up(&demo, || s3.listing(ARCHIVE));
    let listing = s3.listing(ARCHIVE);
    assert_eq!(listing["problems"], json!([]), "{listing}");

    let restore = json!({"source": {"archive": s3.location(ARCHIVE)}, "target": {"revision": with_brief_lease}});
    let restored = space.create("copy", json!({"replicas": 1, "bootstrap": {"restore": restore}}));

    let mut source = demo.client();
    let random = std::iter::repeat_with(|| fastrand::i64(first..=last)).take(random_revisions);
    for revision in random.chain([largest, with_brief_lease]) {
        let expected = keys_at(&mut source, revision);
        let mut copy = LocalCopy::restore(s3.location(ARCHIVE), revision);
        assert_same(&keys_at(&mut copy.client, revision), &expected, revision);
        for key in expected.iter().filter(|key| key.lease != 0 && !key.name.starts_with(BRIEF)) {
            assert_eq!(copy.granted_ttl(key.lease), LONG_TTL, "{} at revision {revision}", key.name);
        }
        if revision == with_brief_lease {
            assert!(expected.iter().any(|key| key.name.starts_with(BRIEF)));
            until("the leased keys expire", || copy.client.try_list(BRIEF).is_ok_and(|keys| keys.is_empty()));
        }
    }

    // A cluster's history is compacted as it is restored, so it can be compared only once those keys have gone.
    restored.ready();
    let mut client = restored.client();
    until("the leased keys expire", || client.try_list(BRIEF).is_ok_and(|keys| keys.is_empty()));
    let mut expected = keys_at(&mut source, with_brief_lease);
    expected.retain(|key| !key.name.starts_with(BRIEF));
    assert_same(&keys_at(&mut client, data::LATEST), &expected, with_brief_lease);
}

/// Kills each part once, with writes in between. Gives the revision of 30 MB.
fn disturb(demo: &Cluster, s3: &mut S3, load: &Load) -> i64 {
    let leader = text(&demo.leader()["name"]);
    let follower = demo.members().into_iter().find(|member| *member != leader).unwrap();
    for member in [leader, follower] {
        load.goes_on();
        crash_and_return(demo, &member);
        demo.ready();
    }
    load.goes_on();
    demo.delete_pod("demo-shipper");
    archive::caught_up(demo, || s3.listing(ARCHIVE));

    // The shipper dies with all that it could not store.
    s3.kill();
    load.goes_on();
    let largest = load::write_30_megabytes(demo.client());
    crash_and_return(demo, "demo-shipper");
    load.goes_on();
    s3.resume();
    load.goes_on();
    largest
}

fn crash_and_return(demo: &Cluster, pod: &str) {
    let container = || demo.space.of("Pod").get(pod)["status"]["containerStatuses"][0].take();
    let before = found("it runs", || Some(container()).filter(|container| container["ready"] == true));
    demo.crash(pod);
    until(&format!("{pod} is back"), || {
        let now = container();
        now["restartCount"] != before["restartCount"] && now["ready"] == true
    });
}
