//! Shipping the log with the real binary, from etcd to MinIO: its lag, its cost to writers, and its memory.

use crate::backup::{ask, noise};
use crate::support::{Daemon, Member, Minio, Pod, VERSION, found, loopback, origin};
use etcd_client::{Client, CompactionOptions};
use futures::{TryStreamExt, future::join_all};
use quorate_api::agent::{Etcd, SHIPPER_PORT, Task};
use quorate_api::location::Location;
use quorate_archive::format::{self, SegmentName};
use quorate_archive::{backup, store::Store};
use std::time::{Duration, Instant};
use std::{net::SocketAddr, path::Path, process::Command};
use tokio::task::JoinSet;

const INCARNATION: &str = "one";
/// The default of `backup.continuous`.
const INTERVAL_SECONDS: u64 = 2;
const VALUE_BYTES: usize = 256;
const WRITERS: usize = 64;

struct Bench {
    client: Client,
    etcd: Etcd,
    pod: Pod,
    destination: Location,
    archives: u32,
    _servers: (Member, Minio),
}

struct Agent {
    process: Daemon,
    address: SocketAddr,
}

impl Bench {
    async fn start() -> Self {
        let (member, minio) = tokio::join!(Member::start(VERSION), Minio::start());
        let pod = Pod::new();
        let client = member.client().await;
        let etcd = member.target().await;
        let destination = minio.location(&pod);
        Self { client, etcd, pod, destination, archives: 0, _servers: (member, minio) }
    }

    /// Starts a new archive with a snapshot, so that the next agent has no backlog.
    async fn begin_archive(&mut self) -> u64 {
        self.archives += 1;
        self.destination = self.destination.at(&format!("demo-{}", self.archives));
        let saved = backup::save(&self.etcd, origin(INCARNATION), &self.destination, "base", &self.pod.mounts).await;
        saved.unwrap().revision.unsigned_abs()
    }

    fn agent(&self) -> Agent {
        let task = Task::Ship {
            etcd: self.etcd.clone(),
            origin: origin(INCARNATION),
            destination: self.destination.clone(),
            interval_seconds: INTERVAL_SECONDS,
        };
        let ip = loopback();
        let root = std::env::var_os("ROOT").expect("ROOT is not set: run this with `make bench`");
        let mut quorate = Command::new(Path::new(&root).join("dist/quorate"));
        quorate.args(["agent", &serde_json::to_string(&task).unwrap()]);
        quorate.env_clear().env("QUORATE_AGENT_ROOT", self.pod.root.path()).env("POD_IP", &ip);
        Agent { process: Daemon::spawn(&mut quorate), address: SocketAddr::new(ip.parse().unwrap(), SHIPPER_PORT) }
    }

    /// An agent on a new archive, once it is watching.
    async fn following_agent(&mut self) -> Agent {
        self.begin_archive().await;
        let agent = self.agent();
        agent.has_shipped(put(self.client.clone(), 0, 1).await).await;
        agent
    }

    /// Gives the last revision. Every key is new.
    async fn fill(&self, megabytes: usize) -> u64 {
        const LARGE_VALUE_BYTES: usize = 10_000;
        const FILLERS: usize = 20;
        let filler = async |_| {
            let mut last = 0;
            for _ in 0..megabytes * 1_000_000 / LARGE_VALUE_BYTES / FILLERS {
                last = put(self.client.clone(), fastrand::u64(..), LARGE_VALUE_BYTES).await;
            }
            last
        };
        join_all((0..FILLERS).map(filler)).await.into_iter().max().unwrap()
    }

    /// Gives the writes a second, and the last revision.
    async fn write_flat_out(&self, time: Duration) -> (f64, u64) {
        let started = Instant::now();
        let writer = async |_| {
            let mut writes = 0;
            let mut last = 0;
            while started.elapsed() < time {
                last = put(self.client.clone(), fastrand::u64(..10_000), VALUE_BYTES).await;
                writes += 1;
            }
            (writes, last)
        };
        let (writes, lasts): (Vec<u32>, Vec<u64>) = join_all((0..WRITERS).map(writer)).await.into_iter().unzip();
        (f64::from(writes.iter().sum::<u32>()) / started.elapsed().as_secs_f64(), lasts.into_iter().max().unwrap())
    }

    async fn last_listed(&self, store: &Store) -> u64 {
        let files: Vec<_> = store.list(&format::log_folder(INCARNATION)).unwrap().try_collect().await.unwrap();
        files.iter().filter_map(|file| SegmentName::parse(&file.name)).map(|name| name.last).max().unwrap_or(0)
    }
}

impl Agent {
    async fn has_shipped(&self, revision: u64) {
        found("the agent has shipped", async || {
            ask(self.address).await.filter(|report| report.shipped >= Some(revision))
        })
        .await;
    }

    fn peak_mebibytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.0.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<f64>().unwrap() / 1024.0
    }
}

/// Gives its revision.
async fn put(mut client: Client, key: u64, value_bytes: usize) -> u64 {
    let answer = client.put(format!("/registry/things/{key:08}"), noise(value_bytes), None).await.unwrap();
    answer.header().unwrap().revision().unsigned_abs()
}

fn percentile(values: &mut [f64], percent: usize) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() * percent / 100]
}

#[tokio::test(flavor = "multi_thread")]
async fn lag_at_a_thousand_writes_a_second() {
    const WRITES: u64 = 30_000;
    let mut bench = Bench::start().await;
    let agent = bench.following_agent().await;
    let store = Store::open(&bench.destination, &bench.pod.mounts).unwrap();
    let last = put(bench.client.clone(), 0, 1).await + WRITES;
    let started = Instant::now();
    // Each write is sent on time, whether or not those before it have been answered.
    let write = async {
        let mut ticks = tokio::time::interval(Duration::from_millis(1));
        let mut writes = JoinSet::new();
        for number in 0..WRITES {
            ticks.tick().await;
            let client = bench.client.clone();
            writes.spawn(async move { (put(client, number % 10_000, VALUE_BYTES).await, Instant::now()) });
        }
        (writes.join_all().await, started.elapsed())
    };
    let mut listings = Vec::new();
    let list = found("the last write is listed", async || {
        let listed = bench.last_listed(&store).await;
        listings.push((listed, Instant::now()));
        (listed >= last).then_some(())
    });
    let ((acknowledged, took), ()) = tokio::join!(write, list);
    let lag = |(revision, time): &(u64, Instant)| {
        let (_, listed) = listings[listings.partition_point(|(listed, _)| listed < revision)];
        listed.saturating_duration_since(*time).as_secs_f64()
    };
    let mut lags: Vec<f64> = acknowledged.iter().map(lag).collect();
    println!(
        "lag at {:.0} writes a second: p50 {:.2} s, p99 {:.2} s (target: 5 s); the agent's peak is {:.1} MiB",
        WRITES as f64 / took.as_secs_f64(),
        percentile(&mut lags, 50),
        percentile(&mut lags, 99),
        agent.peak_mebibytes(),
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn cost_to_write_throughput() {
    const ROUND: Duration = Duration::from_secs(4);
    const PAIRS: usize = 16;
    let mut bench = Bench::start().await;
    let (_, mut last) = bench.write_flat_out(ROUND).await;
    let mut with = Vec::new();
    let mut without = Vec::new();
    // A machine's speed drifts, so each round is compared with its neighbour, and the two take turns to go first.
    for has_agent in [false, true, true, false].repeat(PAIRS / 2) {
        bench.client.compact(last.cast_signed(), Some(CompactionOptions::new().with_physical())).await.unwrap();
        // Both kinds of round follow a snapshot, whose file the store may still be writing out.
        let agent = bench.following_agent().await;
        let agent = has_agent.then_some(agent);
        let rate;
        (rate, last) = bench.write_flat_out(ROUND).await;
        match agent {
            Some(agent) => {
                agent.has_shipped(last).await;
                with.push(rate);
            }
            None => without.push(rate),
        }
    }
    let mean = |values: &[f64]| values.iter().sum::<f64>() / values.len() as f64;
    let costs: Vec<f64> = with.iter().zip(&without).map(|(with, without)| 100.0 * (1.0 - with / without)).collect();
    let cost = mean(&costs);
    let variance = costs.iter().map(|one| (one - cost).powi(2)).sum::<f64>() / (PAIRS - 1) as f64;
    let without = mean(&without);
    let with = mean(&with);
    println!("writes a second from {WRITERS} writers: {without:.0} without the agent, and {with:.0} with it");
    let error = (variance / PAIRS as f64).sqrt();
    println!("cost to write throughput: {cost:.1}%, with a standard error of {error:.1} (target: at most 10%)");
}

#[tokio::test(flavor = "multi_thread")]
async fn memory_at_ten_times_the_data() {
    for megabytes in [30, 300] {
        let mut bench = Bench::start().await;
        bench.begin_archive().await;
        let untouched = bench.destination.clone();
        let agent = bench.following_agent().await;
        let last = bench.fill(megabytes).await;
        agent.has_shipped(last).await;
        let following = agent.peak_mebibytes();
        drop(agent);

        bench.destination = untouched;
        let agent = bench.agent();
        agent.has_shipped(last).await;
        println!(
            "the agent's peak with {megabytes} MB of data: {following:.1} MiB while following, and {:.1} MiB while \
             catching up on all of it (target: 64 MiB)",
            agent.peak_mebibytes(),
        );
    }
}
