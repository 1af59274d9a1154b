//! Reaching a member by its IP address, and checking its certificate against a name.

use crate::{Error, READ_DEADLINE};
use hyper_util::rt::TokioIo;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject};
use std::{net::SocketAddr, sync::Arc};
use tokio::net::TcpStream;
use tonic::transport::{Channel, Endpoint};

/// All in PEM. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, PartialEq)]
pub struct Tls {
    /// The name that the member's certificate must have.
    pub host: String,
    pub ca: String,
    /// Our certificate and its key.
    pub identity: Option<(String, String)>,
}

pub fn channel(address: SocketAddr, tls: Option<Tls>) -> Result<Channel, Error> {
    let endpoint = Endpoint::from_shared(format!("http://{address}")).map_err(|error| Error(error.to_string()))?;
    let endpoint = endpoint.connect_timeout(READ_DEADLINE);
    let Some(tls) = tls else { return Ok(endpoint.connect_lazy()) };
    let config = tls.config().ok_or_else(|| Error("the client certificate or its key cannot be used".into()))?;
    let host = ServerName::try_from(tls.host).map_err(|error| Error(error.to_string()))?;
    let connector = tokio_rustls::TlsConnector::from(Arc::new(config));
    Ok(endpoint.connect_with_connector_lazy(tower::service_fn(move |_| {
        let (connector, host) = (connector.clone(), host.clone());
        async move {
            let stream = TcpStream::connect(address).await?;
            stream.set_nodelay(true)?;
            connector.connect(host, stream).await.map(TokioIo::new)
        }
    })))
}

impl Tls {
    fn config(&self) -> Option<rustls::ClientConfig> {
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
        config.alpn_protocols = vec![b"h2".into()];
        Some(config)
    }
}
