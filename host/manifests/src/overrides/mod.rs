//! `spec.podTemplate`: reading it, refusing what would endanger a member, and merging the rest into a Pod.
//!
//! An [`Overrides`] has always passed the checks, whether it came from the spec or from the ledger.

mod decode;
mod merge;
mod own_fields;
mod refusals;

pub use own_fields::take_up;

use crate::CONTAINER;
use k8s_openapi::api::core::v1::{Container, PodSpec};
use quorate_core::Pairs;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Overrides {
    metadata: Metadata,
    spec: PodSpec,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Metadata {
    labels: Pairs,
    annotations: Pairs,
}

impl Overrides {
    /// The error names the field by its path.
    pub fn parse(template: &Value) -> Result<Self, String> {
        Self::decode_and_check(template).map_err(|why| format!("podTemplate.{why}"))
    }

    fn decode_and_check(template: &Value) -> Result<Self, String> {
        refusals::check_fields(template)?;
        let overrides = decode::strictly(template)?;
        refusals::check(&overrides)?;
        Ok(overrides)
    }

    pub fn labels(&self) -> &Pairs {
        &self.metadata.labels
    }

    /// Whether it has a say in when the kubelet gives up on etcd.
    pub fn times_liveness(&self) -> bool {
        self.etcd().is_some_and(|etcd| etcd.startup_probe.is_some() || etcd.liveness_probe.is_some())
    }

    /// What it says of etcd's container.
    fn etcd(&self) -> Option<&Container> {
        self.spec.containers.iter().find(|container| container.name == CONTAINER)
    }
}
