//! `quorate policy check` fails wrong policies for the right reason, and passes right ones.

#![allow(clippy::unwrap_used)]

use quorate_core::model::{Health, Hook, MemberView, View, example};
use quorate_core::policy::Policy;
use quorate_sandbox::{Builtins, Limits, Module, Sandbox};
use quorate_simulator::check::{Check, Harm, Key, Outcome, Place, Story};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
/// As many as the command runs.
const HISTORIES: u64 = 500;
const DAY: u64 = 86_400;

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new().unwrap());
static BUILTINS: LazyLock<Builtins> = LazyLock::new(|| Builtins::load(&SANDBOX).unwrap());
static BUILTIN_MODULES: LazyLock<BTreeMap<Hook, Module>> =
    LazyLock::new(|| Hook::ALL.iter().map(|hook| (*hook, module(hook.as_str()))).collect());
static WRONG: LazyLock<Module> = LazyLock::new(|| module("wrong"));
static PATIENT: LazyLock<Module> = LazyLock::new(|| module("patient"));

fn module(name: &str) -> Module {
    SANDBOX
        .compile(&std::fs::read(format!("{ROOT}/policies/compiled/{name}.wasm")).unwrap(), Limits::default())
        .unwrap()
}

fn check(module: &Module, hook: Hook, settings: Value) -> Check {
    let policy: Arc<dyn Policy> = Arc::new(module.policy(hook, "suspect", settings, Limits::default()).unwrap());
    let candidates = [(hook, policy)].into();
    Check { candidates, builtins: BUILTINS.lineup(), keys: Vec::new(), allowed: [].into(), start: None }
}

fn builtin(hook: Hook, settings: Value) -> Check {
    check(&BUILTIN_MODULES[&hook], hook, settings)
}

fn wrong(hook: Hook, bug: &str) -> Check {
    check(&WRONG, hook, json!({"bug": bug}))
}

fn run(mut check: Check, histories: u64) -> Outcome {
    check.find_keys();
    check.run(0..histories, || ())
}

/// In as many histories as `QUORATE_CHECKED` says. `make soak` runs all of the command's.
#[track_caller]
fn passes(what: &str, check: Check) -> Outcome {
    let histories = std::env::var("QUORATE_CHECKED").map_or(10, |number| number.parse().unwrap());
    let outcome = run(check, histories);
    if let Some(case) = &outcome.failure {
        panic!("{what}\n{}", case.failure);
    }
    outcome
}

fn play(check: &Check, text: &str) -> Option<String> {
    let story = &Story::all_in(text).unwrap()[0];
    check.play(story).unwrap().failure.map(|case| case.failure.violation)
}

#[test]
fn each_wrong_policy_fails_with_a_short_story_that_fails_again() {
    let cases = std::fs::read_to_string(format!("{ROOT}/policies/fixtures/wrong/cases.txt")).unwrap();
    assert!(cases.lines().count() >= 25);
    for line in cases.lines() {
        let [hook, bug, words @ ..] = &line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
        let mut check = wrong(hook.parse().unwrap(), bug);
        check.find_keys();
        let case = check.run(0..HISTORIES, || ()).failure.unwrap_or_else(|| panic!("{bug} passed"));
        assert!(case.failure.violation.contains(&words.join(" ")), "{bug}\n{}", case.failure);
        assert!(case.events.len() <= 12, "{bug}\n{}", case.failure);
        assert!(case.record.is_some(), "{bug}");
        assert_eq!(play(&check, &case.events.join("\n")), Some(case.failure.violation), "{bug}");
    }
}

#[test]
fn the_built_in_policies_and_the_examples_pass() {
    for hook in Hook::CHOOSERS {
        let outcome = passes(hook.as_str(), builtin(hook, json!({})));
        assert!(!outcome.findings.harms.contains_key(&Harm::ChangingReason), "{hook}");
    }
    for (name, hook) in [("freeze", Hook::Gate), ("same-zone", Hook::Discovery), ("change-freeze", Hook::Rollout)] {
        passes(name, check(&module(name), hook, json!({})));
    }
}

#[test]
fn each_policy_in_the_manual_passes() {
    let mut pages: Vec<_> =
        std::fs::read_dir(format!("{ROOT}/docs")).unwrap().map(|page| page.unwrap().path()).collect();
    pages.retain(|page| page.is_file());
    pages.push(format!("{ROOT}/README.md").into());
    let manual: String = pages.iter().map(|page| std::fs::read_to_string(page).unwrap()).collect();
    let blocks = manual.split("```yaml\n").skip(1).map(|block| block.split("```").next().unwrap());
    let documents = blocks.flat_map(|block| block.split("---\n")).filter(|yaml| yaml.contains("builtin: {}"));
    let specs: Vec<_> = documents.map(|yaml| serde_saphyr::from_str::<Value>(yaml).unwrap()["spec"].take()).collect();
    assert!(specs.len() >= 10);
    for spec in specs {
        let hook: Hook = spec["hook"].as_str().unwrap().parse().unwrap();
        passes(&spec.to_string(), builtin(hook, spec["settings"].clone()));
    }
}

#[test]
fn a_window_is_a_hold_of_less_than_a_week() {
    let example = "[{days: [Sat, Sun], start: \"22:00\", duration: 4h}]";
    assert!(std::fs::read_to_string(format!("{ROOT}/docs/hooks.md")).unwrap().contains(example));
    let settings = json!({"windows": serde_saphyr::from_str::<Value>(example).unwrap()});
    let hold = passes(example, builtin(Hook::Rollout, settings)).findings.longest_hold.unwrap();
    assert!(
        (DAY..6 * DAY).contains(&hold.seconds) && hold.reason.ends_with("no maintenance window is open"),
        "{hold:?}"
    );
}

#[test]
fn policies_that_hold_or_disrupt_for_a_reason_pass() {
    for (hook, rule) in [
        (Hook::Rollout, "approval"),
        (Hook::Rollout, "approval-and-half-an-hour"),
        (Hook::Rollout, "backup-and-monthly-window"),
        (Hook::Disowning, "by-hand"),
        (Hook::Disowning, "leaves-tainted-nodes"),
        (Hook::Maintenance, "leader-near-operator"),
        (Hook::Membership, "office-hours"),
    ] {
        passes(rule, check(&PATIENT, hook, json!({"rule": rule})));
    }
}

#[test]
fn a_value_that_cannot_be_guessed_has_to_be_named() {
    let mut check = check(&PATIENT, Hook::Rollout, json!({"rule": "password"}));
    let story = "cluster\nedit flags=1\nrecover";
    assert!(play(&check, story).unwrap().contains("--annotation KEY=VALUE"));
    check.keys = vec![Key {
        place: Place::Annotation,
        name: "example.com/approved".into(),
        values: vec!["by the board".into()],
    }];
    assert_eq!(play(&check, story), None);
}

#[test]
fn a_slow_disk_is_a_ground_for_a_replacement() {
    let check = builtin(Hook::Disowning, json!({"slowDiskAbove": "100ms"}));
    let story =
        "cluster\ndisk demo-0 takes 2\ndisk demo-2 takes 2\ndisk demo-1 takes 500\nrun 120\nexpect disown demo-1";
    assert_eq!(play(&check, story), None);
}

#[test]
fn harm_that_is_allowed_is_counted_beside_the_built_in_policys() {
    let check = Check { allowed: [Harm::NeedlessRestart].into(), ..wrong(Hook::Rollout, "daily-restart") };
    let outcome = run(check, 20);
    assert!(outcome.failure.is_none() && outcome.findings.harms[&Harm::NeedlessRestart] > 0);
    assert!(!outcome.baseline.harms.contains_key(&Harm::NeedlessRestart));
}

#[test]
fn a_story_expects_what_has_been_done_since_it_last_did() {
    let check = check(&module("change-freeze"), Hook::Rollout, json!({}));
    let story = "cluster\nannotate example.com/freeze=audit\nedit flags=1\nrun 60\nexpect no restart\n\
                 annotate example.com/freeze-\nsettle\nexpect restart demo-1\nexpect transfer-leadership\nrun 60\n";
    assert_eq!(play(&check, &format!("{story}expect no restart")), None);
    let violation = play(&check, &format!("{story}expect restart")).unwrap();
    assert_eq!(violation, "line 11 expects restart, and the policy chose: nothing");
}

#[test]
fn a_story_that_cannot_be_played_names_its_line() {
    let check = builtin(Hook::Membership, json!({}));
    for (text, line, why) in [
        ("# first\ncluster replicas=many", 2, "`cluster replicas=many` is no event"),
        ("create\nexpect wait", 2, "takes one of add-learner, promote, retire, transfer-leadership"),
        ("create\nexpect no add-learner demo-1", 2, "names no member"),
        ("create\nexpect promote etcd-1", 2, "`etcd-1` is no member's name"),
    ] {
        let mistake = check.play(&Story::all_in(text).unwrap()[0]).err().unwrap();
        assert!(mistake.line == line && mistake.why.contains(why), "{mistake:?}");
    }
}

#[test]
fn each_history_can_start_as_a_real_cluster() {
    let member =
        |number| MemberView { name: format!("etcd-{}", number + 20), zone: Some("only".into()), ..example::member() };
    let mut view = View { members: (0..7).map(member).collect(), ..example::view() };
    view.cluster.replicas = 7;
    view.members[2].health = Health::Unhealthy;
    view.facts.insert("member.etcd-21.node.cordoned".into(), "true".into());
    let check = Check { start: Some(Arc::new(view)), ..wrong(Hook::Disowning, "panics-at-seven") };
    let case = check.run(0..1, || ()).failure.unwrap();
    assert_eq!(case.events[0], "cluster replicas=7 version=3.6.17");

    passes("a real cluster", Check { start: check.start.clone(), ..builtin(Hook::Disowning, json!({})) });
}
