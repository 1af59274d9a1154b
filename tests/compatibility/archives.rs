//! An archive that a release wrote still restores, to the keys that etcd itself showed at each revision.
//!
//! `archives/NAME.jsonl` is what `etcdctl get --prefix "" -w json` printed after each write to the cluster whose
//! archive is `archives/NAME`. `archives/identity` is a key that was made for these files alone.

use crate::{folder, lines};
use base64::prelude::{BASE64_STANDARD, Engine};
use prost::Message;
use quorate_api::agent::{Restoration, SNAPSHOT, Source};
use quorate_archive::Mounts;
use quorate_archive::format::KeyValue;
use quorate_archive::restore::{self, database};
use serde_json::{Value, from_value, json};
use std::collections::BTreeMap;
use std::path::Path;

/// Restores into `scratch`, and gives the keys as etcdctl prints them.
async fn restore(release: &str, name: &str, target: Value, scratch: &Path) -> anyhow::Result<Value> {
    let archives = folder(release).join("archives");
    let mounts = Mounts { identity: archives.join("identity"), store: archives, ..Mounts::under(scratch) };
    let source = Source::Archive {
        archive: from_value(json!({"pvc": {"claimName": "shelf", "subPath": name}}))?,
        target: from_value(target)?,
        cluster: None,
        own: None,
        optional: false,
    };
    let restoration = Restoration { source, version: None, volume_bytes: None, needs_password: false };
    let restoring = scratch.join("restoring");
    restore::prepare(&restoring, Some(&restoration), None, &mounts).await?;
    live_keys(&restoring.join(SNAPSHOT))
}

fn live_keys(snapshot: &Path) -> anyhow::Result<Value> {
    let database = database::open(snapshot)?;
    let mut live = BTreeMap::new();
    database.for_each(database::history(&database)?, |place, stored| {
        let entry = KeyValue::decode(stored)?;
        if database::is_tombstone(place) {
            live.remove(&entry.key);
        } else {
            live.insert(entry.key.clone(), entry);
        }
        Ok(())
    })?;
    Ok(live.values().map(as_etcdctl_prints).collect())
}

fn as_etcdctl_prints(entry: &KeyValue) -> Value {
    let mut printed = json!({
        "key": BASE64_STANDARD.encode(&entry.key),
        "value": BASE64_STANDARD.encode(&entry.value),
        "create_revision": entry.create_revision,
        "mod_revision": entry.mod_revision,
        "version": entry.version,
    });
    if entry.lease != 0 {
        printed["lease"] = json!(entry.lease);
    }
    printed
}

async fn assert_every_revision_restores(release: &str, name: &str) {
    let scratch = tempfile::tempdir().unwrap();
    let shown = lines(release, &format!("archives/{name}.jsonl"));
    for moment in &shown {
        let revision = &moment["header"]["revision"];
        let restored = restore(release, name, json!({"revision": revision}), scratch.path()).await.unwrap();
        assert_eq!(restored, moment["kvs"], "at revision {revision}");
    }
    let latest = restore(release, name, json!({}), scratch.path()).await.unwrap();
    assert_eq!(latest, shown.last().unwrap()["kvs"]);
}

#[tokio::test]
async fn an_old_archive_restores_every_revision() {
    assert_every_revision_restores("0.2", "plain").await;
}

#[tokio::test]
async fn an_old_compressed_and_encrypted_archive_restores_every_revision() {
    assert_every_revision_restores("0.2", "encrypted").await;
}
