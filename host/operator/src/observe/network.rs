//! The objects that most clusters do not have: the EndpointSlices of aliases, and the NetworkPolicy.

use super::live::{get, typed};
use crate::context::Context;
use anyhow::Result;
use k8s_openapi::api::discovery::v1::EndpointSlice;
use k8s_openapi::api::networking::v1::NetworkPolicy;
use quorate_core::model::{Cluster, Family, Names};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct NetworkObjects {
    pub slices: BTreeMap<Family, EndpointSlice>,
    pub policy: Option<NetworkPolicy>,
}

impl NetworkObjects {
    pub fn cached(context: &Context, names: &Names) -> Self {
        let caches = &context.caches;
        let slice = |&family| Some((family, caches.alias_slices.get(&names.namespace, &names.alias_slice(family))?));
        Self {
            slices: Family::ALL.iter().filter_map(slice).collect(),
            policy: caches.network_policies.get(&names.namespace, &names.network_policy()),
        }
    }

    /// A cluster that needs none, and has none in the cache, is spared the requests. One that appears will wake it.
    pub async fn live(context: &Context, cluster: &Cluster, has_aliases_service: bool) -> Result<Self> {
        let names = &cluster.names;
        let cached = Self::cached(context, names);
        let wants_policy = cluster.spec.network.as_ref().is_some_and(|network| network.callers.is_some());
        let mut objects = Self::default();
        for &family in Family::ALL {
            if has_aliases_service || cached.slices.contains_key(&family) {
                let slice = get(typed(context, names), &names.alias_slice(family)).await?;
                objects.slices.extend(slice.map(|slice| (family, slice)));
            }
        }
        if wants_policy || cached.policy.is_some() {
            objects.policy = get(typed(context, names), &names.network_policy()).await?;
        }
        Ok(objects)
    }
}
