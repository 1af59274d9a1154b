//! What is refused because the cluster could not run on it.

use crate::bolt::{self, Bucket};
use crate::model::{Model, START};
use crate::shelf::{Shelf, edit_record, latest};
use quorate_api::agent::Restoration;
use std::fs;

#[tokio::test]
async fn data_of_a_later_minor_version_is_refused() {
    let model = Model::steady(5);
    // Every record here says 3.6.17.
    for (cluster, storage, minor) in [(Some("3.5.0"), None, 5), (Some("3.6.0"), Some("3.7.0"), 7), (None, None, 6)] {
        let shelf = Shelf::new();
        let mut buckets = model.buckets(5);
        for (bucket, key, version) in [("cluster", "clusterVersion", cluster), ("meta", "storageVersion", storage)] {
            buckets.insert(bucket.into(), version.iter().map(|version| (key.into(), (*version).into())).collect());
        }
        shelf.snapshot_of(&bolt::write(&buckets), 5, START);
        for running in 5..=7 {
            let restoration = Restoration { version: Some(format!("3.{running}.9")), ..shelf.asking(latest()) };
            if running < minor {
                let versions = format!("of etcd 3.{minor}, and etcd 3.{running}.9 cannot");
                shelf.refuses(&restoration, &[&versions, "set spec.version"]).await;
            } else {
                shelf.restores(&restoration, &model, 5).await;
            }
        }
    }
}

#[tokio::test]
async fn the_volume_must_hold_the_database_twice() {
    let mut shelf = Shelf::new();
    let mut model = Model::steady(5);
    shelf.compress();
    shelf.snapshot(&model, 5);
    let twice = 2 * model.file(5).len() as u64;
    let on = |bytes| Restoration { volume_bytes: Some(bytes), ..shelf.asking(latest()) };
    shelf.restores(&on(twice), &model, 5).await;
    shelf.refuses(&on(twice - 1), &["storage.size"]).await;
    model.commit(START + 60_000, vec![(b"large".into(), Some((vec![0; 1 << 20], 0)))]);
    shelf.segment(&model, 6..=6);
    shelf.refuses_on_reading(&on(twice), &["storage.size to 3Mi"]).await;
}

fn with_authentication(model: &Model, hash: &str) -> Vec<u8> {
    let mut buckets = model.buckets(5);
    let root = [b"\x0a\x04root\x12", &[hash.len() as u8][..], hash.as_bytes()].concat();
    buckets.insert("auth".into(), Bucket::from([("authEnabled".into(), vec![1])]));
    buckets.insert("authUsers".into(), Bucket::from([("root".into(), root)]));
    bolt::write(&buckets)
}

#[tokio::test]
async fn data_with_authentication_needs_its_own_root_password() {
    let shelf = Shelf::new();
    let model = Model::steady(5);
    shelf.snapshot_of(&with_authentication(&model, &bcrypt::hash("right", 4).unwrap()), 5, START);
    shelf.restores(&shelf.asking(latest()), &model, 5).await;
    let restoration = Restoration { needs_password: true, ..shelf.asking(latest()) };
    shelf.refuses(&restoration, &["has no password", "set spec.auth"]).await;
    fs::write(shelf.mounts.credentials.join("password"), "wrong").unwrap();
    shelf.refuses(&restoration, &["is not this cluster's", "set spec.auth"]).await;
    fs::write(shelf.mounts.credentials.join("password"), "right").unwrap();
    shelf.restores(&restoration, &model, 5).await;
    shelf.snapshot_of(&with_authentication(&model, ""), 5, START);
    shelf.refuses(&restoration, &["no password that can be used"]).await;
}

#[tokio::test]
async fn a_compressed_snapshot_is_judged_by_its_record_and_then_by_its_data() {
    let mut shelf = Shelf::new();
    let model = Model::steady(5);
    shelf.compress();
    let file = shelf.snapshot_of(&with_authentication(&model, &bcrypt::hash("right", 4).unwrap()), 5, START);
    edit_record(&file, "authentication", true);
    shelf.refuses(&Restoration { version: Some("3.5.36".into()), ..shelf.asking(latest()) }, &["of etcd 3.6"]).await;
    let restoration = Restoration { needs_password: true, ..shelf.asking(latest()) };
    shelf.refuses(&restoration, &["has no password"]).await;
    fs::write(shelf.mounts.credentials.join("password"), "wrong").unwrap();
    shelf.refuses_on_reading(&restoration, &["is not this cluster's"]).await;
}
