//! `spec.podTemplate` and the settings of claims, on real kubelets.

use crate::support::*;

fn with_sidecar(sidecar: Value) -> Value {
    let etcd = json!({
        "name": "etcd",
        "env": [{"name": "GOMAXPROCS", "value": "3"}],
        "livenessProbe": {"periodSeconds": 30},
    });
    let restricted = json!({"allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}});
    let plain = json!({"name": "beside", "image": "lab.local/pause:1", "securityContext": restricted});
    let native = merged(plain.clone(), json!({"name": "native", "restartPolicy": "Always"}));
    // The stand-in ignores the signal to stop.
    let spec = json!({
        "containers": [merged(plain, sidecar), etcd],
        "initContainers": [native],
        "terminationGracePeriodSeconds": 5,
    });
    json!({"podTemplate": {"spec": spec}})
}

#[test]
fn a_pod_template_is_merged_and_a_bad_one_harms_no_member() {
    let space = Space::new("pods");
    space.roll_briskly();
    let settings = json!({
        "resources": {"limits": {"cpu": 1, "memory": "1Gi"}},
        "storage": {"accessModes": ["ReadWriteOncePod"], "annotations": {"note": "hello"}},
    });
    let demo = space.demo(merged(settings, with_sidecar(json!({}))));
    demo.client().put("key", "kept");
    let pod = space.of("Pod").get("demo-0");
    let etcd = &pod["spec"]["containers"][0];
    assert_eq!([&etcd["name"], &pod["spec"]["containers"][1]["name"]], ["etcd", "beside"]);
    assert_eq!(etcd["livenessProbe"]["periodSeconds"], 30);
    let metrics = run(&format!("kubectl get --raw /api/v1/namespaces/{}/pods/demo-0:2381/proxy/metrics", space.name));
    contains(&metrics, "go_sched_gomaxprocs_threads 3");
    // 768 MiB, of a limit of 1 GiB.
    contains(&metrics, "go_gc_gomemlimit_bytes 8.05306368e+08");

    // The API server refuses what it can, and the operator the rest.
    let before = demo.processes();
    let on_the_host = json!({"spec": {"podTemplate": {"spec": {"hostNetwork": true}}}});
    let refusal = space.of("EtcdCluster").send("PATCH", "/demo", &on_the_host).unwrap_err().message;
    contains(&refusal, "spec.podTemplate.spec.hostNetwork");
    demo.edit(with_sidecar(json!({"imagePullPolcy": "Always"})));
    contains(&demo.reaches("Stalled", "InvalidSpec"), "podTemplate.spec.containers[0].imagePullPolcy");

    let claims = json!({"accessModes": ["ReadWriteOnce"], "annotations": null, "labels": {"tier": "gold"}});
    demo.edit(json!({"storage": claims}));
    demo.change(with_sidecar(json!({})));
    until("the claims have changed in place", || {
        let has_changed = |claim: &Value| {
            claim["metadata"]["labels"]["tier"] == "gold" && claim["metadata"]["annotations"]["note"].is_null()
        };
        demo.children("PersistentVolumeClaim").iter().all(has_changed)
    });
    assert_eq!(
        space.of("PersistentVolumeClaim").get("data-demo-0")["spec"]["accessModes"],
        json!(["ReadWriteOncePod"])
    );
    assert_eq!(demo.processes(), before);

    // A sidecar that is never ready reaches one member, which stays a healthy voter.
    let before = demo.uids("Pod");
    demo.edit(with_sidecar(json!({"readinessProbe": {"tcpSocket": {"port": 9}}})));
    contains(&demo.reaches("Ready", "PodNotReady"), "its container beside is not ready");
    let untouched = || demo.uids("Pod").iter().filter(|(name, uid)| before.get(*name) == Some(*uid)).count();
    throughout(20, "the rollout has halted", || untouched() == 2);
    assert_eq!(demo.status()["readyMembers"], 3);
    assert_eq!(demo.client().get("key").as_deref(), Some("kept"));

    demo.edit(with_sidecar(json!({})));
    demo.ready_with(&[0, 1, 2]);
    assert_eq!(untouched(), 2);
}
