//! Gates, and the facts that they decide by.

use crate::support::*;
use jiff::{SignedDuration, Timestamp};
use quorate_core::Pairs;
use quorate_core::record::Record;

const FREEZE: &str = "example.com/freeze";

fn annotate(cluster: &Cluster, key: &str, value: Value) {
    cluster.space.of("EtcdCluster").patch(&cluster.name, json!({"metadata": {"annotations": {key: value}}}));
}

/// A daily window that opens in about half a day.
fn closed_window() -> Value {
    let start = (Timestamp::now() + SignedDuration::from_hours(12)).strftime("%H:00").to_string();
    json!({"windows": [{"start": start, "duration": "1h", "timeZone": "UTC"}]})
}

/// The changes that status says this gate holds.
fn held_by(cluster: &Cluster, gate: &str) -> Vec<String> {
    let status = cluster.status();
    let holds = items(&status["holds"]).iter().filter(|hold| hold["gate"] == gate);
    holds.map(|hold| text(&hold["change"])).collect()
}

#[track_caller]
fn every_pod_has(cluster: &Cluster, version: &str) {
    for pod in cluster.children("Pod") {
        contains(&text(&pod["spec"]["containers"][0]["image"]), version);
    }
}

/// The facts of a gate's latest recorded decision. The cluster must have an edit that is held.
fn facts_given_to(cluster: &Cluster, gate: &str) -> Pairs {
    // An answer that repeats the last is not recorded. After this the edit has a new ID, and so is a new question.
    cluster.reconcile();
    let record =
        found("the gate has decided", || cluster.decisions().into_iter().rfind(|record| record.policy.name == gate));
    record.input.view.facts.clone()
}

#[test]
fn nothing_gets_past_two_gates_until_both_allow_it() {
    let space = Space::new("gates");
    space.roll_briskly();
    let demo = space.demo(json!({}));
    let writer = demo.writer();
    annotate(&demo, FREEZE, json!("the audit"));
    let freeze = space.policy("gate", "builtin", json!({"freezeAnnotation": FREEZE}));
    let hours = space.policy("gate", "builtin", closed_window());

    demo.edit(json!({"version": "3.7.4"}));
    let message = demo.reaches("Held", "Held");
    contains(&message, &format!("the gate {freeze} holds the edit of version"));
    contains(&message, &format!("the gate {hours} holds the edit of version until "));
    contains(&demo.status()["pendingEdit"]["fields"].to_string(), "version");

    demo.delete_pod("demo-1");
    until("the Pod is ready", || space.of("Pod").get("demo-1")["status"]["containerStatuses"][0]["ready"] == true);
    demo.mark("demo-2");
    until("both hold the replacement", || {
        [&freeze, &hours].iter().all(|gate| held_by(&demo, gate).contains(&"disowning demo-2".into()))
    });
    demo.edit(json!({"progressDeadlineSeconds": 5}));
    demo.reaches("Stalled", "Held");
    throughout(7, "it is not Stalled", || !demo.holds("Stalled"));
    demo.reconcile();
    assert!(demo.holds("Held") && !demo.holds("Stalled"));
    assert_eq!(demo.members(), ["demo-0", "demo-1", "demo-2"]);
    every_pod_has(&demo, "3.6.17");

    let series =
        |name: &str, gate: &str| format!(r#"{name}{{namespace="{}",cluster="demo",gate="{gate}"}} "#, space.name);
    let metrics = operator::metrics();
    let explanation = demo.quorate("explain").exited(0);
    for gate in [&freeze, &hours] {
        contains(&space.events(), &format!("Held: the gate {gate} holds the edit of version"));
        contains(&metrics, &series("quorate_cluster_hold", gate));
        contains(&metrics, &format!(r#"cluster="demo",hook="gate",policy="{gate}",digest="sha256:"#));
        contains(&explanation, gate);
    }
    contains(&metrics, &series("quorate_cluster_hold_until_timestamp_seconds", &hours));

    api::all("EtcdPolicy").delete(&hours);
    until("one gate has let go", || space.events().contains(&format!("Released: the gate {hours} ")));
    demo.reconcile();
    assert_eq!(held_by(&demo, &hours), Vec::<String>::new());
    contains(&demo.reaches("Held", "Held"), &freeze);
    every_pod_has(&demo, "3.6.17");

    annotate(&demo, FREEZE, Value::Null);
    demo.ready_with(&[0, 1, 3]);
    writer.finish();
    every_pod_has(&demo, "3.7.4");
    demo.reaches("Held", "NotHeld");
    assert_eq!(demo.status()["pendingEdit"], Value::Null);
    contains(&space.events(), &format!("Released: the gate {freeze} "));
    assert!(!operator::metrics().contains(&series("quorate_cluster_hold", &freeze)));
}

/// One key of the platform's ConfigMap, which every test shares.
struct PlatformFact<'a>(&'a str);

impl<'a> PlatformFact<'a> {
    fn set(key: &'a str, value: &str) -> Self {
        let maps = api::of("ConfigMap", Some("quorate"));
        if let Err(error) = maps.try_create("quorate-facts", json!({}), "") {
            assert_eq!(error.code, 409, "{error:?}");
        }
        maps.patch("quorate-facts", json!({"data": {key: value}}));
        Self(key)
    }
}

impl Drop for PlatformFact<'_> {
    fn drop(&mut self) {
        let _ = api::of("ConfigMap", Some("quorate")).send("PATCH", "/quorate-facts", &json!({"data": {self.0: null}}));
    }
}

#[test]
fn a_policy_is_told_of_its_surroundings_and_of_latency_only_if_it_asks() {
    let space = Space::new("facts");
    api::all("Namespace").patch(&space.name, json!({"metadata": {"labels": {"team": "payments"}}}));
    let _fact = PlatformFact::set(&space.name, "\u{feff}as it was saved\r\n");
    let [measured, plain] = ["measured", "plain"].map(|name| space.create(name, json!({"replicas": 1})));
    space.of("EtcdCluster").patch("measured", json!({"metadata": {"labels": {"disk": "doubted"}}}));
    let gate = space.policy("gate", "builtin", json!({"freezeAnnotation": FREEZE}));
    let doubted = json!({"matchLabels": {"disk": "doubted"}});
    space.create_policy(
        "maintenance",
        json!({"module": {"builtin": {}}, "facts": ["latency"], "clusterSelector": doubted}),
    );
    let writers = [&measured, &plain].map(|cluster| {
        cluster.ready();
        annotate(cluster, FREEZE, json!("the audit"));
        cluster.edit(json!({"version": "3.7.4"}));
        Writer::start(cluster.client(), 20)
    });

    let fsync =
        found("latency is known", || facts_given_to(&measured, &gate).remove("member.measured-0.latency.fsync"));
    assert!(fsync.parse::<u64>().unwrap() >= 1000, "etcd's first bucket is a millisecond: {fsync}");
    let facts = facts_given_to(&plain, &gate);
    assert!(facts.keys().all(|key| !key.contains(".latency.")), "{facts:?}");
    for (key, expected) in [
        ("member.plain-0.node.ready", "true"),
        ("zones", "zone-1,zone-2,zone-3"),
        ("namespace.label.team", "payments"),
        (&format!("platform.{}", space.name), "as it was saved"),
        ("edit.field.version.after", "3.7.4"),
    ] {
        assert_eq!(facts.get(key).map(String::as_str), Some(expected), "{key} in {facts:?}");
    }
    for writer in writers {
        writer.finish();
    }
}

#[test]
fn production_follows_once_staging_has_run_the_version_for_a_while() {
    const SOAK_SECONDS: u64 = 10;
    let staging_space = Space::new("staging");
    let space = Space::new("production");
    let [staging, production] = [&staging_space, &space].map(|space| space.create("demo", json!({"replicas": 1})));
    staging.ready();
    production.ready();
    let writer = production.writer();
    let after = json!({"namespaces": [staging_space.name], "for": format!("{SOAK_SECONDS}s")});
    let gate = space.policy("gate", "builtin", json!({"after": after}));

    production.edit(json!({"version": "3.7.4"}));
    contains(&production.reaches("Held", "Held"), &gate);
    every_pod_has(&production, "3.6.17");

    staging.change(json!({"version": "3.7.4"}));
    production.ready();
    writer.finish();
    every_pod_has(&production, "3.7.4");

    let since = text(&staging.status()["versionSince"]).parse::<Timestamp>().unwrap().as_second().unsigned_abs();
    let allows_the_edit = |record: &Record| record.policy.name == gate && record.answer().starts_with("allow the edit");
    let allowed = production.decisions().into_iter().find(allows_the_edit).unwrap();
    let fact = |key: &str| allowed.input.view.facts[&format!("clusters.{}/demo.{key}", staging_space.name)].clone();
    assert_eq!([fact("version"), fact("healthy"), fact("since")], ["3.7.4", "true", &since.to_string()]);
    assert!(
        allowed.time >= since + SOAK_SECONDS,
        "it was allowed at {}, and staging ran it from {since}",
        allowed.time
    );
}
