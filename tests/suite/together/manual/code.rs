//! The short examples of policies, each in a project from `quorate policy new`.

use super::pages::{self, Block};
use crate::authoring::Desk;

/// What stands around each example in Rust, by its page and section.
const RUST_SURROUNDINGS: [(&str, &str, &str); 5] = [
    (
        "docs/authoring.md",
        "Changing one thing in a built-in policy",
        "use quorate_policy::{Snapshot, builtin, rollout::*}; EXAMPLE",
    ),
    (
        "docs/authoring.md",
        "Logging",
        "use quorate_policy::{Member, Snapshot}; fn example(snapshot: &Snapshot, member: &Member) { EXAMPLE }",
    ),
    (
        "docs/authoring.md",
        "Gates",
        "use quorate_policy::{Snapshot, gate::*}; #[derive(serde::Deserialize)] struct Careful {} EXAMPLE",
    ),
    ("docs/authoring.md", "Tests", "use quorate_policy::testing::*; fn example() { EXAMPLE }"),
    (
        "docs/facts.md",
        "Facts",
        "use quorate_policy::{Snapshot, gate::*}; fn example(snapshot: &Snapshot) -> Decision { EXAMPLE }",
    ),
];

/// The gate that docs/languages.md gives in each language, with a test that it holds an upgrade with no backup.
struct Gate {
    language: &'static str,
    section: &'static str,
    file: &'static str,
    test_file: &'static str,
    test: &'static str,
}

const GATES: [Gate; 3] = [
    Gate {
        language: "python",
        section: "Python",
        file: "policy.py",
        test_file: "test_policy.py",
        test: r#"
import unittest
from policy import BackedUp
from quorate_policy.testing import cluster, edit

class Tests(unittest.TestCase):
    def test_holds(self) -> None:
        self.assertEqual(BackedUp().decide(cluster(3), edit("version", "3.6.17", "3.7.4")).action, "hold")
"#,
    },
    Gate {
        language: "js",
        section: "JavaScript",
        file: "policy.js",
        test_file: "policy.test.js",
        test: r#"
import assert from "node:assert/strict";
import { gate } from "./policy.js";
import { cluster, decide, edit } from "./sdk/testing.js";

assert.equal(decide(gate, { snapshot: cluster(3), change: edit("version", "3.6.17", "3.7.4") }).action, "hold");
"#,
    },
    Gate {
        language: "go",
        section: "Go",
        file: "policy.go",
        test_file: "policy_test.go",
        test: r#"
package main

import ("testing"; "quorate.dev/policy"; "quorate.dev/policy/policytest")

func TestHolds(t *testing.T) {
    decision := (&backedUp{}).Decide(policytest.Cluster(3), policytest.Edit("version", "3.6.17", "3.7.4"))
    policytest.Expect(t, decision, policy.ActionHold, "")
}
"#,
    },
];

impl Gate {
    fn is_in(&self, block: &Block) -> bool {
        block.page == "docs/languages.md" && block.section == self.section && block.language == self.language
    }
}

pub fn is_a_tested_gate(block: &Block) -> bool {
    GATES.iter().any(|gate| gate.is_in(block))
}

/// A shell command that writes the file.
fn write(file: &str, text: &str) -> String {
    format!("cat >{file} <<'END'\n{text}\nEND")
}

#[test]
fn each_example_in_rust_compiles() {
    let mut source = String::from("#[macro_use] extern crate quorate_policy;\n");
    for (block, number) in pages::blocks_in("rust").iter().zip(1..) {
        let is_for_it = |(page, section, _): &(&str, &str, &str)| *page == block.page && *section == block.section;
        let found = RUST_SURROUNDINGS.into_iter().find(is_for_it);
        let (.., surroundings) = found.unwrap_or_else(|| panic!("add {block} to RUST_SURROUNDINGS"));
        source += &format!("mod example_{number} {{\n{}\n}}\n", surroundings.replace("EXAMPLE", &block.text));
    }
    let script =
        ["quorate policy new manual --hook gate", "cd manual", &write("src/lib.rs", &source), "cargo build --offline"];
    Desk::new().shell(&script.join("\n")).exited(0);
}

#[test]
fn the_gate_in_each_other_language_holds_an_upgrade_with_no_backup() {
    let desk = Desk::new();
    let blocks = pages::blocks();
    for gate in GATES {
        let example = blocks.iter().find(|block| gate.is_in(block)).unwrap();
        let script = [
            format!("quorate policy new {0} --hook gate --lang {0}; cd {0}", gate.language),
            write(gate.file, &example.text),
            write(gate.test_file, gate.test),
            "quorate policy test".into(),
        ];
        desk.shell(&script.join("\n")).exited(0);
    }
}
