//! How each of `spec.requests` stands.

use crate::Timestamp;
use crate::model::{Handover, RequestKind};
use crate::situation::Situation;
use crate::text::rfc3339;

#[derive(Clone, Debug, PartialEq)]
pub struct RequestReport {
    pub kind: RequestKind,
    pub at: Timestamp,
    pub phase: RequestPhase,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RequestPhase {
    Scheduled,
    InProgress,
    Done,
    Refused,
}

pub(super) fn all(situation: Situation) -> Vec<RequestReport> {
    let Some(asked) = &situation.spec().requests else { return Vec::new() };
    let times = [
        (RequestKind::Restart, asked.restart),
        (RequestKind::Defragment, asked.defragment),
        (RequestKind::MoveLeader, asked.move_leader.as_ref().map(|request| request.at)),
        (RequestKind::Replace, asked.replace.as_ref().map(|request| request.at)),
    ];
    let mut reports = Vec::new();
    for (kind, at) in times {
        let Some(at) = at else { continue };
        let (phase, message) = if at > situation.observed.now {
            (RequestPhase::Scheduled, format!("it begins at {}", rfc3339(at)))
        } else {
            progress(situation, kind, at)
        };
        reports.push(RequestReport { kind, at, phase, message });
    }
    reports
}

fn progress(situation: Situation, kind: RequestKind, at: Timestamp) -> (RequestPhase, String) {
    let ledger = situation.ledger;
    let taken = &ledger.requests;
    let untaken = || (RequestPhase::InProgress, "it begins once the cluster has a leader".into());
    match kind {
        RequestKind::Restart => match &taken.restart {
            Some(restarts) => members_left(restarts.left.keys().map(String::as_str), "restarted"),
            None => untaken(),
        },
        RequestKind::Defragment if taken.defragment.is_none() => untaken(),
        RequestKind::Defragment => members_left(taken.to_defragment(), "defragmented"),
        RequestKind::MoveLeader => match &taken.move_leader {
            Some(handover) if !situation.is_new_request(at, Some(handover.at)) => progress_of_handover(handover),
            Some(_) | None => untaken(),
        },
        RequestKind::Replace => {
            let named = ledger.members.iter().filter(|member| situation.is_asked_to_be_replaced(member));
            match (members_left(named.map(|member| member.name.as_str()), "replaced"), unknown_member(situation)) {
                ((RequestPhase::Done, _), Some(name)) => {
                    (RequestPhase::Refused, format!("there was no member {name} at that time"))
                }
                (progress, _) => progress,
            }
        }
    }
}

fn progress_of_handover(handover: &Handover) -> (RequestPhase, String) {
    if let Some(from) = &handover.from {
        return (RequestPhase::InProgress, format!("{from} has yet to hand over"));
    }
    if !handover.refused {
        return (RequestPhase::Done, "nothing is left to do".into());
    }
    match &handover.to {
        Some(to) => (RequestPhase::Refused, format!("there is no member {to}")),
        None => (RequestPhase::Refused, "there is no other member to lead".into()),
    }
}

/// One that the request for a replacement names by mistake. A request from before this cluster is no mistake.
fn unknown_member(situation: Situation<'_>) -> Option<&str> {
    let ledger = situation.ledger;
    let request = situation.spec().requests.as_ref()?.replace.as_ref()?;
    let is_unknown = |name: &&String| match ledger.member(name) {
        Some(member) => member.created > request.at,
        None => situation.names().number(name).map_or(!ledger.adopted.contains(name), |number| number >= ledger.next),
    };
    let is_for_this_cluster = ledger.born.is_some_and(|born| born <= request.at);
    if is_for_this_cluster { request.members.iter().find(is_unknown).map(String::as_str) } else { None }
}

fn members_left<'a>(names: impl Iterator<Item = &'a str>, done: &str) -> (RequestPhase, String) {
    let names: Vec<_> = names.collect();
    if names.is_empty() {
        (RequestPhase::Done, format!("no member is left to be {done}"))
    } else {
        (RequestPhase::InProgress, format!("yet to be {done}: {}", names.join(", ")))
    }
}
