//! The operator's two HTTP servers: an open one for metrics and health, and a closed one for the CLI.

use crate::cache::Caches;
use crate::context::Context;
use crate::inspection::Address;
use crate::metrics::Metrics;
use crate::{listener, observe, present, preview};
use anyhow::{Context as _, Result};
use axum::extract::{Path, Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use kube::api::DynamicObject;
use quorate_core::model::Names;
use quorate_manifests::source::{Findings, Question};
use quorate_sandbox::digest;
use quorate_simulator::forecast::Forecast;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;
use tokio::net::TcpListener;

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub async fn serve_metrics(address: SocketAddr, metrics: Arc<Metrics>, caches: Arc<Caches>) -> Result<()> {
    let listener = listener::bind(address).await.with_context(|| format!("listen for metrics on {address}"))?;
    let routes = Router::new()
        .route("/metrics", get(scrape).with_state(metrics))
        .route("/healthz", get(health).with_state(caches));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(())
}

/// A standby fills no cache, and is healthy. A leader that cannot renew its Lease exits, so that needs no check.
async fn health(State(caches): State<Arc<Caches>>) -> (StatusCode, String) {
    let overdue = caches.overdue(Instant::now());
    if overdue.is_empty() {
        return (StatusCode::OK, "ok\n".into());
    }
    (StatusCode::SERVICE_UNAVAILABLE, format!("cannot list {}: the operator's log says why\n", overdue.join(", ")))
}

async fn scrape(State(metrics): State<Arc<Metrics>>) -> Response {
    match metrics.encode() {
        Ok(text) => ([(header::CONTENT_TYPE, OPEN_METRICS)], text).into_response(),
        Err(std::fmt::Error) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Listens on loopback, and gives the port and the key that the CLI needs.
pub async fn serve_inspection(context: Arc<Context>) -> Result<Address> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.context("listen on loopback")?;
    let address = Address {
        pod: context.options.pod.clone(),
        port: listener.local_addr()?.port(),
        key: uuid::Uuid::new_v4().simple().to_string(),
    };
    let expected = digest(format!("Bearer {}", address.key).as_bytes());
    let routes = Router::new()
        .route("/v1/{namespace}/{cluster}/{what}", get(read))
        .route("/v1/{namespace}/{cluster}/decisions/now", get(decide_now))
        .route("/v1/{namespace}/survey", post(survey))
        .route("/v1/{namespace}/plan", post(plan))
        .route("/v1/usage", get(usage))
        .layer(from_fn_with_state(expected, require_key))
        .with_state(context);
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(address)
}

/// Digests are compared, so that the time taken says nothing about the key.
async fn require_key(State(expected): State<String>, request: Request, next: Next) -> Response {
    let given = request.headers().get(header::AUTHORIZATION).map(|value| digest(value.as_bytes()));
    if given != Some(expected) {
        return StatusCode::UNAUTHORIZED.into_response();
    }
    next.run(request).await
}

async fn read(
    State(context): State<Arc<Context>>,
    Path((namespace, cluster, what)): Path<(String, String, String)>,
) -> Result<String, (StatusCode, &'static str)> {
    let names = Names::new(namespace, cluster);
    let body = match what.as_str() {
        "decisions" => context.journal.records(&names),
        "snapshot" => context.journal.view(&names).and_then(|view| serde_json::to_string(&view).ok()),
        _ => None,
    };
    body.ok_or((StatusCode::NOT_FOUND, "the operator has not looked at this cluster since it started"))
}

/// It never answers 404, by which the CLI knows an operator that is too old for this.
async fn decide_now(
    State(context): State<Arc<Context>>,
    Path((namespace, cluster)): Path<(String, String)>,
) -> Result<String, (StatusCode, String)> {
    let decisions = present::decisions(&context, &Names::new(namespace, cluster)).await;
    decisions.map_err(unprocessable)
}

/// For each cluster, the figures of the member that is nearest to its quota.
async fn usage(State(context): State<Arc<Context>>) -> Json<BTreeMap<String, Value>> {
    let mut all = BTreeMap::new();
    for (names, view) in context.journal.views() {
        let figures = view.members.iter().filter_map(|member| member.db_size.zip(member.db_quota));
        let per_mille = |(size, quota): &(u64, u64)| size.saturating_mul(1000).checked_div(*quota);
        if let Some((size, quota)) = figures.max_by_key(per_mille) {
            all.insert(names.to_string(), json!({"dbSize": size, "dbQuota": quota}));
        }
    }
    Json(all)
}

async fn plan(
    State(context): State<Arc<Context>>,
    Path(namespace): Path<String>,
    Json(edited): Json<DynamicObject>,
) -> Result<Json<Forecast>, (StatusCode, String)> {
    let forecast = preview::forecast(&context, &namespace, edited).await;
    forecast.map(Json).map_err(unprocessable)
}

async fn survey(
    State(context): State<Arc<Context>>,
    Path(namespace): Path<String>,
    Json(question): Json<Question>,
) -> Result<Json<Findings>, (StatusCode, String)> {
    let findings = observe::answer(&context, &namespace, question).await;
    findings.map(Json).map_err(unprocessable)
}

fn unprocessable(why: anyhow::Error) -> (StatusCode, String) {
    (StatusCode::UNPROCESSABLE_ENTITY, format!("{why:#}"))
}
