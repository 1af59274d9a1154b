//! The undo, and the choice of the old operator, against a stand-in API server.

use super::*;
use hyper::{Method, Request, Response};
use kube::client::Body;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

/// Runs `--abort` with one stopped operator and one adoption that has not begun, while the API server answers a
/// DELETE with this code. Also gives the writes that were tried.
async fn abort_while_deletion_gives(deletion_code: u16) -> (Result<Undone>, Vec<Method>) {
    let cluster = json!({
        "metadata": {"namespace": "team", "name": "etcd"},
        "spec": {"bootstrap": {"adopt": {"kind": SourceKind::Legacy, "name": "etcd"}}},
    });
    let deployment =
        json!({"metadata": {"namespace": "team", "name": "old", "annotations": {keys::REPLICAS_BEFORE: "2"}}});
    let writes = Arc::new(Mutex::new(Vec::new()));
    let seen = writes.clone();
    let server = tower::service_fn(move |request: Request<Body>| {
        let method = request.method().clone();
        let (code, body) = match request.uri().path().rsplit('/').next().unwrap() {
            "etcdclusters" => (200, json!({"metadata": {}, "items": [cluster]})),
            "deployments" => (200, json!({"metadata": {}, "items": [deployment]})),
            "etcd" if method == Method::DELETE => (deletion_code, json!({"kind": "Status", "code": deletion_code})),
            "etcd" => (200, cluster.clone()),
            "old" => (200, deployment.clone()),
            other => panic!("a request for {other}"),
        };
        if method != Method::GET {
            seen.lock().unwrap().push(method);
        }
        let response = Response::builder().status(code).body(Body::from(body.to_string().into_bytes())).unwrap();
        async { Ok::<_, Infallible>(response) }
    });
    let result = abort(&Client::new(server, "default")).await;
    (result, writes.lock().unwrap().clone())
}

#[tokio::test]
async fn the_old_operator_starts_after_the_adoption_is_withdrawn() {
    let (result, writes) = abort_while_deletion_gives(200).await;
    assert_eq!(json!(result.unwrap()), json!({"withdrawn": ["team/etcd"], "started": ["team/old"]}));
    assert_eq!(writes, [Method::DELETE, Method::PATCH]);
}

#[tokio::test]
async fn the_old_operator_stays_stopped_if_the_adoption_cannot_be_withdrawn() {
    let (result, writes) = abort_while_deletion_gives(500).await;
    assert_eq!(writes, [Method::DELETE]);
    let error = result.err().unwrap().to_string();
    assert!(error.contains("withdraw team/etcd"), "{error}");
}

/// The Deployment that is taken for the operator of a kind. Each of `operators` is a name and an API group that its
/// role names, if it has one. All run one image. With `may_list_roles` false, the API server refuses that.
async fn chosen(kind: SourceKind, operators: &[(&str, Option<&str>)], may_list_roles: bool) -> String {
    let mut deployments = Vec::new();
    let mut roles = Vec::new();
    let mut bindings = Vec::new();
    for (name, group) in operators {
        let containers = json!([{"name": "manager", "image": "example.com/cozystack/etcd-operator:v1"}]);
        let spec = json!({"template": {"spec": {"serviceAccountName": name, "containers": containers}}});
        deployments.push(json!({"metadata": {"namespace": "system", "name": name}, "spec": spec}));
        let rules = json!([
            {"apiGroups": [group.unwrap_or("*")], "resources": ["etcdclusters/status"], "verbs": ["get", "update"]},
            // A migration's rights over the other kind make it no operator of that.
            {"apiGroups": ["etcd.aenix.io"], "resources": ["etcdclusters"], "verbs": ["*"]},
            {"apiGroups": ["etcd.aenix.io"], "resources": ["etcdclusters/status"], "verbs": ["get"]},
        ]);
        roles.push(json!({"metadata": {"name": name}, "rules": rules}));
        let subjects = json!([{"kind": "ServiceAccount", "namespace": "system", "name": name}]);
        bindings.push(json!({"roleRef": {"kind": "ClusterRole", "name": name}, "subjects": subjects}));
    }
    let server = tower::service_fn(move |request: Request<Body>| {
        let (code, body) = match request.uri().path().rsplit('/').next().unwrap() {
            "deployments" => (200, json!({"metadata": {}, "items": deployments})),
            _ if !may_list_roles => (403, json!({"kind": "Status", "code": 403})),
            "clusterroles" => (200, json!({"metadata": {}, "items": roles})),
            "clusterrolebindings" => (200, json!({"metadata": {}, "items": bindings})),
            "roles" | "rolebindings" => (200, json!({"metadata": {}, "items": []})),
            other => panic!("a request for {other}"),
        };
        let response = Response::builder().status(code).body(Body::from(body.to_string().into_bytes())).unwrap();
        async { Ok::<_, Infallible>(response) }
    });
    match Predecessor::find(&Client::new(server, "default"), kind, None, true).await {
        Ok(found) => found.unwrap().to_string(),
        Err(why) => why.to_string(),
    }
}

const LEGACY: (&str, Option<&str>) = ("legacy", Some("etcd.aenix.io"));
const COZYSTACK: (&str, Option<&str>) = ("cozystack", Some("etcd-operator.cozystack.io"));

#[tokio::test]
async fn of_two_operators_the_one_with_rights_over_the_kind_is_chosen() {
    assert_eq!(chosen(SourceKind::Legacy, &[LEGACY, COZYSTACK], true).await, "system/legacy");
    assert_eq!(chosen(SourceKind::Cozystack, &[LEGACY, COZYSTACK], true).await, "system/cozystack");
}

#[tokio::test]
async fn the_other_kinds_operator_is_never_stopped_for_its_image() {
    let refusal = "found no Deployment of the old operator: name it with --legacy-operator";
    assert_eq!(chosen(SourceKind::Legacy, &[COZYSTACK], true).await, refusal);
    assert_eq!(chosen(SourceKind::Legacy, &[COZYSTACK, ("admin", None)], true).await, "system/admin");
}

#[tokio::test]
async fn a_user_who_may_not_list_roles_has_only_the_image_to_go_by() {
    assert_eq!(chosen(SourceKind::Legacy, &[LEGACY], false).await, "system/legacy");
    assert!(chosen(SourceKind::Legacy, &[LEGACY, COZYSTACK], false).await.ends_with("choose with --legacy-operator"));
}
