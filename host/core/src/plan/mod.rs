//! One pass over one cluster: from what was observed to the steps that may be taken.
//!
//! ```text
//! let discovery = planner.discover(&seen);
//! seen.membership = ask(&discovery.dial);      // the caller's I/O
//! let plan = planner.plan(&seen, discovery);
//! ```
//!
//! A plan made from watch caches approves nothing. It only says whether it is worth observing again with live reads.

mod adoption;
mod change;
mod founding;
mod goal;
mod recovery;
mod takeover;
mod teardown;
mod upkeep;

use crate::agenda::Agenda;
use crate::decision::{Action, Decision, Hook, Input};
use crate::guard::{Guard, Rule};
use crate::learn::learn;
use crate::ledger::Ledger;
use crate::observation::{Object, Observation};
use crate::policy::{Consultation, Lineup};
use crate::record::{Outcome, Record};
use crate::situation::Situation;
use crate::snapshot::{Role, Snapshot};
use crate::step::{Setback, Step, Write};
use crate::wait::Wait;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Planner {
    pub policies: Lineup,
    pub guard: Guard,
}

/// Whom to ask for the member list, in order.
#[derive(Default)]
pub struct Discovery {
    pub dial: Vec<String>,
    consultations: Vec<Consultation>,
    waits: Vec<Wait>,
}

#[derive(Default)]
pub struct Plan {
    pub agenda: Agenda,
    /// There is something to do, which takes an observation from live reads.
    pub needs_live_reads: bool,
    pub waits: Vec<Wait>,
    pub consultations: Vec<Consultation>,
    /// What the observation amounts to. Both are empty until the cluster is founded.
    pub ledger: Ledger,
    pub snapshot: Arc<Snapshot>,
}

/// A plan in the making.
struct Pass<'a> {
    planner: &'a Planner,
    situation: Situation<'a>,
    /// The snapshot, with no subject or claim.
    input: Input,
    plan: Plan,
}

impl Planner {
    pub fn discover(&self, seen: &Observation) -> Discovery {
        let Some(ledger) = seen.cluster.ledger.as_ref().filter(|_| !seen.cluster.deleting) else {
            return Discovery::default();
        };
        let mut pass = self.begin(seen, ledger);
        let joining = ledger.seats.iter().find(|seat| seat.role == Role::Learner || seat.id.is_none());
        let input = Input { subject: joining.map(|seat| seat.name.clone()), ..pass.input.clone() };
        let dial = match pass.consult(Hook::Discovery, &input).map(|(_, decision)| decision.action) {
            Some(Action::Dial(names)) => names,
            _ => Vec::new(),
        };
        Discovery { dial, consultations: pass.plan.consultations, waits: pass.plan.waits }
    }

    pub fn plan(&self, seen: &Observation, discovery: Discovery) -> Plan {
        let stored = seen.cluster.ledger.as_ref();
        let ledger = stored.map(|stored| learn(seen, stored)).unwrap_or_default();
        let mut pass = self.begin(seen, &ledger);
        (pass.plan.consultations, pass.plan.waits) = (discovery.consultations, discovery.waits);
        pass.plan.waits.extend(seen.waits.iter().cloned());
        if seen.cluster.deleting {
            pass.tear_down();
        } else if seen.cluster.spec.paused {
            pass.wait(Wait::Paused);
        } else if stored.is_none() {
            pass.found();
        } else if stored != Some(&ledger) || !seen.cluster.finalizer {
            // Nothing may rest on what has been learnt until that is durable.
            pass.propose(Step::new("update the ledger", [Write::ledger(ledger.clone())]));
        } else if ledger.is_adopting() {
            let withheld = pass.settle_ownership();
            pass.keep_up(&withheld);
            pass.finish_takeover(&withheld);
        } else {
            pass.recover();
            pass.accept_spec();
            let withheld = pass.settle_ownership();
            pass.keep_up(&withheld);
            pass.change(&withheld);
            pass.watch_source();
        }
        Plan { snapshot: pass.input.snapshot, ledger: ledger.clone(), ..pass.plan }
    }

    fn begin<'a>(&'a self, seen: &'a Observation, ledger: &'a Ledger) -> Pass<'a> {
        let situation = Situation { seen, ledger };
        let input = Input { snapshot: Arc::new(situation.snapshot()), subject: None, claim: None };
        Pass { planner: self, situation, input, plan: Plan::default() }
    }
}

impl Plan {
    /// Whether the cluster, or the member that should, holds this object.
    pub fn owns(&self, seen: &Observation, object: &Object) -> bool {
        Situation { seen, ledger: &self.ledger }.is_own(object)
    }

    /// The disruption budget's floor. It is a majority of the voters or of the target, whichever is more, so an
    /// unplanned loss never lowers it.
    pub fn min_available(&self) -> usize {
        crate::quorum(self.snapshot.voters().count().max(self.snapshot.desired()))
    }

    /// The record of one of this plan's consultations, once the agenda has been worked through.
    pub fn record(&self, asked: &Consultation) -> Record {
        let summary = asked.allowed().map(|decision| asked.input.describe(&decision.action));
        let tried = self.agenda.outcomes.iter().find(|(step, _)| Some(&step.summary) == summary.as_ref());
        match tried.map(|(_, result)| result) {
            _ if summary.is_none() => Record::new(asked, Outcome::Held, None),
            _ if !asked.is_change() => Record::new(asked, Outcome::Noted, None),
            Some(Ok(())) => Record::new(asked, Outcome::Done, None),
            Some(Err(Setback::Overtaken)) | None => Record::new(asked, Outcome::Overtaken, None),
            Some(Err(setback)) => Record::new(asked, Outcome::Failed, Some(setback.to_string())),
        }
    }
}

impl Pass<'_> {
    /// Asks a hook's policy, and its fallback if it has one. Gives the name of the policy whose decision the guard
    /// allows, and that decision. With none, the hook holds.
    fn consult(&mut self, hook: Hook, input: &Input) -> Option<(String, Decision)> {
        let mut held = None;
        for policy in self.planner.policies.get(&hook).into_iter().flatten() {
            let asked = Consultation::new(hook, policy.as_ref(), input, self.planner.guard);
            let asked = Consultation { fallback: held.is_some(), ..asked };
            let (policy, refused) = (asked.policy.name.clone(), asked.refusal.is_some());
            let (allowed, problem) = (asked.allowed().cloned(), asked.problem());
            self.plan.consultations.push(asked);
            if let Some(decision) = allowed {
                return Some((policy, decision));
            }
            held = held.or(problem.map(|problem| Wait::PolicyHeld { hook, policy, problem, refused }));
        }
        self.plan.waits.extend(held);
        None
    }

    fn propose(&mut self, step: Step) {
        self.propose_for(&self.input.clone(), step);
    }

    fn propose_for(&mut self, input: &Input, step: Step) {
        let summary = step.summary.clone();
        match self.planner.guard.approve(self.situation, input, step) {
            Ok(approved) => self.plan.agenda.push(approved),
            Err(refusal) if refusal.rule == Rule::LiveReads => self.plan.needs_live_reads = true,
            Err(refusal) => self.wait(Wait::UpkeepRefused { step: summary, refusal }),
        }
    }

    fn wait(&mut self, wait: Wait) {
        self.plan.waits.push(wait);
    }
}
