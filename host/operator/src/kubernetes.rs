//! What every call to the API server goes through.

use crate::fair::FairQueue;
use kube::api::{ApiResource, DynamicObject};
use kube::{Api, Client, Resource};
use quorate_core::model::REQUEST_DEADLINE;
use std::time::Duration;

pub(crate) const NOT_FOUND: u16 = 404;
pub(crate) const CONFLICT: u16 = 409;

/// kube sets no limit on waiting for a response.
const DEADLINE: Duration = Duration::from_secs(REQUEST_DEADLINE);
/// Each call takes a connection of its own, and a fleet can want thousands at once.
static READS: FairQueue = FairQueue::new(32);
/// Status and events queue apart from reads, so that a webhook that makes them hang delays no other cluster's repair.
static REPORTS: FairQueue = FairQueue::new(8);

/// An API whose objects are not decoded beyond their metadata.
pub fn dynamic<K: Resource<DynamicType = ()>>(client: &Client, namespace: Option<&str>) -> Api<DynamicObject> {
    api(client, ApiResource::erase::<K>(&()), namespace)
}

/// The same, for a kind that this program has no type for.
pub fn foreign(client: &Client, api_version: &str, kind: &str, namespace: Option<&str>) -> Api<DynamicObject> {
    let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
    api(client, ApiResource::from_gvk(&kube::api::GroupVersionKind::gvk(group, version, kind)), namespace)
}

fn api(client: &Client, resource: ApiResource, namespace: Option<&str>) -> Api<DynamicObject> {
    match namespace {
        Some(namespace) => Api::namespaced_with(client.clone(), namespace, &resource),
        None => Api::all_with(client.clone(), &resource),
    }
}

/// Queues for a connection, and then puts the deadline on a read.
pub async fn timely<T>(call: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    let _slot = READS.acquire().await;
    urgently(call).await
}

/// The same, for a status or an event.
pub(crate) async fn as_report<T>(call: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    let _slot = REPORTS.acquire().await;
    urgently(call).await
}

/// The same, ahead of the queues: for the Lease, and for approved writes, which must not grow old in one.
pub(crate) async fn urgently<T>(call: impl Future<Output = kube::Result<T>>) -> kube::Result<T> {
    match tokio::time::timeout(DEADLINE, call).await {
        Ok(result) => result,
        Err(_elapsed) => Err(kube::Error::Service("the API server did not answer in time".into())),
    }
}

/// An error in the API server's own words, where it gave any, and otherwise by its first cause.
pub fn describe(error: &kube::Error) -> String {
    match error {
        kube::Error::Api(status) => status.message.clone(),
        other => {
            let mut causes: Vec<_> = anyhow::Chain::new(other).map(ToString::to_string).collect();
            // hyper does not export the types of these errors.
            let is_of_proxy =
                causes.iter().any(|cause| cause.starts_with("tunnel error") || cause.starts_with("SOCKS"));
            let root = causes.pop().unwrap_or_default();
            if is_of_proxy { format!("the proxy failed ({root}): check HTTPS_PROXY and proxy-url") } else { root }
        }
    }
}
