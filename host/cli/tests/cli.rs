//! The commands that need neither a cluster nor a wasm32 toolchain.

#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use std::path::Path;
use std::process::Command;

const INPUT: &str =
    "cluster:\n  replicas: 2\nmembers:\n  - {name: zoë, leader: true}\n  - name: b\n    outdated: true\n";
const SETTINGS: &str = "windows:\n  - start: \"03:00\"\n    duration: 1h\n";

/// Runs `quorate` among these files. Gives its exit code and all that it printed.
fn quorate(line: &str, files: &[(&str, &[u8])]) -> (i32, String) {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    let output =
        Command::new(env!("CARGO_BIN_EXE_quorate")).args(line.split(' ')).current_dir(&folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn expect((code, printed): (i32, String), expected_code: i32, words: &str) {
    assert!(code == expected_code && printed.contains(words), "exit {code}, and no `{words}` in:\n{printed}");
}

fn eval(input: &str) -> (i32, String) {
    quorate("policy eval builtin:rollout input", &[("input", input.as_bytes())])
}

#[test]
fn eval_prints_the_decision_its_reason_the_verdict_and_the_fuel() {
    for words in ["decision:  restart b", "reason:    it is outdated", "guard:     allowed", "fuel: "] {
        expect(eval(INPUT), 0, words);
    }
    expect(eval("cluster:\n  labels:\n"), 0, "no member needs a restart");
    let files = [
        ("bad.wasm", &include_bytes!("../../../policies/compiled/historic.wasm")[..]),
        ("input", b"{subject: x, members: [{}, {name: x, role: learner, version: 3.6.17}]}"),
    ];
    expect(
        quorate("policy eval bad.wasm input --hook discovery", &files),
        1,
        "refused (voters-only): x is not a healthy voter",
    );
}

#[test]
fn a_closed_stderr_does_not_change_how_a_command_ends() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = Command::new(env!("CARGO_BIN_EXE_quorate")).args(["adopt", "nonsense"]).stderr(writer).status();
    assert_eq!(status.unwrap().code(), Some(2));
}

#[test]
fn files_saved_in_ordinary_ways_read_the_same() {
    let utf16 = |text: String, unit: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(unit).collect();
    type Save<'a> = &'a dyn Fn(&str) -> Vec<u8>;
    let ways: [Save; 7] = [
        &|text| format!("\u{feff}{text}").into(),
        &|text| text.replace('\n', "\r\n").into(),
        &|text| utf16(format!("\u{feff}{}", text.replace('\n', "\r\n")), u16::to_le_bytes),
        &|text| utf16(format!("\u{feff}{text}"), u16::to_be_bytes),
        &|text| utf16(text.into(), u16::to_le_bytes),
        &|text| format!("# A comment.\n---\n{}---\n", text.replace('\n', "  # why\n")).into(),
        &|text| {
            serde_json::to_string_pretty(&serde_saphyr::from_str::<serde_json::Value>(text).unwrap())
                .unwrap()
                .replace("  ", "\t")
                .into()
        },
    ];
    let read = |save: Save| {
        quorate(
            "policy eval builtin:rollout input --settings settings",
            &[("input", &save(INPUT)), ("settings", &save(SETTINGS))],
        )
    };
    let clean = read(&|text| text.into());
    expect(clean.clone(), 0, "no maintenance window is open");
    ways.into_iter().for_each(|way| assert_eq!(read(way), clean));
}

#[test]
fn a_mistake_in_a_file_is_named() {
    expect(eval("# nothing"), 2, "it is empty");
    expect(eval("member: []"), 2, "unknown field `member`");
    expect(eval("members: [{}, {outdatd: true}]"), 2, "members[1].outdatd: unknown field");
    expect(eval("members: [{role: leader}]"), 2, "expected one of `pending`");
    expect(eval("members: [{name: a}, {name: a}]"), 2, "two are named a");
    expect(eval("now: 1\nnow: 2"), 2, "duplicate");
    expect(eval("now: 1\n---\nnow: 2"), 2, "several documents");
    expect(quorate("policy eval builtin:rollout input", &[("input", b"# caf\xe9")]), 2, "save it as UTF-8");
    expect(quorate("policy eval builtin:rollout missing", &[]), 2, "read missing: No such file");
    let files = [("input", &b"{}"[..]), ("settings", b"setleTime: 1s")];
    expect(quorate("policy eval builtin:rollout input --settings settings", &files), 1, "unknown field `setleTime`");
}

#[test]
fn a_file_beyond_the_limits_is_refused() {
    expect(eval(&"#".repeat((1 << 20) + 1)), 2, "larger than the limit of 1 MiB");
    expect(eval(&format!("facts: {}{}", "[".repeat(40), "]".repeat(40))), 2, "limit of 32 levels");
    expect(eval(&"[".repeat(500_000)), 2, "limit");
    let doubling: String = (1..30).map(|level| format!("l{level}: &l{level} [*l{0}, *l{0}]\n", level - 1)).collect();
    expect(eval(&format!("l0: &l0 x\n{doubling}")), 2, "read input");
}

#[test]
fn a_module_that_cannot_serve_gets_an_error_that_says_what_to_do() {
    let inspect = |bytes: &[u8]| quorate("policy inspect module", &[("module", bytes)]);
    expect(inspect(b"#!/bin/sh"), 1, "this is not WebAssembly: use the .wasm file");
    let wasi = wat::parse_str(r#"(module (import "wasi_snapshot_preview1" "fd_write" (func)))"#).unwrap();
    expect(inspect(&wasi), 1, "build Rust for wasm32-unknown-unknown");
    let newer =
        wat::parse_str(r#"(component (instance $it) (export "quorate:policy/rollout@9.0.0" (instance $it)))"#).unwrap();
    expect(inspect(&newer), 1, "upgrade Quorate");
    expect(
        quorate("policy check builtin:rollout --hook discovery", &[]),
        1,
        "for rollout, not for discovery: name the right hook",
    );
}

#[test]
fn inspect_shows_hook_interface_digest_and_size() {
    let bytes = include_bytes!("../../../policies/compiled/rollout.wasm");
    for words in ["rollout", "quorate:policy@1.0.0", &quorate_sandbox::digest(bytes), &format!("{} bytes", bytes.len())]
    {
        expect(quorate("policy inspect module", &[("module", bytes)]), 0, words);
    }
}

#[test]
fn wrong_usage_exits_with_two() {
    expect(quorate("policy new taken --hook rollout", &[("taken", b"mine")]), 2, "exists already");
    expect(quorate("policy new 9lives --hook rollout", &[]), 2, "cannot name a crate");
    expect(quorate("policy new fine --hook restart", &[]), 2, "is not one of adoption");
    expect(quorate("policy build", &[]), 2, "there is no Cargo.toml here");
    expect(quorate("run --policy rollout", &[]), 2, "HOOK=FILE");
}

#[test]
fn a_new_crate_gets_every_file_of_the_sdk() {
    fn assert_copied(original: &Path, copy: &Path) {
        if original.is_dir() {
            for entry in original.read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "target")
            {
                assert_copied(&entry.path(), &copy.join(entry.file_name()));
            }
        } else {
            let is_same = std::fs::read(copy).is_ok_and(|bytes| bytes == std::fs::read(original).unwrap());
            assert!(is_same, "{} is not embedded", original.display());
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let mut new = Command::new(env!("CARGO_BIN_EXE_quorate"));
    assert!(
        new.args(["policy", "new", "mine", "--hook", "gate"]).current_dir(&folder).output().unwrap().status.success()
    );
    assert_copied(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../policies/sdk"), &folder.path().join("mine/sdk"));
}

const FREEZE: &[u8] = include_bytes!("../../../policies/compiled/freeze.wasm");
const HOSTILE: &[u8] = include_bytes!("../../../policies/compiled/hostile.wasm");

/// The example's time is 13:00 in Berlin.
fn berlin_window(start: &str) -> Value {
    json!({"windows": [{"start": start, "duration": "1h", "timeZone": "Europe/Berlin"}]})
}

fn eval_gate(settings: Value, input: &str) -> (i32, String) {
    let settings = settings.to_string();
    let files = [("input", input.as_bytes()), ("settings", settings.as_bytes())];
    quorate("policy eval builtin:gate input --settings settings", &files)
}

#[test]
fn a_hold_is_a_valid_decision_and_shows_its_end() {
    let held = eval_gate(berlin_window("15:00"), "{}");
    expect(held.clone(), 0, "decision:  hold the edit of version");
    expect(held.clone(), 0, "until:     2024-01-01T14:00:00Z");
    assert!(!held.1.contains("allowed"), "{}", held.1);
    let restart = "change: {kind: restart, member: demo-1}";
    expect(eval_gate(berlin_window("12:30"), restart), 0, "decision:  allow restarting demo-1");
}

#[test]
fn a_fact_may_be_written_as_a_number() {
    let within_an_hour = || json!({"backupWithin": "1h"});
    expect(eval_gate(within_an_hour(), "facts: {backup.time: 1704110000}"), 0, "decision:  allow");
    expect(eval_gate(within_an_hour(), "facts: {backup.time: 1704010000}"), 0, "decision:  hold");
    expect(eval("facts: {zones: [a, b]}"), 2, "facts.zones: invalid type");
}

#[test]
fn a_change_that_no_policy_would_be_asked_about_is_refused() {
    let ask = |change: &str| eval_gate(berlin_window("15:00"), &format!("change: {change}"));
    expect(ask("{kind: restart, member: demo-7}"), 2, "there is no member demo-7: use demo-0 or demo-1 or demo-2");
    expect(ask("{kind: disown}"), 2, "change.member: the kind disown needs one");
    expect(ask("{member: demo-0}"), 2, "an edit names no member");
    expect(ask("{kind: reboot}"), 2, "change.kind: unknown variant `reboot`");
    expect(ask("{kind: disown, member: demo-0, cause: repair}"), 0, "holdsRepairs");
    expect(eval("change: {}"), 2, "only a gate is asked about a `change`: remove it for the rollout hook");
}

#[test]
fn the_built_in_gate_needs_settings_only_to_decide() {
    expect(quorate("policy inspect builtin:gate", &[]), 0, "quorate:policy@1.1.0");
    expect(quorate("policy eval builtin:gate input", &[("input", b"{}")]), 1, "give them with --settings FILE");
}

#[test]
fn check_passes_a_gate_that_holds_and_fails_one_that_panics() {
    let check = |attack: &str| {
        let settings = format!("attack: {attack}");
        let files = [("module", HOSTILE), ("settings", settings.as_bytes())];
        quorate("policy check module --hook gate --settings settings --histories 5", &files)
    };
    let holding = check("wait");
    expect(holding.clone(), 0, "gate allowed:     0 times");
    assert!(!holding.1.contains("gate held:        0 times"), "{}", holding.1);
    expect(check("panic"), 1, "members are too many");
}

/// A log in which the gates `hours` and `audit` have each held an edit.
fn gate_log() -> String {
    let record = |gate: &str, settings: Value, until: Option<u64>| {
        json!({
            "format": 1, "time": 1_704_110_400, "cluster": "default/demo", "hook": "gate", "outcome": "noted", "fuel": 1,
            "policy": {"name": gate, "digest": "sha256:older", "settings": settings},
            "decision": {"action": {"type": "hold"}, "reason": "not now", "until": until},
            "input": {"cluster": {"annotations": {"example.com/freeze": "audit"}}, "change": {}},
        })
    };
    let hours = record("hours", berlin_window("15:00"), Some(1_704_117_600));
    let audit = record("audit", json!({"freezeAnnotation": "example.com/freeze"}), None);
    format!("{hours}\n{audit}\n")
}

#[test]
fn replay_asks_with_each_gates_own_settings_and_compares_the_ends_of_holds() {
    let log = gate_log();
    let later = berlin_window("16:00").to_string();
    let files = [("log", log.as_bytes()), ("later", later.as_bytes()), ("none", b"{}"), ("freeze", FREEZE)];
    let replay = |arguments: &str| quorate(&format!("policy replay {arguments}"), &files);
    expect(replay("builtin:gate log"), 0, "2 decisions replayed, 0 differ");

    let moved = replay("builtin:gate log --policy hours --settings later");
    for words in ["[until 2024-01-01T14:00:00Z]", "[until 2024-01-01T15:00:00Z]", "1 decisions replayed, 1 differ"] {
        expect(moved.clone(), 1, words);
    }
    // This gate gives no time, so it contradicts none.
    expect(replay("freeze log --settings none"), 0, "2 decisions replayed, 0 differ");

    expect(replay("freeze log"), 1, "line 1, of the gate hours (--policy chooses one gate's records");
    expect(replay("builtin:gate log --policy huors"), 1, "give --policy audit or hours");
}

#[test]
fn a_gates_record_is_an_input_for_eval() {
    let log = gate_log();
    let record = log.lines().next().unwrap();
    expect(quorate("policy eval builtin:gate record", &[("record", record.as_bytes())]), 0, "2024-01-01T14:00:00Z");
}

#[test]
fn eval_names_the_facts_that_a_gate_wants() {
    let after = json!({"after": {"namespaces": ["staging"], "matchLabels": {"tier": "canary"}, "for": "1d"}});
    expect(eval_gate(after, "{}"), 0, "wants:     clusters:staging:tier=canary");
}

#[test]
fn eval_exits_with_one_unless_the_decision_is_the_expected_one() {
    let run =
        |flags: &str| quorate(&format!("policy eval builtin:rollout input {flags}"), &[("input", INPUT.as_bytes())]);
    expect(run("--expect restart"), 0, "decision:  restart b");
    expect(run("--expect restart,b -o json"), 0, r#""asExpected": true"#);
    expect(
        run("--expect restart,zoë"),
        1,
        "expected `restart zoë`, but the policy decided `restart b`: it is outdated",
    );
    for words in [r#""asExpected": false"#, r#""expected": "wait""#] {
        expect(run("--expect wait -o json"), 1, words);
    }
    expect(run("--expect hold"), 2, "the rollout hook has no such action: use restart or transfer-leadership or wait");
    expect(run("--expect wait,b"), 2, "write just `wait`");
    expect(run("--expect restart,a,b"), 2, "names one member");
}

#[test]
fn a_refusal_or_a_failure_meets_no_expectation() {
    let files = [
        ("historic", &include_bytes!("../../../policies/compiled/historic.wasm")[..]),
        ("input", b"{subject: x, members: [{}, {name: x, role: learner, version: 3.6.17}]}"),
    ];
    let run = |flags: &str| quorate(&format!("policy eval historic input --hook discovery {flags}"), &files);
    expect(run("--expect dial"), 1, "which was refused (voters-only)");
    let files = [("module", HOSTILE), ("settings", b"attack: panic"), ("input", b"{}")];
    let line = "policy eval module input --hook gate --settings settings --expect hold";
    expect(quorate(line, &files), 1, "expected `hold`, but the policy failed");
}

#[test]
fn a_time_may_be_written_as_a_date() {
    let within_an_hour = || json!({"backupWithin": "1h"});
    let backed_up =
        |time: &str| eval_gate(within_an_hour(), &format!("now: 2020-03-01\nfacts:\n  backup.time: {time}"));
    expect(backed_up("2020-02-29 23:30"), 0, "decision:  allow");
    expect(backed_up("2020-02-29T23:30:00+01:00"), 0, "decision:  hold");
    expect(backed_up("2020-02-30"), 2, "facts.backup.time: `2020-02-30` is not a time: write one such as");

    let in_the_past = eval(&format!("now: 1999-12-31\n{INPUT}"));
    expect(in_the_past.clone(), 0, "decision:  restart b");
    assert!(!in_the_past.1.contains("note:"), "{}", in_the_past.1);
    let note = "members[1].healthSince is later than `now`, which is 2024-01-01T12:00:00Z";
    expect(eval("members: [{}, {healthSince: 2026-03-01}]"), 0, note);

    let page = include_str!("../../../docs/debugging.md");
    let example = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
    expect(eval(example), 0, "decision:  restart demo-1");

    let edited = gate_log().lines().next().unwrap().replace(r#""input":{"#, r#""input":{"now":"2024-01-01 14:30","#);
    expect(quorate("policy eval builtin:gate record", &[("record", edited.as_bytes())]), 0, "decision:  allow");
}

/// The records of [`gate_log`] as `jq`, `jq -s` and `jq -sc` print them.
fn reshaped(records: &[Value]) -> [String; 3] {
    let one_after_another = records.iter().map(|record| format!("{record:#}\n")).collect();
    [one_after_another, format!("{:#}\n", json!(records)), format!("{}\n", json!(records))]
}

fn gate_records() -> Vec<Value> {
    gate_log().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn replay_takes_records_in_each_shape_that_jq_gives_them() {
    for log in reshaped(&gate_records()) {
        let saved = format!("\u{feff}{}", log.replace('\n', "\r\n"));
        let files = [("log", saved.as_bytes()), ("open", br#"{"freezeAnnotation": "other"}"#)];
        expect(quorate("policy replay builtin:gate log", &files), 0, "2 decisions replayed, 0 differ");
        // Two files of one name would be an error.
        expect(quorate("policy replay builtin:gate log --settings open --save saved", &files), 1, "2 differ");
        expect(quorate("policy eval builtin:gate log", &files), 2, "it holds a list of decision records: keep one");
    }
}

#[test]
fn replay_names_the_place_of_a_bad_record() {
    let replay = |log: &str| quorate("policy replay builtin:gate log", &[("log", log.as_bytes())]);
    let mut records = gate_records();
    let length = format!("{:#}", records[0]).lines().count();
    records[1]["hook"] = json!("gait");
    let [one_after_another, array, one_line] = reshaped(&records);
    let line_of_hook = one_after_another.lines().position(|line| line.contains("gait")).unwrap() + 1;
    expect(
        replay(&one_after_another),
        2,
        &format!("line {} is no decision record: unknown variant `gait`", length + 1),
    );
    expect(replay(&one_after_another), 2, &format!("at line {line_of_hook} column"));
    expect(replay(&array), 2, &format!("line {} is no decision record", length + 2));
    expect(replay(&one_line), 2, "record 2 on line 1 is no decision record");
    expect(replay(&array[..100]), 2, "line 1 begins no array of decision records: EOF");
    expect(replay(&format!("{}\n{{\"format\"", gate_log())), 2, "line 4 is no decision record: EOF");
}
