//! What a module says besides its decision, though it has no imports to say it through.
//!
//! Its reason may end in [`LOG_MARKER`] and log lines. A reason that begins with [`PANIC_MARKER`] is a failure, for
//! languages that catch their exceptions. A module that traps leaves both in its memory, each up to a zero byte.

use crate::run::Failure;
use quorate_core::Timestamp;
use quorate_core::model::{Action, Decision};
use quorate_core::text::{POLICY_TEXT_LIMIT, printable};

pub(crate) const LOG_MARKER: &str = "\0quorate:log\0";
pub(crate) const PANIC_MARKER: &str = "\0quorate:panic\0";

const MOST_LOG_LINES: usize = 50;
const MOST_LOG_BYTES: usize = 4096;
const LOG_IS_CUT: &str = "(the rest of the log is left out)";

/// A module's answer as it gave it.
pub struct Reply {
    pub action: Action,
    pub text: String,
    pub until: Option<Timestamp>,
}

impl Reply {
    pub(crate) fn into_decision_and_log(self) -> (Result<Decision, Failure>, Vec<String>) {
        let (reason, log) = self.text.split_once(LOG_MARKER).unwrap_or((&self.text, ""));
        let decision = match reason.strip_prefix(PANIC_MARKER) {
            Some(message) => Err(Failure::Panicked(message.into())),
            None => Ok(Decision::from_policy(self.action, reason).until(self.until)),
        };
        (decision, log_lines(log))
    }
}

/// Safe to show, and few enough to keep with every record.
pub(crate) fn log_lines(log: &str) -> Vec<String> {
    let mut lines = Vec::new();
    let mut bytes = 0;
    for line in log.lines().map(|line| printable(line, POLICY_TEXT_LIMIT)) {
        bytes += line.len();
        if lines.len() == MOST_LOG_LINES || bytes > MOST_LOG_BYTES {
            lines.push(LOG_IS_CUT.into());
            break;
        }
        lines.push(line);
    }
    lines
}

/// The text after the last such marker in a module's memory.
pub(crate) fn note_in(memory: &[u8], marker: &str) -> Option<String> {
    const LONGEST: usize = 64 << 10;
    // Only the forward search uses vector instructions, and there can be 256 MiB to go through.
    let start = memchr::memmem::find_iter(memory, marker.as_bytes()).last()? + marker.len();
    let note: Vec<u8> = memory[start..].iter().copied().take_while(|byte| *byte != 0).take(LONGEST).collect();
    Some(String::from_utf8_lossy(&note).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn taken(text: &str) -> (Result<String, String>, Vec<String>) {
        let (decision, log) = Reply { action: Action::Wait, text: text.into(), until: None }.into_decision_and_log();
        (decision.map(|decision| decision.reason).map_err(|failure| failure.to_string()), log)
    }

    #[test]
    fn the_log_is_no_part_of_the_reason() {
        assert_eq!(taken("why"), (Ok("why".into()), vec![]));
        let log = vec!["one".into(), r"t\u{1b}wo".into()];
        assert_eq!(taken("why\0quorate:log\0one\nt\u{1b}wo\n"), (Ok("why".into()), log));
    }

    #[test]
    fn a_caught_exception_is_a_failure() {
        assert_eq!(taken("\0quorate:panic\0KeyError\0quorate:log\0one"), (Err("KeyError".into()), vec!["one".into()]));
    }

    #[test]
    fn a_long_log_is_cut_and_says_so() {
        for (line, kept) in [("a\n".to_owned(), MOST_LOG_LINES), ("a".repeat(256) + "\n", MOST_LOG_BYTES / 256)] {
            let lines = log_lines(&line.repeat(1000));
            assert_eq!(lines.len(), kept + 1);
            assert_eq!(lines[kept], LOG_IS_CUT);
        }
    }
}
