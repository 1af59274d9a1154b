//! From a surprising live decision to a failing unit test and a fix, by the commands of docs/debugging.md.

use crate::authoring::Desk;
use crate::support::*;
use quorate_core::model::{Action, Hook};
use quorate_core::record::{Effect, Record};

/// The name of the page's crate, ConfigMap and EtcdPolicy.
const POLICY: &str = "keep-still";
const SURPRISE: &str = "the cluster is to keep still";

/// Someone who follows the page in an empty folder, with a namespace of their own.
struct Reader {
    page: String,
    desk: Desk,
}

impl Reader {
    fn new(space: &Space) -> Self {
        let page = std::fs::read_to_string(in_checkout("docs/debugging.md")).unwrap();
        Self { page: page.replace("shop", &space.name), desk: Desk::new() }
    }

    /// Runs the commands under a heading, which must print what the page says.
    #[track_caller]
    fn follow(&self, heading: &str) {
        let printed = self.shell(&self.blocks(heading, "sh")).exited(0);
        for line in self.blocks(heading, "text").lines() {
            line.split('…').for_each(|part| contains(&printed, part));
        }
    }

    fn blocks(&self, heading: &str, language: &str) -> String {
        let (_, rest) = self.page.split_once(&format!("\n## {heading}\n")).unwrap();
        let section = rest.split("\n## ").next().unwrap();
        section.split(&format!("```{language}\n")).skip(1).map(|rest| rest.split("```").next().unwrap()).collect()
    }

    /// In the crate, once there is one. The lab has no route out.
    fn shell(&self, script: &str) -> Ran {
        self.desk.shell(&format!("export CARGO_NET_OFFLINE=true; if [ -d {POLICY} ]; then cd {POLICY}; fi\n{script}"))
    }

    /// For the replay of the whole run's decisions. Gives its digest.
    fn keep_module(&self, name: &str) -> String {
        let kept = in_lab(&format!("shared/{POLICY}-{name}.wasm"));
        self.shell(&format!(r#"cp "$(quorate policy build)" {kept}"#)).exited(0);
        quorate_sandbox::digest(&std::fs::read(kept).unwrap())
    }
}

#[test]
fn a_surprising_decision_becomes_a_failing_test_and_then_a_fix() {
    let space = Space::new("debugging");
    let demo = space.demo(json!({"replicas": 1}));
    let pods = demo.uids("Pod");
    let reader = Reader::new(&space);
    // From an earlier run in the same lab.
    run(&format!("kubectl -n quorate delete configmap {POLICY} --ignore-not-found"));

    reader.follow("A policy with a bug");
    api::all("EtcdPolicy").patch(POLICY, json!({"metadata": {"labels": {"space": space.name}}}));
    reader.keep_module("wrong");
    demo.waits_for(SURPRISE);
    reader.follow("Save the decision");
    reader.follow("Ask the module why");
    reader.follow("Make it a test");
    reader.follow("Fix it");
    assert_eq!(demo.uids("Pod"), pods);

    let fixed = reader.keep_module("fixed");
    reader.follow("Ship the fix");
    let restart = found("the restart is made", || {
        demo.decisions().into_iter().find(|record| record.hook == Hook::Rollout && record.outcome == Effect::Done)
    });
    assert_eq!(restart.decision.unwrap().action, Action::Restart("demo-0".into()));
    assert_eq!(restart.policy.digest, fixed);
    assert_eq!(restart.log, [r#"the annotation is Some("false")"#]);
    until("the member has a new Pod", || demo.uids("Pod").values().any(|uid| *uid != pods["demo-0"]));
}

/// No pass asks these policies while the cluster is paused, so any trace of them would be from `--now`.
#[test]
fn asking_now_gets_an_answer_from_each_hook_and_leaves_no_trace() {
    let space = Space::new("now");
    let demo = space.demo(json!({"replicas": 1}));
    demo.edit(json!({"paused": true, "replicas": 3}));
    demo.waits_for("paused");
    let gate = space.policy("gate", "builtin", json!({"freezeAnnotation": "example.com/freeze"}));
    let failing = space.policy("maintenance", "hostile", json!({"attack": "panic"}));
    until("it serves", || demo.serving("maintenance")["name"] == failing);

    let printed = demo.quorate("decisions --now").exited(0);
    let records: Vec<_> = printed.lines().map(|line| Record::parse(line).unwrap()).collect();
    let answers: String = records.iter().map(|record| format!("{} {}\n", record.hook, record.answer())).collect();
    for words in ["discovery dial demo-0", "disowning wait", "membership wait", "rollout wait", "maintenance failed"] {
        contains(&answers, words);
    }
    contains(&answers, "gate allow the edit of replicas");
    let seen = &records.last().unwrap().input.view;
    assert!(seen.is_quorate(), "{seen:?}");
    let saved = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&saved, demo.quorate("decisions --now --hook gate --last 1").exited(0)).unwrap();
    run(&format!("quorate policy eval builtin:gate {} --expect allow", saved.path().display()));
    let check = format!("quorate policy check {} --cluster demo -n {} --histories 3", compiled("freeze"), space.name);
    contains(&run(&check), "3 of 3 histories");

    demo.reconcile();
    for policy in [gate, failing] {
        assert!(demo.decisions().iter().all(|record| record.policy.name != policy));
        assert!(!operator::metrics().lines().any(|line| line.contains("decisions_total") && line.contains(&policy)));
    }
    assert_eq!(demo.serving("maintenance")["problem"], Value::Null);
    assert_eq!(demo.members(), ["demo-0"]);
}
