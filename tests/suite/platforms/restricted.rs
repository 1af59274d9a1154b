//! Under all that a strict platform imposes at once, in a lab that was started with LAB_FAMILY=dual.

use super::{install, life_cycle};
use crate::support::*;

/// Nothing listens there, so whatever went through it would fail.
const DEAD_PROXY: &str = "http://127.0.0.1:9";
const OPERATORS_RANGE: i64 = 1_000_670_000;
const TENANTS_RANGE: i64 = 1_000_680_000;

/// Puts a namespace under the policies of restricted.yaml and a quota, and waits until they are in force.
fn restrict(space: &Space, first_uid: i64) {
    let range = format!("{first_uid}/10000");
    let labels = json!({"lab.local/strict": "true", "pod-security.kubernetes.io/enforce": "restricted"});
    let annotations = json!({"openshift.io/sa.scc.uid-range": range, "openshift.io/sa.scc.supplemental-groups": range});
    api::all("Namespace").patch(&space.name, json!({"metadata": {"labels": labels, "annotations": annotations}}));
    let hard = json!({"limits.cpu": "16", "limits.memory": "16Gi", "requests.cpu": "4", "requests.memory": "4Gi"});
    space.of("ResourceQuota").create("limits", json!({"spec": {"hard": hard}}));

    let security = json!({
        "runAsNonRoot": true, "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
    });
    let try_pod = |labels: Value, changes: Value| {
        let container = json!({"name": "main", "image": "none", "securityContext": security, "resources": resources()});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [merged(container, changes)]}});
        space.of("Pod").try_create("probe", pod, "&dryRun=All")
    };
    let is_refused =
        |labels, changes, why: &str| try_pod(labels, changes).is_err_and(|error| error.message.contains(why));
    until("a sidecar is injected", || try_pod(team(), json!({})).is_ok_and(|pod| is_confined(&pod, first_uid)));
    until("labels are required", || is_refused(json!({}), json!({}), "the label team"));
    until("limits are required", || is_refused(team(), json!({"resources": null}), "must specify limits"));
    let fixed_user = json!({"securityContext": {"runAsUser": 65532}});
    until("the range is enforced", || is_refused(team(), fixed_user.clone(), "the namespace's range"));
}

fn team() -> Value {
    json!({"team": "platform"})
}

fn resources() -> Value {
    json!({"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "512Mi"}})
}

fn is_confined(pod: &Value, first_uid: i64) -> bool {
    let spec = &pod["spec"];
    spec["containers"][0]["name"] == "sidecar" && spec["securityContext"]["runAsUser"] == first_uid
}

#[test]
fn a_cluster_forms_rolls_and_is_restored_on_a_strict_platform() {
    run(&format!("kubectl apply -f {}", in_checkout("tests/suite/platforms/restricted.yaml")));
    run("kubectl wait --for condition=Established crd/securitycontextconstraints.security.openshift.io");
    let own = Space { name: "quorate".into() };
    restrict(&own, OPERATORS_RANGE);
    install(json!({
        "commonLabels": team(),
        "resources": resources(),
        "metrics": {"service": {"ipFamilyPolicy": "RequireDualStack"}},
        "networkPolicy": {"enabled": true},
        "proxy": {"httpsProxy": DEAD_PROXY, "httpProxy": DEAD_PROXY},
    }));
    let operator = operator::leader();
    assert!(is_confined(&operator, OPERATORS_RANGE), "{operator}");
    let service = own.of("Service").get("quorate");
    let addresses = items(&service["spec"]["clusterIPs"]);
    assert_eq!(addresses.len(), 2);
    for address in addresses {
        let health = format!("curl --noproxy * -fsS http://{}/healthz", with_port(&text(address), 8080));
        until("the operator answers in each family", || try_run(&health).code == 0);
    }

    let space = Space::new("strict");
    restrict(&space, TENANTS_RANGE);
    let spec = json!({"resources": resources(), "additionalMetadata": {"labels": team()}});
    // The operator reads the range for the first cluster, and leaves the choice to admission for the second.
    life_cycle(&space, spec, json!({"securityContext": {}}), |cluster| {
        for pod in cluster.children("Pod") {
            assert!(is_confined(&pod, TENANTS_RANGE), "{pod}");
        }
    });
}
