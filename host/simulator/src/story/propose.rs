//! `propose`: putting one decision to the guard, as if a policy had made it.

use crate::Simulation;
use quorate_core::model::{Action, Decision, Hook, Input};
use quorate_core::policy::{Answer, Identity, Policy};
use std::sync::Arc;

/// A policy that always decides the same.
struct Scripted {
    identity: Arc<Identity>,
    action: Action,
}

impl Policy for Scripted {
    fn identity(&self) -> &Arc<Identity> {
        &self.identity
    }

    fn decide(&self, _: &Input) -> Answer {
        let decision = Decision { action: self.action.clone(), reason: "as proposed".into() };
        Answer { decision: Ok(decision), fuel: 0, memory: 0 }
    }
}

impl Simulation {
    /// Has one pass in which a policy decides this action, and no other is taken.
    pub(super) fn propose(&mut self, words: &[&str]) -> Option<()> {
        let (hook, action) = parse(words)?;
        let usual = self.operator().setup.clone();
        let mut passive = usual.clone();
        passive.planner.policies.retain(|hook, _| matches!(hook, Hook::Adoption | Hook::Discovery));
        // So that a refusal is no violation.
        passive.relief = Some(usual.planner.policies.clone());
        self.operator().setup = passive;

        // The ledger must have caught up with the world before any policy is asked.
        let attempts = self.operator().attempts;
        self.pass();
        if attempts != self.operator().attempts {
            self.pass();
        }
        let identity = Arc::new(Identity { name: "story".into(), ..Identity::default() });
        self.operator().setup.planner.policies.insert(hook, vec![Arc::new(Scripted { identity, action })]);
        self.pass();

        let mut operator = self.operator();
        operator.setup = usual;
        let refusal = operator.report.waits.iter().find_map(|wait| {
            let message = wait.to_string();
            Some(message[message.find("refused (")?..].to_owned())
        });
        operator.log.extend(refusal);
        Some(())
    }
}

fn parse(words: &[&str]) -> Option<(Hook, Action)> {
    Some(match *words {
        ["disown", name] => (Hook::Disowning, Action::Disown(name.into())),
        ["add-learner"] => (Hook::Membership, Action::AddLearner),
        ["promote", name] => (Hook::Membership, Action::Promote(name.into())),
        ["retire", name] => (Hook::Membership, Action::Retire(name.into())),
        ["transfer", name] => (Hook::Rollout, Action::TransferLeadership(name.into())),
        ["restart", name] => (Hook::Rollout, Action::Restart(name.into())),
        ["defragment", name] => (Hook::Maintenance, Action::Defragment(name.into())),
        ["compact"] => (Hook::Maintenance, Action::Compact),
        ["disarm", name] => (Hook::Maintenance, Action::Disarm(name.into())),
        ["dial", ref names @ ..] => (Hook::Discovery, Action::Dial(names.iter().map(ToString::to_string).collect())),
        _ => return None,
    })
}
