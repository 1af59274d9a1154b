//! The writes that carry an action out. Where it has them, they are a dry run, the ledger, and the deed itself.

use super::Draft;
use crate::guard::allowance_for;
use crate::model::{
    Action, Alarm, Cause, Change, DecisionId, Intent, Ledger, Member, MemberView, Problem, Replace, Request, Role,
    Step, TemplateHash, Write,
};
use crate::situation::{Situation, Stop};

impl Draft<'_> {
    pub(super) fn begin(&mut self, action: Action, decision: Option<DecisionId>) -> Step {
        let now = self.situation.observed.now;
        let deed = self.deed(&action);
        let mut ledger = if action == Action::AddLearner {
            let template = self.template_for_new_member();
            self.ledger_with_new_member(template)
        } else {
            self.ledger_after(&action)
        };
        if let Some(allowance) = allowance_for(&self.view, &action) {
            ledger.spend(allowance, now);
        }
        let mut writes = Vec::new();
        if matches!(action, Action::Compact | Action::Disarm(_)) {
            // These disrupt nothing, and are recorded only once they are known to have happened.
            writes.extend(deed);
            if ledger != *self.situation.ledger {
                writes.push(self.store(ledger));
            }
        } else {
            if deed.is_some() {
                ledger.intent = self.change_to_await(&action).map(|change| Intent { change, at: now });
            }
            writes.extend(self.dry_run(&action, &ledger));
            writes.push(self.store(ledger));
            writes.extend(deed);
        }
        Step::new(Cause::Action { action: action.clone(), decision }, action.to_string(), writes)
    }

    /// The same for an action that the ledger already records.
    pub(super) fn repeat(&self, action: Action) -> Step {
        let writes = self.dry_run(&action, self.situation.ledger).into_iter().chain(self.deed(&action));
        Step::new(Cause::Action { action: action.clone(), decision: None }, action.to_string(), writes)
    }

    /// `after` is the ledger as the action leaves it.
    fn dry_run(&self, action: &Action, after: &Ledger) -> Option<Write> {
        let situation = self.situation;
        if let Action::Restart(name) = action {
            Some(situation.try_pod(name))
        } else if *action == Action::AddLearner {
            let added = after.members.last()?;
            Some(situation.try_pod_from(&added.name, &added.template))
        } else {
            None
        }
    }

    fn ledger_with_new_member(&self, template: TemplateHash) -> Ledger {
        let ledger = self.situation.ledger;
        let name = self.situation.names().member(ledger.next);
        let mut next = ledger.clone();
        next.enrol(ledger.next, Member::new(name.clone(), Role::Pending, self.situation.observed.now));
        next.with_member(&name, |member| member.template = template)
    }

    /// For any action but adding a member.
    fn ledger_after(&self, action: &Action) -> Ledger {
        let ledger = self.situation.ledger;
        match action {
            Action::Disown(name) => {
                let seen = self.view.member(name);
                let mut next = ledger.with_member(name, |member| {
                    member.disowned = true;
                    member.disowned_for = seen.map(|seen| self.situation.cause_of_disowning(&self.view, seen));
                });
                if seen.is_some_and(|seen| matches!(seen.replace, Some(Replace::Cordoned | Replace::Rebalance))) {
                    next.moved = Some(self.situation.move_attempt());
                }
                next
            }
            Action::Retire(name) => ledger.with_member(name, |member| {
                // etcd has never heard of it, so there is nothing to wait for.
                if member.role == Role::Pending {
                    member.role = Role::Removed;
                }
            }),
            Action::Restart(name) => ledger.with_member(name, |member| {
                member.template = ledger.goal.template.clone();
                // If it was down for good on a template that had worked, the new one is not to blame either.
                let was_down_for_good = |view: &MemberView| {
                    matches!(view.problem, Some(Problem::CrashLoop | Problem::NodeLost)) && !view.on_trial
                };
                if self.view.member(name).is_some_and(was_down_for_good) {
                    member.trusted = Some(member.template.clone());
                }
            }),
            Action::Defragment(name) => {
                let mut next = ledger.with_member(name, |member| member.compacted = false);
                if let Some(tries) = next.requests.defragment.as_mut().and_then(|request| request.left.get_mut(name)) {
                    *tries = tries.saturating_add(1);
                }
                next
            }
            Action::Compact => {
                let mut next = Ledger { compacted: self.view.revision(), ..ledger.clone() };
                for member in &mut next.members {
                    member.compacted = true;
                }
                next
            }
            Action::Wait
            | Action::Keep
            | Action::Adopt
            | Action::Refuse
            | Action::Dial(_)
            | Action::AddLearner
            | Action::Join(_)
            | Action::Promote(_)
            | Action::TransferLeadership(_)
            | Action::Disarm(_)
            | Action::Allow
            | Action::Hold => ledger.clone(),
        }
    }

    /// None if the ledger is all that changes.
    fn deed(&self, action: &Action) -> Option<Write> {
        let situation = self.situation;
        let id = |name| self.view.member(name)?.id;
        match action {
            Action::Disown(name) => {
                let object = situation.member_object(name).filter(|object| object.has_controller())?;
                Some(Write::Disown(object.clone()))
            }
            Action::Join(name) => {
                let peer_url = situation.ledger.peer_url(situation.names(), name);
                Some(Write::Etcd { via: self.voter_to_judge(None), request: Request::AddLearner { peer_url } })
            }
            Action::Promote(name) => Some(self.etcd(Request::Promote(id(name)?), None)),
            Action::Retire(name) => {
                Some(Write::Etcd { via: self.voter_to_judge(Some(name)), request: Request::Remove(id(name)?) })
            }
            Action::TransferLeadership(name) => {
                Some(Write::Etcd { via: self.view.leader()?.name.clone(), request: Request::MoveLeader(id(name)?) })
            }
            Action::Defragment(name) => Some(Write::Etcd { via: name.clone(), request: Request::Defragment }),
            Action::Compact => Some(self.etcd(Request::Compact { revision: self.view.revision()? }, None)),
            Action::Disarm(name) => Some(self.etcd(Request::Disarm { id: id(name)?, alarm: Alarm::NoSpace }, None)),
            Action::Restart(name) => {
                let pod = &situation.staying_pod(name)?.object;
                Some(match situation.way_to_stop(&self.view, name) {
                    Stop::Delete => Write::delete(pod),
                    Stop::Evict | Stop::NotYet => Write::Evict(pod.clone()),
                })
            }
            Action::Wait
            | Action::Keep
            | Action::Adopt
            | Action::Refuse
            | Action::Dial(_)
            | Action::AddLearner
            | Action::Allow
            | Action::Hold => None,
        }
    }

    fn change_to_await(&self, action: &Action) -> Option<Change> {
        match action.clone() {
            Action::Disown(member) => Some(Change::Disown(member)),
            Action::Join(member) => Some(Change::Join(member)),
            Action::Promote(member) => Some(Change::Promote(member)),
            Action::Retire(member) => Some(Change::Retire(member)),
            Action::TransferLeadership(to) => {
                Some(Change::TransferLeadership { from: self.view.leader()?.name.clone(), to })
            }
            Action::Restart(member) => {
                let pod = self.situation.staying_pod(&member)?.object.uid.clone();
                Some(Change::Restart { member, pod })
            }
            Action::Defragment(member) => {
                let size_before = self.view.member(&member)?.db_size?;
                Some(Change::Defragment { member, size_before })
            }
            Action::Wait
            | Action::Keep
            | Action::Adopt
            | Action::Refuse
            | Action::Dial(_)
            | Action::AddLearner
            | Action::Compact
            | Action::Disarm(_)
            | Action::Allow
            | Action::Hold => None,
        }
    }

    pub(super) fn etcd(&self, request: Request, leaving: Option<&str>) -> Write {
        Write::Etcd { via: self.voter_to_ask(leaving), request }
    }

    /// A member allows a join or a removal by its own record of its links. After a peer's restart, etcd can leave a sound
    /// link marked as down until it next breaks. So a request that is still refused goes to each voter in turn.
    fn voter_to_judge(&self, leaving: Option<&str>) -> String {
        let Situation { observed, ledger } = self.situation;
        let is_overdue =
            ledger.intent.as_ref().is_some_and(|intent| observed.since(intent.at) > Intent::LINK_IS_NEW_FOR);
        let staying: Vec<_> = self.view.healthy_voters().filter(|voter| Some(voter.name.as_str()) != leaving).collect();
        if !is_overdue || staying.is_empty() {
            return self.voter_to_ask(leaving);
        }
        let turn = observed.now as usize % staying.len();
        staying[turn].name.clone()
    }

    /// A healthy voter that stays, and the leader if possible.
    pub(super) fn voter_to_ask(&self, leaving: Option<&str>) -> String {
        let best = self.view.healthy_voters().max_by_key(|voter| (Some(voter.name.as_str()) != leaving, voter.leader));
        best.map(|voter| voter.name.clone()).unwrap_or_default()
    }
}
