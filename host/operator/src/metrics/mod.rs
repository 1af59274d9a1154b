//! Prometheus metrics. docs/monitoring.md lists them.
//!
//! Those of the process and of its policies are here. [`samples`] has those of each cluster.

mod census;
mod clusters;
mod labels;
mod samples;
#[cfg(test)]
mod tests;

pub use clusters::Series;

use clusters::Clusters;
use labels::{Labels, labels};
use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram};
use prometheus_client::registry::{Metric, Registry};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::{Hook, Names, Shipping, View};
use quorate_core::record::Record;
use std::sync::Arc;
use std::time::Duration;

const PASS_SECONDS_BUCKETS: [f64; 6] = [0.005, 0.02, 0.1, 0.5, 2.5, 10.0];

pub struct Metrics {
    registry: Registry,
    leader: Gauge,
    pass_duration: Histogram,
    pass_errors: Counter,
    decisions: Family<Labels, Counter>,
    fuel: Family<Labels, Counter>,
    refusals: Family<Labels, Counter>,
    comparisons: Family<Labels, Counter>,
    policy_ready: Family<Labels, Gauge>,
    clusters: Arc<Clusters>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("quorate");
        let pass_duration = Histogram::new(PASS_SECONDS_BUCKETS);
        registry.register("pass_duration_seconds", "How long a pass over a cluster takes", pass_duration.clone());
        let clusters = Arc::new(Clusters::default());
        registry.register_collector(Box::new(clusters.clone()));
        Self {
            leader: register(&mut registry, "leader", "Whether this process holds the Lease"),
            pass_duration,
            pass_errors: register(&mut registry, "pass_errors", "Passes that could not observe or report"),
            decisions: register(&mut registry, "policy_decisions", "Decisions of the policies in force, by outcome"),
            fuel: register(&mut registry, "policy_fuel", "Fuel that those decisions used"),
            refusals: register(&mut registry, "guard_refusals", "Decisions that the guard refused, by rule"),
            comparisons: register(&mut registry, "shadow_comparisons", "A shadow policy's agreements and differences"),
            policy_ready: register(&mut registry, "policy_ready", "Whether an EtcdPolicy's present spec is loaded"),
            clusters,
            registry,
        }
    }
}

fn register<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

impl Metrics {
    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }

    /// Nothing sets this back, since a leader that loses its Lease exits.
    pub fn became_leader(&self) {
        self.leader.set(1);
    }

    pub fn passed(&self, took: Duration, succeeded: bool) {
        self.pass_duration.observe(took.as_secs_f64());
        if !succeeded {
            self.pass_errors.inc();
        }
    }

    /// Replaces a cluster's gauges. They last until `series` is dropped.
    pub fn observe(
        &self,
        series: &mut Series,
        names: &Names,
        view: &View,
        status: &EtcdClusterStatus,
        shipping: Option<&Shipping>,
    ) {
        self.clusters.update(series, names, samples::of_cluster(view, status, shipping), &status.policies);
    }

    pub fn decided(&self, record: &Record) {
        let hook = ("hook", record.hook.as_str());
        let policy = ("policy", record.policy.name.as_str());
        self.decisions.get_or_create(&labels(&[hook, policy, ("outcome", record.outcome.as_str())])).inc();
        self.fuel.get_or_create(&labels(&[hook, policy])).inc_by(record.fuel);
        if let Some(refusal) = &record.refusal {
            self.refusals.get_or_create(&labels(&[hook, policy, ("rule", refusal.rule.as_str())])).inc();
        }
    }

    pub fn compared(&self, hook: Hook, policy: &str, agreed: bool) {
        let result = if agreed { "agreement" } else { "difference" };
        let labels = labels(&[("hook", hook.as_str()), ("policy", policy), ("result", result)]);
        self.comparisons.get_or_create(&labels).inc();
    }

    pub fn set_policy_ready(&self, policy: &str, is_ready: bool) {
        self.policy_ready.get_or_create(&labels(&[("policy", policy)])).set(is_ready.into());
    }

    pub fn forget_policy(&self, policy: &str) {
        self.policy_ready.remove(&labels(&[("policy", policy)]));
    }
}
