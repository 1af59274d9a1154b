use super::*;
use serde_json::{from_value, json};
use std::collections::BTreeSet;

/// A line for each sample: its name, its family's type, and its label names. The file is never regenerated.
const RELEASED: &str = include_str!("../../../../tests/compatibility/0.1/metrics.txt");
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

fn status() -> EtcdClusterStatus {
    let ready = json!({"type": "Ready", "status": "True", "reason": "", "message": "", "lastTransitionTime": TIME});
    EtcdClusterStatus {
        conditions: from_value(json!([ready])).unwrap(),
        certificates: from_value(json!([{"name": "peer", "notAfter": TIME}])).unwrap(),
        last_backup: from_value(json!({"snapshot": "nightly", "time": TIME})).unwrap(),
        ..EtcdClusterStatus::default()
    }
}

/// What a scrape shows once everything that is measured has happened.
fn scrape_of_everything() -> String {
    let mut refused = Record::parse(DECISIONS.lines().next().unwrap()).unwrap();
    refused.refusal = from_value(json!({"rule": "quorum", "why": ""})).unwrap();

    let metrics = Metrics::default();
    let mut series = Series::default();
    metrics.became_leader();
    metrics.passed(Duration::from_millis(1), false);
    metrics.observe(&mut series, &Names::new("default", "demo"), &view(), &status(), Some(&shipping()));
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
