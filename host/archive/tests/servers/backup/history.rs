//! The stored log, beside etcd's own history as another client gets it.

use super::{INCARNATION, Setup};
use etcd_client::{EventType, WatchOptions};
use futures::TryStreamExt;
use quorate_archive::format::{self, Change, Identities, KeyValue, SegmentName, SegmentReader};
use quorate_archive::store::Store;
use std::ops::RangeInclusive;

impl Setup {
    /// In order.
    pub async fn segments(&self) -> Vec<(SegmentName, Vec<Change>)> {
        let store = Store::open(&self.destination, &self.pod.mounts).unwrap();
        let identities = Identities::read(&self.pod.mounts.identity).unwrap();
        let files: Vec<_> = store.list(&format::log_folder(INCARNATION)).unwrap().try_collect().await.unwrap();
        let mut segments = Vec::new();
        for name in files.iter().filter_map(|file| SegmentName::parse(&file.name)) {
            let bytes = store.get(&name.path(INCARNATION)).await.unwrap();
            let mut reader = SegmentReader::open(name, &bytes, INCARNATION, &identities).unwrap();
            segments.push((name, std::iter::from_fn(|| reader.read().unwrap()).collect()));
        }
        segments.sort_by_key(|(name, _)| *name);
        segments
    }

    pub async fn log(&self) -> Vec<Change> {
        self.segments().await.into_iter().flat_map(|(_, changes)| changes).collect()
    }

    /// From the first of these revisions, the segments hold them all and no others. Each has all of each of its own.
    pub async fn assert_log_is(&self, revisions: RangeInclusive<u64>) {
        let history = self.history(revisions.clone()).await;
        let mut reach = revisions.start() - 1;
        for (name, changes) in self.segments().await.iter().filter(|(name, _)| name.last >= *revisions.start()) {
            assert!(name.first <= reach + 1, "revisions are missing between {reach} and {name}");
            reach = reach.max(name.last);
            let expected = history.iter().filter(|(entry, _)| (name.first..=name.last).contains(&entry.mod_revision));
            let stored = changes.iter().map(|change| (&change.entry, change.deleted));
            assert!(
                stored.eq(expected.map(|(entry, deleted)| (entry, *deleted))),
                "{name} differs from etcd's history"
            );
        }
        assert_eq!(reach, *revisions.end());
    }

    /// Each entry, and whether it is a deletion.
    async fn history(&self, revisions: RangeInclusive<u64>) -> Vec<(KeyValue, bool)> {
        let options = WatchOptions::new().with_all_keys().with_start_revision(revisions.start().cast_signed());
        let mut watcher = self.client.watch_client().max_decoding_message_size(usize::MAX);
        let mut watch = watcher.watch("", Some(options)).await.unwrap();
        let mut history: Vec<(KeyValue, bool)> = Vec::new();
        while history.last().is_none_or(|(entry, _)| entry.mod_revision < *revisions.end()) {
            let response = watch.message().await.unwrap().unwrap();
            assert!(!response.canceled(), "etcd no longer has the history");
            for event in response.events() {
                let found = event.kv().unwrap();
                let entry = KeyValue {
                    key: found.key().into(),
                    create_revision: found.create_revision().unsigned_abs(),
                    mod_revision: found.mod_revision().unsigned_abs(),
                    version: found.version().unsigned_abs(),
                    value: found.value().into(),
                    lease: found.lease(),
                };
                history.push((entry, event.event_type() == EventType::Delete));
            }
        }
        history
    }
}
