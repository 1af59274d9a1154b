//! The last release, as `scripts/past-release` has built it, and the way from its chart to this checkout's.

use crate::support::*;

fn commit() -> String {
    std::env::var("QUORATE_RELEASE").expect("QUORATE_RELEASE is not set: run this with `scripts/test upgrade`")
}

fn file(path: &str) -> String {
    in_cache(&format!("releases/{}/{path}", commit()))
}

/// Runs a command line that starts with `quorate`, with the released binary.
pub fn run_quorate(line: &str) {
    run(&line.replacen("quorate", &file("quorate"), 1));
}

pub fn install() {
    helm(&format!("install quorate {} --create-namespace --set-string image.tag={}", file("chart"), commit()));
}

/// Returns once the released operator has ended, and this checkout's leads.
pub fn upgrade() {
    let image = || text(&operator::leader()["spec"]["containers"][0]["image"]);
    let released_image = image();
    helm(&format!("upgrade quorate {} --reset-values", in_checkout("deploy/chart")));
    operator::wait_for_replicas(1);
    assert_ne!(image(), released_image);
}

fn helm(command: &str) {
    let values = in_checkout("tests/lab/values.yaml");
    let shared = in_lab("shared");
    run(&format!("helm -n quorate {command} --values {values} --set extraVolumes[0].hostPath.path={shared} --wait"));
}

/// Puts a module that came with the release in force for a hook. Gives the EtcdPolicy's name.
pub fn policy(space: &Space, hook: &str, module: &str) -> String {
    let bytes = std::fs::read(file(&format!("policies/{module}.wasm"))).unwrap();
    let name = space.create_policy(hook, json!({"module": space.store_module(module, &bytes)}));
    operator::policy_is(&name, "Loaded");
    name
}
