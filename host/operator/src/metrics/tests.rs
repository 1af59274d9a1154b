use super::*;
use serde_json::{from_value, json};
use std::collections::BTreeSet;

/// A line for each sample: its name, its family's type, and its label names. The files are never regenerated.
const RELEASED: &str = concat!(
    include_str!("../../../../tests/compatibility/0.1/metrics.txt"),
    include_str!("../../../../tests/compatibility/0.2/metrics.txt"),
);
const DECISIONS: &str = include_str!("../../../../tests/compatibility/0.1/decisions.jsonl");

const TIME: &str = "2026-01-01T00:00:00Z";

fn shipping() -> Shipping {
    let point = quorate_core::model::Point { revision: 1, time: 1 };
    Shipping { window: Some(quorate_core::model::Window { from: point, to: point }), ..Shipping::default() }
}

fn view() -> View {
    let voter = json!({"role": "voter", "health": "healthy", "dbSize": 2, "dbSizeInUse": 1, "dbQuota": 3});
    from_value(json!({"members": [voter]})).unwrap()
}

fn stopped_view() -> View {
    let mut stopped = view();
    stopped.cluster.replicas = 0;
    stopped
}

fn status() -> EtcdClusterStatus {
    let ready = json!({"type": "Ready", "status": "True", "reason": "", "message": "", "lastTransitionTime": TIME});
    EtcdClusterStatus {
        conditions: from_value(json!([ready])).unwrap(),
        certificates: from_value(json!([{"name": "peer", "notAfter": TIME}])).unwrap(),
        last_backup: from_value(json!({"snapshot": "nightly", "time": TIME})).unwrap(),
        ..EtcdClusterStatus::default()
    }
}

/// A gate holds a change, and says until when.
fn held_status() -> EtcdClusterStatus {
    let hold = json!({"gate": "hours", "change": "", "changeID": "", "reason": "", "until": TIME});
    let gate = json!({"hook": "gate", "name": "hours", "digest": "d1"});
    let mut held = status();
    held.conditions[0].type_ = "Held".into();
    held.holds = from_value(json!([hold])).unwrap();
    held.policies = from_value(json!([gate])).unwrap();
    held
}

/// What a scrape shows once everything that is measured has happened.
fn scrape_of_everything() -> String {
    let mut refused = Record::parse(DECISIONS.lines().next().unwrap()).unwrap();
    refused.refusal = from_value(json!({"rule": "quorum", "why": ""})).unwrap();

    let metrics = Metrics::default();
    let mut series = Series::default();
    metrics.became_leader();
    metrics.passed(Duration::from_millis(1), false);
    metrics.observe(&mut series, &Names::new("default", "demo"), &view(), &held_status(), Some(&shipping()));
    let mut of_stopped = Series::default();
    metrics.observe(&mut of_stopped, &Names::new("default", "stopped"), &stopped_view(), &status(), None);
    metrics.decided(&refused);
    metrics.compared(Hook::Rollout, "trial", true);
    metrics.set_policy_ready("trial", true);
    metrics.encode().unwrap()
}

/// The samples of a scrape, in the form of `RELEASED`.
fn samples(scrape: &str) -> BTreeSet<String> {
    let mut samples = BTreeSet::new();
    let mut family_type = "";
    for line in scrape.lines() {
        if line.starts_with("# TYPE ") {
            family_type = line.rsplit(' ').next().unwrap();
        }
        if line.starts_with('#') {
            continue;
        }
        let (series, _value) = line.rsplit_once(' ').unwrap();
        let (name, labels) = series.split_once('{').unwrap_or((series, ""));
        let labels = labels.split(',').filter_map(|label| label.split_once('='));
        let label_names: BTreeSet<&str> = labels.map(|(name, _value)| name).collect();
        let mut words = vec![name, family_type];
        words.extend(label_names);
        samples.insert(words.join(" "));
    }
    samples
}

#[test]
fn every_released_metric_keeps_its_name_type_and_labels() {
    let present = samples(&scrape_of_everything());
    let missing: Vec<&str> = RELEASED.lines().filter(|released| !present.contains(*released)).collect();
    assert!(!RELEASED.is_empty());
    assert!(missing.is_empty(), "released, but missing or changed: {missing:#?}\npresent: {present:#?}");
}

#[test]
fn a_series_lasts_as_long_as_its_cluster_has_it() {
    let metrics = Metrics::default();
    let names = Names::new("default", "demo");
    let shows = |name: &str| metrics.encode().unwrap().contains(name);
    let mut series = Series::default();

    metrics.observe(&mut series, &names, &view(), &status(), Some(&shipping()));
    assert!(shows("quorate_backup_timestamp_seconds{"));

    metrics.observe(
        &mut series,
        &names,
        &view(),
        &EtcdClusterStatus { last_backup: None, ..status() },
        Some(&shipping()),
    );
    assert!(!shows("quorate_backup_timestamp_seconds{"));
    assert!(shows("quorate_cluster_condition{"));

    drop(series);
    assert!(!shows("demo"));
}

/// The lines of a scrape that start with this, without it.
fn lines(metrics: &Metrics, name: &str) -> BTreeSet<String> {
    metrics.encode().unwrap().lines().filter_map(|line| line.strip_prefix(name)).map(String::from).collect()
}

#[test]
fn each_gate_that_holds_has_a_series_and_perhaps_a_time() {
    let hold = |gate, until| json!({"gate": gate, "change": "", "changeID": "", "reason": "", "until": until});
    let holds = [hold("hours", Some(TIME)), hold("freeze", None), hold("hours", Some("2025-01-01T00:00:00Z"))];
    let mut held = EtcdClusterStatus { holds: from_value(json!(holds)).unwrap(), ..status() };
    held.conditions[0].type_ = "Held".into();
    let metrics = Metrics::default();
    let names = Names::new("a", "b");
    let mut series = Series::default();

    metrics.observe(&mut series, &names, &view(), &held, None);
    let expected = [
        r#"{namespace="a",cluster="b",gate="freeze"} 1"#,
        r#"{namespace="a",cluster="b",gate="hours"} 1"#,
        r#"_until_timestamp_seconds{namespace="a",cluster="b",gate="hours"} 1767225600"#,
    ];
    assert_eq!(lines(&metrics, "quorate_cluster_hold"), expected.map(String::from).into());
    let since = lines(&metrics, "quorate_cluster_held_since_timestamp_seconds");
    assert_eq!(since, [r#"{namespace="a",cluster="b"} 1767225600"#.into()].into());

    metrics.observe(&mut series, &names, &view(), &status(), None);
    assert_eq!(lines(&metrics, "quorate_cluster_hold"), BTreeSet::new());
    assert_eq!(lines(&metrics, "quorate_cluster_held"), BTreeSet::new());
}

#[test]
fn each_member_has_a_series_that_is_one_only_if_it_is_known_to_be_healthy() {
    let members = json!([
        {"name": "b-0", "role": "voter", "health": "healthy"},
        {"name": "b-1", "role": "voter", "health": "unknown"},
        {"name": "b-2", "role": "learner", "health": "unhealthy"},
    ]);
    let view = from_value(json!({"members": members})).unwrap();
    let metrics = Metrics::default();
    let mut series = Series::default();

    metrics.observe(&mut series, &Names::new("a", "b"), &view, &status(), None);
    let expected = [
        r#"{namespace="a",cluster="b",member="b-0",role="voter"} 1"#,
        r#"{namespace="a",cluster="b",member="b-1",role="voter"} 0"#,
        r#"{namespace="a",cluster="b",member="b-2",role="learner"} 0"#,
    ];
    assert_eq!(lines(&metrics, "quorate_member_healthy"), expected.map(String::from).into());
}

#[test]
fn only_a_cluster_that_is_meant_to_run_no_member_is_stopped() {
    let metrics = Metrics::default();
    let mut series = Series::default();
    let mut view = view();
    for (replicas, expected) in [(0, 1), (1, 0)] {
        view.cluster.replicas = replicas;
        metrics.observe(&mut series, &Names::new("a", "b"), &view, &status(), None);
        assert_eq!(lines(&metrics, "quorate_cluster_stopped").len(), expected);
    }
}

#[test]
fn each_digest_is_counted_and_only_those_that_are_not_defaults_name_their_clusters() {
    let metrics = Metrics::default();
    let serve = |series: &mut Series, cluster: &str, gate_digest: &str| {
        let default = json!({"hook": "rollout", "name": "builtin", "digest": "d0"});
        let gate = json!({"hook": "gate", "name": "hours", "digest": gate_digest});
        let status = EtcdClusterStatus { policies: from_value(json!([default, gate])).unwrap(), ..status() };
        metrics.observe(series, &Names::new("a", cluster), &view(), &status, None);
    };
    let mut one = Series::default();
    let mut two = Series::default();
    serve(&mut one, "one", "d1");
    serve(&mut two, "two", "d1");
    serve(&mut two, "two", "d1");
    serve(&mut one, "one", "d2");
    let counts = [
        r#"{hook="rollout",policy="builtin",digest="d0"} 2"#,
        r#"{hook="gate",policy="hours",digest="d1"} 1"#,
        r#"{hook="gate",policy="hours",digest="d2"} 1"#,
    ];
    assert_eq!(lines(&metrics, "quorate_policy_clusters"), counts.map(String::from).into());
    let places = [
        r#"{namespace="a",cluster="one",hook="gate",policy="hours",digest="d2"} 1"#,
        r#"{namespace="a",cluster="two",hook="gate",policy="hours",digest="d1"} 1"#,
    ];
    assert_eq!(lines(&metrics, "quorate_cluster_policy"), places.map(String::from).into());

    drop(two);
    assert!(!metrics.encode().unwrap().contains("d1"));
    drop(one);
    assert!(!metrics.encode().unwrap().contains("digest="));
}

#[test]
fn a_name_can_neither_break_a_scrape_nor_repeat_a_series() {
    let awkward = json!({"name": "a\"b\\c\nd", "role": "learner", "health": "unknown"});
    let view = from_value(json!({"members": [awkward, awkward]})).unwrap();
    let metrics = Metrics::default();
    let mut series = Series::default();

    metrics.observe(&mut series, &Names::new("a", "b"), &view, &status(), None);

    let scrape = metrics.encode().unwrap();
    let shown = Vec::from_iter(scrape.lines().filter_map(|line| line.strip_prefix("quorate_member_healthy")));
    assert_eq!(shown, [r#"{namespace="a",cluster="b",member="a_b_c_d",role="learner"} 0"#]);
}
