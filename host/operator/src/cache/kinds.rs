//! How much of each kind is cached, and how an object names its cluster.

use k8s_openapi::api::core::v1::{
    ConfigMap, Namespace, Node, NodeStatus, PersistentVolumeClaim, Pod, PodSpec, Service,
};
use k8s_openapi::api::{policy::v1::PodDisruptionBudget, storage::v1::StorageClass};
use kube::api::DynamicObject;
use kube::{Resource, ResourceExt};
use quorate_core::model::keys;
use quorate_manifests::ZONE;
use serde::{Serialize, de::DeserializeOwned};
use std::fmt::Debug;

pub trait Cached: Resource + Clone + Debug + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Drops what nothing reads from a cache.
    fn trim(&mut self) {}

    /// The name of the cluster that it belongs to.
    fn parent(&self) -> Option<&str> {
        labelled_parent(self)
    }
}

fn labelled_parent(object: &impl Resource) -> Option<&str> {
    object.labels().get(keys::CLUSTER).map(String::as_str)
}

impl Cached for DynamicObject {
    /// An EtcdSnapshot that a user has made names its cluster in the spec alone.
    fn parent(&self) -> Option<&str> {
        self.data["spec"]["clusterRef"]["name"].as_str().or_else(|| labelled_parent(self))
    }
}

impl Cached for Pod {
    /// Of the spec, keeps only the node.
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
    /// Keeps only the zone and the Ready condition.
    fn trim(&mut self) {
        let mut conditions = self.status.take().and_then(|status| status.conditions);
        if let Some(conditions) = &mut conditions {
            conditions.retain(|condition| condition.type_ == "Ready");
        }
        self.status = Some(NodeStatus { conditions, ..NodeStatus::default() });
        self.labels_mut().retain(|key, _| key == ZONE);
        self.metadata.annotations = None;
        self.spec = None;
    }
}

impl Cached for PersistentVolumeClaim {}
impl Cached for ConfigMap {}
impl Cached for Service {}
impl Cached for Namespace {}
impl Cached for StorageClass {}
