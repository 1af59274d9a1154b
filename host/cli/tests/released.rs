//! Scripts that were written for a released `quorate` keep working. A later release may add, and may take nothing away.
//!
//! The `cli` folder of a release holds what its binary printed, and is never regenerated.

#![allow(clippy::unwrap_used)]

mod stand_in;

use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const RELEASES: [&str; 2] = ["0.1", "0.2"];

fn folder(release: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/compatibility").join(release)
}

fn read(release: &str, file: &str) -> String {
    std::fs::read_to_string(folder(release).join(file)).unwrap()
}

fn json_lines(release: &str, file: &str) -> Vec<Value> {
    read(release, file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs among the release's files, with none of the user's environment.
fn quorate(release: &str, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
    command.args(arguments.split_whitespace()).current_dir(folder(release)).env_clear();
    command
}

/// What the output of `-h` says that a command accepts.
#[derive(Default)]
struct Help {
    /// One for each thing that a script can rely on, such as `--output: default text`.
    promises: BTreeSet<String>,
    /// How many arguments and options must be given.
    required: usize,
}

impl Help {
    fn parse(text: &str) -> Self {
        let mut help = Self::default();
        let usage = text.lines().find(|line| line.starts_with("Usage:")).unwrap();
        help.required = usage.split(' ').filter(|word| word.starts_with('<')).count();
        let mut section = "";
        let mut position = 0;
        // Where the flags are long, clap puts each description on a line of its own.
        for line in text.replace("\n          ", "  ").lines() {
            let Some(entry) = line.strip_prefix("  ") else {
                section = line;
                continue;
            };
            let (syntax, description) = entry.trim().split_once("  ").unwrap_or((entry.trim(), ""));
            if section == "Commands:" {
                help.promises.insert(format!("command {syntax}"));
            } else if section == "Arguments:" {
                position += 1;
                help.add(&format!("argument {position}"), syntax, description);
            } else if let Some(long) = syntax.split(' ').find(|word| word.starts_with("--")) {
                help.add(long, syntax, description);
            }
        }
        help
    }

    fn add(&mut self, name: &str, syntax: &str, description: &str) {
        let note = |label: &str| Some(description.split_once(&format!("[{label}: "))?.1.split_once(']')?.0);
        let mut promise = |what: String| self.promises.insert(format!("{name}: {what}"));
        promise(if syntax.contains(['<', '[']) { "takes a value" } else { "is a switch" }.into());
        if syntax.ends_with("...") {
            promise("may be repeated".into());
        }
        if let Some((short, _)) = syntax.split_once(", --") {
            promise(format!("short form {short}"));
        }
        for label in ["default", "env"] {
            if let Some(value) = note(label) {
                promise(format!("{label} {value}"));
            }
        }
        for value in note("possible values").into_iter().flat_map(|values| values.split(", ")) {
            promise(format!("may be {value}"));
        }
    }
}

/// By command.
fn released_help(release: &str) -> BTreeMap<String, Help> {
    let printed: BTreeMap<String, Vec<String>> = serde_json::from_str(&read(release, "cli/help.json")).unwrap();
    printed.into_iter().map(|(command, lines)| (command, Help::parse(&lines.join("\n")))).collect()
}

#[test]
fn each_kind_of_promise_is_read_from_the_help() {
    let released = released_help("0.1");
    for (command, promise) in [
        ("policy", "command eval"),
        ("run", "--log-level: env RUST_LOG="),
        ("run", "--log-level: default info"),
        ("status", "--namespace: short form -n"),
        ("status", "--output: may be json"),
        ("adopt", "--apply: is a switch"),
        ("adopt", "argument 1: may be repeated"),
    ] {
        assert!(released[command].promises.contains(promise), "`{promise}` was not read for {command}");
    }
    assert_eq!(released["policy eval"].required, 2);
}

#[test]
fn every_released_command_and_flag_is_still_there() {
    for release in RELEASES {
        for (command, before) in released_help(release) {
            let output = quorate(release, &command).arg("-h").output().unwrap();
            assert!(output.status.success(), "`quorate {command}` is gone");
            let after = Help::parse(&String::from_utf8(output.stdout).unwrap());
            let broken: Vec<_> = before.promises.difference(&after.promises).collect();
            assert!(broken.is_empty(), "`quorate {command}` has lost {broken:?}");
            assert!(after.required <= before.required, "`quorate {command}` requires more than it did");
        }
    }
}

/// One run of the released binary.
#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    arguments: String,
    exit_code: i32,
    output: Value,
    /// The keys whose values depend on wasmtime, the simulator or the machine. Only their types are kept.
    varying: Vec<String>,
}

impl Run {
    fn all_in(release: &str, file: &str) -> Vec<Self> {
        let runs: Vec<Self> =
            json_lines(release, file).into_iter().map(|run| serde_json::from_value(run).unwrap()).collect();
        assert!(!runs.is_empty());
        runs
    }

    fn assert_repeated_by(&self, output: &Output) {
        let command = format!("`quorate {}`", self.arguments);
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(self.exit_code), "the exit code of {command}: {errors}");
        let printed = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{command}: {errors}"));
        self.assert_same_values(&format!("{command} "), &self.output, &printed);
    }

    fn assert_same_values(&self, path: &str, released: &Value, printed: &Value) {
        match (released, printed) {
            (Value::Object(fields), Value::Object(_)) => {
                for (key, field) in fields {
                    let path = format!("{path}.{key}");
                    let printed = printed.get(key).unwrap_or_else(|| panic!("{path} is gone"));
                    if self.varying.contains(key) {
                        assert_same_types(&path, field, printed);
                    } else {
                        self.assert_same_values(&path, field, printed);
                    }
                }
            }
            (Value::Array(items), Value::Array(printed)) => {
                assert_eq!(printed.len(), items.len(), "the length of {path}");
                for (index, item) in items.iter().enumerate() {
                    self.assert_same_values(&format!("{path}[{index}]"), item, &printed[index]);
                }
            }
            _ => assert_eq!(printed, released, "{path}"),
        }
    }
}

fn assert_same_types(path: &str, released: &Value, printed: &Value) {
    match (released, printed) {
        (Value::Object(fields), Value::Object(_)) => {
            for (key, field) in fields {
                let path = format!("{path}.{key}");
                assert_same_types(&path, field, printed.get(key).unwrap_or_else(|| panic!("{path} is gone")));
            }
        }
        (Value::Array(items), Value::Array(printed)) => {
            if let Some(example) = items.first() {
                printed.iter().for_each(|item| assert_same_types(&format!("{path}[]"), example, item));
            }
        }
        _ => {
            let same_type = std::mem::discriminant(released) == std::mem::discriminant(printed);
            assert!(same_type, "{path} was {released}, and is {printed}");
        }
    }
}

fn assert_repeated(releases: &[&str], file: &str) {
    for release in releases {
        for run in Run::all_in(release, file) {
            run.assert_repeated_by(&quorate(release, &run.arguments).output().unwrap());
        }
    }
}

#[test]
fn eval_prints_the_json_that_it_did() {
    assert_repeated(&RELEASES, "cli/eval.jsonl");
}

#[test]
fn inspect_prints_the_json_that_it_did() {
    assert_repeated(&RELEASES, "cli/inspect.jsonl");
}

#[test]
fn replay_prints_the_json_that_it_did() {
    assert_repeated(&RELEASES, "cli/replay.jsonl");
}

#[test]
fn check_prints_the_json_that_it_did() {
    assert_repeated(&RELEASES, "cli/check.jsonl");
}

#[test]
fn status_prints_the_json_that_it_did() {
    assert_repeated_in_a_cluster(&RELEASES, "cli/status.jsonl");
}

#[test]
fn explain_prints_the_json_that_it_did() {
    assert_repeated_in_a_cluster(&RELEASES, "cli/explain.jsonl");
}

#[test]
fn policy_list_prints_the_json_that_it_did() {
    assert_repeated_in_a_cluster(&["0.2"], "cli/policy-list.jsonl");
}

#[test]
fn backup_list_and_verify_print_the_json_that_they_did() {
    assert_repeated(&["0.2"], "cli/backup.jsonl");
}

fn assert_repeated_in_a_cluster(releases: &[&'static str], file: &str) {
    for &release in releases {
        let kubeconfig = stand_in::start(move |path| answer(release, path).ok_or(404));
        for run in Run::all_in(release, file) {
            let output = quorate(release, &run.arguments).env("KUBECONFIG", kubeconfig.path()).output().unwrap();
            run.assert_repeated_by(&output);
        }
    }
}

/// The release's objects of one kind.
fn stored(release: &str, plural: &str) -> Vec<Value> {
    let mut resources = json_lines(release, "resources.jsonl");
    resources.retain(|resource| match resource["kind"].as_str().unwrap() {
        "EtcdPolicy" => plural == "etcdpolicies",
        kind => format!("{kind}s").eq_ignore_ascii_case(plural),
    });
    resources
}

/// As the API server and the released operator did.
fn answer(release: &str, path: &[&str]) -> Option<String> {
    let list = |items: Vec<Value>| json!({"metadata": {}, "items": items}).to_string();
    let stored_in = |namespace: &str, plural: &str| {
        let mut resources = stored(release, plural);
        resources.retain(|resource| resource["metadata"]["namespace"] == namespace);
        resources
    };
    match *path {
        ["apis", "etcd.quorate.dev", _, plural] => Some(list(stored(release, plural))),
        ["apis", "etcd.quorate.dev", _, "namespaces", namespace, plural] => Some(list(stored_in(namespace, plural))),
        ["apis", "etcd.quorate.dev", _, "namespaces", namespace, plural, name] => stored_in(namespace, plural)
            .iter()
            .find(|resource| resource["metadata"]["name"] == name)
            .map(Value::to_string),
        ["v1", _namespace, _cluster, "decisions"] => Some(read(release, "decisions.jsonl")),
        ["v1", _namespace, _cluster, "snapshot"] => Some(read(release, "cli/snapshot.json")),
        _ => None,
    }
}
