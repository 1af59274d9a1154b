//! Asking a running operator, through a port that the API server forwards.

use anyhow::{Context, Result, anyhow, ensure};
use http_body_util::BodyExt;
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Pod};
use kube::{Api, Client, ResourceExt};
use quorate_core::model::keys;
use quorate_operator::inspection::Address;
use quorate_operator::kubernetes::describe;
use std::{net::Ipv4Addr, time::Duration};
use tokio::io::{AsyncRead, AsyncWrite};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(40);

pub struct Operator {
    pods: Api<Pod>,
    address: Address,
}

impl Operator {
    /// None if nobody holds the Lease.
    pub fn of(client: &Client, lease: &Lease) -> Option<Self> {
        let address = serde_json::from_str(lease.annotations().get(keys::INSPECTION)?).ok()?;
        Some(Self { pods: Api::namespaced(client.clone(), &lease.namespace()?), address })
    }

    pub async fn ask(&self, path: &str, question: Option<serde_json::Value>) -> Result<String> {
        let Address { pod, port, key } = &self.address;
        let request = hyper::Request::builder()
            .method(if question.is_some() { "POST" } else { "GET" })
            .uri(format!("/v1/{path}"))
            .header("host", "localhost")
            .header("content-type", "application/json")
            .header("authorization", format!("Bearer {key}"))
            .body(question.map(|json| json.to_string()).unwrap_or_default())?;
        let answer = async {
            let Some(pod) = pod else {
                let stream = tokio::net::TcpStream::connect((Ipv4Addr::LOCALHOST, *port)).await;
                return exchange(stream.context("the operator has stopped, or runs on another machine")?, request)
                    .await;
            };
            let forwarded = self.pods.portforward(pod, &[*port]).await;
            let mut forwarded =
                forwarded.map_err(|error| anyhow!("forward a port to the operator {pod}: {}", describe(&error)))?;
            exchange(forwarded.take_stream(*port).context("the port was not forwarded")?, request).await
        };
        tokio::time::timeout(ANSWER_TIMEOUT, answer).await.context("the operator did not answer")?
    }
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    request: hyper::Request<String>,
) -> Result<String> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(hyper_util::rt::TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = String::from_utf8(body.collect().await?.to_bytes().into())?;
    ensure!(
        head.status.is_success(),
        "{}",
        if body.is_empty() { head.status.to_string() } else { super::shown(&body) }
    );
    Ok(body)
}
