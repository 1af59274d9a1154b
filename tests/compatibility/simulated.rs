//! A release's own policies still bring clusters through faults and edits, with facts that they have never seen.

use parking_lot::Mutex;
use quorate_core::model::{Hook, Input};
use quorate_core::plan::Planner;
use quorate_core::policy::{Answer, Identity, Policy};
use quorate_sandbox::{Limits, Sandbox, WasmPolicy};
use quorate_simulator::Setup;
use quorate_simulator::campaign::{self, Mix};
use std::collections::BTreeSet;
use std::sync::Arc;

const HISTORIES: u64 = 100;

/// Notes the keys of the facts that a policy is told.
struct Watched {
    policy: WasmPolicy,
    facts: Mutex<BTreeSet<String>>,
}

impl Policy for Watched {
    fn identity(&self) -> &Arc<Identity> {
        self.policy.identity()
    }

    fn decide(&self, input: &Input) -> Answer {
        self.facts.lock().extend(input.view.facts.keys().cloned());
        self.policy.decide(input)
    }
}

#[test]
fn old_modules_converge_in_todays_simulator() {
    let sandbox = Sandbox::new().unwrap();
    for release in super::RELEASES {
        let watched = Hook::CHOOSERS.map(|hook| {
            let module = sandbox.compile(&super::read(release, &format!("{hook}.wasm")), Limits::default()).unwrap();
            let policy = module.policy(hook, "old", serde_json::json!({}), Limits::default()).unwrap();
            (hook, Arc::new(Watched { policy, facts: Mutex::default() }))
        });
        let policies = watched.iter().map(|(hook, policy)| (*hook, vec![policy.clone() as Arc<dyn Policy>])).collect();
        let setup = Setup { planner: Planner { policies, ..Planner::default() }, relief: None };

        let outcome = campaign::run(Mix::Membership, 0..HISTORIES, |_| setup.clone());

        if let Some(failure) = outcome.failure {
            panic!("{failure}");
        }
        assert_eq!(outcome.converged, HISTORIES);
        for (hook, policy) in &watched {
            let facts = policy.facts.lock();
            for key in ["allowance.repairs", "member.demo-0.node.ready"] {
                assert!(facts.contains(key), "the {hook} policy was never told {key}, only {facts:?}");
            }
        }
        assert!(watched.iter().any(|(_, policy)| policy.facts.lock().contains("edit.field.version.after")));
    }
}
