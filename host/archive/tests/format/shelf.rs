//! An archive on a volume, filled from a [`Model`], and restores from it.

use crate::bolt::{self, Buckets};
use crate::model::{Model, START, State};
use age::secrecy::ExposeSecret;
use quorate_api::agent::{Origin, Restoration, SNAPSHOT, Source};
use quorate_api::backup::Target;
use quorate_api::location::{Compression, Encryption, Location, Pvc};
use quorate_archive::format::{Codec, Description, Millis, SegmentWriter, SnapshotRecord};
use quorate_archive::{Mounts, restore};
use quorate_core::model::Restored;
use sha2::{Digest, Sha256};
use std::io::Write;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{fs, fs::File};
use tempfile::TempDir;

pub struct Shelf {
    _root: TempDir,
    pub mounts: Mounts,
    pub location: Location,
    /// Whose files are written next.
    pub origin: Origin,
}

impl Shelf {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let mounts = Mounts::under(root.path());
        for folder in [&*mounts.store, &mounts.credentials, &mounts.scratch, mounts.identity.parent().unwrap()] {
            fs::create_dir(folder).unwrap();
        }
        let pvc = Pvc { claim_name: "shelf".into(), sub_path: "demo".into() };
        let origin = Origin { cluster: "shop/demo".into(), incarnation: "one".into(), ..Origin::default() };
        Self { _root: root, mounts, location: Location { pvc: Some(pvc), ..Location::default() }, origin }
    }

    pub fn compress(&mut self) {
        self.location.compression = Some(Compression::Zstd);
    }

    /// With a new key, which replaces the Pod's.
    #[allow(deprecated)]
    pub fn encrypt(&mut self) {
        let identity = age::x25519::Identity::generate();
        fs::write(&self.mounts.identity, identity.to_string().expose_secret()).unwrap();
        let recipients = vec![identity.to_public().to_string()];
        self.location.encryption = Some(Encryption { recipients, identity_secret_ref: None });
    }

    pub fn switch_to(&mut self, incarnation: &str, cluster: &str, ancestors: &[&str]) {
        let ancestors = ancestors.iter().map(|ancestor| ancestor.to_string()).collect();
        self.origin =
            Origin { cluster: cluster.into(), incarnation: incarnation.into(), ancestors, ..Origin::default() };
    }

    pub fn put(&self, path: &str, bytes: &[u8]) -> PathBuf {
        let path = self.mounts.store.join(self.location.path()).join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    pub fn snapshot(&self, model: &Model, revision: u64) -> PathBuf {
        self.snapshot_of(&model.file(revision), revision, model.time_of(revision))
    }

    pub fn snapshot_of(&self, database: &[u8], revision: u64, time: Millis) -> PathBuf {
        let codec = Codec::for_snapshots(&self.location).unwrap();
        let mut encoder = codec.encoder(Vec::new()).unwrap();
        encoder.write_all(database).unwrap();
        let stored = encoder.finish().unwrap();
        let name = format!("at-{revision}-{time}");
        let record = SnapshotRecord {
            description: self.description(),
            file: codec.file_name(&name),
            revision,
            time,
            auth_revision: 1,
            size_bytes: stored.len() as u64,
            checksum: checksum(&stored),
            database_bytes: database.len() as u64,
        };
        let folder = format!("{}/snapshots", self.origin.incarnation);
        self.put(&format!("{folder}/{name}.json"), &serde_json::to_vec(&record).unwrap());
        self.put(&format!("{folder}/{}", record.file), &stored)
    }

    pub fn segment(&self, model: &Model, revisions: RangeInclusive<u64>) -> PathBuf {
        let mut writer = SegmentWriter::new(self.description(), &Codec::for_segments(&self.location).unwrap()).unwrap();
        for change in model.changes.iter().filter(|change| revisions.contains(&change.revision())) {
            writer.push(change).unwrap();
        }
        let segment = writer.finish().unwrap().unwrap();
        self.put(&format!("{}/log/{}", self.origin.incarnation, segment.name), &segment.bytes)
    }

    fn description(&self) -> Description {
        Description::new(self.origin.clone(), "3.6.17".into(), false)
    }

    pub fn asking(&self, target: Target) -> Restoration {
        self.asking_as(target, None, None)
    }

    /// Always optional, since that must make no difference unless the archive is empty.
    pub fn asking_as(&self, target: Target, cluster: Option<&str>, own: Option<&str>) -> Restoration {
        let cluster = cluster.map(String::from);
        let own = own.map(String::from);
        plain(Source::Archive { archive: self.location.clone(), target, cluster, own, optional: true })
    }

    pub fn naming(&self, file: &Path, checksum: Option<String>) -> Restoration {
        let path = file.strip_prefix(&self.mounts.store).unwrap().to_str().unwrap();
        plain(Source::File { file: self.location.at(path), checksum })
    }

    pub fn folder(&self) -> PathBuf {
        self.mounts.scratch.join("restore")
    }

    pub async fn check(&self, restoration: &Restoration) -> Result<Option<Restored>, String> {
        restore::check(restoration, &self.mounts).await.map_err(|error| format!("{error:#}"))
    }

    pub async fn prepare(&self, restoration: &Restoration) -> Result<(Restored, Buckets), String> {
        let prepared = restore::prepare(&self.folder(), Some(restoration), None, &self.mounts).await;
        let snapshot = self.folder().join(SNAPSHOT);
        assert_eq!(snapshot.exists(), prepared.is_ok());
        let restored = prepared.map_err(|error| format!("{error:#}"))?.unwrap();
        Ok((restored, bolt::read(&fs::read(snapshot).unwrap())))
    }

    /// Asserts that both steps come to this revision, with the model's data.
    pub async fn restores(&self, restoration: &Restoration, model: &Model, revision: u64) -> Restored {
        assert_eq!(self.check(restoration).await.unwrap().unwrap().revision, revision);
        let (restored, buckets) = self.prepare(restoration).await.unwrap();
        assert_eq!(restored.revision, revision);
        assert!(State::of(&buckets) == model.at(revision), "the data is not that of revision {revision}");
        restored
    }

    /// Asserts that both steps refuse, with these words.
    pub async fn refuses(&self, restoration: &Restoration, words: &[&str]) {
        says(&self.check(restoration).await.unwrap_err(), words);
        self.refuses_on_reading(restoration, words).await;
    }

    pub async fn refuses_on_reading(&self, restoration: &Restoration, words: &[&str]) {
        says(&self.prepare(restoration).await.map(|(restored, _)| restored).unwrap_err(), words);
    }
}

fn plain(source: Source) -> Restoration {
    Restoration { source, version: None, volume_bytes: None, needs_password: false }
}

#[track_caller]
pub fn says(refusal: &str, words: &[&str]) {
    assert!(refusal.len() < 1000, "too long for a status: {refusal}");
    for expected in words {
        assert!(refusal.contains(expected), "expected `{expected}` in:\n{refusal}");
    }
}

pub fn latest() -> Target {
    Target::default()
}

pub fn revision(revision: u64) -> Target {
    Target { revision: Some(revision as i64), ..latest() }
}

/// Milliseconds after `START`.
pub fn time(since_start: Millis) -> Target {
    let time = jiff::Timestamp::from_millisecond((START + since_start) as i64).unwrap();
    Target { time: Some(time.to_string()), ..latest() }
}

pub fn incarnation(incarnation: &str) -> Target {
    Target { incarnation: Some(incarnation.into()), ..latest() }
}

pub fn checksum(bytes: &[u8]) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(bytes)))
}

pub fn record_of(snapshot: &Path) -> PathBuf {
    format!("{}.json", Codec::stem(snapshot.to_str().unwrap())).into()
}

pub fn edit(file: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

pub fn edit_record(snapshot: &Path, field: &str, value: impl Into<serde_json::Value>) {
    edit(&record_of(snapshot), |json| {
        let mut record: serde_json::Value = serde_json::from_slice(json).unwrap();
        record[field] = value.into();
        *json = record.to_string().into();
    });
}

/// In the file's last bytes, which reading a few pages does not notice.
pub fn spoil(file: &Path) {
    edit(file, |bytes| *bytes.last_mut().unwrap() ^= 1);
}

pub fn stored_at(file: &Path, time: Millis) {
    File::open(file).unwrap().set_modified(SystemTime::UNIX_EPOCH + Duration::from_millis(time)).unwrap();
}
