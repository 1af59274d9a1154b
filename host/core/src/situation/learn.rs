//! Bringing the ledger up to date with the evidence. It only records what has happened.

use super::Situation;
use crate::model::{
    Action, Alarm, Change, Intent, LAST_NUMBER, Ledger, MOST_MEMBERS, Member, Membership, Observation, RestoreSource,
    Role, TemplateHash, Upgrade, Volume, reported_revision,
};
use std::collections::BTreeSet;

pub(crate) fn learn(observed: &Observation, stored: &Ledger) -> Ledger {
    let before = Situation { observed, ledger: stored };
    let mut ledger = stored.clone();
    learn_of_cluster(before, &mut ledger);
    learn_restore(before, &mut ledger);
    learn_from_objects(before, &mut ledger);
    learn_of_members(before, &mut ledger);
    forget_erased_members(observed, &mut ledger);
    forget_unused_templates(before, &mut ledger);
    for template in ledger.templates.values_mut() {
        template.defaults = before.present_defaults(template);
    }
    forget_finished_work(observed, &mut ledger);
    ledger.requests = Situation { observed, ledger: &ledger }.learn_requests();
    if ledger.members != stored.members || ledger.requests != stored.requests {
        ledger.progressed = observed.now;
    }
    ledger
}

fn learn_of_cluster(before: Situation, ledger: &mut Ledger) {
    let observed = before.observed;
    if let Some(membership) = before.membership() {
        ledger.formed = true;
        ledger.cluster_id = Some(membership.cluster_id);
        ledger.born.get_or_insert(observed.now);
        let full_since = ledger.full_since.unwrap_or(observed.now).min(observed.now);
        ledger.full_since = if before.is_raised(&Alarm::NoSpace) { Some(full_since) } else { None };
    }
    ledger.downgrading = before.is_downgrading();
    ledger.upgrade = upgrade_asked_for(before);
    // Release 0.1 did not record it, and what is on already is no edit.
    let has_password = observed.credentials.installed.content.passwords.current.is_some();
    ledger.goal.authentication |= has_password && before.spec().wants_authentication();
}

fn learn_of_members(before: Situation, ledger: &mut Ledger) {
    let stored = before.ledger;
    let membership = before.membership();
    let is_reviving = stored.formed && stored.cluster_id.is_none();
    let is_behind_volumes = ledger.next > stored.next;
    if is_behind_volumes {
        end_overtaken_joins(ledger);
    }
    if membership.is_some() || is_reviving || is_behind_volumes {
        enrol_strays(before, ledger);
    }
    for member in &mut ledger.members {
        if let Some(membership) = membership {
            learn_role(before, membership, member);
        }
        learn_condition(before, member);
    }
    keep_newcomer_able_to_join(ledger);
    ledger.remember_adopted_names();
}

fn forget_finished_work(observed: &Observation, ledger: &mut Ledger) {
    let after = Situation { observed, ledger };
    let intent_is_over = after.ledger.intent.as_ref().is_some_and(|intent| is_over(after, intent));
    let move_is_over = after.ledger.moved.as_ref().is_some_and(|attempt| after.is_move_over(attempt));
    if intent_is_over {
        ledger.intent = None;
    }
    if move_is_over {
        ledger.moved = None;
    }
}

fn upgrade_asked_for(situation: Situation) -> Option<Upgrade> {
    let Situation { observed, ledger } = situation;
    let minor = situation.next_minor()?;
    let has_data_to_back_up = situation.spec().backup.is_some() && ledger.should_serve();
    if !has_data_to_back_up || ledger.goal_template()?.version.minor == minor {
        return None;
    }
    match ledger.upgrade {
        Some(earlier) if earlier.minor == minor => Some(Upgrade { since: earlier.since.min(observed.now), ..earlier }),
        Some(_) | None => Some(Upgrade { minor, since: observed.now, was_held: false }),
    }
}

fn learn_restore(situation: Situation, ledger: &mut Ledger) {
    if !ledger.restoring {
        return;
    }
    match situation.restore_result() {
        Some(Ok(lineage)) => {
            ledger.descend_from(lineage);
            ledger.restoring = false;
            ledger.restoring_revision = None;
            if ledger.fenced.is_none() {
                ledger.restored_from = situation.spec().restore.as_ref().map(RestoreSource::hash);
            }
            ledger.formed = true;
            // The restored data holds the membership, so the founder starts as a member that has run before.
            for founder in &mut ledger.members {
                founder.started = true;
                founder.version = ledger.templates.get(&founder.template).map(|template| template.version);
            }
        }
        Some(Err(why)) => ledger.restoring_revision = reported_revision(&why).or(ledger.restoring_revision),
        None => {}
    }
}

/// A ledger that is older than the cluster must not let it form again, or a member start on an empty disk.
fn learn_from_objects(situation: Situation, ledger: &mut Ledger) {
    let boot = situation.boot_in_force().filter(|boot| boot.existing && !ledger.restoring);
    let mut has_run = boot.is_some();
    for volume in situation.observed.volumes.values().filter(|volume| !situation.is_foreign(&volume.object)) {
        let Some(memo) = volume.memo() else { continue };
        has_run = true;
        ledger.next = ledger.next.max(memo.next.min(LAST_NUMBER));
        ledger.born = ledger.born.max(memo.born);
        if let Some(member) = ledger.members.iter_mut().find(|member| volume.object.member() == Some(&member.name)) {
            member.started = true;
            member.version.get_or_insert(memo.version);
            if member.role == Role::Pending {
                // As for a stray, until etcd says.
                member.role = Role::Voter;
            }
        }
    }
    if has_run {
        ledger.restoring = false;
    }
    if has_run && !ledger.formed {
        ledger.formed = true;
        for founder in ledger.members.iter_mut().filter(|member| member.is_in_etcd()) {
            founder.started = true;
        }
    }
}

/// Members join one at a time. So once a later one has been made, any that the ledger shows as joining has been promoted
/// or removed, and must not be made again. It counts as a voter until etcd says which.
fn end_overtaken_joins(ledger: &mut Ledger) {
    for member in ledger.members.iter_mut().filter(|member| matches!(member.role, Role::Pending | Role::Learner)) {
        member.role = Role::Voter;
        member.started = true;
    }
}

/// Records each member of this incarnation that the ledger lacks, so that nothing leaks. There are such members when
/// the ledger was lost, or restored from a backup older than the cluster, or when a request arrived late.
pub(crate) fn enrol_strays(situation: Situation, ledger: &mut Ledger) {
    let mut strays = BTreeSet::new();
    for name in traces(situation).filter(|name| ledger.member(name).is_none()) {
        let number = situation.names().number(name);
        let memo = labelled_volume(situation, name).and_then(Volume::memo);
        let was_taken_over =
            memo.and_then(|memo| memo.origin).is_some_and(|origin| origin.check(situation.names()).is_ok());
        if number.is_some_and(|number| number < LAST_NUMBER) || was_taken_over {
            strays.insert((number, name));
        }
    }
    for (number, name) in strays.into_iter().take(MOST_MEMBERS.saturating_sub(ledger.members.len())) {
        let volume = labelled_volume(situation, name);
        let mut member = Member::new(name.into(), Role::Voter, situation.observed.now);
        member.started = true;
        member.disowned = volume.is_none() && situation.member_object(name).is_none();
        // What it runs now, which need not be the goal: the spec may have been edited since.
        member.trusted = Some(match situation.pod(name) {
            Some(pod) => pod.template().unwrap_or_default(),
            None => ledger.goal.template.clone(),
        });
        if let Some(memo) = volume.and_then(Volume::memo) {
            ledger.next = ledger.next.max(memo.next.min(LAST_NUMBER));
            member.version = Some(memo.version);
            member.origin = memo.origin.filter(|origin| origin.check(situation.names()).is_ok());
        }
        ledger.enrol(number.unwrap_or(0), member);
    }
}

/// The name of each member that has an object of this incarnation, or a place in etcd's membership.
fn traces(situation: Situation<'_>) -> impl Iterator<Item = &str> {
    let observed = situation.observed;
    let is_in_use = |volume: &&Volume| {
        // A borrowed volume outlives its member. Release 0.1 recorded neither that nor the cluster.
        let memo_says_so = || volume.memo().is_some_and(|memo| !memo.retired && memo.cluster.is_some());
        !volume.is_borrowed() || memo_says_so()
    };
    let volumes = observed.volumes.values().filter(is_in_use).map(|volume| &volume.object);
    let pods = observed.pods.values().map(|pod| &pod.object);
    let staying = volumes.chain(pods).filter(|object| !object.deleting);
    // One that is being deleted stays until its finalizer is taken off.
    let member_objects = observed.members.values().filter(|object| !object.deleting || object.is_protected());
    let objects = staying.chain(member_objects).filter(move |object| !situation.is_foreign(object));
    let peers = situation.membership().into_iter().flat_map(|membership| &membership.peers);
    let listed = peers.flat_map(|peer| &peer.urls).filter_map(move |url| situation.names().member_at(url));
    objects.filter_map(|object| object.member()).chain(listed)
}

fn labelled_volume<'a>(situation: Situation<'a>, member: &str) -> Option<&'a Volume> {
    let mut volumes = situation.observed.volumes.values();
    volumes.find(|volume| volume.object.member() == Some(member) && !situation.is_foreign(&volume.object))
}

fn learn_role(situation: Situation, membership: &Membership, member: &mut Member) {
    // By ID first: someone may have given the member another URL, and that must not read as its removal.
    let by_id = membership.peers.iter().find(|peer| Some(peer.id) == member.id);
    match by_id.or_else(|| situation.find_peer(membership, &member.name)) {
        Some(peer) => {
            member.id = Some(peer.id);
            member.role = if peer.learner { Role::Learner } else { Role::Voter };
            member.started |= peer.started;
        }
        None if member.role == Role::Pending => {}
        None => member.role = Role::Removed,
    }
}

fn learn_condition(situation: Situation, member: &mut Member) {
    let underway = situation.ledger.action_underway();
    let cluster = situation.observed.cluster.uid();
    let is_owned = situation.member_object(&member.name).is_some_and(|object| object.is_owned_by(cluster));
    if is_owned && underway != Some(Action::Disown(member.name.clone())) {
        member.disowned = false;
        member.disowned_for = None;
    }
    let Some(pod) = situation.staying_pod(&member.name) else { return };
    // A restart that never happened, or that a backup tool has undone, leaves the member on its old template.
    if let Some(running) = pod.template()
        && situation.ledger.templates.contains_key(&running)
        && underway != Some(Action::Restart(member.name.clone()))
    {
        member.template = running;
    }
    // A ledger from before its promotion would have nobody to ask for the member list.
    if member.role == Role::Learner
        && situation.membership().is_none()
        && situation.probe(member).is_some_and(|probe| probe.read && !probe.learner)
    {
        member.role = Role::Voter;
    }
    if let Some(probe) = situation.probe(member)
        && member.id.is_some()
    {
        member.version = Some(probe.version);
        if probe.read && pod.runs(&member.template) {
            member.trusted = Some(member.template.clone());
        }
    }
}

/// A member that is added during a hold has an older template. If the last that ran it leaves first, etcd may move on
/// to a version that turns the newcomer away. So it follows the others.
fn keep_newcomer_able_to_join(ledger: &mut Ledger) {
    let minor = |member: &Member| ledger.templates.get(&member.template).map(|template| template.version.minor);
    let in_etcd = ledger.members_in_etcd();
    let Some(oldest) = in_etcd.min_by_key(|member| (minor(member), member.template == ledger.goal.template)) else {
        return;
    };
    let is_left_behind = |member: &Member| {
        member.role == Role::Pending && member.template != ledger.goal.template && minor(member) < minor(oldest)
    };
    if let Some(place) = ledger.members.iter().position(is_left_behind) {
        ledger.members[place].template = oldest.template.clone();
    }
}

fn forget_erased_members(observed: &Observation, ledger: &mut Ledger) {
    if ledger.members.iter().all(|member| member.role != Role::Removed) {
        return;
    }
    // By the new ledger, since only that says which volume is a stray's.
    let situation = Situation { observed, ledger };
    let is_kept = |member: &&Member| member.role != Role::Removed || !is_erased(situation, member);
    ledger.members = situation.ledger.members.iter().filter(is_kept).cloned().collect();
}

/// Whether nothing is left of a removed member that is the operator's to delete.
fn is_erased(situation: Situation, member: &Member) -> bool {
    let object_is_gone =
        situation.member_object(&member.name).is_none_or(|object| object.deleting && !object.is_protected());
    let pod_is_gone = situation.pod(&member.name).is_none_or(|pod| pod.forced);
    let is_given_back = |volume: &Volume| volume.is_borrowed() && volume.memo().is_none_or(|memo| memo.retired);
    let volume_is_gone =
        situation.volume(&member.name).is_none_or(|volume| volume.object.deleting || is_given_back(volume));
    object_is_gone && pod_is_gone && volume_is_gone
}

fn forget_unused_templates(situation: Situation, ledger: &mut Ledger) {
    let Ledger { templates, members, goal, .. } = ledger;
    let uses = |member: &Member, hash: &TemplateHash| {
        member.template == *hash || situation.pod(&member.name).is_some_and(|pod| pod.runs(hash))
    };
    templates.retain(|hash, _| *hash == goal.template || members.iter().any(|member| uses(member, hash)));
}

fn is_over(situation: Situation, intent: &Intent) -> bool {
    let role = |name| situation.ledger.member(name).map_or(Role::Removed, |member| member.role);
    let has_finished = match &intent.change {
        Change::Disown(name) => situation.member_object(name).is_none_or(|object| !object.has_controller()),
        Change::Join(name) => role(name) != Role::Pending,
        Change::Promote(name) => role(name) != Role::Learner,
        Change::Retire(name) => role(name) == Role::Removed,
        Change::Restart { member, pod } => situation.staying_pod(member).is_none_or(|now| now.object.uid != *pod),
        Change::TransferLeadership { from, .. } => {
            let old_leader = situation.ledger.member(from).and_then(|member| member.id);
            situation.leader().is_some_and(|leader| Some(leader) != old_leader)
        }
        Change::Defragment { member, size_before } => {
            // A file with nothing to free keeps its size.
            let answer = situation.observed.defragmented.as_ref();
            let has_answered = answer.is_some_and(|(name, at)| name == member && *at >= intent.at);
            has_answered || situation.observed.probes.get(member).is_some_and(|probe| probe.db_size != *size_before)
        }
    };
    let is_from_the_future = intent.at > situation.observed.now + Intent::LAPSES_AFTER;
    has_finished || is_from_the_future || situation.observed.since(intent.at) > Intent::LAPSES_AFTER
}
