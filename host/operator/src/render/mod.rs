//! The manifests of a cluster's objects. Pure functions from names and the ledger to JSON.

mod agent;
mod fittings;
mod flags;
mod pod;
mod security;

pub use agent::{Agent, Seed};
pub use fittings::{Fitting, fittings};
pub use pod::{CONTAINER, PodTemplate, pod};
pub use security::{PeerMode, Security};

use quorate_api::{Quantity, keys};
use quorate_core::Pairs;
use quorate_core::decision::Reference;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use quorate_core::observation::{Boot, Cluster};
use serde_json::{Value, json};

pub const API_VERSION: &str = "etcd.quorate.dev/v1alpha1";
const STATE_KEY: &str = "ETCD_INITIAL_CLUSTER_STATE";
pub const PEERS_SUFFIX: &str = ".initial-cluster";

/// The labels and annotations that every child of one cluster gets.
pub struct Stamp<'a> {
    pub names: &'a Names,
    pub incarnation: &'a str,
    pub labels: &'a Pairs,
    pub annotations: &'a Pairs,
}

impl<'a> Stamp<'a> {
    pub fn new(names: &'a Names, ledger: &'a Ledger) -> Self {
        Self {
            names,
            incarnation: &ledger.incarnation,
            labels: &ledger.goal.labels,
            annotations: &ledger.goal.annotations,
        }
    }

    /// With the incarnation, so that a predecessor's Pod gets neither this cluster's names nor its clients.
    fn selector(&self) -> Value {
        json!({keys::CLUSTER: self.names.cluster, keys::INCARNATION: self.incarnation})
    }

    fn voters(&self) -> Value {
        let mut selector = self.selector();
        selector[keys::ROLE] = keys::VOTER.into();
        selector
    }

    /// The labels and annotations alone.
    pub fn common(&self) -> Value {
        let mut labels = json!({
            "app.kubernetes.io/name": "etcd",
            "app.kubernetes.io/instance": self.names.cluster,
            "app.kubernetes.io/managed-by": crate::kubernetes::MANAGER,
        });
        self.labels.iter().for_each(|(key, value)| labels[key] = json!(value));
        labels[keys::CLUSTER] = json!(self.names.cluster);
        labels[keys::INCARNATION] = json!(self.incarnation);
        let mut annotations = json!(self.annotations);
        if !self.labels.is_empty() || !self.annotations.is_empty() {
            let names = |pairs: &Pairs| pairs.keys().cloned().collect::<Vec<_>>();
            let added = json!({"annotations": names(self.annotations), "labels": names(self.labels)});
            annotations[keys::ADDED_KEYS] = added.to_string().into();
        }
        json!({"labels": labels, "annotations": annotations})
    }

    fn metadata(&self, name: &str, member: Option<&str>, owner: Option<&Reference>) -> Value {
        let mut metadata = self.common();
        metadata["name"] = name.into();
        metadata["ownerReferences"] = owner.map(owner_reference).into_iter().collect();
        if let Some(member) = member {
            metadata["labels"][keys::MEMBER] = member.into();
        }
        metadata
    }
}

pub fn short_hash(text: &str) -> String {
    quorate_sandbox::digest(text.as_bytes())["sha256:".len()..][..12].into()
}

pub fn owner_reference(owner: &Reference) -> Value {
    json!({"apiVersion": API_VERSION, "kind": owner.kind, "name": owner.name, "uid": owner.uid, "controller": true})
}

pub fn member(cluster: &Cluster, ledger: &Ledger, name: &str, owned: bool) -> Value {
    let owner = owned.then(|| cluster.reference());
    let mut metadata = Stamp::new(&cluster.names, ledger).metadata(name, Some(name), owner.as_ref());
    // So that deleting the object does not take its Pod along.
    metadata["finalizers"] = json!([keys::FINALIZER]);
    let spec = json!({"clusterName": cluster.names.cluster, "claimName": ledger.data_path(name).claim});
    json!({"apiVersion": API_VERSION, "kind": "EtcdMember", "metadata": metadata, "spec": spec})
}

/// It has no owner reference: no garbage collection may ever reach a volume.
pub fn volume(names: &Names, ledger: &Ledger, member: &Reference) -> Value {
    let mut metadata = Stamp::new(names, ledger).metadata(&Names::volume(&member.name), Some(&member.name), None);
    metadata["annotations"][keys::MEMBER_UID] = json!(member.uid);
    let storage = &ledger.goal.storage;
    json!({
        "apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": metadata,
        "spec": {
            "accessModes": ["ReadWriteOnce"],
            "storageClassName": storage.class,
            "resources": {"requests": {"storage": Quantity::from_units(storage.bytes)}},
        },
    })
}

pub fn config_map(cluster: &Cluster, ledger: &Ledger, boot: &Boot) -> Value {
    let metadata =
        Stamp::new(&cluster.names, ledger).metadata(&cluster.names.config_map(), None, Some(&cluster.reference()));
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": boot_data(boot)})
}

pub fn boot_data(boot: &Boot) -> Pairs {
    let state = (STATE_KEY.into(), if boot.existing { "existing" } else { "new" }.into());
    boot.peers.iter().map(|(member, peers)| (format!("{member}{PEERS_SUFFIX}"), peers.clone())).chain([state]).collect()
}

pub fn read_boot(data: &Pairs) -> Boot {
    let peers = data.iter().filter_map(|(key, peers)| Some((key.strip_suffix(PEERS_SUFFIX)?.into(), peers.clone())));
    Boot { existing: data.get(STATE_KEY).is_some_and(|state| state == "existing"), peers: peers.collect() }
}
