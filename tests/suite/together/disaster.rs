//! The cluster is gone, and its archive is all that is left.

use super::tls::secure;
use crate::support::*;
use std::time::{Duration, Instant};

const ARCHIVE: &str = "prod/demo";
const WRITE_FOR: Duration = Duration::from_secs(10);

/// The one that stays in Git. This also creates the Secret with root's password.
fn manifest(space: &Space, s3: &S3) -> Value {
    let spec = json!({
        "replicas": 1,
        "backup": {"schedule": "@yearly", "continuous": {}, "destination": s3.location(ARCHIVE)},
        "bootstrap": {"restore": {"source": {"archive": s3.location(ARCHIVE)}, "optional": true}},
    });
    merged(secure(space, json!({})), spec)
}

/// Writes until the namespace is deleted. Gives the keys in order, and how many of them must come back.
fn write_until_disaster(demo: &Cluster, s3: &S3, most_lost: Option<Duration>) -> (Vec<String>, usize) {
    let mut client = demo.client();
    let mut keys = Vec::new();
    let mut acknowledged: Vec<Instant> = Vec::new();
    while acknowledged.first().is_none_or(|first| first.elapsed() < WRITE_FOR) {
        let key = format!("order/{:06}", keys.len());
        client.put(&key, &key);
        keys.push(key);
        acknowledged.push(Instant::now());
        std::thread::sleep(Duration::from_millis(50));
    }
    if most_lost.is_none() {
        archive::caught_up(demo, || s3.listing(ARCHIVE));
    }
    let due = acknowledged.iter().filter(|time| time.elapsed() >= most_lost.unwrap_or_default()).count();

    // If it were killed now, the kubelet would start another. Frozen until then, it stores nothing more.
    let pods = demo.space.of("Pod");
    let shipper = pods.get("demo-shipper");
    operator::signal_container(&shipper, "STOP");
    api::all("Namespace").delete(&demo.space.name);
    until("the shipper is being deleted", || {
        let pod = pods.get("demo-shipper");
        pod.is_null() || !pod["metadata"]["deletionTimestamp"].is_null()
    });
    operator::kill_container(&shipper);
    until("the namespace is gone", || api::all("Namespace").get(&demo.space.name).is_null());
    (keys, due)
}

#[test]
fn one_manifest_starts_empty_and_brings_the_data_back_after_its_namespace_is_deleted() {
    loses_its_namespace(None);
}

/// With no limit on what may be lost, the disaster waits for the shipper, so that a busy machine cannot fail the test.
pub fn loses_its_namespace(most_lost: Option<Duration>) {
    let lost = Space::new("lost");
    let mut s3 = S3::start(&lost, 9006);
    let spec = manifest(&lost, &s3);
    let demo = lost.demo(spec.clone());
    demo.reaches("BackedUp", "OnSchedule");
    let first = demo.incarnation();
    let (keys, due) = write_until_disaster(&demo, &s3, most_lost);
    let listed = archive::entry(&s3.listing(ARCHIVE), &first);
    assert_eq!(listed["cluster"], format!("{}/demo", lost.name));

    let space = Space::new("found");
    S3::admit(&space);
    assert_eq!(manifest(&space, &s3), spec);
    // With no certificate to log in with, the operator would be locked out.
    space.of("Secret").create("guess", json!({"stringData": {"password": "a-guess"}}));
    let guess = json!({"tls": null, "backup": null, "auth": {"rootCredentialsSecretRef": {"name": "guess"}}});
    let locked_out = space.create("locked-out", merged(spec.clone(), guess));
    contains(&locked_out.refuses_to_restore(), "its root password is not this cluster's");
    space.of("EtcdCluster").delete("locked-out");

    s3.kill();
    let demo = space.create("demo", spec);
    contains(&demo.refuses_to_restore(), "s3://backups/prod/demo");
    s3.resume();
    demo.ready();
    let mut client = demo.client();
    let restored = found("a read succeeds", || client.try_list("order/").ok());
    assert!(restored.len() >= due, "{} keys of {} are back, and {due} were due", restored.len(), keys.len());
    assert!(restored.iter().zip(&keys).all(|((name, value), key)| name == key && value == key));
    demo.etcdctl("--user root:first-s3cret get key").exited(0);

    demo.reaches("BackedUp", "OnSchedule");
    client.put("key", "written since");
    archive::caught_up(&demo, || s3.listing(ARCHIVE));
    assert_eq!(archive::entry(&s3.listing(ARCHIVE), &demo.incarnation())["parent"], first);
    assert_eq!(demo.warning("EarlierBackups"), None);
}
