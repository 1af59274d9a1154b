//! A client that makes each kind of change that the log has to carry.

use crate::support::*;
use etcd_client::{Compare, CompareOp, DeleteOptions, PutOptions, Txn, TxnOp};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// The prefix of the keys whose leases run out during the test. No other lease does.
pub const BRIEF: &str = "brief/";
const BRIEF_TTL: i64 = 3;
pub const LONG_TTL: i64 = 7200;

const PAUSE: Duration = Duration::from_millis(40);
const LONGEST_RUN: Duration = Duration::from_secs(1800);

pub struct Load {
    stop: Arc<AtomicBool>,
    acknowledged: Arc<AtomicU32>,
    thread: Option<JoinHandle<Client>>,
}

impl Load {
    pub fn start(mut client: Client) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let acknowledged = Arc::new(AtomicU32::new(0));
        let stopped = stop.clone();
        let count = acknowledged.clone();
        let write = move || {
            let started = Instant::now();
            while !stopped.load(Relaxed) && started.elapsed() < LONGEST_RUN {
                // Whether a request that failed took effect does not matter, since the source's history says.
                if client.call(change_something).is_ok() {
                    count.fetch_add(1, Relaxed);
                }
                std::thread::sleep(PAUSE);
            }
            client
        };
        Self { stop, acknowledged, thread: Some(std::thread::spawn(write)) }
    }

    /// Waits for some more changes.
    #[track_caller]
    pub fn goes_on(&self) {
        let before = self.acknowledged.load(Relaxed);
        until("more changes are acknowledged", || self.acknowledged.load(Relaxed) >= before + 30);
    }

    /// Ends with a key that has a brief lease, and gives the revision of that.
    pub fn finish(mut self) -> i64 {
        self.stop.store(true, Relaxed);
        let mut client = self.thread.take().unwrap().join().unwrap();
        found("a write succeeds", || client.call(async |client| put_leased(client, BRIEF, BRIEF_TTL).await).ok())
    }
}

impl Drop for Load {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
    }
}

/// There are few, so that each is overwritten, deleted and created again.
fn some_key(prefix: &str) -> String {
    format!("{prefix}{}/{}", fastrand::u8(..5), fastrand::u8(..8))
}

fn random_bytes(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::fill(&mut bytes);
    bytes
}

fn some_value() -> Vec<u8> {
    random_bytes(fastrand::usize(..200))
}

async fn change_something(client: &mut etcd_client::Client) -> Result<(), etcd_client::Error> {
    match fastrand::u8(..10) {
        0 => {
            let folder = format!("plain/{}/", fastrand::u8(..5));
            client.delete(folder, Some(DeleteOptions::new().with_prefix())).await.map(drop)
        }
        1 => put_leased(client, BRIEF, BRIEF_TTL).await.map(drop),
        2 => put_leased(client, "plain/", LONG_TTL).await.map(drop),
        3..6 => {
            let key = some_key("plain/");
            let exists = Compare::version(key.clone(), CompareOp::Greater, 0);
            let put = |key: String| TxnOp::put(key, some_value(), None);
            let take = [TxnOp::delete(key.clone(), None), put(some_key("moved/")), put(some_key("audit/"))];
            let create = [put(key), TxnOp::delete(some_key("moved/"), None)];
            client.txn(Txn::new().when([exists]).and_then(take).or_else(create)).await.map(drop)
        }
        _ => client.put(some_key("plain/"), some_value(), None).await.map(drop),
    }
}

async fn put_leased(client: &mut etcd_client::Client, prefix: &str, ttl: i64) -> Result<i64, etcd_client::Error> {
    let lease = client.lease_grant(ttl, None).await?.id();
    let put = client.put(some_key(prefix), some_value(), Some(PutOptions::new().with_lease(lease))).await?;
    Ok(put.header().unwrap().revision())
}

/// One transaction that no compression shrinks. Gives its revision, and deletes its keys so that later ones are small.
pub fn write_30_megabytes(client: Client) -> i64 {
    let mut client = client.within(Duration::from_secs(60));
    let puts: Vec<_> = (0..30).map(|part| TxnOp::put(format!("bulk/{part}"), random_bytes(1_000_000), None)).collect();
    let written = found("the large write succeeds", || {
        client.call(async |client| client.txn(Txn::new().and_then(puts.clone())).await).ok()
    });
    found("its keys are deleted", || {
        client.call(async |client| client.delete("bulk/", Some(DeleteOptions::new().with_prefix())).await).ok()
    });
    written.header().unwrap().revision()
}
