//! Clients that race for a few keys, and a watcher, which all record what they see.

use super::history::{self, Notice, Operation};
use crate::support::*;
use etcd_client::{Compare, CompareOp, GetResponse, Txn, TxnOp, TxnOpResponse, WatchOptions};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const CLIENTS: usize = 4;
const KEYS: usize = 3;
/// All clients start each round at the same moment, so that their calls overlap.
const ROUND: Duration = Duration::from_millis(200);
/// Bounds the history, and so the checker's memory.
const MOST_ROUNDS: u32 = 9000;
const CALL_DEADLINE: Duration = Duration::from_secs(2);

/// Records until it is finished or dropped.
pub struct Recorder {
    shared: Arc<Shared>,
    clients: Vec<JoinHandle<Vec<Operation>>>,
    first_revision: i64,
}

struct Shared {
    began: Instant,
    stop_calling: AtomicBool,
    stop_watching: AtomicBool,
    notices: Mutex<Vec<Notice>>,
}

impl Recorder {
    pub fn start(cluster: &Cluster) -> Self {
        let shared = Arc::new(Shared {
            began: Instant::now(),
            stop_calling: AtomicBool::new(false),
            stop_watching: AtomicBool::new(false),
            notices: Mutex::default(),
        });
        let mut watcher = cluster.client();
        let before = found("a read succeeds", || watcher.call(async |etcd| etcd.get("any", None).await).ok());
        let first_revision = before.header().unwrap().revision() + 1;
        std::thread::spawn({
            let shared = shared.clone();
            move || watch(watcher, first_revision, &shared)
        });
        let start_client = |number| {
            let client = cluster.client().within(CALL_DEADLINE);
            let shared = shared.clone();
            std::thread::spawn(move || race(client, number, &shared))
        };
        Self { clients: (0..CLIENTS).map(start_client).collect(), shared, first_revision }
    }

    /// Stops, checks all that was recorded, and prints its size.
    #[track_caller]
    pub fn finish(mut self) {
        self.shared.stop_calling.store(true, Relaxed);
        let operations: Vec<_> = self.clients.drain(..).flat_map(|client| client.join().unwrap()).collect();
        let last_write = operations.iter().filter_map(|operation| operation.revision).max();
        let last_write = last_write.expect("no write was acknowledged");
        until("the watcher has caught up", || self.shared.next_revision().is_some_and(|next| next > last_write));

        let notices = self.shared.notices.lock();
        assert_eq!(history::check_watch(self.first_revision, &notices, &operations), Ok(()));
        let verdict = history::linearizability(&operations);
        if verdict != "Ok" {
            let kept = in_lab("log/history.json");
            std::fs::write(&kept, json!(operations).to_string()).unwrap();
            panic!("the clients' history was not found linearizable ({verdict}): it is in {kept}");
        }
        let unanswered = operations.iter().filter(|operation| operation.returned.is_none()).count();
        println!(
            "{} calls are linearizable, of which {unanswered} had no answer; the watcher got {} events and missed none",
            operations.len(),
            notices.len()
        );
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.shared.stop_calling.store(true, Relaxed);
        self.shared.stop_watching.store(true, Relaxed);
    }
}

impl Shared {
    fn now(&self) -> i64 {
        self.began.elapsed().as_nanos() as i64
    }

    fn next_revision(&self) -> Option<i64> {
        self.notices.lock().last().map(Notice::next_revision)
    }

    fn wait_for_next_round(&self) {
        let into_round = self.began.elapsed().as_nanos() % ROUND.as_nanos();
        std::thread::sleep(ROUND - Duration::from_nanos(into_round as u64));
    }
}

/// Each round reads a key, and then either overwrites it or swaps it for what was read.
fn race(mut client: Client, number: usize, shared: &Shared) -> Vec<Operation> {
    let mut operations = Vec::new();
    for round in (0..MOST_ROUNDS).take_while(|_| !shared.stop_calling.load(Relaxed)) {
        shared.wait_for_next_round();
        let key = format!("register-{}", fastrand::usize(..KEYS));
        let value = format!("{number}.{round}");
        let read = get(&mut client, &key, shared);
        // etcd finds no value equal to that of a missing key, so there is nothing to swap.
        let write = match read.read.as_deref() {
            Some(expected) if !expected.is_empty() && fastrand::bool() => {
                swap(&mut client, &key, expected, &value, shared)
            }
            Some(_) | None => put(&mut client, &key, &value, shared),
        };
        operations.extend([read, write]);
    }
    operations
}

fn get(client: &mut Client, key: &str, shared: &Shared) -> Operation {
    let mut operation = Operation { key: key.into(), called: shared.now(), ..Operation::default() };
    if let Ok(response) = client.call(async |etcd| etcd.get(key, None).await) {
        operation.returned = Some(shared.now());
        operation.read = Some(value_in(&response));
    }
    operation
}

fn put(client: &mut Client, key: &str, value: &str, shared: &Shared) -> Operation {
    let mut operation =
        Operation { key: key.into(), called: shared.now(), wrote: Some(value.into()), ..Operation::default() };
    if let Ok(response) = client.call(async |etcd| etcd.put(key, value, None).await) {
        operation.returned = Some(shared.now());
        operation.revision = Some(response.header().unwrap().revision());
    }
    operation
}

/// One that fails reads the value that was there instead.
fn swap(client: &mut Client, key: &str, expected: &str, value: &str, shared: &Shared) -> Operation {
    let mut operation = Operation {
        key: key.into(),
        called: shared.now(),
        read: Some(expected.into()),
        wrote: Some(value.into()),
        ..Operation::default()
    };
    let transaction = Txn::new()
        .when([Compare::value(key, CompareOp::Equal, expected)])
        .and_then([TxnOp::put(key, value, None)])
        .or_else([TxnOp::get(key, None)]);
    let Ok(response) = client.call(async |etcd| etcd.txn(transaction).await) else { return operation };
    operation.returned = Some(shared.now());
    if let [TxnOpResponse::Get(found)] = response.op_responses().as_slice() {
        assert_ne!(value_in(found), expected, "a swap failed though {key} had the expected value");
        operation.read = Some(value_in(found));
        operation.wrote = None;
    } else {
        operation.revision = Some(response.header().unwrap().revision());
    }
    operation
}

fn value_in(response: &GetResponse) -> String {
    response.kvs().first().map(|pair| String::from_utf8_lossy(pair.value()).into()).unwrap_or_default()
}

/// Each watch lasts until it breaks or the client's deadline passes. The next resumes from it, on any member.
fn watch(mut client: Client, first_revision: i64, shared: &Shared) {
    while !shared.stop_watching.load(Relaxed) {
        let resumed =
            WatchOptions::new().with_all_keys().with_start_revision(shared.next_revision().unwrap_or(first_revision));
        let _ended = client.call(async |etcd| {
            let mut stream = etcd.watch("", Some(resumed)).await?;
            while let Some(response) = stream.message().await? {
                let mut notices = shared.notices.lock();
                for pair in response.events().iter().filter_map(|event| event.kv()) {
                    let value = String::from_utf8_lossy(pair.value()).into();
                    notices.push(Notice::Event { revision: pair.mod_revision(), value });
                }
                if response.compact_revision() > 0 {
                    notices.push(Notice::Compacted(response.compact_revision()));
                    break;
                }
            }
            Ok(())
        });
        shared.wait_for_next_round();
    }
}
