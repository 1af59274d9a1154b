//! The gauges that each cluster has, and their values after a pass.

use super::labels::{Labels, labels};
use quorate_api::cluster_status::EtcdClusterStatus;
use quorate_core::model::{Health, Hook, Shipping, View};
use quorate_sandbox::Builtins;
use std::collections::BTreeMap;

const CONDITION: Gauge = gauge("cluster_condition", "Whether a cluster's condition is true");
const STOPPED: Gauge = gauge("cluster_stopped", "A cluster that is meant to run no member");
const HELD_SINCE: Gauge = gauge("cluster_held_since_timestamp_seconds", "Since when a cluster is Held");
const HOLD: Gauge = gauge("cluster_hold", "A gate that holds a change to a cluster");
const HOLD_UNTIL: Gauge = gauge("cluster_hold_until_timestamp_seconds", "When that gate expects to allow the change");
const POLICY: Gauge = gauge("cluster_policy", "A policy that serves a cluster, unless by default");
const VOTERS: Gauge = gauge("cluster_voters", "A cluster's voters, by health");
const MEMBER_HEALTHY: Gauge = gauge("member_healthy", "Whether a member is known to be healthy");
const DATABASE_BYTES: Gauge = gauge("cluster_database_bytes", "The largest database of a cluster, and its quota");
const CERTIFICATE_EXPIRY: Gauge = gauge("certificate_expiry_timestamp_seconds", "When a certificate in use expires");
const LAST_BACKUP: Gauge = gauge("backup_timestamp_seconds", "When the last complete scheduled snapshot was begun");
const WINDOW_TIME: Gauge = gauge("backup_window_timestamp_seconds", "The times that can be restored");
const WINDOW_REVISION: Gauge = gauge("backup_window_revision", "The revisions that can be restored");
const BACKUP_LAG: Gauge = gauge("backup_lag_seconds", "How long the oldest unshipped write has waited");

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
}

pub const fn gauge(name: &'static str, help: &'static str) -> Gauge {
    Gauge { name, help }
}

#[derive(Debug)]
pub struct Sample {
    pub gauge: &'static Gauge,
    /// Besides `namespace` and `cluster`.
    pub labels: Labels,
    pub value: i64,
}

pub fn of_cluster(view: &View, status: &EtcdClusterStatus, shipping: Option<&Shipping>) -> Vec<Sample> {
    let mut samples = Samples::default();
    samples.add_conditions(status);
    samples.add_holds(status);
    samples.add_policies(status);
    samples.add_members(view);
    samples.add_database(view);
    samples.add_certificates(status);
    samples.add_backups(status, shipping);
    samples.0
}

#[derive(Default)]
struct Samples(Vec<Sample>);

impl Samples {
    /// A series may appear only once in a scrape, so a later value replaces an earlier one.
    fn set(&mut self, gauge: &'static Gauge, pairs: &[(&'static str, &str)], value: i64) {
        let labels = labels(pairs);
        match self.0.iter_mut().find(|earlier| earlier.gauge == gauge && earlier.labels == labels) {
            Some(earlier) => earlier.value = value,
            None => self.0.push(Sample { gauge, labels, value }),
        }
    }

    fn add_conditions(&mut self, status: &EtcdClusterStatus) {
        for condition in &status.conditions {
            let is_true = condition.status == "True";
            self.set(&CONDITION, &[("condition", &condition.type_)], is_true.into());
            if is_true && condition.type_ == "Held" {
                self.set(&HELD_SINCE, &[], condition.last_transition_time.0.as_second());
            }
        }
    }

    /// A gate that holds several changes has one series, with the latest of its times.
    fn add_holds(&mut self, status: &EtcdClusterStatus) {
        let mut gates: BTreeMap<&str, Option<i64>> = BTreeMap::new();
        for hold in &status.holds {
            let until = hold.until.as_ref().map(|until| until.0.as_second());
            let latest = gates.entry(&hold.gate).or_default();
            *latest = until.max(*latest);
        }
        for (gate, until) in gates {
            self.set(&HOLD, &[("gate", gate)], 1);
            if let Some(until) = until {
                self.set(&HOLD_UNTIL, &[("gate", gate)], until);
            }
        }
    }

    fn add_policies(&mut self, status: &EtcdClusterStatus) {
        for policy in &status.policies {
            // Those would be six series for every cluster, and all alike.
            let is_default = policy.name == Builtins::NAME && policy.hook != Hook::Gate.as_str();
            if !is_default {
                self.set(&POLICY, &[("hook", &policy.hook), ("policy", &policy.name), ("digest", &policy.digest)], 1);
            }
        }
    }

    fn add_members(&mut self, view: &View) {
        if view.desired() == 0 {
            self.set(&STOPPED, &[], 1);
        }
        for health in Health::ALL {
            let count = view.voters().filter(|voter| voter.health == *health).count();
            self.set(&VOTERS, &[("health", health.as_str())], count as i64);
        }
        for member in &view.members {
            let pairs = [("member", member.name.as_str()), ("role", member.role.as_str())];
            self.set(&MEMBER_HEALTHY, &pairs, member.is_healthy().into());
        }
    }

    fn add_database(&mut self, view: &View) {
        let Some(largest) = view.voters().max_by_key(|voter| voter.db_size) else { return };
        let sizes = [("size", largest.db_size), ("in-use", largest.db_size_in_use), ("quota", largest.db_quota)];
        for (kind, bytes) in sizes {
            if let Some(bytes) = bytes {
                self.set(&DATABASE_BYTES, &[("kind", kind)], bytes.cast_signed());
            }
        }
    }

    fn add_certificates(&mut self, status: &EtcdClusterStatus) {
        for certificate in &status.certificates {
            self.set(&CERTIFICATE_EXPIRY, &[("certificate", &certificate.name)], certificate.not_after.0.as_second());
        }
    }

    fn add_backups(&mut self, status: &EtcdClusterStatus, shipping: Option<&Shipping>) {
        if let Some(backup) = &status.last_backup {
            self.set(&LAST_BACKUP, &[], backup.time.0.as_second());
        }
        let Some(shipping) = shipping else { return };
        self.set(&BACKUP_LAG, &[], (shipping.lag_millis / 1000).cast_signed());
        let Some(window) = shipping.window else { return };
        for (edge, point) in [("from", window.from), ("to", window.to)] {
            self.set(&WINDOW_TIME, &[("edge", edge)], point.time.cast_signed());
            self.set(&WINDOW_REVISION, &[("edge", edge)], point.revision.cast_signed());
        }
    }
}
