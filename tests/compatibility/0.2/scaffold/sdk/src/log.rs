//! Getting log lines out of a sandbox that has no imports.
//!
//! They gather in memory between a marker and a zero byte, where the host finds them if the call traps. Otherwise they
//! go out with the marker at the end of the reason, and the host takes them off again.

use std::cell::RefCell;
use std::fmt::Arguments;

/// More than the host keeps, so that it can tell when some are left out.
const MOST_BYTES: usize = 8 << 10;

thread_local! {
    /// Empty, or the marker, the lines and a zero byte.
    static NOTE: RefCell<String> = const { RefCell::new(String::new()) };
}

pub fn log(line: Arguments) {
    // Formatting can log too, so it ends before the note is borrowed.
    let line = line.to_string().replace('\0', "\\0") + "\n";
    #[cfg(not(target_arch = "wasm32"))]
    print!("{line}");
    NOTE.with_borrow_mut(|note| {
        if note.is_empty() {
            // It never moves, so no older copy is left for the host to find.
            *note = String::with_capacity(MOST_BYTES + 1);
            // Joined at run time, so that the module's own data never holds the whole marker.
            note.extend(["\0quorate", std::hint::black_box(":"), "log\0"]);
        } else {
            note.pop();
        }
        note.push_str(&line[..line.floor_char_boundary(MOST_BYTES - note.len())]);
        note.push('\0');
        std::hint::black_box(note);
    });
}

pub(crate) fn contains(line: &str) -> bool {
    NOTE.with_borrow(|note| note.split(['\0', '\n']).any(|logged| logged == line))
}

pub(crate) fn append_to(reason: &mut String) {
    // A reason may quote what a tenant wrote, which must not pass for a marker.
    if reason.contains('\0') {
        *reason = reason.replace('\0', "\\0");
    }
    NOTE.with_borrow(|note| reason.push_str(note.strip_suffix('\0').unwrap_or_default()));
}

/// The lines that this test has logged so far, up to 8 KiB of them.
pub fn logged() -> Vec<String> {
    NOTE.with_borrow(|note| {
        let lines = note.trim_end_matches('\0').rsplit('\0').next().unwrap_or_default();
        lines.lines().map(String::from).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::{MOST_BYTES, append_to, logged};
    use crate::{log, test};

    #[test]
    fn lines_follow_the_reason() {
        let mut reason = String::from("why");
        append_to(&mut reason);
        assert_eq!(reason, "why");
        log!("{} members", 3);
        log!("a\0b");
        append_to(&mut reason);
        assert_eq!(reason, "why\0quorate:log\x003 members\na\\0b\n");
        assert_eq!(logged(), ["3 members", "a\\0b"]);
    }

    #[test]
    fn quoted_text_cannot_pass_for_a_marker() {
        let mut reason = String::from("\0quorate:panic\0");
        append_to(&mut reason);
        assert_eq!(reason, r"\0quorate:panic\0");
    }

    #[test]
    fn no_amount_of_logging_makes_an_answer_too_large() {
        for _ in 0..3 {
            log!("{}", "ü".repeat(MOST_BYTES));
        }
        let mut reason = String::new();
        append_to(&mut reason);
        assert!(reason.len() <= MOST_BYTES);
    }
}
