//! What earlier releases stored must still open whole. Each folder here is one release's, and is never regenerated.

#![allow(clippy::unwrap_used)]

mod rendered;
mod simulated;

use quorate_api::{EtcdCluster, EtcdMember, EtcdPolicy, EtcdSnapshot};
use quorate_core::model::{Ledger, Names, keys};
use quorate_core::policy::Policy;
use quorate_core::record::Record;
use quorate_sandbox::{Limits, Sandbox};
use serde_json::{Value, json};

const RELEASES: [&str; 1] = ["0.1"];

fn read(release: &str, file: &str) -> Vec<u8> {
    std::fs::read(format!("{}/compatibility/{release}/{file}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn lines(release: &str, file: &str) -> Vec<Value> {
    serde_json::Deserializer::from_slice(&read(release, file)).into_iter().map(Result::unwrap).collect()
}

/// A later release may add to what it reads, and may drop nothing.
#[track_caller]
fn assert_whole(stored: &Value, opened: &Value) {
    match stored {
        Value::Object(fields) => fields.iter().for_each(|(key, field)| assert_whole(field, &opened[key])),
        Value::Array(items) => items.iter().enumerate().for_each(|(index, item)| assert_whole(item, &opened[index])),
        Value::Bool(false) if opened.is_null() => {}
        _ => assert_eq!(stored, opened),
    }
}

#[test]
fn old_modules_decide_old_records_as_they_did() {
    let sandbox = Sandbox::new().unwrap();
    for release in RELEASES {
        let records = lines(release, "decisions.jsonl");
        assert_eq!(records.len(), 6);
        for stored in records {
            let record = Record::parse(&stored.to_string()).unwrap();
            assert_whole(&stored, &json!(record));
            let module = sandbox.compile(&read(release, &format!("{}.wasm", record.hook)), Limits::default()).unwrap();
            let policy = module.policy(record.hook, "old", record.policy.settings.clone(), Limits::default()).unwrap();
            assert_eq!(policy.decide(&record.input).decision.ok(), record.decision);
        }
    }
}

#[test]
fn old_resources_and_their_ledgers_open_whole() {
    fn reopen<K: serde::Serialize + serde::de::DeserializeOwned>(stored: &Value) -> Value {
        json!(K::deserialize(stored).unwrap())
    }
    for stored in RELEASES.iter().flat_map(|release| lines(release, "resources.jsonl")) {
        let opened = match stored["kind"].as_str().unwrap() {
            "EtcdCluster" => reopen::<EtcdCluster>(&stored),
            "EtcdMember" => reopen::<EtcdMember>(&stored),
            "EtcdPolicy" => reopen::<EtcdPolicy>(&stored),
            _ => reopen::<EtcdSnapshot>(&stored),
        };
        assert_whole(&stored, &opened);
        if let Some(text) = stored["metadata"]["annotations"][keys::LEDGER].as_str() {
            let ledger: Value = serde_json::from_str(text).unwrap();
            let (namespace, name) = ledger["cluster"].as_str().unwrap().split_once('/').unwrap();
            assert_whole(&ledger, &json!(Ledger::parse(text, &Names::new(namespace, name)).unwrap()));
        }
    }
}
