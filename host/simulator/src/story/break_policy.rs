//! `break HOOK`: that hook's policy fails at every call, until `recover`.

use crate::Simulation;
use quorate_core::model::{Hook, Input};
use quorate_core::policy::{Answer, Gate, Identity, Policy};
use std::sync::Arc;

struct Broken(Arc<Identity>);

impl Policy for Broken {
    fn identity(&self) -> &Arc<Identity> {
        &self.0
    }

    fn decide(&self, _: &Input) -> Answer {
        Answer::failed("it panicked".into())
    }
}

impl Simulation {
    pub(super) fn break_policy(&mut self, hook: Hook) {
        let setup = &mut self.operator().setup;
        setup.relief.get_or_insert(setup.planner.policies.clone());
        let identity = Arc::new(Identity { name: "broken".into(), ..Identity::default() });
        let broken = Arc::new(Broken(identity));
        if hook == Hook::Gate {
            setup.planner.gates.push(Gate::new(broken));
        } else {
            setup.planner.policies.insert(hook, vec![broken]);
        }
    }
}
