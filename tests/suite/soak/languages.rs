//! Builds that take too long for every run: each new project on its own, and one project twice from nothing.

use crate::authoring::{Desk, new_crates_work};
use crate::support::*;
use quorate_core::model::Hook;

#[test]
fn every_hook_gets_a_crate_that_passes_its_tests_and_its_sample() {
    new_crates_work(Hook::ALL);
}

fn every_new_project_passes_check(language: &str) {
    let desk = Desk::new();
    for hook in Hook::ALL {
        let script = format!(
            r#"quorate policy new my-{hook} --hook {hook} --lang {language}; cd my-{hook}
            module=$(quorate policy build)
            quorate policy eval "$module" input.yaml
            quorate policy check "$module" --histories 20"#
        );
        let printed = desk.shell(&script).exited(0);
        contains(&printed, if *hook == Hook::Gate { "decision:  hold the edit" } else { "guard:     allowed" });
    }
}

#[test]
fn every_new_python_project_passes_check() {
    every_new_project_passes_check("python");
}

#[test]
fn every_new_javascript_project_passes_check() {
    every_new_project_passes_check("js");
}

#[test]
fn every_new_go_project_passes_check() {
    every_new_project_passes_check("go");
}

/// Each build has its own CARGO_HOME and target folder, and a flag of the user's own from another place.
#[test]
fn a_crate_has_one_digest_wherever_it_is_built() {
    let script = r#"real=${CARGO_HOME:-$HOME/.cargo}
        build() {
            mkdir -p "$1/home"
            for part in "$real"/{registry,config.toml}; do [ ! -e "$part" ] || ln -s "$part" "$1/home/"; done
            quorate policy new "$1/twin" --hook gate
            (cd "$1/twin"
             echo '#[cfg(not(mine))] compile_error!("the flag is lost");' >>src/lib.rs
             printf "$2" >>.cargo/config.toml
             export CARGO_HOME=$PWD/../home CARGO_TARGET_DIR=$PWD/$3
             sha256sum <"$(quorate policy build)")
        }
        build here '[build]\nrustflags = "--cfg mine"\n' target
        RUSTFLAGS='--cfg mine' build 'some/where else' '' ../output
        quorate policy inspect here/twin/target/*/release/twin.policy.wasm"#;
    let printed = Desk::new().shell(script).exited(0);
    let lines: Vec<_> = printed.lines().collect();
    assert_eq!(lines[0], lines[1]);
    contains(&printed, &format!("sha256:{}", &lines[0][..64]));
}

#[test]
fn a_go_project_has_one_digest_wherever_it_is_built() {
    let script = r#"for folder in here/twin 'some/where else/twin'; do
        quorate policy new "$folder" --hook gate --lang go
        (cd "$folder"; sha256sum <"$(quorate policy build)")
    done"#;
    let printed = Desk::new().shell(script).exited(0);
    let digests: Vec<_> = printed.lines().collect();
    assert_eq!(digests[0], digests[1]);
}
