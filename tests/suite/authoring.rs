mod inputs;
mod languages;

use crate::support::*;
use parking_lot::Mutex;
use quorate_core::model::Hook;
use std::path::PathBuf;
use std::process::Command;

/// An empty folder outside the checkout, with a copy of the binary and each language's tools on its PATH.
pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(desk.path("bin")).unwrap();
        // By another process, since a thread that forks while this one writes would make the file busy.
        run(&format!("cp {} {}", binary(), desk.path("bin").display()));
        // In place of `npm install` in each project.
        std::os::unix::fs::symlink(in_cache("checkers/node_modules"), desk.path("node_modules")).unwrap();
        desk
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// The module says what a new project's manifest and schema do.
    fn assert_stamped(&self, module: &str, name: &str) {
        let stamped = quorate_sandbox::metadata::read(&std::fs::read(self.path(module)).unwrap()).unwrap().unwrap();
        assert_eq!(stamped.name.as_deref(), Some(name));
        assert_eq!(stamped.version.as_deref(), Some("0.1.0"));
        assert_eq!(stamped.settings_schema.unwrap()["type"], "object");
    }

    pub fn shell(&self, script: &str) -> Ran {
        let tools = [self.path("bin").display().to_string(), in_cache("rust/bin"), in_cache("checkers/bin")];
        let path = format!("{}:{}:{}", tools.join(":"), std::env::var("PATH").unwrap(), in_cache("go/bin"));
        let mut bash = Command::new("bash");
        bash.args(["-euo", "pipefail", "-c", script]).current_dir(&self.0).env("PATH", path);
        bash.env("CARGO_TARGET_DIR", in_cache("authoring")).env("GOCACHE", in_cache("go-build"));
        bash.env("XDG_CACHE_HOME", self.path("cache")).into()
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

/// The long tests build a crate for every hook. The choosers' templates are also members of `policies/`, and tested there.
#[test]
fn a_gate_and_a_chooser_each_get_a_crate_that_passes_its_tests_and_its_sample() {
    new_crates_work(&[Hook::Gate, Hook::Adoption]);
}

pub fn new_crates_work(hooks: &[Hook]) {
    let desk = Desk::new();
    for hook in hooks {
        let script = format!(
            "quorate policy new my-{hook} --hook {hook}; cd my-{hook}; quorate policy test
             cp \"$(quorate policy build)\" ../module; quorate policy eval ../module input.yaml"
        );
        let printed = desk.shell(&script).exited(0);
        desk.assert_stamped("module", &format!("my-{hook}"));
        let module = String::from_utf8_lossy(&std::fs::read(desk.path("module")).unwrap()).into_owned();
        assert!(
            module.contains("/crates/serde_json-") && !module.contains("registry/src"),
            "it has this machine's paths"
        );
        contains(&printed, "test result: ok");
        contains(&printed, if *hook == Hook::Gate { "decision:  hold the edit" } else { "guard:     allowed" });
    }
}

/// Each release's crate is named `scaffold`, so they would overwrite each other's module in the target folder.
static BUILDING_SCAFFOLD: Mutex<()> = Mutex::new(());

/// The fixture is what the released `quorate policy new scaffold --hook rollout` wrote.
#[test]
fn a_crate_that_the_released_command_made_works_with_its_own_sdk_and_with_todays() {
    let _turn = BUILDING_SCAFFOLD.lock();
    let desk = Desk::new();
    let copy = format!("cp -r {} released", in_checkout("tests/compatibility/0.1/scaffold"));
    let update = "(cd released; quorate policy upgrade)";
    let work = r#"cd released
        quorate policy test
        module=$(quorate policy build)
        quorate policy inspect "$module"
        quorate policy eval "$module" input.yaml
        quorate policy check "$module" --histories 10"#;
    for preparation in [copy.as_str(), update] {
        let printed = desk.shell(&format!("{preparation}; {work}")).exited(0);
        for words in [
            "test tests::restarts_followers_before_the_leader ... ok",
            "interface:  quorate:policy@1.0.0",
            "decision:  restart demo-2",
            "10 of 10 histories",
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
    std::fs::write(desk.path("careless/src/lib.rs"), source).unwrap();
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
    std::fs::write(desk.path("broken/src/lib.rs"), source).unwrap();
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
    std::fs::write(desk.path("broken/src/lib.rs"), "#[test] fn plain() {}").unwrap();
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
fn check_tells_the_story_of_each_historic_bug() {
    for (hook, event, ending) in [
        ("discovery", "replicas=", "refused (voters-only)"),
        ("disowning", "edit ", "never converged"),
        ("adoption", "plant ", "refused (ownership)"),
    ] {
        // Its disowning is careless in other ways too, which would be found first.
        let flags = format!("--hook {hook} --allow bad-spec-disowning,worse-spread");
        let story = try_run(&format!("{} policy check {} {flags}", binary(), compiled("historic"))).exited(1);
        [event, ending].iter().for_each(|words| contains(&story, words));
        assert!(story.lines().count() < 50, "{story}");
    }
}

/// The fixture is what release 0.2's `quorate policy new scaffold --hook gate` wrote.
#[test]
fn a_gate_that_the_released_command_made_works_with_its_own_sdk_and_with_todays() {
    let _turn = BUILDING_SCAFFOLD.lock();
    let desk = Desk::new();
    let copy = format!("cp -r {} released", in_checkout("tests/compatibility/0.2/scaffold"));
    let update = "(cd released; quorate policy upgrade)";
    let work = r#"cd released; quorate policy eval "$(quorate policy build)" input.yaml"#;
    for preparation in [copy.as_str(), update] {
        contains(&desk.shell(&format!("{preparation}; {work}")).exited(0), "decision:  hold the edit");
    }
}
