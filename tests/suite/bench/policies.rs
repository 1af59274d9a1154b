//! What policies cost.

use super::*;
use quorate_core::model::{Hook, Input, MemberView, View, example};
use quorate_sandbox::{Builtins, Sandbox};

#[test]
fn one_decision() {
    let member = |number| MemberView {
        name: format!("demo-{number}"),
        leader: number == 0,
        version: Some("3.6.17".into()),
        ..example::member()
    };
    let input = Input::new(View { members: (0..5).map(member).collect(), ..example::view() });
    let policy = Builtins::load(&Sandbox::new().unwrap()).unwrap().lineup()[&Hook::Disowning][0].clone();
    let sample = |_| {
        let started = Instant::now();
        assert_eq!(policy.decide(&input).decision.unwrap().action.to_string(), "disown demo-4");
        started.elapsed()
    };
    let samples: Vec<_> = (0..20_000).map(sample).collect();
    let native = run(&in_cache("policies/release/native-timing"));
    println!(
        "one decision: median {:.1?}, p99 {:.1?} (targets 40 and 100 µs); natively {}",
        percentile(&samples, 50),
        percentile(&samples, 99),
        native.trim()
    );
}

/// The same module with a custom section of its own, so that it has a new digest and is compiled anew.
fn edition(number: u32) -> Vec<u8> {
    [std::fs::read(compiled("change-freeze")).unwrap(), vec![0, 6, 1, b'n'], number.to_le_bytes().into()].concat()
}

#[test]
fn swaps_and_memory() {
    operator::restart();
    let space = Space::new("swaps");
    let operator = Process::operator();
    let demo = space.demo(json!({}));
    println!(
        "operator with one cluster: {} resident (target 40 MiB), {} of it its own",
        operator.resident(),
        mebibytes(operator.memory("RssAnon"))
    );

    let sample = |number| {
        let module = space.store_module(&format!("edition-{number}"), &edition(number));
        let policy = space.create_policy("rollout", json!({"module": module}));
        let took = time_until(10, || demo.serving("rollout")["name"] == policy);
        assert!(demo.decisions().iter().any(|record| record.policy.name == policy));
        api::all("EtcdPolicy").delete(&policy);
        took
    };
    let samples: Vec<_> = (0..10).map(sample).collect();
    println!(
        "policy applied to first decision: median {:.0?}, most {:.0?} (target 1 s)",
        percentile(&samples, 50),
        percentile(&samples, 100)
    );

    let policy = space.create_policy("rollout", json!({"module": space.store_module("swapped", &edition(0))}));
    let mut sizes = Vec::new();
    for number in 1..=1000 {
        space.store_module("swapped", &edition(number));
        let digest = quorate_sandbox::digest(&edition(number));
        time_until(20, || demo.serving("rollout")["digest"] == digest);
        sizes.extend([100, 500, 1000].contains(&number).then(|| format!("{} after {number}", operator.resident())));
    }
    println!("operator through swaps: {}", sizes.join(", "));
    api::all("EtcdPolicy").delete(&policy);

    let writer = demo.writer();
    let mut sizes = Vec::new();
    let policies: Vec<_> = Hook::ALL.iter().map(|hook| space.policy(hook.as_str(), "hostile", json!({}))).collect();
    for _ in 0..3 {
        for attack in ["random", "flap", "hog", "loop", "huge-answer", "recurse", "control-characters"] {
            policies.iter().for_each(|name| {
                drop(api::all("EtcdPolicy").patch(name, json!({"spec": {"settings": {"attack": attack}}})))
            });
            throughout(3, "it is Available", || demo.holds("Available"));
        }
        sizes.push(operator.resident());
    }
    writer.finish();
    println!("operator after each round of hostile policies: {}", sizes.join(", "));
}
