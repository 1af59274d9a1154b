//! The commands that need no Kubernetes.

use crate::{expect, quorate};
use quorate_api::agent::Origin;
use quorate_api::location::Location;
use quorate_archive::format::{Change, Codec, Description, KeyValue, SegmentWriter, SnapshotRecord};
use serde_json::{Value, json};
use std::{fs, path::PathBuf, process::Output};
use tempfile::TempDir;

/// From `etcdctl snapshot save` of etcd 3.6.17, after one put.
const SNAPSHOT: &[u8] = include_bytes!("revision-2.db");
/// 2026-03-01T09:30:00Z, when the snapshot was taken. Each later revision came a minute after the one before.
const START: u64 = 1_772_357_400_000;
const MINUTE: u64 = 60_000;

/// The folder `shelf` has the snapshot, and segments with the revisions 3 to 4, 5 to 6 and 7 to 8.
struct Shelf {
    folder: TempDir,
    segments: Vec<PathBuf>,
}

impl Shelf {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [snapshots, log] = ["snapshots", "log"].map(|name| folder.path().join("shelf/abc123").join(name));
        [&snapshots, &log].into_iter().for_each(|path| fs::create_dir_all(path).unwrap());
        let origin = Origin { cluster: "prod/demo".into(), incarnation: "abc123".into(), ..Origin::default() };
        let description = Description::new(origin, "3.6.17".into(), false);
        let record = SnapshotRecord {
            description: description.clone(),
            file: "first.db".into(),
            revision: 2,
            time: START,
            auth_revision: 1,
            size_bytes: SNAPSHOT.len() as u64,
            checksum: quorate_core::text::digest(SNAPSHOT),
            database_bytes: SNAPSHOT.len() as u64,
        };
        fs::write(snapshots.join("first.db"), SNAPSHOT).unwrap();
        fs::write(snapshots.join("first.json"), json!(record).to_string()).unwrap();
        let codec = Codec::for_segments(&Location::default()).unwrap();
        let write_segment = |revisions: [u64; 2]| {
            let mut writer = SegmentWriter::new(description.clone(), &codec).unwrap();
            revisions.into_iter().for_each(|revision| writer.push(&put(revision)).unwrap());
            let segment = writer.finish().unwrap().unwrap();
            let path = log.join(segment.name.to_string());
            fs::write(&path, segment.bytes).unwrap();
            path
        };
        Self { segments: [[3, 4], [5, 6], [7, 8]].map(write_segment).into(), folder }
    }

    fn run(&self, arguments: &str) -> Output {
        quorate(self.folder.path(), arguments).output().unwrap()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.folder.path().join(name), content).unwrap();
    }
}

fn put(revision: u64) -> Change {
    let key = format!("/key/{revision}").into_bytes();
    let entry = KeyValue { key, create_revision: revision, mod_revision: revision, version: 1, ..KeyValue::default() };
    let time = START + (revision - 2) * MINUTE;
    Change { entry, deleted: false, lease_ttl: 0, earliest: time, latest: time }
}

#[test]
fn list_shows_what_a_folder_holds_and_how_to_restore_it() {
    let shelf = Shelf::new();
    shelf.write("shelf/old\u{202e}.db", SNAPSHOT);
    let phrases = [
        "Incarnation abc123 of prod/demo",
        "from 2026-03-01T09:30:00Z (revision 2) to 2026-03-01T09:36:00Z (revision 8)",
        "first.db 2 2026-03-01T09:30:00Z 20.03 KiB 3.6.17 off",
        r"old\u{202e}.db 2",
        "spec.bootstrap.restore.source.archive",
    ];
    let text = expect(&shelf.run("backup list --from shelf"), 0, &phrases);
    assert_eq!(expect(&shelf.run("backup list ./shelf"), 0, &[]), text);
    let listing: Value = serde_json::from_str(&expect(&shelf.run("backup list --from shelf -o json"), 0, &[])).unwrap();
    let file = listing["incarnations"][0]["snapshots"][0]["uri"].as_str().unwrap();
    assert_eq!(fs::read(file).unwrap(), SNAPSHOT);
}

#[test]
fn an_archive_with_no_backup_is_a_negative_result() {
    let shelf = Shelf::new();
    fs::create_dir(shelf.folder.path().join("empty")).unwrap();
    expect(&shelf.run("backup list --from empty"), 1, &["It holds no backup"]);
    expect(&shelf.run("backup verify --from empty"), 1, &["error: "]);
}

#[test]
fn verify_restores_the_moment_that_is_named_and_leaves_nothing_behind() {
    let shelf = Shelf::new();
    let scratch = tempfile::tempdir().unwrap();
    for (flags, revision) in [
        ("shelf", "revision: 8 "),
        ("shelf --revision 5", "revision: 5 "),
        ("shelf --time 2026-03-01T10:32:30+01:00 --incarnation abc123", "revision: 4 "),
        ("shelf/abc123/snapshots/first.db", "revision: 2 "),
    ] {
        let mut command = quorate(shelf.folder.path(), &format!("backup verify --from {flags}"));
        expect(&command.env("TMPDIR", scratch.path()).output().unwrap(), 0, &[revision, "etcdutl was not run"]);
    }
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
    expect(&shelf.run("backup verify --from shelf --revision 9"), 1, &["revision 9"]);
}

#[test]
fn damage_to_the_log_is_named() {
    let shelf = Shelf::new();
    let middle = &shelf.segments[1];
    fs::write(middle, &fs::read(middle).unwrap()[..40]).unwrap();
    expect(&shelf.run("backup verify --from shelf"), 1, &[middle.file_name().unwrap().to_str().unwrap()]);
    expect(&shelf.run("backup verify --from shelf --revision 4"), 0, &[]);
    fs::remove_file(middle).unwrap();
    expect(&shelf.run("backup list --from shelf"), 0, &["(revision 4)", "Problems:"]);
}

#[test]
fn a_manifest_names_the_archive_however_it_was_saved() {
    let shelf = Shelf::new();
    let manifest = "kind: Secret\n---\nkind: EtcdCluster\nmetadata: {name: demo}\nspec:\n  version: 3.6.17\n";
    shelf.write("none.yaml", manifest);
    expect(&shelf.run("backup list -f none.yaml"), 2, &["it has no spec.backup"]);
    shelf.write("two.yaml", format!("{manifest}---\n{manifest}"));
    expect(&shelf.run("backup list -f two.yaml"), 2, &["more than one EtcdCluster"]);
    let backup = "  backup: {schedule: '@daily', destination: {s3: {endpoint: 'http://127.0.0.1:9', bucket: b}}}\n";
    shelf.write("windows.yaml", format!("\u{feff}{manifest}{backup}").replace('\n', "\r\n"));
    expect(&shelf.run("backup list -f windows.yaml"), 2, &["set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"]);
}

#[test]
fn wrong_usage_exits_with_two_and_says_what_to_write() {
    let shelf = Shelf::new();
    for (arguments, phrase) in [
        ("backup list", "name a cluster, or an archive"),
        ("backup list --from missing", "read missing: No such file"),
        ("backup list --from ftp://backups", "write s3://BUCKET/KEY"),
        ("backup list --from s3://b --endpoint 127.0.0.1:9", "write a URL such as"),
        ("backup list --from az://backups --endpoint http://127.0.0.1:9", "--account"),
        ("backup list --from pvc://shelf --identity key", "--identity-secret"),
        ("backup list --from shelf/abc123/snapshots/first.db", "that is one snapshot"),
        ("backup list demo --from shelf", "needs no cluster"),
        ("backup verify --from shelf --identity missing", "read missing"),
        ("backup verify --from shelf/abc123/snapshots/first.db --revision 3", "a snapshot holds one moment"),
        ("restore demo --time 2026-03-01T09:30:00", "write 2026-03-01T09:30:00Z for UTC"),
        ("restore demo --time 10m --revision 3", "cannot be used with"),
        ("restore demo --snapshot first --revision 3", "cannot be used with"),
        ("restore demo --revision 0", "--revision"),
        ("restore demo --incarnation ../other", "looks like"),
        ("restore demo --delete-newer", "--prefix"),
        ("restore demo --prefix=", "it is empty"),
        ("restore demo --from shelf", "cannot read a local path"),
    ] {
        expect(&shelf.run(arguments), 2, &[phrase]);
    }
}

#[test]
fn the_agent_runs_under_another_root_and_fails_in_one_line() {
    let shelf = Shelf::new();
    fs::rename(shelf.folder.path().join("shelf"), shelf.folder.path().join("store")).unwrap();
    let agent = |task: &str| {
        let mut command = quorate(shelf.folder.path(), "agent");
        command.arg(task).env("QUORATE_AGENT_ROOT", shelf.folder.path()).output().unwrap()
    };
    expect(&agent(r#"{"list": {"archive": {"pvc": {"claimName": "shelf"}}}}"#), 0, &["pvc://shelf/abc123/snapshots/"]);
    let refused = agent(r#"{"two\nlines": {}}"#);
    expect(&refused, 1, &["for another release"]);
    assert_eq!(String::from_utf8(refused.stderr).unwrap().lines().count(), 1);
}
