//! The policies that the tests run with.

use quorate_core::model::Hook;
use quorate_core::plan::Planner;
use quorate_core::policy::Gate;
use quorate_sandbox::{Builtins, Limits, Module, Sandbox};
use quorate_simulator::Setup;
use quorate_simulator::campaign::{self, Failure, Mix};
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};

/// How many seeds are searched for a failure that must be there.
const SEEDS_SEARCHED: u64 = 3000;

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new().unwrap());
static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| Builtins::load(&SANDBOX).unwrap());
pub static HOSTILE: LazyLock<Module> =
    LazyLock::new(|| compile(include_bytes!("../../../../policies/compiled/hostile.wasm")));
static FREEZE: LazyLock<Gate> = LazyLock::new(|| {
    let settings = json!({"freezeAnnotation": "example.com/freeze"});
    let module = compile(Builtins::bytes(Hook::Gate));
    Gate::new(Arc::new(module.policy(Hook::Gate, "freeze", settings, Limits::default()).unwrap()))
});

pub fn compile(bytes: &[u8]) -> Module {
    SANDBOX.compile(bytes, Limits::default()).unwrap()
}

/// With the built-in gate, which holds while the cluster has the annotation `example.com/freeze`.
pub fn builtin() -> Setup {
    let lineup = BUILTINS.lineup();
    let gates = vec![FREEZE.clone()];
    Setup { planner: Planner { policies: lineup.clone(), builtins: lineup, gates, ..Planner::default() }, relief: None }
}

/// The module serves these hooks, and the built-in policies the rest.
pub fn with(module: &Module, hooks: impl IntoIterator<Item = Hook>, settings: Value) -> Setup {
    let mut setup = builtin();
    // A policy that loops or hogs memory costs this much in each call.
    let limits = Limits { fuel: 1_000_000, memory: 8 << 20, ..Limits::default() };
    for hook in hooks {
        let policy = Arc::new(module.policy(hook, "suspect", settings.clone(), limits).unwrap());
        if hook == Hook::Gate {
            // Every other seed lets it hold repairs.
            let holds_repairs = settings["seed"].as_u64().is_some_and(|seed| seed % 2 == 1);
            setup.planner.gates.push(Gate { holds_repairs, ..Gate::new(policy) });
        } else {
            BUILTINS.substitute(&mut setup.planner.policies, hook, policy, false);
        }
    }
    setup
}

/// Each seed makes another set of hooks hostile, so that the others keep driving the cluster into new states.
pub fn hostile(attack: &str, seed: u64) -> Setup {
    let non_empty_sets = (1 << Hook::ALL.len()) - 1;
    let set = seed % non_empty_sets + 1;
    let hooks = Hook::ALL.iter().enumerate().filter(|(bit, _)| set >> bit & 1 == 1).map(|(_, hook)| *hook);
    let setup = with(&HOSTILE, hooks, json!({"attack": attack, "seed": seed}));
    Setup { relief: Some(BUILTINS.lineup()), ..setup }
}

pub fn first_failure(what: &str, setup: impl Fn(u64) -> Setup + Sync) -> Failure {
    let outcome = campaign::run(Mix::Membership, 0..SEEDS_SEARCHED, setup);
    let failure = outcome.failure.unwrap_or_else(|| panic!("nothing found {what}"));
    println!("--- {what}\n{failure}\n");
    failure
}
