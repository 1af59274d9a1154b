//! What `spec.storage` makes of a claim.

use crate::parse;
use quorate_core::model::{Metadata, Wanted};
use quorate_manifests::{read, render};
use serde_json::{Value, json};

fn wanted(storage: Value) -> Result<Wanted, String> {
    read::wanted(&parse(json!({"version": "3.6.17", "storage": storage})))
}

#[test]
fn access_modes_reach_the_claim() {
    for (given, rendered) in [
        (json!([]), json!(["ReadWriteOnce"])),
        (json!(["ReadWriteOncePod"]), json!(["ReadWriteOncePod"])),
        (json!(["ReadWriteMany", "ReadWriteOnce", "ReadWriteMany"]), json!(["ReadWriteOnce", "ReadWriteMany"])),
    ] {
        let storage = wanted(json!({"accessModes": given})).unwrap().storage;
        assert_eq!(json!(render::volume("demo-0", &Metadata::default(), &storage))["spec"]["accessModes"], rendered);
    }
}

#[test]
fn no_setting_of_claims_changes_a_pod_and_the_default_mode_is_no_edit() {
    let plain = wanted(json!({})).unwrap();
    let settings =
        json!({"accessModes": ["ReadWriteMany"], "labels": {"a.b/c": ""}, "annotations": {"Up.io/k": "a b"}});
    assert_eq!(wanted(settings).unwrap().template, plain.template);
    assert_eq!(wanted(json!({"accessModes": ["ReadWriteOnce"]})).unwrap(), plain);
}

#[test]
fn what_etcd_cannot_use_or_kubernetes_would_refuse_is_refused_by_name() {
    for (storage, words) in [
        (json!({"accessModes": ["ReadWriteOnce", "ReadOnlyMany"]}), "storage.accessModes: etcd must write"),
        (json!({"accessModes": ["ReadWriteOnce", "ReadWriteOncePod"]}), "storage.accessModes: Kubernetes allows no"),
        (json!({"labels": {"team": "a b"}}), "storage.labels: the value of team"),
        (json!({"labels": {"team": "a".repeat(64)}}), "storage.labels: the value of team"),
        (json!({"labels": {"a/b/c": "d"}}), "storage.labels: the key `a/b/c`"),
        (json!({"labels": {"Up.io/k": "d"}}), "storage.labels: the key `Up.io/k`"),
        (json!({"annotations": {"": "d"}}), "storage.annotations: the key ``"),
        (json!({"annotations": {"etcd.quorate.dev/memo": "{}"}}), "storage.annotations: keys under etcd.quorate.dev/"),
        (json!({"annotations": {"volume.beta.kubernetes.io/storage-class": "a"}}), "storage.annotations: Kubernetes"),
    ] {
        let refusal = wanted(storage).unwrap_err();
        assert!(refusal.starts_with(words), "{refusal}");
    }
}
