//! Every short history. `QUORATE_EXHAUSTIVE=full` goes as deep as `make soak` does.

#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the campaigns use the rest")]
mod support;

use quorate_core::model::Hook;
use quorate_simulator::exhaustive::{self, Bounds, Outcome, STARTS};
use quorate_simulator::story;
use std::time::Instant;
use support::builtin;

const THREE_MEMBERS: &[&str] = &["cluster replicas=3"];

/// One more move costs about ten times as much, so the deeper searches have fewer faults or fewer starts.
const SLICE: &[(&[&str], Bounds)] = &[
    (STARTS, Bounds { depth: 2, faults: 1, crashes: 1, must_recover: false }),
    (THREE_MEMBERS, Bounds { depth: 3, faults: 2, crashes: 1, must_recover: false }),
];
const FULL: &[(&[&str], Bounds)] = &[
    (STARTS, Bounds { depth: 1, faults: 1, crashes: 1, must_recover: true }),
    (STARTS, Bounds { depth: 3, faults: 2, crashes: 1, must_recover: false }),
    (STARTS, Bounds { depth: 4, faults: 0, crashes: 0, must_recover: false }),
    (THREE_MEMBERS, Bounds { depth: 4, faults: 2, crashes: 1, must_recover: false }),
];

#[test]
fn no_short_history_costs_quorum_or_data() {
    let is_full = std::env::var("QUORATE_EXHAUSTIVE").is_ok_and(|extent| extent == "full");
    for (starts, bounds) in if is_full { FULL } else { SLICE } {
        let started = Instant::now();
        let Outcome { states, transitions, failures } = exhaustive::run(starts, *bounds, &builtin());
        let seconds = started.elapsed().as_secs();
        println!("starts {}, {bounds}: {states} states, {transitions} transitions, {seconds} s", starts.len());
        let stories: Vec<_> = failures.into_iter().map(|failure| failure.story).collect();
        assert!(stories.is_empty(), "\n{}", stories.join("\n"));
    }
}

#[test]
fn a_violation_is_told_as_a_shortest_story() {
    let mut setup = builtin();
    // With nobody to replace a disowned member, the cluster cannot recover.
    setup.planner.policies.remove(&Hook::Membership);
    let bounds = Bounds { depth: 2, faults: 0, crashes: 0, must_recover: true };
    let failures = exhaustive::run(&["cluster replicas=1"], bounds, &setup).failures;

    let [failure] = &failures[..] else { panic!("{failures:?}") };
    assert!(failure.story.starts_with("cluster replicas=1\nanswer disown demo-0\nrecover\n----\n"), "{failure:?}");
    assert!(failure.story.ends_with(&format!("VIOLATION: {}\n", failure.violation)), "{failure:?}");
    assert_eq!(story::retell(&failure.story, &setup), failure.story);
}
