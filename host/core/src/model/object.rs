//! What all Kubernetes objects have.

use super::{Incarnation, Uid, keys};
use crate::words::words;
use crate::{Pairs, Timestamp};
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

words!(Kind {
    Cluster = "EtcdCluster",
    Member = "EtcdMember",
    Pod = "Pod",
    Volume = "PersistentVolumeClaim",
    ConfigMap = "ConfigMap",
    Service = "Service",
    Budget = "PodDisruptionBudget",
    EndpointSlice = "EndpointSlice",
    NetworkPolicy = "NetworkPolicy",
    Secret = "Secret",
    Snapshot = "EtcdSnapshot",
    User = "EtcdUser",
});

/// A Kubernetes object, by identity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reference {
    pub kind: String,
    pub name: String,
    pub uid: Uid,
}

/// An object as it was observed. A write to it is conditional on its UID and version.
#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub kind: Kind,
    pub name: String,
    pub uid: Uid,
    pub version: String,
    pub created: Timestamp,
    pub deleting: bool,
    pub metadata: Arc<Metadata>,
}

/// The part of an object's metadata that can be written.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub labels: Pairs,
    pub annotations: Pairs,
    pub finalizers: Vec<String>,
    pub controller: Option<Reference>,
    /// Its other owner references, which are only ever written back as they are.
    pub other_owners: Vec<serde_json::Value>,
}

impl Object {
    pub fn reference(&self) -> Reference {
        Reference { kind: self.kind.to_string(), name: self.name.clone(), uid: self.uid.clone() }
    }

    pub fn label(&self, key: &str) -> Option<&str> {
        self.metadata.labels.get(key).map(String::as_str)
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.get(key).map(String::as_str)
    }

    pub fn has_finalizer(&self, finalizer: &str) -> bool {
        self.metadata.finalizers.iter().any(|present| present == finalizer)
    }

    /// Whether it has the operator's finalizer.
    pub fn is_protected(&self) -> bool {
        self.has_finalizer(keys::FINALIZER)
    }

    /// The incarnation that it was made for.
    pub fn incarnation(&self) -> Option<Incarnation> {
        self.label(keys::INCARNATION).map(Incarnation::from)
    }

    pub fn is_of(&self, incarnation: &Incarnation) -> bool {
        self.label(keys::INCARNATION) == Some(incarnation.as_str())
    }

    /// The incarnation that it was made for, unless that is this one.
    pub(crate) fn incarnation_other_than(&self, own: &Incarnation) -> Option<Incarnation> {
        if self.is_of(own) { None } else { self.incarnation() }
    }

    /// For the ConfigMap: the incarnation that was handed to a StatefulSet, unless it has been adopted since.
    pub fn released(&self) -> Option<Incarnation> {
        if self.incarnation().is_some() { None } else { self.annotation(keys::RELEASED).map(Incarnation::from) }
    }

    /// The member that it was made for.
    pub fn member(&self) -> Option<&str> {
        self.label(keys::MEMBER)
    }

    /// Its controller. For a volume with none, the EtcdMember that its annotations record.
    pub fn owner(&self) -> Option<Reference> {
        if self.metadata.controller.is_some() || self.kind != Kind::Volume {
            return self.metadata.controller.clone();
        }
        let name = self.member()?.into();
        let uid = self.annotation(keys::MEMBER_UID)?.into();
        Some(Reference { kind: Kind::Member.to_string(), name, uid })
    }

    pub fn is_owned_by(&self, uid: &Uid) -> bool {
        match &self.metadata.controller {
            Some(controller) => controller.uid == *uid,
            None => {
                self.kind == Kind::Volume
                    && self.member().is_some()
                    && self.annotation(keys::MEMBER_UID) == Some(uid.as_str())
            }
        }
    }

    pub fn has_controller(&self) -> bool {
        self.metadata.controller.is_some()
    }

    /// Without the bulky ones that only repeat the spec, and so would put all of it into decision records.
    pub fn user_annotations(&self) -> Pairs {
        let bulky = [keys::LEDGER, "kubectl.kubernetes.io/last-applied-configuration"];
        let kept = self.metadata.annotations.iter().filter(|(key, _)| !bulky.contains(&key.as_str()));
        kept.map(|(key, value)| (key.clone(), value.clone())).collect()
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}
