//! The status of the EtcdCluster, its EtcdMembers and its EtcdSnapshots. Each is written only when it has changed.

use super::findings::Findings;
use super::{backups, holds};
use crate::clock::time;
use crate::conditions::{self, LONGEST_MESSAGE};
use crate::context::Context;
use crate::kubernetes::dynamic;
use anyhow::Result;
use k8s_openapi::apimachinery::pkg::apis::meta::v1 as meta;
use kube::api::DynamicObject;
use quorate_api::backup::ContinuousStatus;
use quorate_api::cluster_status::{self, Certificate, EtcdClusterStatus, LastBackup, Progress};
use quorate_api::member::EtcdMemberStatus;
use quorate_api::requests::{self, RequestStatus};
use quorate_api::snapshot::{Artifact, EtcdSnapshotStatus, Phase};
use quorate_api::{EtcdCluster, EtcdMember, EtcdSnapshot, Quantity};
use quorate_core::model::{Ledger, MemberView, SnapshotPhase, Warning, keys};
use quorate_core::plan::SnapshotStatus;
use quorate_core::report::{Condition, Report, RequestPhase, RequestReport, Rollout};
use quorate_core::text::printable;
use serde::Deserialize;
use serde_json::json;

const MOST_WAITS_SHOWN: usize = 12;

pub fn compose(context: &Context, findings: Findings) -> EtcdClusterStatus {
    let Findings { observed, statuses, assignment, plan, report, .. } = findings;
    let ledger = &plan.ledger;
    let generation = Some(observed.cluster.generation);
    let waits = report.waits.iter().take(MOST_WAITS_SHOWN);
    let expiries = observed.credentials.installed.content.expiries();
    let last_backup = report.backups.as_ref().and_then(|backups| backups.last.clone());
    EtcdClusterStatus {
        observed_generation: generation,
        conditions: cluster_conditions(report, &statuses.of_cluster.conditions, generation),
        replicas: plan.view.owned().count() as i32,
        ready_members: plan.view.healthy_voters().count() as i32,
        selector: Some(format!("{}={}", keys::CLUSTER, observed.cluster.names.cluster)),
        version: ledger.members.iter().filter_map(|member| member.version).min().map(String::from),
        version_since: report.history.version.map(|(_, since)| time(since)),
        cluster_id: ledger.cluster_id.map(String::from),
        incarnation: observed.cluster.ledger.as_ref().map(|stored| stored.incarnation.to_string()),
        members: plan.view.members.iter().map(|member| member_status(member, ledger)).collect(),
        progress: report.rollout.as_ref().map(progress),
        requests: report.requests.iter().map(request).collect(),
        waiting_for: waits.map(|wait| printable(&wait.to_string(), LONGEST_MESSAGE)).collect(),
        pending_edit: plan.edit.as_ref().map(holds::pending_edit),
        holds: holds::status(&report.holds),
        warnings: report.warnings.iter().map(warning).collect(),
        volume_size: plan.volume_size(observed).map(Quantity::from_units),
        policies: assignment.status(&plan.consultations),
        operator: Some(format!("{}/{}", context.options.namespace, context.options.lease)),
        certificates: expiries.into_iter().map(|(name, at)| Certificate { name, not_after: time(at) }).collect(),
        last_backup: last_backup.map(|(snapshot, at)| LastBackup { snapshot, time: time(at) }),
        continuous_backup: continuous_backup(findings),
        agent_image: observed.surroundings.agent_image.clone(),
    }
}

fn cluster_conditions(report: &Report, before: &[meta::Condition], generation: Option<i64>) -> Vec<meta::Condition> {
    let condition = |kind, new| conditions::condition(before, kind, new, generation);
    let mut all = vec![
        condition("Initialized", &report.initialized),
        condition("Available", &report.available),
        condition("Ready", &report.ready),
        condition("Stalled", &report.stalled),
        condition("Held", &report.held),
    ];
    if let Some(spread) = &report.spread {
        all.push(condition("Spread", spread));
    }
    if let Some(backups) = &report.backups {
        all.extend(backups::conditions(backups, before, generation));
    }
    all
}

fn continuous_backup(Findings { observed, statuses, plan, report, .. }: Findings) -> Option<ContinuousStatus> {
    let is_asked_for = observed.cluster.spec.backup.as_ref().is_some_and(|backup| backup.continuous.is_some());
    if !is_asked_for {
        return None;
    }
    let before = &statuses.of_cluster;
    let is_same_incarnation = before.incarnation.as_deref() == Some(plan.ledger.incarnation.as_str());
    let before = if is_same_incarnation { before.continuous_backup.as_ref() } else { None };
    backups::continuous(report.backups.as_ref()?.shipping.as_ref(), before, observed.now)
}

fn progress(rollout: &Rollout) -> Progress {
    Progress { activity: rollout.activity.to_string(), done: rollout.done as i32, total: rollout.total as i32 }
}

fn request(report: &RequestReport) -> RequestStatus {
    RequestStatus {
        kind: report.kind.to_string(),
        at: time(report.at),
        phase: match report.phase {
            RequestPhase::Scheduled => requests::Phase::Scheduled,
            RequestPhase::InProgress => requests::Phase::InProgress,
            RequestPhase::Done => requests::Phase::Done,
            RequestPhase::Refused => requests::Phase::Refused,
        },
        message: printable(&report.message, LONGEST_MESSAGE),
    }
}

fn warning(warning: &Warning) -> cluster_status::Warning {
    cluster_status::Warning {
        reason: warning.reason.to_string(),
        message: printable(&warning.message, LONGEST_MESSAGE),
    }
}

fn member_status(member: &MemberView, ledger: &Ledger) -> cluster_status::Member {
    let status = EtcdMemberStatus {
        member_id: member.id.map(String::from),
        role: member.role.to_string(),
        ownership: member.ownership.to_string(),
        leader: member.leader,
        health: member.health.to_string(),
        health_since: time(member.health_since),
        problem: member.problem.clone().map(String::from),
        outdated: member.outdated,
        version: ledger.member(&member.name).and_then(|recorded| recorded.version).map(String::from),
        node: member.node.clone(),
        alarms: member.alarms.iter().map(ToString::to_string).collect(),
    };
    cluster_status::Member { name: member.name.clone(), status }
}

/// Whether the stored status is now the true one. It is not if the cluster has changed since it was observed.
pub async fn publish(context: &Context, findings: Findings<'_>, status: &EtcdClusterStatus) -> Result<bool> {
    let Findings { observed, statuses, plan, .. } = findings;
    let namespace = Some(observed.cluster.names.namespace.as_str());
    let members = dynamic::<EtcdMember>(&context.client, namespace);
    let mut updates = Vec::new();
    for member in &status.members {
        let is_own = observed.members.get(&member.name).is_some_and(|object| plan.owns(observed, object));
        if is_own && let Some(object) = named(&statuses.members, &member.name) {
            updates.push(conditions::update(&members, object, json!(member.status)));
        }
    }
    let members_are_current = !futures::future::try_join_all(updates).await?.contains(&false);
    let Some(cluster) = &statuses.cluster else { return Ok(false) };
    // This spares a cluster at rest the cost of turning its whole status into JSON.
    if statuses.of_cluster == *status {
        return Ok(members_are_current);
    }
    let clusters = dynamic::<EtcdCluster>(&context.client, namespace);
    let cluster_is_current = conditions::update(&clusters, cluster, json!(status)).await?;
    Ok(cluster_is_current && members_are_current)
}

/// A snapshot's trouble holds up neither the cluster nor another.
pub async fn publish_snapshots(context: &Context, findings: Findings<'_>) {
    let api = dynamic::<EtcdSnapshot>(&context.client, Some(&findings.observed.cluster.names.namespace));
    for status in &findings.report.snapshots {
        let Some(object) = named(&findings.statuses.snapshots, &status.name) else { continue };
        if let Err(error) = conditions::update(&api, object, json!(snapshot_status(object, status))).await {
            tracing::warn!("EtcdSnapshot {}: {error:#}", status.name);
        }
    }
}

fn snapshot_status(object: &DynamicObject, status: &SnapshotStatus) -> EtcdSnapshotStatus {
    let before = EtcdSnapshotStatus::deserialize(&object.data["status"]).unwrap_or_default();
    let ready = Condition::new(status.phase == SnapshotPhase::Complete, status.reason, &status.message);
    EtcdSnapshotStatus {
        phase: match status.phase {
            SnapshotPhase::Pending => Phase::Pending,
            SnapshotPhase::Started => Phase::Started,
            SnapshotPhase::Complete => Phase::Complete,
            SnapshotPhase::Failed => Phase::Failed,
        },
        artifact: status.artifact.clone().map(|artifact| Artifact {
            uri: artifact.uri,
            size_bytes: artifact.size_bytes,
            checksum: artifact.checksum,
            revision: artifact.revision,
            incarnation: artifact.incarnation.map(String::from),
            time: artifact.time.map(time),
        }),
        conditions: vec![conditions::condition(&before.conditions, "Ready", &ready, object.metadata.generation)],
    }
}

fn named<'a>(objects: &'a [DynamicObject], name: &str) -> Option<&'a DynamicObject> {
    objects.iter().find(|object| object.metadata.name.as_deref() == Some(name))
}
