//! Writing status, and only when it has changed.

use crate::backup::Standing;
use crate::conditions::{LONGEST_MESSAGE, condition, update};
use crate::credentials::Keeper;
use crate::kubernetes::dynamic;
use crate::observe::Sighting;
use crate::policies::Assignment;
use crate::{clock::seconds, clock::time, context::Context};
use anyhow::Result;
use kube::ResourceExt;
use quorate_api::cluster_status::{self, Certificate, EtcdClusterStatus, LastBackup};
use quorate_api::member::EtcdMemberStatus;
use quorate_api::{EtcdCluster, EtcdMember, keys};
use quorate_core::observation::History;
use quorate_core::plan::Plan;
use quorate_core::report::Report;
use quorate_core::snapshot::Member;
use quorate_core::text::printable;
use serde_json::json;

/// What a pass has found out.
pub struct Findings<'a> {
    pub plan: &'a Plan,
    pub report: &'a Report,
    pub assignment: &'a Assignment,
    pub keeper: &'a Keeper,
    pub backup: Option<Standing>,
}

pub fn compose(
    context: &Context,
    sighting: &Sighting,
    Findings { plan, report, assignment, keeper, backup }: Findings,
) -> EtcdClusterStatus {
    let (snapshot, ledger) = (&plan.snapshot, &plan.ledger);
    let (names, generation) = (&sighting.seen.cluster.names, sighting.objects.cluster.metadata.generation);
    let conditions = [
        ("Initialized", &report.initialized),
        ("Available", &report.available),
        ("Ready", &report.ready),
        ("Stalled", &report.stalled),
    ];
    let conditions = conditions.into_iter().chain(backup.as_ref().map(|it| ("BackedUp", &it.backed_up)));
    EtcdClusterStatus {
        observed_generation: generation,
        conditions: conditions.map(|(kind, it)| condition(&sighting.status.conditions, kind, it, generation)).collect(),
        replicas: snapshot.owned().count() as i32,
        ready_members: snapshot.healthy_voters().count() as i32,
        selector: Some(format!("{}={}", keys::CLUSTER, names.cluster)),
        version: ledger.seats.iter().filter_map(|seat| seat.version).min().map(String::from),
        cluster_id: ledger.cluster_id.map(String::from),
        incarnation: Some(ledger.incarnation.clone()).filter(|it| !it.is_empty()),
        members: snapshot
            .members
            .iter()
            .map(|it| cluster_status::Member { name: it.name.clone(), status: member(it, plan) })
            .collect(),
        waiting_for: report.waiting_for.iter().take(12).map(|wait| printable(wait, LONGEST_MESSAGE)).collect(),
        policies: assignment.status(plan),
        operator: Some(format!("{}/{}", context.options.namespace, context.options.lease)),
        certificates: keeper
            .expiries
            .iter()
            .map(|(name, at)| Certificate { name: name.to_string(), not_after: time(*at) })
            .collect(),
        last_backup: backup.and_then(|it| it.last).map(|(snapshot, at)| LastBackup { snapshot, time: time(at) }),
    }
}

/// Whether the stored status is now the true one. It is not if the cluster has changed since it was observed.
pub async fn publish(context: &Context, sighting: &Sighting, plan: &Plan, status: &EtcdClusterStatus) -> Result<bool> {
    let (cluster, names) = (&sighting.objects.cluster, &sighting.seen.cluster.names);
    let members = dynamic::<EtcdMember>(&context.client, Some(&names.namespace));
    let updates = status.members.iter().filter_map(|member| {
        let object = sighting.objects.members.iter().find(|object| object.name_any() == member.name)?;
        let owned = plan.owns(&sighting.seen, &sighting.seen.members.get(&member.name)?.object);
        owned.then(|| update(&members, object, json!(member.status)))
    });
    let members_current = futures::future::try_join_all(updates).await?.into_iter().all(|current| current);
    let clusters = dynamic::<EtcdCluster>(&context.client, Some(&names.namespace));
    Ok(update(&clusters, cluster, json!(status)).await? && members_current)
}

fn member(member: &Member, plan: &Plan) -> EtcdMemberStatus {
    EtcdMemberStatus {
        member_id: member.id.map(String::from),
        role: member.role.to_string(),
        ownership: member.ownership.to_string(),
        leader: member.leader,
        health: member.health.to_string(),
        health_since: time(member.health_since),
        problem: member.problem.clone(),
        outdated: member.outdated,
        version: plan.ledger.seat(&member.name).and_then(|seat| seat.version).map(String::from),
        node: member.node.clone(),
        alarms: member.alarms.clone(),
    }
}

/// Reads the clocks back from a status.
pub fn history(status: &EtcdClusterStatus) -> History {
    let since = |kind, value: &str| {
        status.condition(kind).filter(|it| it.status == value).map(|it| seconds(it.last_transition_time.0))
    };
    let health = |it: &cluster_status::Member| {
        Some((it.name.clone(), (it.status.health.parse().ok()?, seconds(it.status.health_since.0))))
    };
    History {
        health: status.members.iter().filter_map(health).collect(),
        available_since: since("Available", "True"),
        unavailable_since: since("Available", "False"),
        unready_since: since("Ready", "False"),
    }
}
