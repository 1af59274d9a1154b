//! Cached modules, their proofs and their index, as ConfigMaps in the operator's namespace.

use super::index::{Index, Part};
use crate::kubernetes::{NOT_FOUND, as_report, describe, timely};
use anyhow::{Result, anyhow};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use kube::Api;
use kube::api::{DeleteParams, ObjectMeta, PostParams};

/// For a person to find them by.
const LABEL: &str = "etcd.quorate.dev/module-cache";
const INDEX: &str = "index.json";
/// All that a ConfigMap can hold.
const MOST_BYTES: usize = 1 << 20;

pub struct ConfigMaps {
    api: Api<ConfigMap>,
    namespace: String,
    lease: String,
}

pub struct StoredIndex {
    /// Empty if it is missing or damaged.
    pub index: Index,
    object: Option<ConfigMap>,
}

impl ConfigMaps {
    pub fn new(client: kube::Client, namespace: &str, lease: &str) -> Self {
        Self { api: Api::namespaced(client, namespace), namespace: namespace.into(), lease: lease.into() }
    }

    pub async fn read(&self, part: Part, key: &str) -> Result<Option<Vec<u8>>> {
        Ok(self.get(&self.name(part, key)).await?.and_then(|stored| content(part, stored)))
    }

    /// Does nothing for what is too large, or is already there.
    pub async fn write(&self, part: Part, key: &str, bytes: &[u8]) -> Result<()> {
        if bytes.len() > MOST_BYTES {
            return Ok(());
        }
        let name = self.name(part, key);
        if let Some(stored) = self.get(&name).await? {
            if content(part, stored).as_deref() == Some(bytes) {
                return Ok(());
            }
            self.delete(part, key).await?;
        }
        let binary_data = Some([(data_key(part).into(), ByteString(bytes.into()))].into());
        self.create(&name, ConfigMap { binary_data, immutable: Some(true), ..ConfigMap::default() }).await
    }

    pub async fn delete(&self, part: Part, key: &str) -> Result<()> {
        let name = self.name(part, key);
        let params = DeleteParams::default();
        #[expect(clippy::disallowed_methods, reason = "the module cache is the operator's own, and no cluster's")]
        let delete = self.api.delete(&name, &params);
        match as_report(delete).await {
            Ok(_) => Ok(()),
            Err(kube::Error::Api(refusal)) if refusal.code == NOT_FOUND => Ok(()),
            Err(error) => Err(self.failed("delete", &name, &error)),
        }
    }

    pub async fn read_index(&self) -> Result<StoredIndex> {
        let object = self.get(&self.index_name()).await?;
        let json = object.as_ref().and_then(|object| object.data.as_ref()?.get(INDEX));
        let index = json.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
        Ok(StoredIndex { index, object })
    }

    /// Does nothing if the index is as it was read.
    pub async fn write_index(&self, stored: StoredIndex, index: &Index) -> Result<()> {
        if stored.index == *index {
            return Ok(());
        }
        let name = self.index_name();
        let data = Some([(INDEX.into(), serde_json::to_string(index)?)].into());
        let Some(object) = stored.object else {
            return self.create(&name, ConfigMap { data, ..ConfigMap::default() }).await;
        };
        let updated = ConfigMap { data, ..object };
        let params = PostParams::default();
        #[expect(clippy::disallowed_methods, reason = "the module cache is the operator's own, and no cluster's")]
        let replace = self.api.replace(&name, &params, &updated);
        as_report(replace).await.map(drop).map_err(|error| self.failed("update", &name, &error))
    }

    async fn get(&self, name: &str) -> Result<Option<ConfigMap>> {
        timely(self.api.get_opt(name)).await.map_err(|error| self.failed("read", name, &error))
    }

    async fn create(&self, name: &str, content: ConfigMap) -> Result<()> {
        let labels = Some([(LABEL.into(), "true".into())].into());
        let object =
            ConfigMap { metadata: ObjectMeta { name: Some(name.into()), labels, ..ObjectMeta::default() }, ..content };
        let params = PostParams::default();
        #[expect(clippy::disallowed_methods, reason = "the module cache is the operator's own, and no cluster's")]
        let create = self.api.create(&params, &object);
        as_report(create).await.map(drop).map_err(|error| self.failed("create", name, &error))
    }

    fn index_name(&self) -> String {
        format!("{}-modules", self.lease)
    }

    fn name(&self, part: Part, key: &str) -> String {
        match part {
            Part::Module => format!("{}-module-{key}", self.lease),
            Part::Proof => format!("{}-proof-{key}", self.lease),
        }
    }

    fn failed(&self, verb: &str, name: &str, error: &kube::Error) -> anyhow::Error {
        anyhow!("{verb} ConfigMap {}/{name}: {}", self.namespace, describe(error))
    }
}

fn data_key(part: Part) -> &'static str {
    match part {
        Part::Module => "policy.wasm",
        Part::Proof => "proof.json",
    }
}

fn content(part: Part, config_map: ConfigMap) -> Option<Vec<u8>> {
    Some(config_map.binary_data?.remove(data_key(part))?.0)
}
