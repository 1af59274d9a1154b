//! Choosing the one disruptive step of a pass. [`deeds`](super::deeds) has the writes that carry it out.

use super::Draft;
use super::adoption::Withheld;
use crate::model::{
    Action, Change, DecisionId, Health, Hook, Input, Intent, Member, MemberView, NOBODY, Ownership, Request, Role,
    Step, View, Wait, disk, facts,
};
use crate::quorum;
use crate::situation::{Obstacle, Situation, Stop};
use std::sync::Arc;

/// An action, and the decision behind it unless the host has chosen it.
type Choice = (Action, Option<DecisionId>);

impl Draft<'_> {
    pub(super) fn change(&mut self, withheld: &Withheld) {
        let ledger = self.situation.ledger;
        if ledger.goal.replicas == 0 {
            return;
        }
        if let Some(intent) = &ledger.intent {
            return self.finish(intent);
        }
        if let Some(step) = self.readdress().or_else(|| self.clear_stale_alarm()) {
            return self.propose(step);
        }
        // Disowning comes first, so that nothing is created while too many are owned.
        let choice = self
            .next_disowning()
            .or_else(|| self.next_change_of_membership())
            .or_else(|| self.next_join(withheld))
            .or_else(|| self.next_restart())
            .or_else(|| self.ask(Hook::Maintenance, &self.input()))
            .or_else(|| self.next_requested_action().map(|action| (action, None)));
        let Some((action, decision)) = choice else { return };
        let held = self
            .held_by_log(&action)
            .or_else(|| self.held_by_backups(&action))
            .or_else(|| self.held_by_budget(&action));
        match held {
            Some(wait) => self.wait(wait),
            None => {
                let step = self.begin(action, decision);
                self.propose(step);
            }
        }
    }

    /// Neither lasts: a save's Pod has a deadline, and the next save goes to another member.
    fn held_by_backups(&self, action: &Action) -> Option<Wait> {
        if let Some(member) = self.member_that_may_finish_streaming(action)
            && let Some(snapshot) = self.situation.streamed_by(member)
        {
            return Some(Wait::Streaming { member: member.into(), snapshot: snapshot.object.name.clone() });
        }
        let is_unshipped = *action == Action::Compact && self.situation.awaits_shipping(self.view.revision()?);
        if is_unshipped { Some(Wait::Unshipped) } else { None }
    }

    /// The member that the action interrupts, unless it is a restart that cannot wait.
    fn member_that_may_finish_streaming<'b>(&self, action: &'b Action) -> Option<&'b str> {
        if let Action::Defragment(name) = action {
            return Some(name);
        }
        let Action::Restart(name) = action else { return None };
        let is_healthy = self.view.member(name).is_some_and(MemberView::is_healthy);
        if is_healthy && !self.plan.rollout_is_urgent { Some(name) } else { None }
    }

    fn held_by_budget(&self, action: &Action) -> Option<Wait> {
        if let Action::Retire(name) = action {
            let is_counted_on = self.view.healthy_voters().any(|voter| voter.name == *name);
            let must_wait = is_counted_on && self.situation.budget_is_too_low(&self.view);
            return if must_wait { Some(Wait::BudgetTooLow(name.clone())) } else { None };
        }
        let Action::Restart(member) = action else { return None };
        let has_no_room = self.situation.way_to_stop(&self.view, member) == Stop::NotYet;
        if has_no_room { Some(Wait::BudgetSpent(member.clone())) } else { None }
    }

    /// Tries a recorded step again, if it is still safe. Its request is idempotent, and may have been lost.
    fn finish(&mut self, intent: &Intent) {
        let action = intent.action();
        self.wait(Wait::Underway(action.clone()));
        // etcd finishes a defragmentation even when its caller has given up, and a second would stall it again.
        let is_costly = matches!(intent.change, Change::Defragment { .. });
        if is_costly || self.situation.observed.since(intent.at) > Intent::RETRY_FOR {
            return;
        }
        // It has been paid for already.
        let mut view = View::clone(&self.view);
        view.cluster.disruptions_left += 1;
        view.facts.insert(facts::REPAIRS_LEFT.into(), (self.view.repairs_left() + 1).to_string());
        let input = Input::new(view);
        if self.planner.guard.judge_action(&input, &action).is_ok() && self.held_by_budget(&action).is_none() {
            self.propose_for(&input, self.repeat(action));
        }
    }

    /// Tells etcd of a voter that has been restarted to listen with or without TLS. Its peers cannot dial it until
    /// then, so this comes before the next restart.
    fn readdress(&self) -> Option<Step> {
        let situation = self.situation;
        if !self.view.is_quorate() {
            return None;
        }
        let is_due = |voter: &&Member| situation.is_misaddressed(voter) && !situation.has_pod_of_other_template(voter);
        let member = situation.ledger.voters().find(is_due)?;
        let peer_url = situation.ledger.peer_url(situation.names(), &member.name);
        let summary = format!("move {} to {peer_url}", member.name);
        let request = Request::UpdatePeer { id: member.id?, peer_url };
        Some(Step::upkeep(summary, [self.etcd(request, Some(&member.name))]))
    }

    /// An alarm outlives the member that raised it.
    fn clear_stale_alarm(&self) -> Option<Step> {
        if !self.view.is_quorate() {
            return None;
        }
        let peers = &self.situation.membership()?.peers;
        let mut alarms = self.situation.quorate_probes().flat_map(|probe| &probe.alarms);
        let (id, alarm) = alarms.find(|(id, _)| *id != NOBODY && peers.iter().all(|peer| peer.id != *id))?.clone();
        let summary = format!("disarm the {alarm} alarm of a removed member");
        Some(Step::upkeep(summary, [self.etcd(Request::Disarm { id, alarm }, None)]))
    }

    /// None if the policy waits or a gate holds its choice. The next hook then has its turn, so repairs go on.
    pub(super) fn ask(&mut self, hook: Hook, input: &Input) -> Option<Choice> {
        let allowed = self.consult(hook, input)?;
        let action = allowed.decision.action;
        if action != Action::Wait {
            return if self.may_take(hook, &action) { Some((action, Some(allowed.id))) } else { None };
        }
        if has_work(hook, &self.view) {
            self.wait(Wait::PolicyWaits { hook, policy: allowed.policy, reason: allowed.decision.reason });
        }
        None
    }

    /// While a member is down, `disruptions-left` is what is left for repairs. Modules built for 1.0 know no other.
    pub(super) fn input_for_disowning(&self) -> Input {
        let mut input = self.input();
        if self.view.owned().any(|member| member.is_down(self.view.now)) {
            Arc::make_mut(&mut input.view).cluster.disruptions_left = self.view.repairs_left();
        }
        input
    }

    /// A policy that holds a rollout may still restart what is down, so a Pod that was merely deleted must not seem to be.
    pub(super) fn input_for_rollout(&self) -> Input {
        let mut input = self.input();
        for (place, member) in self.view.members.iter().enumerate() {
            let seems_down = member.outdated && member.health == Health::Unhealthy;
            if seems_down && self.situation.is_on_its_way_back(member, self.view.is_quorate()) {
                Arc::make_mut(&mut input.view).members[place].health = Health::Unknown;
            }
        }
        input
    }

    /// A disowned voter counts as owned while none can succeed it. To disown it again would change nothing.
    fn next_disowning(&mut self) -> Option<Choice> {
        let choice = self.ask(Hook::Disowning, &self.input_for_disowning())?;
        let is_futile = matches!(&choice.0, Action::Disown(name) if self.situation.is_disowned(name));
        if is_futile { None } else { Some(choice) }
    }

    /// No learner is added that could not join.
    fn next_change_of_membership(&mut self) -> Option<Choice> {
        let choice = self.ask(Hook::Membership, &self.input())?;
        let is_futile = choice.0 == Action::AddLearner && self.situation.obstacle_to_joining().is_some();
        if is_futile { None } else { Some(choice) }
    }

    /// The pending member that can now be added to etcd.
    fn next_join(&mut self, withheld: &Withheld) -> Option<Choice> {
        let member = self.view.owned().find(|member| member.role == Role::Pending)?.name.clone();
        let recorded = self.situation.ledger.member(&member)?;
        let has_objects = !withheld.contains(&member) && self.situation.has_disk(recorded);
        // etcd wants a majority of the voters that there will be.
        let voters = self.view.voters().count();
        let etcd_would_agree = self.view.healthy_voters().count() >= voters.min(quorum(voters + 1));
        let condition = if !has_objects {
            "its objects are in place"
        } else if !self.view.is_quorate() || !etcd_would_agree {
            "enough voters are healthy"
        } else if self.has_moved_past_goal() || self.situation.obstacle_to_joining() == Some(Obstacle::Downgrade) {
            "etcd has gone back to the version that it is to run"
        } else {
            return Some((Action::Join(member), None));
        };
        self.wait(Wait::JoinPending { member, condition });
        None
    }

    /// While a database is at its quota, writes do not even reach the log. So it stays there until etcd has deleted
    /// the log of the writes that filled it.
    fn held_by_log(&self, action: &Action) -> Option<Wait> {
        let situation @ Situation { observed, ledger } = self.situation;
        let has_just_filled = ledger.full_since.is_some_and(|since| observed.since(since) < disk::LOG_IS_PURGED_WITHIN);
        let room = ledger.remaining_members().filter_map(|member| situation.room(member)).min();
        let quota = self.view.voters().filter_map(|voter| voter.db_quota).max();
        let is_tight = room.zip(quota).is_some_and(|(room, quota)| disk::can_be_overrun(room, quota));
        let is_defragmentation = matches!(action, Action::Defragment(_));
        if is_defragmentation && has_just_filled && is_tight { Some(Wait::LogPurge) } else { None }
    }

    /// A repair never waits for other clusters.
    fn next_restart(&mut self) -> Option<Choice> {
        let (action, decision) = self.ask(Hook::Rollout, &self.input_for_rollout())?;
        let is_down = |name| self.view.member(name).is_some_and(|member| member.health == Health::Unhealthy);
        let is_repair = matches!(&action, Action::Restart(name) if is_down(name));
        if !is_repair && self.goal_lacks_its_downgrade() {
            let minor = self.situation.ledger.goal_template()?.version.minor;
            self.wait(Wait::VersionPending { minor, condition: "etcd's downgrade is enabled" });
            return None;
        }
        if self.situation.observed.surroundings.queued && !is_repair && !self.plan.rollout_is_urgent {
            self.wait(Wait::Queued);
            return None;
        }
        Some((action, decision))
    }
}

/// Whether a hook's wait is worth showing. At rest they all wait, and nobody needs to read why.
fn has_work(hook: Hook, view: &View) -> bool {
    let is_in_flux = |member: &MemberView| member.role != Role::Voter || member.ownership != Ownership::Owned;
    match hook {
        Hook::Disowning => view.has_surplus() || view.owned().any(|member| member.replace.is_some()),
        Hook::Membership => view.owned().count() < view.desired() || view.members.iter().any(is_in_flux),
        Hook::Rollout => view.owned().any(|member| member.outdated && member.replace.is_none()),
        Hook::Maintenance => view.is_full(),
        Hook::Adoption | Hook::Discovery | Hook::Gate => false,
    }
}
