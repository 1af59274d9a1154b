//! What a release rendered must still render the same: a new hash restarts every member, and a Pod that is made again
//! must find its data, its name and its certificates where they were.

use crate::{RELEASES, lines};
use quorate_api::agent::Task;
use quorate_core::model::{
    AgentOrder, Boot, Bump, Endpoint, Ledger, Location, Names, PodOrder, Reference, RestoreFrom, Routing, Stamp, keys,
};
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
        let template_hash = &ledger.member(member).unwrap().template;
        PodOrder {
            member: member.into(),
            owner: self.get("owner"),
            stamp: Stamp::new(&names.cluster, &ledger),
            hash: template_hash.clone(),
            template: ledger.templates[template_hash].clone(),
            serving: self.0["serving"] == true,
            host: ledger.host(&names, member),
            data: ledger.data_path(member),
        }
    }

    fn agent(&self, name: String) -> AgentOrder {
        let (names, ledger) = self.cluster();
        AgentOrder {
            name,
            metadata: Stamp::new(&names.cluster, &ledger).agent_metadata(self.get("owner")),
            image: self.get("image"),
            template: ledger.goal_template().unwrap().clone(),
        }
    }

    fn file(&self) -> Location {
        read::location(&self.get("file")).unwrap()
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
        let mut output = match read::wanted(&spec).map(|wanted| wanted.goal(&case.get("security"))) {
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
        let owner = if case.get("owned") { Some(cluster.clone()) } else { None };
        let boot =
            Boot { existing: case.text("initialClusterState") == "existing", peers: case.get("initialClusters") };
        let stamp = Stamp::new(&names.cluster, &ledger);
        let of_child = stamp.metadata(Some(cluster));
        let service = |name: &String| {
            let inherited = ledger.source.as_ref().and_then(|source| source.services.get(name));
            render::service(name, &of_child, &Routing::wanted(&names, &ledger, name), inherited).unwrap()
        };
        let of_member = stamp.member_object_metadata(&member.name, owner);
        json!({
            "member": render::member(&names, &member.name, &of_member, &ledger.data_path(&member.name).claim),
            "claim": render::volume(&member.name, &stamp.volume_metadata(&member), &ledger.goal.storage),
            "configMap": render::config_map(&names.config_map(), &of_child, &boot, None),
            "services": Vec::from_iter(ledger.services(&names).iter().map(service)),
            "budget": render::budget(&names.cluster, &of_child, &stamp.voters(), case.get("minAvailable")),
        })
    });
}

#[test]
fn old_tasks_give_the_same_agent_pods() {
    assert_rendered("tasks", |case| {
        let (names, _) = case.cluster();
        let agent = case.agent(case.get("podName"));
        let pod = match case.get("task") {
            Task::Save { member, host, .. } => {
                render::save_pod(&names, &agent, &Endpoint { address: member, server_name: host }, &case.file())
            }
            Task::Prune { size, .. } => render::prune_pod(&names, &agent, &case.file(), size),
            Task::Prepare { .. } | Task::Finish { .. } => panic!("those are parts of a restore"),
        };
        json!(pod.unwrap())
    });
}

#[test]
fn old_restores_give_the_same_agent_pods() {
    assert_rendered("restores", |case| {
        let (names, ledger) = case.cluster();
        let mut agent = case.agent(names.restore_pod());
        let mark = format!("{}/{}", ledger.incarnation, case.0["generation"]);
        agent.metadata.annotations.insert(keys::RESTORING.into(), mark);
        let from = match case.get("survivor") {
            Some(data) => RestoreFrom::Survivor(data),
            None => RestoreFrom::File { file: case.file(), checksum: case.get("checksum") },
        };
        let bump = Bump { by: 1_000_000_000, assumes: None };
        json!(render::restore_pod(&agent, &case.order(), &from, &bump).unwrap())
    });
}
