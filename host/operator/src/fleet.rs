//! One task per cluster, so that a slow, hostile or broken cluster holds up no other.

use crate::context::Context;
use crate::policies::{self, Loaders};
use crate::wakeups::Arrival;
use crate::{cache, worker};
use anyhow::{Result, bail};
use std::sync::Arc;
use tokio::task::JoinSet;

pub struct Fleet {
    context: Arc<Context>,
    workers: JoinSet<()>,
}

impl Fleet {
    pub fn new(context: Arc<Context>) -> Self {
        Self { context, workers: JoinSet::new() }
    }

    /// Keeps the caches filled, the policies loaded, and a worker on each cluster. Returns only if the watches end.
    pub async fn run(&mut self) -> Result<()> {
        let context = self.context.clone();
        let watches = cache::follow_all(&context.client, &context.options, &context.caches, &context.wakeups);
        tokio::select! {
            () = watches => bail!("the watches ended"),
            never = self.supervise() => never,
        }
    }

    /// Ends every worker wherever it is. That is as safe as a crash, which every step allows for.
    pub async fn stop(&mut self) {
        self.workers.shutdown().await;
    }

    async fn supervise(&mut self) -> Result<()> {
        let context = self.context.clone();
        context.caches.filled().await;
        let options = &context.options;
        let folder = options.module_cache.as_deref();
        let mut loaders = Loaders::new(policies::Environment {
            sources: policies::Sources::new(context.client.clone(), &options.namespace),
            modules: policies::ModuleCache::new(context.client.clone(), &options.namespace, &options.lease, folder),
            trust: options.trust.clone(),
            shard: policies::Shard::new(options.watch_namespace.as_deref(), &options.cluster_selector),
            client: context.client.clone(),
            caches: context.caches.clone(),
            catalog: context.catalog.clone(),
            metrics: context.metrics.clone(),
            wakeups: context.wakeups.clone(),
        });
        loaders.start().await;
        tracing::info!("watching for clusters");
        loop {
            tokio::select! {
                () = context.caches.policies_changed.notified() => loaders.sync(),
                arrivals = context.wakeups.arrivals() => self.start_workers(arrivals),
            }
        }
    }

    fn start_workers(&mut self, arrivals: Vec<Arrival>) {
        // The set keeps each worker that has ended until it is joined.
        while self.workers.try_join_next().is_some() {}
        for Arrival { names, wakeup } in arrivals {
            self.workers.spawn(worker::run(self.context.clone(), names, wakeup));
        }
    }
}
