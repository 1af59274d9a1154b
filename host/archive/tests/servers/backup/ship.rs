//! What the log holds.

use super::agent::Agent;
use super::relay::Relay;
use super::{Setup, VERSIONS, noise};
use crate::support::VERSION;
use etcd_client::{DeleteOptions, PutOptions, Txn, TxnOp};
use quorate_archive::format;

impl Setup {
    /// One revision.
    async fn put_many(&mut self, prefix: &str, keys: usize, value_bytes: usize) -> u64 {
        let puts: Vec<_> =
            (0..keys).map(|key| TxnOp::put(format!("{prefix}/{key}"), noise(value_bytes), None)).collect();
        let mut kv = self.client.kv_client().max_encoding_message_size(usize::MAX);
        kv.txn(Txn::new().and_then(puts)).await.unwrap().header().unwrap().revision().unsigned_abs()
    }

    async fn delete_prefix(&mut self, prefix: &str) -> u64 {
        let deleted = self.client.delete(prefix, Some(DeleteOptions::new().with_prefix())).await.unwrap();
        deleted.header().unwrap().revision().unsigned_abs()
    }

    async fn put_with_lease(&mut self, key: &str, ttl: i64) -> i64 {
        let lease = self.client.lease_grant(ttl, None).await.unwrap().id();
        self.client.put(key, "leased", Some(PutOptions::new().with_lease(lease))).await.unwrap();
        lease
    }
}

async fn ships_every_kind_of_change(version: &str) {
    let mut setup = Setup::start(version, &[]).await;
    setup.put("before", "the snapshot").await;
    let base = setup.save("base").await;
    let revoked = setup.put_with_lease("revoked", 900).await;
    setup.client.lease_revoke(revoked).await.unwrap();
    let backlog = setup.put_with_lease("backlog", 700).await;
    let agent = Agent::start(&setup);
    agent.has_shipped(setup.put("key", "value").await).await;
    let live = setup.put_with_lease("live", 800).await;
    setup.put("before", "").await;
    setup.put_many("many", 100, 10).await;
    let last = setup.delete_prefix("many/").await;

    let report = agent.has_shipped(last).await;
    let window = report.window.unwrap();
    assert_eq!((window.from.revision, window.to.revision, report.needs_snapshot), (base, last, None));
    setup.assert_log_is(base + 1..=last).await;
    let log = setup.log().await;
    assert_eq!(log[0].revision(), base + 1);
    let leases = log.iter().map(|change| (change.entry.lease, change.lease_ttl)).filter(|lease| *lease != (0, 0));
    assert_eq!(leases.collect::<Vec<_>>(), [(revoked, 60), (backlog, 700), (live, 800)], "on {version}");
}

#[tokio::test]
async fn the_log_is_etcds_history_with_the_ttl_of_each_lease() {
    futures::future::join_all(VERSIONS.map(ships_every_kind_of_change)).await;
}

#[tokio::test]
async fn each_revision_was_written_between_its_two_times() {
    let mut setup = Setup::start(VERSION, &[]).await;
    setup.save("base").await;
    let backlog = setup.put("backlog", "").await;
    let started = format::now();
    let agent = Agent::start(&setup);
    agent.has_shipped(backlog).await;
    let mut writes = Vec::new();
    for _ in 0..3 {
        let sent = format::now();
        let revision = setup.put("key", "").await;
        writes.push((sent, format::now()));
        agent.has_shipped(revision).await;
    }
    let log = setup.log().await;
    assert_eq!((log.len(), log[0].earliest), (4, 0));
    for (change, (sent, acknowledged)) in log[1..].iter().zip(writes) {
        assert!(started <= change.earliest && change.earliest <= acknowledged && sent <= change.latest, "{change:?}");
    }
    assert!(log.is_sorted_by_key(|change| change.earliest) && log.is_sorted_by_key(|change| change.latest));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revision_of_30_megabytes_is_shipped() {
    let mut setup = Setup::start(VERSION, &["--max-request-bytes=33554432"]).await;
    let base = setup.save("base").await;
    let agent = Agent::start(&setup);
    setup.put_many("huge", 30, 1 << 20).await;
    let last = setup.put("after", "").await;
    agent.has_shipped(last).await;
    setup.assert_log_is(base + 1..=last).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_revision_in_fragments_is_stored_whole_though_its_watch_breaks() {
    let mut setup = Setup::start(VERSION, &[]).await;
    // Long keys make a deletion of 6 MB, in fragments of 2 MB, out of few events.
    let prefix = "k".repeat(10_000);
    for batch in 0..6 {
        setup.put_many(&format!("{prefix}/{batch}"), 100, 1).await;
    }
    let base = setup.put("before", "").await;
    setup.save("base").await;
    let relay = Relay::to(setup.member.address()).await;
    setup.etcd.address = relay.address.clone();
    relay.cut_after(5_000_000);
    setup.put("also before", "").await;
    setup.delete_prefix(&prefix).await;
    let last = setup.put("after", "").await;
    Agent::start(&setup).has_shipped(last).await;
    assert!(relay.has_cut());
    setup.assert_log_is(base + 1..=last).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_deletion_that_etcd_is_slow_to_cut_into_fragments_is_shipped() {
    let mut setup = Setup::start(VERSION, &["--max-txn-ops=5000"]).await;
    for batch in 0..20 {
        setup.put_many(&format!("/registry/pods/default/{batch}"), 5000, 1).await;
    }
    setup.put("before", "the snapshot").await;
    let base = setup.save("base").await;
    let agent = Agent::start(&setup);
    agent.has_shipped(setup.put("before", "the deletion").await).await;
    let mut last = setup.delete_prefix("/registry/").await;
    for _ in 0..2 {
        agent.has_shipped(last).await;
        last = setup.put("after", "").await;
    }
    agent.has_shipped(last).await;
    setup.assert_log_is(base + 1..=last).await;
}

#[tokio::test]
async fn a_stop_stores_what_was_written_before_it() {
    let mut setup = Setup::start(VERSION, &[]).await;
    let base = setup.save("base").await;
    let agent = Agent::with_interval(&setup, 3600);
    assert_eq!(agent.has_shipped(base).await.shipped, Some(base));
    let last = setup.put_many("many", 100, 1000).await;
    agent.stop().await;
    setup.assert_log_is(base + 1..=last).await;
}

#[tokio::test]
async fn a_large_segment_does_not_wait_for_the_interval() {
    let mut setup = Setup::start(VERSION, &[]).await;
    let base = setup.save("base").await;
    let agent = Agent::with_interval(&setup, 3600);
    for _ in 0..7 {
        setup.put("large", noise(1_000_000)).await;
    }
    agent.has_shipped(base + 1).await;
    // More segments may be on their way, so the log is read only once the agent has stopped.
    agent.stop().await;
    setup.assert_log_is(base + 1..=base + 7).await;
}
