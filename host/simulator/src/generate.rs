//! Choosing a history's events from a seed, each with an eye on the world that the last one left.

use crate::operator::Simulation;
use fastrand::Rng;

pub fn opening(dice: &mut Rng) -> String {
    let replicas = [1, 2, 3, 3, 3, 3, 3, 4, 5][dice.usize(..9)];
    let extra =
        ["", "", "", "", "", " medium=memory", " class=expandable", " version=3.5.36", " budget=2"][dice.usize(..9)];
    let spare = if replicas > 2 && dice.u8(..8) == 0 { " spare=false" } else { "" };
    // One in four meets its first fault while it is still forming.
    format!("{} replicas={replicas}{extra}{spare}", if dice.u8(..4) == 0 { "create" } else { "cluster" })
}

/// One line or several.
pub fn event(dice: &mut Rng, simulation: &Simulation) -> String {
    let world = &simulation.world;
    let names: Vec<_> = world.api.members.keys().map(String::as_str).collect();
    let name = dice.choice(&names).copied().unwrap_or("demo-0");
    let disowned = world.api.members.values().find(|it| it.object.owner.is_none()).map(|it| it.object.name.as_str());
    let next = world.api.cluster.ledger.as_ref().map_or(0, |ledger| ledger.next);
    match dice.u8(..100) {
        0..12 => format!("edit replicas={}", dice.u32(1..=5)),
        12..17 => format!("edit flags={}", dice.u8(..4)),
        17..20 => pick(dice, &["bloat", "fill", "fill", "edit tls=true"]),
        20..28 => pick(
            dice,
            &[
                "edit flaw=broken",
                "edit flaw=rejected",
                "edit flaw=none",
                "edit paused=true",
                "edit paused=false",
                "edit replicas=0",
            ],
        ),
        28..32 => pick(dice, &["edit version=3.5.36", "edit version=3.6.17", "edit version=3.7.4"]),
        32..37 => pick(dice, &["edit size=2", "edit class=expandable", "edit class=missing", "edit class=local"]),
        37..49 => format!("{} {name}", pick(dice, &["stop", "cut", "hide"])),
        49..53 => "heal".into(),
        53..61 => format!("{} {name}", pick(dice, &["lose", "wipe", "corrupt", "delete volume"])),
        61..69 => format!("{} {name}", pick(dice, &["delete pod", "delete pod", "delete member", "finish"])),
        69..71 => pick(dice, &["delete config", "delete ledger"]),
        71..77 => format!("mark {name}"),
        77..81 => format!("reown {}", disowned.unwrap_or(name)),
        81..85 => format!(
            "plant {} demo-{next} {}",
            pick(dice, &["pod", "volume"]),
            pick(dice, &["unowned", "owned", "leftover"])
        ),
        85..87 => format!("restore {}", dice.u8(..)),
        87..91 => format!("crash after {}", dice.u8(..8)),
        91..94 => format!("lose-reply after {}", dice.u8(..8)),
        94..97 => format!("freeze after {} for {}", dice.u8(..8), dice.u8(1..15)),
        97 => format!("stale {}", dice.u8(2..30)),
        // The event that a stale cache most dangerously misses: the member still answers, but is about to stop.
        _ => format!("stale {}\ndelete pod {name}\nrun 3", dice.u8(2..30)),
    }
}

pub fn pause(dice: &mut Rng) -> Option<String> {
    match dice.u8(..20) {
        0..5 => None,
        5 => Some(format!("sleep {}", dice.u8(1..60))),
        6..15 => Some(format!("run {}", dice.u8(1..8))),
        15..19 => Some(format!("run {}", dice.u8(8..45))),
        _ => Some("run 400".into()),
    }
}

fn pick(dice: &mut Rng, options: &[&str]) -> String {
    options[dice.usize(..options.len())].into()
}

/// Whether a perfect operator could still converge after this event. Destroying a majority proves nothing, and
/// neither does a spec that admission would have refused.
pub fn is_survivable(line: &str, simulation: &Simulation) -> bool {
    let world = &simulation.world;
    let memory = world.wish.storage.memory;
    let ledger = world.api.cluster.ledger.as_ref();
    let calm = world.acknowledged > 0 && world.restoring.is_empty() && simulation.frozen.is_none();
    let doomed = |name| world.api.volume_of(name).is_some_and(|volume| volume.object.deleting);
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["lose" | "wipe" | "corrupt", name] | ["delete", "volume", name] => calm && world.can_spare(name),
        ["finish", name] | ["delete", "pod", name] if memory || doomed(name) => calm && world.can_spare(name),
        ["restore", _] => calm && ledger.is_some() && !memory && !world.api.pods.keys().any(|name| doomed(name)),
        ["delete", "ledger"] => calm && !memory && world.shortfall().is_none(),
        ["edit", "replicas=0"] => !memory && world.acknowledged > 0,
        ["edit", "replicas=1"] => world.api.cluster.spec.room_for_spare,
        ["plant", "volume", ..] | ["edit", "class=expandable" | "class=missing" | "class=local"] => !memory,
        ["plant", ..] => world.restoring.is_empty(),
        ["edit", field] if field.starts_with("version") => ledger.is_some_and(|ledger| ledger.formed),
        _ => true,
    }
}
