//! Seeded fuzzing of the parsers that we wrote. No input may make one panic, hang or allocate without bound.
//!
//! `QUORATE_FUZZ` multiplies the number of cases, and `QUORATE_FIRST_SEED` says where they start.

#![allow(clippy::unwrap_used)]

mod archive;
mod bolt;
mod harness;
mod ledger;
mod modules;
mod mutate;
mod signatures;
mod stories;
mod texts;

use std::path::{Path, PathBuf};

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// The text of each file in a folder of the checkout, in order of name.
fn texts_in(folder: &str) -> Vec<String> {
    let mut paths: Vec<_> = in_checkout(folder).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
}
