//! An etcd client such as an application would be. It uses nothing of the operator's adapter.

use super::{block_on, found};
use etcd_client::{AlarmAction, AlarmOptions, AlarmType, ConnectOptions, GetOptions};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tonic::transport::{Channel, Endpoint};

type Files = BTreeMap<String, String>;
type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Client {
    address: String,
    /// The server's name, and how to get ca.crt and perhaps tls.crt and tls.key.
    tls: Option<(String, Box<dyn Fn() -> Files + Send>)>,
    password: Option<String>,
    /// Logged in, if there is a password.
    connection: Option<etcd_client::Client>,
    deadline: Duration,
}

async fn connect(address: String, tls: Option<(String, Files)>) -> Result<Channel, Failure> {
    let endpoint = Endpoint::from_shared(format!("http://{}", super::with_port(&address, 2379)))?;
    let Some((host, files)) = tls else { return Ok(endpoint.connect().await?) };
    let certificates =
        |name: &str| CertificateDer::pem_slice_iter(files[name].as_bytes()).flatten().collect::<Vec<_>>();
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(certificates("ca.crt"));
    let builder = rustls::ClientConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into());
    // Version 1.2 refuses a client during the handshake, and so says why.
    let builder = builder.with_protocol_versions(&[&rustls::version::TLS12])?.with_root_certificates(roots);
    let mut config = match files.get("tls.key") {
        Some(key) => {
            builder.with_client_auth_cert(certificates("tls.crt"), PrivateKeyDer::from_pem_slice(key.as_bytes())?)?
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"h2".into()];
    let stream = tokio::net::TcpStream::connect((address, 2379)).await?;
    stream.set_nodelay(true)?;
    let mut stream = Some(tokio_rustls::TlsConnector::from(Arc::new(config)).connect(host.try_into()?, stream).await?);
    let once =
        move |_| std::future::ready(stream.take().map(hyper_util::rt::TokioIo::new).ok_or("the connection has closed"));
    Ok(endpoint.connect_with_connector(tower::service_fn(once)).await?)
}

impl Client {
    pub fn new(address: &str) -> Self {
        Self { address: address.into(), tls: None, password: None, connection: None, deadline: Duration::from_secs(5) }
    }

    pub fn with_tls(self, host: &str, files: impl Fn() -> Files + Send + 'static) -> Self {
        Self { tls: Some((host.into(), Box::new(files))), ..self }
    }

    /// Logs in as root.
    pub fn with_password(self, password: &str) -> Self {
        Self { password: Some(password.into()), ..self }
    }

    /// Sets how long one request may take.
    pub fn within(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// After a failure it connects anew, and so reaches another member of a Service.
    pub fn call<T>(
        &mut self,
        request: impl AsyncFnOnce(&mut etcd_client::Client) -> Result<T, etcd_client::Error>,
    ) -> Result<T, String> {
        let kept = self.connection.take();
        // Getting the files may block, so it is done outside the runtime.
        let tls = match (&kept, &self.tls) {
            (None, Some((host, files))) => Some((host.clone(), files())),
            _ => None,
        };
        let call = async {
            let mut client = match kept {
                Some(client) => client,
                None => {
                    let channel = etcd_client::Channel::Tonic(connect(self.address.clone(), tls).await?);
                    let login =
                        self.password.as_ref().map(|password| ConnectOptions::new().with_user("root", password));
                    etcd_client::Client::from_channel(channel, login).await?
                }
            };
            let response = request(&mut client).await?;
            self.connection = Some(client);
            Ok::<T, Failure>(response)
        };
        block_on(async { tokio::time::timeout(self.deadline, call).await })
            .map_err(|elapsed| elapsed.to_string())?
            .map_err(|failure| format!("{failure:?}"))
    }

    /// As etcd's own corruption check does.
    pub fn raise_corruption(&mut self, member: u64) {
        self.raise(AlarmType::Corrupt, member);
    }

    pub fn raise(&mut self, alarm: AlarmType, member: u64) {
        let mut options = AlarmOptions::new();
        options.with_member(member);
        self.call(async |client| client.alarm(AlarmAction::Activate, alarm, Some(options)).await).unwrap();
    }

    pub fn try_put(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.call(async |client| client.put(key, value, None).await).map(drop)
    }

    /// Waits for the Service to have an endpoint that answers.
    #[track_caller]
    pub fn put(&mut self, key: &str, value: &str) {
        found("a write succeeds", || self.try_put(key, value).ok());
    }

    /// The keys that start with a prefix, and their values.
    pub fn try_list(&mut self, prefix: &str) -> Result<Vec<(String, String)>, String> {
        let range = GetOptions::new().with_range(format!("{prefix}~"));
        let found = self.call(async |client| {
            client.kv_client().max_decoding_message_size(usize::MAX).get(prefix, Some(range)).await
        })?;
        let text = |bytes: &[u8]| String::from_utf8(bytes.to_vec()).map_err(|error| error.to_string());
        found.kvs().iter().map(|pair| Ok((text(pair.key())?, text(pair.value())?))).collect()
    }

    #[track_caller]
    pub fn get(&mut self, key: &str) -> Option<String> {
        found("a read succeeds", || self.try_list(key).ok())
            .into_iter()
            .find(|(name, _)| name == key)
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
        let stop = Arc::new(AtomicBool::new(false));
        let prefix = format!("writer-{}/", fastrand::u32(..));
        client.put("writer", "started");
        let stopped = stop.clone();
        let folder = prefix.clone();
        let started = Instant::now();
        let write = move || {
            let mut written = Written::default();
            let mut asked = Instant::now();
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
    pub fn finish(mut self) -> Written {
        self.stop.store(true, Relaxed);
        let (client, written) = self.thread.take().unwrap().join().unwrap();
        let mut client = client.within(Duration::from_secs(10));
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
