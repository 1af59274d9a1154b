//! The operator: all Kubernetes and etcd I/O, around the planner that has none.
//!
//! [`fleet`] keeps one [`worker`] per cluster. A worker's pass is [`observe`], plan, [`act`], and report.

mod act;
mod backup;
mod cache;
mod credentials;
mod events;
mod fleet;
pub mod inspection;
mod journal;
pub mod kubernetes;
mod leader;
mod metrics;
mod observe;
pub mod policies;
mod render;
mod server;
mod status;
pub mod takeover;
mod turns;
mod worker;

use anyhow::{Context as _, Result};
use cache::Caches;
use journal::Journal;
use metrics::Metrics;
use policies::{Catalog, Override};
use std::{net::SocketAddr, path::PathBuf, sync::Arc};

/// The name that the operator gives the API server for its writes.
const MANAGER: &str = "quorate";

pub struct Options {
    /// Where its Lease and the registries' pull secrets are.
    pub namespace: String,
    pub lease: String,
    /// Its own Pod and node, when it runs in the cluster.
    pub pod: Option<String>,
    pub node: Option<String>,
    pub overrides: Vec<Override>,
    pub metrics_address: Option<SocketAddr>,
    /// A file to append decision records to, or `-` for standard output.
    pub decision_log: Option<PathBuf>,
    /// The image in which snapshots are moved: its own.
    pub agent_image: Option<String>,
    /// The Kubernetes cluster's DNS domain, for certificates.
    pub cluster_domain: String,
    /// The clusters that are this operator's to run. None means every namespace.
    pub watch_namespace: Option<String>,
    pub cluster_selector: kube::core::Selector,
    /// How many clusters may roll at once.
    pub most_rolling: usize,
}

impl Options {
    fn watches(&self, namespace: &str, labels: &quorate_core::Pairs) -> bool {
        self.watch_namespace.as_ref().is_none_or(|it| it == namespace)
            && kube::core::SelectorExt::matches(&self.cluster_selector, labels)
    }
}

/// What every task shares.
struct Context {
    client: kube::Client,
    options: Options,
    caches: Caches,
    catalog: Catalog,
    journal: Journal,
    metrics: Metrics,
    fleet: fleet::Fleet,
    turns: turns::Turns,
}

/// Runs until `shutdown` completes, or fails when it can no longer be sure that it is the leader.
pub async fn run(mut config: kube::Config, options: Options, shutdown: impl Future<Output = ()>) -> Result<()> {
    // A request that is retried for minutes would act on an observation that is long out of date.
    config.default_retry = false;
    let client = kube::Client::try_from(config).context("connect to Kubernetes")?;
    let context = Arc::new(Context {
        catalog: Catalog::new(&options.overrides)?,
        journal: Journal::new(options.decision_log.as_deref())?,
        caches: Caches::default(),
        metrics: Metrics::default(),
        fleet: fleet::Fleet::default(),
        turns: turns::Turns::new(options.most_rolling),
        client,
        options,
    });
    cache::check_installed(&context).await?;
    server::serve_metrics(&context).await?;
    let mut lease = leader::Lease::new(&context, server::serve_inspection(&context).await?);
    let work = async {
        lease.acquire().await;
        tokio::select! {
            lost = lease.keep() => lost,
            stopped = fleet::run(&context) => stopped,
        }
    };
    let result = tokio::select! {
        result = work => result,
        () = shutdown => Ok(()),
    };
    context.fleet.stop().await;
    lease.release().await;
    result
}

fn now() -> quorate_core::Timestamp {
    seconds(jiff::Timestamp::now())
}

fn seconds(time: jiff::Timestamp) -> quorate_core::Timestamp {
    time.as_second().max(0).unsigned_abs()
}

fn time(seconds: quorate_core::Timestamp) -> k8s_openapi::apimachinery::pkg::apis::meta::v1::Time {
    i64::try_from(seconds).ok().and_then(|it| jiff::Timestamp::from_second(it).ok()).unwrap_or_default().into()
}
