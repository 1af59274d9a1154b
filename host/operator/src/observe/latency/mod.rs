//! Each member's disk and peer latency, from etcd's metrics port.
//!
//! A task for each Pod scrapes it in the background. A pass only reads what that task last found, and never waits.

mod scrape;
#[cfg(test)]
mod tests;
mod window;

pub use scrape::Scrape;
pub use window::Window;

use super::http;
use crate::fair::{self, Class, FairQueue, Requester};
use anyhow::{Context, Result};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use parking_lot::Mutex;
use quorate_core::model::METRICS_PORT;
use quorate_core::model::facts::Latency;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tokio::task::JoinHandle;
use tracing::Instrument;

const SCRAPE_EVERY: Duration = Duration::from_secs(15);
const DEADLINE: Duration = Duration::from_secs(2);
/// etcd's answer is about a tenth of this.
const LONGEST_ANSWER: usize = 2 * 1024 * 1024;
/// A scrape can be long in the queue, and until then nothing is known.
const GOOD_FOR: Duration = Duration::from_secs(60);
/// Bounds the memory that answers take. No other work waits in this queue.
static SCRAPING: FairQueue = FairQueue::new(16);

/// Dropping it ends the scraping.
#[derive(Default)]
pub struct LatencyWatch {
    /// By member.
    scrapers: BTreeMap<String, Scraper>,
}

struct Scraper {
    pod_uid: Option<String>,
    address: SocketAddr,
    latest: Latest,
    task: JoinHandle<()>,
}

/// None until the first scrape, and after one that failed.
type Latest = Arc<Mutex<Option<(Instant, Latency)>>>;

impl LatencyWatch {
    /// Scrapes those of these Pods that run, and no others. A new Pod starts with nothing known.
    pub fn follow<'a>(&mut self, pods: impl Iterator<Item = &'a Pod>) {
        let mut before = std::mem::take(&mut self.scrapers);
        for pod in pods {
            let Some(ip) = http::address_of(pod) else { continue };
            let address = SocketAddr::new(ip, METRICS_PORT);
            let scraper = match before.remove(&pod.name_any()) {
                Some(scraper) if scraper.pod_uid == pod.metadata.uid && scraper.address == address => scraper,
                _ => Scraper::start(pod, address),
            };
            self.scrapers.insert(pod.name_any(), scraper);
        }
    }

    pub fn stop(&mut self) {
        self.scrapers.clear();
    }

    /// By member.
    pub fn latest(&self) -> BTreeMap<String, Latency> {
        let mut latencies = BTreeMap::new();
        for (member, scraper) in &self.scrapers {
            if let Some((time, latency)) = *scraper.latest.lock()
                && time.elapsed() < GOOD_FOR
            {
                latencies.insert(member.clone(), latency);
            }
        }
        latencies
    }
}

impl Scraper {
    fn start(pod: &Pod, address: SocketAddr) -> Self {
        let latest = Latest::default();
        let requester = Requester { namespace: pod.namespace().unwrap_or_default().into(), class: Class::Formed };
        let scraping = fair::on_behalf_of(requester, keep_scraping(address, latest.clone()));
        Self { pod_uid: pod.uid(), address, latest, task: tokio::spawn(scraping.in_current_span()) }
    }
}

impl Drop for Scraper {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn keep_scraping(address: SocketAddr, latest: Latest) {
    let mut window = Window::default();
    loop {
        match Box::pin(scrape(address)).await {
            Ok(scrape) => {
                let now = Instant::now();
                *latest.lock() = Some((now, window.add(now, scrape)));
            }
            Err(why) => {
                tracing::debug!("scrape {address}: {why:#}");
                *latest.lock() = None;
            }
        }
        tokio::time::sleep(SCRAPE_EVERY).await;
    }
}

async fn scrape(address: SocketAddr) -> Result<Scrape> {
    let _slot = SCRAPING.acquire().await;
    let answer = tokio::time::timeout(DEADLINE, http::get(address, "/metrics", LONGEST_ANSWER)).await;
    let body = answer.context("it did not answer in time")??;
    Scrape::parse(str::from_utf8(&body)?)
}
