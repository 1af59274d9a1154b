//! Leader election on a Lease, by compare-and-swap.
//!
//! It saves duplicate work. Safety does not rest on it: each cluster's ledger fences two operators by itself.

use crate::Context;
use crate::inspection::Address;
use crate::kubernetes::{describe, urgently};
use anyhow::{Result, anyhow};
use k8s_openapi::api::coordination::v1 as coordination;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::{Api, ResourceExt, api::PostParams};
use quorate_api::keys;
use std::{sync::Arc, time::Duration};
use tokio::time::{Instant, sleep, timeout_at};

/// How long a standby must see the Lease unchanged, by its own clock, before it takes over.
const DURATION: Duration = Duration::from_secs(15);
/// How long after its last renewal was sent the leader stops. The gap allows for requests in flight.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(500);

pub struct Lease {
    context: Arc<Context>,
    api: Api<coordination::Lease>,
    identity: String,
    address: Address,
    /// The Lease as this process last wrote it, and when it sent that write.
    held: Option<(coordination::Lease, Instant)>,
}

impl Lease {
    pub fn new(context: &Arc<Context>, address: Address) -> Self {
        // A container that restarts in its Pod is known to be dead, so its successor need not wait for it.
        let identity = context.options.pod.clone().unwrap_or_else(|| format!("local-{}", uuid::Uuid::new_v4()));
        let api = Api::namespaced(context.client.clone(), &context.options.namespace);
        Self { context: context.clone(), api, identity, address, held: None }
    }

    pub async fn acquire(&mut self) {
        let mut watched: Option<(Option<String>, Instant)> = None;
        while self.held.is_none() {
            let attempt = async {
                let lease = urgently(self.api.get_opt(&self.context.options.lease)).await?.unwrap_or_default();
                let holder = holder(&lease).filter(|holder| **holder != self.identity);
                if let (None, Some(holder)) = (&watched, holder) {
                    tracing::info!("standing by while {holder} leads");
                }
                let unchanged = watched.take().filter(|(version, _)| *version == lease.resource_version());
                let (_, since) =
                    watched.insert(unchanged.unwrap_or_else(|| (lease.resource_version(), Instant::now())));
                if holder.is_none() || since.elapsed() >= DURATION { self.write(lease).await } else { Ok(()) }
            };
            if let Err(error) = attempt.await {
                tracing::warn!("acquire the Lease: {}", describe(&error));
            }
            sleep(if self.held.is_none() { 2 * RETRY_EVERY } else { Duration::ZERO }).await;
        }
        self.context.metrics.leader.set(1);
        tracing::info!("leading as {}", self.identity);
    }

    /// Returns only when the Lease is lost or in doubt.
    pub async fn keep(&mut self) -> Result<()> {
        let mut pause = RENEW_EVERY;
        while let Some((lease, sent)) = self.held.clone() {
            let renewal = async {
                sleep(pause).await;
                // After a failure the last write may have landed after all, so start from what is stored.
                let lease = if pause == RENEW_EVERY { lease } else { self.api.get(&lease.name_any()).await? };
                if holder(&lease) != Some(&self.identity) {
                    self.held = None;
                    return Ok(());
                }
                self.write(lease).await
            };
            match timeout_at(sent + GIVE_UP_AFTER, renewal).await {
                Ok(Ok(())) => pause = RENEW_EVERY,
                Ok(Err(error)) => {
                    tracing::warn!("renew the Lease: {}", describe(&error));
                    pause = RETRY_EVERY;
                }
                Err(_) => self.held = None,
            }
        }
        Err(anyhow!("the Lease could not be renewed in time, so another operator may be leading: stopping"))
    }

    /// Lets a standby take over at once.
    pub async fn release(&mut self) {
        let Some((mut lease, _)) = self.held.take() else { return };
        lease.spec.get_or_insert_default().holder_identity = None;
        lease.annotations_mut().remove(keys::INSPECTION);
        if let Err(error) = urgently(self.api.replace(&lease.name_any(), &PostParams::default(), &lease)).await {
            tracing::warn!("release the Lease: {}", describe(&error));
        }
    }

    async fn write(&mut self, mut lease: coordination::Lease) -> kube::Result<()> {
        let (sent, now, name) = (Instant::now(), MicroTime(jiff::Timestamp::now()), &self.context.options.lease);
        let address = serde_json::to_string(&self.address).map_err(kube::Error::SerdeError)?;
        lease.annotations_mut().insert(keys::INSPECTION.into(), address);
        lease.labels_mut().insert(keys::OPERATOR.into(), "true".into());
        lease.metadata.name = Some(name.clone());
        let spec = lease.spec.get_or_insert_default();
        if spec.holder_identity.replace(self.identity.clone()).as_ref() != Some(&self.identity) {
            spec.acquire_time = Some(now.clone());
        }
        (spec.renew_time, spec.lease_duration_seconds) = (Some(now), Some(DURATION.as_secs() as i32));
        let stored = match lease.resource_version() {
            Some(_) => urgently(self.api.replace(name, &PostParams::default(), &lease)).await,
            None => urgently(self.api.create(&PostParams::default(), &lease)).await,
        };
        self.held = Some((stored?, sent));
        Ok(())
    }
}

fn holder(lease: &coordination::Lease) -> Option<&String> {
    lease.spec.as_ref()?.holder_identity.as_ref().filter(|holder| !holder.is_empty())
}
