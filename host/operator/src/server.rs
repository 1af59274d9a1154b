//! The operator's two HTTP servers: an open one for metrics and health, and a closed one for the CLI.

use crate::Context;
use crate::inspection::Address;
use anyhow::{Context as _, Result};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::{Router, routing::get};
use quorate_core::names::Names;
use std::{net::Ipv4Addr, sync::Arc};
use tokio::net::TcpListener;

pub async fn serve_metrics(context: &Arc<Context>) -> Result<()> {
    let Some(address) = context.options.metrics_address else { return Ok(()) };
    let listener = TcpListener::bind(address).await.with_context(|| format!("listen for metrics on {address}"))?;
    let metrics = |State(context): State<Arc<Context>>| async move {
        let kind = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
        context.metrics.encode().map(|text| (kind, text)).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)
    };
    // A standby is healthy too. A leader that cannot renew its Lease exits, so there is no more to check.
    let routes = Router::new().route("/metrics", get(metrics)).route("/healthz", get("ok\n"));
    tokio::spawn(axum::serve(listener, routes.with_state(context.clone())).into_future());
    Ok(())
}

pub async fn serve_inspection(context: &Arc<Context>) -> Result<Address> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("listen on loopback")?;
    let key = uuid::Uuid::new_v4().simple().to_string();
    // Digests are compared, so that the time taken says nothing about the key.
    let expected = quorate_sandbox::digest(format!("Bearer {key}").as_bytes());
    let read = |State(context): State<Arc<Context>>,
                Path((namespace, cluster, what)): Path<(String, String, String)>,
                headers: HeaderMap| async move {
        if headers.get(header::AUTHORIZATION).is_none_or(|given| quorate_sandbox::digest(given.as_bytes()) != expected)
        {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let names = Names::new(namespace, cluster);
        let body = match what.as_str() {
            "decisions" => context.journal.records(&names),
            "snapshot" => context.journal.snapshot(&names).and_then(|snapshot| serde_json::to_string(&snapshot).ok()),
            _ => None,
        };
        body.ok_or(StatusCode::NOT_FOUND)
    };
    let address = Address { pod: context.options.pod.clone(), port: listener.local_addr()?.port(), key };
    let routes = Router::new().route("/v1/{namespace}/{cluster}/{what}", get(read));
    tokio::spawn(axum::serve(listener, routes.with_state(context.clone())).into_future());
    Ok(address)
}
