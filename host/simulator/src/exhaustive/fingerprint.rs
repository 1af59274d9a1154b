//! When two states are the same.
//!
//! A fingerprint is a hash of the `Debug` text of the world and of what the oracles remember, so a new field counts
//! without a change here. These are left out, because they only tell how the state was reached:
//!
//! - The clock. A time counts by its distance from now, and all that are [long ago](LONG_AGO) are alike.
//! - The length of etcd's log. An index counts by how far it is behind.
//! - Objects' versions, and the count of changes that they come from. No move holds one beyond its pass.
//! - The numbers in UIDs. What counts is which of them are equal.
//! - The operator's last report and its back-off, which no move reads.
//! - When the operator was last kept from working, which only gives it longer to bring a Pod back.
//!
//! A mistake here could hide a violation, but never make one up: each state is reached by playing its story.

use crate::Simulation;
use quorate_core::Timestamp;
use quorate_core::model::example;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::RangeInclusive;

/// Seconds. No timeout that leads to a write is longer, but for the hour of the disruption budget and the lifetimes of
/// certificates, which no search lasts long enough to see.
const LONG_AGO: u64 = 125;
/// The numbers that are taken for times. The clock starts in the middle of these.
const TIMES: RangeInclusive<Timestamp> = example::NOW - DAY..=example::NOW + DAY;
const DAY: u64 = 24 * 3600;
/// A number that is at most this far below the last committed index is taken for an index.
const LONGEST_LAG: u64 = 10_000;

/// A number in the text, by what it stands for.
#[derive(Hash)]
enum Number {
    Version,
    /// How many other UIDs are first named before it.
    Uid(usize),
    SecondsAgo(u64),
    SecondsAhead(u64),
    EntriesBehind(u64),
    Other(u64),
}

pub(super) fn fingerprint(simulation: &Simulation) -> u64 {
    let world = simulation.world();
    let text = format!("{:?} {:?}", *world, simulation.operator().oracle);
    hash(&text, world.now, world.etcd.committed)
}

fn hash(text: &str, now: Timestamp, committed: u64) -> u64 {
    let mut hasher = DefaultHasher::new();
    let mut uids = Vec::new();
    let mut rest = text;
    while let Some((before, digits, after)) = split_at_digits(rest) {
        rest = after;
        before.hash(&mut hasher);
        let is_in_a_word = before.ends_with(char::is_alphabetic) || after.starts_with(char::is_alphabetic);
        let number = match digits.parse::<u64>() {
            Ok(number) if !is_in_a_word => number,
            Ok(_) | Err(_) => {
                digits.hash(&mut hasher);
                continue;
            }
        };
        let is_version = before.ends_with(" version: \"") && after.starts_with('"');
        let meaning = if is_version || before.ends_with(" changes: ") {
            Number::Version
        } else if after.starts_with("-uid") {
            Number::Uid(place_among(&mut uids, number))
        } else if TIMES.contains(&number) && number > now {
            Number::SecondsAhead(number - now)
        } else if TIMES.contains(&number) {
            Number::SecondsAgo((now - number).min(LONG_AGO))
        } else if (committed - LONGEST_LAG..=committed).contains(&number) {
            Number::EntriesBehind(committed - number)
        } else {
            Number::Other(number)
        };
        meaning.hash(&mut hasher);
    }
    rest.hash(&mut hasher);
    hasher.finish()
}

/// The first run of digits, with what comes before and after it.
fn split_at_digits(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_at(text.bytes().position(|byte| byte.is_ascii_digit())?);
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    Some((before, digits, after))
}

/// Adds the number if it is not there yet.
fn place_among(numbers: &mut Vec<u64>, number: u64) -> usize {
    numbers.iter().position(|known| *known == number).unwrap_or_else(|| {
        numbers.push(number);
        numbers.len() - 1
    })
}

#[cfg(test)]
mod tests {
    use super::fingerprint;
    use crate::{Setup, Simulation};
    use quorate_core::plan::Planner;
    use quorate_sandbox::{Builtins, Sandbox};

    #[test]
    fn it_tells_states_apart_and_not_the_ways_to_them() {
        let policies = Builtins::load(&Sandbox::new().unwrap()).unwrap().lineup();
        let mut settled = Simulation::new(Setup { planner: Planner { policies, ..Planner::default() }, relief: None });
        settled.play("cluster replicas=3").unwrap();
        let after = |story: &str| {
            let mut simulation = settled.fork();
            for line in story.split(", ") {
                simulation.play(line).unwrap();
            }
            fingerprint(&simulation)
        };

        assert_eq!(after("idle 130"), after("idle 200"));
        assert_eq!(after("delete pod demo-1, delete pod demo-2"), after("delete pod demo-2, delete pod demo-1"));
        assert_eq!(after("delete pod demo-1, idle 130"), after("idle 2, delete pod demo-1, idle 130"));

        assert_ne!(after("stop demo-1"), after("stop demo-2"));
        assert_ne!(after("stop demo-1"), after("cut demo-1"));
        assert_ne!(after("cut demo-1, idle 10"), after("idle 10, cut demo-1"));
        assert_ne!(after("answer restart demo-1"), after("crash at 1 for 0, answer restart demo-1"));
    }
}
