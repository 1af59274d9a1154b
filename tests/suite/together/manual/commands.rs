//! Each shell block, run by bash. `reader.sh` stands between it and the programs, so that it changes nothing.

use super::pages::{self, Block};
use crate::support::*;
use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

/// Their commands build, test and release the project itself.
const PAGES_FOR_CONTRIBUTORS: [&str; 3] = ["docs/benchmarks.md", "docs/development.md", "docs/releasing.md"];
/// What the API server says in each refusal that the manual shows.
const REFUSAL: &str = "Invalid value";

/// `authoring.rs` and `debugging.rs` run these as they stand.
fn is_followed_by_another_test(block: &Block) -> bool {
    let is_in_tutorial = block.page == "docs/tutorial.md" && block.section != "Put it in force";
    block.language == "sh" && (is_in_tutorial || block.page == "docs/debugging.md")
}

/// A block's commands, and the output that it shows for them.
fn script_and_output(block: &Block) -> (String, String) {
    if block.language == "sh" {
        return (block.text.clone(), String::new());
    }
    let (commands, output): (Vec<_>, Vec<_>) = block.text.lines().partition(|line| line.starts_with("$ "));
    let commands: Vec<_> = commands.iter().map(|line| line.trim_start_matches("$ ")).collect();
    (commands.join("\n"), output.join(" "))
}

/// Creates the objects that the commands name. The cluster is paused, so it has no Pod.
fn create_objects(space: &Space) {
    space.create("demo", json!({"paused": true}));
    space.of("EtcdMember").create("demo-1", json!({"spec": {"clusterName": "demo", "claimName": "data-demo-1"}}));
    space.of("EtcdUser").create("app", json!({"spec": {"clusterRef": {"name": "demo"}}}));
    api::define(sources::LEGACY, "EtcdCluster", space);
}

/// Writes the files that the commands name.
fn create_files(folder: &Path) {
    let write = |name: &str, text: &str| {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let link = |name: &str, target: String| std::os::unix::fs::symlink(target, folder.join(name)).unwrap();
    for name in ["FILE", "identity", "config.json", "log.jsonl", "dist/quorate-image.tar"] {
        write(name, "{}");
    }
    write("demo.yaml", &std::fs::read_to_string(in_checkout("deploy/examples/cluster.yaml")).unwrap());
    write("demo-ca.json", r#"{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "demo-ca"}}"#);
    write("cosign.pub", "-----BEGIN PUBLIC KEY-----");
    for story in pages::blocks_in("story") {
        write(&format!("stories/line-{}.story", story.line), &story.text);
    }
    link("deploy", in_checkout("deploy"));
    link(&format!("dist/quorate-{}.tgz", env!("CARGO_PKG_VERSION")), in_checkout("deploy/chart"));
    link("my-rollout.wasm", compiled("rollout"));
    link("my-gate.wasm", compiled("freeze"));
}

/// Gives what went wrong, which is nothing if each command did its part.
fn faults_of(script: &str, space: &Space) -> String {
    let folder = tempfile::tempdir().unwrap();
    create_files(folder.path());
    let faults = folder.path().join("faults");
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("{}\n{script}", include_str!("reader.sh"))]).current_dir(&folder);
    let ran = Ran::from(bash.env("NAMESPACE", &space.name).env("FAULTS", &faults));
    let faults = std::fs::read_to_string(faults).unwrap_or_default();
    if faults.is_empty() && ran.code != 0 { format!("exit code {}: {}", ran.code, ran.err) } else { faults }
}

#[test]
fn each_command_runs_or_at_least_parses() {
    let space = Space::new("manual-commands");
    create_objects(&space);
    let mut failures = Vec::new();
    for block in pages::blocks_in("sh").into_iter().chain(pages::blocks_in("console")) {
        if PAGES_FOR_CONTRIBUTORS.contains(&block.page.as_str()) || is_followed_by_another_test(&block) {
            continue;
        }
        let (script, output) = script_and_output(&block);
        let faults = faults_of(&script, &space);
        let is_as_shown = if output.contains(REFUSAL) {
            faults.contains(output.trim_start_matches("... "))
        } else {
            faults.is_empty()
        };
        if !is_as_shown {
            failures.push(format!("{block} is not as the page says:\n{faults}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_mistake_in_a_command_is_noticed() {
    let space = Space::new("manual-mistakes");
    create_objects(&space);
    for (script, expected) in [
        ("quorate restart", "required arguments"),
        ("x=$(quorate policy build --fast || true)", "unexpected argument"),
        ("quorate policy check my-gate.wasm --story nowhere", "nowhere"),
        (r#"kubectl patch qcluster demo --type merge -p '{"spec": {"replica": 3}}'"#, "unknown field"),
        ("kubectl annotate qmember demo-9 a=b", "not found"),
        ("kubectl get qclutser", "resource type"),
        ("helm install quorate deploy/chart --set replica=2", "replica"),
        ("qourate status", "qourate"),
    ] {
        contains(&faults_of(script, &space), expected);
    }
}

/// A sentence may leave out arguments, or put a word in capitals for one, so those are no faults here.
#[test]
fn each_subcommand_and_flag_that_a_sentence_names_exists() {
    let pages = pages::all();
    let spans = pages.iter().flat_map(|page| page.code_spans());
    let commands: BTreeSet<_> = spans.filter_map(|span| span.strip_prefix("quorate ")).collect();
    assert!(commands.contains("status demo"));
    for command in commands {
        let is_its_own = |word: &&str| !matches!(*word, "--" | "|");
        let words = command.split_whitespace().take_while(is_its_own);
        let error = Ran::from(Command::new(binary()).args(words).arg("--help")).err;
        let is_unknown = error.contains("unexpected argument") || error.contains("unrecognized subcommand");
        assert!(!is_unknown, "`quorate {command}`: {error}");
    }
}
