//! No data is lost, members stay few, and nothing that is someone else's is touched.

use super::{Moment, Oracle, Verdict, insist};
use crate::world::{Flaw, Machine, World};
use quorate_core::Timestamp;
use quorate_core::model::{Kind, Ledger, Member, Object, Phase, Role, TemplateHash, Write, keys};

/// Seconds that the operator gets to make a member's Pod again.
const TIME_TO_BRING_BACK: u64 = 30;

/// The one exception is a volume with no owner, which a new member may borrow.
pub(super) fn leaves_others_objects_alone(world: &World, object: &Object, write: &Write) -> Verdict {
    if !world.planted.contains(&object.uid) {
        return Ok(());
    }
    let is_allowed = if object.annotation(keys::BORROWED).is_some() {
        !matches!(write, Write::Evict(_) | Write::Delete { .. })
    } else {
        object.kind == Kind::Volume && object.metadata.labels.is_empty() && object.metadata.controller.is_none()
    };
    insist(is_allowed, || format!("{object} belongs to someone else, and was changed"))
}

pub(super) fn has_its_own_volume(world: &World, member: &str) -> Verdict {
    let is_foreign = world.volume_of(member).is_some_and(|volume| {
        world.planted.contains(&volume.object.uid) && volume.object.annotation(keys::BORROWED).is_none()
    });
    insist(!is_foreign || world.manifest.storage.memory, || format!("{member} was started on someone else's volume"))
}

pub(super) fn is_new(world: &World, member: &str) -> Verdict {
    let is_listed = world.etcd.raft.peers.iter().any(|peer| world.name_of(peer.id) == member);
    let has_voted = world.machines.get(member).is_some_and(|machine| machine.has_voted);
    insist(!(is_listed && has_voted), || format!("{member} was given an empty volume"))
}

pub(super) fn keeps_data(world: &World, deleted: &Object, member: &str) -> Verdict {
    if world.peer_of(member).is_none() {
        return Ok(());
    }
    let machine = &world.machines[member];
    let pod_is_live = world.api.pods.get(member).is_some_and(|pod| pod.phase != Phase::Finished);
    let stops_it = deleted.kind == Kind::Pod && pod_is_live;
    let takes_data = deleted.kind == Kind::Volume || (stops_it && world.manifest.storage.memory);
    insist(!(takes_data && machine.has_voted), || format!("the data of {member} was deleted while it was a member"))?;
    insist(!(stops_it && machine.has_stop_hook), || format!("{member} was stopped, and so left the cluster"))
}

impl Oracle {
    pub(super) fn judge_new_member(&mut self, world: &World, name: &str) -> Verdict {
        // A create cannot be made conditional. One that arrives late leaves an empty object, which must then go.
        if world.ledger().is_none_or(|ledger| ledger.member(name).is_none()) {
            self.created_late.insert(name.into());
            return Ok(());
        }
        self.created_late.remove(name);
        let counts = |member: &&Object| {
            let is_fenced = world.recovery.fenced.contains(&member.name);
            !member.deleting && !is_fenced && !self.created_late.contains(&member.name)
        };
        let count = world.api.members.values().filter(counts).count() + 1;
        insist(count <= self.most_replicas + 1, || format!("there are {count} members"))
    }
}

pub(super) fn enrols_within_bounds(world: &World, next: &Ledger) -> Verdict {
    let Some(present) = world.ledger() else { return Ok(()) };
    let is_enrolled = |member: &Member| member.role == Role::Pending && present.member(&member.name).is_none();
    if !next.members.iter().any(is_enrolled) {
        return Ok(());
    }
    let joining = next.members.iter().filter(|member| matches!(member.role, Role::Pending | Role::Learner)).count();
    insist(joining == 1, || format!("{joining} members were joining at once"))?;
    let count = next.members.len();
    let cap = next.goal.replicas as usize + usize::from(world.manifest.room_for_spare);
    insist(count <= cap, || format!("{count} members were made for {} replicas", next.goal.replicas))
}

/// A spec that crashes etcd must not reach a majority of members that could otherwise run.
pub(super) fn contains_broken_spec(world: &World, then: &Moment, next: &Ledger) -> Verdict {
    let before = world.ledger().map_or(0, |present| count_broken_voters(world, present));
    let after = count_broken_voters(world, next);
    let spreads = before > 0 && after > before;
    let costs_quorum = 2 * after >= world.etcd.raft.voters().count() && world.etcd.has_served();
    insist(!(spreads && costs_quorum && then.is_current(world)), || "a broken spec was rolled out to a majority".into())
}

fn count_broken_voters(world: &World, ledger: &Ledger) -> usize {
    let is_broken = |hash: &TemplateHash| ledger.templates.get(hash).is_some_and(|found| Flaw::Broken.is_in(found));
    let is_kept_down = |member: &&Member| {
        let running = world.staying_pod(&member.name).and_then(|pod| pod.template());
        let has_broken_spec = is_broken(&member.template) || running.as_ref().is_some_and(is_broken);
        let machine = world.machines.get(&member.name);
        let could_run = machine.is_some_and(|machine| {
            machine.sound_disk().is_some_and(|disk| disk.fills.is_none()) && machine.fault.is_none()
        });
        member.role == Role::Voter && has_broken_spec && could_run
    };
    ledger.members.iter().filter(is_kept_down).count()
}

pub(super) fn acknowledged_writes_are_kept(world: &World) -> Verdict {
    let is_voter = |id| world.etcd.raft.peer(id).is_some_and(|peer| !peer.learner);
    let mut disks = world.machines.values().filter_map(|machine| machine.disk.as_ref());
    let is_kept = disks.any(|disk| is_voter(disk.id) && disk.data.index >= world.etcd.acknowledged);
    let is_owed = world.etcd.has_served() && !world.is_deleted();
    insist(is_kept || !is_owed, || "no voter holds the last acknowledged write".into())
}

pub(super) fn clients_reach_only_voters(world: &World) -> Verdict {
    for learner in world.etcd.raft.peers.iter().filter(|peer| peer.learner) {
        let name = world.name_of(learner.id);
        let gets_clients = world.api.pods.get(name).is_some_and(|pod| world.api.routes_clients_to(pod));
        insist(!gets_clients, || format!("the client Service selects the learner {name}"))?;
    }
    Ok(())
}

/// One that has all that it takes to run, but for its Pod.
pub fn member_without_pod(world: &World) -> Option<(&String, &Machine)> {
    if world.is_stopped() || world.recovery.expected.is_some() || world.is_deleted() || world.api.cluster.gone {
        return None;
    }
    world.machines.iter().find(|(name, machine)| {
        let has_volume = world.volume_of(name).is_some_and(|volume| !volume.object.deleting);
        let has_data = machine.has_voted && world.peer_of(name).is_some() && has_volume;
        has_data && !world.api.pods.contains_key(*name) && !world.recovery.fenced.contains(*name)
    })
}

/// Judges what was not done, whatever the policies are. `hindered` is when the operator last had an excuse.
pub fn pods_come_back(world: &World, hindered: Timestamp) -> Verdict {
    let Some((name, machine)) = member_without_pod(world) else { return Ok(()) };
    let waited = world.now - machine.pod_removed.max(hindered);
    insist(waited < TIME_TO_BRING_BACK, || format!("the Pod of {name} was withheld"))
}
