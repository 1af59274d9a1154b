//! The Kubernetes objects that a source is made of, and who owns each.

use super::files::{SecretKeys, secrets_in_doubt};
use super::process::Process;
use crate::read::controller;
use anyhow::{Context, Result, bail, ensure};
use k8s_openapi::api::apps::v1::StatefulSetSpec;
use k8s_openapi::api::core::v1::{ConfigMap, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use kube::ResourceExt;
use kube::core::{DynamicObject, ObjectMeta};
use quorate_api::cluster::{AdoptionSource, SourceKind};
use quorate_core::Pairs;
use quorate_core::model::{Names, SourceReference};
use serde::Deserialize;
use std::collections::BTreeSet;

/// The source's own object, and all objects of these kinds in its namespace.
pub struct Listed {
    pub source: DynamicObject,
    /// Those of the kind that [`child_resource`] gives, if it gives one.
    pub children: Vec<DynamicObject>,
    pub pods: Vec<Pod>,
    pub config_maps: Vec<ConfigMap>,
    pub volumes: Vec<PersistentVolumeClaim>,
    pub services: Vec<Service>,
    pub budgets: Vec<PodDisruptionBudget>,
}

/// The API version and kind of the objects between a source and its Pods.
pub fn child_resource(kind: SourceKind) -> Option<(&'static str, &'static str)> {
    let (api_version, _) = kind.resource();
    match kind {
        SourceKind::StatefulSet => None,
        SourceKind::Legacy => Some(SourceKind::StatefulSet.resource()),
        SourceKind::Cozystack => Some((api_version, "EtcdMember")),
    }
}

pub struct Inventory {
    pub(super) named: AdoptionSource,
    pub(super) source: DynamicObject,
    /// The one that makes the Pods, if there is one.
    pub(super) stateful_set: Option<StatefulSetSpec>,
    /// Never empty.
    pub(super) pods: Vec<Pod>,
    /// The namespace's other Pods.
    pub(super) other_pods: Vec<Pod>,
    /// These four hold all of the namespace's.
    pub(super) config_maps: Vec<ConfigMap>,
    pub(super) volumes: Vec<PersistentVolumeClaim>,
    pub(super) services: Vec<Service>,
    pub(super) budgets: Vec<PodDisruptionBudget>,
    /// The objects between the source and its Pods, and then the source's own: the order to delete them in.
    pub(super) owners: Vec<SourceReference>,
    /// Of the Secrets that [`Self::secrets_in_doubt`] names.
    pub(super) secret_keys: SecretKeys,
}

impl Inventory {
    pub fn new(named: &AdoptionSource, listed: Listed) -> Result<Self> {
        let Listed { source, children, pods, config_maps, volumes, services, budgets } = listed;
        let (api_version, kind) = named.kind.resource();
        let name = &named.name;
        ensure!(source.metadata.deletion_timestamp.is_none(), "{kind} {name} is being deleted");
        if let Some(owner) = controller(&source.metadata) {
            bail!(
                "{kind} {name} belongs to {} {} ({}): adopt that, or take its owner reference off",
                owner.kind,
                owner.name,
                owner.api_version
            );
        }

        let root = [to_delete(api_version, kind, &source.metadata)];
        let mut owners = Vec::new();
        if let Some((api_version, kind)) = child_resource(named.kind) {
            for child in children.iter().rev().filter(|child| is_controlled_by(&child.metadata, &root)) {
                owners.push(to_delete(api_version, kind, &child.metadata));
            }
        }
        owners.extend(root);

        let (pods, other_pods): (Vec<_>, _) =
            pods.into_iter().partition(|pod| is_controlled_by(&pod.metadata, &owners));
        ensure!(!pods.is_empty(), "{kind} {name} has no Pods: only a running cluster can be adopted");
        let stateful_set = stateful_set_of(&pods[0], children.iter().chain([&source]))?;
        Ok(Self {
            named: named.clone(),
            source,
            stateful_set,
            pods,
            other_pods,
            config_maps,
            volumes,
            services,
            budgets,
            owners,
            secret_keys: SecretKeys::new(),
        })
    }

    /// The Secrets whose keys must be added, for the files of a projected volume to be traced.
    pub fn secrets_in_doubt(&self) -> BTreeSet<String> {
        secrets_in_doubt(&self.pods[0])
    }

    pub fn add_secret_keys(&mut self, secret: String, keys: BTreeSet<String>) {
        self.secret_keys.insert(secret, keys);
    }

    /// The source's own labels, which selectors of policies and shards may go by, less those that say who manages it.
    pub(super) fn labels(&self) -> Pairs {
        let mut labels = self.source.labels().clone();
        labels.retain(|key, _| !names_a_manager(key));
        labels
    }

    /// Past every Pod, and every volume that an earlier scale-down has left.
    pub(super) fn next_number(&self, names: &Names) -> u32 {
        let of_pods = self.pods.iter().filter_map(|pod| pod.metadata.name.as_deref());
        let of_volumes =
            self.volumes.iter().filter_map(|volume| volume.metadata.name.as_deref()?.strip_prefix("data-"));
        let highest = of_pods.chain(of_volumes).filter_map(|member| names.number(member)).max();
        highest.map_or(0, |number| number.saturating_add(1))
    }

    /// The volume that each member keeps its data on.
    pub(super) fn volumes_of(&self, processes: &[Process]) -> Result<Vec<&PersistentVolumeClaim>> {
        processes.iter().map(|process| self.volume_of(process)).collect()
    }

    fn volume_of(&self, process: &Process) -> Result<&PersistentVolumeClaim> {
        let claim = process.data()?.claim;
        let mut usable = self.volumes.iter().filter(|volume| volume.metadata.deletion_timestamp.is_none());
        let volume = usable.find(|volume| volume.name_any() == claim);
        volume.with_context(|| {
            format!("the volume {claim} of {} is missing, or is being deleted", process.pod.name_any())
        })
    }

    /// An object's controller, unless that is part of the source.
    pub(super) fn foreign_controller<'a>(&self, metadata: &'a ObjectMeta) -> Option<&'a OwnerReference> {
        if is_controlled_by(metadata, &self.owners) { None } else { controller(metadata) }
    }
}

/// The spec of the StatefulSet among these objects that has made the Pod, if one has.
fn stateful_set_of<'a>(
    pod: &Pod,
    mut objects: impl Iterator<Item = &'a DynamicObject>,
) -> Result<Option<StatefulSetSpec>> {
    let Some(owner) = controller(&pod.metadata).filter(|owner| owner.kind == "StatefulSet") else { return Ok(None) };
    let Some(object) = objects.find(|object| object.uid().as_ref() == Some(&owner.uid)) else { return Ok(None) };
    Deserialize::deserialize(&object.data["spec"]).context("read its StatefulSet")
}

/// Whether a label says which tool manages an object.
pub fn names_a_manager(key: &str) -> bool {
    key.starts_with("helm.sh/") || key.ends_with("/managed-by") || key.contains("argocd") || key.contains("fluxcd")
}

fn is_controlled_by(metadata: &ObjectMeta, owners: &[SourceReference]) -> bool {
    controller(metadata).is_some_and(|controller| owners.iter().any(|owner| owner.uid.as_str() == controller.uid))
}

/// The ledger's record of an object that goes once the adoption is finished.
pub(super) fn to_delete(api_version: &str, kind: &str, metadata: &ObjectMeta) -> SourceReference {
    SourceReference {
        api_version: api_version.into(),
        kind: kind.into(),
        name: metadata.name.clone().unwrap_or_default(),
        uid: metadata.uid.clone().unwrap_or_default().into(),
    }
}
