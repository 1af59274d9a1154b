//! What the API server refuses, and in what words.

use crate::support::*;

#[test]
fn a_bad_spec_is_refused_with_its_cause() {
    let space = Space::new("admission");
    let refusal = |name: &str, spec| {
        space.of("EtcdCluster").try_create(name, json!({"spec": Space::spec(spec)}), "&dryRun=All").unwrap_err().1
    };
    for (spec, cause) in [
        (json!({"version": null}), "spec.version: Required"),
        (json!({"version": "3.6"}), "such as 3.6.17"),
        (json!({"version": "3.4.30"}), "from 3.5.11 to 3.7"),
        (json!({"replicas": -1}), "greater than or equal to 0"),
        (json!({"replica": 3}), r#"unknown field "spec.replica""#),
        (json!({"storage": {"size": "1GB"}}), "spec.storage.size"),
        (json!({"storage": {"size": "1Mi"}}), "at least 64Mi"),
        (json!({"storage": {"medium": "Memory"}, "replicas": 0}), "would lose the data"),
        (
            json!({"options": {"autoCompactionMode": "revision", "autoCompactionRetention": "1h"}}),
            "a number of revisions",
        ),
        (json!({"extraArgs": ["--force-new-cluster"]}), "are the operator's"),
        (json!({"extraArgs": ["--log-level debug"]}), "--name=value"),
        (json!({"additionalMetadata": {"labels": {"etcd.quorate.dev/role": "x"}}}), "use another prefix"),
    ] {
        contains(&refusal("demo", spec), cause);
    }
    contains(&refusal(&"x".repeat(55), json!({})), "at most 54 characters");

    space.create("demo", json!({"paused": true}));
    let refusal = |spec| space.of("EtcdCluster").send("PATCH", "/demo", &json!({"spec": spec})).unwrap_err().1;
    contains(&refusal(json!({"storage": {"size": "512Mi"}})), "cannot shrink");
    contains(&refusal(json!({"storage": {"medium": "Memory"}})), "cannot be changed");
}

#[test]
fn the_examples_and_the_plain_manifests_are_admitted() {
    run(&format!("kubectl apply --dry-run=server -f {}", in_checkout("deploy/examples")));
    run(&format!(
        "kubectl apply --dry-run=server --server-side --force-conflicts -f {}",
        in_checkout("deploy/quorate.yaml")
    ));
}

#[test]
fn the_operators_own_pod_is_restricted() {
    let space = Space::new("restricted");
    let manifests = tempfile::NamedTempFile::new().unwrap();
    let render =
        format!("helm template probe {} -n {} --set crds.install=false", in_checkout("deploy/chart"), space.name);
    std::fs::write(&manifests, run(&render)).unwrap();
    run(&format!("kubectl apply --dry-run=server --warnings-as-errors -f {}", manifests.path().display()));
}
