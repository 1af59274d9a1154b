//! Bringing the ledger up to date with the evidence. Nothing here is a choice: it only records what has happened.

use crate::decision::Action;
use crate::ledger::{Intent, Ledger, Seat};
use crate::observation::{Membership, Observation, Volume};
use crate::situation::Situation;
use crate::snapshot::Role;
use std::collections::BTreeSet;

pub(crate) fn learn(seen: &Observation, stored: &Ledger) -> Ledger {
    let before = Situation { seen, ledger: stored };
    let membership = before.membership();
    let mut ledger = stored.clone();
    if let Some(membership) = membership {
        ledger.formed = true;
        ledger.cluster_id = Some(membership.cluster_id);
    }
    if ledger.seeding && seen.seeder.as_ref().is_some_and(|seeder| seeder.result == Some(Ok(()))) {
        // The restored data holds the membership, so the founder starts as a member that has run before.
        (ledger.seeding, ledger.formed) = (false, true);
        ledger.seats.iter_mut().for_each(|seat| seat.started = true);
    }
    // Without a quorum, only a cluster that is coming back from its volumes takes in more of them.
    if membership.is_some() || stored.formed && stored.cluster_id.is_none() {
        enrol_strays(before, &mut ledger);
    }
    for seat in &mut ledger.seats {
        if let Some(membership) = membership {
            learn_role(before, membership, seat);
        }
        learn_condition(before, seat);
    }
    ledger.seats.retain(|seat| seat.role != Role::Removed || !is_erased(before, seat));
    let in_use = |revision: &String| {
        let of_seat = |seat: &Seat| {
            seat.revision == *revision || before.pod(&seat.name).is_some_and(|pod| pod.revision == *revision)
        };
        *revision == ledger.goal.revision || ledger.seats.iter().any(of_seat)
    };
    ledger.templates.retain(|revision, _| in_use(revision));
    let after = Situation { seen, ledger: &ledger };
    if ledger.intent.as_ref().is_some_and(|intent| is_over(after, intent)) {
        ledger.intent = None;
    }
    if ledger.seats != stored.seats {
        ledger.progressed = seen.now;
    }
    ledger
}

/// Gives a seat to each member of this incarnation that has none, so that nothing leaks. There are such members when
/// the ledger was lost, or restored from a backup older than the cluster, or when a request arrived late.
pub(crate) fn enrol_strays(situation: Situation, ledger: &mut Ledger) {
    let (seen, names) = (situation.seen, situation.names());
    let volumes = seen.volumes.values().filter(|volume| !volume.borrowed).map(|volume| &volume.object);
    let staying = volumes.chain(seen.pods.values().map(|pod| &pod.object)).filter(|object| !object.deleting);
    // One that is being deleted stays until its finalizer is taken off.
    let held = seen.members.values().filter(|member| !member.object.deleting || member.finalizer);
    let objects = staying.chain(held.map(|member| &member.object)).filter(|object| !situation.is_foreign(object));
    let urls = situation.membership().into_iter().flat_map(|it| &it.peers).flat_map(|peer| &peer.urls);
    let members =
        objects.filter_map(|object| object.member.as_deref()).chain(urls.filter_map(|it| names.member_at(it)));
    let memo = |name: &str| {
        let is_its = |it: &&Volume| it.object.member.as_deref() == Some(name) && !situation.is_foreign(&it.object);
        seen.volumes.values().find(is_its).map(|volume| volume.memo.as_ref())
    };
    let was_adopted = |name: &str| memo(name).flatten().is_some_and(|memo| memo.origin.is_some());
    let strays =
        members.filter(|name| ledger.seat(name).is_none() && (names.number(name).is_some() || was_adopted(name)));
    for (number, name) in strays.map(|name| (names.number(name), name.to_owned())).collect::<BTreeSet<_>>() {
        let (has_volume, memo) = (memo(&name).is_some(), memo(&name).flatten());
        ledger.next = ledger.next.max(memo.map_or(0, |memo| memo.next));
        let seat = Seat {
            origin: memo.and_then(|memo| memo.origin.clone()),
            created: seen.now,
            started: true,
            disowned: !has_volume && situation.member(&name).is_none(),
            version: memo.map(|memo| memo.version),
            // What it runs now, which need not be the goal: the spec may have been edited since.
            trusted: Some(situation.pod(&name).map_or(&ledger.goal.revision, |pod| &pod.revision).clone()),
            name,
            ..Seat::default()
        };
        ledger.enrol(number.unwrap_or(0), seat);
    }
}

fn learn_role(situation: Situation, membership: &Membership, seat: &mut Seat) {
    // By ID first: someone may have given the member another URL, and that must not read as its removal.
    let by_id = membership.peers.iter().find(|peer| Some(peer.id) == seat.id);
    match by_id.or_else(|| situation.find_peer(membership, &seat.name)) {
        Some(peer) => {
            seat.id = Some(peer.id);
            seat.role = if peer.learner { Role::Learner } else { Role::Voter };
            seat.started |= peer.started;
        }
        None if seat.role == Role::Pending => {}
        None => seat.role = Role::Removed,
    }
}

fn learn_condition(situation: Situation, seat: &mut Seat) {
    let is_underway = |action| situation.ledger.intent.as_ref().is_some_and(|intent| intent.action == action);
    let is_owned = situation.member(&seat.name).is_some_and(|it| it.object.is_owned_by(&situation.seen.cluster.uid));
    if is_owned && !is_underway(Action::Disown(seat.name.clone())) {
        seat.disowned = false;
    }
    // A restart that never happened, or that a backup tool has undone, leaves the member on its old template.
    if let Some(pod) = situation.pod(&seat.name).filter(|pod| !pod.object.deleting)
        && situation.ledger.templates.contains_key(&pod.revision)
        && !is_underway(Action::Restart(seat.name.clone()))
    {
        seat.revision.clone_from(&pod.revision);
    }
    let (Some(probe), Some(pod)) = (situation.probe(seat), situation.pod(&seat.name)) else { return };
    if seat.id.is_some() && !pod.object.deleting {
        seat.version = Some(probe.version);
        if probe.read && pod.revision == seat.revision {
            seat.trusted = Some(seat.revision.clone());
        }
    }
}

/// Whether nothing is left of a removed member that is the operator's to delete.
fn is_erased(situation: Situation, seat: &Seat) -> bool {
    situation.member(&seat.name).is_none_or(|member| member.object.deleting && !member.finalizer)
        && situation.pod(&seat.name).is_none_or(|pod| pod.forced)
        && situation.volume(&seat.name).is_none_or(|volume| volume.object.deleting || volume.borrowed)
}

fn is_over(situation: Situation, intent: &Intent) -> bool {
    let role = |name| situation.ledger.seat(name).map_or(Role::Removed, |seat| seat.role);
    let ending = intent.ending.as_deref().unwrap_or_default();
    let finished = match &intent.action {
        Action::Disown(name) => situation.member(name).is_none_or(|member| member.object.owner.is_none()),
        Action::Join(name) => role(name) != Role::Pending,
        Action::Promote(name) => role(name) != Role::Learner,
        Action::Retire(name) => role(name) == Role::Removed,
        Action::Restart(name) => situation.pod(name).is_none_or(|pod| pod.object.uid != ending || pod.object.deleting),
        Action::TransferLeadership(_) => situation
            .leader()
            .is_some_and(|leader| situation.ledger.seat(ending).is_none_or(|seat| seat.id != Some(leader))),
        Action::Defragment(name) => {
            situation.seen.probes.get(name).is_some_and(|probe| probe.db_size.to_string() != ending)
        }
        _ => true,
    };
    finished || situation.seen.now.saturating_sub(intent.at) > Intent::LAPSES_AFTER
}
