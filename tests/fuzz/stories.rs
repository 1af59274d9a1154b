//! Stories, which policy authors write for `quorate policy check`. A violation is a result like any other.

use crate::harness::{MIB, Target};
use crate::mutate::{self, a_few, one_in, pick};
use crate::texts_in;
use fastrand::Rng;
use quorate_core::model::Hook;
use quorate_core::plan::Planner;
use quorate_core::policy::Gate;
use quorate_sandbox::{Builtins, Limits, Sandbox};
use quorate_simulator::check::{Check, Story};
use quorate_simulator::{Setup, Simulation, scenario, story};
use serde_json::json;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Later lines of a story are seldom reached in a state that earlier ones were not.
const MOST_LINES: usize = 12;
/// Those that take a number, and that no story here has.
const RARE_LINES: [&str; 8] = [
    "renew for 600",
    "edit ca-lifetime=9000",
    "edit budget=2 pdb=2",
    "edit size-back=1",
    "request restart in 5",
    "lose-reply after 1",
    "skip to 9000-01-01T00:00:00Z",
    "edit via=3.6.11,3.7.0",
];

const AUTHORS_LINES: [&str; 7] = [
    "expect hold",
    "expect no allow",
    "tell annotation example.com/freeze=year-end close",
    "tell member-label all tier-",
    "tell fact backup.time=$now",
    "tell namespace shop",
    "zones a,b,-",
];

pub fn builtin() -> Setup {
    let sandbox = Sandbox::new().unwrap();
    let lineup = Builtins::load(&sandbox).unwrap().lineup();
    let module = sandbox.compile(include_bytes!("../../policies/compiled/freeze.wasm"), Limits::default()).unwrap();
    let gates = vec![Gate::new(Arc::new(module.policy(Hook::Gate, "freeze", json!({}), Limits::default()).unwrap()))];
    Setup { planner: Planner { policies: lineup.clone(), builtins: lineup, gates, ..Planner::default() }, relief: None }
}

#[test]
fn histories() {
    let setup = builtin();
    let corpus = Corpus::read();
    let play = |story: &String| {
        let mut simulation = Simulation::new(setup.clone());
        let mut all_were_played = true;
        for line in story.lines() {
            all_were_played &= simulation.play(line).is_some();
        }
        all_were_played
    };
    target("stories::histories", 150).fuzz(|dice| corpus.history(dice).join("\n"), play);
}

#[test]
fn files() {
    let setup = builtin();
    let corpus = Corpus::read();
    let mutate = |dice: &mut Rng| {
        let separators = ["\n", "\n", "\n\n", "\r\n", "\n----\n\n", "\n----\n", "\n# why\n"];
        let lines = [corpus.history(dice), corpus.history(dice)].concat();
        lines.into_iter().take(MOST_LINES).map(|line| line + *pick(dice, &separators)).collect()
    };
    target("stories::files", 40).fuzz(mutate, |file: &String| !story::retell(file, &setup).contains("cannot play"));
}

/// As `check` plays them, with a gate under its watch.
#[test]
fn authors_files() {
    let Planner { builtins, gates, .. } = builtin().planner;
    let candidates = [(Hook::Gate, gates[0].policy.clone())].into();
    let check = Check { candidates, builtins, keys: Vec::new(), allowed: BTreeSet::new(), start: None };
    let corpus = Corpus::read();
    let mutate = |dice: &mut Rng| {
        let mut lines = corpus.history(dice);
        let mut line = pick(dice, &AUTHORS_LINES).to_string();
        if one_in(dice, 2) {
            mutate::text(dice, &mut line);
        }
        lines.insert(dice.usize(1..=lines.len()), line);
        lines.join(*pick(dice, &["\n", "\r\n", "\n\n# why\n"]))
    };
    let play =
        |file: &String| Story::all_in(file).is_ok_and(|stories| stories.iter().all(|story| check.play(story).is_ok()));
    target("stories::authors_files", 40).fuzz(mutate, play);
}

/// A cluster that never converges is given hours of passes.
fn target(test: &'static str, cases: u64) -> Target {
    Target { test, cases, memory: 128 * MIB, work: 64 * 1024 * MIB }
}

struct Corpus {
    /// Each begins with its opening.
    histories: Vec<Vec<String>>,
    lines: Vec<String>,
}

impl Corpus {
    fn read() -> Self {
        let mut histories = Vec::<Vec<String>>::new();
        let mut lines = BTreeSet::from(RARE_LINES.map(String::from));
        for file in ["stories", "rules"].iter().flat_map(|folder| texts_in(&format!("host/simulator/tests/{folder}"))) {
            let events = file.split("\n\n").flat_map(|paragraph| paragraph.split("\n----").next().unwrap().lines());
            for line in events.filter(|line| !line.starts_with('#')) {
                if ["cluster", "create", "adopt"].iter().any(|opening| line.starts_with(opening)) {
                    histories.push(Vec::new());
                }
                histories.last_mut().unwrap().push(line.into());
            }
        }
        for scenario in scenario::ALL {
            histories.push([&scenario.opening].into_iter().chain(scenario.events).map(ToString::to_string).collect());
            lines.extend(scenario.variations.iter().flat_map(|event| event.lines()).map(String::from));
        }
        lines.extend(histories.iter().flatten().cloned());
        Self { histories, lines: lines.into_iter().collect() }
    }

    fn history(&self, dice: &mut Rng) -> Vec<String> {
        let mut lines = pick(dice, &self.histories).clone();
        lines.truncate(dice.usize(1..=MOST_LINES));
        for _ in a_few(dice) {
            let place = dice.usize(..lines.len());
            let mut other = pick(dice, &self.lines).clone();
            match dice.u8(..10) {
                0 => lines[place] = other,
                1 => mutate::text(dice, &mut lines[place]),
                2 => mutate::replace_number(dice, &mut lines[place]),
                3 => lines[place] = with_a_word_of(&other, &lines[place], dice),
                _ => {
                    if !one_in(dice, 3) {
                        mutate::replace_number(dice, &mut other);
                    }
                    lines.insert(place + 1, other);
                }
            }
        }
        // What a line has done may show only as time passes.
        lines.push(pick(dice, &["run 3", "run 70", "wait", "show"]).to_string());
        lines.into_iter().map(shortened).collect()
    }
}

/// Hours that are within the limit would take most of a run's time. Any that is past the limit stays as it is.
fn shortened(line: String) -> String {
    const LONGEST_EVENT: u64 = 24 * 3600;
    let Some((event @ ("run" | "sleep" | "idle"), seconds)) = line.split_once(' ') else { return line };
    match seconds.parse() {
        Ok(seconds @ ..=LONGEST_EVENT) => format!("{event} {}", seconds % 1000),
        Ok(_) | Err(_) => line,
    }
}

/// It takes the place of one of the line's own words, or comes at the end.
fn with_a_word_of(other: &str, line: &str, dice: &mut Rng) -> String {
    let word = dice.choice(Vec::from_iter(other.split(' '))).unwrap();
    let mut words: Vec<_> = line.split(' ').collect();
    let place = dice.usize(1..=words.len());
    words.splice(place..words.len().min(place + 1), [word]);
    words.join(" ")
}
