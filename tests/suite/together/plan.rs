//! `quorate plan` says what the operator then does.

use crate::support::*;
use std::process::Command;

const TRANSFER: &str = "transfer leadership ";

/// How the steps begin that the operator records an event for.
const TOLD_IN_EVENTS: [&str; 10] = [
    "restart ",
    TRANSFER,
    "add a learner",
    "join ",
    "promote ",
    "disown ",
    "retire ",
    "defragment ",
    "move ",
    "enable the downgrade",
];

/// A cluster that is kept as a file, and changed by `kubectl apply`.
pub struct Declared<'a> {
    pub cluster: Cluster<'a>,
    manifest: Value,
}

impl<'a> Declared<'a> {
    pub fn new(space: &'a Space, spec: Value) -> Self {
        let metadata = json!({"name": "demo", "namespace": space.name});
        let manifest = json!({"apiVersion": "etcd.quorate.dev/v1alpha1", "kind": "EtcdCluster", "metadata": metadata, "spec": Space::spec(spec)});
        let declared = Self { cluster: Cluster { space, name: "demo".into() }, manifest };
        declared.run("kubectl", &["apply"], &json!({})).exited(0);
        declared.cluster.ready();
        declared
    }

    fn run(&self, program: &str, arguments: &[&str], edit: &Value) -> Ran {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, merged(self.manifest.clone(), json!({"spec": edit})).to_string()).unwrap();
        Command::new(program).args(arguments).arg("-f").arg(file.path()).into()
    }

    pub fn plan(&self, edit: Value) -> Ran {
        self.run("quorate", &["plan"], &edit)
    }

    /// Plans the edit, applies it, and compares. Gives the steps.
    #[track_caller]
    pub fn goes_as_planned(&mut self, edit: Value) -> Vec<String> {
        let forecast: Value =
            serde_json::from_str(&self.run("quorate", &["plan", "-o", "json"], &edit).exited(0)).unwrap();
        assert_eq!(forecast["outcome"], "Reached", "{forecast}");
        let planned: Vec<_> = items(&forecast["steps"]).iter().map(|step| text(&step["summary"])).collect();
        let is_follower = |member: &&Value| member["leader"] != true;
        let followers: Vec<_> = items(&self.cluster.status()["members"])
            .iter()
            .filter(is_follower)
            .map(|member| text(&member["name"]))
            .collect();

        let earlier = self.events().len();
        self.run("kubectl", &["apply"], &edit).exited(0);
        self.cluster.ready();
        let taken = self.events().split_off(earlier);
        let mut expected = comparable(&planned, &followers);
        let mut actual = comparable(&taken, &followers);
        // An outage ends in an election, and whether leadership must then move depends on who has won.
        let has_outage = items(&forecast["steps"]).iter().any(|step| step["outage"] == true);
        if has_outage {
            expected.retain(|step| !step.starts_with(TRANSFER));
            actual.retain(|step| !step.starts_with(TRANSFER));
        }
        assert_eq!(expected, actual, "{edit}: {planned:#?} {taken:#?}");
        self.manifest = merged(self.manifest.clone(), json!({"spec": edit}));
        planned
    }

    /// Oldest first, and without the policy's reason.
    fn events(&self) -> Vec<String> {
        let events = self.cluster.space.events();
        let notes = events.lines().filter_map(|line| line.split_once(": ")).map(|(_, note)| note);
        notes.map(|note| note.split(" (").next().unwrap().into()).collect()
    }
}

/// Followers are numbered in the order in which they come up, and a request that was sent again counts once.
fn comparable(steps: &[String], followers: &[String]) -> Vec<String> {
    let mut seen = Vec::new();
    let mut comparable = Vec::new();
    for step in steps.iter().filter(|step| TOLD_IN_EVENTS.iter().any(|start| step.starts_with(start))) {
        let mut step = step.clone();
        if let Some(follower) = followers.iter().find(|follower| step.split(' ').any(|word| word == *follower)) {
            if !seen.contains(follower) {
                seen.push(follower.clone());
            }
            let place = seen.iter().position(|other| other == follower).unwrap();
            step = step.replace(follower, &format!("follower-{place}"));
        }
        comparable.push(step);
    }
    comparable.dedup();
    comparable
}

#[test]
fn a_plan_tells_of_steps_holds_outages_and_refusals_and_changes_nothing() {
    let space = Space::new("plan");
    space.roll_briskly();
    let mut demo = Declared::new(&space, json!({"replicas": 1, "version": "3.5.36"}));
    let before = demo.cluster.object()["metadata"]["generation"].clone();
    let pods = demo.cluster.processes();
    contains(&demo.plan(json!({})).exited(0), "No step is needed");
    contains(&demo.plan(json!({"version": "3.6.17"})).exited(0), "restart demo-0    OUTAGE");

    contains(&demo.plan(json!({"replcas": 3})).exited(1), "unknown field");
    contains(&demo.plan(json!({"version": "3.7.4"})).exited(1), "cannot skip a minor version");
    contains(&demo.plan(json!({"priorityClassName": "no-such-class"})).exited(1), "no PriorityClass");
    let missing_secret = json!({"tls": {"client": {"serverSecretRef": {"name": "absent"}}}});
    contains(&demo.plan(missing_secret).exited(1), "the Secret absent does not exist");

    let gate = space.policy("gate", "builtin", json!({"approval": {}}));
    let held = demo.plan(json!({"replicas": 2})).exited(0);
    contains(&held, &format!("1. accept the spec\n       held by the gate {gate}"));
    contains(&held, "promote demo-1");
    api::all("EtcdPolicy").delete(&gate);
    assert_eq!((&demo.cluster.object()["metadata"]["generation"], demo.cluster.processes()), (&before, pods));

    demo.cluster.client().put("key", "kept");
    let walk = demo.goes_as_planned(json!({"version": "3.7.4", "intermediateVersions": [{"version": "3.6.17"}]}));
    assert_eq!(walk.iter().filter(|step| *step == "restart demo-0").count(), 2);
    assert_eq!(demo.cluster.status()["version"], "3.7.4");
    assert_eq!(demo.cluster.client().get("key").as_deref(), Some("kept"));
}
