//! The few of etcd's metrics that tell of latency, from Prometheus's text format.

use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;

const FSYNC: &str = "etcd_disk_wal_fsync_duration_seconds";
const COMMIT: &str = "etcd_disk_backend_commit_duration_seconds";
const PEER: &str = "etcd_network_peer_round_trip_time_seconds";
const PROCESS_START: &str = "process_start_time_seconds";

/// These bound what a Pod can make the operator keep. etcd has up to 17 buckets, and lists former peers too.
const MOST_BUCKETS: usize = 32;
const MOST_PEERS: usize = 32;

/// All that one process has counted since it started.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scrape {
    pub process_start: Option<f64>,
    pub fsync: Histogram,
    pub commit: Histogram,
    /// By etcd ID.
    pub peers: BTreeMap<u64, Histogram>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    /// In rising order, and the last is infinite.
    pub buckets: Vec<Bucket>,
    pub total_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket {
    pub seconds: f64,
    /// How many operations took no longer.
    pub count: u64,
}

impl Scrape {
    pub fn parse(text: &str) -> Result<Self> {
        let mut scrape = Self::default();
        for line in text.lines() {
            if let Some(rest) = line.strip_prefix(FSYNC) {
                scrape.fsync.read(rest).context(FSYNC)?;
            } else if let Some(rest) = line.strip_prefix(COMMIT) {
                scrape.commit.read(rest).context(COMMIT)?;
            } else if let Some(rest) = line.strip_prefix(PEER) {
                scrape.read_peer(rest).context(PEER)?;
            } else if let Some(rest) = line.strip_prefix(PROCESS_START) {
                scrape.process_start = Some(value(rest).context(PROCESS_START)?);
            }
        }
        // Some of them would not do, since the nearest could be among the rest.
        if scrape.peers.len() > MOST_PEERS {
            scrape.peers.clear();
        }
        Ok(scrape)
    }

    fn read_peer(&mut self, line: &str) -> Result<()> {
        let id = u64::from_str_radix(label(line, "To")?, 16)?;
        self.peers.entry(id).or_default().read(line)
    }
}

impl Histogram {
    /// `line` is what follows the histogram's name.
    fn read(&mut self, line: &str) -> Result<()> {
        if line.starts_with("_bucket") {
            ensure!(self.buckets.len() < MOST_BUCKETS, "there are too many buckets");
            self.buckets.push(Bucket { seconds: label(line, "le")?.parse()?, count: value(line)? as u64 });
        } else if line.starts_with("_sum") {
            self.total_seconds = value(line)?;
        }
        Ok(())
    }
}

/// The labels that are read hold a number, so nothing in them is escaped.
fn label<'a>(line: &'a str, name: &str) -> Result<&'a str> {
    let mut labels = line.split(['{', ',', '}']).filter_map(|label| label.split_once('='));
    let (_, quoted) = labels.find(|(key, _)| *key == name).with_context(|| format!("a sample has no label {name}"))?;
    Ok(quoted.trim_matches('"'))
}

/// A count of a million or more is written with an exponent.
fn value(line: &str) -> Result<f64> {
    let (_, number) = line.rsplit_once(' ').context("a sample has no value")?;
    Ok(number.parse()?)
}
