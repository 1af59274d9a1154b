//! When the shipper asks for a snapshot.

use super::agent::Agent;
use super::{INCARNATION, Setup, VERSIONS};
use crate::support::{VERSION, contains, found, origin};
use quorate_api::agent::{LogCut, Origin};
use quorate_archive::{backup, format};
use quorate_core::model::NeedCause;

impl Setup {
    /// Ships one revision with an agent that is gone afterwards.
    async fn ship_one(&mut self) -> u64 {
        let agent = Agent::start(self);
        let revision = self.put("key", "shipped").await;
        agent.has_shipped(revision).await;
        agent.kill().await;
        revision
    }

    async fn compact(&mut self, revision: u64) {
        self.client.compact(revision.cast_signed(), None).await.unwrap();
    }
}

#[tokio::test]
async fn it_waits_for_a_first_snapshot_and_starts_from_that() {
    let mut setup = Setup::start(VERSION, &[]).await;
    let agent = Agent::start(&setup);
    setup.put("key", "early").await;
    agent.needs(NeedCause::First).await;
    let base = setup.save("base").await;
    let last = setup.put("key", "late").await;
    agent.has_shipped(last).await;
    agent.is_content().await;
    assert_eq!(setup.log().await.len(), 1);
    setup.assert_log_is(base + 1..=last).await;
}

async fn shows_and_mends_a_gap(version: &str) {
    let mut setup = Setup::start(version, &[]).await;
    setup.save("base").await;
    let after = setup.ship_one().await;
    // The compacted revision is the very next, at which etcd would let a watch start.
    let lost = setup.put("key", "lost").await;
    setup.compact(lost).await;

    let agent = Agent::start(&setup);
    agent.needs(NeedCause::Gap { after }).await;
    let beyond = setup.put("key", "beyond the gap").await;
    assert_eq!(agent.has_shipped(beyond).await.window.unwrap().to.revision, after);
    agent.kill().await;

    let agent = Agent::start(&setup);
    agent.needs(NeedCause::Gap { after }).await;
    let mend = setup.save("mend").await;
    agent.is_content().await;
    let last = setup.put("key", "mended").await;
    let window = agent.has_shipped(last).await.window.unwrap();
    assert_eq!((window.from.revision, window.to.revision), (mend, last));
    setup.assert_log_is(beyond..=last).await;
}

#[tokio::test]
async fn compaction_leaves_a_gap_that_outlives_a_restart_until_a_snapshot_mends_it() {
    futures::future::join_all(VERSIONS.map(shows_and_mends_a_gap)).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_value_too_large_for_the_log_is_named_and_a_snapshot_mends_its_gap() {
    let mut setup = Setup::start(VERSION, &["--max-request-bytes=150000000"]).await;
    let base = setup.save("base").await;
    let before = setup.put("key", "before").await;
    let huge = setup.put("huge", vec![0; 128 << 20]).await;
    let after = setup.put("key", "after").await;

    let agent = Agent::start(&setup);
    agent.needs(NeedCause::Gap { after: before }).await;
    let report = agent.has_problem("the log's limit is 128 MiB").await;
    contains(&report.problem.unwrap(), &format!("in revision {huge} "));
    let window = report.window.unwrap();
    assert_eq!((window.from.revision, window.to.revision), (base, before));

    setup.save("mend").await;
    agent.is_content().await;
    let last = setup.put("key", "mended").await;
    let window = agent.has_shipped(last).await.window.unwrap();
    assert_eq!((window.from.revision, window.to.revision), (after, last));
    setup.assert_log_is(after + 1..=last).await;
}

#[tokio::test]
async fn a_later_snapshot_spares_a_gap() {
    let mut setup = Setup::start(VERSION, &[]).await;
    setup.save("base").await;
    setup.ship_one().await;
    setup.put("key", "lost").await;
    let later = setup.save("later").await;
    setup.compact(later).await;
    let last = setup.put("key", "kept").await;
    let report = Agent::start(&setup).has_shipped(last).await;
    assert_eq!((report.window.unwrap().from.revision, report.needs_snapshot), (later, None));
    setup.assert_log_is(later + 1..=last).await;
}

#[tokio::test]
async fn a_deleted_segment_is_a_gap_but_a_pruned_start_is_none() {
    let mut setup = Setup::start(VERSION, &[]).await;
    setup.save("manual").await;
    setup.ship_one().await;
    let kept = setup.save("kept").await;
    setup.ship_one().await;
    let last = setup.ship_one().await;
    let cut = LogCut { incarnation: INCARNATION.into(), through: kept };
    backup::prune(&setup.destination, "one/snapshots/gone.db", 0, Some(cut), &setup.pod.mounts).await.unwrap();
    let report = Agent::start(&setup).has_shipped(last).await;
    assert_eq!((report.window.unwrap().from.revision, report.needs_snapshot), (kept, None));

    std::fs::remove_file(setup.file(&setup.segments().await[0].0.path(INCARNATION))).unwrap();
    Agent::start(&setup).needs(NeedCause::Gap { after: kept }).await;
}

async fn asks_after_a_change_of_users(version: &str) {
    let mut setup = Setup::start(version, &["--bcrypt-cost=4"]).await;
    setup.mount_password("secret");
    setup.save("base").await;
    let agent = Agent::start(&setup);
    agent.is_content().await;
    setup.enable_authentication("secret").await;
    let first = agent.needs(NeedCause::Users).await;

    found("the next second begins", async || (format::now() / 1000 > first.since).then_some(())).await;
    setup.client.role_add("reader").await.unwrap();
    agent.reports("the need is renewed", |report| report.needs_snapshot.unwrap().since > first.since).await;
    setup.save("mend").await;
    agent.is_content().await;
    agent.has_shipped(setup.put("key", "value").await).await;
}

#[tokio::test]
async fn each_change_of_users_needs_a_snapshot() {
    futures::future::join_all(VERSIONS.map(asks_after_a_change_of_users)).await;
}

#[tokio::test]
async fn turning_authentication_on_needs_a_snapshot_though_no_user_changes() {
    let mut setup = Setup::start(VERSION, &["--bcrypt-cost=4"]).await;
    setup.mount_password("secret");
    setup.enable_authentication("secret").await;
    setup.client.auth_disable().await.unwrap();
    setup.save("base").await;
    setup.member.client().await.auth_enable().await.unwrap();
    Agent::start(&setup).needs(NeedCause::Users).await;
}

/// Here the log is an earlier EtcdCluster's, and the member stands for volumes that a backup tool has put back.
#[tokio::test]
async fn volumes_that_are_put_back_never_continue_the_history_that_they_lost() {
    let mut lost = Setup::start(VERSION, &[]).await;
    let earlier = Origin { uid: "earlier".into(), ..origin(INCARNATION) };
    lost.put("key", "lost").await;
    let end = lost.put("key", "lost too").await;
    backup::save(&lost.etcd, earlier, &lost.destination, "earlier", &lost.pod.mounts).await.unwrap();

    let mut setup = Setup { pod: lost.pod, ..Setup::start(VERSION, &[]).await };
    let refusal = setup.try_save("behind").await.unwrap_err().to_string();
    contains(&refusal, "Name another destination");

    while setup.put("key", "another history").await <= end {}
    let agent = Agent::start(&setup);
    agent.needs(NeedCause::First).await;
    let own = setup.save("own").await;
    let last = setup.put("key", "shipped").await;
    agent.has_shipped(last).await;
    assert_eq!(setup.segments().await[0].0.first, own + 1);
}
