//! The lab's API server, as its admin, in plain JSON.

use super::{Value, block_on, in_lab, items, json, text};
use std::sync::LazyLock;

static CLIENT: LazyLock<kube::Client> = LazyLock::new(|| {
    block_on(async {
        // Never the user's own kubeconfig: these tests delete things.
        let lab = kube::config::Kubeconfig::read_from(in_lab("kubeconfig")).expect("the lab is not running");
        let mut config = kube::Config::from_custom_kubeconfig(lab, &Default::default()).await.unwrap();
        config.default_retry = false;
        config.try_into().unwrap()
    })
});

/// A kind of object, in a namespace or in none.
#[derive(Clone)]
pub struct Objects {
    path: String,
    version: &'static str,
    kind: String,
}

#[derive(Debug)]
pub struct ApiError {
    /// The HTTP status, or 0 if there was no answer that could be read.
    pub code: u16,
    pub message: String,
}

pub fn all(kind: &str) -> Objects {
    of(kind, None)
}

pub fn of(kind: &str, namespace: Option<&str>) -> Objects {
    let version = match kind {
        "EtcdCluster" | "EtcdMember" | "EtcdPolicy" | "EtcdSnapshot" | "EtcdUser" => "etcd.quorate.dev/v1alpha1",
        "Deployment" | "StatefulSet" => "apps/v1",
        "Job" => "batch/v1",
        "Lease" => "coordination.k8s.io/v1",
        "PodDisruptionBudget" => "policy/v1",
        "PriorityClass" => "scheduling.k8s.io/v1",
        "CustomResourceDefinition" => "apiextensions.k8s.io/v1",
        _ => "v1",
    };
    custom(version, kind, namespace)
}

pub fn custom(version: &'static str, kind: &str, namespace: Option<&str>) -> Objects {
    let plural = plural(kind);
    let namespace = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    let path = format!("/{}/{version}{namespace}/{plural}", if version == "v1" { "api" } else { "apis" });
    Objects { path, version, kind: kind.into() }
}

fn plural(kind: &str) -> String {
    let singular = kind.to_lowercase();
    match singular.strip_suffix("policy") {
        Some(start) => format!("{start}policies"),
        None if singular.ends_with("ss") => format!("{singular}es"),
        None => format!("{singular}s"),
    }
}

impl Objects {
    pub fn send(&self, method: &str, suffix: &str, body: &Value) -> Result<Value, ApiError> {
        let kind = match body {
            _ if method != "PATCH" => "application/json",
            Value::Array(_) => "application/json-patch+json",
            _ => "application/merge-patch+json",
        };
        let request =
            hyper::Request::builder().method(method).uri(format!("{}{suffix}", self.path)).header("content-type", kind);
        let request = request.body(if body.is_null() { Vec::new() } else { body.to_string().into() }).unwrap();
        let client = &*CLIENT;
        block_on(client.request(request)).map_err(|error| match error {
            kube::Error::Api(status) => ApiError { code: status.code, message: status.message },
            other => ApiError { code: 0, message: other.to_string() },
        })
    }

    /// Null if there is none.
    #[track_caller]
    pub fn get(&self, name: &str) -> Value {
        match self.send("GET", &format!("/{name}"), &Value::Null) {
            Err(ApiError { code: 404, .. }) => Value::Null,
            other => other.unwrap(),
        }
    }

    #[track_caller]
    pub fn list(&self, selector: &str) -> Vec<Value> {
        items(&self.send("GET", &format!("?labelSelector={selector}"), &Value::Null).unwrap()["items"]).into()
    }

    pub fn try_create(&self, name: &str, mut object: Value, query: &str) -> Result<Value, ApiError> {
        object["apiVersion"] = json!(self.version);
        object["kind"] = json!(self.kind);
        object["metadata"]["name"] = json!(name);
        self.send("POST", &format!("?fieldValidation=Strict{query}"), &object)
    }

    #[track_caller]
    pub fn create(&self, name: &str, object: Value) -> Value {
        self.try_create(name, object, "").unwrap()
    }

    /// A merge patch, or for an array a JSON patch.
    #[track_caller]
    pub fn patch(&self, name: &str, patch: Value) -> Value {
        self.send("PATCH", &format!("/{name}?fieldValidation=Strict"), &patch).unwrap()
    }

    #[track_caller]
    pub fn delete(&self, name: &str) {
        self.send("DELETE", &format!("/{name}"), &Value::Null).unwrap();
    }

    pub fn uid(&self, name: &str) -> String {
        text(&self.get(name)["metadata"]["uid"])
    }
}

pub fn name(object: &Value) -> String {
    text(&object["metadata"]["name"])
}

/// Null unless it speaks of the object's present spec.
pub fn condition(object: &Value, kind: &str) -> Value {
    let current = |condition: &&Value| {
        condition["type"] == kind && condition["observedGeneration"] == object["metadata"]["generation"]
    };
    items(&object["status"]["conditions"]).iter().find(current).cloned().unwrap_or_default()
}

/// A controller reference to the object.
pub fn owner(object: &Value) -> Value {
    json!([{"apiVersion": object["apiVersion"], "kind": object["kind"], "name": name(object), "uid": object["metadata"]["uid"], "controller": true}])
}

/// Objects of another project's kind, whose CRD this installs if need be.
pub fn define(version: &'static str, kind: &str, space: &super::Space) -> Objects {
    define_with(json!({}), version, kind, space)
}

/// The same, for a kind whose status is a subresource.
pub fn define_with_status(version: &'static str, kind: &str, space: &super::Space) -> Objects {
    define_with(json!({"status": {}}), version, kind, space)
}

fn define_with(subresources: Value, version: &'static str, kind: &str, space: &super::Space) -> Objects {
    let (group, number) = version.split_once('/').unwrap();
    let plural = plural(kind);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions =
        json!([{"name": number, "served": true, "storage": true, "schema": schema, "subresources": subresources}]);
    let spec =
        json!({"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions});
    let _ = all("CustomResourceDefinition").try_create(&format!("{plural}.{group}"), json!({"spec": spec}), "");
    let objects = custom(version, kind, Some(&space.name));
    super::until("the kind is served", || objects.send("GET", "", &Value::Null).is_ok());
    objects
}
