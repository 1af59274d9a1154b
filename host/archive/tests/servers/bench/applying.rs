//! Applying the log: a million revisions, beside replaying them into etcd one by one.

use crate::restore::{BUMP, restoration, restore_member, source};
use crate::support::{Member, Pod, VERSION, origin, volume};
use etcd_client::GetOptions;
use quorate_archive::format::{self, Change, Codec, Description, KeyValue, SegmentWriter};
use quorate_archive::{backup, store::Store};
use std::time::{Duration, Instant};

const REVISIONS: u64 = 1_000_000;
const VALUE_BYTES: usize = 256;
/// Two seconds' worth, at a thousand writes a second.
const REVISIONS_A_SEGMENT: u64 = 2000;
const LONGEST_REPLAY: Duration = Duration::from_secs(40);

/// Write `number` of a history that goes round this many keys. An empty cluster is at revision 1.
fn change(number: u64, keys: u64) -> Change {
    let mut value = vec![0; VALUE_BYTES];
    fastrand::Rng::with_seed(number).fill(&mut value);
    let entry = KeyValue {
        key: format!("/registry/things/{:08}", number % keys).into(),
        create_revision: 2 + number % keys,
        mod_revision: 2 + number,
        version: 1 + number / keys,
        value,
        lease: 0,
    };
    Change { entry, ..Change::default() }
}

/// How long `prepare`, etcdutl and `finish` take.
async fn restore(keys: u64) -> Duration {
    let empty = Member::start(VERSION).await;
    let pod = Pod::new();
    backup::save(&empty.target().await, origin("one"), &volume(), "empty", &pod.mounts).await.unwrap();
    drop(empty);
    let store = Store::open(&volume(), &pod.mounts).unwrap();
    for first in (0..REVISIONS).step_by(REVISIONS_A_SEGMENT as usize) {
        let description = Description::new(origin("one"), VERSION.into(), false);
        let mut writer = SegmentWriter::new(description, &Codec::for_segments(&volume()).unwrap()).unwrap();
        let now = format::now();
        for number in first..first + REVISIONS_A_SEGMENT {
            writer.push(&Change { earliest: now, latest: now, ..change(number, keys) }).unwrap();
        }
        let segment = writer.finish().unwrap().unwrap();
        store.put(&segment.name.path("one"), segment.bytes.into()).await.unwrap();
    }

    let started = Instant::now();
    let (mut copy, restored) = restore_member(&restoration(source(&volume(), None), VERSION), &pod).await;
    let took = started.elapsed();

    assert_eq!(restored.applied, REVISIONS);
    copy.resume(&[]).await;
    let all = GetOptions::new().with_all_keys().with_limit(1);
    let found = copy.client().await.get("", Some(all)).await.unwrap();
    assert_eq!((found.count(), found.header().unwrap().revision()), (keys as i64, 1 + REVISIONS as i64 + BUMP));
    assert_eq!(found.kvs()[0].value(), change(REVISIONS - keys, keys).entry.value);
    took
}

/// How many were replayed, and how long that took.
async fn replay() -> (u64, Duration) {
    let member = Member::start(VERSION).await;
    let mut client = member.client().await;
    let started = Instant::now();
    let mut replayed = 0;
    while replayed < REVISIONS && started.elapsed() < LONGEST_REPLAY {
        let KeyValue { key, value, .. } = change(replayed, REVISIONS).entry;
        client.put(key, value, None).await.unwrap();
        replayed += 1;
    }
    (replayed, started.elapsed())
}

#[tokio::test]
async fn applying_a_million_revisions() {
    let (replayed, took) = replay().await;
    let replay = took.mul_f64(REVISIONS as f64 / replayed as f64);
    println!("{REVISIONS} revisions, each a put of {VALUE_BYTES} random bytes, on etcd {VERSION}");
    println!("replayed one by one: {replay:.0?} (scaled from the first {replayed}, which took {took:.1?})");
    for keys in [10_000, REVISIONS] {
        let took = restore(keys).await;
        println!(
            "prepare and etcdutl, over {keys} keys: {took:.1?}, {:.0} times as fast",
            replay.div_duration_f64(took)
        );
    }
}
