//! What the chart's values come to. Nothing is installed: the API server only checks it.

use crate::support::*;

/// Every object of a second release, as the API server would store it.
fn rendered(values: Value, flags: &str) -> Vec<Value> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file").display().to_string();
    std::fs::write(&file, values.to_string()).unwrap();
    let chart = in_checkout("deploy/chart");
    let manifests = run(&format!(
        "helm template second {chart} -n default --kube-version 1.34.0 --set crds.install=false -f {file} {flags}"
    ));
    std::fs::write(&file, manifests).unwrap();
    let list: Value = serde_json::from_str(&run(&format!("kubectl apply --dry-run=server -o json -f {file}"))).unwrap();
    items(&list["items"]).into()
}

fn pod(objects: &[Value]) -> Value {
    objects.iter().find(|object| object["kind"] == "Deployment").unwrap()["spec"]["template"].clone()
}

#[test]
fn the_chart_names_a_user_unless_the_platform_assigns_one() {
    let ids = |values, flags| {
        let values = merged(json!({"moduleCache": {"claimName": "modules"}}), values);
        let context = pod(&rendered(values, flags))["spec"]["securityContext"].take();
        assert_eq!(context["runAsNonRoot"], true);
        ["runAsUser", "runAsGroup", "fsGroup"].map(|field| context[field].as_i64())
    };
    let on_openshift = "--api-versions security.openshift.io/v1";
    assert_eq!(ids(json!({}), ""), [Some(65532); 3]);
    assert_eq!(ids(json!({}), on_openshift), [None; 3]);
    assert_eq!(ids(json!({"assignedUser": true}), ""), [None; 3]);
    assert_eq!(ids(json!({"assignedUser": false}), on_openshift), [Some(65532); 3]);
    let own = json!({"podSecurityContext": {"runAsUser": 1_000_680_000}});
    assert_eq!(ids(own, on_openshift), [Some(1_000_680_000), None, None]);
}

#[test]
fn a_platforms_settings_reach_every_object_that_they_are_for() {
    let values = json!({
        "commonLabels": {"team": "platform", "app.kubernetes.io/name": "not this"},
        "podLabels": {"team": "etcd"},
        "serviceAccount": {"create": false, "name": "theirs"},
        "securityContext": {"readOnlyRootFilesystem": false},
        "proxy": {"httpsProxy": "http://proxy:3128", "noProxy": ".svc,10.0.0.0/8"},
        "extraEnv": [{"name": "TZ", "value": "UTC"}],
        "extraContainers": [{"name": "logs", "image": "logs"}],
        "initContainers": [{"name": "wait", "image": "wait"}],
        "schedulerName": "other",
        "networkPolicy": {"enabled": true, "metricsFrom": [{"podSelector": {}}], "extraEgress": [{"ports": [{"port": 3128}]}]},
    });
    let objects = rendered(values, "");
    for object in &objects {
        assert_eq!(object["metadata"]["labels"]["team"], "platform", "{object}");
        assert_eq!(object["metadata"]["labels"]["app.kubernetes.io/name"], "quorate", "{object}");
        assert_ne!(object["kind"], "ServiceAccount");
        assert!(items(&object["subjects"]).iter().all(|subject| subject["name"] == "theirs"), "{object}");
    }
    let policy = &objects.iter().find(|object| object["kind"] == "NetworkPolicy").unwrap()["spec"];
    assert_eq!(policy["ingress"][0]["from"], json!([{"podSelector": {}}]));
    assert_eq!(items(&policy["egress"]).last().unwrap()["ports"][0]["port"], 3128);

    let pod = pod(&objects);
    let spec = &pod["spec"];
    let names = |list: &Value| items(list).iter().map(|item| text(&item["name"])).collect::<Vec<_>>();
    assert_eq!(pod["metadata"]["labels"]["team"], "etcd");
    assert_eq!([&spec["serviceAccountName"], &spec["schedulerName"]], ["theirs", "other"]);
    assert_eq!(names(&spec["initContainers"]), ["wait"]);
    assert_eq!(names(&spec["containers"]), ["operator", "logs"]);
    assert_eq!(names(&spec["containers"][0]["env"]), ["POD_NAME", "NODE_NAME", "HTTPS_PROXY", "NO_PROXY", "TZ"]);
    let security = &spec["containers"][0]["securityContext"];
    assert_eq!([&security["readOnlyRootFilesystem"], &security["allowPrivilegeEscalation"]], [false, false]);
}
