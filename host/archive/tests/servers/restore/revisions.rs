//! A restored member has what its source had at that revision.

use super::{BUMP, restoration, restore_member, save, ship_during, source};
use crate::support::{Member, Minio, Pod, VERSION, found, in_cache, origin, volume};
use etcd_client::{Client, CompactionOptions, DeleteOptions, GetOptions, PutOptions, Txn, TxnOp};
use fastrand::Rng;
use quorate_api::location::{Compression, Location};
use quorate_archive::backup;
use std::process::Command;

/// The key, the value, the create and mod revisions, the version and the lease.
type Entry = (Vec<u8>, Vec<u8>, i64, i64, i64, i64);

/// The revision 0 is the present one.
async fn entries(client: &Client, revision: i64) -> Vec<Entry> {
    let all = GetOptions::new().with_all_keys().with_revision(revision);
    let answer = client.kv_client().max_decoding_message_size(usize::MAX).get("", Some(all)).await.unwrap();
    let entry = |kv: &etcd_client::KeyValue| {
        (kv.key().into(), kv.value().into(), kv.create_revision(), kv.mod_revision(), kv.version(), kv.lease())
    };
    answer.kvs().iter().map(entry).collect()
}

async fn revision(client: &mut Client) -> i64 {
    client.get("any", None).await.unwrap().header().unwrap().revision()
}

/// Each lease's ID is its TTL. Those that end in 0 are revoked, and so may be gone before the agent asks about them.
async fn write(client: &mut Client, random: &mut Rng, steps: usize, first_lease: i64) {
    let mut leases = vec![0, 0];
    for step in 0..steps {
        let key = |random: &mut Rng| [&b"/k\xff\0"[..], &[random.u8(..40), random.u8(..10)]].concat();
        let lease = leases[random.usize(..leases.len())];
        let options = Some(PutOptions::new().with_lease(lease));
        match random.u8(..20) {
            0 => {
                let id = first_lease + 5 * step as i64;
                client.lease_grant(id, Some(etcd_client::LeaseGrantOptions::new().with_id(id))).await.unwrap();
                leases.push(id);
            }
            1 if lease != 0 && lease % 10 == 0 => {
                client.lease_revoke(lease).await.unwrap();
                leases.retain(|other| *other != lease);
            }
            2 => drop(client.delete(&key(random)[..5], Some(DeleteOptions::new().with_prefix())).await.unwrap()),
            3..6 => drop(client.delete(key(random), None).await.unwrap()),
            6..9 => {
                let keys: std::collections::BTreeSet<_> = (0..20).map(|_| key(random)).collect();
                let write = |key| match random.bool() {
                    true => TxnOp::put(key, step.to_string(), options.clone()),
                    false => TxnOp::delete(key, None),
                };
                client.txn(Txn::new().and_then(keys.into_iter().map(write).collect::<Vec<_>>())).await.unwrap();
            }
            9 => drop(client.put(key(random), vec![random.u8(..); random.usize(..200_000)], options).await.unwrap()),
            _ => drop(client.put(key(random), vec![random.u8(..); random.usize(..900)], options).await.unwrap()),
        }
    }
}

async fn restores_equal_the_source(version: &str, seed: u64) {
    let original = Member::start(version).await;
    let pod = Pod::new();
    let mut client = original.client().await;
    let etcd = original.target().await;
    let mut random = Rng::with_seed(seed);
    write(&mut client, &mut random, 100, 10_000).await;
    let first = save(&etcd, "first", &pod).await;
    let writes = async {
        write(&mut client, &mut random, 200, 20_000).await;
        save(&etcd, "second", &pod).await;
        write(&mut client, &mut random, 200, 30_000).await;
        client.put("last", "", None).await.unwrap();
        client.delete("last", None).await.unwrap().header().unwrap().revision()
    };
    let last = ship_during(&etcd, &volume(), &pod, writes).await;

    for target in [first, last].into_iter().chain((0..5).map(|_| random.i64(first..last))) {
        let (mut copy, restored) = restore_member(&restoration(source(&volume(), Some(target)), version), &pod).await;
        assert_eq!(restored.revision, target as u64);
        copy.resume(&[]).await;
        let mut copied = copy.client().await;
        assert_eq!(revision(&mut copied).await, target + BUMP);
        let expected = entries(&client, target).await;
        assert!(entries(&copied, 0).await == expected, "revision {target} differs");
        for (key, .., lease) in expected.iter().filter(|(.., lease)| *lease != 0) {
            let with_keys = etcd_client::LeaseTimeToLiveOptions::new().with_keys();
            let found = copied.lease_time_to_live(*lease, Some(with_keys)).await.unwrap();
            assert!(found.keys().contains(key) && (found.granted_ttl() == *lease || lease % 10 == 0), "lease {lease}");
        }
        if target == last {
            // Deleting everything takes bbolt through every page that the restore wrote.
            let emptied = copied.delete("", Some(DeleteOptions::new().with_all_keys())).await.unwrap();
            let physical = Some(CompactionOptions::new().with_physical());
            copied.compact(emptied.header().unwrap().revision(), physical).await.unwrap();
            copied.defragment().await.unwrap();
            assert_eq!(entries(&copied, 0).await, []);
        }
    }
}

#[tokio::test]
async fn restores_equal_the_source_on_3_5() {
    restores_equal_the_source("3.5.36", 5).await;
}

#[tokio::test]
async fn restores_equal_the_source_on_3_6() {
    restores_equal_the_source("3.6.17", 6).await;
}

#[tokio::test]
async fn restores_equal_the_source_on_3_7() {
    restores_equal_the_source("3.7.4", 7).await;
}

/// etcdutl leaves an entry with no key at the raised revision, and marks of compaction.
#[tokio::test]
async fn a_restored_and_compacted_cluster_is_restored_in_its_turn() {
    for version in ["3.5.36", "3.7.4"] {
        let mut member = Member::start(version).await;
        let mut random = Rng::with_seed(2);
        for generation in 0..3 {
            let mut client = member.client().await;
            let etcd = member.target().await;
            let pod = Pod::new();
            if generation != 1 {
                write(&mut client, &mut random, 30, 10_000 + 20_000 * generation).await;
                client.put("last", "", None).await.unwrap();
                let deleted = client.delete("last", None).await.unwrap().header().unwrap().revision();
                client.compact(deleted, Some(CompactionOptions::new().with_physical())).await.unwrap();
            }
            save(&etcd, "first", &pod).await;
            let writes = async {
                write(&mut client, &mut random, 30, 20_000 + 20_000 * generation).await;
                revision(&mut client).await
            };
            let last = ship_during(&etcd, &volume(), &pod, writes).await;
            let expected = entries(&client, last).await;
            (member, _) = restore_member(&restoration(source(&volume(), None), version), &pod).await;
            member.resume(&[]).await;
            let mut copied = member.client().await;
            assert_eq!(revision(&mut copied).await, last + BUMP);
            assert!(entries(&copied, 0).await == expected, "generation {generation} differs");
        }
    }
}

#[tokio::test]
async fn a_key_whose_lease_was_granted_after_the_snapshot_still_expires() {
    for version in ["3.5.36", "3.6.17", "3.7.4"] {
        let original = Member::start(version).await;
        let pod = Pod::new();
        let mut client = original.client().await;
        let etcd = original.target().await;
        save(&etcd, "first", &pod).await;
        let writes = async {
            client.put("lasting", "", None).await.unwrap();
            let lease = client.lease_grant(3, None).await.unwrap().id();
            client
                .put("leased", "", Some(PutOptions::new().with_lease(lease)))
                .await
                .unwrap()
                .header()
                .unwrap()
                .revision()
        };
        let target = ship_during(&etcd, &volume(), &pod, writes).await;
        let (mut copy, _) = restore_member(&restoration(source(&volume(), Some(target)), version), &pod).await;
        copy.resume(&[]).await;
        let copied = copy.client().await;
        assert_eq!(entries(&copied, target + BUMP).await.len(), 2);
        let left =
            found("the key expires", async || Some(entries(&copied, 0).await).filter(|left| left.len() == 1)).await;
        assert_eq!(left[0].0, b"lasting");
    }
}

#[tokio::test]
async fn a_compressed_archive_in_a_bucket_is_restored_to_a_file_that_bbolt_finds_sound() {
    let original = Member::start(VERSION).await;
    let minio = Minio::start().await;
    let pod = Pod::new();
    let archive = Location { compression: Some(Compression::Zstd), ..minio.location(&pod) };
    let mut client = original.client().await;
    let etcd = original.target().await;
    let mut random = Rng::with_seed(1);
    write(&mut client, &mut random, 100, 10_000).await;
    backup::save(&etcd, origin("one"), &archive, "first", &pod.mounts).await.unwrap();
    let writes = async {
        write(&mut client, &mut random, 100, 20_000).await;
        revision(&mut client).await
    };
    let last = ship_during(&etcd, &archive, &pod, writes).await;
    let latest = restoration(source(&archive, None), VERSION);
    let folder = pod.mounts.scratch.join("restore");
    let checked = quorate_archive::restore::check(&latest, &pod.mounts).await.unwrap();
    assert_eq!(checked, quorate_archive::restore::prepare(&folder, Some(&latest), None, &pod.mounts).await.unwrap());
    // It runs bbolt's own check of every page.
    let mut status = Command::new(in_cache(&format!("etcd/{VERSION}/etcdutl")));
    let status = status.args(["snapshot", "status", "-w", "json"]).arg(folder.join("snapshot.db")).output().unwrap();
    assert!(status.status.success(), "{}", String::from_utf8_lossy(&status.stderr));
    assert_eq!(serde_json::from_slice::<serde_json::Value>(&status.stdout).unwrap()["revision"], last);
    let (mut copy, _) = restore_member(&latest, &pod).await;
    copy.resume(&[]).await;
    assert!(entries(&copy.client().await, 0).await == entries(&client, last).await);
}
