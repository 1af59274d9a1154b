//! One cache for each kind that a pass reads.

use super::store::Cache;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, Node, PersistentVolumeClaim, Pod, Service};
use k8s_openapi::api::{policy::v1::PodDisruptionBudget, storage::v1::StorageClass};
use kube::api::DynamicObject;
use tokio::sync::Notify;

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
    /// Notified when an EtcdPolicy comes, goes, or changes in more than its status.
    pub policies_changed: Notify,
}

impl Caches {
    /// Waits until each cache has been filled once.
    pub async fn filled(&self) {
        self.clusters.filled().await;
        self.members.filled().await;
        self.policies.filled().await;
        self.snapshots.filled().await;
        self.pods.filled().await;
        self.volumes.filled().await;
        self.config_maps.filled().await;
        self.services.filled().await;
        self.budgets.filled().await;
        self.nodes.filled().await;
        self.namespaces.filled().await;
        self.classes.filled().await;
    }
}
