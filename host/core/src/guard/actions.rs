//! The rules for what a policy may decide. They need only its input, so `quorate policy eval` can apply them too.

use super::{Guard, Refusal, Rule, Verdict};
use crate::decision::{Action, Claim, Hook, Input};
use crate::observation::Kind;
use crate::quorum;
use crate::snapshot::{Health, Member, NO_SPACE, Ownership, Role, Snapshot};

impl Guard {
    /// The verdict on a policy's decision.
    pub fn judge(self, hook: Hook, input: &Input, action: &Action) -> Verdict {
        // Discovery may not wait while there is someone to ask: everything else depends on it.
        if hook == Hook::Discovery && *action == Action::Wait && input.snapshot.healthy_voters().next().is_some() {
            return self.dial(&input.snapshot, &[]);
        }
        self.judge_action(input, action)
    }

    pub(crate) fn judge_action(self, input: &Input, action: &Action) -> Verdict {
        use Role::{Learner, Pending, Voter};
        let snapshot = &*input.snapshot;
        let target = |name, roles| self.target(snapshot, name, roles);
        match action {
            Action::Wait => Ok(()),
            Action::Keep | Action::Refuse | Action::Adopt => self.adoption(input, action),
            Action::Dial(names) => self.dial(snapshot, names),
            Action::Disown(name) => self.disown(snapshot, target(name, &[Pending, Learner, Voter])?),
            Action::AddLearner => self.add_learner(snapshot),
            Action::Join(name) => target(name, &[Pending]).and_then(|_| self.quorate(snapshot)),
            Action::Promote(name) => self.promote(snapshot, target(name, &[Learner])?),
            Action::Retire(name) => self.retire(snapshot, target(name, &[Pending, Learner, Voter])?),
            Action::TransferLeadership(name) => self.transfer(snapshot, target(name, &[Voter])?),
            Action::Restart(name) => self.restart(snapshot, target(name, &[Learner, Voter])?),
            Action::Defragment(name) => self.defragment(snapshot, target(name, &[Voter])?),
            Action::Compact => self.compact(snapshot),
            Action::Disarm(name) => self.disarm(snapshot, target(name, &[Learner, Voter])?),
        }?;
        let affordable = snapshot.cluster.disruptions_left > 0 || !is_unrequested(snapshot, action);
        self.require(Rule::DisruptionBudget, affordable, || {
            "the spec did not ask for this, and the hour's allowance of such disruptions is spent".into()
        })
    }

    fn target<'a>(self, snapshot: &'a Snapshot, name: &str, roles: &[Role]) -> Result<&'a Member, Refusal> {
        let member = find(snapshot, name)?;
        applicable(roles.contains(&member.role), || format!("the role of {name} is {}", member.role))?;
        self.require(Rule::Ownership, member.ownership != Ownership::Foreign, || {
            format!("{name} is managed by someone else")
        })?;
        Ok(member)
    }

    fn quorate(self, snapshot: &Snapshot) -> Verdict {
        self.require(Rule::Quorum, snapshot.is_quorate(), || "no healthy majority of voters is confirmed".into())
    }

    fn leaves_quorum(self, healthy: usize, voters: usize) -> Verdict {
        self.require(Rule::Quorum, healthy >= quorum(voters), || format!("{healthy} of {voters} voters would remain"))
    }

    fn not_leader(self, member: &Member) -> Verdict {
        self.require(Rule::LeaderLast, !member.leader, || format!("{} must hand over leadership first", member.name))
    }

    fn adoption(self, input: &Input, action: &Action) -> Verdict {
        let Some(Claim { claimant, candidate }) = &input.claim else {
            return applicable(false, || "no object is in question".into());
        };
        let own = candidate.owner.as_ref().is_some_and(|owner| owner.uid == claimant.uid);
        if *action == Action::Refuse || own {
            return applicable(*action != Action::Adopt, || format!("it already belongs to {}", claimant.name));
        }
        self.require(Rule::Ownership, *action == Action::Adopt, || format!("it does not belong to {}", claimant.name))?;
        if candidate.from_source {
            return Ok(());
        }
        self.require(Rule::Ownership, !candidate.owner_exists, || "another live owner controls it".into())?;
        let by_member = claimant.kind == Kind::Member.as_str();
        let proven = candidate.incarnation.as_ref() == Some(&input.snapshot.cluster.incarnation)
            && (!by_member || candidate.member.as_ref() == Some(&claimant.name));
        // A volume that someone provided beforehand may serve a member that has no data yet. It is never deleted.
        let provided = candidate.kind == Kind::Volume.as_str()
            && candidate.incarnation.is_none()
            && input.snapshot.member(&claimant.name).is_some_and(|member| member.id.is_none() && member.on_trial);
        self.require(Rule::Ownership, proven || provided, || "nothing proves that it was made for this claimant".into())
    }

    fn dial(self, snapshot: &Snapshot, names: &[String]) -> Verdict {
        self.require(Rule::VotersOnly, !names.is_empty(), || "it names nobody, though a voter could be asked".into())?;
        names.iter().try_for_each(|name| {
            let member = find(snapshot, name)?;
            let fit = member.role == Role::Voter && member.is_healthy();
            self.require(Rule::VotersOnly, fit, || format!("{name} is not a healthy voter, and cannot answer"))
        })
    }

    fn disown(self, snapshot: &Snapshot, member: &Member) -> Verdict {
        applicable(member.ownership != Ownership::Disowned, || format!("{} is already disowned", member.name))?;
        self.require(Rule::Quorum, snapshot.cluster.membership_confirmed, || {
            "nobody is given up during an outage of the majority".into()
        })
    }

    fn add_learner(self, snapshot: &Snapshot) -> Verdict {
        let (owned, desired) = (snapshot.owned().count(), snapshot.desired());
        let cap = desired + usize::from(snapshot.cluster.room_for_spare);
        self.quorate(snapshot)?;
        self.require(Rule::OneChange, snapshot.joining().next().is_none(), || "a member is still joining".into())?;
        self.require(Rule::MemberCap, owned < desired, || format!("{owned} of {desired} members are already owned"))?;
        self.require(Rule::MemberCap, snapshot.members.len() < cap, || format!("there may be at most {cap} members"))
    }

    fn promote(self, snapshot: &Snapshot, learner: &Member) -> Verdict {
        self.quorate(snapshot)?;
        self.require(Rule::CaughtUp, learner.is_healthy(), || format!("{} has not caught up", learner.name))
    }

    fn retire(self, snapshot: &Snapshot, member: &Member) -> Verdict {
        self.quorate(snapshot)?;
        let disowned = member.ownership == Ownership::Disowned;
        self.require(Rule::VoterFloor, disowned, || format!("{} still counts as a replica", member.name))?;
        if member.role != Role::Voter {
            return Ok(());
        }
        let remaining = healthy_besides(snapshot, member);
        let floor = snapshot.desired().saturating_sub(usize::from(!snapshot.cluster.room_for_spare));
        self.leaves_quorum(remaining, snapshot.voters().count() - 1)?;
        self.require(Rule::VoterFloor, member.health == Health::Unhealthy || remaining >= floor, || {
            format!("{remaining} healthy voters would remain, and the spec needs {floor}")
        })?;
        self.not_leader(member)
    }

    fn transfer(self, snapshot: &Snapshot, heir: &Member) -> Verdict {
        applicable(snapshot.leader().is_some(), || "there is no leader".into())?;
        applicable(!heir.leader, || format!("{} is already the leader", heir.name))?;
        self.quorate(snapshot)?;
        self.require(Rule::CaughtUp, heir.is_healthy(), || format!("{} is not healthy", heir.name))
    }

    fn restart(self, snapshot: &Snapshot, member: &Member) -> Verdict {
        self.require(Rule::Data, member.restartable, || format!("{} might not come back with its data", member.name))?;
        self.pause(snapshot, member, member.outdated)
    }

    fn defragment(self, snapshot: &Snapshot, member: &Member) -> Verdict {
        applicable(member.is_healthy(), || format!("{} is not healthy", member.name))?;
        self.pause(snapshot, member, snapshot.is_full())
    }

    /// Whether the member may stop serving for a while. One or two voters cannot spare one, so what is
    /// `unavoidable` has to cost them a short outage.
    fn pause(self, snapshot: &Snapshot, member: &Member, unavoidable: bool) -> Verdict {
        let (remaining, voters) = (healthy_besides(snapshot, member), snapshot.voters().count());
        if member.role == Role::Voter && member.health != Health::Unhealthy {
            self.quorate(snapshot)?;
            let small = voters <= 2 && snapshot.desired() <= 2 && unavoidable && remaining + 1 == voters;
            if !small {
                self.leaves_quorum(remaining, voters)?;
            }
        }
        if voters > 1 { self.not_leader(member) } else { Ok(()) }
    }

    fn compact(self, snapshot: &Snapshot) -> Verdict {
        self.quorate(snapshot)?;
        applicable(snapshot.revision() > snapshot.cluster.compacted_revision, || "there is nothing to compact".into())?;
        self.require(Rule::Data, snapshot.is_full(), || "history is discarded only when the database is full".into())
    }

    fn disarm(self, snapshot: &Snapshot, member: &Member) -> Verdict {
        self.quorate(snapshot)?;
        applicable(member.has_alarm(NO_SPACE), || format!("{} has not raised {NO_SPACE}", member.name))?;
        let has_room = |voter: &Member| voter.db_size.zip(voter.db_quota).is_some_and(|(size, quota)| size < quota);
        self.require(Rule::Data, snapshot.voters().all(has_room), || "not every voter is known to have room".into())
    }
}

/// Whether an action is a disruption that no change of spec asked for, and so counts against the hourly budget.
///
/// Adding, promoting and retiring are free because each must follow a disowning or a change of `replicas`.
pub(crate) fn is_unrequested(snapshot: &Snapshot, action: &Action) -> bool {
    let is = |name: &str, test: fn(&Member) -> bool| snapshot.member(name).is_some_and(test);
    match action {
        Action::Disown(name) => snapshot.owned().count() <= snapshot.desired() && !is(name, |it| it.replace.is_some()),
        Action::Restart(name) => !is(name, |it| it.outdated),
        Action::Defragment(name) => !is(name, is_fragmented),
        Action::TransferLeadership(name) => {
            let leader_is = |test| snapshot.leader().is_some_and(test);
            let for_defragmenting = leader_is(is_fragmented as fn(&Member) -> bool) && !is(name, is_fragmented);
            is(name, Member::is_due) || !leader_is(Member::is_due) && !for_defragmenting
        }
        _ => false,
    }
}

/// Whether defragmenting would free a tenth of the file, and a mebibyte.
fn is_fragmented(member: &Member) -> bool {
    let frees_enough = |(size, used): (u64, u64)| size.saturating_sub(used) >= (size / 100 * 10).max(1 << 20);
    member.compacted || member.db_size.zip(member.db_size_in_use).is_some_and(frees_enough)
}

fn healthy_besides(snapshot: &Snapshot, member: &Member) -> usize {
    snapshot.healthy_voters().filter(|voter| voter.name != member.name).count()
}

fn find<'a>(snapshot: &'a Snapshot, name: &str) -> Result<&'a Member, Refusal> {
    snapshot.member(name).ok_or_else(|| Refusal { rule: Rule::Applicable, why: format!("there is no member {name}") })
}

fn applicable(holds: bool, why: impl FnOnce() -> String) -> Verdict {
    Guard::default().require(Rule::Applicable, holds, why)
}
