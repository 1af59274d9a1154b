//! An API server in memory, for unit tests. It gets, creates, replaces and deletes objects by path, and checks resource versions.
//!
//! It has no lists, watches, schemas or admission. What depends on those is tested in the lab, or with [`replaying`].

use axum::http::{Method, Request, Response, StatusCode};
use kube::client::Body;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::sync::Notify;

/// Turns a test that would hang into one that fails.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct FakeApi {
    state: Arc<Mutex<State>>,
    written: Arc<Notify>,
}

#[derive(Default)]
struct State {
    objects: BTreeMap<String, Value>,
    resource_version: u64,
    fault: Option<Fault>,
}

pub enum Fault {
    /// The write is stored, and the client gets an error.
    ReplyLost,
    /// Someone else stores this at the same path just before.
    OvertakenBy(Value),
}

impl FakeApi {
    pub fn client(&self) -> kube::Client {
        let api = self.clone();
        kube::Client::new(tower::service_fn(move |request| api.clone().serve(request)), "default")
    }

    pub fn get(&self, path: &str) -> Option<Value> {
        self.state.lock().objects.get(path).cloned()
    }

    /// Stores the object, whatever is there.
    pub fn put(&self, path: &str, object: Value) {
        self.state.lock().store(path, object);
    }

    pub fn delete(&self, path: &str) -> Option<Value> {
        self.state.lock().objects.remove(path)
    }

    pub fn on_next_write(&self, fault: Fault) {
        self.state.lock().fault = Some(fault);
    }

    /// Gives the object once a client's write has made it as wanted.
    pub async fn wait_for(&self, path: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let written = self.written.notified();
            let object = self.get(path).unwrap();
            if is_wanted(&object) {
                return object;
            }
            assert!(tokio::time::timeout(PATIENCE, written).await.is_ok(), "{path} stays {object}");
        }
    }

    async fn serve(self, request: Request<Body>) -> Result<Response<Body>, tower::BoxError> {
        let (head, body) = request.into_parts();
        let path = head.uri.path();
        if head.method == Method::GET {
            return Ok(respond(self.get(path).ok_or(StatusCode::NOT_FOUND)));
        }
        if head.method == Method::DELETE {
            return Ok(respond(self.delete(path).ok_or(StatusCode::NOT_FOUND)));
        }
        let object: Value = serde_json::from_slice(&body.collect_bytes().await?)?;
        let path = match head.method {
            Method::POST => format!("{path}/{}", object["metadata"]["name"].as_str().unwrap()),
            Method::PUT => path.trim_end_matches("/status").to_owned(),
            other => panic!("{other} is not served"),
        };
        let mut state = self.state.lock();
        let fault = state.fault.take();
        if let Some(Fault::OvertakenBy(rival)) = &fault {
            state.store(&path, rival.clone());
        }
        let result = state.compare_and_swap(&path, object);
        self.written.notify_waiters();
        if matches!(fault, Some(Fault::ReplyLost)) {
            return Err("the connection was reset".into());
        }
        Ok(respond(result))
    }
}

/// A client whose requests get these bodies in turn, and after them no answer.
pub fn replaying(bodies: impl IntoIterator<Item = String>) -> kube::Client {
    let mut bodies = Vec::from_iter(bodies).into_iter();
    let serve = move |_: Request<Body>| {
        let body = bodies.next();
        async move {
            match body {
                Some(body) => Ok::<_, tower::BoxError>(Response::new(Body::from(body.into_bytes()))),
                None => std::future::pending().await,
            }
        }
    };
    kube::Client::new(tower::service_fn(serve), "default")
}

impl State {
    fn compare_and_swap(&mut self, path: &str, object: Value) -> Result<Value, StatusCode> {
        let expected = &object["metadata"]["resourceVersion"];
        match self.objects.get(path) {
            None if !expected.is_null() => Err(StatusCode::NOT_FOUND),
            Some(stored) if stored["metadata"]["resourceVersion"] != *expected => Err(StatusCode::CONFLICT),
            _ => Ok(self.store(path, object)),
        }
    }

    fn store(&mut self, path: &str, mut object: Value) -> Value {
        self.resource_version += 1;
        object["metadata"]["resourceVersion"] = self.resource_version.to_string().into();
        self.objects.insert(path.into(), object.clone());
        object
    }
}

fn respond(result: Result<Value, StatusCode>) -> Response<Body> {
    let (code, body) = match result {
        Ok(object) => (StatusCode::OK, object),
        Err(code) => {
            let message = code.canonical_reason().unwrap();
            let reason = message.replace(' ', "");
            (code, json!({"status": "Failure", "code": code.as_u16(), "reason": reason, "message": message}))
        }
    };
    Response::builder().status(code).body(body.to_string().into_bytes().into()).unwrap()
}
