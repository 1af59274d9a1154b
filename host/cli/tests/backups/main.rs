//! `quorate backup` and `quorate restore`, on a local folder and against a stand-in for the API server.

#![allow(clippy::unwrap_used)]

mod cluster;
mod folder;
mod stand_in;

use std::path::Path;
use std::process::{Command, Output};

/// Runs in this folder, with none of the user's environment, and with a kubeconfig only if the folder has one.
fn quorate(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
    command.args(arguments.split(' ')).current_dir(folder).env_clear().env("KUBECONFIG", folder.join("kubeconfig"));
    command
}

/// Gives its standard output. Runs of white space count as one space.
#[track_caller]
fn expect(output: &Output, code: i32, phrases: &[&str]) -> String {
    let printed = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{printed}");
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in phrases {
        assert!(words.contains(phrase), "no `{phrase}` in:\n{printed}");
    }
    String::from_utf8(output.stdout.clone()).unwrap()
}
