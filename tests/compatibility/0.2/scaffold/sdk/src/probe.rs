//! Telling `quorate policy check` which labels, annotations and facts a policy reads, so that it can vary them.
//!
//! Only `check` sets the fact that turns this on. Each key is then logged once, as `quorate:read PLACE KEY`.

use crate::Snapshot;
use std::cell::Cell;

const FACT: &str = "check.probe";

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn begin(snapshot: &Snapshot) {
    IS_ON.set(snapshot.fact(FACT).is_some());
}

pub(crate) fn note_read(place: &str, key: &str) {
    if !IS_ON.get() {
        return;
    }
    let line = ["quorate:read ", place, " ", key].concat();
    if !crate::log::contains(&line) {
        crate::log!("{line}");
    }
}
