//! The operator never costs a quorum, never stops the leader, and disrupts only so often.

use super::{Moment, Oracle, Verdict, insist, takeover};
use crate::world::{Flaw, World};
use quorate_core::Timestamp;
use quorate_core::model::{EtcdId, Phase, Request, Template};

/// A minute short of the hour, since a step is paid for a little before it is taken.
const HOUR: u64 = 3540;
/// One edit can have each member restarted, handed over from, replaced and retired.
const DISRUPTIONS_PER_MEMBER: usize = 4;
/// Seconds after which a Pod that has not started is taken to be stuck.
const TIME_TO_START: u64 = 60;

impl Oracle {
    pub(super) fn judge_restart(&mut self, world: &World, then: &Moment, member: &str) -> Verdict {
        let (Some(peer), Some(pod)) = (world.peer_of(member), world.api.pods.get(member)) else { return Ok(()) };
        let cluster_is_stopping = world.goal_replicas() == 0;
        if pod.phase == Phase::Finished || cluster_is_stopping || !then.is_current(world) {
            return Ok(());
        }
        takeover::changes_no_member(world)?;
        let is_up_to_date = world.ledger().is_some_and(|ledger| pod.runs(&ledger.goal.template));
        // Even if it has since been withdrawn or gone back to an earlier time: the operator may not have seen that yet.
        let is_requested = world.manifest.latest_restart.is_some_and(|at| pod.object.created <= at);
        if is_up_to_date && !is_requested && pod.phase == Phase::Running {
            let count = count_in_hour(&mut self.needless_restarts, world.now);
            let allowed = world.manifest.disruptions_per_hour as usize;
            insist(count <= allowed, || format!("{count} needless restarts were made within an hour"))?;
        }
        self.count_disruption(world)?;
        let is_unavoidable = !is_up_to_date || is_requested;
        if peer.learner { Ok(()) } else { can_pause(world, then, peer.id, "restart", is_unavoidable) }
    }

    pub(super) fn judge_request(&mut self, world: &World, then: &Moment, via: &str, request: &Request) -> Verdict {
        if !then.is_current(world) {
            return Ok(());
        }
        match request {
            Request::Promote(id) | Request::MoveLeader(id) => {
                self.count_disruption(world)?;
                insist(then.up.contains(id), || format!("{} was relied on before it had caught up", world.name_of(*id)))
            }
            Request::Remove(id) if world.etcd.raft.voters().any(|voter| voter.id == *id) => {
                self.count_disruption(world)?;
                can_retire(world, then, *id)
            }
            Request::Defragment => {
                self.count_disruption(world)?;
                let id = world.peer_of(via).map(|peer| peer.id).unwrap_or_default();
                let is_unavoidable = then.was_full || world.manifest.requests.defragment.is_some();
                can_pause(world, then, id, "defragment", is_unavoidable)
            }
            Request::Compact { .. } => insist(then.was_full, || "history was discarded for no reason".into()),
            Request::Remove(_)
            | Request::AddLearner { .. }
            | Request::EnableDowngrade { .. }
            | Request::CancelDowngrade
            | Request::UpdatePeer { .. }
            | Request::Disarm { .. } => Ok(()),
        }
    }

    /// What no fault or edit accounts for must come out of the hour's allowance.
    fn count_disruption(&mut self, world: &World) -> Verdict {
        // Each stage of a change of certificates is a rollout of its own.
        let causes = world.disturbances + world.stages;
        if self.churn_after != causes {
            self.churn_after = causes;
            self.churn.clear();
        }
        let count = count_in_hour(&mut self.churn, world.now);
        let allowed = DISRUPTIONS_PER_MEMBER * (self.most_replicas + 1 + world.manifest.disruptions_per_hour as usize);
        insist(count <= allowed, || format!("{count} disruptions were made within an hour, with no cause"))
    }
}

/// A voter that is made to stop serving must be neither needed nor the leader.
fn can_pause(world: &World, then: &Moment, id: EtcdId, verb: &str, is_unavoidable: bool) -> Verdict {
    let had_quorum = then.leader.is_some() && world.etcd.raft.leader.is_some();
    if !had_quorum || !then.up.contains(&id) {
        return Ok(());
    }
    let name = world.name_of(id);
    let voters = world.etcd.raft.voters().count();
    let has_none_to_spare = voters <= 2 && world.goal_replicas() <= 2;
    let majority_remains = 2 * world.voters_up().saturating_sub(1) > voters;
    insist(majority_remains || (has_none_to_spare && is_unavoidable), || format!("{verb}ing {name} cost the quorum"))?;
    insist(voters == 1 || !leads(world, then, id), || format!("the leader {name} was {verb}ed"))
}

fn can_retire(world: &World, then: &Moment, id: EtcdId) -> Verdict {
    let name = world.name_of(id);
    let is_up = world.members_up().contains(&id);
    let left = world.voters_up() - usize::from(is_up);
    let voters_left = world.etcd.raft.voters().count() - 1;
    insist(2 * left > voters_left, || format!("retiring {name} cost the quorum"))?;
    let floor = world.goal_replicas().saturating_sub(usize::from(!world.manifest.room_for_spare));
    let was_healthy = is_up && then.up.contains(&id);
    let is_down_anyway = !was_healthy && !is_only_between_pods(world, name);
    // A drain may take the margin at any moment. It must only not take the quorum.
    let is_being_drained = !world.nodes.draining.is_empty();
    insist(is_down_anyway || is_being_drained || left >= floor, || {
        format!("retiring {name} left {left} healthy voters")
    })?;
    insist(!leads(world, then, id), || format!("the leader {name} was retired"))
}

/// Whether the member lacks nothing but its next Pod, and so would be back in a moment if it were left alone.
pub(super) fn is_only_between_pods(world: &World, name: &str) -> bool {
    let Some(machine) = world.machines.get(name) else { return false };
    let next_template = match world.staying_pod(name).filter(|pod| pod.phase != Phase::Finished) {
        None => recorded_template(world, name),
        Some(pod) if pod.phase == Phase::Starting && world.now - pod.object.created < TIME_TO_START => {
            Some(&machine.template)
        }
        Some(_) => return false,
    };
    let Some(claim) = world.volume_of(name).filter(|volume| !volume.object.deleting) else { return false };
    let Some(disk) = machine.sound_disk() else { return false };
    let is_full = disk.fills.is_some() && disk.fills >= claim.capacity;
    let pod_is_held = world.api.pods.get(name).is_some_and(|pod| !pod.object.metadata.finalizers.is_empty());
    let has_fault = machine.fault.is_some() || machine.is_detached || is_full || pod_is_held;
    let would_run = next_template.is_some_and(|template| runs(world, template));
    would_run && !has_fault && !machine.has_stop_hook
}

/// What the member's next Pod will be made from.
fn recorded_template<'a>(world: &'a World, name: &str) -> Option<&'a Template> {
    let ledger = world.ledger()?;
    ledger.templates.get(&ledger.member(name)?.template)
}

fn runs(world: &World, template: &Template) -> bool {
    let flaws = [Flaw::Broken, Flaw::Misspelt, Flaw::Unschedulable, Flaw::Rejected];
    let is_flawed = flaws.iter().any(|flaw| flaw.is_in(template));
    !is_flawed && template.version.minor >= world.etcd.minor
}

fn leads(world: &World, then: &Moment, id: EtcdId) -> bool {
    then.leader == Some(id) && world.etcd.raft.leader == Some(id)
}

/// Adds this time to those of the last hour, and counts them.
fn count_in_hour(times: &mut Vec<Timestamp>, now: Timestamp) -> usize {
    times.retain(|time| now - time < HOUR);
    times.push(now);
    times.len()
}

#[cfg(test)]
mod tests {
    use super::{Moment, can_retire};
    use crate::{Setup, Simulation};
    use quorate_core::plan::Planner;
    use quorate_sandbox::{Builtins, Sandbox};

    #[test]
    fn a_voter_is_down_anyway_only_if_a_new_pod_would_not_bring_it_back() {
        let policies = Builtins::load(&Sandbox::new().unwrap()).unwrap().lineup();
        let mut settled = Simulation::new(Setup { planner: Planner { policies, ..Planner::default() }, relief: None });
        settled.play("cluster replicas=3").unwrap();
        let retire_after = |story: &str| {
            let mut simulation = settled.fork();
            for line in story.split(", ") {
                simulation.play(line).unwrap();
            }
            let world = simulation.world();
            let peer = world.etcd.raft.voters().find(|peer| world.name_of(peer.id) == "demo-1").unwrap();
            can_retire(&world, &Moment::of(&world), peer.id)
        };

        for story in ["delete pod demo-1", "delete pod demo-1, sleep 5", "delete pod demo-1, idle 2", "finish demo-1"] {
            assert_eq!(retire_after(story), Err("retiring demo-1 left 2 healthy voters".into()), "{story}");
        }
        for story in [
            "stop demo-1",
            "cut demo-1, delete pod demo-1",
            "corrupt demo-1, delete pod demo-1",
            "delete volume demo-1, delete pod demo-1",
            "edit flaw=broken, propose restart demo-1",
        ] {
            assert_eq!(retire_after(story), Ok(()), "{story}");
        }
    }
}
