//! The rules for what a policy may decide. They need only its input, so `quorate policy eval` can apply them too.

use super::{Check, Guard, Verdict};
use crate::model::{Action, Alarm, Claim, Health, Hook, Input, Kind, MemberView, Ownership, Role, View};
use crate::quorum;

/// A rule for an action that names a member.
type MemberRule = fn(Guard, &View, &MemberView) -> Verdict;

impl Guard {
    /// The verdict on a policy's decision.
    pub fn judge(self, hook: Hook, input: &Input, action: &Action) -> Verdict {
        // Discovery may not wait while there is someone to ask: everything else depends on it.
        let someone_could_be_asked = input.view.healthy_voters().next().is_some();
        if hook == Hook::Discovery && *action == Action::Wait && someone_could_be_asked {
            return self.dial(&input.view, &[]);
        }
        self.judge_action(input, action)
    }

    pub(crate) fn judge_action(self, input: &Input, action: &Action) -> Verdict {
        use Role::{Learner, Pending, Voter};
        let view = &*input.view;
        let judge = |name, roles: &[Role], rule: MemberRule| self.judge_member(view, name, roles, rule);
        match action {
            Action::Wait | Action::Allow | Action::Hold => Ok(()),
            Action::Keep | Action::Refuse | Action::Adopt => self.adoption(input, action),
            Action::Dial(names) => self.dial(view, names),
            Action::Disown(name) => judge(name, &[Pending, Learner, Voter], Self::disown),
            Action::AddLearner => self.add_learner(view),
            Action::Join(name) => judge(name, &[Pending], |guard, view, _| guard.quorate(view)),
            Action::Promote(name) => judge(name, &[Learner], Self::promote),
            Action::Retire(name) => judge(name, &[Pending, Learner, Voter], Self::retire),
            Action::TransferLeadership(name) => judge(name, &[Voter], Self::transfer),
            Action::Restart(name) => judge(name, &[Learner, Voter], Self::restart),
            Action::Defragment(name) => judge(name, &[Voter], Self::defragment),
            Action::Compact => self.compact(view),
            Action::Disarm(name) => judge(name, &[Learner, Voter], Self::disarm),
        }?;
        self.require_allowance(view, action)
    }

    fn judge_member(self, view: &View, name: &str, roles: &[Role], rule: MemberRule) -> Verdict {
        let Some(member) = view.member(name) else { return self.no_such_member(name) };
        self.require(Check::RoleFits, roles.contains(&member.role), || {
            format!("the role of {name} is {}", member.role)
        })?;
        let is_foreign = member.ownership == Ownership::Foreign;
        self.require(Check::MemberIsNotForeign, !is_foreign, || format!("{name} is managed by someone else"))?;
        rule(self, view, member)
    }

    fn no_such_member(self, name: &str) -> Verdict {
        self.require(Check::MemberExists, false, || format!("there is no member {name}"))
    }

    pub(super) fn quorate(self, view: &View) -> Verdict {
        self.require(Check::MajorityIsHealthy, view.is_quorate(), || {
            "no healthy majority of voters is confirmed".into()
        })
    }

    fn leaves_quorum(self, healthy: usize, voters: usize) -> Verdict {
        self.require(Check::MajorityRemains, healthy >= quorum(voters), || {
            format!("{healthy} of {voters} voters would remain")
        })
    }

    fn not_leader(self, member: &MemberView) -> Verdict {
        self.require(Check::LeaderHandsOverFirst, !member.leader, || {
            format!("{} must hand over leadership first", member.name)
        })
    }

    fn adoption(self, input: &Input, action: &Action) -> Verdict {
        let Some(claim) = &input.claim else {
            return self.require(Check::ObjectIsInQuestion, false, || "no object is in question".into());
        };
        let Claim { claimant, candidate } = claim;
        if *action == Action::Refuse {
            return Ok(());
        }
        let is_own = candidate.owner.as_ref().is_some_and(|owner| owner.uid == claimant.uid);
        if *action == Action::Keep {
            return self.require(Check::OnlyOwnIsKept, is_own, || format!("it does not belong to {}", claimant.name));
        }
        if is_own {
            return self.require(Check::NotAlreadyOwn, false, || format!("it already belongs to {}", claimant.name));
        }
        if candidate.from_source {
            return Ok(());
        }
        self.require(Check::NoLiveOwner, !candidate.owner_exists, || "another live owner controls it".into())?;
        let is_meant_for_it = is_proven(&input.view, claim) || is_provided(&input.view, claim);
        self.require(Check::AdoptionIsProven, is_meant_for_it, || {
            "nothing proves that it was made for this claimant".into()
        })
    }

    fn dial(self, view: &View, names: &[String]) -> Verdict {
        self.require(Check::DialNamesSomeone, !names.is_empty(), || {
            "it names nobody, though a voter could be asked".into()
        })?;
        for name in names {
            let Some(member) = view.member(name) else { return self.no_such_member(name) };
            let can_answer = member.role == Role::Voter && member.is_healthy();
            self.require(Check::DialsHealthyVoters, can_answer, || {
                format!("{name} is not a healthy voter, and cannot answer")
            })?;
        }
        Ok(())
    }

    fn disown(self, view: &View, member: &MemberView) -> Verdict {
        let is_disowned = member.ownership == Ownership::Disowned;
        self.require(Check::NotAlreadyDisowned, !is_disowned, || format!("{} is already disowned", member.name))?;
        self.require(Check::NoDisowningInOutage, view.cluster.membership_confirmed, || {
            "nobody is given up during an outage of the majority".into()
        })
    }

    fn add_learner(self, view: &View) -> Verdict {
        let owned = view.owned().count();
        let desired = view.desired();
        let cap = desired + usize::from(view.cluster.room_for_spare);
        self.quorate(view)?;
        self.require(Check::NobodyIsJoining, view.joining().next().is_none(), || "a member is still joining".into())?;
        self.require(Check::TooFewAreOwned, owned < desired, || {
            format!("{owned} of {desired} members are already owned")
        })?;
        self.require(Check::MembersWithinCap, view.members.len() < cap, || {
            format!("there may be at most {cap} members")
        })
    }

    fn promote(self, view: &View, learner: &MemberView) -> Verdict {
        self.quorate(view)?;
        self.require(Check::LearnerHasCaughtUp, learner.is_healthy(), || format!("{} has not caught up", learner.name))
    }

    fn retire(self, view: &View, member: &MemberView) -> Verdict {
        self.quorate(view)?;
        let is_disowned = member.ownership == Ownership::Disowned;
        self.require(Check::RetiredIsDisowned, is_disowned, || format!("{} still counts as a replica", member.name))?;
        if member.role != Role::Voter {
            return Ok(());
        }
        let remaining = healthy_besides(view, member);
        self.leaves_quorum(remaining, view.voters().count() - 1)?;
        // With no room for a spare, a member has to go before its successor can come.
        let floor = if view.cluster.room_for_spare { view.desired() } else { view.desired().saturating_sub(1) };
        let is_down_anyway = member.health == Health::Unhealthy;
        self.require(Check::EnoughVotersRemain, is_down_anyway || remaining >= floor, || {
            format!("{remaining} healthy voters would remain, and the spec needs {floor}")
        })?;
        self.not_leader(member)
    }

    fn transfer(self, view: &View, heir: &MemberView) -> Verdict {
        self.require(Check::LeaderExists, view.leader().is_some(), || "there is no leader".into())?;
        self.require(Check::HeirIsNotLeader, !heir.leader, || format!("{} is already the leader", heir.name))?;
        self.quorate(view)?;
        self.require(Check::HeirIsHealthy, heir.is_healthy(), || format!("{} is not healthy", heir.name))
    }

    fn restart(self, view: &View, member: &MemberView) -> Verdict {
        self.require(Check::RestartedComesBack, member.restartable, || {
            format!("{} might not come back with its data", member.name)
        })?;
        self.interrupt(view, member, member.outdated)
    }

    fn defragment(self, view: &View, member: &MemberView) -> Verdict {
        self.require(Check::DefragmentedIsHealthy, member.is_healthy(), || format!("{} is not healthy", member.name))?;
        let is_unavoidable = view.is_full() || view.is_asked_to_defragment(&member.name);
        self.interrupt(view, member, is_unavoidable)
    }

    /// Whether the member may stop serving for a while. One or two voters cannot spare one, so what is
    /// `unavoidable` has to cost them a short outage.
    fn interrupt(self, view: &View, member: &MemberView, unavoidable: bool) -> Verdict {
        let remaining = healthy_besides(view, member);
        let voters = view.voters().count();
        let may_be_voting = member.role == Role::Voter && member.health != Health::Unhealthy;
        if may_be_voting {
            self.quorate(view)?;
            let has_none_to_spare = voters <= 2 && view.desired() <= 2;
            let others_are_healthy = remaining + 1 == voters;
            let outage_is_accepted = unavoidable && has_none_to_spare && others_are_healthy;
            if !outage_is_accepted {
                self.leaves_quorum(remaining, voters)?;
            }
        }
        if voters > 1 { self.not_leader(member) } else { Ok(()) }
    }

    fn compact(self, view: &View) -> Verdict {
        self.quorate(view)?;
        let has_history = view.revision() > view.cluster.compacted_revision;
        self.require(Check::HistoryRemains, has_history, || "there is nothing to compact".into())?;
        self.require(Check::CompactsOnlyWhenFull, view.is_full(), || {
            "history is discarded only when the database is full".into()
        })
    }

    fn disarm(self, view: &View, member: &MemberView) -> Verdict {
        self.quorate(view)?;
        let is_raised = member.alarms.contains(&Alarm::NoSpace);
        self.require(Check::AlarmIsRaised, is_raised, || format!("{} has not raised {}", member.name, Alarm::NoSpace))?;
        let has_room = |voter: &MemberView| voter.db_size.zip(voter.db_quota).is_some_and(|(size, quota)| size < quota);
        self.require(Check::DisarmsOnlyWithRoom, view.voters().all(has_room), || {
            "not every voter is known to have room".into()
        })
    }
}

/// Whether the object's labels show that it was made for this very claimant.
fn is_proven(view: &View, Claim { claimant, candidate }: &Claim) -> bool {
    let same_incarnation = candidate.incarnation.as_ref() == Some(&view.cluster.incarnation);
    let claimant_is_member = claimant.kind == Kind::Member.as_str();
    let same_member = candidate.member.as_ref() == Some(&claimant.name);
    same_incarnation && (!claimant_is_member || same_member)
}

/// A volume that someone provided beforehand may serve a member that has no data yet. It is never deleted.
fn is_provided(view: &View, Claim { claimant, candidate }: &Claim) -> bool {
    let is_unclaimed_volume = candidate.kind == Kind::Volume.as_str() && candidate.incarnation.is_none();
    let member_is_new = view.member(&claimant.name).is_some_and(|member| member.id.is_none() && member.on_trial);
    is_unclaimed_volume && member_is_new
}

fn healthy_besides(view: &View, member: &MemberView) -> usize {
    view.healthy_voters().filter(|voter| voter.name != member.name).count()
}
