//! Prometheus metrics. docs/monitoring.md lists them.

use prometheus_client::metrics::{counter::Counter, family::Family, gauge::Gauge, histogram::Histogram};
use prometheus_client::registry::Registry;
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::decision::Hook;
use quorate_core::names::Names;
use quorate_core::record::Record;
use quorate_core::snapshot::{Health, Snapshot};
use std::time::Duration;

type Labels = Vec<(&'static str, String)>;

pub struct Metrics {
    registry: Registry,
    pub leader: Gauge,
    passes: Histogram,
    pass_errors: Counter,
    conditions: Family<Labels, Gauge>,
    voters: Family<Labels, Gauge>,
    fullness: Family<Labels, Gauge>,
    expiries: Family<Labels, Gauge>,
    backups: Family<Labels, Gauge>,
    decisions: Family<Labels, Counter>,
    fuel: Family<Labels, Counter>,
    refusals: Family<Labels, Counter>,
    comparisons: Family<Labels, Counter>,
    policies: Family<Labels, Gauge>,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("quorate");
        fn add<M: prometheus_client::registry::Metric + Clone>(
            to: &mut Registry,
            name: &str,
            help: &str,
            metric: M,
        ) -> M {
            to.register(name, help, metric.clone());
            metric
        }
        let it = &mut registry;
        Self {
            leader: add(it, "leader", "Whether this process holds the Lease", Gauge::default()),
            passes: add(
                it,
                "pass_duration_seconds",
                "How long a pass over a cluster takes",
                Histogram::new([0.005, 0.02, 0.1, 0.5, 2.5, 10.0]),
            ),
            pass_errors: add(it, "pass_errors", "Passes that could not observe or report", Counter::default()),
            conditions: add(it, "cluster_condition", "Whether a cluster's condition is true", Family::default()),
            voters: add(it, "cluster_voters", "A cluster's voters, by health", Family::default()),
            fullness: add(
                it,
                "cluster_database_bytes",
                "The largest database of a cluster, and its quota",
                Family::default(),
            ),
            expiries: add(
                it,
                "certificate_expiry_timestamp_seconds",
                "When a certificate in use expires",
                Family::default(),
            ),
            backups: add(
                it,
                "backup_timestamp_seconds",
                "When the last complete scheduled snapshot was begun",
                Family::default(),
            ),
            decisions: add(it, "policy_decisions", "Decisions of the policies in force, by outcome", Family::default()),
            fuel: add(it, "policy_fuel", "Fuel that those decisions used", Family::default()),
            refusals: add(it, "guard_refusals", "Decisions that the guard refused, by rule", Family::default()),
            comparisons: add(
                it,
                "shadow_comparisons",
                "A shadow policy's agreements and differences",
                Family::default(),
            ),
            policies: add(it, "policy_ready", "Whether an EtcdPolicy's present spec is loaded", Family::default()),
            registry,
        }
    }
}

/// The series that one cluster has now. Dropping this removes them.
#[derive(Default)]
pub struct Series(Vec<(Family<Labels, Gauge>, Labels)>);

impl Drop for Series {
    fn drop(&mut self) {
        self.0.iter().for_each(|(family, labels)| _ = family.remove(labels));
    }
}

fn of_policy(hook: Hook, policy: &str, more: Option<(&'static str, &str)>) -> Labels {
    // The one label whose value can be a file's name, which the encoder would not escape.
    let policy = policy.replace(['"', '\\', '\n'], "_");
    [("hook", hook.to_string()), ("policy", policy)]
        .into_iter()
        .chain(more.map(|(key, value)| (key, value.into())))
        .collect()
}

impl Metrics {
    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry).map(|()| text)
    }

    pub fn passed(&self, took: Duration, succeeded: bool) {
        self.passes.observe(took.as_secs_f64());
        self.pass_errors.inc_by(u64::from(!succeeded));
    }

    pub fn observe(&self, series: &mut Series, names: &Names, snapshot: &Snapshot, status: &EtcdClusterStatus) {
        let mut current = Vec::new();
        let mut set = |family: &Family<Labels, Gauge>, label: Option<(&'static str, &str)>, value: i64| {
            let cluster = [("namespace", names.namespace.as_str()), ("cluster", &names.cluster)];
            let labels: Labels = cluster.into_iter().chain(label).map(|(key, value)| (key, value.into())).collect();
            family.get_or_create(&labels).set(value);
            current.push((family.clone(), labels));
        };
        for condition in &status.conditions {
            set(&self.conditions, Some(("condition", &condition.type_)), (condition.status == "True").into());
        }
        for health in Health::ALL {
            set(
                &self.voters,
                Some(("health", health.as_str())),
                snapshot.voters().filter(|it| it.health == *health).count() as i64,
            );
        }
        if let Some(largest) = snapshot.voters().max_by_key(|voter| voter.db_size) {
            for (kind, bytes) in
                [("size", largest.db_size), ("in-use", largest.db_size_in_use), ("quota", largest.db_quota)]
            {
                bytes.inspect(|bytes| set(&self.fullness, Some(("kind", kind)), bytes.cast_signed()));
            }
        }
        for certificate in &status.certificates {
            set(&self.expiries, Some(("certificate", &certificate.name)), certificate.not_after.0.as_second());
        }
        status.last_backup.iter().for_each(|last| set(&self.backups, None, last.time.0.as_second()));
        series.0.retain(|(_, labels)| current.iter().all(|(_, kept)| kept != labels));
        *series = Series(current);
    }

    pub fn decided(&self, record: &Record) {
        let labels = |more| of_policy(record.hook, &record.policy.name, more);
        self.decisions.get_or_create(&labels(Some(("outcome", record.outcome.as_str())))).inc();
        self.fuel.get_or_create(&labels(None)).inc_by(record.fuel);
        if let Some(refusal) = &record.refusal {
            self.refusals.get_or_create(&labels(Some(("rule", refusal.rule.as_str())))).inc();
        }
    }

    pub fn compared(&self, hook: Hook, policy: &str, agreed: bool) {
        let result = if agreed { "agreement" } else { "difference" };
        self.comparisons.get_or_create(&of_policy(hook, policy, Some(("result", result)))).inc();
    }

    /// None when the policy has been deleted.
    pub fn policy_ready(&self, policy: &str, ready: Option<bool>) {
        let labels = vec![("policy", policy.to_owned())];
        match ready {
            Some(ready) => drop(self.policies.get_or_create(&labels).set(ready.into())),
            None => drop(self.policies.remove(&labels)),
        }
    }
}
