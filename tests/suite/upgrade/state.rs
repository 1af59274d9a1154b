//! What an upgrade must leave as it is.

use crate::support::*;
use std::collections::{BTreeMap, BTreeSet};

/// A cluster's ledger, the objects in its namespace, and its members' processes.
pub struct State<'a> {
    cluster: &'a Cluster<'a>,
    /// By a name such as `Pod/demo-0`.
    parts: BTreeMap<String, Value>,
}

pub fn ledger(cluster: &Cluster) -> Value {
    serde_json::from_str(&text(&cluster.object()["metadata"]["annotations"]["etcd.quorate.dev/ledger"])).unwrap()
}

/// All but what Kubernetes itself keeps up to date.
fn without_status(object: Value) -> Value {
    merged(object, json!({"status": null, "metadata": {"resourceVersion": null, "managedFields": null}}))
}

impl<'a> State<'a> {
    pub fn of(cluster: &'a Cluster<'a>) -> Self {
        // The release's ledger lacks these, and its successor adds them.
        let ledger = merged(
            ledger(cluster),
            json!({"born": null, "adopted": null, "serial": null, "goal": {"authentication": null}}),
        );
        let mut parts = BTreeMap::from([("the ledger".to_owned(), ledger)]);
        for kind in ["Secret", "Service", "PodDisruptionBudget", "EtcdMember"] {
            for mut object in cluster.space.of(kind).list("") {
                // The successor also keeps GitOps tools from pruning these, and an adopted cluster's Secrets.
                if kind != "Secret" || object["metadata"]["ownerReferences"].is_null() {
                    object = gitops::without_protection(object);
                }
                parts.insert(format!("{kind}/{}", api::name(&object)), without_status(object));
            }
        }
        for member in cluster.members() {
            let pod = cluster.space.of("Pod").get(&member);
            let container = &pod["status"]["containerStatuses"][0];
            parts.insert(format!("process/{member}"), json!([container["containerID"], container["restartCount"]]));
            parts.insert(format!("Pod/{member}"), without_status(pod));
        }
        Self { cluster, parts }
    }

    #[track_caller]
    pub fn assert_unchanged(&self) {
        let now = Self::of(self.cluster);
        let names: BTreeSet<_> = self.parts.keys().chain(now.parts.keys()).collect();
        for name in names {
            let changes = json_patch::diff(&json!(self.parts.get(name)), &json!(now.parts.get(name)));
            assert!(changes.is_empty(), "in {}, {name} has changed: {changes}", self.cluster.space.name);
        }
    }
}
