//! Each new project in Python, JavaScript and Go, built on its own and put through simulated histories.

use crate::authoring::Desk;
use crate::support::*;
use quorate_core::model::Hook;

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
