//! All that a release goes by, as it is read before each write.

use crate::cluster::failure::{describe, is_not_found};
use crate::cluster::{selector_of, shown};
use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Secret;
use kube::api::{DynamicObject, ListParams};
use kube::{Api, Client, ResourceExt};
use quorate_core::model::{Family, Installed, Kind, Ledger, Names, Purpose, keys};
use quorate_manifests::read;
use quorate_manifests::release::{Record, Resource};
use quorate_operator::kubernetes::{foreign, timely};
use quorate_pki::Keyring;
use std::collections::BTreeMap;

/// The kinds that are read by name, and those that are listed by the cluster's label.
pub const NAMED: [Resource; 4] = [Resource::Cluster, Resource::ConfigMap, Resource::StatefulSet, Resource::Secret];
pub const LISTED: [Resource; 7] = [
    Resource::Member,
    Resource::Pod,
    Resource::Volume,
    Resource::Service,
    Resource::AliasSlice,
    Resource::Budget,
    Resource::NetworkPolicy,
];

#[derive(Clone, Default)]
pub struct State {
    pub names: Names,
    /// Secrets are here without their data.
    pub objects: BTreeMap<Resource, Vec<DynamicObject>>,
    /// The facts about the certificates in use.
    pub installed: Installed,
}

pub fn api(client: &Client, names: &Names, resource: Resource) -> Api<DynamicObject> {
    let (api_version, kind) = resource.api_version_and_kind();
    foreign(client, api_version, kind, Some(&names.namespace))
}

/// The names that the cluster's objects of a kind in [`NAMED`] have.
pub fn names_of(names: &Names, resource: Resource) -> Vec<String> {
    if resource == Resource::Secret {
        vec![names.credentials_secret(), names.ca_secret(), names.tls_secret(Purpose::Application)]
    } else if resource == Resource::ConfigMap {
        vec![names.config_map()]
    } else {
        vec![names.cluster.clone()]
    }
}

impl State {
    /// The EtcdCluster is read first, so the rest is at least as new as what its status says.
    pub async fn read(client: &Client, names: &Names) -> Result<Self> {
        let failure = |resource: Resource, error| {
            anyhow!("read the cluster's {}: {}", resource.api_version_and_kind().1, describe(&error))
        };
        let mut state = Self { names: names.clone(), ..Self::default() };
        for resource in NAMED {
            for name in names_of(names, resource) {
                let found = timely(api(client, names, resource).get_opt(&name)).await;
                if let Some(object) = found.map_err(|error| failure(resource, error))? {
                    state.add(resource, object);
                }
            }
        }
        let by_label = ListParams::default().labels(&selector_of(&names.cluster));
        for resource in LISTED {
            let listed = match timely(api(client, names, resource).list(&by_label)).await {
                Ok(listed) => listed.items,
                // The CRDs may have been removed since the release.
                Err(error) if is_not_found(&error) => Vec::new(),
                Err(error) => return Err(failure(resource, error)),
            };
            state.objects.insert(resource, listed);
        }
        Ok(state)
    }

    fn add(&mut self, resource: Resource, mut object: DynamicObject) {
        if resource == Resource::Secret {
            if object.name_any() == self.names.credentials_secret() {
                let secret = object.clone().try_parse::<Secret>().unwrap_or_default();
                let now = jiff::Timestamp::now().as_second().unsigned_abs();
                self.installed = Keyring::default().read_installed(&read::secret_data(&secret), now);
            }
            object.data = serde_json::json!({});
        }
        self.objects.entry(resource).or_default().push(object);
    }

    pub fn all(&self, resource: Resource) -> &[DynamicObject] {
        self.objects.get(&resource).map_or(&[], Vec::as_slice)
    }

    pub fn find(&self, resource: Resource, name: &str) -> Option<&DynamicObject> {
        self.all(resource).iter().find(|object| object.name_any() == name)
    }

    pub fn cluster(&self) -> Option<&DynamicObject> {
        self.all(Resource::Cluster).first()
    }

    pub fn config_map(&self) -> Option<&DynamicObject> {
        self.all(Resource::ConfigMap).first()
    }

    pub fn stateful_set(&self) -> Option<&DynamicObject> {
        self.all(Resource::StatefulSet).first()
    }

    /// None while the cluster is the operator's.
    pub fn record(&self) -> Result<Option<Record>> {
        let is_released = |map: &&DynamicObject| read::object(Kind::ConfigMap, &map.metadata).released().is_some();
        let Some(config_map) = self.config_map().filter(is_released) else { return Ok(None) };
        let record = Record::read(&self.names, config_map).map_err(|why| {
            anyhow!(
                "{} has been released, but the record of that in the ConfigMap {} cannot be read ({}). If the \
                 StatefulSet has the Pods, nothing is left to do",
                self.names.cluster,
                config_map.name_any(),
                shown(&format!("{why:#}"))
            )
        })?;
        Ok(Some(record))
    }

    /// The record that would be stored now.
    pub fn record_to_be(&self) -> Result<Record> {
        let cluster = self.cluster().context("the EtcdCluster has been deleted")?;
        Record::of(cluster).context("it is still being created or restored: wait until it is Ready")
    }

    /// The Services and the like that stay, and belong in Git. Users may have given the cluster's label to others.
    pub fn network(&self, ledger: &Ledger) -> Vec<(Resource, &DynamicObject)> {
        let names = &self.names;
        let mut services = ledger.services(names);
        services.insert(names.aliases_service());
        let mut wanted: Vec<_> = services.into_iter().map(|name| (Resource::Service, name)).collect();
        wanted.extend(Family::ALL.iter().map(|family| (Resource::AliasSlice, names.alias_slice(*family))));
        wanted.push((Resource::Budget, names.cluster.clone()));
        wanted.push((Resource::NetworkPolicy, names.network_policy()));
        wanted.iter().filter_map(|(resource, name)| Some((*resource, self.find(*resource, name)?))).collect()
    }

    /// The EtcdMembers of that ledger's incarnation.
    pub fn members_of<'a>(&'a self, ledger: &Ledger) -> impl Iterator<Item = &'a DynamicObject> {
        let is_of_it =
            |member: &&DynamicObject| read::object(Kind::Member, &member.metadata).is_of(&ledger.incarnation);
        self.all(Resource::Member).iter().filter(is_of_it)
    }

    /// Those that the operator has made.
    pub fn secrets(&self) -> impl Iterator<Item = &DynamicObject> {
        let is_own = |secret: &&DynamicObject| secret.labels().get(keys::CLUSTER) == Some(&self.names.cluster);
        self.all(Resource::Secret).iter().filter(is_own)
    }
}
