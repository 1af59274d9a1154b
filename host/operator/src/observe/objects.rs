//! One cluster's Kubernetes objects, from the caches or from the API server.

use crate::cache::Caches;
use crate::kubernetes::{describe, dynamic, timely};
use crate::{clock::now, context::Context};
use anyhow::{Result, anyhow};
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use kube::{Api, Resource, ResourceExt};
use quorate_api::cluster::EtcdClusterSpec;
use quorate_api::{EtcdCluster, EtcdMember, keys};
use quorate_core::Timestamp;
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use quorate_core::observation::Kind;
use serde::de::DeserializeOwned;
use std::fmt::Debug;
use tokio::sync::Semaphore;

/// Clusters queue before their live reads. If they queued during them, a busy fleet's plans would all be out of date.
static READING: Semaphore = Semaphore::const_new(8);

pub struct Objects {
    pub time: Timestamp,
    pub live: bool,
    pub cluster: DynamicObject,
    /// These two are decoded from it.
    pub spec: Result<EtcdClusterSpec, String>,
    pub ledger: Result<Option<Ledger>, String>,
    pub members: Vec<DynamicObject>,
    pub pods: Vec<Pod>,
    pub volumes: Vec<PersistentVolumeClaim>,
    pub config_map: Option<ConfigMap>,
    pub services: Vec<Service>,
    pub budget: Option<PodDisruptionBudget>,
}

impl Objects {
    fn new(time: Timestamp, live: bool, names: &Names, cluster: DynamicObject) -> Self {
        let spec = serde_path_to_error::deserialize(&cluster.data["spec"]).map_err(|error| error.to_string());
        let ledger =
            cluster.annotations().get(keys::LEDGER).map_or(Ok(None), |json| Ledger::parse(json, &names.to_string()));
        let (members, pods, volumes, config_map, services, budget) = Default::default();
        Self { time, live, cluster, spec, ledger, members, pods, volumes, config_map, services, budget }
    }

    /// None if the cluster does not exist. The caches hold only labelled objects, so this sees no foreign one.
    pub fn cached(caches: &Caches, names: &Names) -> Option<Self> {
        let (namespace, prefix) = (&names.namespace, format!("{}-", names.cluster));
        let bare = Self::new(now(), false, names, caches.clusters.get(namespace, &names.cluster)?);
        let Expected { volumes: claims, services, .. } = bare.expected(names);
        let mut volumes = caches.volumes.children(names, &Names::volume(&prefix));
        let adopted = claims.iter().filter(|claim| !claim.starts_with(&Names::volume(&prefix)));
        volumes.extend(adopted.filter_map(|claim| caches.volumes.get(namespace, claim)));
        Some(Self {
            members: caches.members.children(names, &prefix),
            pods: caches.pods.children(names, &prefix),
            volumes,
            config_map: caches.config_maps.get(namespace, &names.config_map()),
            services: services.iter().filter_map(|name| caches.services.get(namespace, name)).collect(),
            budget: caches.budgets.get(namespace, &names.cluster),
            ..bare
        })
    }

    /// The cluster is read first. If its ledger then turns out unchanged, no step began while the rest was read.
    pub async fn read(context: &Context, names: &Names) -> Result<Option<Self>> {
        let _turn = READING.acquire().await;
        let (time, client, namespace) = (now(), &context.client, names.namespace.as_str());
        let cluster = get(&dynamic::<EtcdCluster>(client, Some(namespace)), &names.cluster).await?;
        let Some(cluster) = cluster.filter(|it| context.options.watches(namespace, it.labels())) else {
            return Ok(None);
        };
        let bare = Self::new(time, true, names, cluster);
        let (expected, config_map) = (bare.expected(names), names.config_map());
        let (config_maps, budgets) =
            (Api::namespaced(client.clone(), namespace), Api::namespaced(client.clone(), namespace));
        let (members, pods, volumes, mut services, config_map, budget) = tokio::try_join!(
            list(dynamic::<EtcdMember>(client, Some(namespace)), names, &expected.members),
            list(Api::namespaced(client.clone(), namespace), names, &expected.members),
            list(Api::namespaced(client.clone(), namespace), names, &expected.volumes),
            list::<Service>(Api::namespaced(client.clone(), namespace), names, &expected.services),
            get(&config_maps, &config_map),
            get(&budgets, &names.cluster),
        )?;
        services.retain(|service| expected.services.contains(&service.name_any()));
        Ok(Some(Self { members, pods, volumes, config_map, services, budget, ..bare }))
    }

    fn expected(&self, names: &Names) -> Expected {
        let blank = Ledger::default();
        let ledger = self.ledger().unwrap_or(&blank);
        let members: Vec<_> = ledger.seats.iter().map(|seat| seat.name.clone()).collect();
        let volumes =
            members.iter().filter(|_| !ledger.goal.storage.memory).map(|it| ledger.data_path(it).claim).collect();
        Expected { members, volumes, services: ledger.services(names).into_iter().collect() }
    }

    pub fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_ref().ok()?.as_ref()
    }

    pub fn names(&self) -> Names {
        Names::new(self.cluster.namespace().unwrap_or_default(), self.cluster.name_any())
    }

    pub fn reference(&self) -> Reference {
        super::object(Kind::Cluster, &self.cluster.metadata).reference()
    }

    /// Every object but the cluster.
    pub fn children(&self) -> impl Iterator<Item = (Kind, &ObjectMeta)> {
        fn of<'a, K: Resource + 'a>(
            kind: Kind,
            objects: impl IntoIterator<Item = &'a K>,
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

/// The names that the ledger leads one to expect.
struct Expected {
    members: Vec<String>,
    volumes: Vec<String>,
    services: Vec<String>,
}

async fn get<K: Clone + Debug + DeserializeOwned + Resource>(api: &Api<K>, name: &str) -> Result<Option<K>> {
    let found = timely(api.get_opt(name)).await;
    found.map_err(|error| anyhow!("read {}/{name}: {}", api.resource_url(), describe(&error)))
}

/// The objects that have the cluster's label, and those that lack it but have an expected name.
async fn list<K>(api: Api<K>, names: &Names, expected: &[String]) -> Result<Vec<K>>
where
    K: Clone + Debug + DeserializeOwned + Resource,
{
    let labelled = ListParams::default().labels(&format!("{}={}", keys::CLUSTER, names.cluster));
    let listed =
        timely(api.list(&labelled)).await.map_err(|it| anyhow!("list {}: {}", api.resource_url(), describe(&it)))?;
    let missing = expected.iter().filter(|name| listed.iter().all(|object| object.name_any() != **name));
    let unlabelled = futures::future::try_join_all(missing.map(|name| get(&api, name))).await?;
    Ok(listed.into_iter().chain(unlabelled.into_iter().flatten()).collect())
}
