use crate::support::*;
use quorate_core::model::{Health, Hook, Input, MemberView, Role, View, example};
use quorate_core::policy::Policy;
use quorate_sandbox::{Limits, LoadError, Sandbox};
use std::path::Path;
use std::process::Command;

/// An empty folder outside the checkout, with a copy of the binary and a wasm32 toolchain on its PATH.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(desk.0.path().join("bin")).unwrap();
        // By another process, since a thread that forks while this one writes would make the file busy.
        run(&format!("cp {} {}/bin/", binary(), desk.0.path().display()));
        desk
    }

    fn shell(&self, script: &str) -> Ran {
        let path =
            format!("{}/bin:{}:{}", self.0.path().display(), in_cache("rust/bin"), std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail", "-c", script]).current_dir(&self.0).env("PATH", path);
        bash.env("CARGO_TARGET_DIR", in_cache("authoring")).into()
    }
}

#[test]
fn the_tutorial_works_as_written() {
    let tutorial = std::fs::read_to_string(in_checkout("docs/tutorial.md")).unwrap();
    let offline = tutorial.split("## Put it in force").next().unwrap();
    let blocks = |kind: &str| {
        offline.split(&format!("```{kind}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect::<String>()
    };
    let printed = Desk::new().shell(&blocks("sh")).exited(0);
    blocks("text").lines().filter(|line| !line.contains('…')).for_each(|line| contains(&printed, line));
}

#[test]
fn every_hook_gets_a_crate_that_passes_its_tests_and_its_sample() {
    let desk = Desk::new();
    for hook in Hook::ALL {
        let script = format!(
            "quorate policy new my-{hook} --hook {hook}; cd my-{hook}; quorate policy test; quorate policy eval \"$(quorate policy build)\" input.yaml"
        );
        let printed = desk.shell(&script).exited(0);
        contains(&printed, "test result: ok");
        contains(&printed, if *hook == Hook::Gate { "decision:  hold the edit" } else { "guard:     allowed" });
    }
}

/// The fixture is what the released `quorate policy new scaffold --hook rollout` wrote.
#[test]
fn a_crate_that_the_released_command_made_works_with_its_own_sdk_and_with_todays() {
    let desk = Desk::new();
    let copy = format!("cp -r {} released", in_checkout("tests/compatibility/0.1/scaffold"));
    let update = "quorate policy new today --hook rollout; rm -r released/sdk; mv today/sdk released/sdk";
    let work = r#"cd released
        quorate policy test
        module=$(quorate policy build)
        quorate policy inspect "$module"
        quorate policy eval "$module" input.yaml
        quorate policy check "$module" --histories 50"#;
    for preparation in [copy.as_str(), update] {
        let printed = desk.shell(&format!("{preparation}; {work}")).exited(0);
        for words in [
            "test tests::restarts_followers_before_the_leader ... ok",
            "interface:  quorate:policy@1.0.0",
            "decision:  restart demo-2",
            "50 of 50 histories",
        ] {
            contains(&printed, words);
        }
    }
}

#[test]
fn check_finds_a_gate_that_panics_only_on_repairs() {
    let desk = Desk::new();
    desk.shell("quorate policy new careless --hook gate").exited(0);
    let source = r#"use quorate_policy::{Snapshot, export, gate::*};
        #[derive(serde::Deserialize)] struct Careless {}
        export!(gate: Careless);
        impl Policy for Careless {
            fn decide(&self, _: &Snapshot, change: &Change) -> Decision {
                assert!(change.cause() != Cause::Repair, "nobody thought of repairs");
                Action::Allow.because("why not")
            }
        }"#;
    std::fs::write(desk.0.path().join("careless/src/lib.rs"), source).unwrap();
    let story = desk.shell(r#"cd careless; quorate policy check "$(quorate policy build)""#).exited(1);
    contains(&story, "nobody thought of repairs");
}

#[test]
fn wasm32_tests_report_as_native_ones_do() {
    let desk = Desk::new();
    desk.shell("quorate policy new broken --hook discovery").exited(0);
    let source = r#"#[macro_use] extern crate quorate_policy;
        #[test] fn a_fails() { assert_eq!(1 + 1, 3, "arithmetic is off"); }
        #[test] fn b_passes() {}
        #[test] #[should_panic(expected = "boom")] fn c_panics() { panic!("boom") }
        #[test] #[should_panic] fn d_does_not_panic() {}
        #[test] #[ignore] fn e_is_ignored() { panic!() }"#;
    std::fs::write(desk.0.path().join("broken/src/lib.rs"), source).unwrap();
    for (command, code) in
        [("quorate policy test", 1), ("cargo test --target wasm32-unknown-unknown", 101), ("cargo test", 101)]
    {
        let printed = desk.shell(&format!("cd broken; {command}")).exited(code);
        for words in [
            "test a_fails ... FAILED",
            "src/lib.rs:2",
            "arithmetic is off",
            "test b_passes ... ok",
            "did not panic",
            "FAILED. 2 passed; 2 failed; 1 ignored",
        ] {
            contains(&printed, words);
        }
        contains(
            &desk.shell(&format!("cd broken; {command} b_pass")).exited(0),
            "1 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out",
        );
    }
    std::fs::write(desk.0.path().join("broken/src/lib.rs"), "#[test] fn plain() {}").unwrap();
    contains(&desk.shell("cd broken; quorate policy test").err, "#[macro_use] extern crate quorate_policy;");
}

#[test]
fn a_missing_wasm32_target_is_named_with_its_fix() {
    // The real compiler, with a system root that holds no target.
    let script = r#"quorate policy new any --hook rollout; cd any
        printf '#!/bin/sh\nexec rustc --sysroot "$PWD" "$@"\n' >bare; chmod +x bare
        RUSTC=./bare quorate policy build"#;
    let ran = Desk::new().shell(script);
    contains(&ran.err, "rustup target add wasm32-unknown-unknown");
    ran.exited(1);
}

#[test]
fn check_passes_the_examples() {
    for module in ["freeze", "same-zone"] {
        contains(&run(&format!("{} policy check {}", binary(), compiled(module))), "500 of 500 histories");
    }
}

#[test]
fn check_tells_the_story_of_each_historic_bug() {
    for (hook, event, ending) in [
        ("discovery", "replicas=", "refused (voters-only)"),
        ("disowning", "edit ", "never converged"),
        ("adoption", "plant ", "refused (ownership)"),
    ] {
        let story = try_run(&format!("{} policy check {} --hook {hook}", binary(), compiled("historic"))).exited(1);
        [event, ending].iter().for_each(|words| contains(&story, words));
        assert!(story.lines().count() < 50, "{story}");
    }
}

fn random_input(dice: &mut fastrand::Rng) -> Input {
    let zone =
        |dice: &mut fastrand::Rng| dice.choice([None, Some("a"), Some("b"), Some("zóna-ç")]).unwrap().map(String::from);
    let member = |number| MemberView {
        name: format!("demo-{number}"),
        id: Some(quorate_core::model::EtcdId(dice.u64(..))),
        role: if dice.bool() { Role::Voter } else { *dice.choice(Role::ALL).unwrap() },
        health: if dice.bool() { Health::Healthy } else { *dice.choice(Health::ALL).unwrap() },
        zone: zone(dice),
        ..example::member()
    };
    let mut members: Vec<_> = (0..7).map(member).collect();
    members.truncate(dice.usize(..8));
    let facts = zone(dice).map(|zone| ("operator.zone".into(), zone)).into_iter().collect();
    let subject = dice.bool().then(|| format!("demo-{}", dice.u8(..4)));
    Input { subject, ..Input::new(View { members, facts, ..example::view() }) }
}

#[test]
fn the_python_and_javascript_examples_agree_with_their_rust_twin() {
    let sandbox = Sandbox::new().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let load = |path: &Path| sandbox.compile(&std::fs::read(path).unwrap(), Limits::default()).unwrap();
    let rust = load(compiled("same-zone").as_ref());
    for language in ["python", "js"] {
        let output = folder.path().join(language);
        let path = format!("{}:{}", in_cache("checkers/bin"), std::env::var("PATH").unwrap());
        let mut build = Command::new(in_checkout(&format!("policies/examples/same-zone-{language}/build")));
        Ran::from(build.arg(&output).current_dir(in_cache("checkers")).env("PATH", path)).exited(0);
        let twin = load(&output);
        let policy = |module: &quorate_sandbox::Module, settings| {
            module.policy(Hook::Discovery, language, settings, Limits::default())
        };
        let mut dice = fastrand::Rng::with_seed(1);
        for settings in [json!({}), json!({"zone": "b"})] {
            let expected = policy(&rust, settings.clone()).unwrap();
            let actual = policy(&twin, settings).unwrap();
            for input in (0..250).map(|_| random_input(&mut dice)) {
                assert_eq!(
                    actual.decide(&input).decision,
                    Ok(expected.decide(&input).decision.unwrap()),
                    "{language}: {input:?}"
                );
            }
        }
        assert!(matches!(policy(&twin, json!({"zoen": "b"})), Err(LoadError::Settings(why)) if why.contains("zoen")));
    }
}
