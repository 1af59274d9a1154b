//! Asking the Pod that ships the change log how it is doing.

use super::http;
use anyhow::{Context, Result, anyhow};
use k8s_openapi::api::core::v1::Pod;
use quorate_api::agent::SHIPPER_PORT;
use quorate_core::model::Shipping;
use std::{net::IpAddr, time::Duration};

/// Shorter than a member's, so that a silent shipper slows no repair.
const DEADLINE: Duration = Duration::from_secs(1);
const LONGEST_ANSWER: usize = 16 * 1024;

/// None unless it runs.
pub async fn ask(pod: Option<&Pod>) -> Option<Result<Shipping, String>> {
    let address = http::address_of(pod?)?;
    let answer = tokio::time::timeout(DEADLINE, Box::pin(get(address))).await;
    let silence = |_| Err(anyhow!("check the NetworkPolicies between the operator and its port {SHIPPER_PORT}"));
    Some(answer.unwrap_or_else(silence).map_err(|why| format!("{why:#}")))
}

async fn get(address: IpAddr) -> Result<Shipping> {
    let json = http::get((address, SHIPPER_PORT).into(), "/", LONGEST_ANSWER).await?;
    serde_json::from_slice(&json).context("read its answer")
}
