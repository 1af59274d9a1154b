//! Making a history from a seed: a cluster, a date, its surroundings, some faults and edits, and then a quiet spell.

use super::watch::Purpose;
use super::{Check, Key, keys, start};
use crate::generate::{History, Openings, membership, one_in, pick};
use crate::told::{EVERY_MEMBER, NOW, Place};
use crate::world::World;
use fastrand::Rng;
use quorate_core::Timestamp;
use quorate_core::model::{WantedFacts, example};
use quorate_core::text::rfc3339;
use std::sync::Arc;

const HOUR: u64 = 3600;
const DAY: u64 = 24 * HOUR;
/// From 2024 to past the end of 32-bit time.
const YEARS: u64 = 18;
/// The last days of February and of December in leap years, a Sunday on which clocks change, and a 53rd week.
const ODD_DAYS: &[&str] = &["2028-02-29", "2028-12-31", "2032-02-29", "2036-12-31", "2027-03-28", "2027-01-03"];
/// How often the policy is asked about a cluster at rest.
const QUIET_MOMENTS: usize = 8;

const STILL_FORMING_ONE_IN: u8 = 5;
const SIZES: &[u32] = &[1, 1, 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 4, 4, 5, 5, 5, 6, 7, 7, 8, 9];
const ZONES: &[&str] = &["a,b,c", "a,b,c", "a,b", "a,a,b", "b,a,a,c", "a,b,c,c,b", "a", "a,b,c,d,e", "a,b,-", "-"];

pub(super) fn play(check: &Arc<Check>, purpose: Purpose, seed: u64, openings: &mut Openings) -> History {
    let dice = &mut Rng::with_seed(seed);
    let (opening, setting) = match &check.start {
        Some(view) => (start::opening(view), start::events(view)),
        None => (membership::opening(dice, SIZES, STILL_FORMING_ONE_IN), vec![format!("zones {}", pick(dice, ZONES))]),
    };
    let mut history = open(check, purpose, &opening, openings);
    let first_day = check.start.as_ref().map_or_else(|| any_day(dice), |view| view.now);
    history.attempt(&skip(first_day, dice));
    if purpose == Purpose::FindKeys {
        history.attempt(keys::PROBE_EVENT);
    }
    for line in setting {
        history.attempt(&line);
    }
    for _ in 0..dice.u8(..4) {
        let lines = surroundings(check, dice, &history.simulation.world());
        for line in lines {
            history.attempt(&line);
        }
    }
    for _ in 0..dice.u8(2..8) {
        let event = event(check, dice, &history.simulation.world());
        history.attempt_and_pause(&event, dice);
    }
    if purpose != Purpose::FindKeys {
        history.attempt("recover");
        rest(&mut history, dice);
    }
    history
}

/// A cluster that is to be formed already is formed by the built-in policies.
pub(super) fn open(check: &Arc<Check>, purpose: Purpose, opening: &str, openings: &mut Openings) -> History {
    let mut history = check.new_history();
    history.open(opening.into(), openings);
    check.put_in_force(&history.simulation, purpose);
    history
}

pub(super) fn any_day(dice: &mut Rng) -> Timestamp {
    let midnight = format!("{}T00:00:00Z", pick(dice, ODD_DAYS)).parse::<jiff::Timestamp>();
    match midnight {
        Ok(midnight) if one_in(dice, 8) => midnight.as_second().unsigned_abs() - 1,
        Ok(_) | Err(_) => example::NOW + dice.u64(1..YEARS * 365) * DAY,
    }
}

/// To some moment of the day that follows. Schedules favour the top of the hour.
fn skip(after: Timestamp, dice: &mut Rng) -> String {
    let time = after + dice.u64(1..DAY);
    format!("skip to {}", rfc3339(if one_in(dice, 3) { time.next_multiple_of(HOUR) - 1 } else { time }))
}

/// One line or several.
fn event(check: &Check, dice: &mut Rng, world: &World) -> String {
    let member = any_member(dice, world);
    let replicas = world.manifest.replicas;
    match dice.u8(..100) {
        0..3 => format!("edit replicas={}", dice.u32(6..=9)),
        // These begin in a calm, so that the policy has a free choice.
        3..9 => format!("wait\nedit replicas={}\nwait", replicas.saturating_sub(dice.u32(1..=2)).max(1)),
        9..13 => format!("wait\nedit flags={}\nwait", dice.u8(4..8)),
        13..17 => {
            let flaw = pick(dice, &["broken", "broken", "misspelt", "unschedulable"]);
            format!("wait\nedit flaw={flaw}\nrun {}", pick(dice, &[400, 700, 4000]))
        }
        17..20 => format!("{}\nrun 20", pick(dice, &["bloat", "fill"])),
        20..24 => {
            let requests = ["restart", "defragment", "move-leader", &format!("replace {member}")];
            format!("request {}", pick(dice, &requests))
        }
        24..27 => format!("wait\n{} {member}\nrun {}", pick(dice, &["hide", "stop", "cut"]), pick(dice, &[400, 2000])),
        27..39 => surroundings(check, dice, world).join("\n"),
        _ => membership::event(dice, world),
    }
}

fn any_member(dice: &mut Rng, world: &World) -> String {
    let names: Vec<_> = world.api.members.keys().collect();
    dice.choice(names).map_or("demo-0", String::as_str).into()
}

/// A change in what the policy is told. Until there is one, every fact that can be missing is.
fn surroundings(check: &Check, dice: &mut Rng, world: &World) -> Vec<String> {
    let member = any_member(dice, world);
    if !check.keys.is_empty() && !one_in(dice, 3) {
        let key = &check.keys[dice.usize(..check.keys.len())];
        return vec![set(key, &member, dice)];
    }
    let fact = |key: &str, value: &str| Place::Fact.event("", key, Some(value));
    let ago = |dice: &mut Rng| (world.now - pick(dice, &[0, 600, 2 * HOUR, 40 * DAY])).to_string();
    match dice.u8(..8) {
        0 => {
            vec![fact("backup.snapshot", "demo-backup"), fact("backup.revision", "1"), fact("backup.time", &ago(dice))]
        }
        1 => vec![fact("backup.window.from", &ago(dice)), fact("backup.window.to", NOW)],
        2 => vec![fact("operator.zone", pick(dice, &["a", "b", "elsewhere"]))],
        3 => vec![fact(&format!("member.{member}.node.cordoned"), "true")],
        4 => {
            vec![fact(&format!("member.{member}.node.taints"), "dedicated=etcd:NoSchedule,example.com/gone:NoExecute")]
        }
        5 => {
            let mut lines = Vec::new();
            // An idle member has no reading.
            let is_measured = |name: &&String| **name != member || world.now.is_multiple_of(2);
            for name in world.api.members.keys().filter(is_measured) {
                let microseconds = if *name == member { "512000" } else { "4000" };
                lines.push(fact(&format!("member.{name}.latency.fsync"), microseconds));
            }
            lines
        }
        6 => other_clusters(check, dice).into_iter().map(|(key, value)| fact(&key, &value)).collect(),
        _ => vec![Place::Fact.event("", pick(dice, &["zones", &format!("member.{member}.node.ready")]), None)],
    }
}

fn set(key: &Key, member: &str, dice: &mut Rng) -> String {
    let whose = if one_in(dice, 4) { EVERY_MEMBER } else { member };
    let value = if one_in(dice, 6) { None } else { Some(key.any_value(dice)) };
    key.place.event(whose, &key.name, value)
}

/// One in each namespace that a gate wants to know about.
fn other_clusters(check: &Check, dice: &mut Rng) -> Vec<(String, String)> {
    let mut facts = Vec::new();
    for wanted in check.candidates.values().flat_map(|policy| policy.wanted_facts()) {
        let WantedFacts::Clusters { namespace, .. } = wanted else { continue };
        let version = pick(dice, &["", "3.6.17", "3.7.4"]);
        let since = example::NOW.to_string();
        for (key, value) in [("version", version), ("since", &since), ("healthy", pick(dice, &["true", "false"]))] {
            facts.push((format!("clusters.{namespace}/other.{key}"), value.into()));
        }
    }
    facts
}

/// Days pass, and nothing happens that would call for a step.
fn rest(history: &mut History, dice: &mut Rng) {
    for _ in 0..QUIET_MOMENTS {
        let now = history.simulation.world().now;
        history.attempt(&skip(now + dice.u64(..3) * DAY, dice));
        history.attempt("run 1");
        if history.simulation.world().shortfall().is_some() {
            history.attempt("recover");
        }
    }
}
