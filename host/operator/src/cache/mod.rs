//! Watch caches. They let a cluster at rest cost the API server nothing, and are never the ground for a write.

mod store;

use crate::Context;
use crate::kubernetes::{describe, dynamic, timely};
use anyhow::{Result, anyhow};
use futures::future::BoxFuture;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Node, PersistentVolumeClaim, Pod, PodSpec, Service};
use k8s_openapi::api::{policy::v1::PodDisruptionBudget, storage::v1::StorageClass};
use kube::api::{DynamicObject, ListParams};
use kube::{Api, Resource, ResourceExt};
use quorate_api::{EtcdCluster, EtcdMember, EtcdPolicy, EtcdSnapshot, keys};
use quorate_core::names::Names;
use std::sync::Arc;
use store::{Cache, Cached};

pub const ZONE: &str = "topology.kubernetes.io/zone";

/// Custom resources are held undecoded, so that one that cannot be decoded harms no other.
#[derive(Default)]
pub struct Caches {
    pub clusters: Cache<DynamicObject>,
    pub members: Cache<DynamicObject>,
    pub policies: Cache<DynamicObject>,
    pub snapshots: Cache<DynamicObject>,
    pub pods: Cache<Pod>,
    pub volumes: Cache<PersistentVolumeClaim>,
    pub config_maps: Cache<ConfigMap>,
    pub services: Cache<Service>,
    pub budgets: Cache<PodDisruptionBudget>,
    pub nodes: Cache<Node>,
    pub namespaces: Cache<Namespace>,
    pub classes: Cache<StorageClass>,
}

/// Fails at once, and clearly, where the watches would only retry for ever.
pub async fn check_installed(context: &Context) -> Result<()> {
    let (client, namespace) = (&context.client, context.options.watch_namespace.as_deref());
    let apis = [
        dynamic::<EtcdCluster>(client, namespace),
        dynamic::<EtcdMember>(client, namespace),
        dynamic::<EtcdSnapshot>(client, namespace),
        dynamic::<EtcdPolicy>(client, None),
    ];
    for api in apis {
        timely(api.list_metadata(&ListParams::default().limit(1))).await.map_err(|error| match error {
            kube::Error::Api(status) if status.code == 404 => {
                anyhow!("Quorate's CRDs are not installed: run `quorate crds | kubectl apply --server-side -f -`")
            }
            error => anyhow!("list {}: {}", api.resource_url(), describe(&error)),
        })?;
    }
    Ok(())
}

impl Caches {
    /// Waits until each cache has been filled once.
    pub async fn filled(&self) {
        let custom = [&self.clusters, &self.members, &self.policies, &self.snapshots].map(|cache| &cache.filled);
        let children = [
            &self.pods.filled,
            &self.volumes.filled,
            &self.config_maps.filled,
            &self.services.filled,
            &self.budgets.filled,
        ];
        for flag in custom.into_iter().chain(children).chain([
            &self.nodes.filled,
            &self.namespaces.filled,
            &self.classes.filled,
        ]) {
            let _ = flag.subscribe().wait_for(|filled| *filled).await;
        }
    }
}

/// Keeps every cache filled, and wakes whoever a change concerns. Never returns.
pub async fn follow_all(context: &Arc<Context>) {
    let (caches, client, namespace) = (&context.caches, &context.client, context.options.watch_namespace.as_deref());
    let wake_cluster = |old: Option<&DynamicObject>, new: Option<&DynamicObject>| {
        if let Some(cluster) = new.or(old).filter(|_| !is_status_only(old, new)) {
            context.fleet.wake(Names::new(cluster.namespace().unwrap_or_default(), cluster.name_any()));
        }
    };
    let reload = |old: Option<&DynamicObject>, new: Option<&DynamicObject>| {
        if !is_status_only(old, new) {
            context.catalog.changed.notify_one();
        }
    };
    let selector = context.options.cluster_selector.to_string();
    let (members, snapshots) = (dynamic::<EtcdMember>(client, namespace), dynamic::<EtcdSnapshot>(client, namespace));
    let watches: [BoxFuture<()>; 12] = [
        Box::pin(caches.clusters.follow(dynamic::<EtcdCluster>(client, namespace), &selector, wake_cluster)),
        Box::pin(caches.policies.follow(dynamic::<EtcdPolicy>(client, None), "", reload)),
        Box::pin(caches.snapshots.follow(snapshots, "", |old, new| wake_parent(context, old, new, true))),
        Box::pin(caches.members.follow(members, keys::CLUSTER, |old, new| wake_parent(context, old, new, false))),
        children(context, &caches.pods, true),
        children(context, &caches.volumes, true),
        children(context, &caches.config_maps, true),
        children(context, &caches.services, true),
        children(context, &caches.budgets, false),
        // These matter less urgently, and are picked up at each cluster's next pass.
        Box::pin(caches.nodes.follow(Api::all(client.clone()), "", |_, _| {})),
        Box::pin(caches.namespaces.follow(Api::all(client.clone()), "", |_, _| {})),
        Box::pin(caches.classes.follow(Api::all(client.clone()), "", |_, _| {})),
    ];
    futures::future::join_all(watches).await;
}

fn children<'a, K>(context: &'a Context, cache: &'a Cache<K>, status_matters: bool) -> BoxFuture<'a, ()>
where
    K: Cached + Resource<DynamicType = (), Scope = NamespaceResourceScope>,
{
    let api = match &context.options.watch_namespace {
        Some(namespace) => Api::namespaced(context.client.clone(), namespace),
        None => Api::all(context.client.clone()),
    };
    Box::pin(cache.follow(api, keys::CLUSTER, move |old, new| wake_parent(context, old, new, status_matters)))
}

fn wake_parent<K: Cached>(context: &Context, old: Option<&K>, new: Option<&K>, status_matters: bool) {
    for child in old.into_iter().chain(new).filter(|_| status_matters || !is_status_only(old, new)) {
        if let Some((namespace, cluster)) = child.namespace().zip(child.parent()) {
            context.fleet.wake(Names::new(namespace, cluster));
        }
    }
}

/// The operator's own status writes must not wake it.
fn is_status_only<K: Resource>(old: Option<&K>, new: Option<&K>) -> bool {
    old.zip(new).is_some_and(|(old, new)| {
        let resource_version = new.meta().resource_version.clone();
        kube::api::ObjectMeta { resource_version, ..old.meta().clone() } == *new.meta()
    })
}

impl Cached for DynamicObject {
    /// An EtcdSnapshot that a user has made names its cluster in the spec alone.
    fn parent(&self) -> Option<&str> {
        self.data["spec"]["clusterRef"]["name"].as_str().or_else(|| store::labelled_parent(self))
    }
}

impl Cached for Pod {
    fn trim(&mut self) {
        self.spec = self.spec.take().map(|spec| PodSpec { node_name: spec.node_name, ..PodSpec::default() });
    }
}

impl Cached for PodDisruptionBudget {
    fn trim(&mut self) {
        self.status = None;
    }
}

impl Cached for Node {
    fn trim(&mut self) {
        let conditions = self.status.take().and_then(|status| status.conditions);
        let conditions = conditions.map(|all| all.into_iter().filter(|it| it.type_ == "Ready").collect());
        self.status.get_or_insert_default().conditions = conditions;
        self.labels_mut().retain(|key, _| key == ZONE);
        (self.spec, self.metadata.annotations) = (None, None);
    }
}

impl Cached for PersistentVolumeClaim {}
impl Cached for ConfigMap {}
impl Cached for Service {}
impl Cached for Namespace {}
impl Cached for StorageClass {}
