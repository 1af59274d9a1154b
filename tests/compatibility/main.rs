//! What earlier releases stored must still open whole. Each folder here is one release's, and is never regenerated.

#![allow(clippy::unwrap_used)]

mod archives;
mod contracts;
mod rendered;
mod simulated;

use quorate_api::{EtcdCluster, EtcdMember, EtcdPolicy, EtcdSnapshot, EtcdUser};
use quorate_core::model::{Hook, Ledger, Names, keys};
use quorate_core::policy::Policy;
use quorate_core::record::Record;
use quorate_sandbox::{Limits, Module, Sandbox};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const RELEASES: [&str; 2] = ["0.1", "0.2"];

fn folder(release: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("compatibility").join(release)
}

fn read(release: &str, file: &str) -> Vec<u8> {
    std::fs::read(folder(release).join(file)).unwrap()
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

/// A release's modules, by their digests.
fn modules(sandbox: &Sandbox, release: &str) -> BTreeMap<String, Module> {
    let mut modules = BTreeMap::new();
    for entry in folder(release).read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "wasm") {
            let module = sandbox.compile(&std::fs::read(path).unwrap(), Limits::default()).unwrap();
            modules.insert(module.digest.clone(), module);
        }
    }
    modules
}

#[test]
fn old_modules_decide_old_records_as_they_did() {
    let sandbox = Sandbox::new().unwrap();
    for (release, hooks) in [("0.1", &Hook::CHOOSERS[..]), ("0.2", Hook::ALL)] {
        let modules = modules(&sandbox, release);
        let mut replayed = BTreeSet::new();
        for stored in lines(release, "decisions.jsonl") {
            let record = Record::parse(&stored.to_string()).unwrap();
            assert_whole(&stored, &json!(record));
            let module = &modules[&record.policy.digest];
            let policy = module.policy(record.hook, "old", record.policy.settings.clone(), Limits::default()).unwrap();
            assert_eq!(policy.decide(&record.input).decision.ok(), record.decision);
            replayed.insert(record.hook);
        }
        assert_eq!(replayed, hooks.iter().copied().collect());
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
            "EtcdSnapshot" => reopen::<EtcdSnapshot>(&stored),
            "EtcdUser" => reopen::<EtcdUser>(&stored),
            other => panic!("{other} is no longer a kind"),
        };
        assert_whole(&stored, &opened);
        if let Some(text) = stored["metadata"]["annotations"][keys::LEDGER].as_str() {
            let ledger: Value = serde_json::from_str(text).unwrap();
            let (namespace, name) = ledger["cluster"].as_str().unwrap().split_once('/').unwrap();
            assert_whole(&ledger, &json!(Ledger::parse(text, &Names::new(namespace, name)).unwrap()));
        }
    }
}
