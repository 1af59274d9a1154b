//! The labels and annotations that mark an object as one cluster's, and the selectors that go by them.

use super::{Incarnation, Ledger, Metadata, Reference, Storage, gitops, keys};
use crate::Pairs;
use serde::{Deserialize, Serialize};

/// The name that the operator goes by, in labels and as a field manager.
pub const MANAGER: &str = "quorate";

#[derive(Clone, Debug, PartialEq)]
pub struct Stamp {
    pub cluster: String,
    pub incarnation: Incarnation,
    /// These two are the spec's `additionalMetadata`.
    pub labels: Pairs,
    pub annotations: Pairs,
}

/// Which of an object's keys came from `additionalMetadata`, so that they can be taken off again.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AddedKeys {
    pub annotations: Vec<String>,
    pub labels: Vec<String>,
}

impl Stamp {
    pub fn new(cluster: &str, ledger: &Ledger) -> Self {
        Self {
            cluster: cluster.into(),
            incarnation: ledger.incarnation.clone(),
            labels: ledger.goal.labels.clone(),
            annotations: ledger.goal.annotations.clone(),
        }
    }

    /// An adopted cluster's labels are its source's, by which other people's Services and budgets may find its members.
    pub fn for_agents(cluster: &str, ledger: &Ledger) -> Self {
        let mut stamp = Self::new(cluster, ledger);
        if ledger.source.is_some() {
            stamp.labels.clear();
        }
        stamp
    }

    /// With what `spec.storage` adds.
    pub fn for_volumes(mut self, storage: &Storage) -> Self {
        self.labels.extend(storage.labels.clone());
        self.annotations.extend(storage.annotations.clone());
        self
    }

    /// With the incarnation, so that a predecessor's Pod gets neither this cluster's names nor its clients.
    pub fn members(&self) -> Pairs {
        Pairs::from([
            (keys::CLUSTER.into(), self.cluster.clone()),
            (keys::INCARNATION.into(), self.incarnation.to_string()),
        ])
    }

    /// Selects the Pods that may serve clients.
    pub fn voters(&self) -> Pairs {
        let mut selector = self.members();
        selector.insert(keys::ROLE.into(), keys::VOTER.into());
        selector
    }

    /// What every child of the cluster has, but for a Pod.
    pub fn metadata(&self, controller: Option<Reference>) -> Metadata {
        let mut metadata = self.unprotected_metadata(controller);
        gitops::protect(&mut metadata.annotations);
        metadata
    }

    /// Without what keeps GitOps tools from pruning it.
    pub fn unprotected_metadata(&self, controller: Option<Reference>) -> Metadata {
        let mut labels = Pairs::from([
            ("app.kubernetes.io/name".into(), "etcd".into()),
            ("app.kubernetes.io/instance".into(), self.cluster.clone()),
            ("app.kubernetes.io/managed-by".into(), MANAGER.into()),
        ]);
        labels.extend(self.labels.clone());
        labels.extend(self.members());
        let mut annotations = self.annotations.clone();
        if !self.labels.is_empty() || !self.annotations.is_empty() {
            let added = AddedKeys {
                annotations: self.annotations.keys().cloned().collect(),
                labels: self.labels.keys().cloned().collect(),
            };
            annotations.insert(keys::ADDED_KEYS.into(), serde_json::json!(added).to_string());
        }
        Metadata { labels, annotations, controller, ..Metadata::default() }
    }

    /// For an object that belongs to one member.
    pub fn member_metadata(&self, member: &str, controller: Option<Reference>) -> Metadata {
        let mut metadata = self.metadata(controller);
        metadata.labels.insert(keys::MEMBER.into(), member.into());
        metadata
    }

    pub fn pod_metadata(&self, member: &str, controller: Option<Reference>) -> Metadata {
        let mut metadata = self.unprotected_metadata(controller);
        metadata.labels.insert(keys::MEMBER.into(), member.into());
        metadata
    }

    /// For an EtcdMember. Its finalizer keeps its deletion from taking its Pod along.
    pub fn member_object_metadata(&self, member: &str, cluster: Option<Reference>) -> Metadata {
        Metadata { finalizers: vec![keys::FINALIZER.into()], ..self.member_metadata(member, cluster) }
    }

    /// A volume has no owner reference: no garbage collection may ever reach it.
    pub fn volume_metadata(&self, member: &Reference) -> Metadata {
        let mut metadata = self.member_metadata(&member.name, None);
        metadata.annotations.insert(keys::MEMBER_UID.into(), member.uid.to_string());
        metadata
    }

    /// An agent's Pod lacks the incarnation's label, so no Service or disruption budget selects it.
    pub fn agent_metadata(&self, owner: Reference) -> Metadata {
        let mut labels = self.labels.clone();
        labels.insert(keys::CLUSTER.into(), self.cluster.clone());
        labels.insert("app.kubernetes.io/name".into(), "quorate-agent".into());
        Metadata { labels, annotations: self.annotations.clone(), controller: Some(owner), ..Metadata::default() }
    }
}
