//! An etcd client such as an application would be. It shares no code with the operator's.

use super::{block_on, found};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tonic::transport::{Channel, Endpoint};

#[derive(prost::Message)]
struct Put {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(string, tag = 2)]
    value: String,
}

#[derive(prost::Message)]
struct Range {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(string, tag = 2)]
    end: String,
}

#[derive(prost::Message)]
struct Found {
    #[prost(message, repeated, tag = 2)]
    pairs: Vec<Pair>,
}

#[derive(prost::Message)]
struct Pair {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(string, tag = 5)]
    value: String,
}

pub struct Client {
    address: String,
    channel: Option<Channel>,
    /// How long one request may take.
    pub deadline: Duration,
}

impl Client {
    pub fn new(address: &str) -> Self {
        Self { address: address.into(), channel: None, deadline: Duration::from_secs(5) }
    }

    /// After a failure it connects anew, and so reaches another member of a Service.
    fn call<Q: prost::Message + 'static, R: prost::Message + Default + 'static>(
        &mut self,
        path: &'static str,
        request: Q,
    ) -> Result<R, String> {
        let call = async {
            let channel = match self.channel.take() {
                Some(channel) => channel,
                None => Endpoint::from_shared(format!("http://{}:2379", self.address))?.connect().await?,
            };
            let mut grpc = tonic::client::Grpc::new(channel.clone()).max_decoding_message_size(usize::MAX);
            grpc.ready().await?;
            let response =
                grpc.unary(tonic::Request::new(request), path.parse()?, tonic_prost::ProstCodec::default()).await?;
            self.channel = Some(channel);
            Ok::<R, Box<dyn std::error::Error>>(response.into_inner())
        };
        block_on(async { tokio::time::timeout(self.deadline, call).await })
            .map_err(|it| it.to_string())?
            .map_err(|it| format!("{it:?}"))
    }

    pub fn try_put(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.call("/etcdserverpb.KV/Put", Put { key: key.into(), value: value.into() })
    }

    /// Waits for the Service to have an endpoint that answers.
    #[track_caller]
    pub fn put(&mut self, key: &str, value: &str) {
        found("a write succeeds", || self.try_put(key, value).ok());
    }

    /// The keys that start with a prefix, and their values.
    pub fn try_list(&mut self, prefix: &str) -> Result<Vec<(String, String)>, String> {
        let found: Found =
            self.call("/etcdserverpb.KV/Range", Range { key: prefix.into(), end: format!("{prefix}~") })?;
        Ok(found.pairs.into_iter().map(|pair| (pair.key, pair.value)).collect())
    }

    #[track_caller]
    pub fn get(&mut self, key: &str) -> Option<String> {
        found("a read succeeds", || self.try_list(key).ok())
            .into_iter()
            .find(|(it, _)| it == key)
            .map(|(_, value)| value)
    }
}

/// Writes numbered keys until it is finished or dropped, and for an hour at most.
pub struct Writer {
    stop: Arc<AtomicBool>,
    thread: Option<std::thread::JoinHandle<(Client, Written)>>,
    prefix: String,
}

#[derive(Debug, Default)]
pub struct Written {
    pub acknowledged: Vec<u32>,
    pub failures: Vec<String>,
    /// The longest time from asking to write until a write was acknowledged.
    pub longest_stall: Duration,
}

impl Writer {
    pub fn start(mut client: Client, pause_ms: u64) -> Self {
        let (stop, prefix) = (Arc::new(AtomicBool::new(false)), format!("writer-{}/", fastrand::u32(..)));
        client.put("writer", "started");
        let (stopped, folder, started) = (stop.clone(), prefix.clone(), Instant::now());
        let write = move || {
            let (mut written, mut asked) = (Written::default(), Instant::now());
            for number in (0..).take_while(|_| !stopped.load(Relaxed) && started.elapsed().as_secs() < 3600) {
                let result = client.try_put(&format!("{folder}{number}"), &number.to_string());
                written.longest_stall = written.longest_stall.max(asked.elapsed());
                std::thread::sleep(Duration::from_millis(pause_ms));
                match result {
                    Ok(()) => {
                        written.acknowledged.push(number);
                        asked = Instant::now();
                    }
                    Err(why) => written.failures.push(why),
                }
            }
            (client, written)
        };
        Self { stop, thread: Some(std::thread::spawn(write)), prefix }
    }

    /// Stops, and checks that no acknowledged write was lost.
    #[track_caller]
    pub fn finish(self) -> Written {
        self.finish_through(|client| client)
    }

    /// The same, for a cluster that must by now be reached in another way.
    #[track_caller]
    pub fn finish_through(mut self, reconnect: impl FnOnce(Client) -> Client) -> Written {
        self.stop.store(true, Relaxed);
        let (client, written) = self.thread.take().unwrap().join().unwrap();
        let mut client = Client { deadline: Duration::from_secs(10), ..reconnect(client) };
        let stored: std::collections::HashMap<_, _> =
            found("a read succeeds", || client.try_list(&self.prefix).ok()).into_iter().collect();
        let is_lost = |number: &&u32| stored.get(&format!("{}{number}", self.prefix)) != Some(&number.to_string());
        let lost: Vec<_> = written.acknowledged.iter().filter(is_lost).collect();
        assert!(!written.acknowledged.is_empty() && lost.is_empty(), "these acknowledged writes are lost: {lost:?}");
        written
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        self.stop.store(true, Relaxed);
    }
}
