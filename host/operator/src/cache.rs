//! Watch caches. They let a cluster at rest cost the API server nothing, and are never the ground for a write.

use crate::Context;
use crate::kubernetes::{describe, dynamic, timely};
use anyhow::{Result, anyhow};
use futures::{StreamExt, future::BoxFuture};
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Node, PersistentVolumeClaim, Pod, PodSpec, Service};
use k8s_openapi::api::{policy::v1::PodDisruptionBudget, storage::v1::StorageClass};
use kube::api::{DynamicObject, ListParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Resource, ResourceExt};
use parking_lot::RwLock;
use quorate_api::{EtcdCluster, EtcdMember, EtcdPolicy, EtcdSnapshot, keys};
use quorate_core::names::Names;
use std::{collections::BTreeMap, fmt::Debug, sync::Arc};
use tokio::sync::watch;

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

/// Objects in order of namespace and name, so that those of one cluster can be found by prefix.
pub struct Cache<K> {
    objects: RwLock<BTreeMap<(String, String), Arc<K>>>,
    filled: watch::Sender<bool>,
}

impl<K> Default for Cache<K> {
    fn default() -> Self {
        Self { objects: RwLock::default(), filled: watch::Sender::new(false) }
    }
}

impl<K: Resource + Clone + Debug + serde::de::DeserializeOwned + Send + Sync + 'static> Cache<K> {
    pub fn get(&self, namespace: &str, name: &str) -> Option<Arc<K>> {
        self.objects.read().get(&(namespace.into(), name.into())).cloned()
    }

    pub fn all(&self) -> Vec<Arc<K>> {
        self.objects.read().values().cloned().collect()
    }

    /// The cluster's objects whose names start with the prefix.
    pub fn children(&self, names: &Names, prefix: &str) -> Vec<Arc<K>> {
        let objects = self.objects.read();
        let from_prefix = objects.range((names.namespace.clone(), prefix.into())..);
        let matching =
            from_prefix.take_while(|((space, name), _)| *space == names.namespace && name.starts_with(prefix));
        matching
            .map(|(_, it)| it)
            .filter(|it| it.labels().get(keys::CLUSTER) == Some(&names.cluster))
            .cloned()
            .collect()
    }

    /// The objects in the cluster's namespace that name it.
    pub fn children_by(&self, names: &Names, parent: impl Fn(&K) -> Option<&str>) -> Vec<Arc<K>> {
        let objects = self.objects.read();
        let neighbours = objects
            .range((names.namespace.clone(), String::new())..)
            .take_while(|((space, _), _)| *space == names.namespace);
        neighbours.map(|(_, it)| it).filter(|it| parent(it) == Some(&names.cluster)).cloned().collect()
    }

    /// Never returns. `changed` gets each object's old and new state, after the cache holds the new.
    async fn follow(&self, api: Api<K>, selector: &str, trim: fn(&mut K), changed: impl Fn(Option<&K>, Option<&K>)) {
        let key = |object: &K| (object.namespace().unwrap_or_default(), object.name_any());
        let keep = |mut object: K| {
            object.meta_mut().managed_fields = None;
            trim(&mut object);
            (key(&object), Arc::new(object))
        };
        let path = api.resource_url().to_owned();
        let mut events =
            watcher(api, watcher::Config::default().labels(selector).page_size(200)).default_backoff().boxed();
        let mut relisted = BTreeMap::new();
        while let Some(event) = events.next().await {
            match event {
                Ok(watcher::Event::Init) => relisted.clear(),
                Ok(watcher::Event::InitApply(object)) => relisted.extend([keep(object)]),
                Ok(watcher::Event::InitDone) => {
                    let new = std::mem::take(&mut relisted);
                    let mut old = std::mem::replace(&mut *self.objects.write(), new.clone());
                    self.filled.send_replace(true);
                    new.iter().for_each(|(key, object)| changed(old.remove(key).as_deref(), Some(object)));
                    old.values().for_each(|object| changed(Some(object), None));
                }
                Ok(watcher::Event::Apply(object)) => {
                    let (key, new) = keep(object);
                    let old = self.objects.write().insert(key, new.clone());
                    changed(old.as_deref(), Some(&new));
                }
                Ok(watcher::Event::Delete(object)) => {
                    self.objects.write().remove(&key(&object));
                    changed(Some(&object), None);
                }
                Err(error) => tracing::warn!("watch {path}: {error}"),
            }
        }
    }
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
    let wake = |object: &DynamicObject, name: &str| {
        context.fleet.wake(Names::new(object.namespace().unwrap_or_default(), name))
    };
    let wake_cluster = |old: Option<&DynamicObject>, new: Option<&DynamicObject>| {
        new.or(old).filter(|_| !is_status_only(old, new)).inspect(|cluster| wake(cluster, &cluster.name_any()));
    };
    let wake_source = |old: Option<&DynamicObject>, new: Option<&DynamicObject>| {
        new.or(old).inspect(|snapshot| {
            wake(snapshot, snapshot.data["spec"]["clusterRef"]["name"].as_str().unwrap_or_default())
        });
    };
    let reload = |old: Option<&DynamicObject>, new: Option<&DynamicObject>| {
        if !is_status_only(old, new) {
            context.catalog.changed.notify_one();
        }
    };
    let selector = context.options.cluster_selector.to_string();
    let watches: [BoxFuture<()>; 12] = [
        Box::pin(caches.clusters.follow(dynamic::<EtcdCluster>(client, namespace), &selector, |_| {}, wake_cluster)),
        Box::pin(caches.snapshots.follow(dynamic::<EtcdSnapshot>(client, namespace), "", |_| {}, wake_source)),
        Box::pin(caches.policies.follow(dynamic::<EtcdPolicy>(client, None), "", |_| {}, reload)),
        Box::pin(caches.members.follow(
            dynamic::<EtcdMember>(client, namespace),
            keys::CLUSTER,
            |_| {},
            |old, new| wake_parent(context, old, new, false),
        )),
        children(context, &caches.pods, trim_pod, true),
        children(context, &caches.volumes, |_| {}, true),
        children(context, &caches.config_maps, |_| {}, true),
        children(context, &caches.services, |_| {}, true),
        children(context, &caches.budgets, |budget| budget.status = None, false),
        // These matter less urgently, and are picked up at each cluster's next pass.
        Box::pin(caches.nodes.follow(Api::all(client.clone()), "", trim_node, |_, _| {})),
        Box::pin(caches.namespaces.follow(Api::all(client.clone()), "", |_| {}, |_, _| {})),
        Box::pin(caches.classes.follow(Api::all(client.clone()), "", |_| {}, |_, _| {})),
    ];
    futures::future::join_all(watches).await;
}

fn children<'a, K>(
    context: &'a Context,
    cache: &'a Cache<K>,
    trim: fn(&mut K),
    status_matters: bool,
) -> BoxFuture<'a, ()>
where
    K: Resource<DynamicType = (), Scope = k8s_openapi::NamespaceResourceScope>
        + Clone
        + Debug
        + serde::de::DeserializeOwned
        + Send
        + Sync
        + 'static,
{
    let api = match &context.options.watch_namespace {
        Some(namespace) => Api::namespaced(context.client.clone(), namespace),
        None => Api::all(context.client.clone()),
    };
    Box::pin(cache.follow(api, keys::CLUSTER, trim, move |old, new| wake_parent(context, old, new, status_matters)))
}

fn wake_parent<K: Resource>(context: &Context, old: Option<&K>, new: Option<&K>, status_matters: bool) {
    for child in old.into_iter().chain(new).filter(|_| status_matters || !is_status_only(old, new)) {
        if let Some((namespace, cluster)) = child.namespace().zip(child.labels().get(keys::CLUSTER)) {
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

fn trim_pod(pod: &mut Pod) {
    pod.spec = pod.spec.take().map(|spec| PodSpec { node_name: spec.node_name, ..PodSpec::default() });
    pod.status.iter_mut().filter_map(|status| status.container_statuses.as_mut()).for_each(Vec::shrink_to_fit);
}

fn trim_node(node: &mut Node) {
    let conditions = node.status.take().and_then(|status| status.conditions);
    let conditions = conditions.map(|all| all.into_iter().filter(|it| it.type_ == "Ready").collect());
    node.status.get_or_insert_default().conditions = conditions;
    node.labels_mut().retain(|key, _| key == ZONE);
    (node.spec, node.metadata.annotations) = (None, None);
}
