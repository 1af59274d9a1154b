//! Fetching a module's bytes from wherever its EtcdPolicy says, and noticing when they change.

use super::registry::{Credentials, Pulled, Registry};
use super::spec::Spec;
use crate::artifact::parse_reference;
use crate::kubernetes::{describe, timely};
use crate::trust::{Keys, Proof};
use anyhow::{Context, Result, anyhow, bail, ensure};
use futures::StreamExt;
use futures::stream::BoxStream;
use k8s_openapi::api::core::v1::{ConfigMap, Secret};
use kube::runtime::watcher::Event;
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client};
use quorate_api::policy::{ConfigMapSource, Module, OciSource, Resolved};
use quorate_sandbox::{Builtins, LoadError};
use std::time::{Duration, SystemTime};

const FILE_POLL: Duration = Duration::from_secs(2);

pub struct Sources {
    client: Client,
    /// The operator's own, where the registries' pull secrets are.
    namespace: String,
}

pub struct Fetched {
    pub bytes: Vec<u8>,
    /// What an OCI reference stood for.
    pub resolved: Option<Resolved>,
    /// That it is signed, if it had to be.
    pub proof: Option<Proof>,
}

impl Sources {
    pub fn new(client: Client, namespace: &str) -> Self {
        Self { client, namespace: namespace.into() }
    }

    /// `resolved` is what the OCI reference stood for before. It is used again, so that a tag that moves changes nothing.
    pub(super) async fn fetch(&self, spec: &Spec, resolved: Option<&Resolved>, keys: &Keys) -> Result<Fetched> {
        let limit = spec.limits.module_bytes;
        if let Some(source) = &spec.module.oci {
            return self.pull(source, limit, resolved, keys).await;
        }
        let bytes = if let Some(source) = &spec.module.config_map {
            self.read_config_map(source).await?
        } else if let Some(source) = &spec.module.file {
            read_file(&source.path, limit).await?
        } else {
            Builtins::bytes(spec.scope.hook).into()
        };
        Ok(Fetched { bytes, resolved: None, proof: None })
    }

    /// Yields whenever the module may have changed, though its EtcdPolicy has not. It never ends.
    pub(super) fn changes(&self, module: &Module) -> BoxStream<'static, ()> {
        if let Some(source) = &module.config_map {
            self.config_map_changes(source)
        } else if let Some(source) = &module.file {
            file_changes(source.path.clone())
        } else {
            futures::stream::pending().boxed()
        }
    }

    async fn read_config_map(&self, ConfigMapSource { namespace, name, key }: &ConfigMapSource) -> Result<Vec<u8>> {
        let api: Api<ConfigMap> = Api::namespaced(self.client.clone(), namespace);
        let config_map = timely(api.get(name))
            .await
            .map_err(|error| anyhow!("read ConfigMap {namespace}/{name}: {}", describe(&error)))?;
        if let Some(binary) = config_map.binary_data.unwrap_or_default().remove(key) {
            return Ok(binary.0);
        }
        if let Some(text) = config_map.data.unwrap_or_default().remove(key) {
            return Ok(text.into_bytes());
        }
        bail!("ConfigMap {namespace}/{name} has no key {key}: create it with --from-file={key}=MODULE")
    }

    fn config_map_changes(&self, source: &ConfigMapSource) -> BoxStream<'static, ()> {
        let api: Api<ConfigMap> = Api::namespaced(self.client.clone(), &source.namespace);
        let by_name = watcher::Config::default().fields(&format!("metadata.name={}", source.name));
        let changes = watcher(api, by_name).default_backoff().filter_map(|event| async move {
            match event {
                Ok(Event::Apply(_) | Event::Delete(_) | Event::InitDone) => Some(()),
                Ok(Event::Init | Event::InitApply(_)) | Err(_) => None,
            }
        });
        changes.boxed()
    }

    async fn pull(&self, source: &OciSource, limit: u64, resolved: Option<&Resolved>, keys: &Keys) -> Result<Fetched> {
        let reference = &source.reference;
        let credentials = match &source.pull_secret {
            Some(name) => self.read_pull_secret(name).await?,
            None => Credentials::default(),
        };
        let parsed = parse_reference(reference)?;
        let login = credentials.login(&parsed);
        let registry = Registry::new(parsed, login, source.ca_bundle.as_deref(), source.plain_http)?;
        let pinned = match resolved {
            Some(resolved) if resolved.reference == *reference => Some(resolved.manifest_digest.as_str()),
            Some(_) | None => None,
        };
        let Pulled { bytes, manifest_digest, proof } =
            registry.pull(pinned, limit, keys).await.with_context(|| format!("pull {reference}"))?;
        Ok(Fetched { bytes, resolved: Some(Resolved { reference: reference.clone(), manifest_digest }), proof })
    }

    async fn read_pull_secret(&self, name: &str) -> Result<Credentials> {
        let namespace = &self.namespace;
        let api: Api<Secret> = Api::namespaced(self.client.clone(), namespace);
        let secret = timely(api.get(name))
            .await
            .map_err(|error| anyhow!("read Secret {namespace}/{name}: {}", describe(&error)))?;
        let config = secret.data.unwrap_or_default().remove(".dockerconfigjson");
        config.and_then(|config| Credentials::parse(&config.0)).with_context(|| {
            format!(
                "Secret {namespace}/{name} holds no Docker config: make it with `kubectl create secret docker-registry`"
            )
        })
    }
}

async fn read_file(path: &str, limit: u64) -> Result<Vec<u8>> {
    let metadata =
        tokio::fs::metadata(path).await.with_context(|| format!("read {path} in the operator's container"))?;
    ensure!(metadata.is_file(), "{path} is not a file");
    ensure!(metadata.len() <= limit, LoadError::TooLarge { size: metadata.len(), limit });
    tokio::fs::read(path).await.with_context(|| format!("read {path}"))
}

/// As much as a poll can tell of a file.
#[derive(PartialEq)]
enum FileState {
    /// Before the first poll, which therefore always counts as a change.
    Unknown,
    Missing,
    Present {
        size: u64,
        modified: Option<SystemTime>,
    },
}

fn file_changes(path: String) -> BoxStream<'static, ()> {
    let changes = futures::stream::unfold((path, FileState::Unknown), |(path, last)| async move {
        let state = next_file_state(&path, last).await;
        Some(((), (path, state)))
    });
    changes.boxed()
}

/// Polls until the file differs from `last`.
async fn next_file_state(path: &str, last: FileState) -> FileState {
    loop {
        tokio::time::sleep(FILE_POLL).await;
        let state = match tokio::fs::metadata(path).await {
            Ok(metadata) => FileState::Present { size: metadata.len(), modified: metadata.modified().ok() },
            Err(_) => FileState::Missing,
        };
        if state != last {
            return state;
        }
    }
}
