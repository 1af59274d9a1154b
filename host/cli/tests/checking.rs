//! The flags and files of `quorate policy check`. What it finds is tested with the simulator.

#![allow(clippy::unwrap_used)]

use serde_json::Value;
use std::path::Path;
use std::process::Command;

const COMPILED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../policies/compiled");

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["wrong.wasm", "freeze.wasm"] {
            std::fs::copy(Path::new(COMPILED).join(name), folder.path().join(name)).unwrap();
        }
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    /// Gives all that it printed.
    #[track_caller]
    fn policy(&self, line: &str, code: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
        command.arg("policy").args(line.split(' ')).current_dir(&self.0).env("XDG_CACHE_HOME", self.0.path());
        let output = command.output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(code), "{printed}");
        printed
    }
}

#[track_caller]
fn contains(printed: &str, words: &str) {
    assert!(printed.contains(words), "no `{words}` in:\n{printed}");
}

#[test]
fn a_saved_failure_fails_again_as_a_story_and_as_a_record() {
    let folder = Folder::with(&[("bug.yaml", "bug: panics-on-annotation")]);
    let check = "check wrong.wasm --hook rollout --settings bug.yaml";
    let printed = folder.policy(&format!("{check} --save found"), 1);
    contains(&printed, "varied:           annotation example.com/max-lag");
    contains(&printed, "saved found/failure-1.json");
    contains(&folder.policy("eval wrong.wasm found/failure-1.json", 1), "ParseIntError");
    let again = folder.policy(&format!("{check} --story found --histories 0 --save found"), 1);
    contains(&again, "The story at found/failure-1.story:1");
    contains(&again, "saved found/failure-2.story");
}

#[test]
fn the_manuals_story_passes_however_it_was_saved() {
    let page = include_str!("../../../docs/checking.md");
    let story = page.split("```story\n").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::with(&[
        ("plain.story", story),
        ("windows.story", &format!("\u{feff}{}", story.replace('\n', " \r\n"))),
    ]);
    let report: Value =
        serde_json::from_str(&folder.policy("check freeze.wasm --story . --histories 0 -o json", 0)).unwrap();
    assert_eq!(report["stories"], 2);
    assert_eq!(report["longestHold"]["reason"].as_str().map(str::trim_end), Some("changes are frozen: audit"));
}

#[test]
fn a_mistake_in_a_story_or_a_flag_is_named() {
    let files = [
        ("late", "# first\nedit replicas=5"),
        ("typo", "cluster\n\nstop demo-9"),
        ("vague", "cluster\nexpect no restart"),
        ("empty", ""),
    ];
    let folder = Folder::with(&files);
    for (flags, words) in [
        ("--story late", "line 2: a story begins with its cluster"),
        ("--story typo", "line 3: `stop demo-9` is no event"),
        ("--story vague", "line 2: for this policy, `expect` takes one of allow, hold"),
        ("--story empty", "it holds no story"),
        ("--story .", "no file whose name ends in .story"),
        ("--histories 0", "--story"),
        ("--annotation =x", "--annotation: `` is no key"),
        ("--allow everything", "worse-spread"),
    ] {
        contains(&folder.policy(&format!("check freeze.wasm {flags}"), 2), words);
    }
}

#[test]
fn histories_start_from_a_file_that_eval_would_take() {
    let folder = Folder::with(&[("bug.yaml", "bug: panics-at-seven"), ("seven.yaml", "cluster: {replicas: 7}")]);
    let printed =
        folder.policy("check wrong.wasm --hook disowning --settings bug.yaml --from seven.yaml --histories 1", 1);
    contains(&printed, "cluster replicas=7");
}
