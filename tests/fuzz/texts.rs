//! The small parsers of text: quantities, versions, wanted facts, decision records, etcd's metrics and its last words.

use crate::harness::{MIB, Target};
use crate::mutate::{self, a_few, pick};
use crate::{in_checkout, texts_in};
use fastrand::Rng;
use quorate_api::Quantity;
use quorate_core::guard::Guard;
use quorate_core::model::{Phase, Version, WantedFacts, example};
use quorate_core::record::Record;
use quorate_manifests::read;
use quorate_operator::{Scrape, Window};
use serde_json::{Value, json};
use std::time::Instant;

fn target(test: &'static str, cases: u64) -> Target {
    Target { test, cases, memory: 16 * MIB, work: 16 * MIB }
}

fn damaged(dice: &mut Rng, seeds: &[impl AsRef<str>]) -> String {
    let mut text = pick(dice, seeds).as_ref().to_owned();
    a_few(dice).for_each(|_| mutate::text(dice, &mut text));
    text
}

#[test]
fn quantities() {
    let seeds = ["512Mi", "1.5Gi", "2G", "100m", "+7", ".5k", "2e9", "1E-3", "7Ei", "0.001Pi", "1.e+2"];
    let parse = |text: &String| {
        let quantity = Quantity::from(text.as_str());
        _ = quantity.units();
        let Ok(millis) = quantity.millis() else { return false };
        assert_eq!(Quantity::from_millis(millis).millis(), Ok(millis));
        true
    };
    target("texts::quantities", 20_000).fuzz(|dice| damaged(dice, &seeds), parse);
}

#[test]
fn versions() {
    let parse = |text: &String| {
        let Ok(version) = text.parse::<Version>() else { return false };
        assert_eq!(version.to_string().parse(), Ok(version));
        let usual = Version { minor: 6, patch: 17 };
        _ = version.check_path(usual);
        _ = usual.check_path(version);
        true
    };
    target("texts::versions", 5000).fuzz(|dice| damaged(dice, &["3.6.17", "v3.5.0-rc.1", "3.7.4+build"]), parse);
}

#[test]
fn wanted_facts() {
    let seeds = ["latency", "clusters:staging", "clusters:team-1:example.com/tier=canary,b="];
    target("texts::wanted_facts", 5000).fuzz(|dice| damaged(dice, &seeds), |text| text.parse::<WantedFacts>().is_ok());
}

/// `replay` and `eval` give a record's input to the guard.
#[test]
fn decision_records() {
    let log = std::fs::read_to_string(in_checkout("tests/compatibility/0.1/decisions.jsonl")).unwrap();
    let mut records: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let mut of_gate = records[0].clone();
    let hold = json!({"action": {"type": "hold"}, "reason": "not yet", "until": example::NOW});
    json_patch::merge(&mut of_gate, &json!({"hook": "gate", "decision": hold, "input": {"change": example::change()}}));
    records.push(of_gate);
    let parse = |line: &String| {
        let Ok(record) = Record::parse(line) else { return false };
        record.answer();
        if let Some(decision) = &record.decision {
            _ = Guard::default().judge(record.hook, &record.input, &decision.action);
        }
        true
    };
    target("texts::decision_records", 2000).fuzz(|dice| mutate::json_text(dice, &records, |_| ()), parse);
}

#[test]
fn metrics() {
    let samples = texts_in("host/operator/src/observe/latency/samples");
    let sound = Scrape::parse(&samples[0]).unwrap();
    let parse = |text: &String| {
        let Ok(scrape) = Scrape::parse(text) else { return false };
        // Each is compared with the one before, as long as both are of one process.
        let scrapes = [Scrape::default(), sound.clone(), scrape].map(|scrape| Scrape { process_start: None, ..scrape });
        for (earlier, later) in [(0, 2), (1, 2), (2, 1)] {
            let mut window = Window::default();
            window.add(Instant::now(), scrapes[earlier].clone());
            window.add(Instant::now(), scrapes[later].clone());
        }
        true
    };
    target("texts::metrics", 2000).fuzz(|dice| damaged(dice, &samples), parse);
}

/// A log counts as accepted if a cause is found in it.
#[test]
fn last_words() {
    let logs = texts_in("host/manifests/tests/manifests/logs");
    let parse = |log: &String| {
        let state = json!({"terminated": {"exitCode": 1, "reason": "Error", "message": log}});
        let pod = json!({"metadata": {}, "status": {"containerStatuses": [{"name": "etcd", "state": state}]}});
        read::pod(&serde_json::from_value(pod).unwrap(), |name| read::node(name, None)).phase != Phase::CrashLoop
    };
    target("texts::last_words", 1000).fuzz(|dice| damaged(dice, &logs), parse);
}
