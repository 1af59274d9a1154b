//! Running other programs.

use std::process::{Child, Command, Stdio};

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<&mut Command> for Ran {
    fn from(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("run {command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    /// Its standard output.
    #[track_caller]
    pub fn exited(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.out, self.err);
        self.out
    }
}

/// The words are split at spaces.
pub fn try_run(line: &str) -> Ran {
    command(line).as_mut().into()
}

#[track_caller]
pub fn run(line: &str) -> String {
    try_run(line).exited(0)
}

fn command(line: &str) -> Box<Command> {
    let mut words = line.split_whitespace();
    let mut command = Box::new(Command::new(words.next().unwrap()));
    command.args(words);
    command
}

/// A process that ends with its test.
pub struct Daemon(pub Child);

impl Daemon {
    pub fn start(line: &str, log: &str) -> Self {
        Self::spawn(&mut command(line), log)
    }

    pub fn spawn(command: &mut Command, log: &str) -> Self {
        let log =
            std::fs::File::options().create(true).append(true).open(super::in_lab(&format!("log/{log}.log"))).unwrap();
        Self(command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap())
    }

    pub fn signal(&self, signal: &str) {
        run(&format!("kill -{signal} {}", self.0.id()));
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
