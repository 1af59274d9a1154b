//! Getting a panic's message out of a sandbox that has no imports.
//!
//! The hook leaves the message in memory, between a marker and a zero byte. After the trap the host looks for it.

use std::fmt::Debug;

pub(crate) fn keep_messages() {
    #[cfg(target_arch = "wasm32")]
    std::panic::set_hook(Box::new(|panic| {
        // Joined at run time, so that the module's own data never holds the whole marker.
        let note = format!("\0quorate{}panic\0{panic}\0", std::hint::black_box(':'));
        std::hint::black_box(note.leak());
    }));
}

/// What a test function may return.
pub trait Outcome {
    fn check(self);
}

impl Outcome for () {
    fn check(self) {}
}

impl<E: Debug> Outcome for Result<(), E> {
    fn check(self) {
        if let Err(error) = self {
            panic!("Error: {error:?}");
        }
    }
}

pub fn run_test<T: Outcome>(test: fn() -> T) {
    keep_messages();
    test().check();
}
