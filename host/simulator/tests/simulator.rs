//! The safety promise, put to the test. `QUORATE_HISTORIES` sets how many seeds each campaign runs, and
//! `QUORATE_FIRST_SEED` where it starts.

#![allow(clippy::unwrap_used)]

use quorate_core::decision::Hook;
use quorate_core::guard::{Guard, Rule};
use quorate_core::plan::Planner;
use quorate_sandbox::{Builtins, Limits, Module, Sandbox};
use quorate_simulator::campaign::{self, Failure};
use quorate_simulator::{Cast, story};
use serde_json::{Value, json};
use std::sync::{Arc, LazyLock};

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new().unwrap());
static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| Builtins::load(&SANDBOX).unwrap());
static HOSTILE: LazyLock<Module> = LazyLock::new(|| compile(include_bytes!("../../../policies/compiled/hostile.wasm")));
static HISTORIC: LazyLock<Module> =
    LazyLock::new(|| compile(include_bytes!("../../../policies/compiled/historic.wasm")));

fn compile(bytes: &[u8]) -> Module {
    SANDBOX.compile(bytes, Limits::default()).unwrap()
}

fn histories() -> u64 {
    setting("QUORATE_HISTORIES", 50)
}

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |number| number.parse().unwrap())
}

fn builtin() -> Cast {
    Cast { planner: Planner { policies: BUILTINS.lineup(), guard: Guard::default() }, relief: None }
}

fn with(module: &Module, hooks: impl IntoIterator<Item = Hook>, settings: Value) -> Cast {
    let mut cast = builtin();
    let limits = Limits { fuel: 1_000_000, ..Limits::default() };
    for hook in hooks {
        let policy = module.policy(hook, "suspect", settings.clone(), limits).unwrap();
        BUILTINS.substitute(&mut cast.planner.policies, hook, Arc::new(policy), false);
    }
    cast
}

/// Each seed makes another set of hooks hostile, so that the others keep driving the cluster into new states.
fn hostile(attack: &str, seed: u64) -> Cast {
    let chosen = seed % ((1 << Hook::ALL.len()) - 1) + 1;
    let hooks = Hook::ALL.iter().enumerate().filter(|(bit, _)| chosen >> bit & 1 == 1).map(|(_, hook)| *hook);
    Cast { relief: Some(BUILTINS.lineup()), ..with(&HOSTILE, hooks, json!({"attack": attack, "seed": seed})) }
}

fn survives(histories: u64, cast: impl Fn(u64) -> Cast + Sync) {
    let first = setting("QUORATE_FIRST_SEED", 0);
    let outcome = campaign::run(first..first + histories, cast, || ());
    println!("{} histories: {:?}", outcome.histories, outcome.tally);
    if let Some(failure) = outcome.failure {
        panic!("{failure}");
    }
    assert_eq!(outcome.histories, histories);
}

fn first_failure(what: &str, cast: impl Fn(u64) -> Cast + Sync) -> Failure {
    let failure = campaign::run(0..3000, cast, || ()).failure.unwrap_or_else(|| panic!("nothing found {what}"));
    println!("--- {what}\n{failure}\n");
    failure
}

#[test]
fn the_built_in_policies_always_converge_and_are_never_refused() {
    survives(histories(), |_| builtin());
}

#[test]
fn random_policies_cost_neither_quorum_nor_data() {
    survives(histories(), |seed| hostile("random", seed));
}

#[test]
fn hostile_policies_cost_neither_quorum_nor_data() {
    let attacks = "remove-everything flap wait loop hog recurse huge-answer phantom control-characters panic";
    for attack in attacks.split(' ') {
        survives((histories() / 30).clamp(2, 310), |seed| hostile(attack, seed * 11));
    }
}

#[test]
#[allow(clippy::disallowed_methods)]
fn every_guard_rule_is_needed() {
    for &rule in Rule::ALL.iter().filter(|rule| **rule != Rule::Applicable) {
        let failure = first_failure(&format!("without the rule {rule}"), |seed| {
            let mut cast = hostile("random", seed);
            cast.planner.guard = Guard::without(rule);
            cast
        });
        assert!(!failure.violation.contains("never converged") && !failure.violation.contains("policy"), "{failure}");
    }
}

#[test]
fn rediscovers_self_appended_to_the_discovery_list() {
    let failure = first_failure("with self last", |_| with(&HISTORIC, [Hook::Discovery], json!({})));
    assert!(failure.violation.contains("refused (voters-only)"), "{failure}");
}

#[test]
fn rediscovers_owned_equals_desired() {
    let failure = first_failure("with owned == desired", |_| with(&HISTORIC, [Hook::Disowning], json!({})));
    assert!(
        failure.violation.contains("never converged") && failure.violation.contains("owned is not equal"),
        "{failure}"
    );
}

#[test]
fn rediscovers_adoption_by_name() {
    let failure = first_failure("with adoption by name", |_| with(&HISTORIC, [Hook::Adoption], json!({})));
    assert!(failure.violation.contains("refused (ownership)"), "{failure}");
}

/// With `QUORATE_RETELL=1`, writes what happened into the files instead.
#[test]
fn stories() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stories");
    let paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    for path in paths {
        let told = std::fs::read_to_string(&path).unwrap();
        let retold = story::retell(&told, &builtin());
        if std::env::var_os("QUORATE_RETELL").is_some() {
            std::fs::write(&path, &retold).unwrap();
        } else if let Some((was, is)) = told.split("\n\n").zip(retold.split("\n\n")).find(|(was, is)| was != is) {
            panic!("{} tells:\n{was}\n\nbut what happens is:\n{is}", path.display());
        }
        assert!(!retold.contains("VIOLATION") && !retold.contains("cannot play"), "{}:\n{retold}", path.display());
    }
}
