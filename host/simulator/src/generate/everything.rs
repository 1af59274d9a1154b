//! The events of [`Mix::Everything`](super::Mix::Everything): a scenario, with faults and edits between its lines.

use super::{History, Openings, membership, one_in, pick};
use crate::scenario::{self, Scenario};
use crate::world::World;
use fastrand::Rng;

/// What a cluster may have besides what its scenario needs.
const FEATURES: &[&str] = &["", "", "", " tls=true", " client-tls=true", " password=1", " label=tier", " backup=2"];

/// Events that go with any scenario.
const COMMON: &[&str] = &[
    "delete service",
    "delete budget",
    "tamper service",
    "tamper budget",
    "edit label=zone",
    "edit label=none",
    "edit client-tls=true",
    "edit ca-generation=1",
    "snapshot extra",
];

/// What goes wrong with the operator's memory, its senses and its policies.
const CONFUSIONS: &[&str] = &[
    "save ledger",
    "save ledger",
    "put-back ledger",
    "put-back ledger",
    "delete config\nput-back ledger",
    "delete ledger",
    "delete config\ndelete ledger",
    "garble ledger",
    "overwrite config",
    "hide all",
    "hide all\nrun 70",
    "lock-out",
    "lock-out\nrun 70",
    "unlock",
    "tear 30",
    "tear 100",
    "follow",
    "follow",
    "edit annotations=130",
    "break adoption",
    "break adoption",
    "break disowning",
    "break membership",
    "break rollout",
    "break gate",
];

/// What a gate in force may go by. A freeze often begins just as an edit has.
const FREEZES: &[&str] = &[
    "annotate example.com/freeze=audit",
    "edit flags=3\nrun 4\nannotate example.com/freeze=audit",
    "annotate example.com/freeze-",
    "annotate example.com/freeze-",
];

/// Any few of these can be one edit.
const FIELDS: &[&[&str]] = &[
    &["replicas=1", "replicas=2", "replicas=3", "replicas=4", "replicas=5"],
    &["version=3.5.36", "version=3.6.17", "version=3.7.4"],
    &["class=expandable", "class=local", "size=2"],
    &["flags=1", "flags=2", "flaw=misspelt", "flaw=unschedulable", "flaw=none"],
    &["tls=true", "client-tls=true", "label=zone"],
];

/// About so many events are mixed into a scenario.
const EVENTS: usize = 6;

/// The seeds take the scenarios in turn. The first round of them is undisturbed, so that even a short campaign makes
/// every kind of write.
pub(super) fn play(history: &mut History, dice: &mut Rng, seed: u64, openings: &mut Openings) {
    let count = scenario::ALL.len() as u64;
    let scenario = &scenario::ALL[(seed % count) as usize];
    if seed < count {
        for line in [scenario.opening].iter().chain(scenario.events) {
            history.attempt(line);
        }
        return;
    }
    history.open(opening(dice, scenario), openings);
    let gaps = scenario.events.len() + 1;
    for line in scenario.events.iter().map(Some).chain([None]) {
        for _ in 0..dice.usize(..=(2 * EVENTS).div_ceil(gaps)) {
            let event = event(dice, scenario, &history.simulation.world());
            history.attempt_and_pause(&event, dice);
        }
        match line {
            // So that the next events also strike in the middle of the work.
            Some(&"wait") if one_in(dice, 3) => history.attempt(&format!("run {}", dice.u8(1..20))),
            Some(line) => history.attempt(line),
            None => break,
        };
    }
}

fn opening(dice: &mut Rng, scenario: &Scenario) -> String {
    let replicas = pick(dice, &[1, 2, 3, 3, 3, 3, 5]);
    // A source runs with none of them.
    let feature = if scenario.opening == "adopt" { "" } else { pick(dice, FEATURES) };
    let (verb, fields) = scenario.opening.split_once(' ').unwrap_or((scenario.opening, ""));
    format!("{verb} replicas={replicas} {fields}{feature}")
}

fn event(dice: &mut Rng, scenario: &Scenario, world: &World) -> String {
    match dice.u8(..30) {
        0..4 if !scenario.variations.is_empty() => pick(dice, scenario.variations).into(),
        4..7 => pick(dice, COMMON).into(),
        7..9 => format!("crash at {} for {}", dice.u8(..12), dice.u8(..40)),
        9 if one_in(dice, 3) => format!("restore {} with services", dice.u8(..)),
        10..15 => pick(dice, CONFUSIONS).into(),
        15..17 => several_edits(dice),
        17 if one_in(dice, 2) => {
            let name = dice.choice(world.api.pods.keys()).map_or("demo-0", String::as_str);
            format!("hold {name}\ndelete pod {name}")
        }
        18..20 => pick(dice, FREEZES).into(),
        _ => membership::event(dice, world),
    }
}

/// With no time between them, so that the operator sees them as one.
fn several_edits(dice: &mut Rng) -> String {
    let mut lines = Vec::new();
    for choices in FIELDS {
        if dice.bool() {
            lines.push(format!("edit {}", pick(dice, choices)));
        }
    }
    lines.join("\n")
}
