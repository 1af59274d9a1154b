//! `spec.agent`: the resources of the agent's Pods, and the template that is merged into them.

use crate::render::pod_parts;
use crate::template::PodTemplate;
use k8s_openapi::api::core::v1::{Pod, ResourceRequirements};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use quorate_api::backup::Agent;
use quorate_core::model::{AgentOrder, keys};
use serde::Deserialize;
use serde::de::Error;
use serde_json::{Map, Result, Value, json};

/// The name of the one container of most Pods. In a template, it stands for each that runs the agent.
pub const AGENT: &str = "agent";
const DEFAULT_REQUESTS: [(&str, &str); 2] = [("cpu", "10m"), ("memory", "64Mi")];
const DEFAULT_LIMITS: [(&str, &str); 2] = [("cpu", "500m"), ("memory", "256Mi")];
const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
/// What a template may not change, since the operator finds the Pod and reads its result by these.
const FIXED_METADATA: [&str; 5] = ["name", "generateName", "namespace", "ownerReferences", "finalizers"];
const FIXED_IN_CONTAINER: [&str; 3] = ["command", "args", "terminationMessagePath"];

#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    /// It holds a few megabytes at a time.
    Streaming,
    /// It grows with the data, as a member's does.
    Restoring,
}

fn settings(agent: &AgentOrder) -> Result<Agent> {
    agent.settings.as_ref().map_or(Ok(Agent::default()), Agent::deserialize)
}

/// A quota that demands a limit demands it of the members too, so the agent has one wherever they do.
pub fn resources(agent: &AgentOrder, load: Load) -> Result<ResourceRequirements> {
    if let Some(own) = &settings(agent)?.resources {
        return Ok(pod_parts::requirements(own));
    }
    let of_members = pod_parts::etcd_resources(&PodTemplate::of(&agent.template)?);
    if load == Load::Restoring {
        return Ok(of_members);
    }
    let mut resources = pod_parts::requests(DEFAULT_REQUESTS);
    let limits = of_members.limits.unwrap_or_default();
    for (name, amount) in DEFAULT_LIMITS.into_iter().filter(|(name, _)| limits.contains_key(*name)) {
        resources.limits.get_or_insert_default().insert(name.into(), Quantity(amount.into()));
    }
    if let Some(amount) = limits.get(EPHEMERAL_STORAGE) {
        resources.limits.get_or_insert_default().insert(EPHEMERAL_STORAGE.into(), amount.clone());
    }
    if let Some(amount) = of_members.requests.unwrap_or_default().remove(EPHEMERAL_STORAGE) {
        resources.requests.get_or_insert_default().insert(EPHEMERAL_STORAGE.into(), amount);
    }
    Ok(resources)
}

/// Merges `spec.agent.podTemplate` into a Pod.
pub fn customize(agent: &AgentOrder, pod: Pod) -> Result<Pod> {
    let Some(mut template) = settings(agent)?.pod_template else { return Ok(pod) };
    let invalid = |why: String| Error::custom(format!("spec.agent.podTemplate: {why}"));
    check(&template).map_err(invalid)?;
    let for_agent = template.get_mut("spec").and_then(Value::as_object_mut).and_then(|spec| spec.remove("containers"));
    let mut merged = serde_json::to_value(pod)?;
    for list in ["initContainers", "containers"] {
        let containers = merged["spec"].get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
        for container in containers.filter(|container| container["image"] == agent.image) {
            let name = container["name"].clone();
            for patch in items(for_agent.as_ref()) {
                merge(container, patch);
            }
            container["name"] = name;
        }
    }
    merge(&mut merged, &template);
    serde_path_to_error::deserialize(merged).map_err(|why| invalid(why.to_string()))
}

fn check(template: &Value) -> std::result::Result<(), String> {
    let fixed = |field: String| Err(format!("{field} is the operator's to set"));
    let mut fields = template.as_object().into_iter().flat_map(Map::keys);
    if let Some(field) = fields.find(|field| *field != "metadata" && *field != "spec") {
        return Err(format!("it takes metadata and spec, and has {field}"));
    }
    let metadata = &template["metadata"];
    if let Some(field) = FIXED_METADATA.iter().find(|field| metadata.get(field).is_some()) {
        return fixed(format!("metadata.{field}"));
    }
    let pairs = ["labels", "annotations"].into_iter().filter_map(|field| metadata[field].as_object()).flatten();
    if let Some(key) = pairs.map(|(key, _)| key).find(|key| key.starts_with(keys::PREFIX)) {
        return fixed(key.clone());
    }
    if template["spec"].get("restartPolicy").is_some() {
        return fixed("spec.restartPolicy".into());
    }
    let containers = template["spec"].get("containers").filter(|containers| !containers.is_null());
    if containers.is_some_and(|containers| !containers.is_array()) {
        return Err("spec.containers must be a list".into());
    }
    for container in items(containers) {
        if container["name"] != AGENT {
            return Err(format!(
                "name the container {AGENT}. A sidecar goes in initContainers, so that the Pod can end"
            ));
        }
        if let Some(field) = FIXED_IN_CONTAINER.iter().find(|field| container.get(field).is_some()) {
            return fixed(format!("a container's {field}"));
        }
    }
    Ok(())
}

fn items(list: Option<&Value>) -> &[Value] {
    list.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Lists of named items are merged by name. New items go first, so that a sidecar runs before the agent needs it.
fn merge(base: &mut Value, patch: &Value) {
    match (base, patch) {
        (Value::Object(base), Value::Object(patch)) => {
            // A null is what a key with no value comes to. It must not take the operator's labels or volumes off.
            for (key, value) in patch.iter().filter(|(_, value)| !value.is_null()) {
                merge(base.entry(key).or_insert(json!(null)), value);
            }
        }
        (Value::Array(base), Value::Array(patch)) if patch.iter().all(|item| item["name"].is_string()) => {
            let mut added = Vec::new();
            for item in patch {
                match base.iter_mut().find(|present| present["name"] == item["name"]) {
                    Some(present) => merge(present, item),
                    None => added.push(item.clone()),
                }
            }
            base.splice(..0, added);
        }
        (base, patch) => *base = patch.clone(),
    }
}
