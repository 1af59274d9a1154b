//! What every policy answers at one moment, for someone who asks. Nothing here is acted on.

use super::{Discovery, Draft, Planner};
use crate::model::{Hook, Observation};
use crate::policy::Consultation;
use crate::situation::Situation;

impl Planner {
    /// The answers of a pass, and those of the hooks that a pass would not get to, as in a paused cluster.
    ///
    /// They are in the order of the hooks. Within a hook, answers about a made-up view come first.
    pub fn answers(&self, observed: &Observation, discovery: Discovery) -> Vec<Consultation> {
        let plan = self.plan(observed, discovery);
        let situation = Situation { observed, ledger: &plan.ledger };
        let mut draft = Draft::new(self, situation, Discovery::default());
        draft.plan.consultations = plan.consultations;
        for hook in Hook::ALL {
            if !draft.has_asked(*hook) {
                draft.ask_out_of_turn(*hook);
            }
        }
        let mut answers = Vec::<Consultation>::new();
        for asked in draft.plan.consultations {
            let is_same = |earlier: &Consultation| {
                earlier.hook == asked.hook && earlier.policy == asked.policy && earlier.input == asked.input
            };
            if !answers.iter().any(is_same) {
                answers.push(asked);
            }
        }
        answers.sort_by_key(|asked| (asked.hook, !asked.input.is_hypothetical()));
        answers
    }
}

impl Draft<'_> {
    /// For gates, only a question about the edit counts. Those about a step follow from a chooser's answer.
    fn has_asked(&self, hook: Hook) -> bool {
        let mut of_hook = self.plan.consultations.iter().filter(|asked| asked.hook == hook);
        let names_no_member = |asked: &Consultation| asked.input.change.iter().all(|change| change.member.is_none());
        of_hook.any(|asked| !asked.input.is_hypothetical() && names_no_member(asked))
    }

    fn ask_out_of_turn(&mut self, hook: Hook) {
        let cluster = &self.situation.observed.cluster;
        let is_managed = cluster.ledger.is_some() && !cluster.is_deleting() && !self.is_released();
        match hook {
            Hook::Adoption if is_managed => _ = self.settle_ownership(),
            Hook::Gate if is_managed => {
                if let Ok((goal, template)) = self.plan.next_goal.clone() {
                    self.may_become_goal(&goal, &template);
                }
            }
            Hook::Adoption | Hook::Gate => {}
            Hook::Discovery => _ = self.consult(hook, &self.input()),
            Hook::Disowning => _ = self.ask(hook, &self.input_for_disowning()),
            Hook::Rollout => _ = self.ask(hook, &self.input_for_rollout()),
            Hook::Membership | Hook::Maintenance => _ = self.ask(hook, &self.input()),
        }
    }
}
