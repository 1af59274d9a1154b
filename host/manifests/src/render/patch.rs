//! JSON merge patches. In one of those, null takes a key off and a list is replaced whole.

use super::config_map::{PEERS_SUFFIX, boot_data, ledger_data};
use super::{metadata, pod_parts, services};
use crate::HEADLESS;
use quorate_core::Pairs;
use quorate_core::model::{Boot, Budget, ConfigMap, MetadataPatch, PairsPatch, Routing, Service, SettingsPatch};
use serde_json::{Value, json};

pub fn metadata_patch(patch: &MetadataPatch) -> Value {
    let mut metadata = json!({});
    if !patch.labels.is_empty() {
        metadata["labels"] = json!(patch.labels);
    }
    if !patch.annotations.is_empty() {
        metadata["annotations"] = json!(patch.annotations);
    }
    if let Some(finalizers) = &patch.finalizers {
        metadata["finalizers"] = json!(finalizers);
    }
    if let Some(owners) = &patch.owners {
        metadata["ownerReferences"] = json!(metadata::owner_references(owners.controller.as_ref(), &owners.others));
    }
    json!({"metadata": metadata})
}

/// Keys that are not the operator's stay, since the Pods of an adopted cluster may still read them.
pub fn boot_patch(existing: &ConfigMap, boot: &Boot, ledger: Option<&str>) -> Value {
    let old_keys = existing.boot.peers.keys().map(|member| format!("{member}{PEERS_SUFFIX}"));
    let mut patch = json!({"data": replacing(old_keys, &boot_data(boot))});
    if let Some(ledger) = ledger {
        patch["binaryData"] = json!(ledger_data(ledger));
    }
    patch
}

/// A deadline is the one thing that stops a Pod's containers and keeps the Pod.
pub fn stop_patch() -> Value {
    json!({"spec": {"activeDeadlineSeconds": crate::read::STOP_AT_ONCE}})
}

pub fn size_patch(bytes: u64) -> Value {
    json!({"spec": {"resources": {"requests": {"storage": pod_parts::bytes(bytes)}}}})
}

/// A Service's type and address are the user's to change.
pub fn routing_patch(existing: &Service, routing: &Routing) -> Value {
    let selector = replacing(existing.routing.selector.keys().cloned(), &routing.selector);
    let mut spec = json!({"selector": selector});
    if !routing.ports.is_empty() {
        spec["ports"] = json!(services::ports(routing));
    }
    if routing.headless {
        spec["clusterIP"] = HEADLESS.into();
        spec["publishNotReadyAddresses"] = true.into();
    }
    json!({"spec": spec})
}

pub fn settings_patch(patch: &SettingsPatch) -> Value {
    let mut whole = metadata_patch(&patch.metadata);
    whole["spec"] = json!(patch.fields);
    whole
}

pub fn budget_patch(existing: &Budget, selector: &Pairs, min_available: usize) -> Value {
    let labels = replacing(existing.selector.keys().cloned(), selector);
    json!({"spec": {
        "minAvailable": min_available,
        "maxUnavailable": null,
        "selector": {"matchLabels": labels, "matchExpressions": null},
    }})
}

/// Sets the new pairs, and takes off those old keys that they lack.
fn replacing(old_keys: impl Iterator<Item = String>, new: &Pairs) -> PairsPatch {
    let mut patch: PairsPatch = old_keys.map(|key| (key, None)).collect();
    patch.extend(new.iter().map(|(key, value)| (key.clone(), Some(value.clone()))));
    patch
}
