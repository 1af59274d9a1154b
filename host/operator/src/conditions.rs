//! Conditions, and the one place that writes a status subresource.

use crate::clock;
use crate::kubernetes::{CONFLICT, NOT_FOUND, as_report, describe};
use anyhow::{Result, bail};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use kube::api::{DynamicObject, PostParams};
use kube::{Api, ResourceExt};
use quorate_core::model::MANAGER;
use quorate_core::report;
use quorate_core::text::printable;

/// Some messages quote the API server, which quotes the spec.
pub const LONGEST_MESSAGE: usize = 1000;

/// Keeps the time of the last transition, unless this is one.
pub fn condition(before: &[Condition], kind: &str, new: &report::Condition, generation: Option<i64>) -> Condition {
    let status = if new.holds { "True" } else { "False" };
    let unchanged = before.iter().find(|old| old.type_ == kind && old.status == status);
    let last_transition_time = match unchanged {
        Some(old) => old.last_transition_time.clone(),
        None => clock::time(clock::now()),
    };
    Condition {
        type_: kind.into(),
        status: status.into(),
        reason: new.reason.into(),
        message: printable(&new.message, LONGEST_MESSAGE),
        observed_generation: generation,
        last_transition_time,
    }
}

/// Writes the status, unless the object already has it. Gives false if the object has changed or gone since it was read.
pub async fn update(api: &Api<DynamicObject>, object: &DynamicObject, status: serde_json::Value) -> Result<bool> {
    if object.data["status"] == status {
        return Ok(true);
    }
    let name = object.name_any();
    let mut updated = object.clone();
    updated.data["status"] = status;
    let params = PostParams { dry_run: false, field_manager: Some(MANAGER.into()) };
    #[expect(clippy::disallowed_methods, reason = "a status reports on a cluster, and does not change it")]
    let write = api.replace_status(&name, &params, &updated);
    match as_report(write).await {
        Ok(_) => Ok(true),
        Err(kube::Error::Api(refusal)) if matches!(refusal.code, NOT_FOUND | CONFLICT) => Ok(false),
        Err(error) => bail!("write the status of {name}: {}", describe(&error)),
    }
}
