//! Snapshots.

use super::relay::Relay;
use super::{INCARNATION, Setup, VERSIONS, noise};
use crate::support::{Member, Minio, VERSION, contains, in_cache, origin};
use age::secrecy::ExposeSecret;
use etcd_client::{CompactionOptions, DeleteOptions};
use quorate_api::agent::Origin;
use quorate_api::location::{Compression, Encryption};
use quorate_archive::format::{Identities, SnapshotRecord};
use quorate_archive::{backup, store::Store};
use quorate_core::model::MEMBER_FAILED;
use quorate_etcd::{Connection, Delivery, Session};
use sha2::{Digest, Sha256};
use std::{path::Path, process::Command};
use tokio::task::JoinSet;

fn revision_by_etcdutl(version: &str, file: &Path) -> u64 {
    let mut etcdutl = Command::new(in_cache(&format!("etcd/{version}/etcdutl")));
    let output = etcdutl.args(["snapshot", "status", "--write-out=json"]).arg(file).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["revision"].as_u64().unwrap()
}

impl Setup {
    async fn assert_revision_is_exact(&self, name: &str) {
        let reported = self.save(name).await;
        let version = &self.member.version;
        let file = self.file(&format!("one/snapshots/{name}.db"));
        assert_eq!(reported, revision_by_etcdutl(version, &file), "{name}, on {version}");
    }

    fn record(&self, name: &str) -> SnapshotRecord {
        SnapshotRecord::parse(&std::fs::read(self.file(&format!("one/snapshots/{name}.json"))).unwrap()).unwrap()
    }

    /// Gives the report, once it has checked that nothing is left behind.
    async fn fail_to_save(&self) -> String {
        let report = format!("{:#}", self.try_save("failed").await.unwrap_err());
        let left: Vec<_> = std::fs::read_dir(self.file("one/snapshots")).into_iter().flatten().collect();
        assert!(left.is_empty(), "{left:?}");
        report
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_revision_is_the_one_that_etcdutl_finds() {
    for version in VERSIONS {
        // With a commit for nearly every write, the member soon uses free pages again.
        let mut setup = Setup::start(version, &["--backend-batch-limit=1", "--unsafe-no-fsync"]).await;
        assert_eq!(setup.save("empty").await, 1);
        setup.put("small", "value").await;
        setup.assert_revision_is_exact("inline").await;
        for number in 0..24 {
            setup.put(&format!("large/{number}"), noise(500_000)).await;
        }
        setup.assert_revision_is_exact("large").await;
        let deleted = setup.client.delete("large/", Some(DeleteOptions::new().with_prefix())).await.unwrap();
        let physical = CompactionOptions::new().with_physical();
        setup.client.compact(deleted.header().unwrap().revision(), Some(physical)).await.unwrap();
        setup.assert_revision_is_exact("compacted").await;

        for (round, value_bytes) in [10, 10, 300, 300, 9000, 9000].into_iter().enumerate() {
            let mut writers = JoinSet::new();
            for mut client in std::iter::repeat_n(setup.client.clone(), 4) {
                writers.spawn(async move {
                    for _ in 0..2000 {
                        client.put("busy", noise(value_bytes), None).await.unwrap();
                    }
                });
            }
            setup.assert_revision_is_exact(&format!("busy-{round}")).await;
            while let Some(writer) = writers.try_join_next() {
                writer.unwrap();
            }
        }
    }
}

#[tokio::test]
async fn a_snapshot_is_described_restorable_and_never_replaced() {
    let mut setup = Setup::start(VERSION, &[]).await;
    let revision = setup.put("key", "value").await;
    let artifact = setup.try_save("first").await.unwrap();
    let file = setup.file("one/snapshots/first.db");
    let record = setup.record("first");
    let bytes = std::fs::read(&file).unwrap();
    assert_eq!(artifact.uri, "pvc://shelf/demo/one/snapshots/first.db");
    assert_eq!(artifact.checksum, format!("sha256:{}", hex::encode(Sha256::digest(&bytes))));
    assert_eq!((artifact.size_bytes as usize, artifact.time), (bytes.len(), Some(record.time.div_ceil(1000))));
    assert_eq!(artifact.incarnation, Some(INCARNATION.into()));
    assert_eq!((record.revision, record.description.etcd_version.as_str()), (revision, VERSION));

    setup.put("key", "later").await;
    assert_eq!(setup.try_save("first").await.unwrap(), artifact);
    assert!(std::fs::read(&file).unwrap() == bytes);

    let mut restored = Member::new(VERSION);
    let mut etcdutl = Command::new(in_cache(&format!("etcd/{VERSION}/etcdutl")));
    assert!(
        etcdutl.args(["snapshot", "restore"]).arg(&file).args(restored.identity()).output().unwrap().status.success()
    );
    restored.resume(&[]).await;
    assert_eq!(restored.client().await.get("key", None).await.unwrap().kvs()[0].value(), b"value");

    std::fs::remove_file(&file).unwrap();
    contains(&setup.try_save("first").await.unwrap_err().to_string(), "its snapshot is missing");
}

#[tokio::test]
async fn a_snapshot_can_be_compressed_and_encrypted() {
    let mut setup = Setup::start(VERSION, &[]).await;
    #[expect(deprecated, reason = "the API takes X25519 keys")]
    let identity = age::x25519::Identity::generate();
    std::fs::write(&setup.pod.mounts.identity, identity.to_string().expose_secret()).unwrap();
    setup.destination.compression = Some(Compression::Zstd);
    setup.destination.encryption =
        Some(Encryption { recipients: vec![identity.to_public().to_string()], identity_secret_ref: None });
    let revision = setup.put("key", vec![7; 1_000_000]).await;
    assert_eq!(setup.save("sealed").await, revision);

    let record = setup.record("sealed");
    let stored = std::fs::read(setup.file("one/snapshots/sealed.db.zst.age")).unwrap();
    assert_eq!(record.checksum, format!("sha256:{}", hex::encode(Sha256::digest(&stored))));
    assert!(record.size_bytes == stored.len() as u64 && record.size_bytes < record.database_bytes / 10);
    let mut plain =
        Identities::read(&setup.pod.mounts.identity).unwrap().decode_file(&record.file, &stored[..]).unwrap();
    let file = setup.pod.mounts.scratch.join("plain.db");
    assert_eq!(std::io::copy(&mut plain, &mut std::fs::File::create(&file).unwrap()).unwrap(), record.database_bytes);
    assert_eq!(revision_by_etcdutl(VERSION, &file), revision);
}

#[tokio::test]
async fn unrelated_incarnations_with_snapshots_are_named() {
    let setup = Setup::start(VERSION, &[]).await;
    let store = Store::open(&setup.destination, &setup.pod.mounts).unwrap();
    let others = async |name| {
        let origin = Origin { ancestors: vec!["parent".into()], ..origin(INCARNATION) };
        backup::save(&setup.etcd, origin, &setup.destination, name, &setup.pod.mounts).await.unwrap().others
    };
    for path in ["parent/snapshots/a.json", "stranger/snapshots/a.json", "photos/cat.json", "old.db"] {
        store.put(path, "{}".into()).await.unwrap();
    }
    assert_eq!(others("first").await, ["stranger".into()]);
    for number in 0..7 {
        store.put(&format!("other-{number}/snapshots/a.json"), "{}".into()).await.unwrap();
    }
    assert_eq!(others("second").await.len(), 5);
}

#[tokio::test]
async fn credentials_that_only_write_will_do() {
    let (mut setup, minio) = tokio::join!(Setup::start(VERSION, &[]), Minio::start());
    setup.destination = minio.location(&setup.pod);
    let reader = Store::open(&setup.destination, &setup.pod.mounts).unwrap();
    for (key, value) in minio.session(&["s3:PutObject"]).await.keys() {
        std::fs::write(setup.pod.mounts.store.join(key), value).unwrap();
    }
    let revision = setup.put("key", "value").await;
    assert_eq!(setup.save("blind").await, revision);
    let record = SnapshotRecord::parse(&reader.get("one/snapshots/blind.json").await.unwrap()).unwrap();
    assert_eq!(reader.size("one/snapshots/blind.db").await.unwrap(), Some(record.size_bytes));
}

#[tokio::test]
async fn only_a_members_failure_asks_for_another_member() {
    let (mut setup, stranger) = tokio::join!(Setup::start(VERSION, &[]), Member::start(VERSION));
    for number in 0..3 {
        setup.put(&format!("large/{number}"), vec![b'x'; 1_000_000]).await;
    }
    let relay = Relay::to(stranger.address()).await;
    setup.etcd.address = relay.address.clone();
    let fails_with =
        |report: String, words| assert!(report.starts_with(MEMBER_FAILED) && report.contains(words), "{report}");
    fails_with(setup.fail_to_save().await, "is in the cluster");

    relay.retarget(setup.member.address());
    relay.cut_after(1_000_000);
    fails_with(setup.fail_to_save().await, "receive the snapshot");

    relay.alter(&[b'x'; 100]);
    fails_with(setup.fail_to_save().await, "does not match its own hash");

    let stalled = tokio::net::TcpListener::bind((setup.member.host.as_str(), 0)).await.unwrap();
    relay.retarget(stalled.local_addr().unwrap().to_string());
    fails_with(setup.fail_to_save().await, "timed out");

    relay.retarget(setup.member.address());
    setup.enable_authentication("right").await;
    setup.mount_password("wrong");
    fails_with(setup.fail_to_save().await, "log in to etcd");

    setup.mount_password("right");
    std::fs::remove_dir_all(setup.file("one")).unwrap();
    std::fs::write(setup.file("one"), "not a folder").unwrap();
    let report = setup.fail_to_save().await;
    assert!(report.starts_with("write pvc://shelf/demo/one/"), "{report}");
}

#[tokio::test]
async fn a_pinned_connection_does_not_follow_its_address_to_another_cluster() {
    let (member, stranger) = tokio::join!(Member::start(VERSION), Member::start(VERSION));
    let relay = Relay::to(member.address()).await;
    let connection = Connection::pinned(relay.address.parse().unwrap(), None, Session::default()).unwrap();
    connection.probe().await.unwrap();
    relay.retarget(stranger.address());
    relay.cut_after(0);
    connection.present_revision().await.unwrap_err();
    let Err(error) = connection.snapshot().await else { panic!("it got the other cluster's snapshot") };
    contains(&error.to_string(), "the connection has ended");

    let connection = Connection::pinned(relay.address.parse().unwrap(), None, Session::default()).unwrap();
    let expected = quorate_core::model::EtcdId(member.target().await.cluster_id);
    let Err(error) = connection.watch_all(expected, 1, Delivery::InFragments).await else {
        panic!("it watches the other cluster")
    };
    contains(&error.to_string(), "the watch is of the cluster");
}
