//! `spec.podTemplate`: what it makes of a Pod, what the agent's Pods inherit, and what is refused.

use crate::agents::{self, containers, rehearse, save};
use crate::fields::{Rendered, order};
use crate::{merged, parse};
use quorate_core::model::{AgentOrder, Metadata, Names, Spec, keys};
use quorate_manifests::{read, render};
use serde_json::{Value, json};

fn in_pod(spec: Value) -> Value {
    json!({"spec": spec})
}

fn in_etcd(fields: Value) -> Value {
    in_pod(json!({"containers": [merged(json!({"name": "etcd"}), fields)]}))
}

fn rendered(template: Value) -> Rendered {
    Rendered::with(json!({"podTemplate": template}))
}

fn push(list: &mut Value, item: Value) {
    list.as_array_mut().unwrap().push(item);
}

/// With each setting that public values files use.
fn everything() -> Value {
    let etcd = json!({
        "name": "etcd",
        "imagePullPolicy": "Always",
        "env": [{"name": "TZ", "value": "UTC"}],
        "envFrom": [{"prefix": "OTEL_", "configMapRef": {"name": "tracing"}}],
        "livenessProbe": {"periodSeconds": 30},
        "readinessProbe": {"httpGet": {"path": "/readyz"}, "timeoutSeconds": 9},
        "lifecycle": {"preStop": {"sleep": {"seconds": 5}}},
        "ports": [{"containerPort": 2379, "hostPort": 12379}, {"containerPort": 6060, "name": "debug"}],
        "volumeMounts": [{"name": "scratch", "mountPath": "/var/lib/etcd-scratch"}],
        "securityContext": {"capabilities": {"add": ["IPC_LOCK"]}},
    });
    let reader = json!({"name": "reader", "image": "reader", "volumeMounts": [{"name": "data", "mountPath": "/data", "readOnly": true}]});
    let chown = json!({"name": "chown", "image": "shell", "volumeMounts": [{"name": "data", "mountPath": "/data"}]});
    json!({
        "metadata": {"labels": {"team": "storage"}, "annotations": {"prometheus.io/scrape": "true"}},
        "spec": {
            "containers": [reader, etcd],
            "initContainers": [chown, {"name": "proxy", "image": "proxy", "restartPolicy": "Always"}],
            "volumes": [{"name": "scratch", "emptyDir": {}}],
            "serviceAccountName": "etcd",
            "automountServiceAccountToken": true,
            "schedulerName": "volcano",
            "runtimeClassName": "gvisor",
            "securityContext": {"supplementalGroups": [4]},
        },
    })
}

#[test]
fn a_template_changes_what_it_names_and_nothing_else() {
    let template = everything();
    let given = &template["spec"];
    let Rendered { template_hash, pod } = rendered(template.clone());

    let with_startup_probe = json!({"spec": {"containers": [{"name": "etcd", "startupProbe": {"periodSeconds": 1}}]}});
    let mut expected = rendered(with_startup_probe).pod;
    expected["metadata"]["annotations"][keys::TEMPLATE] = json!(template_hash);
    json_patch::merge(&mut expected["metadata"], &template["metadata"]);
    let spec = &mut expected["spec"];
    for field in
        ["initContainers", "serviceAccountName", "automountServiceAccountToken", "schedulerName", "runtimeClassName"]
    {
        spec[field] = given[field].clone();
    }
    spec["securityContext"]["supplementalGroups"] = json!([4]);
    push(&mut spec["volumes"], json!({"name": "scratch", "emptyDir": {}}));
    push(&mut spec["containers"], given["containers"][0].clone());
    let etcd = &mut spec["containers"][0];
    etcd["imagePullPolicy"] = json!("Always");
    push(&mut etcd["env"], json!({"name": "TZ", "value": "UTC"}));
    etcd["envFrom"] = given["containers"][1]["envFrom"].clone();
    etcd["livenessProbe"]["periodSeconds"] = json!(30);
    etcd["readinessProbe"]["timeoutSeconds"] = json!(9);
    etcd["lifecycle"]["preStop"]["sleep"]["seconds"] = json!(5);
    etcd["ports"][0]["hostPort"] = json!(12379);
    push(&mut etcd["ports"], json!({"containerPort": 6060, "name": "debug"}));
    push(&mut etcd["volumeMounts"], json!({"name": "scratch", "mountPath": "/var/lib/etcd-scratch"}));
    etcd["securityContext"]["capabilities"]["add"] = json!(["IPC_LOCK"]);
    assert_eq!(pod, expected);
}

/// If this changes, upgrading the operator restarts every cluster that has a template.
#[test]
fn a_template_is_stored_as_it_was_written() {
    let template = everything();
    let stored = order(json!({"podTemplate": template})).template.pod;
    assert_eq!(stored, json!({"podTemplate": template, "volumeBytes": 1 << 30}));
}

#[test]
fn a_variable_replaces_the_operators_whole_and_comes_after_those_that_it_may_refer_to() {
    let from_field = json!({"name": "GOMAXPROCS", "valueFrom": {"resourceFieldRef": {"resource": "requests.cpu"}}});
    let variables = json!([{"name": "HEAP", "value": "1GiB"}, {"name": "GOMEMLIMIT", "value": "$(HEAP)"}, from_field]);
    let limits = json!({"limits": {"cpu": 4, "memory": "4Gi"}});
    let pod = Rendered::with(json!({"resources": limits, "podTemplate": in_etcd(json!({"env": variables}))})).pod;
    assert_eq!(json!(pod["spec"]["containers"][0]["env"].as_array().unwrap()[2..]), variables);
}

#[test]
fn a_template_that_says_nothing_restarts_nothing() {
    let plain = Rendered::with(json!({})).template_hash;
    for template in [
        json!({}),
        json!({"metadata": {"labels": {}}, "spec": {"volumes": [], "securityContext": {}, "tolerations": []}}),
        in_etcd(json!({"env": [], "resources": {"limits": {}}})),
    ] {
        assert_eq!(rendered(template.clone()).template_hash, plain, "{template}");
    }
    let nulls = json!({"version": "3.6.17", "podTemplate": {"metadata": null, "spec": {"hostname": null}}});
    assert_eq!(read::wanted(&parse(nulls)).unwrap().template.hash(), plain);
}

#[test]
fn what_has_a_field_of_its_own_means_the_same_in_either_place() {
    let scheduling = json!({
        "nodeSelector": {"disk": "ssd"},
        "tolerations": [{"key": "dedicated", "operator": "Exists"}],
        "priorityClassName": "critical",
        "imagePullSecrets": [{"name": "login"}],
    });
    let limits = json!({"limits": {"memory": "1024Mi"}});
    let resources = json!({"requests": {"cpu": "100m", "memory": "128Mi"}, "limits": {"memory": "1Gi"}});
    let user = json!({"runAsUser": 7, "runAsGroup": 65532, "fsGroup": 65532});
    for (template, fields) in [
        (in_pod(scheduling.clone()), scheduling),
        (in_etcd(json!({"resources": limits})), json!({"resources": resources})),
        (in_pod(json!({"securityContext": {"runAsUser": 7}})), json!({"securityContext": user})),
    ] {
        assert_eq!(rendered(template).pod, Rendered::with(fields).pod);
    }
}

#[test]
fn what_is_in_both_places_is_merged_by_key_and_a_list_with_no_key_is_replaced() {
    let fields = |name: &str| json!({"nodeSelector": {name: "yes"}, "tolerations": [{"key": name}], "imagePullSecrets": [{"name": name}]});
    let spec = &Rendered::with(merged(fields("a"), json!({"podTemplate": in_pod(fields("b"))}))).pod["spec"];
    assert_eq!(spec["nodeSelector"], json!({"a": "yes", "b": "yes"}));
    assert_eq!(spec["imagePullSecrets"], json!([{"name": "a"}, {"name": "b"}]));
    assert_eq!(spec["tolerations"], json!([{"key": "b"}]));
}

#[test]
fn the_agent_inherits_what_admits_and_places_a_pod_and_no_sidecar() {
    for task in [save(), rehearse()] {
        let mut expected = agents::pod(json!({}), &task).unwrap();
        expected["metadata"]["labels"]["team"] = json!("storage");
        let inherited = json!({
            "serviceAccountName": "etcd",
            "schedulerName": "volcano",
            "runtimeClassName": "gvisor",
            "securityContext": {"supplementalGroups": [4]},
        });
        json_patch::merge(&mut expected["spec"], &inherited);
        for list in ["initContainers", "containers"] {
            for container in expected["spec"].get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                container["imagePullPolicy"] = json!("Always");
                container["securityContext"]["capabilities"]["add"] = json!(["IPC_LOCK"]);
            }
        }
        assert_eq!(agents::pod(json!({"podTemplate": everything()}), &task).unwrap(), expected);
    }
}

#[test]
fn the_agents_own_template_has_the_last_word() {
    let own = json!({"serviceAccountName": "backup", "containers": [{"name": "agent", "imagePullPolicy": "Never"}]});
    let pod =
        agents::pod(json!({"podTemplate": everything(), "agent": {"podTemplate": in_pod(own)}}), &save()).unwrap();
    assert_eq!(pod["spec"]["serviceAccountName"], "backup");
    assert!(containers(&pod).all(|container| container["imagePullPolicy"] == "Never"));
}

/// A template, and how its refusal starts after `podTemplate.`.
fn refusals() -> Vec<(Value, String)> {
    let mut refusals = Vec::new();
    let of_pod = json!({
        "hostname": "a", "hostnameOverride": "a", "setHostnameAsFQDN": true, "subdomain": "a", "hostNetwork": true,
        "nodeName": "a", "affinity": {}, "topologySpreadConstraints": [], "restartPolicy": "Never",
        "activeDeadlineSeconds": 9, "schedulingGates": [], "ephemeralContainers": [], "enableServiceLinks": true,
        "dnsPolicy": "Default", "terminationGracePeriodSeconds": 0,
    });
    for (field, value) in of_pod.as_object().unwrap() {
        refusals.push((in_pod(json!({field: value})), format!("spec.{field}: ")));
    }
    let of_etcd = json!({
        "image": "a", "command": ["a"], "args": ["a"], "restartPolicy": "Never",
        "terminationMessagePath": "/a", "terminationMessagePolicy": "File", "securityContext": {"runAsUser": 7},
    });
    for (field, value) in of_etcd.as_object().unwrap() {
        refusals.push((in_etcd(json!({field: value})), format!("spec.containers[0].{field}: ")));
    }
    for path in [
        "/var/lib/etcd",
        "/var/lib/etcd/data/member",
        "//var/lib/./etcd/",
        "/etc/etcd",
        "/etc/etcd/tls/ca.crt",
        "/etc/etcd/jwt",
        "/usr/local/bin",
        "/",
        "/tmp/../var/lib/etcd",
        "var/lib/etcd",
    ] {
        let mounts = json!({"volumeMounts": [{"name": "mine", "mountPath": path}]});
        refusals.push((in_etcd(mounts), "spec.containers[0].volumeMounts[0].mountPath: ".into()));
    }
    for name in ["data", "tls", "jwt", "fixtures"] {
        refusals.push((in_pod(json!({"volumes": [{"name": name, "emptyDir": {}}]})), "spec.volumes[0].name: ".into()));
    }
    for (fields, path) in [
        (
            json!({"env": [{"name": "TZ"}, {"name": "ETCD_FORCE_NEW_CLUSTER", "value": "true"}]}),
            "env[1]: ETCD_FORCE_NEW",
        ),
        (json!({"env": [{"name": "ETCD_INITIAL_CLUSTER_STATE", "value": "new"}]}), "env[0]: ETCD_INITIAL"),
        (json!({"envFrom": [{"secretRef": {"name": "a"}}]}), "envFrom[0]: "),
        (json!({"envFrom": [{"prefix": "ET", "secretRef": {"name": "a"}}]}), "envFrom[0]: "),
        (json!({"envFrom": [{"prefix": "ETCD_INITIAL_", "secretRef": {"name": "a"}}]}), "envFrom[0]: "),
        (json!({"volumeDevices": [{"name": "a", "devicePath": "/var/lib/etcd/a"}]}), "volumeDevices[0].devicePath: "),
        (json!({"livenessProbe": {"httpGet": {"path": "/health"}}}), "livenessProbe.httpGet: it must get /livez"),
        (json!({"livenessProbe": {"httpGet": {"port": 2379}}}), "livenessProbe.httpGet: "),
        (json!({"startupProbe": {"exec": {"command": ["etcdctl"]}}}), "startupProbe.exec: "),
        (json!({"readinessProbe": {"tcpSocket": {"port": 2379}}}), "readinessProbe.tcpSocket: it must get /readyz"),
        (json!({"readinessProbe": {"grpc": {"port": 2379}}}), "readinessProbe.grpc: "),
        (json!({"lifecycle": {"preStop": {"exec": {"command": ["etcdctl"]}}}}), "lifecycle.preStop: "),
        (json!({"ports": [{"name": "client", "containerPort": 4001}]}), "ports[0]: "),
        (json!({"ports": [{"name": "raft", "containerPort": 2380}]}), "ports[0]: "),
        (json!({"ports": [{"containerPort": 2379, "protocol": "UDP"}]}), "ports[0]: "),
        (json!({"name": "ectd"}), "image: ectd needs one"),
        // Those that are misspelt or mistyped.
        (json!({"imagePullPolcy": "Always"}), "imagePullPolcy: there is no such field"),
        (json!({"livenessProbe": {"period": 5}}), "livenessProbe.period: there is no such field"),
        (json!({"env": [{"name": "A", "valueFrom": {"secretRef": {}}}]}), "env[0].valueFrom.secretRef: there is no"),
        (json!({"livenessProbe": {"periodSeconds": "5s"}}), "livenessProbe.periodSeconds: invalid type"),
        (json!({"env": {"A": "b"}}), "env: invalid type"),
    ] {
        refusals.push((in_etcd(fields), format!("spec.containers[0].{path}")));
    }
    let other = |fields: Value| json!([merged(json!({"name": "other", "image": "other"}), fields)]);
    let on_data = json!([{"name": "data", "mountPath": "/data"}]);
    for (template, path) in [
        (
            in_pod(json!({"containers": other(json!({"volumeMounts": on_data}))})),
            "spec.containers[0].volumeMounts[0]: ",
        ),
        (
            in_pod(json!({"initContainers": other(json!({"volumeMounts": on_data, "restartPolicy": "Always"}))})),
            "spec.initContainers[0].volumeMounts[0]: ",
        ),
        (
            in_pod(json!({"containers": other(json!({"ports": [{"containerPort": 2381}]}))})),
            "spec.containers[0].ports[0]: ",
        ),
        (in_pod(json!({"initContainers": other(json!({"name": "etcd"}))})), "spec.initContainers[0].name: "),
        (
            in_pod(json!({"containers": [{"name": "etcd"}, {"name": "etcd"}]})),
            "spec.containers[1].name: etcd is listed twice",
        ),
        (in_pod(json!({"containers": [{"image": "a"}]})), "spec.containers[0].name: it is missing"),
        (json!({"metadata": {"labels": {keys::ROLE: "voter"}}}), "metadata.labels: keys under"),
        (json!({"metadata": {"annotations": {keys::TEMPLATE: "a"}}}), "metadata.annotations: keys under"),
        (json!({"metadata": {"labels": {"app.kubernetes.io/name": "a"}}}), "metadata.labels: the operator keeps"),
        (json!({"metadata": {"finalizers": ["a"]}}), "metadata.finalizers: there is no such field"),
        (json!({"containers": []}), "containers: there is no such field"),
        (json!({"spec": "none"}), "spec: invalid type"),
    ] {
        refusals.push((template, path.into()));
    }
    refusals
}

#[test]
fn what_would_endanger_a_member_or_be_dropped_is_refused_by_its_path() {
    for (template, path) in refusals() {
        let spec = json!({"version": "3.6.17", "podTemplate": template});
        let refusal = read::wanted(&parse(spec)).err().unwrap_or_else(|| format!("{template} is taken"));
        assert!(refusal.starts_with(&format!("podTemplate.{path}")), "{path} is not how this starts: {refusal}");
    }
}

#[test]
fn the_same_is_refused_when_it_comes_from_the_ledger() {
    let names = Names::new("shop", "demo");
    for (template, path) in refusals() {
        let mut order = order(json!({}));
        order.template.pod["podTemplate"] = template;
        assert!(render::pod(&names, &order).is_err_and(|why| why.to_string().contains(&path)), "{path}");
        let spec = Spec::unreadable(String::new());
        let agent = AgentOrder::new("pod".into(), Metadata::default(), "quorate".into(), order.template, &spec);
        assert!(render::agent_pod(&names, &agent, &save()).is_err(), "{path}");
    }
}

#[test]
fn no_member_mounts_anothers_claim() {
    let with_claim = |claim: &str| {
        let volumes = json!({"volumes": [{"name": "mine", "persistentVolumeClaim": {"claimName": claim}}]});
        render::pod(&Names::new("shop", "demo"), &order(json!({"podTemplate": in_pod(volumes)})))
    };
    assert!(with_claim("data-demo-2").unwrap_err().to_string().contains("data-demo-2 is one member's claim"));
    assert!(with_claim("data-demo-logs").is_ok());
}

#[test]
fn a_label_cannot_have_two_values() {
    let with_value = |value: &str| {
        let template = json!({"metadata": {"labels": {"team": value}}});
        let spec =
            json!({"version": "3.6.17", "additionalMetadata": {"labels": {"team": "a"}}, "podTemplate": template});
        read::wanted(&parse(spec))
    };
    assert!(with_value("a").is_ok());
    assert!(with_value("b").unwrap_err().contains("team has another value in spec.additionalMetadata"));
}
