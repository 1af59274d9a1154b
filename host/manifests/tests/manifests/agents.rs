//! The agent's Pods, and what an EtcdSnapshot remembers of its file.

use crate::{merged, parse};
use quorate_core::model::*;
use quorate_manifests::{read, render};
use serde_json::{Value, json};

fn bucket() -> Location {
    let s3 = json!({"endpoint": "https://s3.example.com", "bucket": "b", "key": "/demo/", "credentialsSecretRef": {"name": "s3"}});
    let encryption = json!({"recipients": ["age1public"], "identitySecretRef": {"name": "private-key"}});
    read::location(&parse(json!({"s3": s3, "encryption": encryption}))).unwrap()
}

pub fn save() -> AgentTask {
    let source = DataSource {
        address: "10.0.0.1:2379".into(),
        server_name: None,
        cluster_id: EtcdId(1),
        incarnation: "this".into(),
        uid: "uid".into(),
        ancestors: Vec::new(),
    };
    AgentTask::Save { member: "demo-1".into(), source, destination: bucket(), name: "nightly".into() }
}

pub fn rehearse() -> AgentTask {
    let backup = Backup::File { file: bucket().join("a.db"), checksum: None };
    let version = "3.6.17".parse().unwrap();
    AgentTask::Rehearse(Restoration { backup, version, volume_bytes: None, needs_password: true })
}

/// For a spec that differs from the plainest one by this merge patch.
pub fn pod(change: Value, task: &AgentTask) -> Result<Value, String> {
    let spec = read::spec(&parse(merged(json!({"version": "3.6.17"}), change)));
    let (goal, template) = spec.wanted.as_ref().unwrap().goal(&Security::default());
    let stamp = Stamp {
        cluster: "demo".into(),
        incarnation: "this".into(),
        labels: goal.labels,
        annotations: goal.annotations,
    };
    let agent =
        AgentOrder::new("pod".into(), stamp.agent_metadata(Reference::default()), "quorate".into(), template, &spec);
    render::agent_pod(&Names::new("shop", "demo"), &agent, task).map(|pod| json!(pod)).map_err(|why| why.to_string())
}

pub fn containers(pod: &Value) -> impl Iterator<Item = &Value> {
    ["initContainers", "containers"].into_iter().filter_map(|list| pod["spec"][list].as_array()).flatten()
}

#[test]
fn every_container_has_limits_if_the_members_have() {
    for task in [save(), rehearse()] {
        let limited = pod(json!({"resources": {"limits": {"cpu": 1, "memory": "1Gi"}}}), &task).unwrap();
        for limits in containers(&limited).map(|container| &container["resources"]["limits"]) {
            assert!(limits["cpu"].is_string() && limits["memory"].is_string(), "{limits}");
        }
        assert!(
            containers(&pod(json!({}), &task).unwrap()).all(|container| container["resources"]["limits"].is_null())
        );
        let own = pod(json!({"agent": {"resources": {"limits": {"memory": "3Gi"}}}}), &task).unwrap();
        assert!(containers(&own).all(|container| container["resources"]["limits"] == json!({"memory": "3Gi"})));
    }
}

#[test]
fn only_a_pod_that_reads_backups_gets_the_private_key() {
    let has_key = |task| pod(json!({}), &task).unwrap()["spec"]["volumes"].to_string().contains("private-key");
    assert!(has_key(rehearse()) && !has_key(save()));
}

#[test]
fn the_template_and_the_additional_metadata_reach_each_of_the_agents_containers() {
    let proxy = json!([{"name": "HTTPS_PROXY", "value": "http://proxy:3128"}]);
    let template = json!({
        "metadata": {"labels": {"mesh": "off"}, "annotations": null},
        "spec": {"serviceAccountName": "backup", "containers": [{"name": "agent", "env": proxy}], "volumes": []},
    });
    let spec = json!({"additionalMetadata": {"labels": {"team": "a"}}, "agent": {"podTemplate": template}});
    let pod = pod(spec, &rehearse()).unwrap();
    let labels = &pod["metadata"]["labels"];
    assert_eq!([&labels["mesh"], &labels["team"], &labels[keys::CLUSTER]], ["off", "a", "demo"]);
    assert_eq!(pod["spec"]["serviceAccountName"], "backup");
    let proxied = containers(&pod).filter(|container| container["env"] == proxy).map(|container| &container["name"]);
    assert_eq!(Vec::from_iter(proxied), ["prepare", "finish"]);
    assert!(pod["spec"]["volumes"].to_string().contains("scratch"));
}

#[test]
fn a_template_that_would_break_the_agent_is_refused_by_name() {
    for (template, words) in [
        (json!({"metadata": {"name": "mine"}}), "metadata.name is the operator's"),
        (json!({"metadata": {"labels": {keys::INCARNATION: "x"}}}), keys::INCARNATION),
        (json!({"spec": {"restartPolicy": "Always"}}), "restartPolicy"),
        (json!({"spec": {"containers": [{"name": "agent", "args": []}]}}), "args"),
        (json!({"spec": {"containers": [{"name": "sidecar"}]}}), "initContainers"),
        (json!({"spec": {"nodeSelector": ["ssd"]}}), "spec.nodeSelector"),
        (json!({"spec": {"containers": "agent"}}), "spec.containers"),
        (json!({"spec": "none"}), "spec"),
        (json!({"serviceAccountName": "backup"}), "takes metadata and spec"),
    ] {
        let refusal = pod(json!({"agent": {"podTemplate": template}}), &save()).unwrap_err();
        assert!(refusal.contains("spec.agent.podTemplate") && refusal.contains(words), "{refusal}");
    }
}

#[test]
fn a_snapshot_finds_its_file_without_its_status_unless_it_has_another_name() {
    let named = |name: &str, patch: Value| {
        let resource = json!({"metadata": {"name": name}, "spec": {"clusterRef": {"name": "demo"}}});
        read::snapshot(&parse(merged(resource, patch)), |_| None).unwrap()
    };
    let artifact = Artifact { uri: "s3://b/demo/this/snapshots/a.db".into(), ..Artifact::default() };
    let patch = render::artifact_patch(&named("nightly", json!({})).object, &artifact, &bucket()).unwrap();
    assert_eq!(named("nightly", patch.clone()).file(), Some(bucket().join("this/snapshots/a.db")));
    assert_eq!(named("copy", patch).artifact, None);
}

#[test]
fn an_agent_has_no_label_that_members_avoid_each_other_by() {
    let selector = json!({"matchLabels": {"app": "etcd"}, "matchExpressions": [{"key": keys::CLUSTER, "operator": "In", "values": ["demo"]}]});
    let term = json!({"labelSelector": selector, "topologyKey": "kubernetes.io/hostname"});
    let affinity = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}});
    let spec = json!({"affinity": affinity, "additionalMetadata": {"labels": {"app": "etcd", "team": "a"}}});
    let labels = json!({"app.kubernetes.io/name": "quorate-agent", keys::CLUSTER: "demo.agent", "team": "a"});
    assert_eq!(pod(spec, &save()).unwrap()["metadata"]["labels"], labels);
}
