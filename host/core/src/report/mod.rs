//! What a pass has to say. The host computes it from what it saw, so no policy can make a cluster look well.

mod backups;
mod readiness;
mod warnings;

pub use backups::{Backups, Verified};

use crate::Timestamp;
use crate::model::{Alarm, History, Observation, Outcome, Wait, Warning};
use crate::plan::{Plan, SnapshotStatus};
use crate::situation::{Outage, Situation};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Condition {
    pub holds: bool,
    pub reason: &'static str,
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    pub initialized: Condition,
    pub available: Condition,
    pub ready: Condition,
    pub stalled: Condition,
    /// The steps that failed, and then what the plan waits for.
    pub waits: Vec<Wait>,
    pub warnings: Vec<Warning>,
    /// How the schedule stands, if there is one.
    pub backups: Option<Backups>,
    /// For the EtcdSnapshots that are not over yet.
    pub snapshots: Vec<SnapshotStatus>,
    /// To be given back in the next observation.
    pub history: History,
}

impl Condition {
    pub fn new(holds: bool, reason: &'static str, message: impl Into<String>) -> Self {
        Self { holds, reason, message: message.into() }
    }
}

impl Report {
    pub fn new(observed: &Observation, plan: &Plan, outcomes: &[Outcome]) -> Self {
        let mut waits: Vec<Wait> = outcomes.iter().filter_map(Outcome::wait).chain(plan.waits.clone()).collect();
        let ready = readiness::ready(observed, plan, &waits);
        if ready.holds {
            waits.retain(|wait| *wait != Wait::Paused);
        }
        let available = available(observed, plan);
        let history = history(observed, plan, &available, &ready);
        Self {
            initialized: initialized(plan),
            stalled: stalled(observed, plan, &waits, &ready, history.unready_since),
            warnings: warnings::all(observed, plan),
            backups: Backups::new(observed, plan, outcomes),
            snapshots: backups::snapshot_statuses(plan, outcomes),
            available,
            ready,
            waits,
            history,
        }
    }
}

fn initialized(plan: &Plan) -> Condition {
    if plan.ledger.formed {
        Condition::new(true, "Formed", "the founding members have reached a quorum")
    } else {
        Condition::new(false, "Forming", "the founding members have not reached a quorum yet")
    }
}

fn available(observed: &Observation, plan: &Plan) -> Condition {
    let situation = Situation { observed, ledger: &plan.ledger };
    let mut alarms = situation.quorate_probes().flat_map(|probe| &probe.alarms);
    if alarms.any(|(_, alarm)| *alarm == Alarm::Corrupt) {
        return Condition::new(false, "Corrupt", "etcd refuses writes under a CORRUPT alarm");
    }
    let healthy = plan.view.healthy_voters().count();
    let reason = match situation.outage() {
        _ if healthy > 0 => "ReadSucceeded",
        Some(Outage::Unreachable(_)) => "Unreachable",
        Some(Outage::LoginRefused(_) | Outage::CertificateRefused(_)) => "CannotLogIn",
        Some(Outage::Mendable | Outage::NoQuorum) | None => "NoQuorum",
    };
    Condition::new(healthy > 0, reason, format!("{healthy} of {} voters are healthy", plan.view.voters().count()))
}

fn history(observed: &Observation, plan: &Plan, available: &Condition, ready: &Condition) -> History {
    let before = &observed.cluster.history;
    let false_since = |condition: &Condition, since: Option<Timestamp>| {
        if condition.holds { None } else { Some(since.unwrap_or(observed.now)) }
    };
    let members = plan.view.members.iter();
    History {
        health: members.map(|member| (member.name.clone(), (member.health, member.health_since))).collect(),
        available_since: plan.view.cluster.available_since,
        unavailable_since: false_since(available, before.unavailable_since),
        unready_since: false_since(ready, before.unready_since),
    }
}

fn stalled(
    observed: &Observation,
    plan: &Plan,
    waits: &[Wait],
    ready: &Condition,
    unready_since: Option<Timestamp>,
) -> Condition {
    for wait in waits {
        if let Some(reason) = wait.stall_reason() {
            return Condition::new(true, reason, wait.to_string());
        }
    }
    let Some(unready_since) = unready_since else { return Condition::new(false, "AtRest", "there is nothing to do") };
    let deadline = observed.cluster.spec.progress_deadline;
    if observed.since(unready_since.max(plan.ledger.progressed)) < deadline {
        return Condition::new(false, "Progressing", "the cluster is moving towards its spec");
    }
    let mut causes = vec![ready.message.clone()];
    causes.extend(waits.iter().map(Wait::to_string));
    Condition::new(true, "NoProgress", format!("no progress for over {deadline}s: {}", causes.join("; ")))
}
