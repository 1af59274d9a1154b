//! Asking the API server about every right that a release needs, so that it never stops half-way for lack of one.

use super::state::{LISTED, NAMED, names_of};
use crate::cluster::failure::describe;
use anyhow::{Result, anyhow};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec};
use kube::api::{ApiResource, GroupVersionKind, PostParams};
use kube::{Api, Client};
use quorate_core::model::Names;
use quorate_manifests::release::Resource;
use quorate_operator::kubernetes::timely;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const READING: [&str; 2] = ["get", "list"];

pub struct Missing {
    namespace: String,
    /// By resource, as kubectl names it.
    verbs: BTreeMap<String, BTreeSet<&'static str>>,
}

#[derive(Debug, PartialEq)]
pub struct Right {
    pub verb: &'static str,
    pub resource: Resource,
    /// None for any object of the kind.
    pub name: Option<String>,
}

pub fn needed(names: &Names) -> Vec<Right> {
    let on_any = |verb, resource| Right { verb, resource, name: None };
    let mut rights = vec![on_any("create", Resource::StatefulSet)];
    for resource in NAMED {
        for name in names_of(names, resource) {
            for verb in verbs("get", resource) {
                rights.push(Right { verb, resource, name: Some(name.clone()) });
            }
        }
    }
    for resource in LISTED {
        rights.extend(verbs("list", resource).into_iter().map(|verb| on_any(verb, resource)));
    }
    rights
}

/// Where owner references are enforced, changing an object's owner takes the right to delete it.
fn verbs(reading: &'static str, resource: Resource) -> Vec<&'static str> {
    let has_no_owner = [Resource::Volume, Resource::StatefulSet].contains(&resource);
    if has_no_owner { vec![reading, "patch"] } else { vec![reading, "patch", "delete"] }
}

pub async fn missing(client: &Client, names: &Names) -> Result<Missing> {
    let reviews = Api::<SelfSubjectAccessReview>::all(client.clone());
    let mut missing = Missing { namespace: names.namespace.clone(), verbs: BTreeMap::new() };
    for Right { verb, resource, name } in needed(names) {
        let (api_version, kind) = resource.api_version_and_kind();
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let plural = ApiResource::from_gvk(&GroupVersionKind::gvk(group, version, kind)).plural;
        let attributes = ResourceAttributes {
            namespace: Some(names.namespace.clone()),
            verb: Some(verb.into()),
            group: Some(group.into()),
            resource: Some(plural.clone()),
            name,
            ..Default::default()
        };
        let spec = SelfSubjectAccessReviewSpec { resource_attributes: Some(attributes), non_resource_attributes: None };
        let review = SelfSubjectAccessReview { spec, ..Default::default() };
        let answer = timely(reviews.create(&PostParams::default(), &review)).await;
        let answer = answer.map_err(|error| anyhow!("ask what you may do: {}", describe(&error)))?;
        if !answer.status.is_some_and(|status| status.allowed) {
            let known_as = if group.is_empty() { plural } else { format!("{plural}.{group}") };
            missing.verbs.entry(known_as).or_default().insert(verb);
        }
    }
    Ok(missing)
}

impl Missing {
    pub fn is_empty(&self) -> bool {
        self.verbs.is_empty()
    }

    pub fn keeps_from_reading(&self) -> bool {
        self.verbs.values().flatten().any(|verb| READING.contains(verb))
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a release needs rights that you lack in {}. Ask for a Role that grants these:", self.namespace)?;
        for (resource, verbs) in &self.verbs {
            write!(f, "\n  {resource}: {}", Vec::from_iter(verbs.iter().copied()).join(", "))?;
        }
        Ok(())
    }
}
