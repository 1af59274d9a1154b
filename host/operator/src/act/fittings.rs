//! Keeping the Services, the disruption budget and everyone's labels as they should be.
//!
//! None of this can stop a member, so it needs no policy and no guard. It touches only what the cluster owns.

use super::Actuator;
use crate::observe::{Sighting, object};
use crate::render::{self, Fitting, Stamp};
use kube::api::ObjectMeta;
use quorate_api::keys;
use quorate_core::observation::{Kind, Object};
use quorate_core::plan::Plan;
use quorate_core::step::Setback;
use quorate_core::wait::Wait;
use serde_json::{Value, json};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

pub enum Fix {
    Create(Kind, Value),
    Patch(Box<Object>, Value),
}

/// Remembers when there was nothing to fix, so that a cluster at rest is not compared field by field at every pass.
#[derive(Default)]
pub struct Fitter {
    flawless: Option<u64>,
}

impl Fitter {
    /// `certificates` is the fingerprint of those that members mount.
    pub fn fixes(&mut self, sighting: &Sighting, plan: &Plan, certificates: &str) -> Vec<Fix> {
        let objects = sighting.objects.children().map(|(_, it)| it).chain([&sighting.objects.cluster.metadata]);
        let versions: Vec<_> = objects.map(|metadata| &metadata.resource_version).collect();
        let inputs =
            BuildHasherDefault::<DefaultHasher>::new().hash_one((versions, plan.min_available(), certificates));
        let fixes = if self.flawless == Some(inputs) { Vec::new() } else { compare(sighting, plan, certificates) };
        self.flawless = fixes.is_empty().then_some(inputs);
        fixes
    }
}

fn compare(sighting: &Sighting, plan: &Plan, certificates: &str) -> Vec<Fix> {
    let (seen, objects) = (&sighting.seen, &sighting.objects);
    let Some(ledger) = seen.cluster.ledger.as_ref().filter(|_| !seen.cluster.deleting && !seen.cluster.spec.paused)
    else {
        return Vec::new();
    };
    let mut fixes = Vec::new();
    let services = objects.services.iter().map(|it| (Kind::Service, &it.metadata, json!(it.spec)));
    let existing: Vec<_> =
        services.chain(objects.budget.iter().map(|it| (Kind::Budget, &it.metadata, json!(it.spec)))).collect();
    for Fitting { kind, manifest, enforced } in render::fittings(&seen.cluster, ledger, plan.min_available()) {
        let found =
            existing.iter().find(|it| it.0 == kind && it.1.name.as_deref() == manifest["metadata"]["name"].as_str());
        match found.map(|(_, metadata, spec)| (object(kind, metadata), spec, exclusive(enforced, spec))) {
            None => fixes.push(Fix::Create(kind, manifest)),
            // Until every Pod has been taken over, only the source's selectors find them all.
            Some((object, spec, enforced))
                if plan.owns(seen, &object) && !ledger.is_adopting() && !covers(spec, &enforced) =>
            {
                fixes.push(Fix::Patch(object.into(), json!({"spec": enforced})));
            }
            Some(_) => {}
        }
    }
    let common = Stamp::new(&seen.cluster.names, ledger).common();
    let mut of_pods = common.clone();
    if !certificates.is_empty() {
        of_pods["annotations"][keys::CERTIFICATES] = certificates.into();
    }
    for (kind, metadata) in objects.children().filter(|(_, metadata)| metadata.deletion_timestamp.is_none()) {
        let change = relabel(metadata, if kind == Kind::Pod { &of_pods } else { &common })
            .map(|it| (object(kind, metadata), it));
        fixes.extend(
            change.filter(|(object, _)| plan.owns(seen, object)).map(|(object, it)| Fix::Patch(object.into(), it)),
        );
    }
    fixes
}

/// Makes a patch also take off any other label that the object selects by.
fn exclusive(mut enforced: Value, actual: &Value) -> Value {
    let pointer = if enforced["selector"].get("matchLabels").is_some() { "/selector/matchLabels" } else { "/selector" };
    if let Some(Value::Object(wanted)) = enforced.pointer_mut(pointer) {
        let keys = actual.pointer(pointer).and_then(Value::as_object).into_iter().flat_map(|labels| labels.keys());
        keys.for_each(|key| _ = wanted.entry(key).or_insert(Value::Null));
    }
    enforced
}

/// Whether all that is wanted is there. What others have added, such as defaults or a Service's type, may stay.
pub fn covers(actual: &Value, wanted: &Value) -> bool {
    match (actual, wanted) {
        (_, Value::Object(wanted)) => wanted.iter().all(|(key, wanted)| covers(&actual[key], wanted)),
        (Value::Array(actual), Value::Array(wanted)) => {
            wanted.iter().all(|it| actual.iter().any(|actual| covers(actual, it)))
        }
        _ => actual == wanted,
    }
}

/// The patch that adds what is wanted, and takes off what the spec used to ask for.
fn relabel(metadata: &ObjectMeta, wanted: &Value) -> Option<Value> {
    let actual = json!({"labels": metadata.labels, "annotations": metadata.annotations});
    let added = actual["annotations"][keys::ADDED_KEYS].as_str();
    let mut change = wanted.clone();
    if let Some(added) = added {
        let added: Value = serde_json::from_str(added).unwrap_or_default();
        for part in ["labels", "annotations"] {
            let keys = added[part].as_array().into_iter().flatten().filter_map(Value::as_str);
            for key in keys.chain([keys::ADDED_KEYS]).filter(|key| wanted[part].get(key).is_none()) {
                change[part][key] = Value::Null;
            }
        }
    }
    (!covers(&actual, &change)).then(|| json!({"metadata": change}))
}

impl Actuator<'_> {
    /// Whether any fix was made. Those that fail become waits.
    pub async fn fix(&self, fixes: Vec<Fix>, waits: &mut Vec<Wait>) -> bool {
        let mut fixed = false;
        for fix in fixes {
            let (step, result) = match fix {
                Fix::Create(kind, manifest) => {
                    let name = manifest["metadata"]["name"].as_str().unwrap_or_default();
                    (format!("create {kind} {name}"), self.create(kind, manifest).await)
                }
                Fix::Patch(object, change) => (format!("update {object}"), self.patch(&object, change).await),
            };
            match result {
                Ok(()) => fixed = true,
                Err(Setback::Overtaken) => {}
                Err(setback) => waits.push(Wait::StepFailed { step, setback }),
            }
        }
        fixed
    }
}
