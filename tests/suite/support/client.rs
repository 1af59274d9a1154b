//! An etcd client such as an application would be. It shares no code with the operator's.

use super::{block_on, found};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use std::collections::BTreeMap;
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

#[derive(prost::Message)]
struct Token {
    #[prost(string, tag = 2)]
    token: String,
}

#[derive(prost::Message)]
struct Alarm {
    #[prost(int32, tag = 1)]
    action: i32,
    #[prost(uint64, tag = 2)]
    member: u64,
    #[prost(int32, tag = 3)]
    kind: i32,
}

type Files = BTreeMap<String, String>;
type Failure = Box<dyn std::error::Error + Send + Sync>;

pub struct Client {
    address: String,
    /// The server's name, and how to get ca.crt and perhaps tls.crt and tls.key.
    tls: Option<(String, Box<dyn Fn() -> Files + Send>)>,
    password: Option<String>,
    /// With its token.
    connection: Option<(Channel, Option<String>)>,
    deadline: Duration,
}

async fn unary<Q: prost::Message + 'static, R: prost::Message + Default + 'static>(
    channel: &Channel,
    token: Option<&String>,
    path: &str,
    request: Q,
) -> Result<R, Failure> {
    let (mut grpc, mut request) =
        (tonic::client::Grpc::new(channel.clone()).max_decoding_message_size(usize::MAX), tonic::Request::new(request));
    token.inspect(|token| drop(request.metadata_mut().insert("token", token.parse().unwrap())));
    grpc.ready().await?;
    Ok(grpc
        .unary(request, format!("/etcdserverpb.{path}").parse()?, tonic_prost::ProstCodec::default())
        .await?
        .into_inner())
}

async fn connect(address: String, tls: Option<(String, Files)>) -> Result<Channel, Failure> {
    let endpoint = Endpoint::from_shared(format!("http://{address}:2379"))?;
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
    fn call<Q: prost::Message + 'static, R: prost::Message + Default + 'static>(
        &mut self,
        path: &str,
        request: Q,
    ) -> Result<R, String> {
        let tls = self.tls.as_ref().filter(|_| self.connection.is_none()).map(|(host, files)| (host.clone(), files()));
        let call = async {
            let (channel, mut token) = match self.connection.take() {
                Some(connection) => connection,
                None => (connect(self.address.clone(), tls).await?, None),
            };
            if let Some(password) = self.password.clone().filter(|_| token.is_none()) {
                token = Some(
                    unary::<_, Token>(&channel, None, "Auth/Authenticate", Put { key: "root".into(), value: password })
                        .await?
                        .token,
                );
            }
            let response = unary(&channel, token.as_ref(), path, request).await?;
            self.connection = Some((channel, token));
            Ok::<R, Failure>(response)
        };
        block_on(async { tokio::time::timeout(self.deadline, call).await })
            .map_err(|it| it.to_string())?
            .map_err(|it| format!("{it:?}"))
    }

    /// As etcd's own corruption check does.
    pub fn raise_corruption(&mut self, member: u64) {
        self.call::<_, ()>("Maintenance/Alarm", Alarm { action: 1, member, kind: 2 }).unwrap();
    }

    pub fn try_put(&mut self, key: &str, value: &str) -> Result<(), String> {
        self.call("KV/Put", Put { key: key.into(), value: value.into() })
    }

    /// Waits for the Service to have an endpoint that answers.
    #[track_caller]
    pub fn put(&mut self, key: &str, value: &str) {
        found("a write succeeds", || self.try_put(key, value).ok());
    }

    /// The keys that start with a prefix, and their values.
    pub fn try_list(&mut self, prefix: &str) -> Result<Vec<(String, String)>, String> {
        let found: Found = self.call("KV/Range", Range { key: prefix.into(), end: format!("{prefix}~") })?;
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
