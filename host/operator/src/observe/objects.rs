//! One cluster's Kubernetes objects, from the caches or from the API server.

use crate::cache::Caches;
use crate::kubernetes::{describe, dynamic, timely};
use crate::now;
use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use kube::{Api, Client, Resource, ResourceExt};
use quorate_api::{EtcdCluster, EtcdMember, keys};
use quorate_core::Timestamp;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use quorate_core::observation::Kind;
use serde::de::DeserializeOwned;
use std::{fmt::Debug, sync::Arc};

pub struct Objects {
    pub time: Timestamp,
    pub live: bool,
    pub cluster: Arc<DynamicObject>,
    pub members: Vec<Arc<DynamicObject>>,
    pub pods: Vec<Arc<Pod>>,
    pub volumes: Vec<Arc<PersistentVolumeClaim>>,
    pub config_map: Option<Arc<ConfigMap>>,
    pub services: Vec<Arc<Service>>,
    pub budget: Option<Arc<PodDisruptionBudget>>,
}

impl Objects {
    /// None if the cluster does not exist. The caches hold only labelled objects, so this sees no foreign one.
    pub fn cached(caches: &Caches, names: &Names) -> Option<Self> {
        let (namespace, prefix) = (&names.namespace, format!("{}-", names.cluster));
        let services = [names.cluster.clone(), names.headless_service()];
        Some(Self {
            time: now(),
            live: false,
            cluster: caches.clusters.get(namespace, &names.cluster)?,
            members: caches.members.children(names, &prefix),
            pods: caches.pods.children(names, &prefix),
            volumes: caches.volumes.children(names, &Names::volume(&prefix)),
            config_map: caches.config_maps.get(namespace, &names.config_map()),
            services: services.iter().filter_map(|name| caches.services.get(namespace, name)).collect(),
            budget: caches.budgets.get(namespace, &names.cluster),
        })
    }

    /// The cluster is read first. If its ledger then turns out unchanged, no step began while the rest was read.
    pub async fn read(client: &Client, names: &Names) -> Result<Option<Self>> {
        let (time, namespace) = (now(), names.namespace.as_str());
        let Some(cluster) = get(&dynamic::<EtcdCluster>(client, Some(namespace)), &names.cluster).await? else {
            return Ok(None);
        };
        let ledger = ledger(&cluster).ok().flatten().unwrap_or_default();
        let members: Vec<_> = ledger.seats.iter().map(|seat| seat.name.clone()).collect();
        let volumes: Vec<_> =
            members.iter().filter(|_| !ledger.goal.storage.memory).map(|it| Names::volume(it)).collect();
        let (services, headless, config_map) =
            (Api::namespaced(client.clone(), namespace), names.headless_service(), names.config_map());
        let (config_maps, budgets) =
            (Api::namespaced(client.clone(), namespace), Api::namespaced(client.clone(), namespace));
        let (members, pods, volumes, config_map, service, headless, budget) = tokio::try_join!(
            list(dynamic::<EtcdMember>(client, Some(namespace)), names, &members),
            list(Api::namespaced(client.clone(), namespace), names, &members),
            list(Api::namespaced(client.clone(), namespace), names, &volumes),
            get(&config_maps, &config_map),
            get(&services, &names.cluster),
            get(&services, &headless),
            get(&budgets, &names.cluster),
        )?;
        let services = service.into_iter().chain(headless).collect();
        Ok(Some(Self { time, live: true, cluster, members, pods, volumes, config_map, services, budget }))
    }

    /// Every object but the cluster.
    pub fn children(&self) -> impl Iterator<Item = (Kind, &ObjectMeta)> {
        fn of<'a, K: Resource + 'a>(
            kind: Kind,
            objects: impl IntoIterator<Item = &'a Arc<K>>,
        ) -> impl Iterator<Item = (Kind, &'a ObjectMeta)> {
            objects.into_iter().map(move |object| (kind, object.meta()))
        }
        of(Kind::Member, &self.members)
            .chain(of(Kind::Pod, &self.pods))
            .chain(of(Kind::Volume, &self.volumes))
            .chain(of(Kind::ConfigMap, &self.config_map))
            .chain(of(Kind::Service, &self.services))
            .chain(of(Kind::Budget, &self.budget))
    }
}

pub fn ledger(cluster: &DynamicObject) -> Result<Option<Ledger>, String> {
    let names = Names::new(cluster.namespace().unwrap_or_default(), cluster.name_any());
    cluster.annotations().get(keys::LEDGER).map_or(Ok(None), |json| Ledger::parse(json, &names.to_string()))
}

async fn get<K: Clone + Debug + DeserializeOwned + Resource>(api: &Api<K>, name: &str) -> Result<Option<Arc<K>>> {
    let found = timely(api.get_opt(name)).await;
    Ok(found.map_err(|error| anyhow!("read {}/{name}: {}", api.resource_url(), describe(&error)))?.map(Arc::new))
}

/// The objects that have the cluster's label, and those that lack it but have an expected name.
async fn list<K>(api: Api<K>, names: &Names, expected: &[String]) -> Result<Vec<Arc<K>>>
where
    K: Clone + Debug + DeserializeOwned + Resource,
{
    let labelled = ListParams::default().labels(&format!("{}={}", keys::CLUSTER, names.cluster));
    let listed =
        timely(api.list(&labelled)).await.map_err(|it| anyhow!("list {}: {}", api.resource_url(), describe(&it)))?;
    let missing = expected.iter().filter(|name| listed.iter().all(|object| object.name_any() != **name));
    let unlabelled = futures::future::try_join_all(missing.map(|name| get(&api, name))).await?;
    Ok(listed.into_iter().map(Arc::new).chain(unlabelled.into_iter().flatten()).collect())
}
