//! A plain HTTP request to a Pod, which is trusted with neither the operator's time nor its memory.

use anyhow::{Result, anyhow, ensure};
use http_body_util::{BodyExt, Limited};
use hyper::body::Bytes;
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;
use std::net::{IpAddr, SocketAddr};
use tokio::net::TcpStream;

/// None unless it runs.
pub fn address_of(pod: &Pod) -> Option<IpAddr> {
    let status = pod.status.as_ref()?;
    // A Pod is Pending for as long as one of its sidecars cannot start.
    let mut states = status.container_statuses.iter().flatten().filter_map(|container| container.state.as_ref());
    if status.phase.as_deref() != Some("Running") && !states.any(|state| state.running.is_some()) {
        return None;
    }
    status.pod_ip.as_ref()?.parse().ok()
}

/// It follows no redirect. The caller sets the deadline.
pub async fn get(address: SocketAddr, path: &str, most_bytes: usize) -> Result<Bytes> {
    let stream = TcpStream::connect(address).await?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let exchange = async move {
        let request = hyper::Request::get(path).header("host", address.to_string()).body(String::new())?;
        let response = sender.send_request(request).await?;
        ensure!(response.status().is_success(), "it answered {}", response.status());
        let body = Limited::new(response.into_body(), most_bytes);
        Ok(body.collect().await.map_err(|why| anyhow!(why))?.to_bytes())
    };
    // The connection ends once the exchange has dropped its sender.
    tokio::join!(exchange, connection).0
}
