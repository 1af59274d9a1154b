//! `status`, with `-A` and `--watch`.

use crate::stand_in::NOW;
use crate::world::{Change, State, World, cluster, condition};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

fn in_minutes(minutes: i64) -> String {
    format!("{:.0}", Timestamp::now() + SignedDuration::from_mins(minutes))
}

fn with_figures(state: &mut State) {
    let certificate = |name, days: i64| json!({"name": name, "notAfter": in_minutes(days * 24 * 60 + 600)});
    let last_backup = json!({"snapshot": "nightly", "time": in_minutes(-190)});
    let certificates = [certificate("server-ca", 3000), certificate("peer", 40)];
    state.edit(json!({"status": {"lastBackup": last_backup, "certificates": certificates}}));
    state.texts.insert("usage", json!({"default/demo": {"dbSize": 768, "dbQuota": 1024}}).to_string());
    let member = |name, size| json!({"name": name, "dbSize": size, "dbQuota": 1024});
    state.texts.insert("snapshot", json!({"members": [member("demo-0", 256), member("demo-1", 768)]}).to_string());
}

fn upgrading(state: &mut State) {
    state.set_condition(condition("Ready", "False", "RollingOut", "upgrading, 1 of 3: demo-1 runs an older spec"));
    state.edit(json!({"status": {"progress": {"activity": "upgrading", "done": 1, "total": 3}}}));
}

#[test]
fn both_views_have_the_backups_age_the_quotas_use_and_the_first_expiry() {
    let world = World::with(with_figures);
    let request = json!({"kind": "restart", "at": NOW, "phase": "Done", "message": "3 of 3"});
    world.state().edit(json!({"status": {"requests": [request]}}));
    world.run("status -A").expect(0, &["default demo Ready 3/3 3.6.17 3h 75% expires in 40d"]);
    let phrases = ["Backup: 3h old", "Quota: 75% used", "Certificate: peer expires in 40d", "Z Done 3 of 3"];
    world.run("status demo").expect(0, &phrases);
    for json in [world.run("status demo -o json").json(), world.run("status -A -o json").json()["items"][0].take()] {
        assert_eq!(json["usage"], json!({"dbSize": 768, "dbQuota": 1024}));
        assert_eq!(json["backupAgeSeconds"].as_i64().unwrap() / 3600, 3);
        assert_eq!(json["certificateExpiry"], json["certificates"][1]["notAfter"]);
    }
}

#[test]
fn a_thousand_clusters_take_one_question_for_each_operator() {
    let world = World::with(with_figures);
    for number in 1..1000 {
        let mut another = cluster(&format!("team-{number}"), "etcd", 3);
        another["status"]["operator"] = json!(format!("quorate/shard-{}", number % 2));
        world.state().clusters().push(another);
    }
    assert_eq!(world.run("status -A").expect(0, &["team-999 etcd Ready 3/3 3.6.17 - - -"]).out.lines().count(), 1001);
    let expected = [vec!["list etcdclusters"; 4], vec!["get leases"; 3], vec!["ask usage"; 3]].concat();
    assert_eq!(world.state().calls, expected);

    world.state().failing.insert("get leases", 403);
    let ran = world.run("status -A");
    ran.expect(0, &["default demo Ready 3/3 3.6.17 3h - expires in 40d", "the right to get leases"]);
    assert_eq!(ran.words.matches("note:").count(), 1);
}

#[test]
fn a_rollout_is_no_incident_unless_something_is_wrong() {
    let world = World::with(upgrading);
    world.run("status demo").expect(1, &["demo is upgrading, 1 of 3."]).lacks("not Ready");
    world.run("status -A").expect(1, &["demo upgrading, 1 of 3 3/3"]);

    for (trouble, in_full, in_a_row) in [
        (condition("Stalled", "True", "NoProgress", ""), "It is Stalled (NoProgress)", "demo Stalled (NoProgress)"),
        (condition("Available", "False", "NoQuorum", "no read"), "It is not Available", "demo not Available"),
    ] {
        let world = World::with(upgrading);
        world.state().set_condition(trouble);
        world.run("status demo").expect(1, &["demo is not Ready", in_full]);
        world.run("status -A").expect(1, &[in_a_row]);
    }
}

#[test]
fn requested_work_is_no_incident() {
    let working = condition("Ready", "False", "Requested", "requests.defragment: 1 of 3");
    let world = World::with(|state| state.set_condition(working));
    world.run("status demo").expect(1, &["demo is working on a request: requests.defragment"]).lacks("not Ready");
}

#[test]
fn a_pause_shows_even_while_the_cluster_is_ready() {
    let world = World::with(|state| state.demo()["spec"]["paused"] = json!(true));
    world.run("status demo").expect(0, &["It is paused"]);
    world.run("status -A").expect(0, &["demo Ready, paused"]);
}

#[test]
fn only_a_cluster_at_rest_waits_for_nothing() {
    World::new().run("status demo").expect(0, &["waiting for nothing"]);
    let changes: [Change; 5] = [
        upgrading,
        |state| state.edit(json!({"status": {"waitingFor": ["the new CA signs from tomorrow"]}})),
        |state| {
            let request = json!({"kind": "restart", "at": NOW, "phase": "Scheduled", "message": "at noon"});
            state.edit(json!({"status": {"requests": [request]}}));
        },
        |state| state.edit(json!({"spec": {"replicas": 5}})),
        |state| state.edit(json!({"status": null})),
    ];
    for change in changes {
        let ran = World::with(change).run("status demo");
        assert!(matches!(ran.code, 0 | 1) && ran.out.contains("demo"), "{}", ran.words);
        ran.lacks("waiting for nothing").lacks("error");
    }
}

#[test]
fn a_watch_prints_each_change_once_and_outlasts_a_hiccup() {
    let changes: [Change; 6] = [
        |_| {},
        |_| {},
        |state| state.failing.extend([("get etcdclusters", 500)]),
        |state| {
            state.failing.clear();
            upgrading(state);
        },
        |state| state.lease = Value::Null,
        |state| state.clusters().clear(),
    ];
    let ran = World::with(|state| state.changes.extend(changes)).run("status demo --watch -o json");
    ran.expect(1, &["Trying again", "demo has been deleted"]);
    let lines = ran.out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let mut lines: Vec<_> = lines.collect();
    assert_eq!(lines.pop().unwrap()["deleted"], true);
    let states: Vec<_> = lines.iter().map(|line| json!([line["state"], line["stale"]])).collect();
    assert_eq!(json!(states), json!([["Ready", false], ["upgrading, 1 of 3", false], ["upgrading, 1 of 3", true]]));
}

#[test]
fn a_watch_of_a_fleet_prints_only_what_has_changed() {
    let changes: [Change; 4] = [
        |state| state.clusters().push(cluster("shop", "carts", 1)),
        upgrading,
        |state| _ = state.clusters().pop(),
        |state| state.failing.extend([("list etcdclusters", 403)]),
    ];
    let ran = World::with(|state| state.changes.extend(changes)).run("status -A --watch");
    ran.expect(1, &["demo Ready", "demo upgrading, 1 of 3", "shop/carts has been deleted", "the right to list"]);
    assert_eq!(ran.words.matches("carts Ready").count(), 1, "{}", ran.out);
}
