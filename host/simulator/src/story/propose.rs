//! The events in which the story takes the policies' place: `propose`, `answer` and `idle`.

use crate::Simulation;
use quorate_core::model::{Action, Decision, Hook, Input};
use quorate_core::policy::{Answer, Identity, Policy};
use std::sync::{Arc, OnceLock};

/// The hooks that choose what happens to members. The policies of the others stay in force.
const CHOOSING_HOOKS: [Hook; 4] = [Hook::Disowning, Hook::Membership, Hook::Rollout, Hook::Maintenance];
/// Passes in one second after which `answer` stops waiting to be asked.
const MOST_PASSES: usize = 4;

/// A policy that always decides the same.
struct Scripted {
    identity: Arc<Identity>,
    action: Action,
    /// What it was first asked.
    input: OnceLock<Input>,
}

impl Policy for Scripted {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn decide(&self, input: &Input) -> Answer {
        self.input.get_or_init(|| input.clone());
        let decision = Decision::new(self.action.clone(), "as proposed");
        Answer::of(decision)
    }
}

impl Simulation {
    /// Lets the operator catch up, and then has one pass in which a policy decides this action, and no other is taken.
    pub(super) fn propose(&mut self, words: &[&str]) -> Option<()> {
        let (hook, action) = parse(words)?;
        self.without_choosing_policies(|simulation| {
            // The ledger must have caught up with the world before any policy is asked.
            if simulation.pass_tries_to_write() {
                simulation.pass();
            }
            simulation.script(hook, action);
            simulation.pass();
        });
        self.log_refusal();
        Some(())
    }

    /// Gives this answer, or `wait`, the very next time that the policies are asked. Unlike a proposal, it can get in
    /// before a step of the operator's own. Gives what each hook was asked.
    pub(crate) fn answer(&mut self, words: &[&str]) -> Option<Vec<(Hook, Input)>> {
        let mut answers = CHOOSING_HOOKS.map(|hook| (hook, Action::Wait));
        if words != ["wait"] {
            let (hook, action) = parse(words)?;
            answers.iter_mut().find(|(choosing, _)| *choosing == hook)?.1 = action;
        }
        let mut questions = Vec::new();
        self.without_choosing_policies(|simulation| {
            let policies = answers.map(|(hook, action)| (hook, simulation.script(hook, action)));
            for _ in 0..MOST_PASSES {
                let tried_to_write = simulation.pass_tries_to_write();
                for (hook, policy) in &policies {
                    questions.extend(policy.input.get().map(|input| (*hook, input.clone())));
                }
                if !questions.is_empty() || !tried_to_write {
                    break;
                }
            }
        });
        self.log_refusal();
        Some(questions)
    }

    /// Time passes, in which the operator works and the policies only wait.
    pub(super) fn idle(&mut self, seconds: u64) {
        // This wakes the operator, so that how long it had been idle before makes no difference.
        self.world_mut().change();
        self.without_choosing_policies(|simulation| simulation.run(seconds));
    }

    fn without_choosing_policies(&mut self, work: impl FnOnce(&mut Self)) {
        let usual = self.operator().setup.clone();
        {
            let setup = &mut self.operator().setup;
            setup.planner.policies.retain(|hook, _| !CHOOSING_HOOKS.contains(hook));
            // So that a refusal is no violation.
            setup.relief = Some(usual.planner.policies.clone());
        }
        work(self);
        self.operator().setup = usual;
    }

    fn script(&mut self, hook: Hook, action: Action) -> Arc<Scripted> {
        let identity = Arc::new(Identity { name: "story".into(), ..Identity::default() });
        let policy = Arc::new(Scripted { identity, action, input: OnceLock::new() });
        self.operator().setup.planner.policies.insert(hook, vec![policy.clone()]);
        policy
    }

    fn pass_tries_to_write(&mut self) -> bool {
        let attempts = self.operator().attempts;
        self.pass();
        attempts != self.operator().attempts
    }

    fn log_refusal(&mut self) {
        let mut operator = self.operator();
        let refusal = operator.report.waits.iter().find_map(|wait| {
            let message = wait.to_string();
            Some(message[message.find("refused (")?..].to_owned())
        });
        operator.log.extend(refusal);
    }
}

/// An action, and the hook that decides it. Several can transfer leadership, and that one is asked first.
pub(crate) fn parse(words: &[&str]) -> Option<(Hook, Action)> {
    Some(match *words {
        ["adopt"] => (Hook::Adoption, Action::Adopt),
        ["disown", name] => (Hook::Disowning, Action::Disown(name.into())),
        ["add-learner"] => (Hook::Membership, Action::AddLearner),
        ["promote", name] => (Hook::Membership, Action::Promote(name.into())),
        ["retire", name] => (Hook::Membership, Action::Retire(name.into())),
        ["transfer", name] => (Hook::Membership, Action::TransferLeadership(name.into())),
        ["restart", name] => (Hook::Rollout, Action::Restart(name.into())),
        ["defragment", name] => (Hook::Maintenance, Action::Defragment(name.into())),
        ["compact"] => (Hook::Maintenance, Action::Compact),
        ["disarm", name] => (Hook::Maintenance, Action::Disarm(name.into())),
        ["dial", ref names @ ..] => (Hook::Discovery, Action::Dial(names.iter().map(ToString::to_string).collect())),
        _ => return None,
    })
}
