//! Finding the running operator by its Lease, and asking it through a port that the API server forwards.

use super::failure::{Failure, is_not_found};
use super::{clock, is_name, shown};
use anyhow::{Context, Result, bail};
use http_body_util::BodyExt;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::{coordination::v1::Lease, core::v1::Pod};
use kube::api::GetParams;
use kube::core::{Request, Status};
use kube::{Api, Client, Resource, ResourceExt};
use quorate_core::model::keys;
use quorate_operator::inspection::Address;
use quorate_operator::kubernetes::timely;
use std::{net::Ipv4Addr, time::Duration};
use tokio::io::{AsyncRead, AsyncWrite};

const ANSWER_TIMEOUT: Duration = Duration::from_secs(40);
/// A Lease lasts for 15 seconds. The rest allows for the API servers' clocks to differ.
const EXPIRED_AFTER: SignedDuration = SignedDuration::from_secs(20);

pub struct Operator {
    pods: Api<Pod>,
    namespace: String,
    address: Address,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum NoOperator {
    #[error("the operator is not running: {why}")]
    Stopped {
        why: String,
        /// The age of its last renewal of the Lease, if there has been one.
        silent_for: Option<SignedDuration>,
    },
    /// The Lease cannot be read, so it may be running.
    #[error("cannot tell whether the operator is running: {0}")]
    Unknown(String),
}

/// The operator has answered with an error.
#[derive(Debug, thiserror::Error)]
#[error("{why}")]
pub struct Declined {
    pub status: hyper::StatusCode,
    why: String,
}

impl Operator {
    /// `lease` is a cluster's `status.operator`.
    pub async fn find(client: &Client, lease: Option<&str>) -> Result<Self, NoOperator> {
        let stopped = |why: String, silent_for| NoOperator::Stopped { why, silent_for };
        let Some(named) = lease else {
            return Err(stopped("none has seen this cluster. Install Quorate, or start it".into(), None));
        };
        let Some((namespace, name)) = named.split_once('/').filter(|(left, right)| is_name(left) && is_name(right))
        else {
            return Err(NoOperator::Unknown(format!("status.operator names no Lease: {}", shown(named))));
        };
        let (lease, now) = match timely(read_lease(client, namespace, name)).await {
            Ok(read) => read,
            Err(error) if is_not_found(&error) => {
                return Err(stopped(format!("its Lease {named} does not exist. Install Quorate again"), None));
            }
            Err(error) => {
                let failure = Failure::new("get", "leases.coordination.k8s.io", namespace, &error);
                return Err(NoOperator::Unknown(failure.to_string()));
            }
        };
        let silent_for = renewal(&lease).map(|renewed| now.duration_since(renewed));
        let advice = format!("See `kubectl -n {namespace} get pods`");
        let Some(operator) = Self::of(client, &lease) else {
            return Err(stopped(format!("nobody holds its Lease {named}. {advice}"), silent_for));
        };
        if let Some(silence) = silent_for.filter(|silence| *silence > EXPIRED_AFTER) {
            let why = format!("its Lease {named} has not been renewed for {}s. {advice}", silence.as_secs());
            return Err(stopped(why, silent_for));
        }
        Ok(operator)
    }

    /// None if nobody holds the Lease.
    pub fn of(client: &Client, lease: &Lease) -> Option<Self> {
        if lease.spec.as_ref().is_some_and(|spec| spec.holder_identity.as_ref().is_none_or(String::is_empty)) {
            return None;
        }
        let address = serde_json::from_str(lease.annotations().get(keys::INSPECTION)?).ok()?;
        let namespace = lease.namespace()?;
        Some(Self { pods: Api::namespaced(client.clone(), &namespace), namespace, address })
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
            let failure = |error| Failure::new("get and create", "pods/portforward", &self.namespace, &error);
            let mut forwarded =
                forwarded.map_err(failure).with_context(|| format!("forward a port to the operator {pod}"))?;
            exchange(forwarded.take_stream(*port).context("the port was not forwarded")?, request).await
        };
        tokio::time::timeout(ANSWER_TIMEOUT, answer).await.context("the operator did not answer")?
    }
}

/// By the API server's clock, where it has recorded that. The Lease's own field is by the operator's, which may lag.
fn renewal(lease: &Lease) -> Option<Timestamp> {
    let last_written = lease.managed_fields().iter().filter_map(|entry| Some(entry.time.as_ref()?.0)).max();
    last_written.or_else(|| Some(lease.spec.as_ref()?.renew_time.as_ref()?.0))
}

/// Also gives the API server's time. By a laptop's clock, a running operator could seem to have stopped.
async fn read_lease(client: &Client, namespace: &str, name: &str) -> kube::Result<(Lease, Timestamp)> {
    let request = Request::new(Lease::url_path(&(), Some(namespace))).get(name, &GetParams::default());
    let (head, body) = client.send(request.map_err(kube::Error::BuildRequest)?.map(Into::into)).await?.into_parts();
    let body = body.collect_bytes().await?;
    if !head.status.is_success() {
        let message = head.status.to_string();
        let unexplained = Status { code: head.status.as_u16(), message, ..Status::default() };
        return Err(kube::Error::Api(Box::new(serde_json::from_slice(&body).unwrap_or(unexplained))));
    }
    Ok((serde_json::from_slice(&body).map_err(kube::Error::SerdeError)?, clock::time_of(&head.headers)))
}

async fn exchange(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    request: hyper::Request<String>,
) -> Result<String> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(hyper_util::rt::TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = String::from_utf8(body.collect().await?.to_bytes().into())?;
    if !head.status.is_success() {
        let why = if body.is_empty() { head.status.to_string() } else { shown(&body) };
        bail!(Declined { status: head.status, why });
    }
    Ok(body)
}
