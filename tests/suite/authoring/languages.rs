//! Python and JavaScript. A module takes many seconds to compile, so here each language has one, which exports every
//! hook. The long tests build each new project on its own.

use super::{Desk, inputs};
use crate::support::*;
use quorate_core::model::{Action, EtcdId, Hook, Input, WantedFacts, example};
use quorate_core::policy::Policy;
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox, WasmPolicy};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Each has its language, and the extension of its files.
const PYTHON: (&str, &str) = ("python", "py");
const JS: (&str, &str) = ("js", "js");

#[test]
fn every_new_project_and_example_passes_its_tests_until_its_policy_is_broken() {
    let desk = Desk::new();
    for (language, extension) in [PYTHON, JS] {
        for hook in Hook::ALL {
            let new = format!("quorate policy new {language}-{hook} --hook {hook} --lang {language}");
            desk.shell(&format!("{new}; cd {language}-{hook}; quorate policy test")).exited(0);
        }
        let example = in_checkout(&format!("policies/examples/same-zone-{language}"));
        desk.shell(&format!("cd {language}-discovery; cp {example}/* .; quorate policy test")).exited(0);
        let broken = format!("cd {language}-gate; sed -i s/actions.hold/actions.allow/ policy.{extension}");
        desk.shell(&format!("{broken}; quorate policy test")).exited(1);
        desk.shell(&format!("cd {language}-gate; quorate policy test upgrade")).exited(0);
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
    let module = build(PYTHON);
    the_choosers_agree_with_rust(&module);
    the_gate_is_understood(&module, "policy.py:34: ValueError: on purpose");
    let failure = policy(&module, Hook::Gate, json!({"mistake": "clock"})).unwrap().decide(&gate_input()).decision;
    contains(&failure.unwrap_err(), "it used the clock");
}

#[test]
fn a_javascript_module_serves_every_hook() {
    let module = build(JS);
    the_choosers_agree_with_rust(&module);
    the_gate_is_understood(&module, "policy.js:24: RangeError: on purpose");
}

fn build((language, extension): (&str, &str)) -> Module {
    let desk = Desk::new();
    let hooks = json!(Hook::ALL);
    let manifest = if language == "js" { "package.json" } else { "pyproject.toml" };
    let script = format!(
        r#"quorate policy new all --hook gate --lang {language}
        for hook in adoption disowning maintenance membership rollout; do
            quorate policy new $hook --hook $hook --lang {language}
            cp $hook/policy.{extension} all/$hook.{extension}
        done
        cd all
        rm *test*
        cp {example}/policy.{extension} discovery.{extension}
        cp {fixture}/* .
        sed -i 's/\["gate"\]/{hooks}/' {manifest}
        quorate policy build"#,
        example = in_checkout(&format!("policies/examples/same-zone-{language}")),
        fixture = in_checkout(&format!("tests/suite/authoring/{language}")),
    );
    let printed = desk.shell(&script).exited(0);
    assert!(printed.ends_with("/all/target/all.policy.wasm\n") && printed.lines().count() == 1, "{printed}");
    desk.assert_stamped("all/target/all.policy.wasm", "all");
    records_load_into_tests(&desk);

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

fn the_choosers_agree_with_rust(module: &Module) {
    let sandbox = Sandbox::new().unwrap();
    let same_zone = std::fs::read(compiled("same-zone")).unwrap();
    let mut dice = fastrand::Rng::with_seed(1);
    let mut actions = BTreeSet::new();
    for (hook, settings) in [
        (Hook::Adoption, json!({})),
        (Hook::Discovery, json!({})),
        (Hook::Discovery, json!({"zone": "b"})),
        (Hook::Disowning, json!({})),
        (Hook::Disowning, json!({"unhealthyAfter": "1m30s"})),
        (Hook::Membership, json!({})),
        (Hook::Rollout, json!({})),
        (Hook::Maintenance, json!({})),
        (Hook::Maintenance, json!({"minFreePercent": 20, "headroomPercent": 70})),
    ] {
        let rust = if hook == Hook::Discovery { &same_zone } else { Builtins::bytes(hook) };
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

fn gate_input() -> Input {
    let mut view = example::view();
    view.members[0].id = Some(EtcdId(0x0fff_ffff_ffff_fff1));
    Input { change: Some(example::change()), ..Input::new(Arc::new(view)) }
}

fn the_gate_is_understood(module: &Module, exception: &str) {
    let gate = |settings| policy(module, Hook::Gate, settings);
    let input = gate_input();
    let obedient = gate(json!({"windows": [{"openFor": "1h30m"}]})).unwrap();
    assert_eq!(obedient.wanted_facts(), [WantedFacts::Latency]);
    let answer = obedient.decide(&input);
    let decision = answer.decision.unwrap();
    assert_eq!((decision.action, decision.until), (Action::Hold, Some(input.view.now + 5400)));
    assert_eq!(decision.reason, "as told");
    assert_eq!(answer.log, ["asked about version", "0ffffffffffffff1"]);

    let mistaken = |mistake| gate(json!({"mistake": mistake})).unwrap().decide(&input);
    assert_eq!(mistaken("exception").decision, Err(exception.into()));
    assert_eq!(mistaken("exception").log, answer.log);
    contains(&mistaken("action").decision.unwrap_err(), "the gate hook cannot answer wait");
    assert_eq!(mistaken("flood").decision.unwrap().reason, "as told");

    for (settings, message) in [
        (json!({"mistaek": "none"}), "mistaek: unknown setting; the settings are mistake, windows"),
        (json!({"mistake": 1}), "mistake: expected one of none,"),
        (json!({"windows": [{}]}), "windows[0].openFor: this setting is required"),
        (json!({"windows": [{"openFor": "soon"}]}), "windows[0].openFor: expected a duration such as 90s"),
    ] {
        contains(&gate(settings).err().unwrap().to_string(), &format!("refuses its settings: {message}"));
    }
    for percent in [json!(5), json!(true), json!(20.5)] {
        let refusal = policy(module, Hook::Maintenance, json!({"minFreePercent": percent})).err().unwrap();
        contains(&refusal.to_string(), "refuses its settings: minFreePercent: ");
    }
}
