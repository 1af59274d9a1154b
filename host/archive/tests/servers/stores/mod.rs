//! Each kind of store, and each way to get credentials for it.
//!
//! MinIO and Azurite are real. Proxies and the services that issue credentials are stand-ins.

mod azure;
mod azurite;
mod child;
mod faults;
mod minio;
mod openssl;
mod proxies;
mod s3;
mod s3_identity;
mod stand_in;
mod volume;

use crate::support::Pod;
use anyhow::Result;
use futures::TryStreamExt;
use quorate_api::location::Location;
use quorate_archive::store::Store;
use serde_json::{Value, json};
use std::process::Command;

/// More than two parts of an upload.
const LARGE: usize = 17 << 20;

/// A Pod whose Secret has these keys.
fn pod_with(secret: &[(&str, &str)]) -> Pod {
    let pod = Pod::new();
    for (key, value) in secret {
        std::fs::write(pod.mounts.store.join(key), value).unwrap();
    }
    pod
}

/// As a manifest gives it, with some fields changed. Null removes one.
fn location(kind: &str, mut fields: Value, changes: Value) -> Location {
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    serde_json::from_value(json!({kind: fields})).unwrap()
}

/// It has no forcePathStyle, which an IP address does not need.
fn s3_at(endpoint: &str, changes: Value) -> Location {
    let fields =
        json!({"endpoint": endpoint, "bucket": "backups", "key": "demo", "credentialsSecretRef": {"name": "s3"}});
    location("s3", fields, changes)
}

fn ambient() -> Value {
    json!({"credentialsSecretRef": null, "ambientCredentials": true})
}

fn open(location: &Location, pod: &Pod) -> Store {
    Store::open(location, &pod.mounts).unwrap()
}

/// With all of its causes, so that a secret in any of them shows.
#[track_caller]
fn failure<T>(result: Result<T>) -> String {
    format!("{:#}", result.err().expect("it should have failed"))
}

#[track_caller]
fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap();
    let said = [output.stdout.as_slice(), &output.stderr].concat();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&said));
    output.stdout
}

fn curl(url: &str) -> Command {
    let mut curl = Command::new("curl");
    curl.args(["--noproxy", "*", "--silent", "--show-error", "--fail-with-body", "--max-time", "60", url]);
    curl
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(1).fill(&mut bytes);
    bytes
}

async fn upload(store: &Store, path: &str, bytes: &[u8]) -> Result<()> {
    let mut upload = store.upload(path).await?;
    // They do not add up to a part evenly.
    for piece in bytes.chunks(3_000_000) {
        upload.write(piece).await?;
    }
    upload.finish().await
}

async fn names(store: &Store, folder: &str) -> Result<Vec<String>> {
    let mut names: Vec<_> = store.list(folder)?.map_ok(|file| file.name).try_collect().await?;
    names.sort();
    Ok(names)
}

/// What every store must do, given an empty folder.
async fn keeps_files(store: &Store) {
    assert!(names(store, "a/log").await.unwrap().is_empty());
    let (folders, files) = store.list_top().await.unwrap();
    assert!(folders.is_empty() && files.is_empty());
    assert_eq!(store.size("a/log/1").await.unwrap(), None);
    let missing = format!("read {}: there is no such file or bucket", store.uri("a/log/1"));
    assert!(failure(store.get("a/log/1").await).starts_with(&missing));

    for path in ["a/log/1", "a/log/2", "a/logs/3", "top"] {
        store.put(path, "0123456789".into()).await.unwrap();
    }
    assert_eq!(store.get("a/log/1").await.unwrap(), "0123456789");
    assert_eq!(store.get_range("a/log/1", 2..5).await.unwrap(), "234");
    assert_eq!(store.size("a/log/1").await.unwrap(), Some(10));
    assert_eq!(names(store, "a/log").await.unwrap(), ["1", "2"]);
    let (folders, files) = store.list_top().await.unwrap();
    assert_eq!(folders, ["a"]);
    assert_eq!(files.iter().map(|file| (file.name.as_str(), file.size)).collect::<Vec<_>>(), [("top", 10)]);

    let large = noise(LARGE);
    let mut abandoned = store.upload("b/abandoned").await.unwrap();
    abandoned.write(&large).await.unwrap();
    assert!(names(store, "b").await.unwrap().is_empty());
    abandoned.abort().await;
    upload(store, "b/large", &large).await.unwrap();
    assert_eq!(names(store, "b").await.unwrap(), ["large"]);
    let pieces: Vec<_> = store.download("b/large").await.unwrap().try_collect().await.unwrap();
    assert!(pieces.concat() == large, "the file came back changed");

    for _ in ["there", "gone already"] {
        store.delete("a/log/1").await.unwrap();
    }
    assert_eq!(names(store, "a/log").await.unwrap(), ["2"]);
}
