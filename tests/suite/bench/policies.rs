//! What policies cost.

use super::*;
use quorate_core::Pairs;
use quorate_core::model::{Action, FieldChange, Hook, Input, MemberView, ProposedChange, View, example};
use quorate_core::policy::Policy;
use quorate_sandbox::{Builtins, Limits, Sandbox};

/// Five members, with the facts that every production cluster has.
fn ordinary_view() -> View {
    let member = |number| MemberView {
        name: format!("demo-{number}"),
        leader: number == 0,
        version: Some("3.6.17".into()),
        ..example::member()
    };
    let members: Vec<_> = (0..5).map(member).collect();
    let mut facts = pairs(&[
        ("allowance.repairs", "6"),
        ("backup.snapshot", "demo-20240101-000000"),
        ("backup.time", "1704067200"),
        ("backup.revision", "48213977"),
        ("backup.window.from", "1703505600"),
        ("backup.window.to", "1704110395"),
        ("namespace.label.environment", "production"),
        ("namespace.label.kubernetes.io/metadata.name", "default"),
        ("namespace.label.pod-security.kubernetes.io/enforce", "restricted"),
        ("operator.zone", "eu-central-1a"),
        ("platform.incident", "none"),
        ("platform.on-call", "storage-team"),
        ("platform.region", "eu-central-1"),
        ("zones", "eu-central-1a,eu-central-1b,eu-central-1c"),
    ]);
    for member in &members {
        facts.insert(format!("member.{}.node.ready", member.name), "true".into());
    }
    View { members, facts, ..example::view() }
}

/// The same while an upgrade is pending.
fn view_with_an_edit() -> View {
    let mut view = ordinary_view();
    view.facts.extend(pairs(&[
        ("edit.id", &example::change().id),
        ("edit.since", "1704110000"),
        ("edit.fields", "version"),
        ("edit.field.version.before", "3.6.17"),
        ("edit.field.version.after", "3.7.4"),
    ]));
    view
}

/// And for a policy that asks for latency.
fn view_with_an_edit_and_latency() -> View {
    let mut view = view_with_an_edit();
    for member in &view.members {
        for (figure, microseconds) in [("fsync", "4000"), ("commit", "16000"), ("peer", "1600")] {
            view.facts.insert(format!("member.{}.latency.{figure}", member.name), microseconds.into());
        }
    }
    view
}

fn pairs(facts: &[(&str, &str)]) -> Pairs {
    facts.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

fn measure(what: &str, policy: &dyn Policy, input: &Input, expected: &Action) {
    let sample = |_| {
        let started = Instant::now();
        let answer = policy.decide(input);
        let took = started.elapsed();
        assert_eq!(answer.decision.unwrap().action, *expected);
        took
    };
    let samples: Vec<_> = (0..20_000).map(sample).collect();
    println!(
        "{what}, with {} facts: median {:.1?}, p99 {:.1?} (targets 40 and 100 µs)",
        input.view.facts.len(),
        percentile(&samples, 50),
        percentile(&samples, 99),
    );
}

#[test]
fn one_decision() {
    let policy = Builtins::load(&Sandbox::new().unwrap()).unwrap().lineup()[&Hook::Disowning][0].clone();
    let disown = Action::Disown("demo-4".into());
    measure("one decision", &*policy, &Input::new(ordinary_view()), &disown);
    measure("with latency and a pending edit", &*policy, &Input::new(view_with_an_edit_and_latency()), &disown);
    println!("natively: {}", run(&in_cache("policies/release/native-timing")).trim());
}

#[test]
fn one_decision_of_a_gate() {
    let sandbox = Sandbox::new().unwrap();
    let gate = |name, settings| {
        let module = sandbox.compile(&std::fs::read(compiled(name)).unwrap(), Limits::default()).unwrap();
        module.policy(Hook::Gate, name, settings, Limits::default()).unwrap()
    };
    let version = FieldChange { name: "version".into(), before: Some("3.6.17".into()), after: Some("3.7.4".into()) };
    let upgrade = ProposedChange { edit: Some(example::change().id), fields: vec![version], ..example::change() };
    let question = |view: View| Input { change: Some(upgrade.clone()), ..Input::new(view) };

    let mut frozen = view_with_an_edit();
    frozen.cluster.annotations.insert("example.com/freeze".into(), "year-end".into());
    measure("the freeze example", &gate("freeze", json!({})), &question(frozen), &Action::Hold);

    let weekdays = ["Mon", "Tue", "Wed", "Thu", "Fri"];
    let window = json!({"days": weekdays, "start": "09:00", "duration": "8h", "timeZone": "Europe/Berlin"});
    let office_hours = gate("gate", json!({"windows": [window], "except": ["2024-01-01", "2024-12-25"]}));
    // The example's time is on New Year's Day, so the gate has to look for the next opening.
    measure("the built-in gate, on a Berlin holiday", &office_hours, &question(view_with_an_edit()), &Action::Hold);
    let next_day = View { now: example::NOW + 86_400, ..view_with_an_edit() };
    measure("the built-in gate, in Berlin's office hours", &office_hours, &question(next_day), &Action::Allow);
}

/// The same module with a custom section of its own, so that it has a new digest and is compiled anew.
fn edition(number: u32) -> Vec<u8> {
    [std::fs::read(compiled("rollout")).unwrap(), vec![0, 6, 1, b'n'], number.to_le_bytes().into()].concat()
}

#[test]
fn swaps_and_memory() {
    operator::restart();
    let space = Space::new("swaps");
    let operator = Process::operator();
    let demo = space.demo(json!({}));
    println!(
        "operator with one cluster: {} resident (target 35 MiB), {} of it its own",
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
        if [100, 500, 1000].contains(&number) {
            sizes.push(format!("{} after {number}", operator.resident()));
        }
    }
    println!("operator through swaps: {}", sizes.join(", "));
    api::all("EtcdPolicy").delete(&policy);

    let writer = demo.writer();
    let mut sizes = Vec::new();
    let policies: Vec<_> = Hook::ALL.iter().map(|hook| space.policy(hook.as_str(), "hostile", json!({}))).collect();
    for _ in 0..3 {
        for attack in ["random", "flap", "hog", "loop", "huge-answer", "recurse", "control-characters"] {
            for name in &policies {
                api::all("EtcdPolicy").patch(name, json!({"spec": {"settings": {"attack": attack}}}));
            }
            throughout(3, "it is Available", || demo.holds("Available"));
        }
        sizes.push(operator.resident());
    }
    writer.finish();
    println!("operator after each round of hostile policies: {}", sizes.join(", "));
}

#[test]
fn check_catches_each_wrong_policy() {
    let folder = tempfile::tempdir().unwrap();
    let settings = folder.path().join("settings.yaml");
    let mut times = Vec::new();
    for line in std::fs::read_to_string(in_checkout("policies/fixtures/wrong/cases.txt")).unwrap().lines() {
        let [hook, bug, ..] = line.split_whitespace().collect::<Vec<_>>()[..] else { panic!("{line}") };
        std::fs::write(&settings, format!("bug: {bug}")).unwrap();
        let started = Instant::now();
        let arguments = format!("{} --hook {hook} --settings {}", compiled("wrong"), settings.display());
        try_run(&format!("{} policy check {arguments}", binary())).exited(1);
        times.push(started.elapsed());
    }
    println!(
        "check caught {} wrong policies: median {:.1?}, slowest {:.1?}",
        times.len(),
        percentile(&times, 50),
        percentile(&times, 100)
    );
    for hook in Hook::CHOOSERS {
        let started = Instant::now();
        run(&format!("{} policy check builtin:{hook}", binary()));
        println!("check passed builtin:{hook} in {:.1?}", started.elapsed());
    }
}
