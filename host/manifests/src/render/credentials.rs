//! The cluster's own Secrets.

use super::metadata;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use quorate_core::Pairs;
use quorate_core::model::SecretTarget;

/// One that exists is given the UID and version that were observed, so that it replaces no other.
pub fn secret(target: &SecretTarget, data: Pairs) -> Secret {
    let mut metadata = metadata::named(&target.name, &target.metadata);
    if let Some(existing) = &target.existing {
        metadata.uid = Some(existing.uid.to_string());
        metadata.resource_version = Some(existing.version.clone());
    }
    let data = data.into_iter().map(|(key, value)| (key, ByteString(value.into_bytes()))).collect();
    Secret { metadata, data: Some(data), type_: target.kind.clone(), ..Default::default() }
}
