//! Fetching a module's bytes from wherever its EtcdPolicy says, and noticing when they change.

use super::registry::{Credentials, Registry};
use crate::Context;
use crate::kubernetes::{describe, timely};
use anyhow::{Context as _, Result, anyhow, bail};
use futures::StreamExt;
use futures::stream::BoxStream;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::Api;
use kube::runtime::{WatchStreamExt, watcher};
use quorate_api::policy::{ConfigMapSource, Module, OciSource, Resolved};
use quorate_core::decision::Hook;
use quorate_sandbox::{Builtins, LoadError};
use std::time::Duration;

const FILE_POLL: Duration = Duration::from_secs(2);

/// `resolved` is what the OCI reference stood for before. It is used again, and returned with the bytes.
pub async fn fetch(
    context: &Context,
    hook: Hook,
    module: &Module,
    limit: u64,
    resolved: Option<&Resolved>,
) -> Result<(Vec<u8>, Option<Resolved>)> {
    match module {
        Module { oci: Some(source), .. } => from_registry(context, source, limit, resolved).await,
        Module { config_map: Some(source), .. } => Ok((from_config_map(context, source).await?, None)),
        Module { file: Some(source), .. } => {
            let path = &source.path;
            let metadata =
                tokio::fs::metadata(path).await.with_context(|| format!("read {path} in the operator's container"))?;
            anyhow::ensure!(metadata.is_file(), "{path} is not a file");
            anyhow::ensure!(metadata.len() <= limit, LoadError::TooLarge { size: metadata.len(), limit });
            Ok((tokio::fs::read(path).await.with_context(|| format!("read {path}"))?, None))
        }
        _ => Ok((Builtins::bytes(hook).into(), None)),
    }
}

async fn from_config_map(
    context: &Context,
    ConfigMapSource { namespace, name, key }: &ConfigMapSource,
) -> Result<Vec<u8>> {
    let api: Api<ConfigMap> = Api::namespaced(context.client.clone(), namespace);
    let map =
        timely(api.get(name)).await.map_err(|it| anyhow!("read ConfigMap {namespace}/{name}: {}", describe(&it)))?;
    let binary = map.binary_data.and_then(|mut data| data.remove(key)).map(|bytes| bytes.0);
    match binary.or_else(|| Some(map.data?.remove(key)?.into_bytes())) {
        Some(bytes) => Ok(bytes),
        None => bail!("ConfigMap {namespace}/{name} has no key {key}: create it with --from-file={key}=MODULE"),
    }
}

async fn from_registry(
    context: &Context,
    source: &OciSource,
    limit: u64,
    resolved: Option<&Resolved>,
) -> Result<(Vec<u8>, Option<Resolved>)> {
    let mut credentials = Credentials::default();
    if let Some(name) = &source.pull_secret {
        let namespace = &context.options.namespace;
        let api: Api<Secret> = Api::namespaced(context.client.clone(), namespace);
        let secret =
            timely(api.get(name)).await.map_err(|it| anyhow!("read Secret {namespace}/{name}: {}", describe(&it)))?;
        let config = secret.data.and_then(|mut data| data.remove(".dockerconfigjson"));
        credentials = config.and_then(|config| Credentials::parse(&config.0)).with_context(|| {
            format!(
                "Secret {namespace}/{name} holds no Docker config: make it with `kubectl create secret docker-registry`"
            )
        })?;
    }
    let registry = Registry::new(&source.reference, &credentials, source.ca_bundle.as_deref(), source.plain_http)?;
    let pinned = resolved.filter(|it| it.reference == source.reference).map(|it| it.manifest_digest.as_str());
    let (bytes, manifest_digest) =
        registry.pull(pinned, limit).await.with_context(|| format!("pull {}", source.reference))?;
    Ok((bytes, Some(Resolved { reference: source.reference.clone(), manifest_digest })))
}

/// Yields whenever the module may have changed, though its EtcdPolicy has not.
pub fn changes(context: &Context, module: &Module) -> BoxStream<'static, ()> {
    if let Some(source) = &module.config_map {
        let api: Api<ConfigMap> = Api::namespaced(context.client.clone(), &source.namespace);
        let only_it = watcher::Config::default().fields(&format!("metadata.name={}", source.name));
        let is_change = |event| {
            matches!(event, Ok(watcher::Event::Apply(_) | watcher::Event::Delete(_) | watcher::Event::InitDone))
        };
        return watcher(api, only_it)
            .default_backoff()
            .filter_map(move |event| std::future::ready(is_change(event).then_some(())))
            .boxed();
    }
    let Some(source) = module.file.clone() else { return futures::stream::pending().boxed() };
    let polls = futures::stream::unfold((source.path, None), |(path, last)| async move {
        loop {
            tokio::time::sleep(FILE_POLL).await;
            let stamp = Some(tokio::fs::metadata(&path).await.ok().map(|it| (it.len(), it.modified().ok())));
            if stamp != last {
                return Some(((), (path, stamp)));
            }
        }
    });
    polls.boxed()
}
