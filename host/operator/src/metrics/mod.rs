//! Prometheus metrics. docs/monitoring.md lists them.

#[cfg(test)]
mod tests;

use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram};
use prometheus_client::registry::{Metric, Registry};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::{Health, Hook, Names, Shipping, View};
use quorate_core::record::Record;
use std::time::Duration;

const PASS_SECONDS_BUCKETS: [f64; 6] = [0.005, 0.02, 0.1, 0.5, 2.5, 10.0];

type Labels = Vec<(&'static str, String)>;
type Gauges = Family<Labels, Gauge>;
type Counters = Family<Labels, Counter>;

pub struct Metrics {
    registry: Registry,
    leader: Gauge,
    pass_duration: Histogram,
    pass_errors: Counter,
    conditions: Gauges,
    voters: Gauges,
    database_bytes: Gauges,
    certificate_expiry: Gauges,
    last_backup: Gauges,
    window_time: Gauges,
    window_revision: Gauges,
    backup_lag: Gauges,
    decisions: Counters,
    fuel: Counters,
    refusals: Counters,
    comparisons: Counters,
    policy_ready: Gauges,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut metrics = Registry::with_prefix("quorate");
        let registry = &mut metrics;

        let leader = register(registry, "leader", "Whether this process holds the Lease");
        let pass_duration = Histogram::new(PASS_SECONDS_BUCKETS);
        registry.register("pass_duration_seconds", "How long a pass over a cluster takes", pass_duration.clone());
        Self {
            leader,
            pass_duration,
            pass_errors: register(registry, "pass_errors", "Passes that could not observe or report"),
            conditions: register(registry, "cluster_condition", "Whether a cluster's condition is true"),
            voters: register(registry, "cluster_voters", "A cluster's voters, by health"),
            database_bytes: register(
                registry,
                "cluster_database_bytes",
                "The largest database of a cluster, and its quota",
            ),
            certificate_expiry: register(
                registry,
                "certificate_expiry_timestamp_seconds",
                "When a certificate in use expires",
            ),
            last_backup: register(
                registry,
                "backup_timestamp_seconds",
                "When the last complete scheduled snapshot was begun",
            ),
            window_time: register(registry, "backup_window_timestamp_seconds", "The times that can be restored"),
            window_revision: register(registry, "backup_window_revision", "The revisions that can be restored"),
            backup_lag: register(registry, "backup_lag_seconds", "How long the oldest unshipped write has waited"),
            decisions: register(registry, "policy_decisions", "Decisions of the policies in force, by outcome"),
            fuel: register(registry, "policy_fuel", "Fuel that those decisions used"),
            refusals: register(registry, "guard_refusals", "Decisions that the guard refused, by rule"),
            comparisons: register(registry, "shadow_comparisons", "A shadow policy's agreements and differences"),
            policy_ready: register(registry, "policy_ready", "Whether an EtcdPolicy's present spec is loaded"),
            registry: metrics,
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

    /// Sets a cluster's gauges, and removes those in `series` that it no longer has.
    pub fn observe(
        &self,
        series: &mut Series,
        names: &Names,
        view: &View,
        status: &EtcdClusterStatus,
        shipping: Option<&Shipping>,
    ) {
        let cluster: Labels = vec![("namespace", names.namespace.clone()), ("cluster", names.cluster.clone())];
        let mut current = Series::default();
        for condition in &status.conditions {
            let is_true = condition.status == "True";
            current.set(&self.conditions, with(&cluster, "condition", &condition.type_), is_true.into());
        }
        for health in Health::ALL {
            let count = view.voters().filter(|voter| voter.health == *health).count();
            current.set(&self.voters, with(&cluster, "health", health.as_str()), count as i64);
        }
        if let Some(largest) = view.voters().max_by_key(|voter| voter.db_size) {
            let sizes = [("size", largest.db_size), ("in-use", largest.db_size_in_use), ("quota", largest.db_quota)];
            for (kind, bytes) in sizes {
                if let Some(bytes) = bytes {
                    current.set(&self.database_bytes, with(&cluster, "kind", kind), bytes.cast_signed());
                }
            }
        }
        for certificate in &status.certificates {
            let labels = with(&cluster, "certificate", &certificate.name);
            current.set(&self.certificate_expiry, labels, certificate.not_after.0.as_second());
        }
        if let Some(shipping) = shipping {
            current.set(&self.backup_lag, cluster.clone(), (shipping.lag_millis / 1000).cast_signed());
            for (edge, point) in shipping.window.iter().flat_map(|window| [("from", window.from), ("to", window.to)]) {
                current.set(&self.window_time, with(&cluster, "edge", edge), point.time.cast_signed());
                current.set(&self.window_revision, with(&cluster, "edge", edge), point.revision.cast_signed());
            }
        }
        if let Some(backup) = &status.last_backup {
            current.set(&self.last_backup, cluster, backup.time.0.as_second());
        }
        series.replace_with(current);
    }

    pub fn decided(&self, record: &Record) {
        let policy = policy_labels(record.hook, &record.policy.name);
        self.decisions.get_or_create(&with(&policy, "outcome", record.outcome.as_str())).inc();
        self.fuel.get_or_create(&policy).inc_by(record.fuel);
        if let Some(refusal) = &record.refusal {
            self.refusals.get_or_create(&with(&policy, "rule", refusal.rule.as_str())).inc();
        }
    }

    pub fn compared(&self, hook: Hook, policy: &str, agreed: bool) {
        let result = if agreed { "agreement" } else { "difference" };
        self.comparisons.get_or_create(&with(&policy_labels(hook, policy), "result", result)).inc();
    }

    pub fn set_policy_ready(&self, policy: &str, is_ready: bool) {
        self.policy_ready.get_or_create(&vec![("policy", policy.to_owned())]).set(is_ready.into());
    }

    pub fn forget_policy(&self, policy: &str) {
        self.policy_ready.remove(&vec![("policy", policy.to_owned())]);
    }
}

/// The series that one cluster has now. Dropping this removes them.
#[derive(Default)]
pub struct Series(Vec<(Gauges, Labels, Gauge)>);

impl Series {
    fn set(&mut self, family: &Gauges, labels: Labels, value: i64) {
        let gauge = family.get_or_create(&labels).clone();
        gauge.set(value);
        self.0.push((family.clone(), labels, gauge));
    }

    /// Removes only the series that `current` lacks, so that a scrape never misses one that goes on.
    fn replace_with(&mut self, current: Self) {
        let mut ended = std::mem::replace(self, current);
        let goes_on = |gauge: &Gauge| self.0.iter().any(|(.., kept)| std::ptr::eq(kept.inner(), gauge.inner()));
        ended.0.retain(|(.., gauge)| !goes_on(gauge));
        drop(ended);
    }
}

impl Drop for Series {
    fn drop(&mut self) {
        for (family, labels, _) in &self.0 {
            family.remove(labels);
        }
    }
}

fn policy_labels(hook: Hook, policy: &str) -> Labels {
    // The one label whose value can be a file's name, which the encoder would not escape.
    let policy = policy.replace(['"', '\\', '\n'], "_");
    vec![("hook", hook.to_string()), ("policy", policy)]
}

fn with(labels: &Labels, name: &'static str, value: &str) -> Labels {
    let mut labels = labels.clone();
    labels.push((name, value.into()));
    labels
}
