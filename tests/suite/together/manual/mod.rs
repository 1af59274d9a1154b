//! The manual's examples and links. docs/development.md says what is run, what is only parsed, and what is neither.

mod code;
mod commands;
mod links;
mod manifests;
mod pages;

use crate::support::*;
use pages::Block;
use quorate_core::model::{Ledger, Names};

/// The page and the section of each block of code that is only an outline, and so cannot be compiled.
const OUTLINES: [(&str, &str); 2] =
    [("docs/archive.md", "Segments"), ("docs/languages.md", "Changing a built-in policy")];

fn has_a_test(block: &Block) -> bool {
    match block.language.as_str() {
        "console" | "json" | "promql" | "rust" | "sh" | "story" | "yaml" => true,
        _ => code::is_a_tested_gate(block),
    }
}

#[test]
fn each_block_has_a_test_unless_it_is_output_a_diagram_or_an_outline() {
    let blocks = pages::blocks();
    let needs_a_test = |block: &&Block| !matches!(block.language.as_str(), "text" | "mermaid");
    let untested = blocks.iter().filter(needs_a_test).filter(|block| !has_a_test(block));
    let untested: Vec<_> = untested.map(|block| (block.page.as_str(), block.section.as_str())).collect();
    assert_eq!(untested, OUTLINES, "give the new block a test, or the language `text` if it is only output");
}

#[test]
fn each_block_of_json_is_a_valid_ledger() {
    for block in pages::blocks_in("json") {
        let ledger = Ledger::parse(&block.text, &Names::new("default", "demo"));
        assert!(matches!(ledger, Ok(Some(_))), "{block}: {ledger:?}");
    }
}

#[test]
fn prometheus_can_parse_each_query() {
    let rule = |block: &Block| json!({"alert": "Example", "expr": block.text, "labels": {"from": block.to_string()}});
    let rules: Vec<_> = pages::blocks_in("promql").iter().map(rule).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({"groups": [{"name": "manual", "rules": rules}]}).to_string()).unwrap();
    run(&format!("{} check rules {}", in_cache("registry/usr/bin/promtool"), file.path().display()));
}
