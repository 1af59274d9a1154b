//! The settings of a source that its new spec keeps, and those that the plan lists instead.

use crate::shapes::Shape;
use quorate_manifests::source::{Findings, Surveyed};
use serde_json::{Value, json};

fn findings(shape: &Shape) -> Findings {
    shape.adopt().unwrap().findings
}

/// What is made of a StatefulSet after this change to the spec of its template, and so of its Pods.
fn with_pods(change: impl Fn(&mut Value)) -> Findings {
    let mut shape = Shape::stateful_set();
    shape.declare(change);
    findings(&shape)
}

fn pod_spec(findings: &Findings) -> &Value {
    &findings.manifest["spec"]["podTemplate"]["spec"]
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

#[test]
fn the_service_account_scheduler_runtime_class_and_pull_policy_are_kept() {
    let settings = json!({"serviceAccountName": "etcd", "schedulerName": "stork", "runtimeClassName": "kata"});
    let found = with_pods(|pod| {
        json_patch::merge(pod, &settings);
        pod["containers"][0]["imagePullPolicy"] = "Always".into();
    });
    let containers = json!({"containers": [{"name": "etcd", "imagePullPolicy": "Always"}]});
    assert_eq!(*pod_spec(&found), crate::merged(settings, containers));
    assert_eq!(found.notes, ["no Pod can be made without the ServiceAccount etcd: keep it"]);
}

#[test]
fn what_the_api_server_fills_in_makes_no_template() {
    let found = with_pods(|pod| {
        let defaults = json!({
            "schedulerName": "default-scheduler", "dnsPolicy": "ClusterFirst", "terminationGracePeriodSeconds": 30,
            "restartPolicy": "Always", "securityContext": {},
        });
        json_patch::merge(pod, &defaults);
        pod["containers"][0]["imagePullPolicy"] = "IfNotPresent".into();
    });
    assert_eq!(found.manifest["spec"].get("podTemplate"), None);
}

#[test]
fn an_image_that_changes_must_be_pulled() {
    let found = with_pods(|pod| {
        json_patch::merge(&mut pod["containers"][0], &json!({"image": "mine:1", "imagePullPolicy": "Never"}));
    });
    assert_eq!(*pod_spec(&found), Value::Null);
    assert_eq!(found.not_carried_over[1], "the pull policy Never, since the image changes");
}

#[test]
fn the_environment_is_kept_but_for_flags_passwords_and_files_that_go() {
    let own_name = |name| json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}});
    let kept = [
        own_name("WHO"),
        json!({"name": "OTEL_SERVICE_NAME", "value": "$(WHO)"}),
        json!({"name": "GOMAXPROCS", "valueFrom": {"resourceFieldRef": {"resource": "limits.cpu"}}}),
    ];
    let found = with_pods(|pod| {
        let etcd = &mut pod["containers"][0];
        etcd["env"] = json!(kept);
        push(&mut etcd["env"], own_name("POD_NAME"));
        for (name, value) in [
            ("ETCD_ROOT_PASSWORD", "hunter2"),
            ("ETCD_EXPERIMENTAL_COMPACTION_BATCH_LIMIT", "9"),
            ("COPY", "hunter2"),
            ("HTTPS_PROXY", "http://me:hunter3@proxy"),
            ("SSL_CERT_FILE", "/bundle/ca.crt"),
        ] {
            push(&mut etcd["env"], json!({"name": name, "value": value}));
        }
        push(&mut etcd["volumeMounts"], json!({"name": "bundle", "mountPath": "/bundle"}));
        push(&mut pod["volumes"], json!({"name": "bundle", "configMap": {"name": "bundle"}}));
    });
    assert_eq!(*pod_spec(&found), json!({"containers": [{"name": "etcd", "env": kept}]}));
    let losses = [
        "the files in /bundle",
        "the variable COPY, which may hold a password in plain text",
        "the variable HTTPS_PROXY, which may hold a password in plain text",
        "the variable SSL_CERT_FILE, which refers to what the next Pod does not have",
    ];
    assert_eq!(found.not_carried_over, losses);
    assert_eq!(found.manifest["spec"]["extraArgs"][1], "--experimental-compaction-batch-limit=9");
    assert!(!json!(found).to_string().contains("hunter"));
}

#[test]
fn probes_keep_their_timings_unless_those_would_do_harm() {
    let found = with_pods(|pod| {
        let script = json!({"command": ["/health.sh"]});
        let probes = json!({
            "startupProbe": {"exec": script, "periodSeconds": 5},
            "livenessProbe": {"exec": script, "initialDelaySeconds": 60, "periodSeconds": 30, "failureThreshold": 5},
            "readinessProbe": {"exec": script, "initialDelaySeconds": 60, "periodSeconds": 10, "timeoutSeconds": 5},
        });
        json_patch::merge(&mut pod["containers"][0], &probes);
    });
    let etcd = json!({
        "name": "etcd",
        "livenessProbe": {"initialDelaySeconds": 60, "periodSeconds": 30, "failureThreshold": 5},
        "readinessProbe": {"periodSeconds": 10, "timeoutSeconds": 5},
    });
    assert_eq!(pod_spec(&found)["containers"], json!([etcd]));
    let losses = [
        "the readiness probe's initial delay, which would keep a healthy member from clients",
        "the startup probe's timings, which would restart a busy member after 15s",
    ];
    assert_eq!(found.not_carried_over, losses);
}

#[test]
fn a_sidecar_keeps_its_volumes_under_names_that_are_free() {
    let mounts = |names: [&str; 3]| {
        Vec::from_iter(
            names.iter().zip(["/a", "/b", "/c"]).map(|(name, path)| json!({"name": name, "mountPath": path})),
        )
    };
    let found = with_pods(|pod| {
        pod["volumes"][0]["name"] = "store".into();
        pod["containers"][0]["volumeMounts"][0]["name"] = "store".into();
        push(&mut pod["volumes"], json!({"name": "tls", "secret": {"secretName": "client"}}));
        push(&mut pod["volumes"], json!({"name": "data", "emptyDir": {}}));
        push(&mut pod["volumes"], json!({"name": "unused", "emptyDir": {}}));
        push(
            &mut pod["containers"],
            json!({"name": "backup", "image": "b", "volumeMounts": mounts(["store", "tls", "data"])}),
        );
    });
    let mut renamed = mounts(["data", "adopted-tls", "adopted-data"]);
    renamed[0]["readOnly"] = true.into();
    let expected = json!({
        "containers": [{"name": "backup", "image": "b", "volumeMounts": renamed}],
        "volumes": [{"name": "adopted-tls", "secret": {"secretName": "client"}}, {"name": "adopted-data", "emptyDir": {}}],
    });
    assert_eq!(*pod_spec(&found), expected);
    assert_eq!(found.not_carried_over, [""; 0]);
}

#[test]
fn a_container_that_runs_as_root_still_may() {
    let tuner = json!({"name": "tune", "image": "t", "securityContext": {"runAsUser": 0}});
    let found = with_pods(|pod| pod["initContainers"] = json!([tuner]));
    assert_eq!(
        pod_spec(&found)["initContainers"][0]["securityContext"],
        json!({"runAsUser": 0, "runAsNonRoot": false})
    );
}

#[test]
fn what_a_webhook_injected_is_not_copied_but_the_request_for_it_is() {
    let mut shape = Shape::stateful_set();
    shape.declare(|pod| push(&mut pod["containers"], json!({"name": "exporter", "image": "e"})));
    let request = json!({"mesh.example/inject": "true"});
    shape.source["spec"]["template"]["metadata"]["annotations"] = request.clone();
    for pod in &mut shape.pods {
        pod["metadata"]["annotations"] = json!({"mesh.example/inject": "true", "mesh.example/status": "done"});
        pod["metadata"]["labels"]["mesh.example/mode"] = "on".into();
        let token = json!([{"name": "token", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}]);
        push(&mut pod["spec"]["containers"][0]["volumeMounts"], token[0].clone());
        pod["spec"]["containers"][1]["volumeMounts"] = token;
        push(&mut pod["spec"]["containers"], json!({"name": "proxy", "image": "p"}));
    }
    let found = findings(&shape);
    let spec = json!({"automountServiceAccountToken": true, "containers": [{"name": "exporter", "image": "e"}]});
    assert_eq!(found.manifest["spec"]["podTemplate"], json!({"metadata": {"annotations": request}, "spec": spec}));
    assert_eq!(found.manifest["spec"]["additionalMetadata"]["labels"], json!({"app": "etcd"}));
    let losses = [
        "the Pod annotation mesh.example/status",
        "the container proxy, which is not in the source's template: a webhook that injected it will do so again",
    ];
    assert_eq!(found.not_carried_over, losses);
}

#[test]
fn a_container_that_would_not_work_is_listed_with_the_reason() {
    for (list, container, reason) in [
        ("initContainers", json!({"volumeMounts": [{"name": "data", "mountPath": "/d"}]}), "prepares the old etcd"),
        ("initContainers", json!({"image": "quay.io/coreos/etcd:v3.6.17"}), "prepares the old etcd"),
        ("containers", json!({"command": ["etcdctl", "member", "add"]}), "changes the membership"),
        ("containers", json!({"volumeMounts": [{"name": "backups", "mountPath": "/b"}]}), "has a claim of its own"),
        ("containers", json!({"ports": [{"containerPort": 2381}]}), "listens on the port"),
        ("containers", json!({"args": ["--password=hunter2"]}), "may hold a password"),
    ] {
        let container = crate::merged(json!({"name": "extra", "image": "e"}), container);
        let found = with_pods(|pod| {
            pod["initContainers"] = json!([]);
            push(&mut pod[list], container.clone());
        });
        assert_eq!(*pod_spec(&found), Value::Null, "{container}");
        assert!(found.not_carried_over[0].starts_with(&format!("the container extra, which {reason}")), "{container}");
    }
}

#[test]
fn claims_keep_their_access_modes_and_what_their_template_says() {
    let mut shape = Shape::stateful_set();
    shape.declare(|_| {});
    let annotations = json!({"disk.example/iops": "9", "volume.beta.kubernetes.io/storage-class": "fast"});
    let metadata = json!({"name": "data", "labels": {"backup": "daily"}, "annotations": annotations});
    shape.source["spec"]["volumeClaimTemplates"] = json!([{"metadata": metadata, "spec": {"selector": {}}}]);
    for volume in &mut shape.volumes {
        volume["spec"]["accessModes"] = json!(["ReadWriteOncePod"]);
        volume["metadata"]["annotations"] = json!({"volume.kubernetes.io/selected-node": "node-1"});
    }
    let found = findings(&shape);
    let storage = json!({
        "size": "1Gi", "storageClassName": "fast", "accessModes": ["ReadWriteOncePod"],
        "labels": metadata["labels"], "annotations": {"disk.example/iops": "9"},
    });
    assert_eq!(found.manifest["spec"]["storage"], storage);
    assert_eq!(found.not_carried_over, ["the claims' selector, for new members"]);
}

#[test]
fn a_load_balancer_keeps_its_ports_and_stays_private() {
    let mut shape = Shape::bitnami();
    let port = |target| json!({"name": "client", "port": 12379, "targetPort": target, "nodePort": 30379});
    let settings = json!({"type": "LoadBalancer", "loadBalancerSourceRanges": ["10.0.0.0/8"]});
    let defaults =
        json!({"ports": [port(json!("etcd-client"))], "sessionAffinity": "None", "externalTrafficPolicy": "Cluster"});
    json_patch::merge(&mut shape.services[0]["spec"], &crate::merged(settings.clone(), defaults));
    shape.services[0]["metadata"]["annotations"] =
        json!({"lb.example/internal": "true", "meta.helm.sh/release-name": "a"});
    let rest = json!({"annotations": {"lb.example/internal": "true"}, "ports": [port(json!(2379))]});
    assert_eq!(findings(&shape).manifest["spec"]["service"], crate::merged(settings, rest));
}

#[test]
fn a_load_balancer_for_metrics_does_not_put_the_client_port_behind_one() {
    let mut shape = Shape::bitnami();
    let for_metrics = json!({"type": "LoadBalancer", "ports": [{"name": "metrics", "port": 2381, "targetPort": 2381}]});
    json_patch::merge(&mut shape.services[0]["spec"], &for_metrics);
    assert_eq!(findings(&shape).manifest["spec"].get("service"), None);
}

#[test]
fn a_budget_is_kept_where_it_asks_for_more_and_added_where_there_is_none() {
    let mut shape = Shape::stateful_set();
    json_patch::merge(
        &mut shape.budgets[0]["spec"],
        &json!({"minAvailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"}),
    );
    assert_eq!(
        findings(&shape).manifest["spec"]["disruptions"],
        json!({"budget": {"unhealthyPodEvictionPolicy": "AlwaysAllow"}})
    );
    let mut shape = Shape::kamaji();
    assert!(findings(&shape).notes.iter().any(|note| note.ends_with("set disruptions.budget.enabled to false")));
    shape.budgets = Shape::stateful_set().budgets;
    shape.budgets[0]["spec"]["maxUnavailable"] = 0.into();
    assert_eq!(findings(&shape).manifest["spec"]["disruptions"], json!({"budget": {"maxUnavailable": 0}}));
}

#[test]
fn the_names_that_a_new_certificate_would_lack_are_listed() {
    let notes = findings(&Shape::kamaji()).notes;
    assert!(notes.last().unwrap().ends_with("dnsNames: [etcd-server, etcd-server.shop.svc]"), "{notes:?}");
}

#[test]
fn a_server_certificate_that_leaves_no_room_for_a_new_member_is_listed() {
    let is_listed =
        |shape: &Shape| findings(shape).not_carried_over.iter().any(|loss| loss.contains("server certificate"));
    let mut shape = Shape::kamaji();
    assert!(is_listed(&shape));
    shape.answers.server_names.insert("*.etcd.shop.svc.cluster.local".into());
    assert!(!is_listed(&shape));
}

#[test]
fn a_manifest_with_no_pod_template_finds_the_members_up_to_date() {
    let mut shape = Shape::stateful_set();
    shape.declare(|pod| pod["serviceAccountName"] = json!("etcd"));
    let with_account = || shape.adopt().unwrap();
    let has_template =
        |surveyed: Surveyed| !surveyed.into_survey().unwrap().running.template.pod["podTemplate"].is_null();
    assert!(has_template(with_account()));
    let mut surveyed = with_account();
    surveyed.ignore_pod_template();
    assert!(!has_template(surveyed));
}

#[test]
fn a_template_that_the_operator_would_refuse_is_listed_and_the_source_still_adopted() {
    let proxy = json!({"name": "proxy", "image": "p", "ports": [{"containerPort": 2379}]});
    let found = with_pods(|pod| push(&mut pod["containers"], proxy.clone()));
    assert_eq!(*pod_spec(&found), Value::Null);
    assert!(found.not_carried_over[0].starts_with("its sidecars and its other Pod settings, since podTemplate.spec"));
}
