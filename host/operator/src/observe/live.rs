//! Reading objects from the API server, by name or by their cluster's label.

use crate::context::Context;
use crate::kubernetes::{describe, timely};
use crate::raw::{RawObject, undecoded};
use anyhow::{Result, anyhow};
use k8s_openapi::NamespaceResourceScope;
use kube::api::ListParams;
use kube::{Api, Resource, ResourceExt};
use quorate_core::model::{Names, keys};
use serde::de::DeserializeOwned;
use std::collections::BTreeSet;
use std::fmt::Debug;

pub fn typed<K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>>(
    context: &Context,
    names: &Names,
) -> Api<K> {
    Api::namespaced(context.client.clone(), &names.namespace)
}

pub async fn get<K: Clone + Debug + DeserializeOwned + Resource>(api: Api<K>, name: &str) -> Result<Option<K>> {
    let found = timely(undecoded(&api).get_opt(name)).await;
    let found = found.map_err(|error| anyhow!("read {}/{name}: {}", api.resource_url(), describe(&error)))?;
    found.map(|raw| decode(&api, &raw)).transpose()
}

/// An object that cannot be decoded fails the read. Left out, it would seem to be gone.
fn decode<K: DeserializeOwned + Resource>(api: &Api<K>, raw: &RawObject) -> Result<K> {
    raw.decode().map_err(|error| anyhow!("read {}: {error}", api.resource_url()))
}

pub async fn list_all<K: Clone + Debug + DeserializeOwned + Resource>(
    api: &Api<K>,
    params: &ListParams,
) -> Result<Vec<K>> {
    match timely(undecoded(api).list(params)).await {
        Ok(listed) => listed.items.iter().map(|raw| decode(api, raw)).collect(),
        Err(error) => Err(anyhow!("list {}: {}", api.resource_url(), describe(&error))),
    }
}

/// The objects that have the cluster's label, and those that lack it but have an expected name.
pub async fn list<K>(api: Api<K>, names: &Names, expected: &BTreeSet<String>) -> Result<Vec<K>>
where
    K: Clone + Debug + DeserializeOwned + Resource,
{
    let labelled =
        ListParams::default().labels(&format!("{0} in ({1},{1}{2})", keys::CLUSTER, names.cluster, keys::AGENT_SUFFIX));
    let mut objects = list_all(&api, &labelled).await?;
    let mut reads = Vec::new();
    for name in expected {
        if objects.iter().all(|object| object.name_any() != *name) {
            reads.push(get(api.clone(), name));
        }
    }
    objects.extend(futures::future::try_join_all(reads).await?.into_iter().flatten());
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fake_api::replaying;
    use k8s_openapi::api::core::v1::Pod;

    /// What a live list and a live get make of a Pod with this in its metadata.
    async fn read_pod(metadata: &str) -> (Result<Vec<Pod>>, Result<Option<Pod>>) {
        let pod = format!(r#"{{"metadata":{{"name":"demo-0",{metadata}}}}}"#);
        let api = Api::all(replaying([format!(r#"{{"apiVersion":"v1","kind":"List","items":[{pod}]}}"#), pod]));
        (list_all(&api, &ListParams::default()).await, get(api, "demo-0").await)
    }

    #[tokio::test]
    async fn a_live_read_ignores_bad_managed_fields() {
        let (listed, got) = read_pod(r#""managedFields":[{"fieldsV1":{"f:a":1e999}}]"#).await;
        assert_eq!(listed.unwrap(), [got.unwrap().unwrap()]);
    }

    #[tokio::test]
    async fn an_object_that_cannot_be_decoded_fails_a_live_read() {
        let (listed, got) = read_pod(r#""deletionTimestamp":"9999-12-31T23:59:59Z""#).await;
        for error in [listed.unwrap_err(), got.unwrap_err()] {
            assert!(error.to_string().contains("pods: demo-0 cannot be decoded"), "{error}");
        }
    }
}
