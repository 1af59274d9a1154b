//! Reading what goes into a bundle. What cannot be read is noted, and stops nothing.

use super::logs;
use crate::cluster::failure::Failure;
use crate::cluster::{Cluster, is_name, selector_of};
use kube::ResourceExt;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, ListParams};
use quorate_api::EtcdPolicy;
use quorate_core::model::Names;
use quorate_core::model::keys::API_VERSION;
use quorate_operator::kubernetes::{dynamic, foreign, timely};
use quorate_sandbox::Builtins;
use serde::Serialize;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

/// An `apiVersion` and a `kind`.
pub type Kind = (&'static str, &'static str);

pub const POD: Kind = ("v1", "Pod");
const USER: Kind = (API_VERSION, "EtcdUser");
/// The kinds that have their cluster's label.
const CHILDREN: [Kind; 7] = [
    (API_VERSION, "EtcdMember"),
    POD,
    ("v1", "PersistentVolumeClaim"),
    ("v1", "Service"),
    ("v1", "ConfigMap"),
    ("policy/v1", "PodDisruptionBudget"),
    ("networking.k8s.io/v1", "NetworkPolicy"),
];

#[derive(Default)]
pub struct Bundle {
    /// By file name.
    pub contents: BTreeMap<String, Content>,
    pub missing: Vec<Gap>,
}

pub enum Content {
    Json(Value),
    /// Each of which may be JSON.
    Lines(String),
}

#[derive(Serialize)]
pub struct Gap {
    pub what: String,
    pub why: String,
}

pub async fn gather(cluster: &Cluster) -> Bundle {
    let mut bundle = Bundle::default();
    bundle.contents.insert("etcdcluster.json".into(), Content::Json(json!(cluster.object)));
    let mut names = BTreeSet::from([cluster.name.clone()]);
    let mut pods = Vec::new();
    let selector = selector_of(&cluster.name);
    for kind in CHILDREN {
        let objects = bundle.list(cluster, kind, &cluster.namespace, &selector).await;
        names.extend(objects.iter().flatten().map(ResourceExt::name_any));
        if kind == POD {
            pods = objects.clone().unwrap_or_default();
        }
        bundle.add(kind, objects);
    }
    for kind in [(API_VERSION, "EtcdSnapshot"), USER] {
        let objects = referrers(&mut bundle, cluster, kind).await;
        names.extend(objects.iter().flatten().map(ResourceExt::name_any));
        bundle.add(kind, objects);
    }
    events(&mut bundle, cluster, &names).await;
    policies(&mut bundle, cluster).await;
    match cluster.log().await {
        Ok(log) => _ = bundle.contents.insert("decisions.jsonl".into(), Content::Lines(log)),
        Err(error) => bundle.lacks("decisions.jsonl", format!("{error:#}")),
    }
    logs::of_members(&mut bundle, cluster, &pods).await;
    let operator_images = logs::of_operator(&mut bundle, cluster).await;
    versions(&mut bundle, cluster, operator_images).await;
    bundle
}

impl Bundle {
    pub fn lacks(&mut self, what: impl Into<String>, why: impl ToString) {
        self.missing.push(Gap { what: what.into(), why: why.to_string() });
    }

    /// None if they cannot be listed.
    pub async fn list(
        &mut self,
        cluster: &Cluster,
        kind: Kind,
        namespace: &str,
        labels: &str,
    ) -> Option<Vec<DynamicObject>> {
        let (api_version, name) = kind;
        let api = foreign(&cluster.client, api_version, name, Some(namespace));
        match timely(api.list(&ListParams::default().labels(labels))).await {
            Ok(listed) => Some(listed.items),
            Err(error) => {
                let group = api_version.split_once('/').map(|(group, _)| format!(".{group}")).unwrap_or_default();
                let failure = Failure::new("list", &(plural(kind) + &group), namespace, &error);
                self.lacks(format!("{} in {namespace}", plural(kind)), failure);
                None
            }
        }
    }

    fn add(&mut self, kind: Kind, objects: Option<Vec<DynamicObject>>) {
        if let Some(objects) = objects {
            self.contents.insert(format!("{}.json", plural(kind)), Content::Json(json!(objects)));
        }
    }
}

fn plural((_, kind): Kind) -> String {
    ApiResource::from_gvk(&GroupVersionKind::gvk("", "", kind)).plural
}

/// Those whose `clusterRef` names the cluster. Users may be in other namespaces too.
async fn referrers(bundle: &mut Bundle, cluster: &Cluster, kind: Kind) -> Option<Vec<DynamicObject>> {
    let mut objects = bundle.list(cluster, kind, &cluster.namespace, "").await?;
    if kind == USER {
        let allowed = cluster.object.data["spec"]["auth"]["allowedNamespaces"].as_array().into_iter().flatten();
        let allowed: BTreeSet<_> = allowed.filter_map(|entry| entry["name"].as_str()).collect();
        for namespace in allowed.into_iter().filter(|name| is_name(name) && *name != cluster.namespace) {
            objects.extend(bundle.list(cluster, kind, namespace, "").await.unwrap_or_default());
        }
    }
    objects.retain(|object| {
        let reference = &object.data["spec"]["clusterRef"];
        let namespace = reference["namespace"].as_str().or(object.metadata.namespace.as_deref());
        reference["name"] == cluster.name && namespace == Some(&cluster.namespace)
    });
    Some(objects)
}

/// Those of the objects with these names, and of members and volumes that have gone.
async fn events(bundle: &mut Bundle, cluster: &Cluster, objects: &BTreeSet<String>) {
    const EVENT: Kind = ("v1", "Event");
    let names = Names::new(&cluster.namespace, &cluster.name);
    let mut events = bundle.list(cluster, EVENT, &cluster.namespace, "").await;
    if let Some(events) = &mut events {
        events.retain(|event| {
            let name = event.data["involvedObject"]["name"].as_str().unwrap_or_default();
            let member = name.strip_prefix(&Names::volume("")).unwrap_or(name);
            objects.contains(name) || names.number(name).is_some() || names.number(member).is_some()
        });
        events.sort_by_key(|event| event.metadata.creation_timestamp.clone());
    }
    bundle.add(EVENT, events);
}

/// Those that serve the cluster.
async fn policies(bundle: &mut Bundle, cluster: &Cluster) {
    let api = dynamic::<EtcdPolicy>(&cluster.client, None);
    let serving: BTreeSet<_> = cluster.status.policies.iter().map(|policy| policy.name.as_str()).collect();
    let mut policies = Vec::new();
    for name in serving.into_iter().filter(|name| *name != Builtins::NAME && is_name(name)) {
        match timely(api.get(name)).await {
            Ok(policy) => policies.push(policy),
            Err(error) => {
                let failure = Failure::new("get", "etcdpolicies.etcd.quorate.dev", "all namespaces", &error);
                bundle.lacks(format!("the EtcdPolicy {name}"), failure);
            }
        }
    }
    bundle.add((API_VERSION, "EtcdPolicy"), Some(policies));
}

async fn versions(bundle: &mut Bundle, cluster: &Cluster, operator_images: BTreeSet<String>) {
    let kubernetes = timely(cluster.client.apiserver_version()).await;
    if let Err(error) = &kubernetes {
        bundle.lacks("the version of Kubernetes", Failure::new("get", "/version", "the API server", error));
    }
    let versions = json!({
        "quorate": env!("CARGO_PKG_VERSION"),
        "operatorImages": operator_images,
        "agentImage": cluster.status.agent_image,
        "kubernetes": kubernetes.ok().map(|version| version.git_version),
        "etcd": cluster.status.version,
    });
    bundle.contents.insert("versions.json".into(), Content::Json(versions));
}
