//! One request, which is made only if its object is still as it was read.

use super::state::{State, api};
use crate::cluster::failure::{describe, is_conflict, is_not_found};
use crate::cluster::shown;
use anyhow::{Result, anyhow, bail, ensure};
use kube::api::{DeleteParams, DynamicObject, Patch, PatchParams, PostParams, Preconditions};
use kube::{Client, ResourceExt};
use quorate_core::model::Names;
use quorate_manifests::release::{self, Resource};
use quorate_operator::kubernetes::timely;
use serde_json::{Value, json};

pub struct Write {
    pub summary: String,
    pub resource: Resource,
    pub name: String,
    pub request: Request,
}

pub enum Request {
    Create(Value),
    /// A merge patch.
    Patch(Value),
    /// Whatever the object still owns stays.
    Delete {
        uid: Option<String>,
    },
}

impl Write {
    pub fn patch(summary: impl Into<String>, resource: Resource, object: &DynamicObject, mut patch: Value) -> Self {
        patch["metadata"]["uid"] = json!(object.uid());
        patch["metadata"]["resourceVersion"] = json!(object.resource_version());
        Self { summary: summary.into(), resource, name: object.name_any(), request: Request::Patch(patch) }
    }

    pub fn delete(resource: Resource, object: &DynamicObject) -> Self {
        let summary = format!("delete {}", in_words(resource, object));
        Self { summary, resource, name: object.name_any(), request: Request::Delete { uid: object.uid() } }
    }

    /// An object that has changed or gone meanwhile is no failure: the next reading says what to do about it.
    pub async fn make(&self, client: &Client, names: &Names) -> Result<()> {
        let api = api(client, names, self.resource);
        let result = match &self.request {
            Request::Create(object) => {
                timely(api.create(&PostParams::default(), &serde_json::from_value(object.clone())?)).await.map(drop)
            }
            Request::Patch(patch) => {
                timely(api.patch_metadata(&self.name, &PatchParams::default(), &Patch::Merge(patch))).await.map(drop)
            }
            Request::Delete { uid } => {
                let same = Preconditions { uid: uid.clone(), resource_version: None };
                timely(api.delete(&self.name, &DeleteParams::orphan().preconditions(same))).await.map(drop)
            }
        };
        match result {
            Ok(()) => Ok(()),
            Err(error) if is_not_found(&error) || is_conflict(&error) => Ok(()),
            Err(error) => bail!("{}: {}", shown(&self.summary), describe(&error)),
        }
    }
}

pub fn in_words(resource: Resource, object: &DynamicObject) -> String {
    format!("{} {}", resource.api_version_and_kind().1, object.name_any())
}

/// A dry run, so that a quota or an admission policy speaks up while the operator still has the cluster.
pub async fn try_stateful_set(client: &Client, state: &State) -> Result<()> {
    let wanted = json!(release::stateful_set(&state.names, &state.record_to_be()?)?);
    let dry_run = PostParams { dry_run: true, field_manager: None };
    let api = api(client, &state.names, Resource::StatefulSet);
    let accepted = timely(api.create(&dry_run, &serde_json::from_value(wanted.clone())?)).await.map_err(|error| {
        anyhow!("the StatefulSet would be refused, so nothing has been changed: {}", describe(&error))
    })?;
    ensure!(
        accepted.data["spec"]["ordinals"] == wanted["spec"]["ordinals"],
        "this Kubernetes drops a StatefulSet's spec.ordinals: turn on the feature gate StatefulSetStartOrdinal"
    );
    Ok(())
}
