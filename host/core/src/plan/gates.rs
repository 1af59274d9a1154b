//! Asking the gates, and keeping what is held from reaching a Pod by another route.
//!
//! A member moves to the goal's template in two ways only: by a restart, or by being added on it. Both come through here.

use super::Draft;
use crate::model::{
    Action, ChangeCause, ChangeKind, Goal, Health, Hold, Hook, Input, MemberView, Ownership, ProposedChange, Role,
    Template, TemplateHash, View, Wait, facts,
};
use std::cmp::Reverse;

impl Draft<'_> {
    pub(super) fn may_become_goal(&mut self, goal: &Goal, template: &Template) -> bool {
        let ledger = self.situation.ledger;
        let has_never_served = !ledger.formed && ledger.fenced.is_none();
        has_never_served || *goal == ledger.goal || self.ask_gates(self.situation.change_of_goal(goal, template))
    }

    /// Whether the action that this hook's policy has chosen may be taken now.
    pub(super) fn may_take(&mut self, hook: Hook, action: &Action) -> bool {
        let Some(change) = self.situation.change_for(&self.view, hook, action) else { return true };
        if self.plan.rollout_is_urgent && hook != Hook::Maintenance {
            return true;
        }
        let is_for_edit = change.cause == ChangeCause::Spec;
        if is_for_edit && hook == Hook::Rollout && self.is_anything_held() {
            return false;
        }
        // It is the rollout's way for a member that a restart would not bring back.
        let replaces_to_roll = self.member_of(&change).is_some_and(MemberView::is_replaced_to_roll);
        if change.kind == ChangeKind::Disown && replaces_to_roll {
            let may_roll = match change.cause {
                ChangeCause::Spec => self.may_roll(),
                ChangeCause::Request => self.policy_would_roll(as_if_settled(&self.view)),
                ChangeCause::Policy | ChangeCause::Repair => true,
            };
            if !may_roll {
                return false;
            }
        }
        self.ask_gates(change)
    }

    /// The goal's, unless the rollout to that is held.
    pub(super) fn template_for_new_member(&mut self) -> TemplateHash {
        match self.older_template() {
            Some(older) if !self.plan.rollout_is_urgent && !self.may_roll() => older,
            Some(_) | None => self.situation.ledger.goal.template.clone(),
        }
    }

    /// Of those that members still have and that have worked for them, the most common, and then the lowest version.
    fn older_template(&self) -> Option<TemplateHash> {
        let ledger = self.situation.ledger;
        let mut proven = Vec::new();
        for member in ledger.members_in_etcd() {
            if member.template != ledger.goal.template && member.trusted.as_ref() == Some(&member.template) {
                proven.push(&member.template);
            }
        }
        let rank = |hash: &&TemplateHash| {
            let members = proven.iter().filter(|other| *other == hash).count();
            (members, Reverse(ledger.templates.get(*hash).map(|template| template.version)))
        };
        proven.iter().copied().max_by_key(rank).cloned()
    }

    /// Whether the rollout policy and the gates would let an outdated member restart, were nothing else going on.
    fn may_roll(&mut self) -> bool {
        if self.is_anything_held() {
            return false;
        }
        let view = as_if_settled(&self.view);
        let awaits_edit =
            |member: &&MemberView| member.outdated && !self.situation.is_only_asked_to_restart(&member.name);
        let Some(outdated) = view.members.iter().find(awaits_edit) else { return true };
        let restart = self.situation.restart_for_edit(&outdated.name);
        self.policy_would_roll(view) && self.ask_gates(restart)
    }

    fn policy_would_roll(&mut self, settled: View) -> bool {
        let Some(allowed) = self.consult(Hook::Rollout, &Input::new(settled)) else { return false };
        if allowed.decision.action == Action::Wait {
            let reason = allowed.decision.reason;
            self.wait(Wait::PolicyWaits { hook: Hook::Rollout, policy: allowed.policy, reason });
            return false;
        }
        true
    }

    /// Asks each, even after one has said no, so that status names them all.
    pub(super) fn ask_gates(&mut self, change: ProposedChange) -> bool {
        let question = Input { change: Some(change.clone()), ..self.input() };
        let mut all_allow = true;
        for gate in &self.planner.gates {
            let Some(asked) = gate.ask(&question) else { continue };
            let hold = |reason: &str, until, is_failure| {
                let gate = asked.policy.name.clone();
                Hold { gate, change: change.clone(), reason: reason.into(), until, is_failure }
            };
            let hold = match &asked.answer.decision {
                Ok(decision) if decision.action == Action::Allow => None,
                Ok(decision) => Some(hold(&decision.reason, decision.until, false)),
                Err(failure) => Some(hold(failure, None, true)),
            };
            if let Some(hold) = hold {
                all_allow = false;
                self.wait(Wait::Held(Box::new(hold)));
            }
            self.plan.consultations.push(asked);
        }
        self.plan.questions.push(question);
        all_allow
    }

    pub(super) fn is_anything_held(&self) -> bool {
        self.plan.waits.iter().any(|wait| matches!(wait, Wait::Held(_)))
    }

    fn member_of(&self, change: &ProposedChange) -> Option<&MemberView> {
        self.view.member(change.member.as_ref()?)
    }
}

/// The voters alone, all wanted and long healthy. A rollout policy that waits even then is holding the rollout.
fn as_if_settled(real: &View) -> View {
    let mut view = real.clone();
    view.members.retain(|member| member.role == Role::Voter && member.ownership != Ownership::Foreign);
    for member in &mut view.members {
        member.ownership = Ownership::Owned;
        member.health = Health::Healthy;
        member.health_since = 0;
        member.problem = None;
        member.replace = None;
        member.on_trial = false;
        member.restartable = true;
    }
    view.cluster.replicas = view.members.len() as u32;
    view.facts.insert(facts::HYPOTHETICAL.into(), "true".into());
    view
}
