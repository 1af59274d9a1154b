//! The EtcdPolicies that the manual gives its readers, put in force as they stand there.

use crate::support::{builtin, compile};
use quorate_core::model::Hook;
use quorate_core::policy::Gate;
use quorate_sandbox::{Builtins, Limits};
use quorate_simulator::Setup;
use serde_json::Value;
use std::sync::Arc;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs");

pub fn setup(names: &[&str]) -> Setup {
    let mut setup = builtin();
    setup.planner.gates.clear();
    for name in names {
        let spec = &manifest(name)["spec"];
        assert!(spec["module"]["builtin"].is_object(), "{name} needs no code");
        let hook = spec["hook"].as_str().unwrap().parse().unwrap();
        let module = compile(Builtins::bytes(hook));
        let policy = Arc::new(module.policy(hook, name, spec["settings"].clone(), Limits::default()).unwrap());
        if hook == Hook::Gate {
            setup.planner.gates.push(Gate { holds_repairs: spec["holdsRepairs"] == true, ..Gate::new(policy) });
        } else {
            setup.planner.policies.insert(hook, vec![policy]);
        }
    }
    setup
}

fn manifest(name: &str) -> Value {
    let pages = ["gates", "hooks"].map(|page| std::fs::read_to_string(format!("{DOCS}/{page}.md")).unwrap());
    let blocks = pages.iter().flat_map(|page| page.split("```yaml\n").skip(1));
    let documents = blocks.flat_map(|block| block.split("```").next().unwrap().split("---\n"));
    let mut manifests = documents.map(|yaml| serde_saphyr::from_str::<Value>(yaml).unwrap());
    manifests.find(|manifest| manifest["metadata"]["name"] == name).unwrap()
}
