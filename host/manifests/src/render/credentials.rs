//! The cluster's own Secrets.

use super::metadata;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use quorate_core::Pairs;
use quorate_core::model::SecretTarget;

pub fn secret(target: &SecretTarget, data: Pairs) -> Secret {
    let metadata = metadata::replacing(&target.name, target.existing.as_ref(), &target.metadata);
    let data = data.into_iter().map(|(key, value)| (key, ByteString(value.into_bytes()))).collect();
    Secret { metadata, data: Some(data), type_: target.kind.clone(), ..Default::default() }
}
