//! What a pass has to say. The host computes it from what it saw, so no policy can make a cluster look well.

mod backups;
mod progress;
mod readiness;
mod requests;
mod rollout;
mod spread;
mod timers;
mod warnings;

pub use backups::{Backups, Verified};
pub use requests::{RequestPhase, RequestReport};
pub use rollout::{Activity, Rollout};

use crate::Timestamp;
use crate::model::{Alarm, Cause, History, Hold, Observation, Outcome, Version, Wait, Warning};
use crate::plan::{Plan, SnapshotStatus, UserStatus};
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
    pub held: Condition,
    pub spread: Option<Condition>,
    /// Each is among the waits too.
    pub holds: Vec<Hold>,
    /// The steps that failed, then what the plan waits for, and then what only takes time.
    pub waits: Vec<Wait>,
    pub rollout: Option<Rollout>,
    pub requests: Vec<RequestReport>,
    pub warnings: Vec<Warning>,
    /// How the schedule stands, if there is one.
    pub backups: Option<Backups>,
    /// For the EtcdSnapshots that are not over yet.
    pub snapshots: Vec<SnapshotStatus>,
    pub users: Vec<UserStatus>,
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
        let situation = Situation { observed, ledger: &plan.ledger };
        let rollout = rollout::rollout(situation, &plan.view);
        let requests = requests::all(situation);
        let ready = readiness::ready(observed, plan, &waits, rollout.as_ref(), &requests);
        if ready.holds {
            waits.retain(|wait| *wait != Wait::Paused);
        }
        let available = available(observed, plan);
        let holds: Vec<_> = waits.iter().filter_map(Wait::hold).cloned().collect();
        let held = progress::held(&holds);
        let history = history(observed, plan, &available, &ready, &held);
        let stalled = progress::stalled(observed, plan, &waits, &ready, &history);
        waits.extend(timers::all(situation, &plan.view, &waits, rollout.as_ref(), &requests));
        Self {
            initialized: initialized(plan),
            spread: spread::spread(situation),
            warnings: warnings::all(observed, plan),
            backups: Backups::new(observed, plan, outcomes),
            snapshots: backups::snapshot_statuses(plan, outcomes),
            users: user_statuses(plan, outcomes),
            available,
            ready,
            stalled,
            held,
            holds,
            waits,
            rollout,
            requests,
            history,
        }
    }
}

fn user_statuses(plan: &Plan, outcomes: &[Outcome]) -> Vec<UserStatus> {
    let mut statuses = plan.users.clone();
    for outcome in outcomes {
        if let Cause::User(name) = &outcome.step.cause
            && let Some(error) = outcome.fault()
            && let Some(status) = statuses.iter_mut().find(|status| status.name == *name)
        {
            status.ready = Some(Condition::new(false, "Failed", format!("{}: {error}", outcome.step.summary)));
        }
    }
    statuses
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
    if situation.is_raised(&Alarm::Corrupt) {
        return Condition::new(false, "Corrupt", "etcd refuses writes under a CORRUPT alarm");
    }
    let healthy = plan.view.healthy_voters().count();
    let reason = match situation.outage() {
        Some(_) | None if healthy > 0 => "ReadSucceeded",
        Some(Outage::Unreachable(_)) => "Unreachable",
        Some(Outage::LoginRefused(_) | Outage::CertificateRefused(_)) => "CannotLogIn",
        Some(Outage::Mendable | Outage::NoQuorum) | None => "NoQuorum",
    };
    Condition::new(healthy > 0, reason, format!("{healthy} of {} voters are healthy", plan.view.voters().count()))
}

fn history(observed: &Observation, plan: &Plan, available: &Condition, ready: &Condition, held: &Condition) -> History {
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
        held_since: if held.holds { Some(before.held_since.unwrap_or(observed.now)) } else { None },
        released: if before.held_since.is_some() && !held.holds { Some(observed.now) } else { before.released },
        edit: plan.edit.as_ref().map(|edit| (edit.id.clone(), edit.since)),
        version: common_version(observed, plan),
        was_paused: observed.cluster.spec.paused && !ready.holds,
    }
}

/// The version that every member runs, and since when.
fn common_version(observed: &Observation, plan: &Plan) -> Option<(Version, Timestamp)> {
    let mut versions = plan.ledger.members.iter().filter_map(|member| member.version);
    let version = versions.next()?;
    let is_stopped = plan.ledger.goal.replicas == 0;
    if is_stopped || versions.any(|other| other != version) {
        return None;
    }
    let unchanged = observed.cluster.history.version.filter(|(earlier, _)| *earlier == version);
    Some(unchanged.unwrap_or((version, observed.now)))
}
