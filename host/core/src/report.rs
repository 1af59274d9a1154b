//! A cluster's conditions. The host computes them from what it saw, so no policy can make a cluster look well.

use crate::Timestamp;
use crate::observation::{History, Observation};
use crate::plan::Plan;
use crate::snapshot::{Member, Ownership, Role};
use crate::version::Version;
use crate::wait::Wait;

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
    pub waiting_for: Vec<String>,
    /// To be given back in the next observation.
    pub history: History,
}

fn condition(holds: bool, reason: &'static str, message: impl Into<String>) -> Condition {
    Condition { holds, reason, message: message.into() }
}

impl Report {
    /// To be made once the plan's agenda has been worked through.
    pub fn new(seen: &Observation, plan: &Plan) -> Self {
        let failures: Vec<Wait> = plan.agenda.failures().collect();
        let snapshot = &plan.snapshot;
        let (voters, healthy) = (snapshot.voters().count(), snapshot.healthy_voters().count());
        let mut waits: Vec<&Wait> = failures.iter().chain(&plan.waits).collect();
        let ready = match shortfall(seen, plan, &waits) {
            Some((reason, message)) => condition(false, reason, message),
            None if snapshot.desired() == 0 => {
                condition(true, "Stopped", "replicas is 0; membership and data are kept")
            }
            None => condition(true, "MatchesSpec", "the running cluster matches the spec"),
        };
        waits.retain(|wait| !ready.holds || **wait != Wait::Paused);
        let unready_since = (!ready.holds).then(|| seen.cluster.history.unready_since.unwrap_or(seen.now));
        let tally = format!("{healthy} of {voters} voters are healthy");
        Self {
            initialized: match plan.ledger.formed {
                true => condition(true, "Formed", "the founding members have reached a quorum"),
                false => condition(false, "Forming", "the founding members have not reached a quorum yet"),
            },
            available: condition(healthy > 0, if healthy > 0 { "ReadSucceeded" } else { "NoQuorum" }, tally),
            stalled: stalled(seen, plan, &waits, &ready, unready_since),
            ready,
            waiting_for: waits.iter().map(ToString::to_string).collect(),
            history: History {
                health: snapshot.members.iter().map(|it| (it.name.clone(), (it.health, it.health_since))).collect(),
                available_since: snapshot.cluster.available_since,
                unavailable_since: (healthy == 0).then(|| seen.cluster.history.unavailable_since.unwrap_or(seen.now)),
                unready_since,
            },
        }
    }
}

fn stalled(seen: &Observation, plan: &Plan, waits: &[&Wait], ready: &Condition, since: Option<Timestamp>) -> Condition {
    if let Some((reason, wait)) = waits.iter().find_map(|wait| Some((wait.stall_reason()?, wait))) {
        return condition(true, reason, wait.to_string());
    }
    let deadline = seen.cluster.spec.progress_deadline;
    match since.map(|since| seen.now.saturating_sub(since.max(plan.ledger.progressed))) {
        None => condition(false, "AtRest", "there is nothing to do"),
        Some(idle) if idle < deadline => condition(false, "Progressing", "the cluster is moving towards its spec"),
        Some(_) => {
            let causes: Vec<_> =
                [ready.message.clone()].into_iter().chain(waits.iter().map(|it| it.to_string())).collect();
            condition(true, "NoProgress", format!("no progress for over {deadline}s: {}", causes.join("; ")))
        }
    }
}

/// The most telling way in which the running cluster differs from the spec.
fn shortfall(seen: &Observation, plan: &Plan, waits: &[&Wait]) -> Option<(&'static str, String)> {
    let (snapshot, ledger) = (&plan.snapshot, &plan.ledger);
    let first_wait = |otherwise: &str| waits.first().map_or(otherwise.into(), ToString::to_string);
    let (goal, template) = match &seen.cluster.spec.wanted {
        _ if seen.cluster.deleting => return Some(("Deleting", "the cluster is being deleted".into())),
        Err(why) => return Some(("InvalidSpec", why.clone())),
        Ok((goal, _)) if goal.replicas == 0 && seen.cluster.ledger.is_none() => return None,
        Ok((goal, _)) if *goal != ledger.goal => return Some(("SpecPending", first_wait("the spec has just changed"))),
        Ok(wanted) => wanted,
    };
    let obstacle = |wait: &&Wait| match wait {
        Wait::NotAdopted { .. } => Some(("AdoptionRefused", wait.to_string())),
        Wait::Adopting => Some(("Adopting", wait.to_string())),
        Wait::Restoring | Wait::RestoreFailed(_) => Some(("Restoring", wait.to_string())),
        Wait::BadCredentials(_) | Wait::CredentialsPending(_) => Some(("Credentials", wait.to_string())),
        _ => None,
    };
    if let Some(obstacle) = waits.iter().find_map(obstacle) {
        return Some(obstacle);
    }
    if goal.replicas == 0 {
        let running = ledger.seats.iter().find(|seat| seen.pods.contains_key(&seat.name));
        return running.map(|seat| ("Stopping", format!("{} has not stopped yet", seat.name)));
    }
    let any = |reason, describe: &dyn Fn(&Member) -> Option<String>| {
        snapshot.members.iter().find_map(|member| Some((reason, format!("{} {}", member.name, describe(member)?))))
    };
    let (members, desired) = (snapshot.members.len(), snapshot.desired());
    let serves = |member: &Member| seen.pods.get(&member.name).is_some_and(|pod| pod.ready && pod.serving);
    let is_small = |it: &Member| seen.volume_of(&it.name).is_some_and(|it| it.capacity < Some(goal.storage.bytes));
    let other_minor = |version: &&String| version.parse().is_ok_and(|it: Version| it.minor != template.version.minor);
    any("MemberUnhealthy", &|it| {
        it.problem.as_ref().filter(|_| it.role == Role::Voter).map(|it| format!("is not healthy ({it})"))
    })
    .or_else(|| any("Scaling", &|it| (it.role != Role::Voter).then(|| format!("has the role {}", it.role))))
    .or_else(|| any("Scaling", &|it| (it.ownership != Ownership::Owned).then(|| format!("is {}", it.ownership))))
    .or_else(|| (members != desired).then(|| ("Scaling", format!("there are {members} members of {desired}"))))
    .or_else(|| any("Replacing", &|it| it.replace.as_ref().map(|why| format!("must be replaced ({why})"))))
    .or_else(|| any("RollingOut", &|it| it.outdated.then(|| "runs an older spec".into())))
    .or_else(|| any("Alarm", &|it| it.alarms.first().map(|alarm| format!("has raised {alarm}"))))
    .or_else(|| any("WrongImage", &|it| it.version.as_ref().filter(other_minor).map(|it| format!("runs etcd {it}"))))
    .or_else(|| any("Resizing", &|it| is_small(it).then(|| "has a volume that is still growing".into())))
    .or_else(|| any("Starting", &|it| (!serves(it)).then(|| "does not serve clients yet".into())))
    .or_else(|| (!snapshot.cluster.membership_confirmed).then(|| ("Unconfirmed", "etcd gave no member list".into())))
}
