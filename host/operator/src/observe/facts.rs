//! What policies are told of the world around a cluster. docs/facts.md lists it.

use crate::context::Context;
use kube::ResourceExt;
use quorate_core::Pairs;
use quorate_core::model::facts::Facts;
use quorate_manifests::ZONE;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

/// With no latency yet.
pub fn around(context: &Context, namespace_labels: Pairs) -> Facts {
    let caches = &context.caches;
    let own_node = context.options.node.as_ref().and_then(|name| caches.nodes.get("", name));
    Facts {
        operator_zone: own_node.and_then(|node| node.labels().get(ZONE).cloned()),
        zones: caches.topology.zones(),
        namespace_labels,
        platform: caches.platform.last_good(),
        latency: BTreeMap::new(),
    }
}

/// Why the platform's ConfigMap cannot be used as it is now, and what to do about that.
pub fn platform_facts_problem(context: &Context) -> Option<String> {
    context.caches.platform.problem()
}

/// The `clusters.*` facts about those in the namespace that have all these labels. It never waits for the API server.
pub fn fleet_facts(context: &Context, namespace: &str, labels: &Pairs) -> Arc<Pairs> {
    let Context { caches, options, client, .. } = context;
    let is_watched = options.watch_namespace.as_ref().is_none_or(|watched| watched == namespace);
    if is_watched && options.cluster_selector.selects_all() {
        caches.other_clusters.cached(&caches.clusters, namespace, labels, Instant::now())
    } else {
        caches.other_clusters.listed(client, namespace, labels, Instant::now())
    }
}
