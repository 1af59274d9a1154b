//! The Kubernetes objects that a source is made of, and who owns each.

use super::process::Process;
use crate::kubernetes::{describe, foreign, timely};
use anyhow::{Context, Result, anyhow, bail, ensure};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{DynamicObject, ListParams, ObjectMeta};
use kube::{Api, Client, Resource, ResourceExt};
use quorate_api::cluster::{AdoptionSource, SourceKind};
use quorate_core::Pairs;
use quorate_core::ledger::{Remnant, Source};
use quorate_core::names::Names;
use serde_json::{Value, json};

pub struct Inventory {
    pub source: DynamicObject,
    pub pods: Vec<Pod>,
    /// The namespace's other Pods.
    neighbours: Vec<Pod>,
    /// These four hold all of the namespace's.
    pub config_maps: Vec<ConfigMap>,
    pub volumes: Vec<PersistentVolumeClaim>,
    services: Vec<Service>,
    budgets: Vec<PodDisruptionBudget>,
    /// The UIDs of the source's own object, and of those between it and its Pods.
    parts: Vec<String>,
    remnants: Vec<Remnant>,
}

fn controller(metadata: &ObjectMeta) -> Option<&k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference> {
    metadata.owner_references.iter().flatten().find(|owner| owner.controller == Some(true))
}

fn is_under(metadata: &ObjectMeta, uids: &[String]) -> bool {
    controller(metadata).is_some_and(|owner| uids.contains(&owner.uid))
}

fn remnant(api_version: &str, kind: &str, metadata: &ObjectMeta) -> Remnant {
    let (name, uid) = (metadata.name.clone().unwrap_or_default(), metadata.uid.clone().unwrap_or_default());
    Remnant { api_version: api_version.into(), kind: kind.into(), name, uid }
}

async fn list<K: Clone + std::fmt::Debug + serde::de::DeserializeOwned + Resource>(api: Api<K>) -> Result<Vec<K>> {
    let listed = timely(api.list(&ListParams::default())).await;
    Ok(listed.map_err(|error| anyhow!("list {}: {}", api.resource_url(), describe(&error)))?.items)
}

fn all<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(client: &Client, namespace: &str) -> Api<K> {
    Api::namespaced(client.clone(), namespace)
}

impl Inventory {
    pub async fn take(client: &Client, namespace: &str, named: &AdoptionSource) -> Result<Self> {
        let ((version, kind), name) = (named.kind.resource(), &named.name);
        let source = timely(foreign(client, version, kind, Some(namespace)).get(name)).await;
        let source = source.map_err(|error| anyhow!("read {kind} {name}: {}", describe(&error)))?;
        ensure!(source.metadata.deletion_timestamp.is_none(), "{kind} {name} is being deleted");
        if let Some(owner) = controller(&source.metadata) {
            bail!(
                "{kind} {name} belongs to {} {} ({}): adopt that, or take its owner reference off",
                owner.kind,
                owner.name,
                owner.api_version
            );
        }
        let mut remnants = vec![remnant(version, kind, &source.metadata)];
        let between = match named.kind {
            SourceKind::StatefulSet => None,
            SourceKind::Legacy => Some(SourceKind::StatefulSet.resource()),
            SourceKind::Cozystack => Some((version, "EtcdMember")),
        };
        if let Some((version, kind)) = between {
            let (children, parent) =
                (list(foreign(client, version, kind, Some(namespace))).await?, [remnants[0].uid.clone()]);
            remnants.extend(
                children
                    .iter()
                    .filter(|it| is_under(&it.metadata, &parent))
                    .map(|it| remnant(version, kind, &it.metadata)),
            );
        }
        remnants.reverse();
        let parts: Vec<_> = remnants.iter().map(|remnant| remnant.uid.clone()).collect();
        let (pods, config_maps, volumes, services, budgets) = tokio::try_join!(
            list::<Pod>(all(client, namespace)),
            list(all(client, namespace)),
            list(all(client, namespace)),
            list(all(client, namespace)),
            list(all(client, namespace)),
        )?;
        let (pods, neighbours): (Vec<_>, _) = pods.into_iter().partition(|pod| is_under(&pod.metadata, &parts));
        ensure!(!pods.is_empty(), "{kind} {name} has no Pods: only a running cluster can be adopted");
        Ok(Self { source, pods, neighbours, config_maps, volumes, services, budgets, parts, remnants })
    }

    /// The source's own labels, which selectors of policies and shards may go by, less those that say who manages it.
    pub fn labels(&self) -> Pairs {
        let is_managers = |key: &str| {
            key.starts_with("helm.sh/")
                || key.ends_with("/managed-by")
                || key.contains("argocd")
                || key.contains("fluxcd")
        };
        self.source.labels().clone().into_iter().filter(|(key, _)| !is_managers(key)).collect()
    }

    /// Past every Pod, and every volume that an earlier scale-down has left.
    pub fn next_number(&self, names: &Names) -> u32 {
        let volumes = self.volumes.iter().filter_map(|it| it.metadata.name.as_deref()?.strip_prefix("data-"));
        let used = self.pods.iter().filter_map(|pod| pod.metadata.name.as_deref()).chain(volumes);
        used.filter_map(|name| names.number(name)).max().map_or(0, |last| last.saturating_add(1))
    }

    pub fn volume(&self, process: &Process) -> Result<&PersistentVolumeClaim> {
        let claim = process.data()?.claim;
        let volume = self.volumes.iter().find(|it| it.name_any() == claim && it.metadata.deletion_timestamp.is_none());
        volume.with_context(|| {
            format!("the volume {claim} of {} is missing, or is being deleted", process.pod.name_any())
        })
    }

    /// Settles what is taken over. Also gives that in words.
    pub fn claim(&self, names: &Names, domain: &str, processes: &[Process]) -> Result<(Source, Vec<String>)> {
        let headless = domain.split('.').next().unwrap_or_default();
        let selects = |selector: Option<&Pairs>| {
            let matches = |pod: &Pod| {
                selector.is_some_and(|it| {
                    !it.is_empty() && it.iter().all(|(key, value)| pod.labels().get(key) == Some(value))
                })
            };
            let is_bystander = |pod: &Pod| {
                matches(pod) && pod.status.as_ref().is_some_and(|it| it.phase.as_deref() == Some("Running"))
            };
            self.pods.iter().all(matches) && !self.neighbours.iter().any(is_bystander)
        };
        let is_its = |it: &Service| selects(it.spec.as_ref().and_then(|spec| spec.selector.as_ref()));
        let is_needed =
            |it: &Service| [headless, &names.cluster, &names.headless_service()].contains(&it.name_any().as_str());
        let is_free = |it: &Service| controller(&it.metadata).is_none() || is_under(&it.metadata, &self.parts);
        let services: Vec<_> = self.services.iter().filter(|it| is_needed(it) || is_its(it) && is_free(it)).collect();
        ensure!(
            services.iter().any(|it| it.name_any() == headless),
            "the Service {headless}, which gives the members their names, is missing"
        );
        if let Some(other) = services.iter().find(|it| !is_its(it)) {
            bail!("the Service {} does not select just its Pods, and that name is needed", other.name_any());
        }
        // Kubernetes evicts no Pod that two budgets select.
        let is_theirs = |it: &&PodDisruptionBudget| {
            selects(it.spec.as_ref().and_then(|spec| spec.selector.as_ref()?.match_labels.as_ref()))
        };
        let (budget, others): (Vec<_>, Vec<_>) =
            self.budgets.iter().filter(is_theirs).partition(|it| it.name_any() == names.cluster);
        let volumes: Vec<_> = processes.iter().map(|process| self.volume(process)).collect::<Result<_>>()?;
        let taken: Vec<_> = (self.pods.iter().map(|it| ("Pod", &it.metadata)))
            .chain(volumes.iter().map(|it| ("PersistentVolumeClaim", &it.metadata)))
            .chain(services.iter().map(|it| ("Service", &it.metadata)))
            .chain(
                self.config_maps
                    .iter()
                    .filter(|it| it.name_any() == names.config_map())
                    .map(|it| ("ConfigMap", &it.metadata)),
            )
            .chain(budget.iter().map(|it| ("PodDisruptionBudget", &it.metadata)))
            .collect();
        for (kind, metadata) in
            taken.iter().copied().chain(others.iter().map(|it| ("PodDisruptionBudget", &it.metadata)))
        {
            if let Some(owner) = controller(metadata).filter(|_| !is_under(metadata, &self.parts)) {
                bail!(
                    "{kind} {} belongs to {} {}",
                    metadata.name.as_deref().unwrap_or_default(),
                    owner.kind,
                    owner.name
                );
            }
        }
        let budgets = others.iter().map(|it| remnant("policy/v1", "PodDisruptionBudget", &it.metadata));
        let source = Source {
            parts: taken.iter().filter_map(|(_, metadata)| metadata.uid.clone()).chain(self.parts.clone()).collect(),
            remnants: budgets.chain(self.remnants.clone()).collect(),
            services: services.iter().map(|service| (service.name_any(), keepsake(service, &processes[0]))).collect(),
            domain: domain.into(),
        };
        Ok((
            source,
            taken.iter().map(|(kind, it)| format!("{kind} {}", it.name.as_deref().unwrap_or_default())).collect(),
        ))
    }
}

/// What it takes to make the Service again, with its address. Its ports go by number, since new Pods name them otherwise.
fn keepsake(service: &Service, process: &Process) -> Value {
    let spec = service.spec.clone().unwrap_or_default();
    let mut ports = json!(spec.ports.unwrap_or_default());
    for port in ports.as_array_mut().into_iter().flatten() {
        let named = process
            .container
            .ports
            .iter()
            .flatten()
            .find(|it| it.name.is_some() && it.name.as_deref() == port["targetPort"].as_str());
        if let Some(named) = named {
            port["targetPort"] = named.container_port.into();
        }
    }
    json!({"type": spec.type_, "clusterIP": spec.cluster_ip, "ports": ports})
}
