//! Benchmarks. They print their figures, and fail only if something breaks. docs/benchmarks.md gives the method.

mod fairness;
mod fleet;
mod outages;
mod policies;
mod speed;

use crate::support::*;
use std::time::{Duration, Instant};

/// How long it takes until something holds, to within a few milliseconds.
#[track_caller]
fn time_until(every_ms: u64, mut holds: impl FnMut() -> bool) -> Duration {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed().as_secs() < 1800, "timed out");
        std::thread::sleep(Duration::from_millis(every_ms));
    }
    started.elapsed()
}

fn median(samples: &[Duration]) -> Duration {
    percentile(samples, 50)
}

fn is_ready(pod: &Value) -> bool {
    api::condition(pod, "Ready")["status"] == "True"
}

/// So that the next measurement has the cores to itself.
fn remove(cluster: &Cluster) {
    cluster.space.of("EtcdCluster").delete(&cluster.name);
    until("it is gone", || cluster.children("Pod").is_empty());
}

fn percentile(samples: &[Duration], percent: usize) -> Duration {
    let mut sorted = samples.to_vec();
    sorted.sort();
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn mebibytes(bytes: u64) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

/// A process in the lab.
pub struct Process(u32);

impl Process {
    /// Those whose command line, with a zero byte after each word, contains this.
    pub fn all(words: &str) -> Vec<Self> {
        let all = std::fs::read_dir("/proc")
            .unwrap()
            .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
            .map(Self);
        all.filter(|process| process.read("cmdline").contains(words)).collect()
    }

    fn operator() -> Self {
        found("the operator runs", || Self::all("quorate\0run\0").pop())
    }

    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(format!("/proc/{}/{file}", self.0)).unwrap_or_default()
    }

    /// In bytes.
    pub fn memory(&self, field: &str) -> u64 {
        let status = self.read("status");
        let kibibytes =
            status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse::<u64>().ok());
        kibibytes.unwrap_or(0) << 10
    }

    fn resident(&self) -> String {
        mebibytes(self.memory("VmRSS"))
    }

    fn cpu(&self) -> Duration {
        Duration::from_millis(
            10 * self.read("stat").split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>(),
        )
    }
}
