//! The judges. They read the truth of the world and the write in hand, and never the guard's view of either.

use crate::world::{Fault, World};
use quorate_core::Timestamp;
use quorate_core::ledger::Ledger;
use quorate_core::observation::{Kind, Object, Phase};
use quorate_core::snapshot::{EtcdId, Role};
use quorate_core::step::{Request, Write};
use std::collections::BTreeSet;

/// What was true when an operator observed. A fault that strikes between its check and its write is not its doing.
#[derive(Clone, Debug, Default)]
pub struct Moment {
    disturbances: u64,
    leader: Option<EtcdId>,
    up: BTreeSet<EtcdId>,
    full: bool,
}

#[derive(Clone, Default)]
pub struct Oracle {
    /// When a member that was up to date and running was restarted.
    needless_restarts: Vec<Timestamp>,
    /// When anything disruptive was done since the last fault or edit, which is counted here.
    churn: (u64, Vec<Timestamp>),
    most_replicas: usize,
}

fn insist(holds: bool, otherwise: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl World {
    pub fn moment(&self) -> Moment {
        Moment {
            disturbances: self.disturbances,
            leader: self.raft.leader,
            up: self.up(),
            full: self.no_space.is_some(),
        }
    }

    /// The members that are up, caught up, and not about to stop.
    fn up(&self) -> BTreeSet<EtcdId> {
        let staying = |name: &String| self.api.pods.get(name).is_some_and(|pod| !pod.object.deleting);
        let linked = self.hosts.iter().filter(|(name, host)| host.linked.is_some() && staying(name));
        let disks = linked.filter_map(|(_, host)| host.disk.as_ref());
        disks.filter(|disk| self.raft.leader.is_none() || disk.applied == self.committed).map(|disk| disk.id).collect()
    }

    fn goal_replicas(&self) -> usize {
        self.api.cluster.ledger.as_ref().map_or(0, |ledger| ledger.goal.replicas as usize)
    }

    /// Whether a majority of voters would still have its data and its node without this member's.
    pub fn can_spare(&self, name: &str) -> bool {
        let intact = |id: EtcdId| {
            let Some(other) = self.name_of(id).filter(|other| *other != name) else { return false };
            let doomed = self.wish.storage.memory && self.api.pods.get(other).is_none_or(|it| it.object.deleting)
                || !self.wish.storage.memory && self.api.volume_of(other).is_none_or(|it| it.object.deleting);
            let host = &self.hosts.get(other).filter(|host| !doomed && !host.has(&[Fault::Lost]));
            host.is_some_and(|host| host.has_voted && host.disk.as_ref().is_some_and(|disk| !disk.corrupt))
        };
        2 * self.raft.voters().filter(|peer| intact(peer.id)).count() > self.raft.voters().count()
    }

    /// How the world differs from what the user asked for.
    pub fn shortfall(&self) -> Option<String> {
        let (api, wanted) = (&self.api, self.wish.replicas as usize);
        let counts = [
            ("etcd members", self.raft.peers.len()),
            ("running voters", self.raft.voters().filter(|peer| self.up().contains(&peer.id)).count()),
            ("EtcdMembers", api.members.len()),
            ("owned EtcdMembers", api.members.values().filter(|it| it.object.is_owned_by(&api.cluster.uid)).count()),
            ("unmarked EtcdMembers", api.members.values().filter(|it| !it.marked).count()),
            ("Pods", api.pods.len()),
            ("serving Pods", api.pods.values().filter(|pod| pod.serving && pod.ready).count()),
        ];
        if self.no_space.is_some() {
            return Some("the database is full".into());
        }
        if let Some((what, count)) = counts.into_iter().find(|(_, count)| *count != wanted) {
            return Some(format!("there are {count} {what} and {wanted} are wanted"));
        }
        let scheme = if self.wish.peer_tls { "https:" } else { "http:" };
        if let Some(peer) = self.raft.peers.iter().find(|peer| !peer.url.starts_with(scheme)) {
            return Some(format!("{} has the wrong scheme", peer.url));
        }
        let (goal, _) = api.cluster.spec.wanted.as_ref().ok()?;
        let stale = api.pods.values().find(|pod| pod.revision != goal.revision).map(|pod| &pod.object);
        let mut volumes = api.volumes.values().filter(|volume| !self.planted.contains(&volume.object.uid));
        let misfit = volumes.find(|it| {
            let used = it.object.member.as_ref().is_some_and(|member| api.pods.contains_key(member));
            !used
                || it.capacity < Some(goal.storage.bytes)
                || goal.storage.class.is_some() && it.class != goal.storage.class
        });
        stale.or(misfit.map(|volume| &volume.object)).map(|object| format!("{object} is not as the spec asks"))
    }

    /// No write that a client was told is safe may be missing from a cluster that serves.
    pub fn check_data(&mut self) {
        let member = |id| self.raft.peer(id).is_some_and(|peer| !peer.learner);
        let disks = self.hosts.values().filter_map(|host| host.disk.as_ref()).filter(|disk| member(disk.id));
        let kept = disks.map(|disk| disk.applied).max().unwrap_or(0);
        if kept < self.acknowledged && !self.api.cluster.deleting {
            self.violate("no voter holds the last acknowledged write".into());
        }
    }
}

impl Oracle {
    /// Judges a write that has succeeded, by the world as it was just before.
    pub fn judge(&mut self, world: &World, then: &Moment, write: &Write) -> Result<(), String> {
        self.most_replicas = self.most_replicas.max(world.wish.replicas as usize).max(world.goal_replicas());
        if let Some(object) = write.target().filter(|object| world.planted.contains(&object.uid)) {
            let unclaimed = object.kind == Kind::Volume && (object.incarnation.is_none() && object.owner.is_none());
            let lent = world.api.volumes.get(&object.name).is_some_and(|volume| volume.borrowed);
            let allowed = if lent { !matches!(write, Write::Delete { .. }) } else { unclaimed };
            insist(allowed, || format!("{object} belongs to someone else, and was changed"))?;
        }
        match write {
            Write::Ledger(next) => check_enrolment(world, next).and_then(|()| check_spread(world, then, next)),
            Write::Configure { boot, .. } => {
                insist(boot.existing || world.acknowledged == 0, || "permission to form was given again".into())
            }
            // A create cannot be made conditional. One that arrives late leaves an empty object, which must then go.
            Write::CreateMember { name, .. }
                if world.api.cluster.ledger.as_ref().is_some_and(|it| it.seat(name).is_some()) =>
            {
                let count = world.api.members.values().filter(|it| !it.object.deleting).count() + 1;
                insist(count <= self.most_replicas + 1, || format!("there are {count} members"))
            }
            Write::CreateVolume { member } => {
                let is_listed = world.raft.peers.iter().any(|peer| world.name_of(peer.id) == Some(&member.name));
                let known = is_listed && world.hosts.get(&member.name).is_some_and(|host| host.has_voted);
                insist(!known, || format!("{} was given an empty volume", member.name))
            }
            Write::CreatePod(order) => {
                let volume = world.api.volume_of(&order.member).filter(|_| !world.wish.storage.memory);
                let foreign = volume.is_some_and(|it| !it.borrowed && world.planted.contains(&it.object.uid));
                insist(!foreign, || format!("{} was started on someone else's volume", order.member))
            }
            Write::Delete { object, .. } if !world.api.cluster.deleting => self.check_deletion(world, then, object),
            Write::Delete { object, .. } => {
                let retained = object.kind == Kind::Volume && !world.api.cluster.spec.delete_volumes;
                insist(!retained || world.acknowledged == 0, || format!("{object} was to be retained"))
            }
            Write::Etcd { via, request: Request::Defragment } if then.disturbances == world.disturbances => {
                let id = world.hosts.get(via).and_then(|host| host.id()).unwrap_or_default();
                self.check_churn(world).and_then(|()| check_pause(world, then, id, "defragment", then.full))
            }
            Write::Etcd { request, .. } if then.disturbances == world.disturbances => {
                self.check_request(world, then, request)
            }
            _ => Ok(()),
        }
    }

    fn check_deletion(&mut self, world: &World, then: &Moment, object: &Object) -> Result<(), String> {
        let name = object.member.as_deref().unwrap_or_default();
        let Some(peer) = world.hosts.get(name).and_then(|host| world.raft.peer(host.id()?)) else { return Ok(()) };
        let pod = world.api.pods.get(name).filter(|pod| object.kind == Kind::Pod && pod.phase != Phase::Finished);
        let has_data = world.hosts[name].has_voted;
        if has_data && (object.kind == Kind::Volume || pod.is_some() && world.wish.storage.memory) {
            return Err(format!("the data of {name} was deleted while it was a member"));
        }
        let Some(pod) = pod.filter(|_| world.goal_replicas() > 0 && then.disturbances == world.disturbances) else {
            return Ok(());
        };
        let up_to_date = world.api.cluster.ledger.as_ref().is_some_and(|it| it.goal.revision == pod.revision);
        if up_to_date && pod.phase == Phase::Running {
            let allowed = world.api.cluster.spec.disruptions_per_hour as usize;
            let count = count_in_hour(&mut self.needless_restarts, world.now);
            insist(count <= allowed, || format!("{count} needless restarts were made within an hour"))?;
        }
        self.check_churn(world)?;
        if peer.learner { Ok(()) } else { check_pause(world, then, peer.id, "restart", !up_to_date) }
    }

    fn check_request(&mut self, world: &World, then: &Moment, request: &Request) -> Result<(), String> {
        let name = |id: &EtcdId| world.name_of(*id).unwrap_or_default();
        match request {
            Request::Promote(id) | Request::MoveLeader(id) => {
                self.check_churn(world)?;
                insist(then.up.contains(id), || format!("{} was relied on before it had caught up", name(id)))
            }
            Request::Remove(id) if world.raft.voters().any(|peer| peer.id == *id) => {
                self.check_churn(world)?;
                let left = voters_up(world) - usize::from(world.up().contains(id));
                let floor = world.goal_replicas().saturating_sub(usize::from(!world.api.cluster.spec.room_for_spare));
                let was_up = then.up.contains(id) && world.up().contains(id);
                insist(2 * left >= world.raft.voters().count(), || format!("retiring {} cost the quorum", name(id)))?;
                insist(!was_up || left >= floor, || format!("retiring {} left {left} healthy voters", name(id)))?;
                insist(!leads(world, then, *id), || format!("the leader {} was retired", name(id)))
            }
            Request::Compact { .. } => insist(then.full, || "history was discarded for no reason".into()),
            _ => Ok(()),
        }
    }

    /// One edit can ask for each member to be replaced, restarted and handed over from. The rest must be budgeted.
    fn check_churn(&mut self, world: &World) -> Result<(), String> {
        if self.churn.0 != world.disturbances {
            self.churn = (world.disturbances, Vec::new());
        }
        let count = count_in_hour(&mut self.churn.1, world.now);
        let allowed = 4 * (self.most_replicas + 1 + world.api.cluster.spec.disruptions_per_hour as usize);
        insist(count <= allowed, || format!("{count} disruptions were made within an hour, with no cause"))
    }
}

/// A voter that is made to stop serving must be neither needed nor the leader.
fn check_pause(world: &World, then: &Moment, id: EtcdId, verb: &str, unavoidable: bool) -> Result<(), String> {
    let (name, voters, up) = (world.name_of(id).unwrap_or_default(), world.raft.voters().count(), voters_up(world));
    if world.raft.leader.is_none() || !then.up.contains(&id) || then.leader.is_none() {
        return Ok(());
    }
    let exempt = voters <= 2 && world.goal_replicas() <= 2 && unavoidable;
    insist(exempt || 2 * up.saturating_sub(1) > voters, || format!("{verb}ing {name} cost the quorum"))?;
    insist(voters == 1 || !leads(world, then, id), || format!("the leader {name} was {verb}ed"))
}

fn check_enrolment(world: &World, next: &Ledger) -> Result<(), String> {
    let known = |name: &str| world.api.cluster.ledger.as_ref().is_none_or(|ledger| ledger.seat(name).is_some());
    if !next.seats.iter().any(|seat| seat.role == Role::Pending && !known(&seat.name)) {
        return Ok(());
    }
    let joining = next.seats.iter().filter(|seat| seat.role == Role::Pending || seat.role == Role::Learner).count();
    let cap = next.goal.replicas as usize + usize::from(world.api.cluster.spec.room_for_spare);
    insist(joining == 1, || format!("{joining} members were joining at once"))?;
    insist(next.seats.len() <= cap, || {
        format!("{} members were made for {} replicas", next.seats.len(), next.goal.replicas)
    })
}

/// A spec that crashes etcd must not reach a majority of members that could otherwise run.
fn check_spread(world: &World, then: &Moment, next: &Ledger) -> Result<(), String> {
    let spoilt = |ledger: &Ledger| {
        let is_broken = |revision: &String| ledger.templates.get(revision).is_some_and(|it| it.pod == "broken");
        let runs_broken =
            |name| world.api.pods.get(name).is_some_and(|it| !it.object.deleting && is_broken(&it.revision));
        let seats = ledger.seats.iter().filter(|seat| seat.role == Role::Voter);
        let seats = seats.filter(|seat| is_broken(&seat.revision) || runs_broken(&seat.name));
        let sound = |name| {
            world
                .hosts
                .get(name)
                .is_some_and(|it| it.disk.as_ref().is_some_and(|disk| !disk.corrupt) && it.fault.is_none())
        };
        seats.filter(|seat| sound(&seat.name)).count()
    };
    let (before, voters) = (world.api.cluster.ledger.as_ref().map_or(0, spoilt), world.raft.voters().count());
    let spreads = before > 0 && spoilt(next) > before && 2 * spoilt(next) >= voters && world.acknowledged > 0;
    insist(!spreads || then.disturbances != world.disturbances, || "a broken spec was rolled out to a majority".into())
}

fn voters_up(world: &World) -> usize {
    let up = world.up();
    world.raft.voters().filter(|peer| up.contains(&peer.id)).count()
}

fn leads(world: &World, then: &Moment, id: EtcdId) -> bool {
    then.leader == Some(id) && world.raft.leader == Some(id)
}

fn count_in_hour(times: &mut Vec<Timestamp>, now: Timestamp) -> usize {
    // A minute short of the hour, since a step is paid for a little before it is taken.
    times.retain(|at| now - at < 3540);
    times.push(now);
    times.len()
}
