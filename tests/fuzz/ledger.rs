//! The ledger, which anyone who may edit a cluster can write. One that is accepted goes on to the planner.

use crate::harness::{MIB, Target};
use crate::mutate::{self, pick};
use crate::stories::builtin;
use quorate_core::model::{Ledger, Observation, Template};
use quorate_core::report::Report;
use quorate_simulator::{Setup, Simulation, scenario};
use serde_json::{Value, json};
use std::fmt;

/// How many seconds after each event of a scenario are looked at, which is when changes are under way.
const SECONDS_WATCHED: usize = 4;

struct Case {
    /// Which of the observations it is put into.
    moment: usize,
    json: String,
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in observation {}: {}", self.moment, self.json)
    }
}

#[test]
fn ledgers() {
    let setup = builtin();
    let moments = moments(&setup);
    let ledgers: Vec<_> = moments.iter().map(|observed| json!(observed.cluster.ledger)).collect();
    let mutate = |dice: &mut fastrand::Rng| {
        let moment = dice.usize(..moments.len());
        let ledger = if mutate::one_in(dice, 10) { pick(dice, &ledgers) } else { &ledgers[moment] };
        Case { moment, json: mutate::json_text_of(dice, ledger.clone(), &ledgers, mend_hashes) }
    };
    let parse = |case: &Case| {
        let mut observed = moments[case.moment].clone();
        let Ok(Some(ledger)) = Ledger::parse(&case.json, &observed.cluster.names) else { return false };
        let stored_again = Ledger::parse(&json!(ledger).to_string(), &observed.cluster.names);
        assert_eq!(stored_again.unwrap().as_ref(), Some(&ledger));
        observed.cluster.ledger = Some(ledger);
        // A pass first stores what it has learnt, and only the next one plans changes.
        for _ in 0..2 {
            let plan = setup.planner.plan(&observed, setup.planner.discover(&observed));
            Report::new(&observed, &plan, &[]);
            observed.cluster.ledger = Some(plan.ledger);
        }
        true
    };
    Target { test: "ledger::ledgers", cases: 3000, memory: 64 * MIB, work: 64 * MIB }.fuzz(mutate, parse);
}

/// One for each ledger that the scenarios go through.
fn moments(setup: &Setup) -> Vec<Observation> {
    let mut moments = Vec::<Observation>::new();
    for scenario in scenario::ALL {
        let mut simulation = Simulation::new(setup.clone());
        for event in [&scenario.opening].into_iter().chain(scenario.events) {
            let seconds = if *event == "wait" { SECONDS_WATCHED } else { 0 };
            for line in std::iter::repeat_n("run 1", seconds).chain([*event]) {
                simulation.play(line);
                let observed = simulation.observation();
                let is_new = moments.last().is_none_or(|last| last.cluster.ledger != observed.cluster.ledger);
                if is_new && observed.cluster.ledger.is_some() {
                    moments.push(observed);
                }
            }
        }
    }
    moments
}

/// A template is known by its hash, so one that has been changed is given its new name throughout.
fn mend_hashes(ledger: &mut Value) {
    let mut text = ledger.to_string();
    for (hash, template) in ledger["templates"].as_object().into_iter().flatten() {
        if let Ok(template) = serde_json::from_value::<Template>(template.clone()) {
            text = text.replace(&json!(hash).to_string(), &json!(template.hash()).to_string());
        }
    }
    *ledger = serde_json::from_str(&text).unwrap();
}
