//! A test's own namespace, which enforces the `restricted` Pod Security level.

use super::api::{self, Objects};
use super::*;
use base64::Engine;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

pub struct Space {
    pub name: String,
}

impl Space {
    pub fn new(purpose: &str) -> Self {
        let name = format!("{purpose}-{:06x}", fastrand::u32(..1 << 24));
        api::all("Namespace")
            .create(&name, json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}));
        until("the namespace can have Pods", || !api::of("ServiceAccount", Some(&name)).get("default").is_null());
        Self { name }
    }

    pub fn of(&self, kind: &str) -> Objects {
        api::of(kind, Some(&self.name))
    }

    /// Creates a cluster, with these changes to a small spec.
    pub fn create(&self, name: &str, spec: Value) -> Cluster<'_> {
        self.of("EtcdCluster").create(name, json!({"spec": Self::spec(spec)}));
        Cluster { space: self, name: name.into() }
    }

    pub fn spec(changes: Value) -> Value {
        merged(json!({"version": "3.6.17", "resources": {"requests": {"cpu": "10m"}}}), changes)
    }

    /// Creates the cluster `demo`, and waits until it is Ready.
    pub fn demo(&self, spec: Value) -> Cluster<'_> {
        let cluster = self.create("demo", spec);
        cluster.ready();
        cluster
    }

    /// Creates or replaces a ConfigMap that holds a module, and gives the `module` of an EtcdPolicy for it.
    pub fn store_module(&self, name: &str, bytes: &[u8]) -> Value {
        let data = json!({"binaryData": {"policy.wasm": base64::prelude::BASE64_STANDARD.encode(bytes)}});
        let maps = self.of("ConfigMap");
        if maps.get(name).is_null() {
            maps.create(name, data)
        } else {
            maps.patch(name, data)
        };
        json!({"configMap": {"namespace": self.name, "name": name}})
    }

    /// Creates an EtcdPolicy for this namespace's clusters. Gives its name.
    pub fn create_policy(&self, hook: &str, spec: Value) -> String {
        static CREATED: AtomicU32 = AtomicU32::new(0);
        let name = format!("{}-{hook}-{:03}", self.name, CREATED.fetch_add(1, Ordering::Relaxed));
        let here =
            json!({"hook": hook, "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self.name}}});
        api::all("EtcdPolicy")
            .create(&name, json!({"metadata": {"labels": {"space": self.name}}, "spec": merged(here, spec)}));
        name
    }

    /// Puts a committed module, or `builtin`, in force for a hook.
    pub fn policy(&self, hook: &str, module: &str, settings: Value) -> String {
        let module = match module {
            "builtin" => json!({"builtin": {}}),
            _ => self.store_module(module, &std::fs::read(compiled(module)).unwrap()),
        };
        let name = self.create_policy(hook, json!({"module": module, "settings": settings}));
        operator::policy_is(&name, "Loaded");
        name
    }

    /// Makes a hook always wait or refuse, until the policy is deleted.
    pub fn hold(&self, hook: &str) -> String {
        self.policy(hook, "hostile", json!({"attack": "wait"}))
    }

    /// Spares a test the five seconds between the restarts of a rollout.
    pub fn roll_briskly(&self) {
        self.policy("rollout", "builtin", json!({"settleTime": "0s"}));
    }

    pub fn secret(&self, name: &str) -> BTreeMap<String, String> {
        secret(&self.of("Secret"), name)
    }

    /// Each event as `REASON: MESSAGE`, a line each.
    pub fn events(&self) -> String {
        let ours = |event: &&Value| event["involvedObject"]["kind"] == "EtcdCluster";
        let line = |event: &Value| format!("{}: {}\n", text(&event["reason"]), text(&event["message"]));
        self.of("Event").list("").iter().filter(ours).map(line).collect()
    }

    /// What the operator has asked the API server to change here, as `VERB RESOURCE/NAME`, by the audit log.
    pub fn writes(&self) -> Vec<String> {
        let marker = format!("/namespaces/{}/", self.name);
        operator::audited(|line| line.contains(&marker))
    }
}

/// A Secret's data, or nothing.
pub fn secret(secrets: &Objects, name: &str) -> BTreeMap<String, String> {
    let decode = |value| String::from_utf8(base64::prelude::BASE64_STANDARD.decode(text(value)).unwrap()).unwrap();
    secrets.get(name)["data"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(key, value)| (key.clone(), decode(value)))
        .collect()
}

impl Drop for Space {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let state = try_run(&format!("kubectl -n {} get qcluster,pods,pvc -o wide", self.name)).out;
            eprintln!("{state}\n{}\n{}", try_run(&format!("quorate status -n {}", self.name)).out, self.events());
            if std::env::var_os("KEEP_FAILED").is_some() {
                return;
            }
        }
        // Deleting the namespace would cost the lab's two cores more than the test did.
        let _ = api::all("EtcdPolicy").send("DELETE", &format!("?labelSelector=space={}", self.name), &Value::Null);
        for version in [sources::LEGACY, sources::COZYSTACK] {
            let _ = api::custom(version, "EtcdCluster", Some(&self.name)).send("DELETE", "", &Value::Null);
        }
        for kind in ["EtcdCluster", "EtcdUser", "StatefulSet", "Deployment", "Pod"] {
            let _ = self.of(kind).send("DELETE", "", &Value::Null);
        }
    }
}
