//! Policies as the planner knows them: something that answers, and may fail.

use crate::Pairs;
use crate::guard::{Guard, Refusal};
use crate::model::{Action, ChangeCause, Decision, Hook, Input, View, WantedFacts};
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc};

/// A module with its settings, serving one hook.
pub trait Policy: Send + Sync {
    fn identity(&self) -> &Arc<Identity>;
    fn decide(&self, input: &Input) -> Answer;

    /// For a question whose answer is not acted on. How that goes must have no bearing on later answers.
    fn decide_aside(&self, input: &Input) -> Answer {
        self.decide(input)
    }
    /// What its module asks the host to gather.
    fn wanted_facts(&self) -> &[WantedFacts] {
        &[]
    }
}

/// A policy that is only ever asked aside.
pub struct Aside(pub Arc<dyn Policy>);

impl Policy for Aside {
    fn identity(&self) -> &Arc<Identity> {
        self.0.identity()
    }

    fn decide(&self, input: &Input) -> Answer {
        self.0.decide_aside(input)
    }
}

/// All that it takes, with the module, to replay a policy's decision.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// `builtin`, an EtcdPolicy's name, or a file's.
    pub name: String,
    pub digest: String,
    pub settings: serde_json::Value,
}

#[derive(Clone, Debug)]
pub struct Answer {
    /// The decision, or how the policy failed to make one.
    pub decision: Result<Decision, String>,
    pub fuel: u64,
    /// Bytes of linear memory at the peak.
    pub memory: u64,
    /// The lines that it logged, safe to show.
    pub log: Vec<String>,
}

impl Answer {
    /// The answer of a policy that is no module.
    pub fn of(decision: Decision) -> Self {
        Self { decision: Ok(decision), fuel: 0, memory: 0, log: Vec::new() }
    }

    /// The answer of a policy that was not called.
    pub fn failed(why: String) -> Self {
        Self { decision: Err(why), fuel: 0, memory: 0, log: Vec::new() }
    }
}

/// For each chooser, the policy that serves it, followed by the one to fall back on, if any.
pub type Lineup = BTreeMap<Hook, Vec<Arc<dyn Policy>>>;

/// A policy for the gate hook, on the terms on which it serves one cluster.
#[derive(Clone)]
pub struct Gate {
    pub policy: Arc<dyn Policy>,
    pub holds_repairs: bool,
    /// Those about other clusters, which only this gate is told.
    pub facts: Vec<Arc<Pairs>>,
}

impl Gate {
    pub fn new(policy: Arc<dyn Policy>) -> Self {
        Self { policy, holds_repairs: false, facts: Vec::new() }
    }

    /// None if the change is not this gate's to hold.
    pub fn ask(&self, question: &Input) -> Option<Consultation> {
        let is_repair = question.change.as_ref()?.cause == ChangeCause::Repair;
        if is_repair && !self.holds_repairs {
            return None;
        }
        let mut input = question.clone();
        for facts in &self.facts {
            Arc::<View>::make_mut(&mut input.view).facts.extend(Pairs::clone(facts));
        }
        Some(Consultation::new(Hook::Gate, self.policy.as_ref(), &input, Guard::default()))
    }
}

/// One call to a policy, and what the guard made of it.
#[derive(Clone, Debug)]
pub struct Consultation {
    pub hook: Hook,
    pub policy: Arc<Identity>,
    pub input: Input,
    pub answer: Answer,
    pub refusal: Option<Refusal>,
    /// It was asked because the policy in force failed or was refused.
    pub fallback: bool,
}

impl Consultation {
    /// Asks the policy, and then the guard.
    pub fn new(hook: Hook, policy: &dyn Policy, input: &Input, guard: Guard) -> Self {
        let answer = policy.decide(input);
        let refusal = match &answer.decision {
            Ok(decision) => guard.judge(hook, input, &decision.action).err(),
            Err(_) => None,
        };
        Self { hook, policy: policy.identity().clone(), input: input.clone(), answer, refusal, fallback: false }
    }

    /// The decision, if there is one and the guard allows it.
    pub fn allowed(&self) -> Option<&Decision> {
        if self.refusal.is_none() { self.answer.decision.as_ref().ok() } else { None }
    }

    /// What went wrong, if anything did.
    pub fn problem(&self) -> Option<String> {
        match (&self.answer.decision, &self.refusal) {
            (Err(failure), _) => Some(format!("failed: {failure}")),
            (Ok(decision), Some(refusal)) => Some(format!("{} was {refusal}", self.input.describe(&decision.action))),
            (Ok(_), None) => None,
        }
    }

    /// Whether it asks for something to change.
    pub fn is_change(&self) -> bool {
        let Some(decision) = self.allowed() else { return false };
        let is_passive = matches!(decision.action, Action::Wait | Action::Keep | Action::Refuse | Action::Dial(_));
        !is_passive && self.hook != Hook::Gate && !self.input.is_hypothetical()
    }
}
