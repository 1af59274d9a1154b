//! Python, JavaScript and Go. A module takes seconds to compile, so here each language has one, which exports every
//! hook. The long tests build each new project on its own.

use super::{Desk, inputs};
use crate::support::*;
use quorate_core::model::{Action, EtcdId, Hook, Input, MemberView, View, WantedFacts, example};
use quorate_core::policy::{Answer, Policy};
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox, WasmPolicy};
use std::collections::BTreeSet;

/// Each has its language, and the extension of its files.
const PYTHON: (&str, &str) = ("python", "py");
const JS: (&str, &str) = ("js", "js");
const GO: (&str, &str) = ("go", "go");

const SETTINGS_ERRORS: [(&str, &str); 4] = [
    (r#"{"mistaek": "none"}"#, "mistaek: unknown setting; the settings are mistake, windows"),
    (r#"{"mistake": 1}"#, "mistake: expected one of none,"),
    (r#"{"windows": [{}]}"#, "windows[0].openFor: this setting is required"),
    (r#"{"windows": [{"openFor": "soon"}]}"#, "windows[0].openFor: expected a duration such as 90s"),
];

#[test]
fn every_new_project_and_example_passes_its_tests_until_its_policy_is_broken() {
    let desk = Desk::new();
    for (language, extension) in [PYTHON, JS, GO] {
        for hook in Hook::ALL {
            let new = format!("quorate policy new {language}-{hook} --hook {hook} --lang {language}");
            desk.shell(&format!("{new}; cd {language}-{hook}; quorate policy test")).exited(0);
        }
        let broken =
            format!("cd {language}-gate; sed -i 's/[.]hold(/.allow(/; s/[.]Hold(/.Allow(/' policy.{extension}");
        desk.shell(&format!("{broken}; quorate policy test")).exited(1);
        contains(&desk.shell(&format!("cd {language}-gate; quorate policy test pgrade 2>&1")).exited(0), "pgrade");
    }
    for language in ["python", "js"] {
        let example = in_checkout(&format!("policies/examples/same-zone-{language}"));
        desk.shell(&format!("cd {language}-discovery; cp -r {example}/* .; quorate policy test")).exited(0);
    }
}

#[test]
fn componentize_js_is_named_if_it_is_missing() {
    let ran = Desk::new()
        .shell("rm node_modules; quorate policy new any --hook gate --lang js; cd any; quorate policy build");
    contains(&ran.err, "npm install --save-dev @bytecodealliance/componentize-js@0.23.0");
    assert_eq!(ran.exited(1), "");
}

#[test]
fn a_python_module_serves_every_hook() {
    let module = build_from_new_projects(PYTHON, "pyproject.toml");
    check_learns_what_it_reads(&module);
    the_gate_is_understood(&module, "policy.py:34: ValueError: on purpose");
    contains(&ask_gate(&module, json!({"mistake": "clock"})).decision.unwrap_err(), "it used the clock");
    settings_errors_name_the_key(&module, &SETTINGS_ERRORS);
    the_choosers_agree_with_rust(&module, &std::fs::read(compiled("same-zone")).unwrap());
}

#[test]
fn a_javascript_module_serves_every_hook() {
    let module = build_from_new_projects(JS, "package.json");
    check_learns_what_it_reads(&module);
    the_gate_is_understood(&module, "policy.js:24: RangeError: on purpose");
    settings_errors_name_the_key(&module, &SETTINGS_ERRORS);
    the_choosers_agree_with_rust(&module, &std::fs::read(compiled("same-zone")).unwrap());
}

#[test]
fn a_go_module_serves_every_hook() {
    let module = build(&Desk::new(), "go", "quorate.toml");
    the_gate_is_understood(&module, "policy.go:39: panic: on purpose");
    contains(&ask_gate(&module, json!({"mistake": "sleep"})).decision.unwrap_err(), "it slept");
    let errors = [
        (r#"{"mistaek": "none"}"#, "mistaek: unknown setting"),
        (r#"{"mistake": 1}"#, "mistake: expected string"),
        (r#"{"windows": [{"openFor": "soon"}]}"#, "windows.openFor: expected a duration such as 90s"),
    ];
    settings_errors_name_the_key(&module, &errors);
    the_choosers_agree_with_rust(&module, Builtins::bytes(Hook::Discovery));

    // Go has no generated bindings, so each field is compared.
    let mut dice = fastrand::Rng::with_seed(1);
    for input in (0..30).map(|_| inputs::random(&mut dice, Hook::Gate)) {
        let gate = policy(&module, Hook::Gate, json!({"expect": input})).unwrap();
        assert_eq!(gate.decide(&input).decision.unwrap().reason, "as told");
    }
}

fn build_from_new_projects((language, extension): (&str, &str), manifest: &str) -> Module {
    let desk = Desk::new();
    let example = in_checkout(&format!("policies/examples/same-zone-{language}"));
    let script = format!(
        "mkdir parts
        for hook in adoption disowning maintenance membership rollout; do
            quorate policy new $hook --hook $hook --lang {language}
            cp $hook/policy.{extension} parts/$hook.{extension}
        done
        cp {example}/policy.{extension} parts/discovery.{extension}"
    );
    desk.shell(&script).exited(0);
    build(&desk, language, manifest)
}

/// From the files of this language beside this one, and any in the folder `parts`.
fn build(desk: &Desk, language: &str, manifest: &str) -> Module {
    let hooks = json!(Hook::ALL);
    let fixture = in_checkout(&format!("tests/suite/authoring/{language}"));
    let script = format!(
        r#"quorate policy new all --hook gate --lang {language}
        rm all/*test*
        mkdir -p parts
        cp -r parts/. {fixture}/. all
        sed -i 's/\["gate"\]/{hooks}/' all/{manifest}"#
    );
    desk.shell(&script).exited(0);
    records_load_into_tests(desk);
    let printed = desk.shell("cd all; quorate policy build").exited(0);
    assert!(printed.ends_with("/all/target/all.policy.wasm\n") && printed.lines().count() == 1, "{printed}");
    desk.assert_stamped("all/target/all.policy.wasm", "all");

    let cache = desk.path("cache/quorate/modules");
    assert_eq!(cache.read_dir().unwrap().count(), 1);
    let bytes = std::fs::read(printed.trim_end()).unwrap();
    Sandbox::new().unwrap().compile_cached(&bytes, Limits::default(), &cache).unwrap()
}

fn records_load_into_tests(desk: &Desk) {
    let released = std::fs::read_to_string(in_checkout("tests/compatibility/0.1/decisions.jsonl")).unwrap();
    let records: Vec<Value> = released.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let first = |action| records.iter().find(|record| record["decision"]["action"]["type"] == action).unwrap().clone();
    let settings = json!({"windows": [{"openFor": "1m"}]});
    let gate = json!({"format": 1, "hook": "gate", "policy": {"settings": settings}, "input": gate_input()});
    for (hook, record) in [("rollout", first("restart")), ("adoption", first("adopt")), ("gate", gate)] {
        std::fs::write(desk.path(&format!("all/{hook}.json")), format!("\u{feff}{record}\r\n")).unwrap();
    }
    contains(&desk.shell("cd all; quorate policy test 2>&1").exited(0), "a_record_is_an_input");
}

fn policy(module: &Module, hook: Hook, settings: Value) -> Result<WasmPolicy, LoadError> {
    module.policy(hook, "test", settings, Limits::default())
}

fn the_choosers_agree_with_rust(module: &Module, discovery: &[u8]) {
    let sandbox = Sandbox::new().unwrap();
    let mut dice = fastrand::Rng::with_seed(1);
    let mut actions = BTreeSet::new();
    for (hook, settings) in [
        (Hook::Adoption, json!({})),
        (Hook::Discovery, json!({})),
        (Hook::Disowning, json!({})),
        (Hook::Disowning, json!({"unhealthyAfter": "1m30s"})),
        (Hook::Membership, json!({})),
        (Hook::Rollout, json!({})),
        (Hook::Maintenance, json!({})),
        (Hook::Maintenance, json!({"minFreePercent": 20, "headroomPercent": 70})),
    ] {
        let rust = if hook == Hook::Discovery { discovery } else { Builtins::bytes(hook) };
        let expected = policy(&sandbox.compile(rust, Limits::default()).unwrap(), hook, settings.clone()).unwrap();
        let actual = policy(module, hook, settings).unwrap();
        // Most inputs get one of a few answers, so only some of those with each go to the slower module.
        let mut reasons = Vec::new();
        for input in (0..2000).map(|_| inputs::random(&mut dice, hook)) {
            let decision = expected.decide(&input).decision.unwrap();
            let reason = decision.reason.replace(char::is_numeric, "");
            if reasons.iter().filter(|earlier| **earlier == reason).count() < 20 {
                reasons.push(reason);
                actions.insert(text(&json!(decision.action)["type"]));
                assert_eq!(actual.decide(&input).decision, Ok(decision), "{hook}: {}", json!(input));
            }
        }
    }
    assert_eq!(actions.len(), 14, "some action never came up: {actions:?}");
}

fn check_learns_what_it_reads(module: &Module) {
    let rollout = policy(module, Hook::Rollout, json!({})).unwrap();
    let mut view = example::view();
    let unprobed = rollout.decide(&Input::new(view.clone()));
    view.facts.insert("check.probe".into(), "true".into());
    let probed = rollout.decide(&Input::new(view));
    assert_eq!(probed.decision, unprobed.decision);
    assert_eq!((unprobed.log.len(), probed.log), (0, vec!["quorate:read annotation example.com/debugging".into()]));
}

fn gate_input() -> Input {
    let member = MemberView { id: Some(EtcdId(0x0fff_ffff_ffff_fff1)), ..example::member() };
    let view = View { members: vec![member], ..example::view() };
    Input { change: Some(inputs::change()), ..Input::new(view) }
}

fn the_gate_is_understood(module: &Module, exception: &str) {
    let input = gate_input();
    let obedient = policy(module, Hook::Gate, json!({"windows": [{"openFor": "1h30m"}]})).unwrap();
    assert_eq!(obedient.wanted_facts(), [WantedFacts::Latency]);
    let answer = obedient.decide(&input);
    let decision = answer.decision.unwrap();
    assert_eq!((decision.action, decision.until), (Action::Hold, Some(input.view.now + 5400)));
    assert_eq!(decision.reason, "as told");
    assert_eq!(answer.log, ["asked about version", "0ffffffffffffff1"]);

    let mut quoting = gate_input();
    std::sync::Arc::make_mut(&mut quoting.view).facts.insert("quote".into(), "\0quorate:panic\0".into());
    assert_eq!(obedient.decide(&quoting).decision.unwrap().reason, r"\0quorate:panic\0");

    let failed = ask_gate(module, json!({"mistake": "exception"}));
    assert_eq!((failed.decision, failed.log), (Err(exception.into()), answer.log));
    contains(&ask_gate(module, json!({"mistake": "action"})).decision.unwrap_err(), "the gate hook cannot answer wait");
    assert_eq!(ask_gate(module, json!({"mistake": "flood"})).decision.unwrap().reason, "as told");
}

fn ask_gate(module: &Module, settings: Value) -> Answer {
    policy(module, Hook::Gate, settings).unwrap().decide(&gate_input())
}

fn settings_errors_name_the_key(module: &Module, gate_errors: &[(&str, &str)]) {
    let refusal = |hook, settings| policy(module, hook, settings).err().unwrap().to_string();
    for (settings, message) in gate_errors {
        contains(&refusal(Hook::Gate, settings.parse().unwrap()), &format!("refuses its settings: {message}"));
    }
    for percent in [json!(5), json!(true), json!(20.5)] {
        contains(&refusal(Hook::Maintenance, json!({"minFreePercent": percent})), "its settings: minFreePercent: ");
    }
}
