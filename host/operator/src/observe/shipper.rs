//! Asking the Pod that ships the change log how it is doing.

use anyhow::{Context, Result, anyhow};
use http_body_util::{BodyExt, Limited};
use hyper_util::rt::TokioIo;
use k8s_openapi::api::core::v1::Pod;
use quorate_api::agent::SHIPPER_PORT;
use quorate_core::model::Shipping;
use std::{net::IpAddr, time::Duration};
use tokio::net::TcpStream;

/// Shorter than a member's, so that a silent shipper slows no repair.
const DEADLINE: Duration = Duration::from_secs(1);
const LONGEST_ANSWER: usize = 16 * 1024;

/// None unless it runs.
pub async fn ask(pod: Option<&Pod>) -> Option<Result<Shipping, String>> {
    let status = pod?.status.as_ref().filter(|status| status.phase.as_deref() == Some("Running"))?;
    let address = status.pod_ip.as_ref()?.parse().ok()?;
    let answer = tokio::time::timeout(DEADLINE, Box::pin(get(address))).await;
    let silence = |_| Err(anyhow!("check the NetworkPolicies between the operator and its port {SHIPPER_PORT}"));
    Some(answer.unwrap_or_else(silence).map_err(|why| format!("{why:#}")))
}

async fn get(address: IpAddr) -> Result<Shipping> {
    let stream = TcpStream::connect((address, SHIPPER_PORT)).await?;
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    let exchange = async move {
        let request = hyper::Request::get("/").header("host", "shipper").body(String::new())?;
        let body = Limited::new(sender.send_request(request).await?.into_body(), LONGEST_ANSWER);
        let json = body.collect().await.map_err(|why| anyhow!(why))?.to_bytes();
        serde_json::from_slice(&json).context("read its answer")
    };
    // The connection ends once the exchange has dropped its sender.
    tokio::join!(exchange, connection).0
}
