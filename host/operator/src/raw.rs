//! Objects as the API server sent them, to be decoded one at a time.
//!
//! The API server stores objects that this program cannot decode: JSON that is nested too deeply, a number or a date
//! that is out of range. Decoded as a whole, a list or a watch would fail for any one of them, in any namespace.

use anyhow::{Result, anyhow};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kube::core::DynamicResourceScope;
use kube::{Api, Resource, ResourceExt};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::value::{RawValue, to_raw_value};
use std::borrow::Cow;
use std::collections::BTreeMap;

#[derive(Clone, Debug)]
pub struct RawObject {
    /// Only the fields of [`Identity`].
    pub metadata: ObjectMeta,
    json: Box<RawValue>,
}

/// The part of any object's metadata that the API server has validated, and that can always be decoded.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    name: Option<String>,
    namespace: Option<String>,
    uid: Option<String>,
    resource_version: Option<String>,
    generation: Option<i64>,
    labels: Option<BTreeMap<String, String>>,
}

/// The same objects as `api` has, undecoded.
pub fn undecoded<K: Resource + Clone>(api: &Api<K>) -> Api<RawObject> {
    Api::all_with(api.clone().into_client(), &api.resource_url().to_owned())
}

impl RawObject {
    /// Nothing reads `managedFields`, where anyone may write any JSON, so they are left out if they are in the way.
    pub fn decode<K: DeserializeOwned>(&self) -> Result<K> {
        if let Ok(object) = serde_json::from_str(self.json.get()) {
            return Ok(object);
        }
        let decoded = without_managed_fields(&self.json).and_then(|json| serde_json::from_str(&json));
        decoded.map_err(|error| anyhow!("{} cannot be decoded: {error}", self.name_any()))
    }
}

fn without_managed_fields(json: &RawValue) -> serde_json::Result<String> {
    type Fields = BTreeMap<String, Box<RawValue>>;
    let mut object: Fields = serde_json::from_str(json.get())?;
    if let Some(metadata) = object.get_mut("metadata") {
        let mut fields: Fields = serde_json::from_str(metadata.get())?;
        fields.remove("managedFields");
        *metadata = to_raw_value(&fields)?;
    }
    serde_json::to_string(&object)
}

/// serde_json sets no limit on the depth or the range of what it only passes over.
impl<'de> Deserialize<'de> for RawObject {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Head {
            metadata: Identity,
        }

        let json = Box::<RawValue>::deserialize(deserializer)?;
        let head: Head = serde_json::from_str(json.get()).map_err(D::Error::custom)?;
        let Identity { name, namespace, uid, resource_version, generation, labels } = head.metadata;
        let metadata = ObjectMeta { name, namespace, uid, resource_version, generation, labels, ..Default::default() };
        Ok(Self { metadata, json })
    }
}

/// It is of no one kind. Its dynamic type is the path of its collection, which is all that reading needs.
impl Resource for RawObject {
    type DynamicType = String;
    type Scope = DynamicResourceScope;

    fn url_path(path: &String, _namespace: Option<&str>) -> String {
        path.clone()
    }

    fn kind(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn group(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn version(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn plural(_: &String) -> Cow<'_, str> {
        Cow::default()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
