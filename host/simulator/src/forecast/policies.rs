//! The policies of a forecast. They are asked aside, and what a gate holds is let through, so that the steps behind it show.

use super::Hold;
use quorate_core::model::{Action, ChangeKind, Decision, Input};
use quorate_core::plan::Planner;
use quorate_core::policy::{Answer, Aside, Identity, Policy};
use quorate_core::text::rfc3339;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

pub struct Holds(Receiver<(ChangeKind, Hold)>);

struct Lenient {
    gate: Arc<dyn Policy>,
    holds: Sender<(ChangeKind, Hold)>,
}

impl Holds {
    pub fn listen_to(planner: &mut Planner) -> Self {
        let (sender, receiver) = channel();
        for gate in &mut planner.gates {
            gate.policy = Arc::new(Lenient { gate: gate.policy.clone(), holds: sender.clone() });
        }
        for chooser in planner.policies.values_mut().chain(planner.builtins.values_mut()).flatten() {
            *chooser = Arc::new(Aside(chooser.clone()));
        }
        Self(receiver)
    }

    /// Those that have been heard since this was last called, each with the kind of change that it was of.
    pub fn take(&self) -> Vec<(ChangeKind, Hold)> {
        self.0.try_iter().collect()
    }
}

impl Policy for Lenient {
    fn identity(&self) -> &Arc<Identity> {
        self.gate.identity()
    }

    fn decide(&self, input: &Input) -> Answer {
        let answer = self.gate.decide_aside(input);
        let Some(change) = &input.change else { return answer };
        let (reason, until) = match &answer.decision {
            Ok(decision) if decision.action == Action::Allow => return answer,
            Ok(decision) => (decision.reason.clone(), decision.until.map(rfc3339)),
            Err(failure) => (failure.clone(), None),
        };
        let gate = self.identity().name.clone();
        let hold = Hold { gate, reason, change_id: change.id.clone(), until, failed: answer.decision.is_err() };
        // This fails only once the forecast is over.
        _ = self.holds.send((change.kind, hold));
        Answer { decision: Ok(Decision { action: Action::Allow, reason: String::new(), until: None }), ..answer }
    }
}
