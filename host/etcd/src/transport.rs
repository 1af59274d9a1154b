//! Reaching a member by its IP address, and checking its certificate against a name.
//!
//! etcd-client sends its requests through this. It speaks HTTP/2 itself because tonic's channel, with its queues and
//! tasks, would add half again to what each of a fleet's thousands of idle connections holds.

use crate::Error;
use bytes::Bytes;
use futures::TryFutureExt;
use h2::client::SendRequest;
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject};
use std::{net::SocketAddr, sync::Arc};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::{net::TcpStream, sync::Mutex};
use tokio_rustls::TlsConnector;
use tonic::body::Body;
use tonic::codegen::{StdError, http};

/// How far a snapshot or a watch may run ahead of its reader.
const WINDOW: u32 = 2 << 20;

/// All in PEM. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, PartialEq)]
pub struct Tls {
    /// The name that the member's certificate must have.
    pub host: String,
    pub ca: String,
    /// Our certificate and its key.
    pub identity: Option<(String, String)>,
}

/// Whether to connect again once the connection has ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Reconnect {
    Yes,
    No,
}

/// Connects at the first call.
#[derive(Clone)]
pub struct Transport(Arc<Link>);

struct Link {
    address: SocketAddr,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    reconnect: Reconnect,
    sender: Mutex<Option<SendRequest<Bytes>>>,
}

impl Transport {
    pub fn new(address: SocketAddr, tls: Option<Tls>, reconnect: Reconnect) -> Result<Self, Error> {
        let secure = |tls: Tls| -> Result<_, Error> {
            let config = tls.config().ok_or_else(|| Error::new("the client certificate or its key cannot be used"))?;
            let host = ServerName::try_from(tls.host).map_err(|error| Error::new(error.to_string()))?;
            Ok((TlsConnector::from(Arc::new(config)), host))
        };
        Ok(Self(Arc::new(Link { address, tls: tls.map(secure).transpose()?, reconnect, sender: Mutex::default() })))
    }

    pub async fn send(self, request: http::Request<Body>) -> Result<http::Response<Body>, StdError> {
        let (mut head, body) = request.into_parts();
        head.uri = format!("http://{}{}", self.0.address, head.uri.path()).parse()?;
        // Every request here is one message. That goes for a watch too: etcd keeps it up after the request has ended.
        let message = body.collect().await?.to_bytes();
        let (response, mut stream) = self.0.sender().await?.send_request(http::Request::from_parts(head, ()), false)?;
        // A server that refuses at once has closed the stream, and says why in its response.
        let _ = stream.send_data(message, true);
        Ok(response.await?.map(|body| Body::new(StreamBody::new(futures::stream::try_unfold(Some(body), next_frame)))))
    }
}

impl Link {
    async fn sender(&self) -> Result<SendRequest<Bytes>, StdError> {
        let mut kept = self.sender.lock().await;
        if let Some(sender) = kept.clone()
            && let Ok(ready) = sender.ready().await
        {
            return Ok(ready);
        }
        if kept.is_some() && self.reconnect == Reconnect::No {
            return Err("the connection has ended".into());
        }
        Ok(kept.insert(Box::pin(self.connect()).await?).clone())
    }

    async fn connect(&self) -> Result<SendRequest<Bytes>, StdError> {
        let stream = TcpStream::connect(self.address).await?;
        stream.set_nodelay(true)?;
        match &self.tls {
            Some((connector, host)) => handshake(connector.connect(host.clone(), stream).await?).await,
            None => handshake(stream).await,
        }
    }
}

/// The connection's task ends once nothing is left that could use it.
async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
) -> Result<SendRequest<Bytes>, StdError> {
    let mut builder = h2::client::Builder::new();
    builder.enable_push(false).initial_window_size(WINDOW).initial_connection_window_size(2 * WINDOW);
    let (sender, connection) = builder.handshake(stream).await?;
    tokio::spawn(connection.unwrap_or_else(drop));
    Ok(sender)
}

type Remainder = Option<h2::RecvStream>;

async fn next_frame(body: Remainder) -> Result<Option<(Frame<Bytes>, Remainder)>, h2::Error> {
    let Some(mut body) = body else { return Ok(None) };
    let Some(data) = body.data().await.transpose()? else {
        return Ok(body.trailers().await?.map(|trailers| (Frame::trailers(trailers), None)));
    };
    body.flow_control().release_capacity(data.len())?;
    Ok(Some((Frame::data(data), Some(body))))
}

impl Tls {
    /// None if the certificate or its key cannot be used.
    pub fn config(&self) -> Option<rustls::ClientConfig> {
        let certificates = |pem: &str| CertificateDer::pem_slice_iter(pem.as_bytes()).flatten().collect::<Vec<_>>();
        let mut roots = rustls::RootCertStore::empty();
        roots.add_parsable_certificates(certificates(&self.ca));
        let builder =
            rustls::ClientConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()));
        let builder = builder.with_safe_default_protocol_versions().ok()?.with_root_certificates(roots);
        let mut config = match &self.identity {
            Some((chain, key)) => builder
                .with_client_auth_cert(certificates(chain), PrivateKeyDer::from_pem_slice(key.as_bytes()).ok()?)
                .ok()?,
            None => builder.with_no_client_auth(),
        };
        // A config serves one connection, and its cache of sessions would take 15 KiB.
        config.resumption = rustls::client::Resumption::disabled();
        config.alpn_protocols = vec![b"h2".into()];
        Some(config)
    }
}
