//! Moving the parts of a template that have a field of their own in the spec into that field.
//!
//! That way they have one hash however they are written, a gate knows them by one name, and whatever goes by them, such
//! as placement, the agent's Pods and Go's limits, has one place to look.

use super::Overrides;
use super::decode::without_nulls;
use crate::CONTAINER;
use crate::render::{DEFAULT_REQUESTS, DEFAULT_USER};
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{PodSecurityContext, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use quorate_api::cluster::{EtcdClusterSpec, Resources};
use quorate_core::Pairs;
use serde_json::Value;
use std::collections::BTreeMap;

const MOVED_FROM_POD: [&str; 4] = ["imagePullSecrets", "nodeSelector", "priorityClassName", "tolerations"];
const MOVED_FROM_SECURITY_CONTEXT: [&str; 3] = ["runAsUser", "runAsGroup", "fsGroup"];
const MOVED_FROM_RESOURCES: [&str; 2] = ["requests", "limits"];

/// Adds `spec.podTemplate` to what the rest of the spec has asked of each Pod.
pub fn take_up(spec: &EtcdClusterSpec, pod: &mut PodTemplate) -> Result<(), String> {
    let Some(template) = &spec.pod_template else { return Ok(()) };
    let template = without_nulls(&Value::Object(template.0.clone()));
    let overrides = Overrides::parse(&template)?;
    let common = &spec.additional_metadata;
    check_agreement("labels", &overrides.metadata.labels, &common.labels)?;
    check_agreement("annotations", &overrides.metadata.annotations, &common.annotations)?;

    if let Some(resources) = overrides.etcd().and_then(|etcd| etcd.resources.as_ref()) {
        take_resources(resources, pod);
    }
    let given = overrides.spec;
    if let Some(context) = &given.security_context {
        take_user(context, pod);
    }
    for secret in given.image_pull_secrets.into_iter().flatten() {
        if !pod.image_pull_secrets.contains(&secret) {
            pod.image_pull_secrets.push(secret);
        }
    }
    pod.node_selector.extend(given.node_selector.into_iter().flatten());
    if given.priority_class_name.is_some() {
        pod.priority_class_name = given.priority_class_name;
    }
    // This list has no key to merge by.
    if let Some(tolerations) = given.tolerations.filter(|tolerations| !tolerations.is_empty()) {
        pod.tolerations = tolerations;
    }
    pod.overrides = remainder(template);
    Ok(())
}

/// The operator keeps `additionalMetadata` on running Pods, and would undo the template.
fn check_agreement(field: &str, of_template: &Pairs, common: &Pairs) -> Result<(), String> {
    match of_template.iter().find(|(key, value)| common.get(*key).is_some_and(|other| other != *value)) {
        Some((key, _)) => {
            Err(format!("podTemplate.metadata.{field}: {key} has another value in spec.additionalMetadata: keep one"))
        }
        None => Ok(()),
    }
}

fn take_resources(given: &ResourceRequirements, pod: &mut PodTemplate) {
    let amounts = |amounts: &Option<BTreeMap<String, Quantity>>| -> Vec<(String, quorate_api::Quantity)> {
        amounts.iter().flatten().map(|(name, amount)| (name.clone(), amount.0.as_str().into())).collect()
    };
    let requests = amounts(&given.requests);
    let limits = amounts(&given.limits);
    if requests.is_empty() && limits.is_empty() {
        return;
    }
    let resources = pod.resources.get_or_insert_with(|| Resources {
        requests: DEFAULT_REQUESTS.map(|(name, amount)| (name.into(), amount.into())).into(),
        limits: BTreeMap::new(),
    });
    resources.requests.extend(requests);
    resources.limits.extend(limits);
}

fn take_user(given: &PodSecurityContext, pod: &mut PodTemplate) {
    if given.run_as_user.is_none() && given.run_as_group.is_none() && given.fs_group.is_none() {
        return;
    }
    let user = pod.user.get_or_insert(DEFAULT_USER);
    user.run_as_user = given.run_as_user.or(user.run_as_user);
    user.run_as_group = given.run_as_group.or(user.run_as_group);
    user.fs_group = given.fs_group.or(user.fs_group);
}

/// What has not been moved, without the parts that say nothing. None if that is all of it.
///
/// It stays as the user wrote it, so that its hash does not depend on the types that decode it.
fn remainder(mut template: Value) -> Option<Value> {
    if let Some(spec) = template.get_mut("spec") {
        if let Some(context) = spec.get_mut("securityContext") {
            remove(context, &MOVED_FROM_SECURITY_CONTEXT);
        }
        if let Some(containers) = spec.get_mut("containers").and_then(Value::as_array_mut) {
            for etcd in containers.iter_mut().filter(|container| container["name"] == CONTAINER) {
                if let Some(resources) = etcd.get_mut("resources") {
                    remove(resources, &MOVED_FROM_RESOURCES);
                }
                remove_empty(etcd);
            }
            containers.retain(|container| *container != serde_json::json!({"name": CONTAINER}));
        }
        remove(spec, &MOVED_FROM_POD);
    }
    if let Some(metadata) = template.get_mut("metadata") {
        remove_empty(metadata);
    }
    remove_empty(&mut template);
    if is_empty(&template) { None } else { Some(template) }
}

/// Takes these fields off an object, and any that are empty.
fn remove(object: &mut Value, fields: &[&str]) {
    if let Some(object) = object.as_object_mut() {
        object.retain(|key, _| !fields.contains(&key.as_str()));
    }
    remove_empty(object);
}

fn remove_empty(object: &mut Value) {
    if let Some(object) = object.as_object_mut() {
        object.retain(|_, value| !is_empty(value));
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}
