//! What gates hold, in status and in events.

use super::events::{Event, WARN_AT_MOST_EVERY};
use crate::clock::time;
use crate::conditions::LONGEST_MESSAGE;
use quorate_api::cluster_status::{self, PendingEdit};
use quorate_core::model::{Edit, Hold};
use quorate_core::text::printable;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

const MOST_HOLDS_SHOWN: usize = 32;

/// Each gate's first hold comes before any gate's second, so that one with many does not crowd another out.
pub fn status(holds: &[Hold]) -> Vec<cluster_status::Hold> {
    let mut gates = BTreeSet::new();
    let (first, further): (Vec<_>, Vec<_>) = holds.iter().partition(|hold| gates.insert(&hold.gate));
    first.into_iter().chain(further).take(MOST_HOLDS_SHOWN).map(hold_status).collect()
}

fn hold_status(hold: &Hold) -> cluster_status::Hold {
    cluster_status::Hold {
        gate: hold.gate.clone(),
        change: printable(&hold.change.to_string(), LONGEST_MESSAGE),
        change_id: hold.change.id.clone(),
        reason: printable(&hold.reason, LONGEST_MESSAGE),
        until: hold.until.map(time),
        failed: hold.is_failure,
    }
}

pub fn pending_edit(edit: &Edit) -> PendingEdit {
    let fields = edit.fields.iter().map(|field| field.name.clone()).collect();
    PendingEdit { id: edit.id.clone(), since: time(edit.since), fields }
}

/// Remembers which holds have been told of, so that a lasting one is one event, whatever its reason becomes.
#[derive(Default)]
pub struct Announcements {
    /// By gate.
    standing: BTreeMap<String, BTreeSet<HeldChange>>,
    /// When each gate last had a `Held` event, if that was lately.
    last: BTreeMap<String, Instant>,
}

/// An edit shares its ID with its restarts, so it takes both to tell two changes apart.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct HeldChange {
    description: String,
    id: String,
}

impl Announcements {
    /// `Held` for each new hold, and `Released` for each gate that had such an event and now holds nothing.
    pub fn fresh(&mut self, holds: &[Hold], now: Instant) -> Vec<Event> {
        let mut events = self.released(holds);
        events.extend(self.held(holds, now));
        events
    }

    fn released(&mut self, holds: &[Hold]) -> Vec<Event> {
        let mut events = Vec::new();
        for (gate, changes) in std::mem::take(&mut self.standing) {
            if holds.iter().any(|hold| hold.gate == gate) {
                self.standing.insert(gate, changes);
                continue;
            }
            let changes: Vec<_> = changes.into_iter().map(|change| change.description).collect();
            let note = format!("the gate {gate} no longer holds {}", changes.join(" or "));
            events.push(Event { warning: false, reason: "Released", note });
        }
        events
    }

    fn held(&mut self, holds: &[Hold], now: Instant) -> Vec<Event> {
        let mut events = Vec::new();
        self.last.retain(|_, last| now.duration_since(*last) < WARN_AT_MOST_EVERY);
        let mut by_gate: BTreeMap<&String, Vec<&Hold>> = BTreeMap::new();
        for hold in holds {
            let is_too_soon = self.last.contains_key(&hold.gate);
            // A gate that fails is told of in a warning.
            if !hold.is_failure && !is_too_soon {
                by_gate.entry(&hold.gate).or_default().push(hold);
            }
        }
        for (gate, holds) in by_gate {
            let standing = holds.iter().map(|hold| held_change(hold)).collect();
            let before = self.standing.insert(gate.clone(), standing).unwrap_or_default();
            for hold in holds.into_iter().filter(|hold| !before.contains(&held_change(hold))) {
                self.last.insert(gate.clone(), now);
                events.push(Event { warning: false, reason: "Held", note: hold.to_string() });
            }
        }
        events
    }
}

fn held_change(hold: &Hold) -> HeldChange {
    HeldChange { description: hold.change.to_string(), id: hold.change.id.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use quorate_core::model::{ChangeKind, ProposedChange, example};
    use std::time::Duration;

    const NOTHING: [&str; 0] = [];

    fn hold(gate: &str, member: &str) -> Hold {
        let change = ProposedChange { kind: ChangeKind::Restart, member: Some(member.into()), ..example::change() };
        Hold { gate: gate.into(), change, reason: "not now".into(), until: None, is_failure: false }
    }

    /// Gives the events of a pass, so many seconds after the first.
    fn passes() -> impl FnMut(u64, &[Hold]) -> Vec<String> {
        let mut announcements = Announcements::default();
        let start = Instant::now();
        move |seconds, holds| {
            let events = announcements.fresh(holds, start + Duration::from_secs(seconds));
            events.into_iter().map(|event| format!("{}: {}", event.reason, event.note)).collect()
        }
    }

    #[test]
    fn each_gate_is_told_of_when_it_begins_to_hold_and_when_it_ends() {
        let mut pass = passes();
        let hours = Hold { until: Some(3600), ..hold("hours", "demo-0") };
        let held = "Held: the gate hours holds restarting demo-0 until 1970-01-01T01:00:00Z: not now";
        assert_eq!(pass(0, std::slice::from_ref(&hours)), [held]);
        assert_eq!(
            pass(1, &[hours, hold("freeze", "demo-0")]),
            ["Held: the gate freeze holds restarting demo-0: not now"]
        );
        assert_eq!(
            pass(2, &[hold("freeze", "demo-0")]),
            ["Released: the gate hours no longer holds restarting demo-0"]
        );
        assert_eq!(pass(3, &[]), ["Released: the gate freeze no longer holds restarting demo-0"]);
        assert_eq!(pass(4, &[]), NOTHING);
    }

    #[test]
    fn a_new_reason_or_time_is_no_event_and_a_new_change_waits_its_minute() {
        let mut pass = passes();
        assert_eq!(pass(0, &[hold("a", "demo-0")]).len(), 1);
        assert_eq!(pass(100, &[Hold { reason: "later".into(), until: Some(1), ..hold("a", "demo-0") }]), NOTHING);
        assert_eq!(pass(101, &[hold("a", "demo-1")]), ["Held: the gate a holds restarting demo-1: not now"]);
        assert_eq!(pass(160, &[hold("a", "demo-2")]), NOTHING);
        assert_eq!(pass(161, &[hold("a", "demo-2")]), ["Held: the gate a holds restarting demo-2: not now"]);
    }

    #[test]
    fn a_gate_that_flaps_makes_two_events_a_minute() {
        let mut pass = passes();
        let mut events = Vec::new();
        for second in (0..120).step_by(2) {
            events.extend(pass(second, &[hold("a", "demo-0")]));
            events.extend(pass(second + 1, &[]));
        }
        assert_eq!(events.len(), 4, "{events:#?}");
    }

    #[test]
    fn a_gate_that_fails_has_neither_begun_to_hold_nor_let_go() {
        let mut pass = passes();
        let failed = [Hold { is_failure: true, ..hold("a", "demo-0") }];
        assert_eq!(pass(0, &failed), NOTHING);
        assert_eq!(pass(1, &[hold("a", "demo-0")]).len(), 1);
        assert_eq!(pass(100, &failed), NOTHING);
    }

    #[test]
    fn status_is_bounded_and_printable_and_still_names_each_gate() {
        let mut holds = vec![hold("busy", "demo-0"); MOST_HOLDS_SHOWN];
        holds.push(Hold { reason: "\u{1b}[2J".repeat(LONGEST_MESSAGE), ..hold("noisy", "demo-1") });
        let shown = status(&holds);
        assert_eq!(shown.len(), MOST_HOLDS_SHOWN);
        assert_eq!((shown[1].gate.as_str(), shown[1].change.as_str()), ("noisy", "restarting demo-1"));
        assert!(!shown[1].reason.contains('\u{1b}'));
        assert!(shown[1].reason.chars().count() < 2 * LONGEST_MESSAGE);
    }
}
