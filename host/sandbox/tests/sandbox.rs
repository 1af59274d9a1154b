//! What the sandbox does with modules that are broken or hostile.

#![allow(clippy::unwrap_used)]

use quorate_core::model::{Hook, Input};
use quorate_core::policy::{Answer, Policy};
use quorate_sandbox::{Builtins, Limits, LoadError, Module, Sandbox};
use serde_json::json;
use std::sync::LazyLock;

static SANDBOX: LazyLock<Sandbox> = LazyLock::new(|| Sandbox::new().unwrap());
static HOSTILE: LazyLock<Module> =
    LazyLock::new(|| compile(include_bytes!("../../../policies/compiled/hostile.wasm")).unwrap());

fn compile(bytes: &[u8]) -> Result<Module, LoadError> {
    SANDBOX.compile(bytes, Limits::default())
}

fn refusal(text: &str) -> String {
    compile(&wat::parse_str(text).unwrap()).err().unwrap().to_string()
}

fn attack(name: &str) -> Answer {
    HOSTILE
        .policy(Hook::Rollout, "hostile", json!({"attack": name}), Limits::default())
        .unwrap()
        .decide(&Input::new(quorate_core::model::example::view()))
}

#[test]
fn stops_a_policy_at_each_limit_and_says_which() {
    assert_eq!(attack("loop").decision.unwrap_err(), "it ran out of fuel (the limit is 50000000)");
    assert_eq!(attack("hog").decision.unwrap_err(), "it asked for more than 64 MiB of memory");
    assert_eq!(attack("recurse").decision.unwrap_err(), "it overflowed its stack");
    assert_eq!(attack("huge-answer").decision.unwrap_err(), "its answer is larger than 64 KiB");
    assert!(attack("hog").memory <= Limits::default().memory);
}

#[test]
fn a_panic_keeps_its_place_and_message() {
    let failure = attack("panic").decision.unwrap_err();
    assert!(failure.starts_with("panicked at fixtures/hostile/src/attacks.rs:"), "{failure}");
    assert!(failure.ends_with(": 0 members are too many"), "{failure}");
}

#[test]
fn log_lines_come_out_however_a_call_ends() {
    assert_eq!(attack("panic").log, ["counting"]);
    assert_eq!(attack("loop").log, ["going round"]);
    assert!(attack("recurse").log.is_empty());
    let chatter = attack("chatter");
    assert!(!chatter.decision.unwrap().reason.contains("line"));
    assert_eq!(chatter.log[49..], [r"line\t49", "(the rest of the log is left out)"]);
}

#[test]
fn a_policys_text_is_escaped_and_cut_short() {
    let reason = attack("control-characters").decision.unwrap().reason;
    assert!(reason.starts_with(r"\u{1b}[2J\r\nReady=True\0\u{202e}"), "{reason}");
    assert_eq!(reason.chars().count(), 300);
}

#[test]
fn the_same_input_costs_the_same_fuel_from_any_thread() {
    let first = attack("random");
    std::thread::scope(|scope| {
        for _ in 0..32 {
            scope.spawn(|| {
                let again = attack("random");
                assert_eq!((&again.decision, again.fuel), (&first.decision, first.fuel));
            });
        }
    });
}

#[test]
fn says_what_to_do_about_a_file_that_is_no_policy() {
    assert_eq!(compile(b"#!/bin/sh").err(), Some(LoadError::NotWasm));
    assert!(matches!(compile(&Builtins::bytes(Hook::Rollout)[..999]), Err(LoadError::Invalid(_))));
    assert!(refusal("(module)").contains("add `export!"));
    let wasi = refusal(r#"(module (import "wasi_snapshot_preview1" "fd_write" (func)))"#);
    assert!(wasi.contains("imports wasi_snapshot_preview1::fd_write") && wasi.contains("wasm32-unknown-unknown"));
    let wasi = refusal(r#"(component (import "wasi:cli/exit@0.2.0" (instance (export "exit" (func)))))"#);
    assert!(wasi.contains("imports wasi:cli/exit@0.2.0") && wasi.contains("--stub-wasi"));
    let future = refusal(r#"(component (instance $it) (export "quorate:policy/rollout@9.0.0" (instance $it)))"#);
    assert!(future.contains("rollout@9.0.0") && future.contains("upgrade Quorate"));
}

#[test]
fn refuses_too_large_a_module_and_too_many_memories() {
    let small = Limits { module_bytes: 1000, ..Limits::default() };
    assert!(matches!(SANDBOX.compile(Builtins::bytes(Hook::Rollout), small), Err(LoadError::TooLarge { .. })));
    let three = "(core instance (instantiate $m))".repeat(3);
    assert!(refusal(&format!("(component (core module $m (memory 1)) {three})")).contains("memories"));
}

#[test]
fn refuses_the_wrong_hook_and_bad_settings() {
    let module = compile(Builtins::bytes(Hook::Disowning)).unwrap();
    let error = |hook, settings| module.policy(hook, "", settings, Limits::default()).err().unwrap().to_string();
    assert!(error(Hook::Rollout, json!({})).contains("for disowning, not for rollout"));
    assert!(error(Hook::Disowning, json!({"unhealthyAftr": "1m"})).contains("unknown field `unhealthyAftr`"));
    assert!(error(Hook::Disowning, json!({"unhealthyAfter": "soon"})).contains("unhealthyAfter: `soon` is not a"));
}

#[test]
fn one_module_serves_hooks_of_both_versions() {
    assert_eq!(HOSTILE.hooks.len(), Hook::ALL.len());
    assert_eq!((HOSTILE.interface, compile(Builtins::bytes(Hook::Rollout)).unwrap().interface), ("1.1.0", "1.0.0"));
}

#[test]
fn a_gate_says_which_facts_its_settings_need() {
    let settings = json!({"after": {"namespaces": ["staging"], "matchLabels": {"tier": "a"}, "for": "1h"}});
    let module = compile(Builtins::bytes(Hook::Gate)).unwrap();
    let gate = module.policy(Hook::Gate, "", settings, Limits::default()).unwrap();
    assert_eq!(gate.wanted_facts(), ["clusters:staging:tier=a".parse().unwrap()]);
}
