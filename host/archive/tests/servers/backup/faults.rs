//! What the shipper survives.

use super::agent::Agent;
use super::relay::Relay;
use super::{Setup, noise};
use crate::support::{Member, Minio, S3_PASSWORD, VERSION, found};
use futures::future::join_all;
use quorate_archive::format;

#[tokio::test]
async fn it_goes_on_after_its_own_death_and_beside_a_twin() {
    let mut setup = Setup::start(VERSION, &[]).await;
    let base = setup.save("base").await;
    let first = Agent::start(&setup);
    let stored = setup.put("key", "stored").await;
    first.has_shipped(stored).await;
    first.kill().await;
    setup.put("key", "while it was dead").await;
    // The log is not given up for a later snapshot while it can be continued.
    setup.save("later").await;

    let twins = [Agent::start(&setup), Agent::with_interval(&setup, 2)];
    let mut last = 0;
    for round in 0..3 {
        last = setup.put("key", format!("round {round}")).await;
        twins[0].has_shipped(last).await;
    }
    let report = twins[1].has_shipped(last).await;
    assert_eq!((report.window.unwrap().from.revision, report.needs_snapshot), (base, None));
    setup.assert_log_is(base + 1..=last).await;
    assert_eq!(setup.segments().await.iter().filter(|(name, _)| name.first <= stored).count(), 1);
}

#[tokio::test]
async fn it_ships_nothing_of_another_cluster() {
    let (mut setup, stranger) = tokio::join!(Setup::start(VERSION, &[]), Member::start(VERSION));
    let base = setup.save("base").await;
    let relay = Relay::to(setup.member.address()).await;
    setup.etcd.address = relay.address.clone();
    let agent = Agent::start(&setup);
    agent.has_shipped(setup.put("key", "ours").await).await;
    for _ in 0..5 {
        stranger.client().await.put("key", "theirs", None).await.unwrap();
    }
    relay.retarget(stranger.address());
    relay.cut_after(0);
    agent.has_problem("is in the cluster").await;

    relay.retarget(setup.member.address());
    let last = setup.put("key", "ours again").await;
    agent.has_shipped(last).await;
    setup.assert_log_is(base + 1..=last).await;
}

#[tokio::test]
async fn it_leaves_a_connection_that_has_fallen_silent() {
    let mut setup = Setup::start(VERSION, &[]).await;
    let base = setup.save("base").await;
    let relay = Relay::to(setup.member.address()).await;
    setup.etcd.address = relay.address.clone();
    let agent = Agent::start(&setup);
    agent.has_shipped(setup.put("key", "heard").await).await;
    relay.silence_open_connections();
    let last = setup.put("key", "unheard").await;
    assert!(agent.has_problem("timed out").await.lag_millis > 0);
    agent.has_shipped(last).await;
    setup.assert_log_is(base + 1..=last).await;
}

/// Starts one of three.
async fn join(member: &mut Member, cluster: &str) {
    let flags = [format!("--name={}", member.host), format!("--initial-cluster={cluster}")];
    member.resume(&[&flags[0], &flags[1], "--election-timeout=500"]).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn it_survives_a_new_leader_a_lost_quorum_and_a_restart() {
    let mut members = [(); 3].map(|()| Member::new(VERSION));
    let cluster = members.each_ref().map(|member| format!("{0}=http://{0}:2380", member.host)).join(",");
    join_all(members.iter_mut().map(|member| join(member, &cluster))).await;
    let [watched, mut second, mut third] = members;
    let mut setup = Setup::of(watched).await;
    let base = setup.save("base").await;
    let agent = Agent::start(&setup);
    agent.has_shipped(setup.put("key", "at first").await).await;

    let leader = setup.client.status().await.unwrap().leader();
    for member in [&setup.member, &second, &third] {
        let mut client = member.client().await;
        if client.status().await.unwrap().header().unwrap().member_id() == leader {
            let list = client.member_list().await.unwrap();
            let heir = list.members().iter().find(|peer| peer.id() != leader).unwrap();
            client.move_leader(heir.id()).await.unwrap();
        }
    }
    agent.has_shipped(write_once_it_serves(&mut setup).await).await;

    (second.process, third.process) = (None, None);
    agent.has_problem("no quorum").await;
    setup.member.process = None;
    join_all([&mut setup.member, &mut second, &mut third].map(|member| join(member, &cluster))).await;
    let last = write_once_it_serves(&mut setup).await;
    agent.has_shipped(last).await;
    agent.is_content().await;
    setup.assert_log_is(base + 1..=last).await;
}

async fn write_once_it_serves(setup: &mut Setup) -> u64 {
    found("etcd serves", async || setup.client.get("key", None).await.ok()).await;
    setup.put("key", "value").await
}

#[tokio::test(flavor = "multi_thread")]
async fn it_outlasts_an_outage_of_the_store_and_keeps_time_meanwhile() {
    let (mut setup, mut minio) = tokio::join!(Setup::start(VERSION, &[]), Minio::start());
    setup.destination = minio.location(&setup.pod);
    let base = setup.save("base").await;
    let agent = Agent::start(&setup);
    let stored = setup.put("key", "stored").await;
    agent.has_shipped(stored).await;

    minio.process = None;
    // More than it will hold, so that the rest has to wait in etcd.
    for _ in 0..36 {
        setup.put("large", noise(1_000_000)).await;
    }
    let last = setup.put("key", "last").await;
    let written = format::now();
    let report = agent.has_problem("write s3://backups/demo/one/log/").await;
    assert_eq!(report.shipped, Some(stored));
    let has_read_since = |lag| lag > report.lag_millis + 4000;
    agent.reports("the lag has grown", |later| has_read_since(later.lag_millis)).await;

    // It comes back with other credentials.
    let back = format::now();
    let password = format!("{S3_PASSWORD}-rotated");
    minio.resume(&[("MINIO_ROOT_PASSWORD", &password)]).await;
    std::fs::write(setup.pod.mounts.store.join("AWS_SECRET_ACCESS_KEY"), &password).unwrap();
    agent.has_shipped(last).await;
    agent.is_content().await;
    setup.assert_log_is(base + 1..=last).await;
    let change = setup.log().await.pop().unwrap();
    assert!(change.earliest <= written && change.latest < back, "{change:?}");
}

#[tokio::test]
async fn it_answers_though_the_store_cannot_be_opened() {
    let setup = Setup::start(VERSION, &[]).await;
    let base = setup.save("base").await;
    let elsewhere = setup.pod.root.path().join("elsewhere");
    std::fs::rename(&setup.pod.mounts.store, &elsewhere).unwrap();
    let agent = Agent::start(&setup);
    let report = agent.reports("it has a problem", |report| report.problem.is_some()).await;
    assert_eq!((report.shipped, report.needs_snapshot), (None, None));
    std::fs::rename(&elsewhere, &setup.pod.mounts.store).unwrap();
    assert_eq!(agent.is_content().await.shipped, Some(base));
}

#[tokio::test]
async fn a_password_that_lags_its_rotation_does_not_end_the_watch() {
    let mut setup = Setup::start(VERSION, &["--bcrypt-cost=4"]).await;
    setup.enable_authentication("old").await;
    setup.mount_password("old");
    let base = setup.save("base").await;
    let agent = Agent::start(&setup);
    agent.has_shipped(setup.put("key", "before").await).await;

    setup.client.user_change_password("root", "new").await.unwrap();
    setup.log_in("new").await;
    agent.has_problem("invalid user ID or password").await;
    // Each takes an interval, so these outlast the failures that a member is allowed.
    let mut last = 0;
    for _ in 0..6 {
        last = setup.put("key", "meanwhile").await;
        agent.has_shipped(last).await;
    }
    setup.mount_password("new");
    agent.reports("it has logged in", |report| report.problem.is_none()).await;
    setup.assert_log_is(base + 1..=last).await;
}
