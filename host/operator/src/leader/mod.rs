//! Leader election on a Lease, by compare-and-swap.
//!
//! It saves duplicate work. Safety does not rest on it: each cluster's ledger fences two operators by itself.

mod election;
#[cfg(test)]
mod tests;

use crate::inspection::Address;
use crate::kubernetes::{describe, urgently};
use anyhow::{Result, bail};
use election::{DURATION, Standby, Term, holder};
use k8s_openapi::api::coordination::v1 as coordination;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::{Api, Client, ResourceExt, api::PostParams};
use quorate_core::model::keys;
use std::time::Duration;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

/// How often a standby reads the Lease.
const POLL_EVERY: Duration = Duration::from_secs(1);

pub struct Lease {
    api: Api<coordination::Lease>,
    name: String,
    /// The name of this process's Pod, if it has one.
    identity: String,
    /// Published on the Lease, for the CLI.
    address: Address,
    /// Set while this process leads.
    term: Option<Term>,
}

impl Lease {
    pub fn new(client: Client, namespace: &str, name: &str, address: Address) -> Self {
        let identity = address.pod.clone().unwrap_or_else(|| format!("local-{}", uuid::Uuid::new_v4()));
        Self { api: Api::namespaced(client, namespace), name: name.into(), identity, address, term: None }
    }

    /// Returns once this process leads.
    pub async fn acquire(&mut self) {
        let mut standby = Standby::default();
        while !self.try_acquire(&mut standby).await {
            sleep(POLL_EVERY).await;
        }
        tracing::info!("leading as {}", self.identity);
    }

    /// Returns only when the Lease is lost, or has been in doubt for too long.
    pub async fn keep(&mut self) -> Result<()> {
        while let Some(term) = &self.term {
            let deadline = term.deadline();
            sleep_until(term.next_renewal(Instant::now()).min(deadline)).await;
            let is_too_late = Instant::now() >= deadline;
            if is_too_late || timeout_at(deadline, self.try_renew()).await.is_err() {
                self.term = None;
            }
        }
        bail!("the Lease could not be renewed in time, so another operator may be leading: stopping")
    }

    /// Lets a standby take over at once.
    pub async fn release(&mut self) {
        let Some(Term { mut lease, .. }) = self.term.take() else { return };
        lease.spec.get_or_insert_default().holder_identity = None;
        lease.annotations_mut().remove(keys::INSPECTION);
        if let Err(error) = self.store(&lease).await {
            tracing::warn!("release the Lease: {}", describe(&error));
        }
    }

    /// Whether this process leads afterwards.
    async fn try_acquire(&mut self, standby: &mut Standby) -> bool {
        if let Err(error) = self.take_if_allowed(standby).await {
            tracing::warn!("acquire the Lease: {}", describe(&error));
        }
        self.term.is_some()
    }

    async fn take_if_allowed(&mut self, standby: &mut Standby) -> kube::Result<()> {
        let lease = urgently(self.api.get_opt(&self.name)).await?.unwrap_or_default();
        let is_first_look = !standby.has_seen_the_lease();
        if standby.may_take(&lease, &self.identity, Instant::now()) {
            return self.claim(lease).await;
        }
        if is_first_look && let Some(holder) = holder(&lease) {
            tracing::info!("standing by while {holder} leads");
        }
        Ok(())
    }

    async fn try_renew(&mut self) {
        let Err(error) = self.renew_if_held().await else { return };
        tracing::warn!("renew the Lease: {}", describe(&error));
        if let Some(term) = &mut self.term {
            term.in_doubt = true;
        }
    }

    async fn renew_if_held(&mut self) -> kube::Result<()> {
        let Some(term) = &self.term else { return Ok(()) };
        let lease = if term.in_doubt { self.api.get(&self.name).await? } else { term.lease.clone() };
        if holder(&lease) != Some(&self.identity) {
            self.term = None;
            return Ok(());
        }
        self.claim(lease).await
    }

    /// Writes this process in as the holder, which begins or extends its term.
    async fn claim(&mut self, mut lease: coordination::Lease) -> kube::Result<()> {
        let sent = Instant::now();
        let now = MicroTime(jiff::Timestamp::now());
        let address = serde_json::to_string(&self.address).map_err(kube::Error::SerdeError)?;
        let is_new_holder = holder(&lease) != Some(&self.identity);

        lease.metadata.name = Some(self.name.clone());
        lease.annotations_mut().insert(keys::INSPECTION.into(), address);
        lease.labels_mut().insert(keys::OPERATOR.into(), "true".into());
        let spec = lease.spec.get_or_insert_default();
        if is_new_holder {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
        }
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = Some(DURATION.as_secs() as i32);

        let lease = self.store(&lease).await?;
        self.term = Some(Term { lease, sent, in_doubt: false });
        Ok(())
    }

    /// Fails if anyone has written the Lease since this copy was read.
    #[expect(clippy::disallowed_methods, reason = "the Lease is the operator's own, and belongs to no cluster")]
    async fn store(&self, lease: &coordination::Lease) -> kube::Result<coordination::Lease> {
        let params = PostParams::default();
        match lease.resource_version() {
            Some(_) => urgently(self.api.replace(&self.name, &params, lease)).await,
            None => urgently(self.api.create(&params, lease)).await,
        }
    }
}
