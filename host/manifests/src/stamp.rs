//! The labels and annotations that every child of one cluster gets.

use quorate_api::keys;
use quorate_core::Pairs;
use quorate_core::ledger::Ledger;
use quorate_core::names::Names;
use serde_json::json;

/// The operator's name, in labels and as the API server's field manager.
pub const MANAGER: &str = "quorate";

pub struct Stamp<'a> {
    pub names: &'a Names,
    pub incarnation: &'a str,
    /// Those of `spec.additionalMetadata`.
    pub added_labels: &'a Pairs,
    pub added_annotations: &'a Pairs,
}

impl<'a> Stamp<'a> {
    pub fn new(names: &'a Names, ledger: &'a Ledger) -> Self {
        Self {
            names,
            incarnation: &ledger.incarnation,
            added_labels: &ledger.goal.labels,
            added_annotations: &ledger.goal.annotations,
        }
    }

    /// Selects all members. It has the incarnation, so that a predecessor's Pod gets neither names nor clients.
    pub fn selector(&self) -> Pairs {
        Pairs::from([
            (keys::CLUSTER.into(), self.names.cluster.clone()),
            (keys::INCARNATION.into(), self.incarnation.into()),
        ])
    }

    /// Selects the members that serve clients.
    pub fn voters(&self) -> Pairs {
        let mut selector = self.selector();
        selector.insert(keys::ROLE.into(), keys::VOTER.into());
        selector
    }

    /// A user's label can replace a conventional one, but not one that is selected by.
    pub fn labels(&self) -> Pairs {
        let mut labels = Pairs::from([
            ("app.kubernetes.io/name".into(), "etcd".into()),
            ("app.kubernetes.io/instance".into(), self.names.cluster.clone()),
            ("app.kubernetes.io/managed-by".into(), MANAGER.into()),
        ]);
        labels.extend(self.added_labels.clone());
        labels.extend(self.selector());
        labels
    }

    pub fn annotations(&self) -> Pairs {
        let mut annotations = self.added_annotations.clone();
        if !self.added_labels.is_empty() || !self.added_annotations.is_empty() {
            let added_keys = json!({
                "annotations": Vec::from_iter(self.added_annotations.keys()),
                "labels": Vec::from_iter(self.added_labels.keys()),
            });
            annotations.insert(keys::ADDED_KEYS.into(), added_keys.to_string());
        }
        annotations
    }
}
