//! `quorate backup` and `quorate restore`, on a cluster that runs and has its archive on a volume.

use super::backups::{ends, shelf};
use crate::support::*;
use jiff::Timestamp;

#[test]
fn the_commands_back_up_put_keys_back_and_roll_back_once() {
    let space = Space::new("rollback");
    let (location, folder) = shelf(&space);
    let backup = json!({"schedule": "@yearly", "continuous": {}, "verify": {}, "destination": location});
    let demo = space.demo(json!({"replicas": 1, "backup": backup}));
    demo.reaches("BackupVerified", "Restored");
    demo.reaches("BackedUp", "OnSchedule");
    saves_lists_and_verifies(&demo);

    let mut client = demo.client();
    for key in ["app/changed", "app/deleted", "app/same", "other"] {
        client.put(key, "good");
    }
    let good = archive::caught_up(&demo, || archive::listing_of_folder(&folder));
    let before_the_mistake = Timestamp::now();
    demo.etcdctl("del app/deleted").exited(0);
    for key in ["app/changed", "app/newer", "other"] {
        client.put(key, "bad");
    }
    archive::caught_up(&demo, || archive::listing_of_folder(&folder));

    puts_keys_back(&demo, before_the_mistake);
    shows_the_window(&demo, good);
    refuses_a_target_outside_the_window(&demo, &location);
    rolls_back_once(&demo, good);
    archive::caught_up(&demo, || archive::listing_of_folder(&folder));
}

#[track_caller]
fn report(demo: &Cluster, command: &str) -> Value {
    serde_json::from_str(&demo.quorate(&format!("{command} -o json")).exited(0)).unwrap()
}

/// Each as `KEY=VALUE`.
fn keys(demo: &Cluster) -> Vec<String> {
    let mut client = demo.client();
    let pairs = found("a read succeeds", || Some([client.try_list("app/").ok()?, client.try_list("other").ok()?]));
    pairs.concat().iter().map(|(key, value)| format!("{key}={value}")).collect()
}

fn saves_lists_and_verifies(demo: &Cluster) {
    demo.client().put("key", "saved");
    let artifact = report(demo, "backup now --name by-hand")["artifact"].take();
    assert_eq!(artifact, ends(demo.space, "by-hand", "Complete")["artifact"]);
    let listed = archive::entry(&report(demo, "backup list"), &demo.incarnation());
    assert!(items(&listed["snapshots"]).iter().any(|snapshot| snapshot["uri"] == artifact["uri"]), "{listed}");
    let verified = report(demo, "backup verify");
    assert_eq!((&verified["restored"]["revision"], &verified["ranEtcdutl"]), (&artifact["revision"], &json!(true)));
}

fn puts_keys_back(demo: &Cluster, time: Timestamp) {
    let command = format!("restore --prefix app/ --time {time}");
    let difference = demo.quorate(&command).exited(0);
    ["app/deleted", "1 missing, 1 changed, 1 newer, 1 the same"].iter().for_each(|words| contains(&difference, words));
    assert_eq!(keys(demo), ["app/changed=bad", "app/newer=bad", "app/same=good", "other=bad"]);

    let applied = report(demo, &format!("{command} --apply"));
    assert_eq!(keys(demo), ["app/changed=good", "app/deleted=good", "app/newer=bad", "app/same=good", "other=bad"]);
    ends(demo.space, &text(&applied["safetySnapshot"]), "Complete");
}

fn shows_the_window(demo: &Cluster, revision: i64) {
    let window = found("status has the revision", || {
        Some(demo.status()["continuousBackup"].take())
            .filter(|window| window["to"]["revision"].as_i64() >= Some(revision))
    });
    assert!(window["from"]["revision"].as_i64().unwrap() < revision, "{window}");
    contains(&demo.quorate("status").exited(0), "can be restored");

    let metrics = operator::metrics();
    let value = |name: &str, labels: &str| -> f64 {
        let series = format!(r#"quorate_backup_{name}{{namespace="{}",cluster="demo"{labels}}} "#, demo.space.name);
        contains(&metrics, &series);
        metrics.lines().find_map(|line| line.strip_prefix(&series)).unwrap().parse().unwrap()
    };
    let [from, to] = [r#",edge="from""#, r#",edge="to""#];
    assert_eq!(value("window_revision", from), window["from"]["revision"].as_f64().unwrap());
    assert!(value("window_revision", to) >= revision as f64);
    assert!(value("window_timestamp_seconds", from) < value("window_timestamp_seconds", to));
    assert!(value("lag_seconds", "") >= 0.);
}

/// By the command, and by the operator for one who edits the spec instead.
fn refuses_a_target_outside_the_window(demo: &Cluster, location: &Value) {
    let member = demo.processes().remove("demo-0").unwrap();
    let refused = demo.quorate("restore --time 2001-01-01T00:00:00Z --apply");
    contains(&refused.err, "nothing has been changed");
    refused.exited(1);
    assert!(demo.object()["spec"]["recovery"].is_null());

    let approval = format!("{}-rollback{}", demo.incarnation(), Timestamp::now().as_second());
    let recovery = json!({"approval": approval, "fromSnapshot": {"archive": location}, "target": {"revision": 99999}});
    demo.edit(json!({"recovery": recovery}));
    contains(&demo.reaches("Stalled", "RestoreFailed"), "99999");
    assert!(demo.holds("Available"));
    demo.change(json!({"recovery": null}));
    assert_eq!(demo.processes()["demo-0"], member);
}

fn rolls_back_once(demo: &Cluster, revision: i64) {
    let old = demo.incarnation();
    let old_volume = demo.uids("PersistentVolumeClaim").remove("data-demo-0").unwrap();
    let given_up = super::backups::revision(demo);
    let applied = report(demo, &format!("restore --revision {revision} --apply"));
    let new = demo.incarnation();
    assert!(applied["newIncarnation"] == new && new != old, "{applied}");
    assert_eq!(keys(demo), ["app/changed=good", "app/deleted=good", "app/same=good", "other=good"]);
    assert_eq!(demo.uids("PersistentVolumeClaim")["data-demo-0"], old_volume);
    let mut safety = demo.space.of("EtcdSnapshot").list("");
    safety.retain(|snapshot| api::name(snapshot).starts_with("demo-before-rollback-"));
    let [safety] = &safety[..] else { panic!("there should be one safety snapshot: {safety:?}") };
    let artifact = ends(demo.space, &api::name(safety), "Complete")["artifact"].take();
    assert_eq!((&artifact["incarnation"], &artifact["revision"]), (&json!(old), &json!(given_up)));

    // The approval is taken out and put back, as a GitOps tool might.
    demo.client().put("other", "written since");
    demo.change(json!({"recovery": null}));
    demo.change(json!({"recovery": applied["recovery"]}));
    demo.reaches("BackedUp", "OnSchedule");
    assert!(demo.space.of("Pod").get("demo-check").is_null());
    assert_eq!((demo.incarnation(), demo.client().get("other").as_deref()), (new, Some("written since")));
}
