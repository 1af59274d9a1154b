//! Taking snapshots, and restoring them.

use crate::support::*;

pub fn take(space: &Space, name: &str, destination: Value) {
    space
        .of("EtcdSnapshot")
        .create(name, json!({"spec": {"clusterRef": {"name": "demo"}, "destination": destination}}));
}

/// Waits for a snapshot to end in this phase, and gives its status.
#[track_caller]
pub fn ends(space: &Space, name: &str, phase: &str) -> Value {
    let is_over = |status: &Value| status["phase"] == "Complete" || status["phase"] == "Failed";
    let status =
        found("the snapshot is over", || Some(space.of("EtcdSnapshot").get(name)["status"].take()).filter(is_over));
    assert_eq!(status["phase"], phase, "{status}");
    status
}

pub fn fill(client: &mut Client, megabytes: usize) {
    (0..megabytes).for_each(|number| client.put(&format!("bulk/{number}"), &format!("{number:08}").repeat(125_000)));
}

pub fn revision(cluster: &Cluster) -> i64 {
    serde_json::from_str::<Value>(&cluster.etcdctl("get key -w json").exited(0)).unwrap()["header"]["revision"]
        .as_i64()
        .unwrap()
}

/// Saves so many megabytes under writes, and restores them to three members.
pub fn round_trip(space: &Space, s3: &S3, spec: Value, megabytes: usize) {
    let demo = space.demo(spec.clone());
    fill(&mut demo.client(), megabytes);
    let writer = demo.writer();
    let before = revision(&demo);
    take(space, "manual", s3.location("daily"));
    let artifact = ends(space, "manual", "Complete")["artifact"].take();
    writer.finish();
    let after = revision(&demo);
    assert!(
        (before..=after).contains(&artifact["revision"].as_i64().unwrap())
            && artifact["sizeBytes"].as_u64() > Some(megabytes as u64 * 1_000_000)
    );
    let stem = format!("{}/snapshots/manual-{}", demo.incarnation(), &space.of("EtcdSnapshot").uid("manual")[..8]);
    assert_eq!(artifact["uri"], format!("s3://backups/daily/{stem}.db"));
    assert_eq!(s3.files("daily"), [format!("{stem}.db"), format!("{stem}.json")]);
    space.of("EtcdCluster").delete("demo");

    let copy = space.create(
        "copy",
        merged(spec, json!({"replicas": 3, "bootstrap": {"restore": {"source": {"snapshotRef": {"name": "manual"}}}}})),
    );
    copy.ready_with(&[0, 1, 2]);
    let mut client = copy.client();
    (0..megabytes).for_each(|number| {
        assert!(client.get(&format!("bulk/{number}")) == Some(format!("{number:08}").repeat(125_000)))
    });
    assert!(revision(&copy) > after);
    contains(&copy.etcdctl(&format!("get key --rev {after}")).err, "has been compacted");

    client.put("key", "written since");
    copy.delete_pod("copy-0");
    copy.ready();
    assert_eq!(client.get("key").as_deref(), Some("written since"));
    assert_eq!(space.writes().iter().filter(|write| *write == "create pods/copy-restore").count(), 1);
}

#[test]
fn a_snapshot_in_several_parts_restores_once_to_three_members() {
    let space = Space::new("s3");
    let spec = merged(super::tls::secure(&space, json!({})), json!({"replicas": 1}));
    round_trip(&space, &S3::start(&space, 9001), spec, 20);
}

#[test]
fn a_failed_snapshot_says_why_and_leaves_no_file() {
    let space = Space::new("s3-fails");
    let mut s3 = S3::start(&space, 9002);
    let demo = space.demo(json!({"replicas": 1}));
    let why = |name| text(&ends(&space, name, "Failed")["conditions"][0]["message"]);
    space
        .of("Secret")
        .create("wrong", json!({"stringData": {"AWS_ACCESS_KEY_ID": "lab", "AWS_SECRET_ACCESS_KEY": "guess"}}));
    take(&space, "denied", merged(s3.location("daily"), json!({"s3": {"credentialsSecretRef": {"name": "wrong"}}})));
    contains(&why("denied"), "access is denied: check the credentials");

    fill(&mut demo.client(), 20);
    s3.die_during("daily", |location| take(&space, "cut", location));
    contains(&why("cut"), &format!("write s3://backups/daily/{}/snapshots/cut-", demo.incarnation()));
    s3.resume();
    assert_eq!(s3.files("daily"), [""; 0]);
}

/// A volume for snapshots, and once a Pod has used it, the folder that stands in for it.
pub fn shelf(space: &Space) -> (Value, String) {
    let claim = space.of("PersistentVolumeClaim").create("shelf", json!({"spec": super::ownership::claim()}));
    (json!({"pvc": {"claimName": "shelf"}}), in_lab(&format!("volumes/{}", text(&claim["metadata"]["uid"]))))
}

#[test]
fn only_a_whole_file_restores_and_a_failed_restore_can_be_tried_again() {
    let space = Space::new("restore-file");
    let demo = space.demo(json!({"replicas": 1}));
    let (location, folder) = shelf(&space);
    demo.client().put("key", "saved");
    take(&space, "first", location.clone());
    let artifact = ends(&space, "first", "Complete")["artifact"].take();
    let stored = text(&artifact["uri"]).replace("pvc://shelf", &folder);
    assert_eq!(artifact["checksum"], quorate_sandbox::digest(&std::fs::read(&stored).unwrap()));
    assert_eq!(
        artifact["revision"],
        serde_json::from_str::<Value>(&run(&format!("etcdutl snapshot status {stored} -w json"))).unwrap()["revision"]
    );

    demo.etcdctl(&format!("snapshot save {folder}/by-hand.db")).exited(0);
    let mut bytes = std::fs::read(format!("{folder}/by-hand.db")).unwrap();
    std::fs::write(format!("{folder}/whole.db"), &bytes).unwrap();
    bytes[9000] ^= 1;
    std::fs::write(format!("{folder}/flipped.db"), bytes).unwrap();
    let from = |file| json!({"replicas": 1, "bootstrap": {"restore": {"source": merged(location.clone(), json!({"pvc": {"subPath": file}}))}}});
    let copy = space.create("copy", from("flipped.db"));
    until("the file is refused", || copy.reaches("Stalled", "RestoreFailed").contains("is corrupt"));
    assert!(space.of("Pod").get("copy-0").is_null());
    copy.change(from("whole.db"));
    assert_eq!(copy.client().get("key").as_deref(), Some("saved"));
}

#[test]
fn a_schedule_keeps_so_many_and_touches_no_other_file() {
    let space = Space::new("schedule");
    let demo = space.demo(json!({"replicas": 1}));
    let (location, folder) = shelf(&space);
    take(&space, "manual", location.clone());
    ends(&space, "manual", "Complete");
    let folder = format!("{folder}/{}/snapshots", demo.incarnation());
    std::fs::write(format!("{folder}/demo-notes.db"), "mine").unwrap();
    let files = || archive::files(&folder);
    let last = || demo.status()["lastBackup"]["snapshot"].as_str().map(String::from);
    demo.edit(json!({"backup": {"schedule": "*/10 * * * * *", "retention": 1, "destination": location}}));
    let first = found("there is a backup", last);
    until("it has been retired", || space.of("EtcdSnapshot").get(&first).is_null());
    assert!(!files().iter().any(|file| file.starts_with(&first)));

    space.of("Secret").create("s3", json!({}));
    let broken = json!({"pvc": null, "s3": {"endpoint": "http://10.88.0.1:9", "bucket": "none", "credentialsSecretRef": {"name": "s3"}}});
    demo.edit(json!({"backup": {"destination": broken}}));
    until("it is overdue", || demo.reaches("BackedUp", "Overdue").contains("has no key AWS_ACCESS_KEY_ID"));
    contains(&operator::metrics(), &format!(r#"namespace="{}",cluster="demo",condition="BackedUp"}} 0"#, space.name));
    for kept in [&last().unwrap(), "manual-", "demo-notes.db"] {
        assert!(files().iter().any(|file| file.starts_with(kept)), "{kept}");
    }
    demo.change(json!({"backup": {"schedule": "every day"}}));
    contains(&demo.reaches("BackedUp", "InvalidSchedule"), "is not a cron schedule");
    contains(&demo.quorate("status").exited(1), "`every day` is not a cron schedule");
}

/// While paused, or the operator might replace the first before the last has gone.
pub fn wipe_at_once(demo: &Cluster, members: &[&str]) {
    demo.change(json!({"paused": true}));
    members.iter().for_each(|member| super::healing::damage(demo, member, "rm"));
    demo.reaches("Available", "NoQuorum");
    demo.edit(json!({"paused": false}));
}

/// Waits for status to offer a recovery, and gives the message and the approval in it.
pub fn offer(demo: &Cluster) -> (String, String) {
    let message = demo.reaches("Stalled", "QuorumLost");
    (message.clone(), message.split("approval: ").nth(1).unwrap().split(',').next().unwrap().into())
}

#[test]
fn a_lost_quorum_is_recovered_only_on_approval_and_only_once() {
    let space = Space::new("recovery");
    // Such a quota rejects each Pod that lacks a limit, so this shows that those which save and restore have them.
    let quotas = space.of("ResourceQuota");
    quotas.create("limits", json!({"spec": {"hard": {"limits.cpu": "20", "limits.memory": "20Gi"}}}));
    until("the quota is in force", || !quotas.get("limits")["status"]["used"].is_null());
    let resources = json!({"limits": {"cpu": "1", "memory": "1Gi"}});
    let demo = space.demo(json!({"replicas": 2, "resources": resources, "tls": {"client": {"managed": {}}}}));
    let (location, _) = shelf(&space);
    demo.client().put("key", "in the snapshot");
    take(&space, "before", location);
    ends(&space, "before", "Complete");
    demo.client().put("key", "only on the members");
    until("the survivor has it", || demo.etcdctl_on(&["demo-1"], "get key --consistency s").out.contains("only on"));
    let old_pod = space.of("Pod").get("demo-1");
    let old_revision = revision(&demo);
    demo.edit(json!({"recovery": {"approval": "in-advance", "fromMember": "demo-1"}}));
    wipe_at_once(&demo, &["demo-0"]);
    let (message, approval) = offer(&demo);
    contains(&message, "fromMember: demo-1");
    let volumes = demo.uids("PersistentVolumeClaim");
    throughout(12, "nothing is done", || demo.members() == ["demo-0", "demo-1"] && !demo.holds("Available"));

    let recovery = json!({"recovery": {"approval": approval, "fromMember": "demo-1"}});
    demo.edit(merged(recovery.clone(), json!({"replicas": 1})));
    demo.ready_with(&[2]);
    demo.answers_as(&[0]);
    assert_eq!(demo.client().get("key").as_deref(), Some("only on the members"));
    assert!(
        revision(&demo) > old_revision + 1_000_000
            && volumes.iter().all(|(name, uid)| demo.uids("PersistentVolumeClaim")[name] == *uid)
    );

    // An old member comes back, while nothing would fence it.
    demo.change(json!({"paused": true, "recovery": null}));
    space.of("Pod").create("demo-1", super::survival::backed_up(&old_pod));
    let selector = space.of("Service").get("demo")["spec"]["selector"].take();
    assert_ne!(selector["etcd.quorate.dev/incarnation"], old_pod["metadata"]["labels"]["etcd.quorate.dev/incarnation"]);
    let cluster_id = demo.status()["clusterID"].take();
    demo.change(merged(recovery, json!({"paused": false})));
    until("it is fenced", || space.of("Pod").get("demo-1").is_null());

    // The approval is still in the spec when the quorum is lost again.
    wipe_at_once(&demo, &["demo-2"]);
    until("no member has data", || offer(&demo).0.contains("fromSnapshot"));
    assert_eq!(demo.status()["clusterID"], cluster_id);
    demo.edit(json!({"recovery": {"approval": offer(&demo).1, "fromMember": null, "fromSnapshot": {"snapshotRef": {"name": "before"}}}}));
    demo.ready_with(&[3]);
    demo.answers_as(&[0]);
    assert_eq!(demo.client().get("key").as_deref(), Some("in the snapshot"));
}
