//! The loaders of one operator, against an API server in memory. A test stands in for the watch.

use crate::cache::Caches;
use crate::fake_api::FakeApi;
use crate::metrics::Metrics;
use crate::policies::{Assignment, Catalog, Environment, Loaders, Sources};
use k8s_openapi::ByteString;
use quorate_api::policy::EtcdPolicyStatus;
use quorate_core::model::Hook;
use quorate_core::policy::Policy;
use quorate_sandbox::{Builtins, Sandbox};
use serde_json::{Value, from_value, json};
use std::sync::{Arc, LazyLock};

/// The hook of every policy in these tests.
pub const HOOK: Hook = Hook::Disowning;

/// Compiled once, since that is most of what a test would cost.
static COMPILED: LazyLock<(Sandbox, Builtins)> = LazyLock::new(|| {
    let sandbox = Sandbox::new().unwrap();
    let builtins = Builtins::load(&sandbox).unwrap();
    (sandbox, builtins)
});

pub struct Operator {
    api: FakeApi,
    pub caches: Arc<Caches>,
    catalog: Arc<Catalog>,
    pub metrics: Arc<Metrics>,
    loaders: Loaders,
}

fn path(policy: &str) -> String {
    format!("/apis/etcd.quorate.dev/v1alpha1/etcdpolicies/{policy}")
}

fn environment(api: &FakeApi, caches: &Arc<Caches>, catalog: &Arc<Catalog>, metrics: &Arc<Metrics>) -> Environment {
    Environment {
        client: api.client(),
        sources: Sources::new(api.client(), "system"),
        caches: caches.clone(),
        catalog: catalog.clone(),
        metrics: metrics.clone(),
        wakeups: Arc::default(),
    }
}

impl Operator {
    pub fn new() -> Self {
        Self::on(FakeApi::default())
    }

    fn on(api: FakeApi) -> Self {
        let (sandbox, builtins) = COMPILED.clone();
        let catalog = Arc::new(Catalog::of_builtins(sandbox, builtins));
        let caches = Arc::default();
        let metrics = Arc::default();
        let loaders = Loaders::new(environment(&api, &caches, &catalog, &metrics));
        Self { api, caches, catalog, metrics, loaders }
    }

    /// Another process, which has cached the policy and has not yet looked at it.
    pub fn restart(self, policy: &str) -> Self {
        let restarted = Self::on(self.api);
        restarted.caches.policies.insert(from_value(restarted.api.get(&path(policy)).unwrap()).unwrap());
        restarted
    }

    pub fn environment(&self) -> Arc<Environment> {
        Arc::new(environment(&self.api, &self.caches, &self.catalog, &self.metrics))
    }

    /// Stores a module, and gives the `spec.module` that names it.
    pub fn config_map(&self, name: &str, bytes: &[u8]) -> Value {
        let config_map = json!({"metadata": {"name": name}, "binaryData": {"policy.wasm": ByteString(bytes.into())}});
        self.api.put(&format!("/api/v1/namespaces/system/configmaps/{name}"), config_map);
        json!({"configMap": {"namespace": "system", "name": name}})
    }

    /// Creates or changes an EtcdPolicy, and gives its status once it has been tried. The module defaults to the built-in.
    pub async fn apply(&mut self, policy: &str, mut spec: Value) -> EtcdPolicyStatus {
        spec["hook"] = HOOK.as_str().into();
        if spec["module"].is_null() {
            spec["module"] = json!({"builtin": {}});
        }
        let mut object = self.api.get(&path(policy)).unwrap_or_else(|| {
            let metadata = json!({"name": policy, "uid": uuid::Uuid::new_v4().to_string(), "generation": 0});
            json!({"apiVersion": "etcd.quorate.dev/v1alpha1", "kind": "EtcdPolicy", "metadata": metadata})
        });
        object["metadata"]["generation"] = json!(object["metadata"]["generation"].as_i64().unwrap() + 1);
        object["spec"] = spec;
        self.api.put(&path(policy), object.clone());
        self.caches.policies.insert(from_value(object).unwrap());
        self.next_status(policy).await
    }

    pub fn sync(&mut self) {
        self.loaders.sync();
    }

    /// Lets the loaders run until the policy's status has changed.
    pub async fn next_status(&mut self, policy: &str) -> EtcdPolicyStatus {
        let before = self.api.get(&path(policy)).unwrap();
        self.loaders.start().await;
        let after = self.api.wait_for(&path(policy), |object| object["status"] != before["status"]).await;
        from_value(after["status"].clone()).unwrap()
    }

    /// Leaves the loaders to find out at their next sync.
    pub fn delete(&self, policy: &str) {
        self.caches
            .policies
            .remove(&from_value::<kube::api::DynamicObject>(self.api.delete(&path(policy)).unwrap()).unwrap());
    }

    pub fn assign(&self, namespace: &str, labels: Value) -> Assignment {
        let labels = from_value(labels).unwrap();
        self.catalog.assign(&self.caches, namespace, &labels)
    }

    /// The policy in force for a cluster that has no labels.
    pub fn serving(&self) -> Arc<dyn Policy> {
        self.assign("default", json!({})).planner.policies[&HOOK][0].clone()
    }

    /// The names of the policy in force and of its fallback, if it has one.
    pub fn lineup(&self, namespace: &str, labels: Value) -> Vec<String> {
        let policies = &self.assign(namespace, labels).planner.policies[&HOOK];
        policies.iter().map(|policy| policy.identity().name.clone()).collect()
    }
}
