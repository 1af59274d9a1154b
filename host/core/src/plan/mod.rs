//! From what was observed to the steps that may be taken. Each file here plans one concern.
//!
//! Every step goes through the guard. A plan made from watch caches approves nothing: it only says whether it is
//! worth observing again with live reads.

mod accounts;
mod adoption;
mod agents;
mod aliases;
mod answers;
mod authentication;
mod authority;
mod cert_manager;
mod certificates;
mod change;
mod deeds;
mod diagnosis;
mod founding;
mod gates;
mod goal;
mod labels;
mod members;
mod network_policy;
mod preflight;
mod recovery;
mod released;
mod repair;
mod requests;
mod restore;
mod retained;
mod retention;
mod schedule;
mod services;
mod shipping;
mod snapshots;
mod takeover;
mod teardown;
#[cfg(test)]
mod tests;
mod users;
mod verification;

pub(crate) use schedule::slot;
pub use snapshots::SnapshotStatus;
pub use users::UserStatus;

use crate::guard::{Approved, Guard, Rule};
use crate::model::{
    Action, Decision, DecisionId, Edit, Goal, Hook, Input, Ledger, Object, Observation, Outcome, Restored, Role, Step,
    Template, View, Wait, Write, WriteError,
};
use crate::policy::{Consultation, Gate, Lineup};
use crate::record::{Effect, Record};
use crate::situation::{Situation, add_edit_facts, learn};
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Planner {
    pub policies: Lineup,
    pub gates: Vec<Gate>,
    /// Those that take over the changes to members while a certificate would otherwise expire.
    pub builtins: Lineup,
    pub guard: Guard,
}

/// Whom to ask for the member list, in order.
#[derive(Default)]
pub struct Discovery {
    pub dial: Vec<String>,
    consultations: Vec<Consultation>,
    waits: Vec<Wait>,
}

pub struct Plan {
    approved: Vec<Approved>,
    /// There is something to do, which takes an observation from live reads.
    pub needs_live_reads: bool,
    pub waits: Vec<Wait>,
    pub consultations: Vec<Consultation>,
    /// Each change that was put to the gates, even if there are none.
    pub questions: Vec<Input>,
    pub edit: Option<Edit>,
    /// What the observation amounts to. Both are empty until the cluster is founded.
    pub ledger: Ledger,
    pub view: Arc<View>,
    /// The goal that the spec asks for, or why there is none.
    pub(crate) next_goal: Result<(Goal, Template), Wait>,
    /// A certificate expires soon unless the members are restarted.
    pub(crate) rollout_is_urgent: bool,
    /// How each unfinished EtcdSnapshot stands, if the steps that serve it succeed.
    pub(crate) snapshots: Vec<SnapshotStatus>,
    pub(crate) users: Vec<UserStatus>,
    /// etcd has yet to be asked whether a user's credentials work.
    pub awaits_logins: bool,
    /// Why the backup schedule cannot be kept.
    pub(crate) schedule_problem: Option<String>,
    /// Why there is no shipper.
    pub(crate) shipping_problem: Option<String>,
    /// How the last restore into scratch space ended, if its Pod is still there.
    pub(crate) verification: Option<Result<Restored, String>>,
}

/// A plan in the making.
struct Draft<'a> {
    planner: &'a Planner,
    situation: Situation<'a>,
    view: Arc<View>,
    /// No change to a member may rest on what has been learnt until that is durable.
    ledger_is_stored: bool,
    plan: Plan,
}

/// A policy's decision that the guard allows.
struct Allowed {
    id: DecisionId,
    policy: String,
    decision: Decision,
}

impl Planner {
    pub fn plan(&self, observed: &Observation, discovery: Discovery) -> Plan {
        let cluster = &observed.cluster;
        let ledger = cluster.ledger.as_ref().map(|stored| learn(observed, stored)).unwrap_or_default();
        let mut draft = Draft::new(self, Situation { observed, ledger: &ledger }, discovery);
        if cluster.gone {
            draft.release_strays();
            draft.fence_pods();
        } else if draft.is_being_released() {
            draft.wait(Wait::Releasing(cluster.names.cluster.clone()));
        } else if cluster.is_deleting() {
            draft.tear_down();
        } else if draft.is_released() {
            draft.leave_released_cluster_alone();
        } else if cluster.spec.paused {
            draft.stay_paused();
        } else {
            draft.keep_everything();
        }
        // Someone has asked for each of these, and taking one changes nothing in the cluster.
        draft.take_snapshots();
        if !cluster.spec.paused {
            draft.stop_lingering_agents();
        }
        // Last, since they are for other namespaces too.
        if !cluster.is_deleting() && !cluster.spec.paused && !draft.is_released() {
            draft.keep_users();
        }
        let mut plan = draft.plan;
        // cert-manager's webhook may hang until the plan is too old to act on, so no other step waits behind it.
        plan.approved.sort_by_key(|approved| approved.step().only_asks_cert_manager());
        Plan { ledger, ..plan }
    }

    pub fn discover(&self, observed: &Observation) -> Discovery {
        let Some(ledger) = &observed.cluster.ledger else { return Discovery::default() };
        if observed.cluster.is_deleting() {
            return Discovery::default();
        }
        let joining = ledger.members.iter().find(|member| member.role == Role::Learner || member.id.is_none());
        let view = Situation { observed, ledger }.view();
        let input = Input { subject: joining.map(|member| member.name.clone()), ..Input::new(view) };
        let mut discovery = Discovery::default();
        let allowed =
            self.consult(&self.policies, Hook::Discovery, &input, &mut discovery.consultations, &mut discovery.waits);
        if let Some(Action::Dial(names)) = allowed.map(|allowed| allowed.decision.action) {
            discovery.dial = names;
        }
        discovery
    }

    /// Asks a hook's policy, and its fallback if it has one. If the guard allows no answer, the hook holds.
    fn consult(
        &self,
        lineup: &Lineup,
        hook: Hook,
        input: &Input,
        consultations: &mut Vec<Consultation>,
        waits: &mut Vec<Wait>,
    ) -> Option<Allowed> {
        let mut held = None;
        for policy in lineup.get(&hook).into_iter().flatten() {
            let mut asked = Consultation::new(hook, policy.as_ref(), input, self.guard);
            asked.fallback = held.is_some();
            let id = DecisionId(consultations.len());
            let policy = asked.policy.name.clone();
            if let Some(decision) = asked.allowed().cloned() {
                consultations.push(asked);
                return Some(Allowed { id, policy, decision });
            }
            if let (None, Some(problem)) = (&held, asked.problem()) {
                held = Some(Wait::PolicyHeld { hook, policy, problem, refused: asked.refusal.is_some() });
            }
            consultations.push(asked);
        }
        if let Some(held) = held.filter(|held| !waits.contains(held)) {
            waits.push(held);
        }
        None
    }
}

impl<'a> Draft<'a> {
    fn new(planner: &'a Planner, situation: Situation<'a>, discovery: Discovery) -> Self {
        let next_goal = situation.next_goal();
        let edit = situation.pending_edit(next_goal.as_ref().ok());
        let mut view = situation.view();
        if let Some(edit) = &edit {
            add_edit_facts(edit, &mut view.facts);
        }
        let view = Arc::new(view);
        let plan = Plan {
            approved: Vec::new(),
            needs_live_reads: false,
            waits: discovery.waits,
            consultations: discovery.consultations,
            questions: Vec::new(),
            edit,
            ledger: Ledger::default(),
            view: view.clone(),
            next_goal,
            rollout_is_urgent: situation.is_rollout_urgent(),
            snapshots: Vec::new(),
            users: Vec::new(),
            awaits_logins: false,
            schedule_problem: None,
            shipping_problem: None,
            verification: None,
        };
        let cluster = &situation.observed.cluster;
        let has_learnt_nothing = cluster.ledger.as_ref() == Some(situation.ledger);
        let ledger_is_stored = has_learnt_nothing && !cluster.ledger_is_recalled && cluster.object.is_protected();
        Self { planner, situation, view, ledger_is_stored, plan }
    }

    fn stay_paused(&mut self) {
        let observed = self.situation.observed;
        self.wait(Wait::Paused);
        // A copy of a paused cluster would disturb the original all the same.
        if observed.cluster.ledger.is_none() {
            self.fence_pods();
        }
        // Members mount this Secret, so it matters even while nothing is done.
        if observed.credentials.installed.problem.is_some() {
            self.wait_for_credentials();
        }
    }

    /// Steps are taken, and waits are shown, in this order.
    fn keep_everything(&mut self) {
        self.watch_source();
        self.repair();
        self.keep_certificates();
        self.keep_services();
        self.keep_aliases();
        self.keep_network_policy();
        self.keep_labels();
        self.keep_cluster();
        self.keep_authentication();
        self.keep_schedule();
        self.keep_shipping();
        self.keep_verifying();
        self.protect_unowned();
        self.diagnose();
    }

    /// The ledger and the members.
    fn keep_cluster(&mut self) {
        let ledger = self.situation.ledger;
        if self.situation.observed.cluster.ledger.is_none() {
            self.fence_pods();
            self.found();
        } else if !self.ledger_is_stored {
            self.propose(Step::upkeep("update the ledger", [self.store(ledger.clone())]));
            // Or an edit that is held would seem to be released for this one pass.
            if let Ok((goal, template)) = self.plan.next_goal.clone() {
                self.may_become_goal(&goal, &template);
            }
        } else if ledger.is_taking_over() {
            let withheld = self.settle_ownership();
            self.keep_members(&withheld);
            self.finish_takeover(&withheld);
        } else {
            self.recover();
            self.accept_spec();
            self.found_again_with_fewer();
            let withheld = self.settle_ownership();
            self.keep_members(&withheld);
            self.fence();
            self.mark_superseded();
            self.restore(&withheld);
            self.delete_check_pod();
            self.change(&withheld);
        }
    }

    fn store(&self, mut ledger: Ledger) -> Write {
        // By these it is told from an earlier one, even if the clock has been set back.
        let present = self.situation.observed.cluster.ledger.as_ref();
        ledger.serial = Some(present.and_then(|present| present.serial).unwrap_or(0).saturating_add(1));
        ledger.progressed = ledger.progressed.max(present.map_or(0, |present| present.progressed));
        Write::StoreLedger { cluster: self.situation.observed.cluster.object.clone(), ledger: Box::new(ledger) }
    }

    fn input(&self) -> Input {
        Input::new(self.view.clone())
    }

    fn consult(&mut self, hook: Hook, input: &Input) -> Option<Allowed> {
        let planner = self.planner;
        let changes_members = matches!(hook, Hook::Disowning | Hook::Membership | Hook::Rollout);
        let is_overruled = self.plan.rollout_is_urgent && changes_members && planner.builtins.contains_key(&hook);
        let lineup = if is_overruled { &planner.builtins } else { &planner.policies };
        planner.consult(lineup, hook, input, &mut self.plan.consultations, &mut self.plan.waits)
    }

    fn propose(&mut self, step: Step) {
        self.propose_for(&self.input(), step);
    }

    /// The one way into a plan.
    fn propose_for(&mut self, input: &Input, step: Step) {
        let summary = step.summary.clone();
        match self.planner.guard.approve(self.situation, input, step) {
            Ok(approved) => self.plan.approved.push(approved),
            Err(refusal) if refusal.rule == Rule::LiveReads => self.plan.needs_live_reads = true,
            Err(refusal) => self.wait(Wait::StepRefused { step: summary, refusal: refusal.to_string() }),
        }
    }

    fn wait(&mut self, wait: Wait) {
        if !self.plan.waits.contains(&wait) {
            self.plan.waits.push(wait);
        }
    }
}

impl Plan {
    pub fn approved(&self) -> &[Approved] {
        &self.approved
    }

    /// Whether the cluster, or the member that should, holds this object.
    pub fn owns(&self, observed: &Observation, object: &Object) -> bool {
        Situation { observed, ledger: &self.ledger }.is_own(object)
    }

    /// The size that `storage.size` can go back to: that of the smallest volume, or 0 while none has one.
    pub fn volume_size(&self, observed: &Observation) -> Option<u64> {
        let has_volumes = observed.cluster.ledger.is_some() && !self.ledger.goal.storage.memory;
        let capacity = Situation { observed, ledger: &self.ledger }.least_capacity();
        let unbound = if self.ledger.formed { None } else { Some(0) };
        if has_volumes { capacity.or(unbound) } else { None }
    }

    /// The consultation whose decision the step carries out.
    pub fn decision_behind(&self, step: &Step) -> Option<&Consultation> {
        self.consultations.get(step.decision()?.0)
    }

    /// The record of one consultation, once the plan has been acted on.
    pub fn record(&self, id: DecisionId, outcomes: &[Outcome]) -> Option<Record> {
        let asked = self.consultations.get(id.0)?;
        if asked.allowed().is_none() {
            return Some(Record::new(asked, Effect::Held, None));
        }
        if !asked.is_change() {
            return Some(Record::new(asked, Effect::Noted, None));
        }
        let outcome = outcomes.iter().find(|outcome| outcome.step.decision() == Some(id));
        Some(match outcome.map(|outcome| &outcome.result) {
            Some(Ok(())) => Record::new(asked, Effect::Done, None),
            Some(Err(WriteError::Overtaken)) | None => Record::new(asked, Effect::Overtaken, None),
            Some(Err(error)) => Record::new(asked, Effect::Failed, Some(error.to_string())),
        })
    }
}
