//! The loaders of one operator, against an API server in memory. A test stands in for the watch.

use crate::cache::Caches;
use crate::fake_api::FakeApi;
use crate::metrics::Metrics;
use crate::policies::{Assignment, Catalog, Environment, Loaders, ModuleCache, Override, Shard, Sources};
use crate::trust::Trust;
use k8s_openapi::ByteString;
use quorate_api::policy::EtcdPolicyStatus;
use quorate_core::model::{Hook, Input, example};
use quorate_core::policy::{Consultation, Policy};
use quorate_sandbox::{Builtins, Sandbox};
use serde_json::{Value, from_value, json};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// The hook of a policy that names none.
pub const HOOK: Hook = Hook::Disowning;

/// Compiled once, since that is most of what a test would cost.
static COMPILED: LazyLock<(Sandbox, Builtins)> = LazyLock::new(|| {
    let sandbox = Sandbox::new().unwrap();
    let builtins = Builtins::load(&sandbox).unwrap();
    (sandbox, builtins)
});

pub struct Operator {
    pub api: FakeApi,
    pub caches: Arc<Caches>,
    pub catalog: Arc<Catalog>,
    folder: Option<PathBuf>,
    pub metrics: Arc<Metrics>,
    trust: Trust,
    loaders: Loaders,
}

fn path(policy: &str) -> String {
    format!("/apis/etcd.quorate.dev/v1alpha1/etcdpolicies/{policy}")
}

#[track_caller]
pub fn assert_not_ready(status: &EtcdPolicyStatus, reason: &str, consequence: &str) {
    let ready = &status.conditions[0];
    assert_eq!((ready.status.as_str(), ready.reason.as_str()), ("False", reason), "{}", ready.message);
    assert!(ready.message.ends_with(consequence), "{}", ready.message);
}

/// The built-in module with a custom section at its end, which gives it another digest.
pub fn version(number: u8) -> Vec<u8> {
    [Builtins::bytes(HOOK), &[0, 3, 1, b'v', number]].concat()
}

/// A gate's question about an edit.
pub fn question() -> Input {
    Input { change: Some(example::change()), ..Input::new(example::view()) }
}

fn environment(
    api: &FakeApi,
    caches: &Arc<Caches>,
    catalog: &Arc<Catalog>,
    metrics: &Arc<Metrics>,
    folder: Option<&Path>,
    trust: &Trust,
) -> Environment {
    Environment {
        client: api.client(),
        sources: Sources::new(api.client(), "system"),
        modules: ModuleCache::new(api.client(), "system", "quorate", folder),
        trust: trust.clone(),
        shard: Shard::default(),
        caches: caches.clone(),
        catalog: catalog.clone(),
        metrics: metrics.clone(),
        wakeups: Arc::default(),
    }
}

impl Operator {
    pub fn new() -> Self {
        Self::on(FakeApi::default(), Arc::default(), None, &[])
    }

    /// As it starts with these flags, once these caches are filled.
    pub fn on(api: FakeApi, caches: Arc<Caches>, folder: Option<PathBuf>, overrides: &[Override]) -> Self {
        Self::installed(api, caches, folder, overrides, Trust::default())
    }

    pub fn trusting(trust: Trust) -> Self {
        Self::installed(FakeApi::default(), Arc::default(), None, &[], trust)
    }

    fn installed(
        api: FakeApi,
        caches: Arc<Caches>,
        folder: Option<PathBuf>,
        overrides: &[Override],
        trust: Trust,
    ) -> Self {
        let (sandbox, builtins) = COMPILED.clone();
        let catalog = Arc::new(Catalog::of_builtins(sandbox, builtins).with(overrides).unwrap());
        let metrics = Arc::default();
        let loaders = Loaders::new(environment(&api, &caches, &catalog, &metrics, folder.as_deref(), &trust));
        Self { api, caches, catalog, folder, metrics, trust, loaders }
    }

    /// Another process, which has cached the policy and the clusters, and has not yet looked at them.
    pub fn restart(self, policy: &str) -> Self {
        let trust = self.trust.clone();
        self.restart_trusting(policy, trust)
    }

    pub fn restart_trusting(self, policy: &str, trust: Trust) -> Self {
        let caches = Caches::default();
        caches.policies.insert(from_value(self.stored(policy)).unwrap());
        for cluster in self.caches.clusters.all() {
            caches.clusters.insert(cluster);
        }
        Self::installed(self.api, Arc::new(caches), self.folder, &[], trust)
    }

    pub fn stored(&self, policy: &str) -> Value {
        self.api.get(&path(policy)).unwrap()
    }

    pub fn environment(&self) -> Arc<Environment> {
        Arc::new(environment(
            &self.api,
            &self.caches,
            &self.catalog,
            &self.metrics,
            self.folder.as_deref(),
            &self.trust,
        ))
    }

    /// Stores a module, and gives the `spec.module` that names it.
    pub fn config_map(&self, name: &str, bytes: &[u8]) -> Value {
        let config_map = json!({"metadata": {"name": name}, "binaryData": {"policy.wasm": ByteString(bytes.into())}});
        self.api.put(&format!("/api/v1/namespaces/system/configmaps/{name}"), config_map);
        json!({"configMap": {"namespace": "system", "name": name}})
    }

    /// Creates or changes an EtcdPolicy, and gives its status once it has been tried.
    pub async fn apply(&mut self, policy: &str, spec: Value) -> EtcdPolicyStatus {
        self.store(policy, spec);
        self.next_status(policy).await
    }

    /// Leaves the loaders to find out at their next sync. The module defaults to the built-in one.
    pub fn store(&self, policy: &str, mut spec: Value) {
        if spec["hook"].is_null() {
            spec["hook"] = HOOK.as_str().into();
        }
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
    }

    /// Waits for each new loader's first attempt.
    pub async fn start(&mut self) {
        self.loaders.start().await;
    }

    pub async fn status_when(&self, policy: &str, is_wanted: impl Fn(&EtcdPolicyStatus) -> bool) -> EtcdPolicyStatus {
        let status = |object: &Value| from_value(object["status"].clone()).unwrap();
        status(&self.api.wait_for(&path(policy), |object| is_wanted(&status(object))).await)
    }

    /// What each gate says to an edit of a cluster with these labels.
    pub fn ask_gates(&self, labels: Value) -> Vec<Consultation> {
        self.assign("default", labels).planner.gates.iter().filter_map(|gate| gate.ask(&question())).collect()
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
