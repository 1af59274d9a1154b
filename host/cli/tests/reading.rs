//! What `status`, `explain` and `policy list` say of gates and policies, against a stand-in for the API server.

#![allow(clippy::unwrap_used)]

mod stand_in;

use quorate_core::model::{FieldChange, Hold, ProposedChange, example};
use serde_json::{Value, json};
use std::process::Command;

const SINCE: &str = "2024-01-01T12:00:00Z";

struct World {
    clusters: Vec<Value>,
    /// Or the status code with which listing them fails.
    policies: Result<Vec<Value>, u16>,
    records: Vec<Value>,
    /// None for an operator that is too old to be asked for them.
    present: Option<Vec<Value>>,
}

struct Ran {
    code: i32,
    out: String,
    /// Both streams, with each run of white space as one space.
    words: String,
}

impl World {
    fn with(clusters: Vec<Value>) -> Self {
        Self { clusters, policies: Ok(Vec::new()), records: Vec::new(), present: None }
    }

    fn run(self, arguments: &str) -> Ran {
        let kubeconfig = stand_in::start(move |path| self.answer(path));
        let mut command = Command::new(env!("CARGO_BIN_EXE_quorate"));
        let output = command.args(arguments.split(' ')).env_clear().env("KUBECONFIG", kubeconfig.path()).output();
        let output = output.unwrap();
        let out = String::from_utf8(output.stdout).unwrap();
        let printed = out.clone() + &String::from_utf8(output.stderr).unwrap();
        let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
        Ran { code: output.status.code().unwrap(), out, words }
    }

    fn answer(&self, path: &[&str]) -> stand_in::Answer {
        let items: Vec<_> = match path {
            ["apis", _, _, "etcdpolicies"] => self.policies.clone()?,
            ["apis", _, _, "etcdclusters"] => self.clusters.clone(),
            ["apis", _, _, "namespaces", namespace, "etcdclusters"] => {
                self.clusters.iter().filter(|cluster| cluster["metadata"]["namespace"] == *namespace).cloned().collect()
            }
            ["apis", _, _, "namespaces", namespace, "etcdclusters", name] => {
                let is_named = |cluster: &&Value| {
                    cluster["metadata"]["namespace"] == *namespace && cluster["metadata"]["name"] == *name
                };
                return self.clusters.iter().find(is_named).map(Value::to_string).ok_or(404);
            }
            ["v1", _, _, "decisions"] => return Ok(lines(&self.records)),
            ["v1", _, _, "decisions", "now"] => return self.present.as_deref().map(lines).ok_or(404),
            ["v1", _, _, "snapshot"] => return Ok("{}".into()),
            _ => return Err(404),
        };
        Ok(json!({"metadata": {}, "items": items}).to_string())
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

impl Ran {
    #[track_caller]
    fn expect(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, code, "{}", self.words);
        for phrase in phrases {
            assert!(self.words.contains(phrase), "no `{phrase}` in:\n{}", self.words);
        }
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

fn condition(kind: &str, status: &str, reason: &str, message: &str) -> Value {
    json!({"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": SINCE})
}

fn cluster(namespace: &str, name: &str, policies: Value) -> Value {
    let member = json!({
        "name": format!("{name}-0"), "role": "voter", "ownership": "owned", "leader": true,
        "health": "healthy", "healthSince": SINCE, "outdated": false,
    });
    let status = json!({
        "observedGeneration": 2, "operator": "quorate/quorate", "members": [member], "policies": policies,
    });
    json!({"metadata": {"namespace": namespace, "name": name, "generation": 2}, "status": status})
}

/// Two gates hold an upgrade.
fn held_cluster() -> Value {
    let version = FieldChange { name: "version".into(), before: None, after: None };
    let change = ProposedChange { fields: vec![version], ..example::change() };
    let hold = |gate: &str, reason: &str, until| Hold {
        gate: gate.into(),
        change: change.clone(),
        reason: reason.into(),
        until,
        is_failure: false,
    };
    let waits = [hold("audit", "changes are frozen", None), hold("hours", "it is night", Some(1_704_182_400))];
    let mut cluster = cluster("default", "demo", json!([{"hook": "rollout", "name": "builtin"}]));
    let status = &mut cluster["status"];
    status["conditions"] = json!([
        condition("Ready", "False", "SpecPending", &waits[0].to_string()),
        condition("Available", "True", "ReadSucceeded", "1 of 1 voters are healthy"),
        condition("Held", "True", "Held", &waits[0].to_string()),
    ]);
    status["waitingFor"] = json!(waits.each_ref().map(Hold::to_string));
    status["holds"] = waits
        .iter()
        .map(|hold| {
            json!({
                "gate": hold.gate, "change": change.to_string(), "changeID": change.id, "reason": hold.reason,
                "until": hold.until.map(quorate_core::text::rfc3339),
            })
        })
        .collect();
    cluster
}

#[test]
fn a_held_cluster_reads_as_held_and_names_each_gate_once() {
    for (command, code) in [("status demo", 1), ("explain demo", 0)] {
        let ran = World::with(vec![held_cluster()]).run(command);
        ran.expect(
            code,
            &[
                "demo is Held, and all its members are healthy",
                "Held since 2024-01-01T12:00:00Z",
                "audit the edit of version edit-1a2b3c4d - changes are frozen",
                "hours the edit of version edit-1a2b3c4d 2024-01-02T08:00:00Z it is night",
                "waiting only for the gates",
            ],
        );
        assert_eq!(ran.out.matches("changes are frozen").count(), 1, "{}", ran.out);
        assert!(!ran.out.contains("not Ready"), "{}", ran.out);
        let json = World::with(vec![held_cluster()]).run(&format!("{command} -o json")).json();
        assert_eq!(json["holds"][1]["until"], "2024-01-02T08:00:00Z");
        assert_eq!(json["waitingFor"].as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_hold_hides_no_fault() {
    let mut unhealthy = held_cluster();
    unhealthy["status"]["members"][0]["health"] = json!("unhealthy");
    unhealthy["status"]["waitingFor"].as_array_mut().unwrap().push(json!("demo-0 is down"));
    World::with(vec![unhealthy]).run("explain demo").expect(0, &["demo is not Ready", "Waiting: demo-0 is down"]);

    let mut failed = held_cluster();
    failed["status"]["holds"][0]["failed"] = json!(true);
    failed["status"]["holds"][0]["reason"] = json!("it ran out of fuel");
    failed["status"]["conditions"].as_array_mut().unwrap().push(condition("Stalled", "True", "PolicyFailed", ""));
    let phrases = ["demo is not Ready", "It is Stalled (PolicyFailed)", "the gate failed: it ran out of fuel"];
    World::with(vec![failed]).run("status demo").expect(1, &phrases);
}

#[test]
fn neither_a_gates_answer_nor_a_hypothetical_one_is_a_step() {
    let record = |hook: &str, action: Value, reason: &str, input: Value| {
        json!({
            "format": 1, "time": example::NOW, "cluster": "default/demo", "hook": hook, "outcome": "done", "fuel": 1,
            "policy": {"name": "builtin", "digest": "", "settings": {}},
            "decision": {"action": action, "reason": reason}, "input": input,
        })
    };
    let restart = json!({"type": "restart", "target": "demo-0"});
    let records = vec![
        record("rollout", restart.clone(), "for real", json!({})),
        record("gate", json!({"type": "allow"}), "it is day", json!({"change": {}})),
        record("rollout", restart, "made up", json!({"facts": {"hypothetical": "true"}})),
    ];
    let run = |command| World { records: records.clone(), ..World::with(vec![held_cluster()]) }.run(command);
    let explained = run("explain demo -o json").json();
    assert_eq!(explained["steps"].as_array().unwrap().len(), 1);
    assert_eq!(explained["steps"][0]["decision"]["reason"], "for real");
    assert_eq!(explained["policies"][0]["latest"]["decision"]["reason"], "for real");
    run("decisions demo -o text").expect(0, &["allow the edit of the spec: it is day", "made up [hypothetical]"]);
}

fn wait(hook: &str, reason: &str) -> Value {
    json!({
        "format": 1, "time": example::NOW, "cluster": "default/demo", "hook": hook, "outcome": "noted", "fuel": 1,
        "policy": {"name": "builtin", "digest": "", "settings": {}},
        "decision": {"action": {"type": "wait"}, "reason": reason}, "input": {},
    })
}

#[test]
fn a_hook_is_chosen_before_the_last_records_are() {
    let records = vec![wait("rollout", "first"), wait("rollout", "second"), wait("a later hook", "third")];
    let run = |command| World { records: records.clone(), ..World::with(vec![held_cluster()]) }.run(command);
    assert_eq!(run("decisions demo --hook rollout --last 1").json(), records[1]);
    run("decisions demo --hook gate").expect(1, &["has no decision of the gate hook: --now asks"]);
    run("decisions demo --hook restart").expect(2, &["is not one of adoption"]);
}

#[test]
fn the_present_decisions_say_which_hooks_had_nothing_to_answer() {
    let present = vec![wait("rollout", "now"), wait("maintenance", "now")];
    let run = |command| World { present: Some(present.clone()), ..fleet() }.run(command);
    let all = run("decisions demo --now");
    assert_eq!(all.out, lines(&present));
    all.expect(0, &["demo has no object to claim", "demo is due no change"]);
    assert_eq!(run("decisions demo --now --hook rollout").words, present[0].to_string());
    run("decisions demo --now --hook gate").expect(1, &["error: no gate was asked"]);
    let ungated = World { present: Some(present), ..World::with(vec![held_cluster()]) };
    ungated.run("decisions demo --now --hook gate").expect(1, &["no policy serves the gate hook of demo"]);
}

#[test]
fn an_operator_that_cannot_be_asked_now_is_named_as_too_old() {
    fleet().run("decisions demo --now").expect(1, &["the operator is older than this command"]);
}

fn digest(digit: &str) -> String {
    format!("sha256:{}", digit.repeat(64))
}

/// The gate `hours` runs as two modules, and fails on one cluster.
fn fleet() -> World {
    let serving = |gate_digest: &str, problem: Option<&str>| {
        json!([
            {"hook": "rollout", "name": "builtin", "digest": digest("0")},
            {"hook": "gate", "name": "hours", "digest": digest(gate_digest), "problem": problem},
        ])
    };
    let mut clusters = vec![cluster("default", "demo", serving("1", Some("failed: it panicked")))];
    clusters.extend(["a", "b", "c", "d"].map(|name| cluster("shop", name, serving("2", None))));
    let hours = json!({
        "metadata": {"name": "hours"},
        "spec": {"hook": "gate", "mode": "Enforce"},
        "status": {
            "conditions": [condition("Ready", "True", "Loaded", ""), condition("Serving", "False", "Failing", "")],
            "digest": digest("2"), "clusters": 5,
            "failing": {"clusters": 1, "example": "default/demo", "message": "it panicked"},
        },
    });
    let slow = json!({
        "metadata": {"name": "slow"},
        "spec": {"hook": "rollout"},
        "status": {
            "conditions": [condition("Ready", "False", "FetchFailed", "it is gone"), condition("Serving", "False", "Superseded", "")],
            "digest": digest("3"), "superseded": [{"by": "fast", "clusters": 2, "examples": ["other/x"]}],
        },
    });
    let unseen = json!({"metadata": {"name": "unseen"}, "spec": {"hook": "gate", "mode": "Shadow"}});
    World { policies: Ok(vec![hours, slow, unseen]), ..World::with(clusters) }
}

#[test]
fn list_shows_each_policy_and_which_digest_runs_where() {
    fleet().run("policy list -A").expect(
        0,
        &[
            "hours gate Enforce sha256:222222222222 5 Failing",
            "slow rollout Enforce sha256:333333333333 0 Superseded",
            "unseen gate Shadow - 0 -",
            "hours is failing on default/demo: it panicked",
            "slow is not Ready (FetchFailed): it is gone",
            "slow is superseded by fast on other/x and 1 more",
            "gate hours sha256:111111111111 default/demo",
            "gate hours sha256:222222222222 shop/a, shop/b, shop/c and 1 more",
            "rollout builtin sha256:000000000000 default/demo, shop/a, shop/b and 2 more",
        ],
    );
    let json = fleet().run("policy list -n shop -o json").json();
    assert_eq!(json["policies"][0]["state"], "Failing");
    assert_eq!(json["policies"][1]["superseded"][0]["by"], "fast");
    let clusters = ["shop/a", "shop/b", "shop/c", "shop/d"];
    let gate = json!({"hook": "gate", "policy": "hours", "digest": digest("2"), "clusters": clusters, "problems": {}});
    assert_eq!(json["running"][0], gate);
}

#[test]
fn a_tenant_is_told_what_serves_their_own_clusters() {
    let as_tenant = |command| World { policies: Err(403), ..fleet() }.run(command);
    let phrases = [
        "you may not list EtcdPolicies",
        "gate hours sha256:111111111111 default/demo",
        "The gate policy hours on default/demo: failed: it panicked",
    ];
    as_tenant("policy list").expect(0, &phrases);
    let json = as_tenant("policy list -o json").json();
    assert_eq!(json["policies"], Value::Null);
    assert_eq!(json["running"][1]["clusters"], json!(["default/demo"]));
}

#[test]
fn list_tells_nothing_to_show_from_an_error() {
    let phrases = ["There is no EtcdPolicy.", "No policy serves an EtcdCluster in default (-A shows all namespaces)."];
    World::with(Vec::new()).run("policy list").expect(0, &phrases);
    World { policies: Err(500), ..fleet() }.run("policy list").expect(1, &["list the EtcdPolicies: refused"]);
}
