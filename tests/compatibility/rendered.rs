//! What a release rendered must still render the same: a new hash restarts every member, and a Pod that is made again
//! must find its data, its name and its certificates where they were.

use crate::{RELEASES, folder, lines};
use quorate_core::model::{
    AgentOrder, AgentTask, Backup, Boot, Bump, DataSource, EtcdId, Ledger, Location, Names, PodOrder, Reference,
    Restoration, RestoreFrom, Routing, Spec, Stamp,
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
            placement: Default::default(),
        }
    }

    fn agent(&self, name: String) -> AgentOrder {
        let (names, ledger) = self.cluster();
        let metadata = Stamp::new(&names.cluster, &ledger).agent_metadata(self.get("owner"));
        let template = ledger.goal_template().unwrap().clone();
        AgentOrder::new(name, metadata, self.get("image"), template, &Spec::unreadable(String::new()))
    }

    fn file(&self) -> Location {
        read::location(&self.get("file")).unwrap()
    }
}

/// A release has a file only where it has added something to render.
fn cases(file: &str) -> Vec<Case> {
    let file = format!("rendered/{file}.jsonl");
    let releases = RELEASES.iter().filter(|release| folder(release).join(&file).exists());
    let lines = releases.flat_map(|release| lines(release, &file));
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
        // The kubelet takes the two alike, and a namespace that assigns users takes only the absent one.
        Value::Bool(false) => key == "runAsNonRoot",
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
        let mut objects = json!({
            "member": render::member(&names, &member.name, &of_member, &ledger.data_path(&member.name).claim),
            "claim": render::volume(&member.name, &stamp.volume_metadata(&member), &ledger.goal.storage),
            "configMap": render::config_map(&names.config_map(), &of_child, &boot, None),
            "services": Vec::from_iter(ledger.services(&names).iter().map(service)),
            "budget": render::budget(&names.cluster, &of_child, &stamp.voters(), case.get("minAvailable")),
        });
        take_protection_off(&mut objects);
        objects
    });
}

/// Each of those objects has since gained these annotations, which the operator adds to existing ones in place.
fn take_protection_off(objects: &mut Value) {
    let added =
        ["argocd.argoproj.io/sync-options", "argocd.argoproj.io/compare-options", "kustomize.toolkit.fluxcd.io/prune"];
    match objects {
        Value::Array(list) => list.iter_mut().for_each(take_protection_off),
        Value::Object(by_name) if !by_name.contains_key("metadata") => {
            by_name.values_mut().for_each(take_protection_off);
        }
        object => {
            let annotations = object["metadata"]["annotations"].as_object_mut().unwrap();
            added.iter().for_each(|key| assert!(annotations.remove(*key).is_some(), "it lacks {key}"));
        }
    }
}

/// An agent's Pod is made for one task, by the release whose image it runs. So only what users' policies, quotas and
/// volumes depend on has to stay: who it runs as and where, the store that it mounts, and what etcdutl is told.
fn lasting_parts(pod: &Value) -> Value {
    let mut spec = pod["spec"].clone();
    let spec = spec.as_object_mut().unwrap();
    let volumes = spec.remove("volumes").unwrap();
    let is_for_data = |volume: &&Value| volume["name"] == "store" || volume["name"] == "data";
    let volumes: Vec<_> = volumes.as_array().unwrap().iter().filter(is_for_data).collect();
    let etcdutl = spec.remove("initContainers").map(|steps| json!([steps[1]["image"], steps[1]["args"]]));
    let security = spec.remove("containers").unwrap()[0]["securityContext"].take();
    without_blanks(&json!([pod["metadata"]["ownerReferences"], spec, volumes, etcdutl, security]))
}

fn assert_agents_last(file: &str, task: impl Fn(&Case) -> AgentTask) {
    for case in cases(file) {
        let pod = render::agent_pod(&case.cluster().0, &case.agent("agent".into()), &task(&case)).unwrap();
        assert_eq!(lasting_parts(&json!(pod)), lasting_parts(&case.0["output"]), "{}", case.text("name"));
    }
}

#[test]
fn old_tasks_give_agent_pods_that_run_as_before() {
    assert_agents_last("tasks", |case| {
        let file = case.file();
        let folder = file.path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let destination = Location { path: folder.into(), store: file.store };
        if case.0["task"]["save"].is_null() {
            return AgentTask::Prune { destination, path: "a.db".into(), size: 0, log: None };
        }
        let source = DataSource {
            address: "10.0.0.1:2379".into(),
            server_name: None,
            cluster_id: EtcdId(1),
            incarnation: case.cluster().1.incarnation,
            uid: "uid".into(),
            ancestors: Vec::new(),
        };
        AgentTask::Save { member: "demo-1".into(), source, destination, name: "a".into() }
    });
}

#[test]
fn old_restores_give_agent_pods_that_run_as_before() {
    assert_agents_last("restores", |case| {
        let founder = Box::new(case.order());
        let from = match case.get("survivor") {
            Some(data) => RestoreFrom::Survivor(data),
            None => RestoreFrom::Backup(Restoration {
                backup: Backup::File { file: case.file(), checksum: case.get("checksum") },
                version: founder.template.version,
                volume_bytes: None,
                needs_password: false,
            }),
        };
        AgentTask::Restore { founder, from, bump: Bump { by: 1_000_000_000, assumes: None } }
    });
}
