//! Facts for test snapshots, under the keys that the operator uses.

use super::SnapshotBuilder;
use crate::Snapshot;
use crate::gate::Change;
use std::time::Duration;

/// Adds facts to a test snapshot. Members are given by name, and other clusters as `NAMESPACE/NAME`.
pub trait FactsBuilder {
    /// The last backup was taken so many seconds ago.
    fn backed_up(self, seconds_ago: u64) -> Self;
    /// Any moment between these two, in seconds ago, can be restored.
    fn restorable(self, from_seconds_ago: u64, to_seconds_ago: u64) -> Self;
    fn with_node_ready(self, member: &str, ready: bool) -> Self;
    fn with_node_cordoned(self, member: &str) -> Self;
    /// Adds a taint, as kubectl writes it: `dedicated=etcd:NoSchedule`.
    fn with_node_taint(self, member: &str, taint: &str) -> Self;
    fn with_fsync_latency(self, member: &str, latency: Duration) -> Self;
    fn with_commit_latency(self, member: &str, latency: Duration) -> Self;
    fn with_peer_latency(self, member: &str, latency: Duration) -> Self;
    fn with_zones(self, zones: &[&str]) -> Self;
    fn with_operator_zone(self, zone: &str) -> Self;
    fn with_namespace_label(self, key: &str, value: &str) -> Self;
    /// This edit was first seen so many seconds ago.
    fn with_pending_edit(self, edit: &Change, seconds_ago: u64) -> Self;
    fn with_platform_fact(self, key: &str, value: &str) -> Self;
    fn with_repairs_left(self, repairs: u32) -> Self;
    /// A healthy cluster that has run this version for so many seconds.
    fn with_other_cluster(self, cluster: &str, version: &str, seconds: u64) -> Self;
    /// Makes that cluster unhealthy. If it is new, it has never run.
    fn with_other_cluster_unhealthy(self, cluster: &str) -> Self;
    fn with_other_clusters_truncated(self) -> Self;
    fn hypothetical(self) -> Self;
}

impl FactsBuilder for Snapshot {
    fn backed_up(self, seconds_ago: u64) -> Self {
        let time = ago(&self, seconds_ago);
        self.with_fact("backup.snapshot", "demo-backup")
            .with_fact("backup.time", &time)
            .with_fact("backup.revision", "1000")
    }

    fn restorable(self, from_seconds_ago: u64, to_seconds_ago: u64) -> Self {
        let from = ago(&self, from_seconds_ago);
        let to = ago(&self, to_seconds_ago);
        self.with_fact("backup.window.from", &from).with_fact("backup.window.to", &to)
    }

    fn with_node_ready(self, member: &str, ready: bool) -> Self {
        self.with_fact(&format!("member.{member}.node.ready"), &ready.to_string())
    }

    fn with_node_cordoned(self, member: &str) -> Self {
        with_node(self, member).with_fact(&format!("member.{member}.node.cordoned"), "true")
    }

    fn with_node_taint(self, member: &str, taint: &str) -> Self {
        let key = format!("member.{member}.node.taints");
        let taints = self.fact(&key).map_or(taint.into(), |others| format!("{others},{taint}"));
        with_node(self, member).with_fact(&key, &taints)
    }

    fn with_fsync_latency(self, member: &str, latency: Duration) -> Self {
        self.with_fact(&format!("member.{member}.latency.fsync"), &latency.as_micros().to_string())
    }

    fn with_commit_latency(self, member: &str, latency: Duration) -> Self {
        self.with_fact(&format!("member.{member}.latency.commit"), &latency.as_micros().to_string())
    }

    fn with_peer_latency(self, member: &str, latency: Duration) -> Self {
        self.with_fact(&format!("member.{member}.latency.peer"), &latency.as_micros().to_string())
    }

    fn with_zones(self, zones: &[&str]) -> Self {
        self.with_fact("zones", &zones.join(","))
    }

    fn with_operator_zone(self, zone: &str) -> Self {
        self.with_fact("operator.zone", zone)
    }

    fn with_namespace_label(self, key: &str, value: &str) -> Self {
        self.with_fact(&format!("namespace.label.{key}"), value)
    }

    fn with_pending_edit(mut self, edit: &Change, seconds_ago: u64) -> Self {
        self.facts.retain(|(key, _)| !key.starts_with("edit."));
        for field in &edit.fields {
            for (side, value) in [("before", &field.before), ("after", &field.after)] {
                if let Some(value) = value {
                    self = self.with_fact(&format!("edit.field.{}.{side}", field.name), value);
                }
            }
        }
        let names: Vec<_> = edit.fields.iter().map(|field| field.name.as_str()).collect();
        let since = ago(&self, seconds_ago);
        self.with_fact("edit.id", &edit.id).with_fact("edit.since", &since).with_fact("edit.fields", &names.join(","))
    }

    fn with_platform_fact(self, key: &str, value: &str) -> Self {
        self.with_fact(&format!("platform.{key}"), value)
    }

    fn with_repairs_left(self, repairs: u32) -> Self {
        self.with_fact("allowance.repairs", &repairs.to_string())
    }

    fn with_other_cluster(self, cluster: &str, version: &str, seconds: u64) -> Self {
        let since = ago(&self, seconds);
        self.with_fact(&format!("clusters.{cluster}.version"), version)
            .with_fact(&format!("clusters.{cluster}.since"), &since)
            .with_fact(&format!("clusters.{cluster}.healthy"), "true")
    }

    fn with_other_cluster_unhealthy(self, cluster: &str) -> Self {
        with_default(self, &format!("clusters.{cluster}.version"), "")
            .with_fact(&format!("clusters.{cluster}.healthy"), "false")
    }

    fn with_other_clusters_truncated(self) -> Self {
        self.with_fact("clusters.truncated", "true")
    }

    fn hypothetical(self) -> Self {
        self.with_fact("hypothetical", "true")
    }
}

fn ago(snapshot: &Snapshot, seconds: u64) -> String {
    snapshot.now.saturating_sub(seconds).to_string()
}

/// Gives the member a node that is ready, unless it has one.
fn with_node(snapshot: Snapshot, member: &str) -> Snapshot {
    with_default(snapshot, &format!("member.{member}.node.ready"), "true")
}

fn with_default(snapshot: Snapshot, key: &str, value: &str) -> Snapshot {
    if snapshot.fact(key).is_some() { snapshot } else { snapshot.with_fact(key, value) }
}
