//! The logs of etcd, the agent and the operator. A sidecar's is left out, since nothing is known of what it prints.

use super::gather::{Bundle, Content, POD};
use crate::backup::pods::OPERATOR_PODS;
use crate::cluster::failure::Failure;
use crate::cluster::{Cluster, is_name};
use anyhow::{Context, Result};
use futures::AsyncBufReadExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{DynamicObject, LogParams};
use kube::{Api, ResourceExt};
use quorate_manifests::{CONTAINER, render::AGENT_CONTAINER};
use quorate_operator::kubernetes::timely;
use serde_json::Value;
use std::{collections::BTreeSet, time::Duration};

const OPERATOR_CONTAINER: &str = "operator";
const MEMBER_LINES: i64 = 10_000;
/// Most of these are about other clusters.
const OPERATOR_LINES: i64 = 200_000;
const LONGEST_DOWNLOAD: Duration = Duration::from_secs(120);

/// One container's log, and which part of it to keep.
struct Source<'a> {
    pod: &'a DynamicObject,
    container: &'a str,
    folder: &'a str,
    last_lines: i64,
    /// The cluster, as `NAMESPACE/NAME`, that a line must name.
    about: Option<&'a str>,
}

pub async fn of_members(bundle: &mut Bundle, cluster: &Cluster, pods: &[DynamicObject]) {
    for pod in pods {
        // An adopted Pod may call etcd's container something else.
        let adopted = || containers(pod).next()?["name"].as_str();
        let Some(container) = named(pod, CONTAINER).or(named(pod, AGENT_CONTAINER)).or_else(adopted) else { continue };
        add(bundle, cluster, Source { pod, container, folder: "logs", last_lines: MEMBER_LINES, about: None }).await;
    }
}

/// Gives the operator's images. It goes by labels and not by the Lease, since one that has crashed holds none.
pub async fn of_operator(bundle: &mut Bundle, cluster: &Cluster) -> BTreeSet<String> {
    const WHAT: &str = "the operator's log";
    let mut images = BTreeSet::new();
    let lease = cluster.status.operator.as_deref().and_then(|lease| lease.split_once('/'));
    let Some((namespace, _)) = lease.filter(|(namespace, _)| is_name(namespace)) else {
        bundle.lacks(WHAT, "no operator has seen this cluster");
        return images;
    };
    let Some(pods) = bundle.list(cluster, POD, namespace, OPERATOR_PODS).await else {
        bundle.lacks(WHAT, "its Pods cannot be listed");
        return images;
    };
    if pods.is_empty() {
        bundle.lacks(WHAT, format!("it has no Pod in {namespace}"));
    }
    let about = format!("{}/{}", cluster.namespace, cluster.name);
    for pod in &pods {
        let own = containers(pod).filter(|container| container["name"] == OPERATOR_CONTAINER);
        images.extend(own.filter_map(|container| container["image"].as_str()).map(String::from));
        let container = OPERATOR_CONTAINER;
        let source = Source { pod, container, folder: "operator", last_lines: OPERATOR_LINES, about: Some(&about) };
        add(bundle, cluster, source).await;
    }
    images
}

fn containers(pod: &DynamicObject) -> impl Iterator<Item = &Value> {
    pod.data["spec"]["containers"].as_array().into_iter().flatten()
}

fn named<'a>(pod: &DynamicObject, name: &'a str) -> Option<&'a str> {
    if containers(pod).any(|container| container["name"] == name) { Some(name) } else { None }
}

async fn add(bundle: &mut Bundle, cluster: &Cluster, source: Source<'_>) {
    let mut statuses = source.pod.data["status"]["containerStatuses"].as_array().into_iter().flatten();
    let has_restarted = statuses.any(|status| status["name"] == source.container && status["restartCount"] != 0);
    for (is_previous, ending) in [(false, "log"), (true, "previous.log")] {
        if is_previous && !has_restarted {
            continue;
        }
        let file = format!("{}/{}.{ending}", source.folder, source.pod.name_any());
        let log = tokio::time::timeout(LONGEST_DOWNLOAD, read(cluster, &source, is_previous)).await;
        match log.context("it took too long to read").flatten() {
            Ok(log) => _ = bundle.contents.insert(file, Content::Lines(log)),
            Err(error) => bundle.lacks(file, format!("{error:#}")),
        }
    }
}

async fn read(cluster: &Cluster, source: &Source<'_>, previous: bool) -> Result<String> {
    let namespace = source.pod.namespace().unwrap_or_default();
    let pods = Api::<Pod>::namespaced(cluster.client.clone(), &namespace);
    let container = Some(source.container.into());
    let params = LogParams { container, previous, tail_lines: Some(source.last_lines), ..LogParams::default() };
    let stream = timely(pods.log_stream(&source.pod.name_any(), &params)).await;
    let mut stream = std::pin::pin!(stream.map_err(|error| Failure::new("get", "pods/log", &namespace, &error))?);
    let mut log = String::new();
    let mut bytes = Vec::new();
    while stream.read_until(b'\n', &mut bytes).await? > 0 {
        let line = String::from_utf8_lossy(&bytes);
        if source.about.is_none_or(|cluster| mentions(&line, cluster)) {
            log += &line;
        }
        bytes.clear();
    }
    Ok(log)
}

/// `shop/demo` is not in `workshop/demo`, nor in `shop/demo-2`.
fn mentions(line: &str, cluster: &str) -> bool {
    let is_in_a_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
    line.match_indices(cluster).any(|(start, _)| {
        !line[..start].ends_with(is_in_a_name) && !line[start + cluster.len()..].starts_with(is_in_a_name)
    })
}
