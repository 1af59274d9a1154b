//! What the writes that change only an object's metadata come to.

use super::{Incarnation, Kind, Ledger, Marks, Memo, Metadata, Object, Reference, keys};
use crate::Pairs;
use std::collections::BTreeMap;

/// None takes a key off.
pub type PairsPatch = BTreeMap<String, Option<String>>;

/// A field that is None stays as it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MetadataPatch {
    pub labels: PairsPatch,
    pub annotations: PairsPatch,
    pub finalizers: Option<Vec<String>>,
    pub owners: Option<Owners>,
}

/// All of an object's owner references.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Owners {
    pub controller: Option<Reference>,
    pub others: Vec<serde_json::Value>,
}

impl MetadataPatch {
    pub fn store_ledger(cluster: &Object, ledger: &Ledger) -> serde_json::Result<Self> {
        let mut patch = Self { finalizers: Some(with_finalizer(cluster)), ..Self::default() };
        patch.annotate(keys::LEDGER, serde_json::to_string(ledger)?);
        Ok(patch)
    }

    pub fn release(object: &Object) -> Self {
        Self { finalizers: Some(without_finalizer(object)), ..Self::default() }
    }

    pub fn adopt(object: &Object, owner: &Reference, marks: &Marks) -> Self {
        let mut patch = Self::default();
        patch.labels.extend(marks.labels.iter().map(|(key, value)| (key.clone(), Some(value.clone()))));
        if matches!(object.kind, Kind::Pod | Kind::Volume) {
            patch.labels.insert(keys::MEMBER.into(), Some(owner.name.clone()));
        }
        if let Some(template) = &marks.template {
            patch.annotate(keys::TEMPLATE, template.to_string());
        }
        if object.kind == Kind::Member {
            patch.finalizers = Some(with_finalizer(object));
        }
        if object.kind == Kind::Volume {
            // Any reference at all would let the garbage collector reach it.
            patch.owners = Some(Owners::default());
            patch.annotate(keys::MEMBER_UID, owner.uid.to_string());
            if marks.borrowed {
                patch.annotate(keys::BORROWED, "true".into());
            }
        } else {
            let others = object.metadata.other_owners.clone();
            patch.owners = Some(Owners { controller: Some(owner.clone()), others });
        }
        patch
    }

    pub fn disown(object: &Object) -> Self {
        let others = object.metadata.other_owners.clone();
        Self { owners: Some(Owners { controller: None, others }), ..Self::default() }
    }

    pub fn serve() -> Self {
        Self { labels: [(keys::ROLE.into(), Some(keys::VOTER.into()))].into(), ..Self::default() }
    }

    pub fn supersede(by: &Incarnation) -> Self {
        Self { labels: [(keys::SUPERSEDED_BY.into(), Some(by.to_string()))].into(), ..Self::default() }
    }

    pub fn store_memo(memo: &Memo) -> Self {
        let mut patch = Self::default();
        patch.annotate(keys::MEMO, serde_json::json!(memo).to_string());
        patch
    }

    fn annotate(&mut self, key: &str, value: String) {
        self.annotations.insert(key.into(), Some(value));
    }

    /// What the API server makes of it.
    pub fn apply(&self, metadata: &mut Metadata) {
        apply_to_pairs(&self.labels, &mut metadata.labels);
        apply_to_pairs(&self.annotations, &mut metadata.annotations);
        if let Some(finalizers) = &self.finalizers {
            metadata.finalizers.clone_from(finalizers);
        }
        if let Some(owners) = &self.owners {
            metadata.controller.clone_from(&owners.controller);
            metadata.other_owners.clone_from(&owners.others);
        }
    }
}

/// Adds what is wanted, and takes off what was added earlier and is wanted no longer.
pub(crate) fn pairs_difference(actual: &Pairs, wanted: &Pairs, added_earlier: Vec<String>) -> PairsPatch {
    let mut patch = PairsPatch::new();
    for (key, value) in wanted {
        if actual.get(key) != Some(value) {
            patch.insert(key.clone(), Some(value.clone()));
        }
    }
    for key in added_earlier {
        if actual.contains_key(&key) && !wanted.contains_key(&key) {
            patch.insert(key, None);
        }
    }
    patch
}

fn apply_to_pairs(patch: &PairsPatch, pairs: &mut Pairs) {
    for (key, value) in patch {
        match value {
            Some(value) => pairs.insert(key.clone(), value.clone()),
            None => pairs.remove(key),
        };
    }
}

fn without_finalizer(object: &Object) -> Vec<String> {
    let mut finalizers = object.metadata.finalizers.clone();
    finalizers.retain(|finalizer| finalizer != keys::FINALIZER);
    finalizers
}

fn with_finalizer(object: &Object) -> Vec<String> {
    let mut finalizers = without_finalizer(object);
    finalizers.push(keys::FINALIZER.into());
    finalizers
}
