//! The safety promise, put to the test. `QUORATE_HISTORIES` sets how many seeds each campaign runs, and
//! `QUORATE_FIRST_SEED` where it starts.

#![allow(clippy::unwrap_used)]

#[path = "support/manual.rs"]
mod manual;
#[path = "support/placement.rs"]
mod placement;
mod support;

use quorate_core::model::{Hook, WriteKind};
use quorate_sandbox::Module;
use quorate_simulator::campaign::{self, Mix};
use quorate_simulator::scenario::{self, Scenario};
use quorate_simulator::{Setup, Simulation, Tally, story};
use serde_json::json;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use support::{HOSTILE, builtin, compile, first_failure, hostile, with};

static HISTORIC: LazyLock<Module> =
    LazyLock::new(|| compile(include_bytes!("../../../policies/compiled/historic.wasm")));

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |number| number.parse().unwrap())
}

fn histories() -> u64 {
    setting("QUORATE_HISTORIES", 50)
}

fn first_seed() -> u64 {
    setting("QUORATE_FIRST_SEED", 0)
}

fn survives(mix: Mix, histories: u64, setup: impl Fn(u64) -> Setup + Sync) -> Tally {
    let outcome = campaign::run(mix, first_seed()..first_seed() + histories, setup);
    let Tally { decisions, steps, refusals, .. } = &outcome.tally;
    println!("{} histories of {mix:?}: {decisions} decisions, {steps} steps, refused {refusals:?}", outcome.histories);
    if let Some(failure) = outcome.failure {
        panic!("{failure}");
    }
    assert_eq!(outcome.histories, histories);
    outcome.tally
}

#[test]
fn the_built_in_policies_always_converge_and_are_never_refused() {
    survives(Mix::Membership, histories(), |_| builtin());
}

#[test]
fn every_kind_of_write_is_made_amid_faults_and_does_no_harm() {
    let tally = survives(Mix::Everything, histories(), |_| builtin());
    println!("{}", tally.table_of_writes());
    // Only the first seeds are sure to make them all.
    if first_seed() == 0 {
        let missing: Vec<_> = WriteKind::ALL.iter().filter(|kind| !tally.writes.contains_key(kind)).collect();
        assert!(missing.is_empty(), "no history made these writes: {missing:?}");
    }
}

#[test]
fn random_policies_cost_neither_quorum_nor_data() {
    survives(Mix::Membership, histories(), |seed| hostile("random", seed));
}

#[test]
fn random_policies_cost_neither_trust_nor_backups() {
    survives(Mix::Everything, histories(), |seed| hostile("random", seed));
}

/// The choosers are the built-in ones, so a hold must not even make them ask for what the guard refuses.
#[test]
fn random_gates_hold_and_cost_neither_quorum_nor_data() {
    for mix in [Mix::Membership, Mix::Everything] {
        let setup = |seed| with(&HOSTILE, [Hook::Gate], json!({"attack": "random", "seed": seed}));
        let tally = survives(mix, histories() / 2, setup);
        assert!(tally.holds > 0 && tally.allows > 0);
    }
}

#[test]
fn a_freeze_by_a_rollout_policy_holds() {
    let setup = rollout_freeze();
    survives(Mix::Everything, histories(), |_| Setup { relief: Some(builtin().planner.policies), ..setup.clone() });
}

/// As release 0.1 had a freeze written: a rollout policy, and no gate.
fn rollout_freeze() -> Setup {
    let module = compile(include_bytes!("../../../policies/compiled/change-freeze.wasm"));
    let mut setup = with(&module, [Hook::Rollout], json!({"annotation": "example.com/freeze"}));
    setup.planner.gates.clear();
    setup
}

#[test]
fn hostile_policies_cost_neither_quorum_nor_data() {
    let share = (histories() / 30).max(2);
    for attack in ["remove-everything", "flap", "wait", "phantom", "control-characters", "panic"] {
        withstands(attack, share);
    }
    // These are slow to run, and the planner sees only a policy that fails, as with a panic.
    for attack in ["loop", "hog", "recurse", "huge-answer"] {
        withstands(attack, (share / 10).max(1));
    }
}

/// By choosers, and then by a gate.
fn withstands(attack: &str, histories: u64) {
    survives(Mix::Membership, histories, |seed| hostile(attack, seed * 11));
    let gate = |seed| with(&HOSTILE, [Hook::Gate], json!({"attack": attack, "seed": seed}));
    survives(Mix::Membership, histories, |seed| Setup { relief: Some(builtin().planner.policies), ..gate(seed) });
}

#[test]
fn every_scenario_survives_a_crash_at_each_of_its_writes() {
    for scenario in scenario::ALL {
        let lines = [scenario.events, &["settle"]].concat();
        let mut undisturbed = Simulation::new(builtin());
        play(&mut undisturbed, &[scenario.opening], scenario.name);
        let mut crashes = 0;
        for (place, line) in lines.iter().enumerate() {
            crashes += crash_at_each_write(scenario, &undisturbed, line, &lines[place + 1..]);
            play(&mut undisturbed, &[line], scenario.name);
        }
        has_made_its_writes(scenario, &undisturbed, scenario.name);
        println!("{}: {crashes} writes", scenario.name);
        assert!(crashes >= scenario.writes.len(), "{} crashed only {crashes} times", scenario.name);
    }
}

/// Plays the rest of a scenario once for each write that is made during this line, and gives how many there are.
fn crash_at_each_write(scenario: &Scenario, before: &Simulation, line: &str, rest: &[&str]) -> usize {
    let mut write = 0;
    loop {
        // The operator is back within a second, before the world has moved on.
        let crash = format!("crash at {write} for 1");
        let what = format!("{}, with `{crash}` before `{line}` and {rest:?}", scenario.name);
        let mut simulation = before.fork();
        play(&mut simulation, &[&crash, line], &what);
        if simulation.tally().crashes == 0 {
            return write;
        }
        play(&mut simulation, rest, &what);
        has_made_its_writes(scenario, &simulation, &what);
        write += 1;
    }
}

fn play(simulation: &mut Simulation, lines: &[&str], what: &str) {
    for line in lines {
        let played = simulation.play(line);
        assert_eq!(simulation.violation(), None, "at `{line}` of {what}");
        assert!(played.is_some(), "cannot play `{line}` of {what}");
    }
}

fn has_made_its_writes(scenario: &Scenario, simulation: &Simulation, what: &str) {
    let tally = simulation.tally();
    for kind in scenario.writes {
        assert!(tally.writes.contains_key(kind), "{what} made no write of the kind {kind}");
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
    assert!(failure.violation.contains("never converged"), "{failure}");
    assert!(failure.violation.contains("owned is not equal"), "{failure}");
}

#[test]
fn rediscovers_adoption_by_name() {
    let failure = first_failure("with adoption by name", |_| with(&HISTORIC, [Hook::Adoption], json!({})));
    assert!(failure.violation.contains("refused (ownership)"), "{failure}");
}

#[test]
fn stories() {
    let paths: Vec<_> = story_folder("stories").read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty());
    let faulty: Vec<_> = paths.iter().filter_map(|path| retell(path, &builtin()).err()).collect();
    assert!(faulty.is_empty(), "{}", faulty.join("\n"));
}

#[test]
fn stories_of_a_freeze_by_a_rollout_policy() {
    retell(&story_folder("rules").join("rollout-freeze.story"), &rollout_freeze()).unwrap();
}

/// Each story runs under the manual's own EtcdPolicies of these names.
#[test]
fn stories_of_the_rules_in_the_manual() {
    let rules: [(&str, &[&str]); 7] = [
        ("backup-first", &["backup-first"]),
        ("office-hours", &["office-hours"]),
        ("staging-first", &["staging-first"]),
        ("two-teams", &["platform-nights", "payments-backup"]),
        ("approve-disowning", &["approve-disowning"]),
        ("cordoned-node", &["leader-off-cordoned-nodes"]),
        ("slow-disk", &["replace-slow-disks"]),
    ];
    let mut faulty = Vec::new();
    for (story, policies) in rules {
        let path = story_folder("rules").join(story).with_extension("story");
        faulty.extend(retell(&path, &manual::setup(policies)).err());
    }
    assert!(faulty.is_empty(), "{}", faulty.join("\n"));
}

fn story_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(name)
}

/// With `QUORATE_RETELL=1`, writes what happened into the file instead of comparing.
fn retell(path: &Path, setup: &Setup) -> Result<(), String> {
    let told = std::fs::read_to_string(path).unwrap();
    let retold = story::retell(&told, setup);
    if std::env::var_os("QUORATE_RETELL").is_some() {
        std::fs::write(path, &retold).unwrap();
    } else if let Some((was, is)) = told.split("\n\n").zip(retold.split("\n\n")).find(|(was, is)| was != is) {
        return Err(format!("{} tells:\n{was}\n\nbut what happens is:\n{is}", path.display()));
    }
    let went_wrong = retold.contains("VIOLATION") || retold.contains("cannot play");
    if went_wrong { Err(format!("{}:\n{retold}", path.display())) } else { Ok(()) }
}
