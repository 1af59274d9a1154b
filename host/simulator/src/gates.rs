//! Listening in on a pass's gates, so that the oracles know of a hold without taking the planner's word for it.

use crate::oracle::Rule;
use quorate_core::model::{Action, Hook, Input, Object};
use quorate_core::plan::Planner;
use quorate_core::policy::{Answer, Identity, Policy};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The settings that name a freeze's annotation, in the built-in gate and in the rollout policy `change-freeze`.
const GATE_SETTING: &str = "freezeAnnotation";
const ROLLOUT_SETTING: &str = "annotation";

#[derive(Default)]
pub struct Witness {
    freeze: Option<Rule>,
    heard_a_hold: Arc<AtomicBool>,
}

struct Overheard {
    gate: Arc<dyn Policy>,
    heard_a_hold: Arc<AtomicBool>,
}

impl Witness {
    /// For one pass with this planner, over this EtcdCluster.
    pub fn of(planner: &mut Planner, cluster: &Object) -> Self {
        let is_frozen_by = |policy: &Arc<dyn Policy>, setting: &str| {
            let settings = &policy.identity().settings;
            let applies_to_all = settings["only"].is_null();
            applies_to_all && settings[setting].as_str().is_some_and(|key| cluster.annotation(key).is_some())
        };
        let rollout = planner.policies.get(&Hook::Rollout).and_then(|policies| policies.first());
        let freeze = if planner.gates.iter().any(|gate| is_frozen_by(&gate.policy, GATE_SETTING)) {
            Some(Rule::Freeze)
        } else if rollout.is_some_and(|policy| is_frozen_by(policy, ROLLOUT_SETTING)) {
            Some(Rule::RolloutFreeze)
        } else {
            None
        };
        let heard_a_hold = Arc::<AtomicBool>::default();
        for gate in &mut planner.gates {
            gate.policy = Arc::new(Overheard { gate: gate.policy.clone(), heard_a_hold: heard_a_hold.clone() });
        }
        Self { freeze, heard_a_hold }
    }

    pub fn rule_in_force(&self) -> Option<Rule> {
        let answer = self.heard_a_hold.load(Relaxed).then_some(Rule::Answer);
        self.freeze.or(answer)
    }
}

impl Policy for Overheard {
    fn identity(&self) -> &Arc<Identity> {
        self.gate.identity()
    }

    fn decide(&self, input: &Input) -> Answer {
        let answer = self.gate.decide(input);
        let allows = answer.decision.as_ref().is_ok_and(|decision| decision.action == Action::Allow);
        self.heard_a_hold.fetch_or(!allows, Relaxed);
        answer
    }
}
