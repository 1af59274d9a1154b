//! The events of [`Mix::Membership`](super::Mix::Membership). `quorate policy check` plays them too, so a new one can
//! fail a policy that passes.

use super::{History, Openings, one_in, pick};
use crate::world::World;
use fastrand::Rng;

const SIZES: &[u32] = &[1, 2, 3, 3, 3, 3, 3, 4, 5];
const STILL_FORMING_ONE_IN: u8 = 4;
const MISTAKES_AND_PAUSES: &[&str] = &[
    "edit flaw=broken",
    "edit flaw=rejected",
    "edit flaw=none",
    "edit paused=true",
    "edit paused=false",
    "edit replicas=0",
];

pub(super) fn play(history: &mut History, dice: &mut Rng, openings: &mut Openings) {
    history.open(opening(dice, SIZES, STILL_FORMING_ONE_IN), openings);
    for _ in 0..dice.u8(3..12) {
        let event = event(dice, &history.simulation.world());
        history.attempt_and_pause(&event, dice);
    }
}

/// A cluster of one of these sizes. One in so many is still forming when it meets its first fault.
pub fn opening(dice: &mut Rng, sizes: &[u32], still_forming_one_in: u8) -> String {
    let replicas = pick(dice, sizes);
    let extra =
        pick(dice, &["", "", "", "", "", " medium=memory", " class=expandable", " version=3.5.36", " budget=2"]);
    let spare = if replicas > 2 && one_in(dice, 8) { " spare=false" } else { "" };
    let verb = if one_in(dice, still_forming_one_in) { "create" } else { "cluster" };
    format!("{verb} replicas={replicas}{extra}{spare}")
}

/// One line or several.
pub fn event(dice: &mut Rng, world: &World) -> String {
    let names: Vec<_> = world.api.members.keys().map(String::as_str).collect();
    let name = dice.choice(&names).copied().unwrap_or("demo-0");
    let percentile = dice.u8(..100);
    match percentile {
        0..12 => format!("edit replicas={}", dice.u32(1..=5)),
        12..17 => format!("edit flags={}", dice.u8(..4)),
        17..20 => pick(dice, &["bloat", "fill", "fill", "edit tls=true"]).into(),
        20..28 => pick(dice, MISTAKES_AND_PAUSES).into(),
        28..32 => pick(dice, &["edit version=3.5.36", "edit version=3.6.17", "edit version=3.7.4"]).into(),
        32..37 => {
            pick(dice, &["edit size=2", "edit class=expandable", "edit class=missing", "edit class=local"]).into()
        }
        37..49 => format!("{} {name}", pick(dice, &["stop", "cut", "hide"])),
        49..53 => "heal".into(),
        53..61 => format!("{} {name}", pick(dice, &["lose", "wipe", "corrupt", "delete volume"])),
        61..69 => format!("{} {name}", pick(dice, &["delete pod", "delete pod", "delete member", "finish"])),
        69..71 => pick(dice, &["delete config", "delete ledger"]).into(),
        71..77 => format!("mark {name}"),
        77..81 => {
            let disowned = world.api.members.values().find(|member| !member.has_controller());
            format!("reown {}", disowned.map_or(name, |member| &member.name))
        }
        81..85 => {
            let kind = pick(dice, &["pod", "volume"]);
            let owner = pick(dice, &["unowned", "owned", "leftover"]);
            format!("plant {kind} demo-{} {owner}", world.ledger().map_or(0, |ledger| ledger.next))
        }
        85..87 => format!("restore {}", dice.u8(..)),
        87..91 => format!("crash after {}", dice.u8(..8)),
        91..94 => format!("lose-reply after {}", dice.u8(..8)),
        94..97 => format!("freeze after {} for {}", dice.u8(..8), dice.u8(1..15)),
        97 => format!("stale {}", dice.u8(2..30)),
        // The event that a stale cache most dangerously misses: the member still answers, but is about to stop.
        _ => format!("stale {}\ndelete pod {name}\nrun 3", dice.u8(2..30)),
    }
}
