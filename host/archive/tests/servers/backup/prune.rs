//! Retention.

use crate::support::{Pod, volume};
use quorate_api::agent::LogCut;
use quorate_archive::backup;

const FILES: [&str; 6] = [
    "old.db",
    "old.json",
    "one/snapshots/a.db.zst",
    "one/snapshots/a.json",
    "one/snapshots/b.db",
    "one/snapshots/b.json",
];
const CONTENT: &str = "12345";
const SIZE: u64 = CONTENT.len() as u64;

struct Shelf {
    pod: Pod,
    paths: Vec<String>,
}

impl Shelf {
    fn with(paths: impl IntoIterator<Item = String>) -> Self {
        let shelf = Self { pod: Pod::new(), paths: paths.into_iter().collect() };
        for path in &shelf.paths {
            let file = shelf.pod.mounts.store.join("demo").join(path);
            std::fs::create_dir_all(file.parent().unwrap()).unwrap();
            std::fs::write(file, CONTENT).unwrap();
        }
        shelf
    }

    /// Gives all that is gone by now.
    async fn prune(&self, path: &str, size: u64, log: Option<LogCut>) -> Vec<&str> {
        backup::prune(&volume(), path, size, log, &self.pod.mounts).await.unwrap();
        self.paths
            .iter()
            .map(String::as_str)
            .filter(|path| !self.pod.mounts.store.join("demo").join(path).exists())
            .collect()
    }
}

fn segment(incarnation: &str, first: u64, last: u64) -> String {
    format!("{incarnation}/log/{first:020}-{last:020}-1000-{}.log", "0".repeat(32))
}

#[tokio::test]
async fn a_snapshot_goes_with_its_record_unless_another_has_its_place() {
    let shelf = Shelf::with(FILES.map(String::from));
    assert!(shelf.prune("one/snapshots/a.db.zst", SIZE + 1, None).await.is_empty());
    for _ in ["there", "gone already"] {
        assert_eq!(shelf.prune("one/snapshots/a.db.zst", SIZE, None).await, FILES[2..4]);
    }
}

#[tokio::test]
async fn a_file_with_no_record_is_pruned_alone() {
    let shelf = Shelf::with(["old.db", "old.json", "one/snapshots/half-pruned.db"].map(String::from));
    assert_eq!(shelf.prune("old.db", SIZE, None).await, ["old.db"]);
    assert_eq!(
        shelf.prune("one/snapshots/half-pruned.db", SIZE, None).await,
        ["old.db", "one/snapshots/half-pruned.db"]
    );
}

#[tokio::test]
async fn the_log_keeps_every_segment_with_a_later_revision() {
    let old: Vec<_> = (1..=50).map(|revision| segment("one", revision, revision)).collect();
    let kept = [segment("one", 49, 51), segment("one", 52, 60), segment("two", 1, 5), "one/log/notes.txt".into()];
    let shelf = Shelf::with(old.iter().cloned().chain(kept));
    let cut = LogCut { incarnation: "one".into(), through: 50 };
    assert_eq!(shelf.prune("one/snapshots/gone.db", SIZE, Some(cut)).await, old);
}
