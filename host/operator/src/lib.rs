//! The operator: all Kubernetes and etcd I/O, around the planner that has none.
//!
//! [`fleet`] keeps one [`worker`] per cluster. A worker runs the core's pass on a [`host`], which gives it
//! [`observe`], [`act`] and [`report`].
//!
//! The modules form layers, and none imports from a layer above its own. This file only wires them together.

// What everything else builds on.
mod blocking;
mod clock;
mod conditions;
mod fair;
#[cfg(test)]
mod fake_api;
pub mod inspection;
pub mod kubernetes;
mod options;
mod raw;
mod utf8;
mod wakeups;

// What exists once in a process. Each part is given only what it needs.
mod cache;
mod journal;
mod leader;
mod listener;
mod metrics;
pub mod policies;
pub mod trust;
mod turns;

// Those parts, gathered for the workers.
mod context;

// A pass over one cluster.
mod act;
pub mod artifact;
mod dialer;
mod host;
mod observe;
mod present;
mod preview;
mod report;
mod rest;
mod worker;

// What starts the workers, and answers for them.
mod fleet;
mod server;

pub use observe::{Scrape, Window};
pub use options::Options;

use anyhow::{Context as _, Result};
use context::Context;
use fleet::Fleet;
use kube::client::ClientBuilder;
use leader::Lease;
use std::sync::Arc;
use tower::util::MapResponseLayer;

/// Runs until `shutdown` completes, or fails when it can no longer be sure that it is the leader.
pub async fn run(mut config: kube::Config, options: Options, shutdown: impl Future<Output = ()>) -> Result<()> {
    // A request that is retried for minutes would act on an observation that is long out of date.
    config.default_retry = false;
    let client = ClientBuilder::try_from(config).context("connect to Kubernetes")?;
    let client = client.with_layer(&MapResponseLayer::new(utf8::repair)).build();
    let context = Arc::new(Context::new(client, options)?);
    let options = &context.options;

    cache::check_installed(&context.client, options.watch_namespace.as_deref()).await?;
    if let Some(address) = options.metrics_address {
        server::serve_metrics(address, context.metrics.clone(), context.caches.clone()).await?;
    }
    let inspection = server::serve_inspection(context.clone()).await?;

    let mut lease = Lease::new(context.client.clone(), &options.namespace, &options.lease, inspection);
    let mut fleet = Fleet::new(context.clone());
    let lead = async {
        lease.acquire().await;
        context.metrics.became_leader();
        tokio::select! {
            lost = lease.keep() => lost,
            stopped = fleet.run() => stopped,
        }
    };
    let result = tokio::select! {
        result = lead => result,
        () = shutdown => Ok(()),
    };
    fleet.stop().await;
    lease.release().await;
    result
}
