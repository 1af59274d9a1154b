//! Pushing, pulling and verifying modules, with a real registry and real cosign.

#![allow(clippy::unwrap_used)]

mod logins;
mod modules;
#[path = "../../../../tests/shipping/tools.rs"]
mod tools;

use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;

/// A folder that is the command's whole world: its home, its PATH and its Docker config.
struct Workstation(tempfile::TempDir);

struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Workstation {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn run(&self, line: &str) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
        command.args(line.split(' ')).arg("--plain-http").current_dir(self.0.path()).env_clear();
        let output =
            command.envs(["HOME", "PATH", "DOCKER_CONFIG"].map(|name| (name, self.0.path()))).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().trim_end().to_owned();
        Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, 0, "{line}: {}", ran.err);
        ran.out
    }

    #[track_caller]
    fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("{line} -o json"))).unwrap()
    }

    /// Gives the error.
    #[track_caller]
    fn fail(&self, line: &str, code: i32, words: &str) -> String {
        let ran = self.run(line);
        assert!(ran.code == code && ran.err.contains(words), "{line}: exit {}: {}", ran.code, ran.err);
        ran.err
    }
}
