//! The operator's two HTTP servers: an open one for metrics and health, and a closed one for the CLI.

use crate::Context;
use crate::inspection::Address;
use crate::takeover::{self, Findings, Question};
use anyhow::{Context as _, Result};
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn};
use axum::routing::{get, post};
use axum::{Json, Router};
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
    let admit = move |request: Request, next: Next| {
        let given = request.headers().get(header::AUTHORIZATION).map(|it| quorate_sandbox::digest(it.as_bytes()));
        let is_right = given.as_ref() == Some(&expected);
        async move { if is_right { Ok(next.run(request).await) } else { Err(StatusCode::UNAUTHORIZED) } }
    };
    let address = Address { pod: context.options.pod.clone(), port: listener.local_addr()?.port(), key };
    let routes = Router::new()
        .route("/v1/{namespace}/{cluster}/{what}", get(read))
        .route("/v1/{namespace}/survey", post(survey));
    tokio::spawn(axum::serve(listener, routes.layer(from_fn(admit)).with_state(context.clone())).into_future());
    Ok(address)
}

async fn read(
    State(context): State<Arc<Context>>,
    Path((namespace, cluster, what)): Path<(String, String, String)>,
) -> Result<String, (StatusCode, &'static str)> {
    let names = Names::new(namespace, cluster);
    let body = match what.as_str() {
        "decisions" => context.journal.records(&names),
        "snapshot" => context.journal.snapshot(&names).and_then(|snapshot| serde_json::to_string(&snapshot).ok()),
        _ => None,
    };
    body.ok_or((StatusCode::NOT_FOUND, "the operator has not looked at this cluster since it started"))
}

async fn survey(
    State(context): State<Arc<Context>>,
    Path(namespace): Path<String>,
    Json(question): Json<Question>,
) -> Result<Json<Findings>, (StatusCode, String)> {
    takeover::answer(&context, &namespace, question)
        .await
        .map(Json)
        .map_err(|why| (StatusCode::UNPROCESSABLE_ENTITY, format!("{why:#}")))
}
