//! What a release rendered must still render the same: a new hash restarts every member, and a Pod that is made again
//! must find its data, its name and its certificates where they were.

use crate::{RELEASES, lines};
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use quorate_core::observation::Boot;
use quorate_core::step::PodOrder;
use quorate_manifests::render::{Agent, Seed};
use quorate_manifests::{read, render};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// The fields whose presence means something even when they are empty.
const MEANINGFUL_WHEN_EMPTY: [&str; 3] = ["emptyDir", "labelSelector", "namespaceSelector"];

/// One line of a file: an input, and the `output` that the release made of it.
struct Case(Value);

impl Case {
    fn get<T: DeserializeOwned>(&self, field: &str) -> T {
        T::deserialize(&self.0[field]).unwrap()
    }

    fn text(&self, field: &str) -> &str {
        self.0[field].as_str().unwrap()
    }

    fn cluster(&self) -> (Names, Ledger) {
        let ledger: Ledger = self.get("ledger");
        let (namespace, name) = ledger.cluster.split_once('/').unwrap();
        (Names::new(namespace, name), ledger)
    }

    fn order(&self) -> PodOrder {
        let (names, ledger) = self.cluster();
        let member = self.text("member");
        let template_hash = &ledger.seat(member).unwrap().revision;
        PodOrder {
            member: member.into(),
            owner: self.get("owner"),
            incarnation: ledger.incarnation.clone(),
            revision: template_hash.clone(),
            template: ledger.templates[template_hash].clone(),
            labels: ledger.goal.labels.clone(),
            annotations: ledger.goal.annotations.clone(),
            serving: self.0["serving"] == true,
            host: ledger.host(&names, member),
            data: ledger.data_path(member),
        }
    }
}

fn cases(file: &str) -> Vec<Case> {
    let lines = RELEASES.iter().flat_map(|release| lines(release, &format!("rendered/{file}.jsonl")));
    let cases: Vec<Case> = lines.map(Case).collect();
    assert!(!cases.is_empty());
    cases
}

/// The API server takes null, an empty list and an empty map to be absent.
fn without_blanks(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_blanks).collect(),
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| (key, without_blanks(field)));
            fields.filter(|(key, field)| !is_blank(key, field)).collect()
        }
        _ => value.clone(),
    }
}

fn is_blank(key: &str, field: &Value) -> bool {
    match field {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty() && !MEANINGFUL_WHEN_EMPTY.contains(&key),
        _ => field.is_null(),
    }
}

fn assert_rendered(file: &str, render: impl Fn(&Case) -> Value) {
    for case in cases(file) {
        assert_eq!(without_blanks(&render(&case)), without_blanks(&case.0["output"]), "{}", case.text("name"));
    }
}

/// These are stored and hashed, so even an empty field counts.
#[test]
fn old_specs_give_the_same_templates_and_hashes() {
    for case in cases("templates") {
        let spec = case.get("spec");
        let mut output = match read::wanted(&spec, case.get("security")) {
            Ok((goal, template)) => json!({"goal": goal, "template": template}),
            Err(why) => json!({"error": why}),
        };
        output["securityAskedFor"] = json!(read::security_asked_for(&spec));
        assert_eq!(output, case.0["output"], "{}", case.text("name"));
    }
}

#[test]
fn old_ledgers_give_the_same_member_pods() {
    assert_rendered("pods", |case| {
        let (names, _) = case.cluster();
        json!(render::pod(&names, &case.order()).unwrap())
    });
}

#[test]
fn old_ledgers_give_the_same_objects_around_the_pods() {
    assert_rendered("objects", |case| {
        let (names, ledger) = case.cluster();
        let cluster =
            Reference { kind: "EtcdCluster".into(), name: names.cluster.clone(), uid: case.get("clusterUID") };
        let member = Reference { kind: "EtcdMember".into(), name: case.get("member"), uid: case.get("memberUID") };
        let owner = if case.get("owned") { Some(&cluster) } else { None };
        let boot =
            Boot { existing: case.text("initialClusterState") == "existing", peers: case.get("initialClusters") };
        let services = render::services(&names, &ledger, &cluster).unwrap();
        json!({
            "member": render::member(&names, &ledger, &member.name, owner),
            "claim": render::volume(&names, &ledger, &member),
            "configMap": render::config_map(&names, &ledger, &cluster, &boot),
            "services": Vec::from_iter(services.iter().map(|service| &service.manifest)),
            "budget": render::budget(&names, &ledger, &cluster, case.get("minAvailable")).manifest,
        })
    });
}

#[test]
fn old_tasks_give_the_same_agent_pods() {
    assert_rendered("tasks", |case| {
        let (names, ledger) = case.cluster();
        let agent = Agent { image: case.text("image"), names: &names, template: ledger.goal_template().unwrap() };
        json!(agent.task_pod(case.text("podName"), &case.get("owner"), &case.get("file"), &case.get("task")).unwrap())
    });
}

#[test]
fn old_restores_give_the_same_agent_pods() {
    assert_rendered("restores", |case| {
        let (names, ledger) = case.cluster();
        let agent = Agent { image: case.text("image"), names: &names, template: ledger.goal_template().unwrap() };
        let seed = match case.get("survivor") {
            Some(data) => Seed::Survivor(data),
            None => Seed::File(case.get("file"), case.get("checksum")),
        };
        json!(agent.restore_pod(&case.get("owner"), &case.order(), seed, case.get("generation")).unwrap())
    });
}
