//! Reading Secrets, and writing the operator's own. They are fetched by name and never listed or watched.

use crate::kubernetes::{describe, timely};
use crate::render;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::api::{ObjectMeta, PostParams};
use kube::{Api, Client, ResourceExt};
use quorate_api::keys;
use quorate_core::Pairs;
use quorate_core::decision::Reference;

pub struct Vault(Api<Secret>);

/// One of a cluster's own Secrets, which need not exist yet. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone, Default)]
pub struct Own {
    metadata: ObjectMeta,
    pub data: Pairs,
}

fn text(secret: &Secret) -> Pairs {
    let pairs = secret.data.iter().flatten();
    pairs.filter_map(|(key, bytes)| Some((key.clone(), String::from_utf8(bytes.0.clone()).ok()?))).collect()
}

impl Vault {
    pub fn new(client: &Client, namespace: &str) -> Self {
        Self(Api::namespaced(client.clone(), namespace))
    }

    async fn get(&self, name: &str) -> Result<Option<Secret>, String> {
        timely(self.0.get_opt(name)).await.map_err(|error| format!("read the Secret {name}: {}", describe(&error)))
    }

    /// These keys of a user's Secret, from one version of it.
    pub async fn read<const N: usize>(&self, name: &str, keys: [&str; N]) -> Result<[String; N], String> {
        let data = text(&self.get(name).await?.ok_or_else(|| format!("the Secret {name} does not exist"))?);
        match keys.iter().find(|key| data.get(**key).is_none_or(String::is_empty)) {
            Some(missing) => Err(format!("the Secret {name} has no key {missing}")),
            None => Ok(keys.map(|key| data[key].clone())),
        }
    }

    /// A Secret is the cluster's if it has its label and no other controller. A backup tool drops the reference.
    pub async fn own(&self, name: String, cluster: &Reference) -> Result<Own, String> {
        let Some(secret) = self.get(&name).await? else {
            return Ok(Own { metadata: ObjectMeta { name: Some(name), ..ObjectMeta::default() }, data: Pairs::new() });
        };
        let is_other = secret.owner_references().iter().any(|it| it.controller == Some(true) && it.uid != cluster.uid);
        if is_other || secret.labels().get(keys::CLUSTER) != Some(&cluster.name) {
            return Err(format!("the Secret {name} is not this cluster's, and its name is needed: delete it"));
        }
        Ok(Own { data: text(&secret), metadata: secret.metadata })
    }

    /// Writes only what differs, and only over the version that was read.
    pub async fn store(&self, own: &mut Own, data: Pairs, cluster: &Reference) -> Result<(), String> {
        let (exists, mut metadata) = (own.metadata.uid.is_some(), own.metadata.clone());
        let owners = metadata.owner_references.get_or_insert_default();
        let is_owned = owners.iter().any(|owner| owner.uid == cluster.uid);
        if data == own.data && (is_owned || !exists) {
            return Ok(());
        }
        owners.extend(serde_json::from_value(render::owner_reference(cluster)).ok().filter(|_| !is_owned));
        metadata.labels.get_or_insert_default().insert(keys::CLUSTER.into(), cluster.name.clone());
        let bytes = data.iter().map(|(key, value)| (key.clone(), ByteString(value.clone().into()))).collect();
        let (secret, params) = (Secret { metadata, data: Some(bytes), ..Secret::default() }, PostParams::default());
        let stored = match exists {
            true => timely(self.0.replace(&secret.name_any(), &params, &secret)).await,
            false => timely(self.0.create(&params, &secret)).await,
        };
        let metadata =
            stored.map_err(|error| format!("write the Secret {}: {}", secret.name_any(), describe(&error)))?.metadata;
        *own = Own { metadata, data };
        Ok(())
    }
}
