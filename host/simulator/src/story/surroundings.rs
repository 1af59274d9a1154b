//! The events that change only what policies are told: annotations, the date, nodes, disks and other clusters.

use crate::Simulation;
use crate::world::CLUSTER;
use quorate_core::Pairs;
use quorate_core::model::Kind;
use quorate_core::model::facts::Latency;
use std::sync::Arc;

/// Where the built-in gate looks for approvals.
const APPROVALS: &str = "etcd.quorate.dev/approve";

impl Simulation {
    /// As kubectl takes it: `KEY=VALUE`, or `KEY-`.
    pub(super) fn annotate(&mut self, change: &str) -> Option<()> {
        let mut world = self.world_mut();
        world.edit_metadata(Kind::Cluster, CLUSTER, |cluster| match change.split_once('=') {
            Some((key, value)) => drop(cluster.annotations.insert(key.into(), value.into())),
            None => drop(cluster.annotations.remove(change.trim_end_matches('-'))),
        })?;
        world.disturbances += 1;
        Some(())
    }

    /// The first change that status shows as held.
    pub(super) fn approve_change(&mut self) -> Option<()> {
        let id = self.operator().report.holds.first()?.change.id.clone();
        self.annotate(&format!("{APPROVALS}={id}"))
    }

    /// Nothing happens in the time that is skipped.
    pub(super) fn skip_to(&mut self, time: &str) -> Option<()> {
        let time = u64::try_from(time.parse::<jiff::Timestamp>().ok()?.as_second()).ok()?;
        if time < self.world().now {
            return None;
        }
        self.jump_to(time);
        Some(())
    }

    pub(super) fn tell(&mut self, event: &str) -> Option<()> {
        Arc::make_mut(&mut self.operator().told).change(event)?;
        let mut world = self.world_mut();
        world.disturbances += 1;
        world.change();
        Some(())
    }

    pub(super) fn cordon(&mut self, member: &str) -> Option<()> {
        let mut world = self.world_mut();
        world.api.pods.get_mut(member)?.node.as_mut()?.cordoned = true;
        world.change();
        Some(())
    }

    pub(super) fn set_disk_latency(&mut self, member: &str, milliseconds: u32) {
        let mut world = self.world_mut();
        world
            .latency
            .insert(member.into(), Latency { fsync: Some(u64::from(milliseconds) * 1000), ..Latency::default() });
        world.change();
    }

    /// `cluster` is `NAMESPACE/NAME`. It is healthy, and the only other one that any gate is told of.
    pub(super) fn upgrade_other(&mut self, cluster: &str, version: &str) {
        let since = self.world().now.to_string();
        let values = [("version", version), ("since", &since), ("healthy", "true")];
        let facts: Pairs = values.map(|(key, value)| (format!("clusters.{cluster}.{key}"), value.into())).into();
        for gate in &mut self.operator().setup.planner.gates {
            gate.facts = vec![Arc::new(facts.clone())];
        }
        self.world_mut().change();
    }
}
