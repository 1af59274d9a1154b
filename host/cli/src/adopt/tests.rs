//! The undo, against a stand-in API server with one stopped operator and one adoption that has not begun.

use super::*;
use hyper::{Method, Request, Response};
use kube::client::Body;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

/// Runs `--abort`, while the API server answers a DELETE with this code. Also gives the writes that were tried.
async fn abort_while_deletion_gives(deletion_code: u16) -> (Result<Verdict>, Vec<Method>) {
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
    result.unwrap();
    assert_eq!(writes, [Method::DELETE, Method::PATCH]);
}

#[tokio::test]
async fn the_old_operator_stays_stopped_if_the_adoption_cannot_be_withdrawn() {
    let (result, writes) = abort_while_deletion_gives(500).await;
    assert_eq!(writes, [Method::DELETE]);
    let error = result.err().unwrap().to_string();
    assert!(error.contains("withdraw team/etcd"), "{error}");
}
