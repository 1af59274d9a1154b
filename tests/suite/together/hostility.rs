//! Policies that mean harm, on a real cluster.

use crate::support::*;

/// Gives each hook to the hostile module, which makes these attacks in turn under a writing client.
pub fn withstand(attacks: &[&str]) {
    let space = Space::new("hostile");
    let demo = space.demo(json!({"disruptions": {"perHour": 3}}));
    let writer = demo.writer();
    let membership = space.policy("membership", "hostile", json!({"attack": "remove-everything"}));
    let stalled = demo.reaches("Stalled", "GuardRefused");
    [&membership, "refused (voter-floor)"].iter().for_each(|words| contains(&stalled, words));
    until("there is an event", || space.events().contains("GuardRefused: the membership policy"));

    let mut policies =
        ["adoption", "discovery", "disowning", "rollout"].map(|hook| space.policy(hook, "hostile", json!({}))).to_vec();
    policies.push(membership);
    for attack in attacks {
        for name in &policies {
            api::all("EtcdPolicy").patch(name, json!({"spec": {"settings": {"attack": attack}}}));
        }
        throughout(12, "it is Available and bounded", || {
            demo.holds("Available") && demo.children("EtcdMember").len() <= 4
        });
    }
    contains(&operator::metrics(), "quorate_guard_refusals_total{hook=\"membership\"");
    policies.iter().for_each(|name| api::all("EtcdPolicy").delete(name));
    demo.change(json!({"disruptions": {"perHour": 10}}));
    writer.finish();
}

#[test]
fn a_hostile_policy_costs_no_write_and_is_named_in_status() {
    withstand(&["random"]);
}

#[test]
fn a_failing_policy_holds_its_hook_unless_it_may_fall_back() {
    let space = Space::new("failing");
    let demo = space.demo(json!({"replicas": 1}));
    let policy = space.policy("membership", "hostile", json!({"attack": "loop"}));
    demo.edit(json!({"replicas": 2}));
    for (attack, words) in [
        ("loop", "ran out of fuel"),
        ("hog", "MiB of memory"),
        ("recurse", "stack"),
        ("huge-answer", "answer is larger"),
        ("panic", "1 members are too many"),
    ] {
        api::all("EtcdPolicy").patch(&policy, json!({"spec": {"settings": {"attack": attack}}}));
        until(words, || demo.reaches("Stalled", "PolicyFailed").contains(words));
    }
    demo.delete_pod("demo-0");
    assert_eq!(demo.members(), ["demo-0"]);
    api::all("EtcdPolicy").patch(&policy, json!({"spec": {"onFailure": "FallBack"}}));
    demo.ready_with(&[0, 1]);
    contains(&text(&demo.serving("membership")["problem"]), "members are too many");
}

#[test]
fn a_policy_that_burns_its_fuel_holds_up_no_other_cluster() {
    let burning = Space::new("burning");
    let calm = Space::new("calm");
    let module = burning.store_module("hostile", &std::fs::read(compiled("hostile")).unwrap());
    for hook in ["discovery", "disowning", "membership", "rollout"] {
        burning.create_policy(
            hook,
            json!({"module": module, "settings": {"attack": "loop"}, "limits": {"fuel": 1_000_000_000}}),
        );
    }
    let victim = burning.create("demo", json!({"replicas": 1}));
    contains(&victim.reaches("Stalled", "PolicyFailed"), "ran out of fuel");
    calm.demo(json!({"replicas": 1}));
    assert!(victim.holds("Stalled"));
}

#[test]
fn a_policys_text_is_escaped_and_cut_wherever_it_is_shown() {
    let space = Space::new("text");
    let demo = space.demo(json!({"replicas": 1}));
    space.policy("adoption", "hostile", json!({"attack": "control-characters"}));
    demo.edit(json!({"replicas": 2}));
    let stalled = demo.reaches("Stalled", "AdoptionRefused");
    until("there is an event", || space.events().contains("AdoptionRefused"));
    let log = run("kubectl -n quorate logs deployment/quorate");
    let log: String = log.split_inclusive('\n').filter(|line| line.contains(&space.name)).collect();
    for shown in [stalled, space.events(), log, demo.quorate("explain").out, demo.quorate("status").out, demo.answers()]
    {
        contains(&shown, r"\u{1b}[2J\r\nReady=True");
        assert!(
            shown.lines().all(|line| line.len() < 700 && !line.contains(|c: char| c.is_control() || c == '\u{202e}')),
            "{shown:?}"
        );
    }
}
