//! Why etcd exited, by the end of its log.
//!
//! The kubelet keeps the last 2048 bytes, so the first line is usually cut, and a stack trace can push the cause out.
//! Lines about a client's request may hold its keys. They are never shown, and never decide anything.

use quorate_core::model::Phase;
use serde::Deserialize;

const NO_ROOM: [&str; 3] = [
    "no space left on device",
    "disk quota exceeded",
    // Its cause never fits beside its stack trace. The database was just opened, so the volume is writable.
    "panic: failed to create WAL",
];
const REFUSED_FLAG: [&str; 7] = [
    USAGE,
    INVALID_CONFIGURATION,
    "conflicting environment variable",
    "error parsing CompactionRetention",
    "unexpected TLS cipher suite",
    "invalid auth options",
    "panic: unrecognized level",
];
const WRONG_VERSION: [&str; 4] = [
    "incompatible with current running cluster",
    "invalid downgrade",
    // In the stack trace of the line above, which is nearly as long as all that the kubelet keeps.
    "DetectDowngrade",
    // The end of `version "3.7.0" is not supported`, as JSON.
    r#".0\" is not supported"#,
];
const BAD_DATA: [&str; 8] = [
    "failed to open database",
    "invalid database",
    "failed to recover v3 backend",
    "crc mismatch",
    "failed to read WAL",
    "Was the raft log corrupted",
    // Its log has lost the record of who it is.
    "cannot use none as id",
    "go.etcd.io/bbolt",
];
/// It has no data, and got none from a peer.
const NO_DATA: &str = "cannot fetch cluster info from peer urls";
/// The end of "failed to get cluster response", which it logs for each peer that does not answer.
const ASKED_A_PEER: &str = "cluster response";

/// Follows the line that names a flag which cannot be parsed.
const USAGE: &str = "Usage:";
/// The one cause of an exit that is logged as a mere warning.
const INVALID_CONFIGURATION: &str = "failed to verify flags";
/// etcd's heading for any error at its start, whether or not it uses discovery.
const FAILED_TO_START: &str = "discovery failed";
const PANIC: &str = "panic: ";

#[derive(Deserialize)]
struct Entry {
    level: String,
    msg: String,
    error: Option<String>,
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }

    fn is_fatal(&self) -> bool {
        matches!(self.level.as_str(), "fatal" | "panic") || self.msg == INVALID_CONFIGURATION
    }

    fn words(self) -> String {
        match self.error {
            Some(error) if self.msg == FAILED_TO_START => error,
            Some(error) => format!("{}: {error}", self.msg),
            None => self.msg,
        }
    }
}

/// `has_no_peers` is whether etcd is known to have been started with a list that holds only itself. The log alone
/// cannot tell: from 3.6, the line about a peer that did not answer is pushed out of it.
pub fn phase(log: &str, has_no_peers: bool) -> Phase {
    let lines: Vec<&str> = log.lines().filter(|line| is_about_the_exit(line)).collect();
    let says = |signs: &[&str]| lines.iter().any(|line| signs.iter().any(|sign| line.contains(sign)));
    // A full disk comes first: it also makes a database fail to open, and that data must not be thrown away.
    if says(&NO_ROOM) {
        Phase::DiskFull
    } else if says(&REFUSED_FLAG) {
        Phase::RefusedFlag
    } else if says(&WRONG_VERSION) {
        Phase::WrongVersion
    } else if says(&[NO_DATA]) && has_no_peers && !log.contains(ASKED_A_PEER) {
        Phase::DataLost
    } else if says(&BAD_DATA) {
        Phase::Corrupt
    } else {
        Phase::CrashLoop
    }
}

fn is_about_the_exit(line: &str) -> bool {
    if let Some(entry) = Entry::parse(line) {
        return entry.is_fatal();
    }
    // It is cut, or it is not JSON. Of etcd's entries, the routine ones have no stack trace.
    let is_entry = line.ends_with('}');
    let has_stack_trace = line.contains(r"\n\t");
    let is_fatal_on_console = line.contains("\tfatal\t") || line.contains("\tpanic\t");
    !is_entry || has_stack_trace || is_fatal_on_console
}

/// The cause in etcd's own words, with no time or stack trace, so that it is the same after each restart.
pub fn cause(log: &str) -> Option<String> {
    let lines: Vec<&str> = log.lines().collect();
    if let Some(entry) = lines.iter().rev().filter_map(|line| Entry::parse(line)).find(Entry::is_fatal) {
        return Some(entry.words());
    }
    if let Some(pair) = lines.windows(2).find(|pair| pair[1] == USAGE) {
        return Some(pair[0].into());
    }
    let from_go = lines.iter().find(|line| line.starts_with(PANIC) || line.starts_with("fatal error: "));
    from_go.map(|line| line.to_string())
}
