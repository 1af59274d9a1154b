use crate::model::*;
use crate::plan::Planner;
use crate::policy::{Gate, Policy};
use crate::testing::{Fixed, settled};
use std::sync::Arc;

const AT_REST: [&str; 5] =
    ["discovery: dial nobody", "disowning: wait", "membership: wait", "rollout: wait", "maintenance: wait"];

/// With a gate that always holds, and choosers that do nothing, unless `disowning` says otherwise.
fn answers(observed: &Observation, disowning: Action) -> Vec<String> {
    let policy = |action| Arc::new(Fixed(Arc::default(), action)) as Arc<dyn Policy>;
    let mut planner = Planner { gates: vec![Gate::new(policy(Action::Hold))], ..Planner::default() };
    planner.policies.extend(Hook::CHOOSERS.map(|hook| (hook, vec![policy(Action::Wait)])));
    planner.policies.insert(Hook::Discovery, vec![policy(Action::Dial(Vec::new()))]);
    planner.policies.insert(Hook::Disowning, vec![policy(disowning)]);
    let answers = planner.answers(observed, planner.discover(observed));
    let in_words = |asked: &crate::policy::Consultation| {
        format!("{}: {}", asked.hook, asked.input.describe(&asked.answer.decision.as_ref().unwrap().action))
    };
    answers.iter().map(in_words).collect()
}

#[test]
fn each_chooser_answers_once_whatever_state_the_cluster_is_in() {
    let states: [fn(&mut Observation); 5] = [
        |_| {},
        |observed| observed.cluster.spec.paused = true,
        |observed| observed.cluster.ledger = None,
        |observed| observed.cluster.object.deleting = true,
        |observed| {
            observed.probes.clear();
            observed.membership = None;
        },
    ];
    for (place, bring_about) in states.into_iter().enumerate() {
        let mut observed = settled();
        bring_about(&mut observed);
        assert_eq!(answers(&observed, Action::Wait), AT_REST, "state {place}");
    }
}

#[test]
fn a_gate_is_asked_once_about_each_change_that_is_due_even_in_a_pause() {
    for paused in [false, true] {
        let mut observed = settled();
        observed.cluster.spec.paused = paused;
        observed.wanted().replicas = 5;
        let mut answers = answers(&observed, Action::Disown("demo-1".into())).split_off(AT_REST.len());
        answers.sort();
        assert_eq!(answers, ["gate: hold disowning demo-1", "gate: hold the edit of replicas"]);
    }
}
