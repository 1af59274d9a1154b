//! What is made of a source that can be adopted.

use crate::shapes::{Shape, object, service};
use quorate_core::model::Survey;
use serde_json::{Value, json};

fn spec(shape: &Shape) -> Value {
    shape.adopt().unwrap().findings.manifest["spec"].take()
}

fn survey(shape: &Shape) -> Survey {
    shape.adopt().unwrap().into_survey().unwrap()
}

#[test]
fn a_stateful_set_is_described_with_etcds_defaults_written_out() {
    let findings = Shape::stateful_set().adopt().unwrap().findings;
    let spec = json!({
        "replicas": 2,
        "version": "3.6.17",
        "storage": {"size": "1Gi", "storageClassName": "fast"},
        "resources": {},
        "securityContext": {},
        "additionalMetadata": {"labels": {"app": "etcd"}, "annotations": {}},
        "options": {"quotaBackendBytes": "2Gi", "autoCompactionRetention": "0"},
        "extraArgs": ["--max-txn-ops=300"],
        "bootstrap": {"adopt": {"kind": "StatefulSet", "name": "etcd"}},
    });
    assert_eq!(findings.manifest["spec"], spec);
    assert_eq!(findings.manifest["metadata"]["labels"], json!({"team": "storage"}));
    assert_eq!(findings.deleted, ["PodDisruptionBudget etcd-budget (policy/v1)", "StatefulSet etcd (apps/v1)"]);
    assert_eq!(findings.not_carried_over, [""; 0]);
}

#[test]
fn the_survey_has_the_members_and_services_as_they_run() {
    let mut shape = Shape::stateful_set();
    shape.volumes.push(object("PersistentVolumeClaim", "data-etcd-4", None, json!({})));
    let survey = survey(&shape);
    let origin = json!({"host": "etcd-1.etcd.shop.svc", "data": {"claim": "data-etcd-1", "folder": "etcd"}});
    let member = json!({
        "name": "etcd-1", "created": 0, "role": "voter", "id": "0000000000000002", "started": true,
        "revision": "", "version": "3.6.17", "origin": origin,
    });
    assert_eq!(json!(survey.members[1]), member);
    assert_eq!(survey.running.replicas, 2);
    assert_eq!(survey.next, 5);

    let ports = json!([{"name": "client", "port": 2379, "targetPort": 2379}]);
    let stored = json!({"type": null, "clusterIP": "10.96.0.7", "ports": ports});
    assert_eq!(survey.source.services["etcd-client"], stored);
}

#[test]
fn a_bitnami_release_keeps_its_user_password_and_tokens() {
    let shape = Shape::bitnami();
    let spec = spec(&shape);
    let jwt = json!({"secretName": "token", "key": "jwt.pem", "options": "sign-method=RS256,ttl=10m"});
    let auth =
        json!({"enabled": true, "rootCredentialsSecretRef": {"name": "etcd"}, "passwordKey": "root", "jwt": jwt});
    assert_eq!(spec["auth"], auth);
    assert_eq!(spec["securityContext"], json!({"runAsUser": 1001, "fsGroup": 1001}));
    assert_eq!(spec["podTemplate"], json!({"spec": {"serviceAccountName": "etcd"}}));
    assert_eq!(spec["extraArgs"], json!(["--log-level=info"]));
    assert_eq!(spec["additionalMetadata"]["annotations"], json!({"prometheus.io/scrape": "true"}));
    assert_eq!(survey(&shape).members[0].origin.clone().unwrap().hooked_pod, Some("Pod/etcd-0".into()));
    let losses = [
        "the Pod annotation checksum/token",
        "the container volume-permissions, which prepares the old etcd or its data: the operator does that, and fsGroup \
         sets the volume's owner",
        "the image bitnami/etcd:3.6: etcd's own is used, unless you set spec.image",
        "the setting script-option",
        "the stop hook, which may remove its member: such Pods are replaced, never restarted",
        "the variable BITNAMI_DEBUG, which etcd does not read",
    ];
    assert_eq!(shape.adopt().unwrap().findings.not_carried_over, losses);
}

#[test]
fn a_password_in_a_variable_is_traced_to_its_secret() {
    let mut shape = Shape::stateful_set();
    let variable =
        json!({"name": "ETCD_ROOT_PASSWORD", "valueFrom": {"secretKeyRef": {"name": "etcd", "key": "root"}}});
    shape.declare(|pod| pod["containers"][0]["env"] = json!([variable]));
    let auth = json!({"enabled": true, "rootCredentialsSecretRef": {"name": "etcd"}, "passwordKey": "root"});
    assert_eq!(spec(&shape)["auth"], auth);
}

#[test]
fn a_legacy_cluster_keeps_auto_tls_and_its_options() {
    let findings = Shape::legacy().adopt().unwrap().findings;
    let options = json!({"quotaBackendBytes": "1020054732", "autoCompactionRetention": "5m", "snapshotCount": 10000});
    assert_eq!(findings.manifest["spec"]["options"], options);
    assert_eq!(findings.manifest["spec"]["tls"], json!({"peer": {"auto": {}}}));
    assert_eq!(findings.deleted, ["StatefulSet etcd (apps/v1)", "EtcdCluster etcd (etcd.aenix.io/v1alpha1)"]);
    let taken_over = [
        "Pod etcd-0",
        "Pod etcd-1",
        "PersistentVolumeClaim data-etcd-0",
        "PersistentVolumeClaim data-etcd-1",
        "Service etcd",
        "Service etcd-headless",
        "ConfigMap etcd-cluster-state",
        "PodDisruptionBudget etcd",
    ];
    assert_eq!(findings.taken_over, taken_over);
}

#[test]
fn a_cozystack_cluster_keeps_its_secrets() {
    let shape = Shape::cozystack();
    let tls = json!({
        "client": {
            "serverSecretRef": {"name": "server"},
            "operatorClientSecretRef": {"name": "operator", "caName": "server"},
        },
        "peer": {"secretRef": {"name": "peer", "keyKey": "key.pem", "caName": "server", "caKey": "peers.crt"}},
    });
    assert_eq!(spec(&shape)["tls"], tls);
    let survey = survey(&shape);
    assert_eq!(survey.next, 0);
    let deleted: Vec<_> = survey.source.to_delete.iter().map(|object| object.uid.as_str()).collect();
    assert_eq!(deleted, ["EtcdMember/etcd-qm4zt", "EtcdMember/etcd-b7k2x", "EtcdCluster/etcd"]);
}

#[test]
fn the_operators_certificate_is_its_predecessors_or_else_the_servers() {
    let legacy =
        json!({"security": {"tls": {"clientSecret": "old", "serverTrustedCASecret": "", "serverSecret": "ca"}}});
    for (source_spec, operator, server_ca) in [
        (legacy, "old", Some("ca")),
        (json!({"tls": {"client": {"certManager": {}}}}), "etcd-operator-client-tls", None),
        (json!({}), "server", None),
    ] {
        let mut shape = Shape::cozystack();
        shape.source["spec"] = source_spec;
        let client = &spec(&shape)["tls"]["client"];
        assert_eq!(client["operatorClientSecretRef"], json!({"name": operator, "caName": "server"}));
        assert_eq!(client["serverSecretRef"]["caName"].as_str(), server_ca);
    }
}

#[test]
fn a_user_may_name_another_secret() {
    let mut shape = Shape::cozystack();
    shape.changes = json!({"tls": {"client": {"operatorClientSecretRef": {"name": "mine"}}}});
    assert_eq!(spec(&shape)["tls"]["client"]["operatorClientSecretRef"]["name"], "mine");
}

#[test]
fn what_no_spec_can_say_is_listed() {
    let mut shape = Shape::stateful_set();
    shape.add_argument("--force-new-cluster --log-outputs=/log --listen-metrics-urls=http://0.0.0.0:9000");
    shape.pods[0]["spec"]["hostNetwork"] = true.into();
    shape.admits_peer = |host| host.starts_with("etcd-");
    let losses = [
        "the host's network",
        "the metrics port, which becomes 2381",
        "the peer certificate has no wildcard, so no member can be added or replaced: move to tls.peer.managed",
        "the setting force-new-cluster",
        "the setting log-outputs",
    ];
    assert_eq!(shape.adopt().unwrap().findings.not_carried_over, losses);
}

#[test]
fn someone_elses_service_is_left_alone() {
    let mut shape = Shape::stateful_set();
    shape.services.push(service("metrics", Some(&object("Monitor", "other", None, json!({}))), "10.96.0.9"));
    assert_eq!(Vec::from_iter(survey(&shape).source.services.into_keys()), ["etcd", "etcd-client"]);
}
