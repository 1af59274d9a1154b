//! Kubernetes events: each step that a policy decided, and each new reason for a stall.

#![expect(clippy::disallowed_methods, reason = "these writes do not go through the actuator")]

use crate::kubernetes::{describe, dynamic, timely};
use crate::{context::Context, kubernetes::MANAGER};
use k8s_openapi::api::events::v1 as events;
use kube::api::{DynamicObject, PostParams};
use quorate_core::decision::Action;
use quorate_core::observation::Cluster;
use quorate_core::plan::Plan;
use quorate_core::step::Write;
use quorate_core::text::printable;
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// A policy can make up a new complaint in every pass.
const WARN_AT_MOST_EVERY: Duration = Duration::from_secs(60);

pub struct Event {
    warning: bool,
    reason: &'static str,
    note: String,
}

pub fn steps(plan: &Plan) -> impl Iterator<Item = Event> {
    plan.agenda.outcomes.iter().filter(|(_, result)| result.is_ok()).filter_map(|(step, _)| {
        let reason = match &step.action {
            Some(Action::Adopt | Action::Keep) => "Adopted",
            Some(Action::Disown(_)) => "Disowned",
            Some(Action::AddLearner) => "AddedLearner",
            Some(Action::Join(_)) => "Joined",
            Some(Action::Promote(_)) => "Promoted",
            Some(Action::Retire(_)) => "Retired",
            Some(Action::TransferLeadership(_)) => "TransferredLeadership",
            Some(Action::Restart(_)) => "Restarted",
            Some(Action::Defragment(_)) => "Defragmented",
            Some(Action::Compact) => "Compacted",
            Some(Action::Disarm(_)) => "Disarmed",
            _ if step.writes.iter().any(|write| matches!(write, Write::CreateSeeder(_))) => "Restoring",
            _ if step.writes.iter().any(|write| matches!(write, Write::DeleteRemnant(_))) => "DeletedSource",
            _ if step.writes.iter().any(|write| matches!(write, Write::Etcd { .. })) => "Reconfigured",
            _ if step.writes.iter().any(|write| matches!(write, Write::TryPod(_))) => "AcceptedSpec",
            _ if step.writes.iter().any(|write| matches!(write, Write::CreatePod(_))) => "CreatedPod",
            _ => {
                tracing::debug!("{}", step.summary);
                return None;
            }
        };
        let decided = plan.consultations.iter().find_map(|asked| {
            let decision = asked.allowed().filter(|it| asked.input.describe(&it.action) == step.summary)?;
            Some(format!("{} ({} policy {}: {})", step.summary, asked.hook, asked.policy.name, decision.reason))
        });
        Some(Event { warning: false, reason, note: decided.unwrap_or_else(|| step.summary.clone()) })
    })
}

/// Remembers what has been warned of, so that a lasting problem is one event.
#[derive(Default)]
pub struct Warnings {
    standing: BTreeSet<String>,
    last: BTreeMap<&'static str, Instant>,
}

impl Warnings {
    pub fn fresh(&mut self, plan: &Plan) -> Vec<Event> {
        let waits = plan.agenda.failures().chain(plan.waits.iter().cloned());
        let before = std::mem::take(&mut self.standing);
        let mut events = Vec::new();
        for (reason, note) in waits.filter_map(|wait| Some((wait.stall_reason()?, wait.to_string()))) {
            let too_soon = self.last.get(reason).is_some_and(|last| last.elapsed() < WARN_AT_MOST_EVERY);
            if !before.contains(&note) && too_soon {
                continue;
            }
            if self.standing.insert(note.clone()) && !before.contains(&note) {
                self.last.insert(reason, Instant::now());
                events.push(Event { warning: true, reason, note });
            }
        }
        events
    }
}

/// Also logs them. An event that cannot be stored holds nothing up.
pub async fn publish(context: &Context, cluster: &Cluster, events: Vec<Event>) {
    let names = &cluster.names;
    let api = dynamic::<events::Event>(&context.client, Some(&names.namespace));
    for Event { warning, reason, note } in events {
        let mut note = printable(&note, 1000);
        note.truncate(note.floor_char_boundary(1024));
        if warning {
            tracing::warn!("{note}")
        } else {
            tracing::info!("{note}")
        }
        let now = jiff::Timestamp::now();
        let event = json!({
            "apiVersion": "events.k8s.io/v1",
            "kind": "Event",
            "metadata": {"name": format!("{}.{:x}", names.cluster, now.as_nanosecond())},
            "regarding": {
                "apiVersion": crate::render::API_VERSION, "kind": "EtcdCluster",
                "namespace": names.namespace, "name": names.cluster, "uid": cluster.uid,
            },
            "eventTime": format!("{now:.6}"),
            "type": if warning { "Warning" } else { "Normal" },
            "reason": reason,
            "action": "Reconcile",
            "note": note,
            "reportingController": "etcd.quorate.dev/quorate",
            "reportingInstance": context.options.pod.as_deref().unwrap_or(MANAGER),
        });
        let Ok(event) = serde_json::from_value::<DynamicObject>(event) else { continue };
        if let Err(error) = timely(api.create(&PostParams::default(), &event)).await {
            tracing::debug!("store an event: {}", describe(&error));
        }
    }
}
